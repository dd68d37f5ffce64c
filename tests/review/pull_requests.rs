//! The steps of `action.yml`, run in fresh clones.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use donegate_sandbox::Ran;

use crate::support::project::{CHECK, EVIDENCE, Project, SCRIPTED, reply};
use crate::support::runner::{Cache, Job, release};

const PAGE: &str = include_str!("../../docs/pull-requests.md");
const WEAK_CHECK: &str = "[[check]]\nname = \"tests\"\nrun = \"true\"\n";

/// A repository on the branch `work`, which is to be merged into `main`.
struct PullRequest {
    origin: Project,
    body: String,
    runs: Cell<usize>,
    cache: RefCell<Cache>,
}

impl PullRequest {
    /// None without the tools that GitHub's runners have.
    fn open() -> Option<Self> {
        let origin = Project::scripted();
        if !release(&origin) {
            return None;
        }
        origin.git(&["switch", "-qc", "work"]);
        let body = "Handle the empty cart.".into();
        Some(Self { origin, body, runs: Cell::new(0), cache: RefCell::default() })
    }

    fn push(&self, path: &str, content: &str) {
        self.origin.write(path, content);
        self.origin.commit("Work");
    }

    fn push_to_main(&self, path: &str, content: &str) {
        self.origin.git(&["switch", "-q", "main"]);
        self.push(path, content);
        self.origin.git(&["switch", "-q", "work"]);
    }

    /// A clone in a folder of its own name, detached at the branch.
    fn clone_with(&self, options: &[&str]) -> PathBuf {
        let clone =
            self.origin.outside(&format!("clone-{}", self.runs.replace(self.runs.get() + 1)));
        let (url, path) =
            (format!("file://{}", self.origin.root.display()), clone.to_str().unwrap());
        self.origin.git(&[&["clone", "-q", &url, path], options].concat());
        self.origin.git(&["-C", path, "switch", "-q", "--detach"]);
        clone
    }

    /// As GitHub checks it out: detached at a merge into the target.
    fn merged(&self) -> PathBuf {
        let clone = self.clone_with(&[]);
        self.origin.git(&[
            "-C",
            clone.to_str().unwrap(),
            "switch",
            "-q",
            "--detach",
            "origin/main",
        ]);
        self.origin.git(&["-C", clone.to_str().unwrap(), "merge", "-q", "--no-ff", "origin/work"]);
        clone
    }

    fn run(&self) -> Ran {
        self.run_in(self.merged(), "")
    }

    fn label(&self, label: &str) -> Ran {
        self.run_in(self.merged(), label)
    }

    fn run_in(&self, clone: PathBuf, label: &str) -> Ran {
        self.finish(self.job(clone, label))
    }

    fn job(&self, clone: PathBuf, label: &str) -> Job<'_> {
        Job::new(&self.origin, clone)
            .with("github.event_name", "pull_request")
            .with("github.event.action", if label.is_empty() { "synchronize" } else { "labeled" })
            .with("github.event.number", "7")
            .with("github.base_ref", "main")
            .with("github.event.pull_request.title", "Fix the cart")
            .with("github.event.pull_request.body", &self.body)
            .with("github.event.label.name", label)
            .with("github.event.sender.login", "maintainer")
    }

    fn finish(&self, job: Job<'_>) -> Ran {
        self.origin.write(self.origin.outside("summary"), "");
        job.run(&mut self.cache.borrow_mut())
    }

    fn summary(&self) -> String {
        self.origin.read(self.origin.outside("summary"))
    }
}

#[test]
fn a_branch_that_weakens_its_own_policy_does_not_pass() {
    let Some(pull) = PullRequest::open() else { return };
    pull.push("work.txt", "broken\n");
    pull.push("donegate.toml", &format!("{WEAK_CHECK}{EVIDENCE}"));
    pull.run().exits(4).says("::error file=donegate.toml,");
    assert!(
        pull.summary().contains("NEEDS A PERSON")
            && pull.summary().contains("donegate.toml is protected")
    );
    pull.label("documentation").exits(4);
    pull.label("donegate:resolve").exits(4);

    let mut plain = pull
        .origin
        .command("sh", &["-c", PAGE.split("```sh\n").nth(1).unwrap().lines().next().unwrap()]);
    Ran::of(plain.current_dir(pull.clone_with(&[]))).exits(4);
    pull.origin.git(&["rm", "-q", "donegate.toml"]);
    pull.origin.commit("No policy");
    pull.run().exits(4);
}

