//! Starting git so that neither inherited variables nor the user's settings change its answers.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use donegate_domain::{Error, Result, text};
use donegate_process::{Dialogue, Exit, Output, Process};

pub const DEADLINE: Duration = Duration::from_secs(600);

/// These point git at another repository, or change what its output or a path means.
const REDIRECTING: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const SETTINGS: &[&str] = &[
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    // Git for Windows otherwise stops at 260 characters, and our own folders are deep.
    "core.longpaths=true",
    "core.quotePath=false",
    "core.safecrlf=false",
    "log.showSignature=false",
    // In a partial clone, reading an object may start a fetch, and a fetch may start a `gc`.
    "gc.auto=0",
    "maintenance.auto=false",
    "i18n.logOutputEncoding=UTF-8",
    // Large files are streamed and packs are read through small windows, which bounds git's memory.
    "core.bigFileThreshold=16m",
    "core.packedGitWindowSize=4m",
    "core.packedGitLimit=64m",
];

/// For an index of our own, which must be one plain file that believes nothing.
const PRIVATE_INDEX_SETTINGS: &[&str] = &[
    "core.ignoreStat=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "index.sparse=false",
];

const LACKS_OBJECT: &str =
    "if the task began in another clone, review it there; otherwise run `git fsck`";

#[must_use]
pub struct Git {
    process: Process,
    options: Vec<String>,
    arguments: Vec<std::ffi::OsString>,
}

impl Git {
    /// `line` is split at spaces, so it is for fixed words only.
    pub fn new(root: &Path, line: &str) -> Self {
        let git = Self::as_user(root, line).settings(SETTINGS);
        // Left on in a repository copied from macOS, it would hide a new `A.txt` beside `a.txt`.
        let tells_case = !crate::files::ignores_case(root);
        git.settings(tells_case.then_some("core.ignoreCase=false").as_slice())
            .env("GIT_WORK_TREE", root)
            .env("GIT_NO_REPLACE_OBJECTS", "1")
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_FLUSH", "0")
            .env("LC_ALL", "C")
    }

    /// With the user's hooks and settings in force.
    pub fn as_user(root: &Path, line: &str) -> Self {
        // Git finds the repository itself, because naming it would skip the check of who owns it.
        let process = Process::plumbing("git")
            .dir(root)
            .without(REDIRECTING)
            .env("GIT_CEILING_DIRECTORIES", root.parent().unwrap_or(root))
            .env("GIT_TERMINAL_PROMPT", "0")
            .timeout(DEADLINE);
        Self { process, options: Vec::new(), arguments: line.split(' ').map(Into::into).collect() }
    }

    pub fn settings(mut self, settings: &[impl AsRef<str>]) -> Self {
        let options = settings.iter().flat_map(|setting| ["-c", setting.as_ref()]);
        self.options.extend(options.map(str::to_owned));
        self
    }

    /// Uses this index, which need not exist, and not the user's.
    pub fn index(self, path: &Path) -> Self {
        self.settings(PRIVATE_INDEX_SETTINGS).env("GIT_INDEX_FILE", path)
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    /// Ends the options, and names these paths exactly.
    pub fn paths(self, paths: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let paths = paths.into_iter().map(|path| crate::paths::to_system(path.as_ref()));
        self.env("GIT_LITERAL_PATHSPECS", "1").arg("--").args(paths)
    }

    pub fn env(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Self { process: self.process.env(name, value), ..self }
    }

    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { process: self.process.stdin(bytes), ..self }
    }

    /// Gives each item as one line of input.
    pub fn lines(self, items: impl IntoIterator<Item = impl std::fmt::Display>) -> Self {
        self.stdin(items.into_iter().map(|item| format!("{item}\n")).collect::<String>())
    }

    pub fn holding(self, file: std::fs::File) -> Self {
        Self { process: self.process.holding(file), ..self }
    }

    pub fn cap(self, bytes: usize) -> Self {
        Self { process: self.process.cap(bytes), ..self }
    }

    fn into_process(self) -> Process {
        tracing::debug!(arguments = ?self.arguments, "git");
        self.process.args(self.options).args(self.arguments)
    }

    pub fn converse(self) -> Result<Dialogue> {
        self.into_process().converse().map_err(unstartable)
    }

    /// Any exit code but these is an error.
    pub async fn output(self, accepted: &[i32]) -> Result<Output> {
        let name = self.arguments[0].to_string_lossy().into_owned();
        let output = self.into_process().run().await.map_err(unstartable)?;
        match output.exit {
            Exit::Code(code) if accepted.contains(&code) => Ok(output),
            _ => Err(failure(&name, &output)),
        }
    }

    pub async fn bytes(self) -> Result<Vec<u8>> {
        Ok(self.output(&[0]).await?.stdout.bytes)
    }

    pub async fn text(self) -> Result<String> {
        Ok(text::decode(&self.bytes().await?).trim_end().to_owned())
    }

    /// For a question that git answers with "no" by failing.
    pub async fn answer(self) -> Result<Option<String>> {
        let name = self.arguments[0].to_string_lossy().into_owned();
        let output = self.output(&[0, 1, 128]).await?;
        let refusals = ["dubious ownership", "not a git repository", "bad config"];
        if refusals.iter().any(|refusal| output.stderr.text().contains(refusal)) {
            return Err(failure(&name, &output));
        }
        Ok(output.success().then(|| output.stdout.text().trim_end().to_owned()))
    }
}

fn unstartable(cause: std::io::Error) -> Error {
    Error::unavailable(format!("cannot run git: {cause}"))
        .next("install git 2.39 or later, and put it on PATH")
        .because(cause)
}

pub fn failure(name: &str, output: &Output) -> Error {
    let said = output.stderr.text();
    let cause = format!("git {name} failed ({}): {}", output.exit, text::shorten(said.trim(), 600));
    let signs = ["unable to read", "could not read", "bad object", "bad tree", "not a tree object"];
    let said = said.to_lowercase();
    let lacks = signs.iter().any(|sign| said.contains(sign))
        || ["missing", "invalid object", "unable to get"].iter().any(|sign| said.contains(sign));
    let error = Error::unavailable(cause);
    if lacks {
        error.next(LACKS_OBJECT).because(MissingObject)
    } else {
        error.next("fix what git reports, then run this again")
    }
}

/// The source of a failure that writing the snapshot's objects again may mend.
#[derive(Debug, thiserror::Error)]
#[error("the repository lacks an object")]
struct MissingObject;

pub fn missing_object(id: impl std::fmt::Display) -> Error {
    Error::unavailable(format!("git object {id} is missing"))
        .next(LACKS_OBJECT)
        .because(MissingObject)
}

pub fn lacks_object(error: &Error) -> bool {
    error.sources().any(|source| source.is::<MissingObject>())
}

pub fn unexpected(name: &str) -> Error {
    Error::unavailable(format!("git {name} printed something unexpected"))
        .next("check that `git --version` is 2.39 or later")
}
