//! Whole-process timings of the real binary.
//!
//! To add a scenario, write a file with a `run(&Bench)` and list it in `SCENARIOS`.

mod awkward;
mod checks;
mod commands;
mod conversation;
mod hooks;
mod measure;
mod oversight;
mod pipelines;
mod project;
mod review;
mod scan;
mod status;
mod stores;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use clap::builder::PossibleValuesParser;
use measure::{Job, Row, Target};
use project::Project;

use crate::{Result, cargo};

type Scenario = fn(&Bench) -> Result;

const SCENARIOS: &[(&str, Scenario)] = &[
    ("hooks", hooks::run),
    ("conversation", conversation::run),
    ("status", status::run),
    ("review", review::run),
    ("checks", checks::run),
    ("scan", scan::run),
    ("commands", commands::run),
    ("awkward", awkward::run),
    ("stores", stores::run),
    ("oversight", oversight::run),
    ("pipelines", pipelines::run),
];

#[derive(clap::Args)]
pub struct Options {
    /// The scenarios to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(SCENARIOS.iter().map(|(name, _)| *name)))]
    names: Vec<String>,
    /// Time this binary, and build none
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// The sizes of the generated repositories
    #[arg(long, value_delimiter = ',', default_value = "100,5000,50000")]
    files: Vec<usize>,
    /// How often each command is timed
    #[arg(long, default_value_t = 21, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
}

pub struct Bench {
    pub binary: PathBuf,
    pub sizes: Vec<usize>,
    pub runs: usize,
    projects: RefCell<BTreeMap<usize, Rc<Project>>>,
}

pub fn run(options: Options) -> Result {
    let binary = match options.binary {
        Some(path) => {
            path.canonicalize().map_err(|error| format!("{}: {error}", path.display()))?
        }
        None => cargo::binary("release")?,
    };
    let bench = Bench {
        binary,
        sizes: options.files,
        runs: options.runs.into(),
        projects: RefCell::default(),
    };
    println!("Medians of {} runs on {} cores.", bench.runs, std::thread::available_parallelism()?);
    for (name, scenario) in SCENARIOS {
        if options.names.is_empty() || options.names.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n\n{}", measure::HEADER);
            scenario(&bench)?;
        }
    }
    Ok(())
}

impl Bench {
    /// A clean repository of this many files, which donegate has never seen.
    pub fn project(&self, files: usize) -> Rc<Project> {
        let mut projects = self.projects.borrow_mut();
        let project = projects
            .entry(files)
            .or_insert_with(|| Rc::new(Project::generate(&self.binary, files)));
        project.reset();
        project.clone()
    }

    /// A row for a job in a project, beside `git status --porcelain`.
    pub fn row<'a>(
        &self,
        what: &str,
        project: &'a Project,
        job: Job<'a>,
        target: Target,
    ) -> Row<'a> {
        let status = Job::new(project, "git", &["status", "--porcelain"]);
        Row::new(what, project.files, self.runs, job).beside("git status", status, target)
    }
}