#[test]
fn the_text_is_the_goal_and_stays_text() {
    let Some(mut pull) = PullRequest::open() else { return };
    pull.body = "--json \"; touch ../ran; $(touch ../ran) `touch ../ran`".into();
    pull.push("work.txt", "done\n");
    pull.run().exits(0).says("::notice title=donegate%3A APPROVE::");
    assert!(pull.origin.prompts()[0].contains(&pull.body) && !pull.origin.outside("ran").exists());

    pull.push("work.txt", "::warning::broken\nbroken ##[warning] ``` <b>@team</b>\n");
    let ran = pull.run().exits(1).says("<b>@team</b>");
    let log =
        ran.stdout.lines().chain(ran.stderr.lines()).filter(|line| !line.starts_with("::error "));
    assert_eq!(
        log.filter(|line| line.trim().starts_with("::") || line.contains("##[")).count(),
        0,
        "{ran:?}"
    );
    assert!(
        pull.summary()
            .contains("````text\n::warning::broken\nbroken ##[warning] ``` <b>@team</b>\n````")
    );
}

#[test]
fn a_shallow_clone_says_what_to_fetch_in_the_summary_too() {
    let Some(pull) = PullRequest::open() else { return };
    pull.push("work.txt", "done\n");
    for options in [&["--depth=1"][..], &["--depth=1", "--no-single-branch"]] {
        let clone = pull.clone_with(options);
        let said =
            pull.run_in(clone.clone(), "").exits(2).says("::error ").says("fetch-depth: 0").stderr;
        let fetch = said.split('`').find(|part| part.starts_with("git fetch")).unwrap();
        assert!(pull.summary().contains(fetch) && pull.summary().contains("NOT PASSED"));
        Ran::of(pull.origin.command("sh", &["-c", fetch]).current_dir(&clone)).exits(0);
        pull.run_in(clone, "").exits(0);
    }
}

#[test]
fn a_kept_store_gives_no_second_roll_and_counts_rounds_across_pushes() {
    let Some(pull) = PullRequest::open() else { return };
    pull.origin.advise(reply("GAPS"));
    pull.push("work.txt", "one\n");
    pull.run().exits(1).says("::error file=work.txt,line=1,");
    pull.origin.advise(reply("APPROVE"));
    pull.run().exits(1).says("stored verdict");
    assert_eq!(pull.origin.prompts().len(), 1);

    pull.origin.advise(reply("GAPS"));
    pull.push("work.txt", "two\n");
    pull.run().exits(1);
    pull.push_to_main("theirs.txt", "a colleague's work\n");
    pull.push("work.txt", "three\n");
    pull.run().exits(4).says("rejected it 3 times");
    assert!(!pull.origin.prompts()[2].contains("a colleague's work"));

    pull.origin.advise(reply("APPROVE"));
    pull.push("work.txt", "four\n");
    pull.run().exits(4);
    pull.label("donegate:resolve").exits(0);
}

#[test]
fn an_amended_commit_gets_no_second_roll() {
    let Some(pull) = PullRequest::open() else { return };
    pull.origin.advise(reply("GAPS"));
    pull.push("work.txt", "one\n");
    pull.run().exits(1);
    pull.origin.advise(reply("APPROVE"));
    pull.origin.git(&["commit", "-q", "--amend", "-m", "The same, in other words"]);
    pull.run().exits(1).says("stored verdict");
}

#[test]
fn a_maintainer_accepts_a_policy_for_that_content_only() {
    let Some(pull) = PullRequest::open() else { return };
    pull.push("work.txt", "broken\n");
    pull.push("donegate.toml", &format!("{WEAK_CHECK}{SCRIPTED}"));
    pull.label("donegate:accept").exits(0);

    pull.push("more.txt", "more\n");
    pull.push_to_main("theirs.txt", "theirs\n");
    pull.run().exits(0);
    pull.push("donegate.toml", &format!("{WEAK_CHECK}{EVIDENCE}"));
    pull.run().exits(4).says("donegate.toml is protected");
}

