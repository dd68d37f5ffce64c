//! A check for each package of a workspace, which runs when that package or one that it depends on changes.
//!
//! One more check tests the whole workspace when anything else changes: shared settings, a lock file, a new package.

mod members;

use std::collections::{BTreeSet, HashMap};

use donegate_ports::{Candidate, CandidateKind, Way};
use members::Package;

use super::declared::Declared;
use super::invocation::hazard;
use super::project::{Folder, Project, file_name, is_within};
use super::prose::Prose;
use super::suites::javascript::{self, TestScript};
use super::suites::{self, Suite, TESTS, python};
use crate::shell_line::ShellLine;

/// Beyond this, a change to a package that all depend on would start too many checks at once.
const MAX_PACKAGES: usize = 60;
const BUILD: &str = "build";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Node,
    Cargo,
    Uv,
    Go,
}

pub struct Workspace<'a> {
    kind: Kind,
    top: Folder<'a>,
    packages: Vec<Package<'a>>,
}

impl<'a> Workspace<'a> {
    /// The workspace in the root, of the ecosystem with this name.
    pub fn of(project: &'a Project<'a>, ecosystem: &str) -> Option<Self> {
        let kind = match ecosystem {
            "js" => Kind::Node,
            "rust" => Kind::Cargo,
            "python" => Kind::Uv,
            "go" => Kind::Go,
            _ => return None,
        };
        Self::of_kind(project, kind)
    }

    /// Those of every ecosystem.
    pub fn all(project: &'a Project<'a>) -> impl Iterator<Item = Self> {
        let kinds = [Kind::Node, Kind::Cargo, Kind::Uv, Kind::Go].into_iter();
        kinds.filter_map(move |kind| Self::of_kind(project, kind))
    }

    fn of_kind(project: &'a Project<'a>, kind: Kind) -> Option<Self> {
        let packages = kind.members(project);
        (!packages.is_empty()).then_some(Self { kind, top: project.top(), packages })
    }

