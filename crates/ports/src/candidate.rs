//! What a project's files say about its checks, before any is tried.

use donegate_domain::policy::{Check, Paths};
use serde::Serialize;

/// All that was found.
#[derive(Debug, Default)]
pub struct Detected {
    /// Each after those that it needs.
    pub candidates: Vec<Candidate>,
    /// What is not even to be tried.
    pub left_out: Vec<LeftOut>,
    /// A line that installs in a new worktree what is installed in this one.
    pub setup: Option<String>,
}

/// Something that the project runs, and that is no check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LeftOut {
    /// A name or a command.
    pub what: String,
    /// For people. Those with the same words are listed together.
    pub why: String,
}

/// A check that a project seems to have.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    /// Its name in the policy.
    pub name: String,
    /// What it is there for.
    pub kind: CandidateKind,
    /// Best first. Which one works depends on what is installed.
    pub ways: Vec<Way>,
    /// The candidates that must pass first.
    pub needs: Vec<String>,
    /// The names of build folders that running it makes.
    pub leaves: &'static [&'static str],
    /// Test files to try `quick` on.
    pub test_files: Vec<String>,
    /// The check of the present policy that already does this.
    pub held_by: Option<String>,
}

/// Decides how a candidate is tried, and when it is kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum CandidateKind {
    /// A person gave its line, so it is kept even where it finds no test.
    Given,
    /// A test suite.
    #[default]
    Tests,
    /// The tests of one package of a workspace.
    Package {
        /// From the root.
        folder: String,
        /// The check that must watch the folder instead, if the package has no test yet.
        whole: String,
    },
    /// Other checks read what it builds.
    Build,
    /// A linter, a formatter in check mode or a type checker.
    Tool,
}

/// One way to run a candidate.
#[derive(Clone, Debug, Default)]
pub struct Way {
    /// A shell line.
    pub run: String,
    /// The globs of its `paths`.
    pub paths: Vec<String>,
    /// Lines that may run single test files, best first.
    pub quicks: Vec<String>,
}

impl Way {
    /// For every change, and with no `quick`.
    pub fn new(run: impl Into<String>) -> Self {
        Self { run: run.into(), ..Self::default() }
    }
}

impl LeftOut {
    /// With the reason.
    pub fn new(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self { what: what.into(), why: why.into() }
    }
}

impl Detected {
    /// For lines that a person gave.
    pub fn given(lines: &[String]) -> Self {
        let candidates = (1..).zip(lines).map(|(number, line)| Candidate {
            name: if lines.len() == 1 { "tests".into() } else { format!("check-{number}") },
            kind: CandidateKind::Given,
            ways: vec![Way::new(line)],
            ..Candidate::default()
        });
        Self { candidates: candidates.collect(), ..Self::default() }
    }
}

impl Candidate {
    /// The folders that a package now depends on, and that the check which holds it does not run for.
    pub fn unwatched_by(&self, holder: &Check) -> Vec<&str> {
        let is_package = matches!(self.kind, CandidateKind::Package { .. });
        let paths = self.ways.first().filter(|_| is_package).into_iter().flat_map(|way| &way.paths);
        let folders = paths.filter_map(|glob| glob.strip_prefix('/'));
        folders.filter(|folder| !holder.paths.includes(folder)).collect()
    }

    /// Paths that are no globs are left off, so the check runs for every change.
    pub fn check(&self, way: &Way) -> Check {
        Check {
            name: self.name.clone(),
            run: way.run.clone(),
            paths: Paths::try_from(way.paths.clone()).unwrap_or_default(),
            needs: self.needs.clone(),
            ..Check::default()
        }
    }
}
