//! The binary on any system, with that system's git, shell and disk. The other end-to-end tests need Linux.

#![allow(clippy::unwrap_used)]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

const DONEGATE: &str = env!("CARGO_BIN_EXE_donegate");
const POLICY: &str = r#"
[[check]]
name = "tests"
run = '''
read -r word < src/work.txt
case $word in good*) ;; *) exit 1 ;; esac
'''
paths = ["src"]

[[check]]
name = "lint"
run = 'printf "%s\n" "$@" > ../linted'
paths = ["*.js"]

[advisor]
kind = "command"
command = ["./review.sh"]

[policy]
protected = ["ci/"]
"#;
const REVIEWER: &str = "#!/bin/sh\necho asked >> ../asked\necho 'Verdict: APPROVE'\n";
const AGENT: &str = "#!/bin/sh\necho $DONEGATE_TASK > $DONEGATE_TASK.txt\n";
const PASSED: i32 = 0;
const NOT_PASSED: i32 = 1;
const NEEDS_PERSON: i32 = 4;

struct Project {
    scratch: TempDir,
    root: PathBuf,
    /// Its folder is the whole PATH, and holds no shell, as after the default install on Windows.
    git: PathBuf,
}

impl Project {
    /// One commit, checked out with CRLF as Git for Windows does.
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let name = format!("git{}", env::consts::EXE_SUFFIX);
        let path = env::var_os("PATH").unwrap();
        let git = env::split_paths(&path).map(|it| it.join(&name)).find(|it| it.is_file()).unwrap();
        #[cfg(unix)]
        let git = {
            let link = scratch.path().join(name);
            std::os::unix::fs::symlink(git, &link).unwrap();
            link
        };
        let root = scratch.path().join("my café");
        let project = Self { scratch, root, git };
        project
            .write("../.gitconfig", "[user]\nname=t\nemail=t@example.com\n[core]\nautocrlf=true\n");
        project.write(".gitattributes", "*.sh eol=lf\n");
        project.write("donegate.toml", &POLICY.replace('\n', "\r\n"));
        project.write("src/work.txt", "good\r\n");
        for (name, script) in [("review.sh", REVIEWER), ("work.sh", AGENT)] {
            project.write(name, script);
            #[cfg(unix)]
            {
                let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
                fs::set_permissions(project.root.join(name), executable).unwrap();
            }
        }
        for line in ["init -b main", "add -A", "commit -m Start"] {
            project.git(line);
        }
        project
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(&self.root).unwrap();
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn outside(&self, name: &str) -> String {
        fs::read_to_string(self.scratch.path().join(name)).unwrap_or_default()
    }

    fn command(&self, program: &Path, line: &str) -> Command {
        let needed = ["SystemRoot", "TMP"].map(|name| Some((name, env::var_os(name)?)));
        let mut command = Command::new(program);
        command
            .args(line.split(' '))
            .current_dir(&self.root)
            .env_clear()
            .envs(needed.into_iter().flatten())
            .envs(["HOME", "USERPROFILE"].map(|name| (name, self.scratch.path())))
            .env("PATH", self.git.parent().unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    fn git(&self, line: &str) {
        let output = self.command(&self.git, line).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    #[track_caller]
    fn review(&self, code: i32) -> String {
        let output = self.command(DONEGATE.as_ref(), "review --json").output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{output:?}");
        serde_json::from_slice::<Value>(&output.stdout).unwrap().to_string()
    }
}

#[test]
fn red_work_fails_and_mended_work_passes_once() {
    let project = Project::new();
    project.write("src/work.txt", "bad! work\r\n");
    project.review(NOT_PASSED);
    project.write("src/work.txt", "good work\r\n");
    project.review(PASSED);
    project.review(PASSED);
    assert_eq!(project.outside("asked"), "asked\n");

    let file = project.root.join("src/work.txt");
    let written = file.metadata().unwrap().modified().unwrap();
    project.write("src/work.txt", "bad? work\r\n");
    donegate_fs::set_modified(&file, written).unwrap();
    project.review(NOT_PASSED);
}

#[test]
fn a_check_gets_file_names_as_they_are() {
    let project = Project::new();
    let names = ["[id].js", "a b.js", "it's.js", "{a,b}.js"];
    names.iter().for_each(|name| project.write(name, &format!("// {name}\n")));
    project.review(PASSED);
    assert_eq!(Vec::from_iter(project.outside("linted").lines()), names);
}

#[test]
fn a_stores_url_may_have_three_slashes() {
    let project = Project::new();
    let store = project.scratch.path().join("history.db");
    let url = format!("sqlite:///{}", store.display().to_string().trim_start_matches('/'));
    let output =
        project.command(DONEGATE.as_ref(), "task add Tax").env("DONEGATE_STORE", url).output();
    assert!(store.is_file(), "{output:?}");
}

#[test]
fn a_file_whose_letter_case_changed_is_not_taken_for_an_ignored_one() {
    let project = Project::new();
    project.write("cart.py", "import money\n");
    project.write("money.py", "rate = 1\n");
    project.git("add -A");
    project.git("commit -m Money");
    let donegate = |line: &str| project.command(DONEGATE.as_ref(), line).output().unwrap();
    let id = String::from_utf8(donegate("task add Tax").stdout).unwrap();
    assert!(donegate(&format!("task start {}", id.trim())).status.success());
    fs::remove_file(project.root.join("money.py")).unwrap();
    project.write("Money.py", "rate = 2\n");
    project.write("cart.py", "import Money\n");
    // A disk that tells the two names apart is made to look like one that does not.
    if fs::hard_link(project.root.join("Money.py"), project.root.join("money.py")).is_ok() {
        fs::create_dir(project.root.join(".GIT")).unwrap();
        project.git("config core.ignoreCase true");
    }
    assert!(!project.review(PASSED).contains("ignored-source"));
}

#[test]
fn parallel_jobs_land_their_work_and_leave_no_worktree() {
    let project = Project::new();
    for line in ["task add One", "task add Two", "run --jobs 2 -- ./work.sh"] {
        let output = project.command(DONEGATE.as_ref(), line).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    let count = |folder: &Path, part: &str| {
        let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
        names.filter(|name| name.to_string_lossy().contains(part)).count()
    };
    assert_eq!(count(&project.root, ".txt"), 2);
    assert_eq!(count(project.scratch.path(), ".donegate-"), 0);
}

#[test]
fn another_letter_case_gets_no_file_past_a_person() {
    let project = Project::new();
    project.write("CI/Deploy.txt", "new\n");
    assert!(project.review(NEEDS_PERSON).contains("CI/Deploy.txt"));
}