    fn folders(&self) -> Vec<Folder<'a>> {
        self.packages.iter().map(|package| package.folder).collect()
    }

    /// The packages that may have linters of their own.
    pub fn tested_folders(&self) -> Vec<Folder<'a>> {
        let mut folders = self.folders();
        folders.retain(|folder| !suites::is_foreign(folder.path));
        folders.truncate(MAX_PACKAGES);
        folders
    }

    /// All of its tests.
    pub fn whole(&self, declared: &Declared) -> Option<Suite> {
        let top = self.top;
        match self.kind {
            Kind::Node => {
                let scripts: Vec<TestScript> =
                    self.folders().into_iter().filter_map(TestScript::of).collect();
                let has_own_runner =
                    TestScript::of(top).is_some_and(|own| own.line.runners().next().is_some());
                let is_safe = |one: &TestScript| {
                    one.line.commands().iter().all(|step| hazard(step).is_none())
                };
                if scripts.is_empty() || has_own_runner {
                    return javascript::suite(top, declared);
                }
                let lines = match scripts.iter().all(is_safe) {
                    true => javascript::in_every_package(top, "test"),
                    // One after the other, each without its script.
                    false => {
                        let suites =
                            self.packages.iter().filter_map(|one| self.suite(one, declared));
                        let lines = suites
                            .filter_map(|suite| Some(format!("({})", suite.ways.last()?.run)));
                        vec![lines.collect::<Vec<_>>().join("; ")]
                    }
                };
                Some(Suite::plain(top, lines.iter().map(|line| format!("export CI=true; {line}"))))
            }
            Kind::Cargo => suites::cargo(top, declared),
            // Packages often give their test files the same names.
            Kind::Uv => {
                let endings = [String::new(), " --import-mode=importlib".into()];
                Some(python::pytest(top, top, &[vec![top], self.folders()].concat(), &endings))
            }
            Kind::Go => Some(suites::go_module(top, top, "$(go list -m -f '{{.Path}}/...')")),
        }
    }

    fn suite(&self, package: &Package<'_>, declared: &Declared) -> Option<Suite> {
        let folder = package.folder;
        match self.kind {
            Kind::Node => javascript::suite(folder, declared).or_else(|| {
                folder.files().find(javascript::is_test_file)?;
                javascript::narrowed(self.top, folder)
            }),
            Kind::Cargo => Some(suites::cargo_package(folder, &package.name, declared)),
            Kind::Uv => python::has_tests(folder).then(|| {
                python::pytest(self.top, folder, &self.folders(), &[format!(" {}", folder.path)])
            }),
            Kind::Go => {
                Some(suites::go_module(self.top, folder, &format!("./{}/...", folder.path)))
            }
        }
    }

    /// The innermost package that holds a file. The root is the one after the last.
    fn owner(&self, path: &str) -> usize {
        let holders =
            self.packages.iter().enumerate().filter(|(_, p)| is_within(path, p.folder.path));
        holders.max_by_key(|(_, p)| p.folder.path.len()).map_or(self.packages.len(), |(at, _)| at)
    }

    /// The folders of the packages that declare, directly or not, another in which a file has changed.
    pub fn dependents(&self, changed: &[String]) -> Vec<String> {
        let touched: BTreeSet<usize> = changed.iter().map(|path| self.owner(path)).collect();
        let mut users = vec![BTreeSet::new(); self.packages.len() + 1];
        let by_name: HashMap<&str, usize> =
            self.packages.iter().enumerate().map(|(at, one)| (&*one.name, at)).collect();
        for (at, package) in self.packages.iter().enumerate() {
            for needed in package.requires.iter().filter_map(|name| by_name.get(&**name)) {
                users[*needed].insert(at);
            }
        }
        let affected: BTreeSet<usize> = touched
            .into_iter()
            .flat_map(|changed| {
                reached(&users, changed).into_iter().filter(move |at| *at != changed)
            })
            .collect();
        affected.into_iter().map(|at| self.packages[at].folder.path.to_owned()).collect()
    }

    /// For each package and then the root, those that it needs directly.
    fn needs(&self) -> Option<Vec<BTreeSet<usize>>> {
        let root = self.kind.package(self.top);
        let all = || self.packages.iter().chain([&root]);
        let by_name: HashMap<&str, usize> =
            all().enumerate().map(|(at, p)| (&*p.name, at)).collect();
        let mut needs: Vec<BTreeSet<usize>> = all()
            .map(|one| {
                one.requires.iter().filter_map(|name| by_name.get(&**name)).copied().collect()
            })
            .collect();
        // All but Cargo let a package import one that it does not declare, by name or by a relative path.
        let import = pattern!(r#"["']([@\w.][\w@./-]*)["']|^\s*(?:import|from) +(\w+)"#);
        for (path, text) in self.top.project.sources()? {
            let found =
                import.captures_iter(&text).filter_map(|found| found.get(1).or(found.get(2)));
            for name in found.map(|name| name.as_str()) {
                let mut starts =
                    name.match_indices('/').map(|(at, _)| &name[..at]).chain([name]).rev();
                let imported = match name.starts_with("../") {
                    true => Some(self.owner(&resolve(path, name)))
                        .filter(|at| *at < self.packages.len()),
                    false if self.kind == Kind::Cargo => None,
                    false => starts.find_map(|start| by_name.get(start)).copied(),
                };
                needs[self.owner(path)].extend(imported);
            }
        }
        Some(needs)
    }

    /// The checks of its packages, and then `whole`, which no longer runs for those.
    pub fn candidates(
        &self,
        mut whole: Candidate,
        declared: &Declared,
        prose: &Prose,
    ) -> Vec<Candidate> {
        let everywhere = [vec![self.top], self.folders()].concat();
        let build = self.build(&prose.all_but(&everywhere));
        whole.needs = build.iter().map(|build| build.name.clone()).collect();
        let mut candidates = Vec::from_iter(build);
        let needs = self.needs().filter(|_| self.packages.len() <= MAX_PACKAGES);
        let Some(needs) = needs else { return [candidates, vec![whole]].concat() };
        // The root's own tests are run only by `whole`.
        let needed_by_root = match self.root_has_tests() {
            true => reached(&needs, self.packages.len()),
            false => BTreeSet::new(),
        };
        let mut untested = vec![self.top];
        let mut covered = Vec::new();
        for (index, package) in self.packages.iter().enumerate() {
            let folder = package.folder;
            let suite = self.suite(package, declared).filter(|_| !needed_by_root.contains(&index));
            let Some(suite) = suite else {
                untested.push(folder);
                continue;
            };
            let inputs = reached(&needs, index).into_iter().filter_map(|at| self.packages.get(at));
            let inputs: Vec<Folder<'_>> = inputs.map(|input| input.folder).collect();
            let mut paths: Vec<String> =
                inputs.iter().map(|input| format!("/{}", input.path)).collect();
            paths.extend(inputs.iter().flat_map(|input| prose.leave_out(*input)));
            covered.push(format!("!/{}", folder.path));
            candidates.push(Candidate {
                kind: CandidateKind::Package {
                    folder: folder.path.into(),
                    whole: whole.name.clone(),
                },
                needs: whole.needs.clone(),
                ..suite.candidate(folder.name(TESTS), &paths)
            });
        }
        let is_nested = |folder: &&Folder<'_>| {
            self.packages
                .iter()
                .any(|p| p.folder.path != folder.path && is_within(folder.path, p.folder.path))
        };
        let mut paths = [vec!["**".into()], covered].concat();
        paths.extend(untested.iter().filter(is_nested).map(|folder| format!("/{}", folder.path)));
        paths.extend(untested.iter().flat_map(|folder| prose.leave_out(*folder)));
        whole.ways.iter_mut().for_each(|way| way.paths = paths.clone());
        candidates.push(whole);
        candidates.extend(self.compile_check(declared));
        candidates
    }

    fn root_has_tests(&self) -> bool {
        let mut own = self.top.files().filter(|path| self.owner(path) == self.packages.len());
        match self.kind {
            Kind::Node => own.any(|path| javascript::is_test_file(&path)),
            Kind::Cargo => !self.top.settings("Cargo.toml")["package"].is_null(),
            Kind::Uv => {
                own.any(|path| file_name(path).starts_with("test_") || path.ends_with("_test.py"))
            }
            Kind::Go => self.top.has(&["go.mod"]),
        }
    }

    /// Where packages import each other's build, tests would otherwise run against an old one.
    fn build(&self, paths: &[String]) -> Option<Candidate> {
        let is_needed =
            |p: &Package<'_>| self.packages.iter().any(|other| other.requires.contains(&p.name));
        let mut needed = self.packages.iter().filter(|package| is_needed(package));
        if self.kind != Kind::Node || !needed.any(|p| javascript::is_imported_built(p.folder)) {
            return None;
        }
        let is_safe = |folder: &Folder<'_>| {
            let line = ShellLine::read("npm run build", &folder.on_disk());
            line.commands().iter().all(|step| hazard(step).is_none())
        };
        let lines = match self.top.settings("package.json")["scripts"][BUILD].is_string() {
            _ if !self.folders().iter().all(is_safe) => return None,
            true if is_safe(&self.top) => javascript::managers(self.top)
                .map(|manager| format!("{manager} run build"))
                .collect(),
            _ => javascript::in_every_package(self.top, BUILD),
        };
        let build = Suite::plain(self.top, lines).candidate(BUILD.into(), paths);
        Some(Candidate { kind: CandidateKind::Build, ..build })
    }

    /// A package without tests has no check of its own, and must still compile after a change to one that it needs.
    fn compile_check(&self, declared: &Declared) -> Option<Candidate> {
        let (line, paths) = match self.kind {
            Kind::Cargo if !declared.commands().any(|(_, command)| command.has(&["clippy"])) => {
                ("cargo check --workspace --all-targets", "*.rs")
            }
            Kind::Go => ("go build -o /dev/null $(go list -m -f '{{.Path}}/...')", "*.go"),
            _ => return None,
        };
        Some(Candidate {
            name: "compile".into(),
            kind: CandidateKind::Tool,
            ways: vec![Way { paths: vec![paths.into()], ..Way::new(line) }],
            ..Candidate::default()
        })
    }
}

/// A package and all that it needs, directly or not.
fn reached(needs: &[BTreeSet<usize>], start: usize) -> BTreeSet<usize> {
    let mut reached = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(next) = pending.pop() {
        if reached.insert(next) {
            pending.extend(&needs[next]);
        }
    }
    reached
}

/// The path that a file means by a relative one.
fn resolve(file: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = file.split('/').collect();
    parts.pop();
    for part in relative.split('/') {
        match part {
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}