#[test]
fn an_accepted_policy_that_is_taken_back_judges_nothing() {
    let Some(pull) = PullRequest::open() else { return };
    pull.push("donegate.toml", &format!("{WEAK_CHECK}{SCRIPTED}"));
    pull.run_in(pull.clone_with(&[]), "donegate:accept").exits(0);
    pull.push("donegate.toml", &format!("{CHECK}{SCRIPTED}"));
    pull.push("work.txt", "broken\n");
    pull.run_in(pull.clone_with(&[]), "").exits(1).says("GAPS");
}

#[test]
fn a_branch_is_not_judged_by_an_advisor_script_that_its_target_has_replaced() {
    let Some(pull) = PullRequest::open() else { return };
    pull.push("work.txt", "done\n");
    pull.push_to_main(
        "review.sh",
        &format!("#!/bin/sh\ncat > /dev/null; echo '{}'\n", reply("GAPS")),
    );
    pull.run_in(pull.clone_with(&[]), "")
        .exits(1)
        .says("review.sh")
        .says("git merge refs/remotes/origin/main");
    assert!(pull.origin.prompts().is_empty());
    pull.run().exits(1).says("GAPS");
}

#[test]
fn a_decision_outlives_an_older_run_that_ends_after_it() {
    let Some(pull) = PullRequest::open() else { return };
    pull.push("donegate.toml", &format!("{WEAK_CHECK}{SCRIPTED}"));
    pull.run().exits(4);
    let mut older = pull.cache.borrow().clone();
    pull.label("Donegate:Accept").exits(0);
    pull.job(pull.merged(), "").run(&mut older).exits(4);
    pull.cache.borrow_mut().extend(older.pop());

    pull.run().exits(0).says("stored verdict");
    pull.push("more.txt", "more\n");
    pull.run().exits(0);
    pull.run().exits(0).says("stored verdict");
}

#[test]
fn a_tag_cannot_stand_in_for_the_target() {
    let Some(pull) = PullRequest::open() else { return };
    pull.push("donegate.toml", &format!("{WEAK_CHECK}{SCRIPTED}"));
    pull.origin.git(&["tag", "origin/main"]);
    pull.push("work.txt", "broken\n");
    pull.run_in(pull.clone_with(&[]), "").exits(4).says("donegate.toml is protected");
}

#[test]
fn a_merge_queue_runs_the_checks_and_other_events_pass_nothing() {
    let Some(pull) = PullRequest::open() else { return };
    let on = |event| Job::new(&pull.origin, pull.merged()).with("github.event_name", event);
    pull.push("work.txt", "done\n");
    pull.finish(on("merge_group")).exits(0);
    pull.finish(on("pull_request_target")).exits(2).says("pull_request and merge_group only");
    pull.push("work.txt", "broken\n");
    pull.finish(on("merge_group")).exits(1);
    pull.finish(on("push").with("inputs.review", "false")).exits(0).says(env!("CARGO_PKG_VERSION"));
    assert!(pull.origin.prompts().is_empty());
}

#[test]
fn a_release_that_is_missing_or_altered_is_not_installed() {
    let Some(pull) = PullRequest::open() else { return };
    pull.push("work.txt", "done\n");
    let with = |input, value: &str| pull.finish(pull.job(pull.merged(), "").with(input, value));
    with("inputs.version", "latest").exits(1).says("must be one release");
    with("inputs.version", "v99.0.0").exits(1).says("Cannot download donegate-99.0.0-");
    with("inputs.releases", "").exits(1).says("Set the input 'releases'");
    with("inputs.sha256", &"0".repeat(64)).exits(1).says("not the expected one");

    let folder = pull.origin.outside(concat!("releases/v", env!("CARGO_PKG_VERSION")));
    let sums = pull.origin.read(folder.join("SHA256SUMS"));
    let (sum, archive) = sums.trim().split_once("  ").unwrap();
    with("inputs.sha256", &sum.to_uppercase()).exits(0);
    pull.origin.write(folder.join(archive), "altered");
    pull.run().exits(1).says("not the expected one");
}
