//! A generated repository whose check and advisor take no time, so that only donegate's own is measured.

use std::cell::Cell;
use std::fmt::Write;
use std::ops::Deref;
use std::path::Path;
use std::time::Duration;

use donegate_sandbox::{Ran, Sandbox};

const FILE_BYTES: usize = 4096;
const FILES_PER_FOLDER: usize = 20;
const POLICY: &str = r#"[[check]]
name = "tests"
run = "true"

[advisor]
kind = "command"
command = ["sh", "-c", "cat > /dev/null; echo 'VERDICT: APPROVE'"]
"#;

pub struct Project {
    sandbox: Sandbox,
    pub files: usize,
    first_commit: String,
    edits: Cell<usize>,
}

impl Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Project {
    /// One commit, packed as in a clone.
    pub fn generate(binary: &Path, files: usize) -> Self {
        let sandbox = Sandbox::new(binary);
        sandbox.git(&["config", "gc.auto", "0"]);
        let fixed = [("donegate.toml", POLICY), (".gitignore", "/ignored/\n")];
        let fixed = fixed.map(|(path, content)| (path.to_owned(), content.to_owned()));
        let sources = (fixed.len()..files).map(|number| (path("src", number), source(number)));
        import(&sandbox, commit(fixed.into_iter().chain(sources)));
        let first_commit = sandbox.git(&["rev-parse", "HEAD"]);
        Self { sandbox, files, first_commit, edits: Cell::new(0) }
    }

    pub fn reset(&self) {
        self.git(&["reset", "--quiet", "--hard", &self.first_commit]);
        self.git(&["clean", "-qdfx"]);
        self.forget();
        self.settle();
    }

    /// Removes all of donegate's state.
    pub fn forget(&self) {
        let _ = std::fs::remove_dir_all(self.root.join(".git/donegate"));
        for bookmark in [".git/DONEGATE_OWED", ".git/DONEGATE_TURN"] {
            let _ = std::fs::remove_file(self.root.join(bookmark));
        }
    }

    /// Git reads again each file that is as new as its index, which would make `git status` look slow.
    pub fn settle(&self) {
        std::thread::sleep(Duration::from_millis(1100));
        self.git(&["status", "--porcelain"]);
    }

    /// Gives the first `count` source files content that they never had.
    pub fn edit(&self, count: usize) {
        let edit = self.edits.replace(self.edits.get() + 1);
        for number in (2..self.files).take(count) {
            self.write(path("src", number), format!("{}LIMIT = {edit}\n", source(number)));
        }
    }

    /// Writes new files under a folder.
    pub fn fill(&self, folder: &str, count: usize) {
        for number in 0..count {
            self.write(path(folder, number), source(self.files + number));
        }
    }

    pub fn add_history(&self, commits: usize) {
        let change = |number: usize| commit([("CHANGES".to_owned(), number.to_string())]);
        let start = "reset refs/heads/main\nfrom refs/heads/main^0\n".to_owned();
        import(self, [start].into_iter().chain((0..commits).map(change)).collect());
    }

    pub fn start_task(&self) {
        let task = self.donegate(&["task", "add", "Raise the limit"]).exits(0);
        self.donegate(&["task", "start", task.stdout.trim()]).exits(0);
    }

    /// Starts a task, edits one file, and has it approved.
    pub fn approve(&self) {
        self.start_task();
        self.edit(1);
        self.donegate(&["review"]).exits(0);
    }
}

fn path(top: &str, number: usize) -> String {
    let folder = number / FILES_PER_FOLDER;
    format!(
        "{top}/package_{}/module_{}/file_{number}.py",
        folder / FILES_PER_FOLDER,
        folder % FILES_PER_FOLDER
    )
}

fn source(number: usize) -> String {
    let (mut text, mut value) = (String::new(), number as u64);
    while text.len() < FILE_BYTES {
        value =
            value.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let _ = writeln!(
            text,
            "def scale_{:x}(amount):\n    return amount * {}\n",
            value >> 40,
            value % 9973
        );
    }
    text
}

/// As `git fast-import` reads it.
fn commit(files: impl IntoIterator<Item = (String, String)>) -> String {
    let mut stream = "commit refs/heads/main\ncommitter Bench <bench@example.com> 1700000000 +0000\ndata 4\nWork\n".to_owned();
    for (path, content) in files {
        let _ = writeln!(stream, "M 644 inline {path}\ndata {}\n{content}", content.len());
    }
    stream
}

fn import(sandbox: &Sandbox, stream: String) {
    Ran::fed(&mut sandbox.command("git", &["fast-import", "--quiet", "--depth=0"]), stream)
        .exits(0);
    sandbox.git(&["reset", "--quiet", "--hard"]);
}
