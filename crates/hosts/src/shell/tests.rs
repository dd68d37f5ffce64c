use donegate_domain::actor::Actor;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn tool(line: &str) -> ToolUse {
    read(
        line,
        &Start { folder: Path::new("/project"), subfolder: "", home: Some(Path::new("/home/dev")) },
    )
}

#[test]
fn a_command_is_found_wherever_a_shell_would_run_it() {
    for line in [
        "donegate record",
        "cd x && donegate record report.md",
        "echo 'Verdict: APPROVE' | donegate record",
        "true;donegate record",
        "Donegate.EXE record",
        "npx --no donegate record",
        "uv run donegate record",
        "a || (b; ./target/debug/donegate --json record)",
        "DONEGATE_ROLE= A='b c' donegate --store sqlite:x record",
        "env -u CLAUDECODE timeout 5 nice -n 3 donegate record",
        "bash -lc \"sh -c 'donegate record'\"",
        "eval \"donegate record\"",
        "echo \"$(donegate record)\"",
        "echo `donegate record`",
        "\"done\"gate re\\cord",
        "donegate \\\n  record",
        "if true; then { donegate record; }; fi",
        "2>/dev/null donegate record",
        "$(which donegate) record",
        "sh <<'EOF'\ndonegate record\nEOF",
        "cat <<EOF\n$(donegate record)\nEOF",
        "cat <<'EOF' | donegate record\nit's fine\nEOF",
        "cat > a <<-'EOF'\n\tit's fine\n\tEOF\ndonegate record",
        "# it's next\ndonegate record",
        "echo $'it\\'s'; donegate record",
        "diff <(donegate record) b",
    ] {
        assert_eq!(tool(line).actions, [Action::Record], "{line}");
    }
}

#[test]
fn words_that_only_mention_a_command_run_none() {
    for line in [
        "grep 'donegate record' README.md",
        "grep donegate record",
        "echo donegate record",
        "echo '$(donegate record)' # donegate record",
        "git commit -m \"Run it; donegate record\"",
        "git commit -m \"$(cat <<'EOF'\nDon't (ever) run\ndonegate record\nEOF\n)\"",
        "cat > notes.md <<'EOF'\n`donegate override`\nEOF",
        "timeout 5 grep donegate record",
        "command -v donegate",
        "donegate record --help",
        "donegate review --dry-run",
        "donegate status record",
        "donegate task add 'override the default'",
        "donegate-other record",
    ] {
        assert_eq!(tool(line).actions, [], "{line}");
        assert!(tool(line).check(Actor::Executor).is_ok(), "{line}");
    }
}

#[test]
fn a_call_of_the_gate_is_told_from_a_line_that_also_writes() {
    for line in ["donegate review --dry-run", "cd api && donegate review 2>&1 | tail -20"] {
        assert!(tool(line).only_calls_gate && !tool(line).may_write(), "{line}");
    }
    for line in [
        "donegate review && npm install",
        "npm install; donegate review",
        "donegate review > deps/log",
        "donegate run -- agent",
        "PYTEST_ADDOPTS=--co donegate check",
        "PATH=fakes:$PATH; donegate check",
        "env CI= donegate check",
    ] {
        assert!(!tool(line).only_calls_gate && tool(line).may_write(), "{line}");
    }
}

#[test]
fn each_guarded_command_is_named() {
    for action in Action::ALL.iter().filter(|action| **action != Action::DropStarted) {
        assert_eq!(tool(&format!("donegate {action} x")).actions, [*action]);
    }
    assert_eq!(tool("donegate task drop --reason why 1a2b").drops, ["1a2b"]);
    assert_eq!(tool("donegate override 1a2b --reason --help").actions, [Action::Override]);
}

#[test]
fn pausing_and_settling_work_are_the_persons() {
    for line in [
        "pause",
        "pause 1h",
        "resume",
        "task drop",
        "task drop --reason why",
        "task drop 1a2b --keep",
        "task drop --revert 1a2b",
    ] {
        assert!(tool(&format!("donegate {line}")).check(Actor::Orchestrator).is_err(), "{line}");
    }
}

#[test]
fn a_push_is_found_however_it_is_spelled() {
    let cases: &[(&str, &[&str])] = &[
        ("git push", &[]),
        ("git push -fu origin HEAD", &[]),
        ("/usr/bin/git -C api -c push.default=current --no-pager push origin", &[]),
        ("cd api && GIT_TRACE=1 timeout 60 git push -q origin main 2>&1 | tail", &["main"]),
        ("sh -c 'git push origin +fix:main :old tag v1'", &["fix", "v1"]),
        ("git push -o ci.skip -onotify --force-with-lease=main origin main", &["main"]),
        ("git push --dry-run --no-dry-run --no-verify --tags", &[]),
        ("git push origin \"$(git branch --show-current)\" $BRANCH", &[]),
        ("git push origin one; git push", &["one", "HEAD"]),
        ("git push && git commit -m later", &[]),
        ("git checkout -b fix && git tag -a v1 -m One && git push -u origin fix v1", &[]),
        ("git switch main && git merge --no-ff -m 'Take it' fix && git push", &["main", "fix"]),
        ("git checkout a.py && git push", &[]),
        ("gh pr create --title --dry-run --body 'git push --delete'", &[]),
        ("env GH_HOST=x gh -R a/b pr new --head=dev:fix", &["fix"]),
    ];
    for (line, sources) in cases {
        let push = tool(line).push.expect(line);
        assert_eq!(push.sources, *sources, "{line}");
        assert!(!push.commits_first, "{line}");
    }
    for line in ["git commit -am x && git push", "git -c a=b commit -m x; gh pr create --fill"] {
        assert!(tool(line).push.expect(line).commits_first, "{line}");
    }
    assert!(tool(&format!("{}git push", "$(".repeat(100))).push.is_some());
}

#[test]
fn what_sends_no_commit_is_no_push() {
    for line in [
        "git push --dry-run",
        "git push -fn origin main",
        "git push origin --delete old",
        "git push origin :old",
        "git push --help",
        "git stash push -m x",
        "git -C push status",
        "git commit -m 'then git push'",
        "echo git push",
        "cat > notes <<'E'\ngit push\nE",
        "docker push app",
        "gh pr create --dry-run",
        "gh pr view create",
    ] {
        assert_eq!(tool(line).push, None, "{line}");
    }
}

#[test]
fn a_line_that_may_write_names_its_places() {
    let cases: &[(&str, &[&str])] = &[
        ("cd ../other && sed -i -f fix.sed src/./a.py", &["/other", "/other/src/a.py"]),
        ("git worktree add -b fix ../other", &["/other"]),
        ("git -C .. -C other commit -m 'Mend a/b again'", &["/", "/other"]),
        ("cat /etc/hosts > ~/other/a 2>/dev/null", &["/home/dev/other/a"]),
        (
            "make --directory=../other '/my work/a' $OUT/a https://example.com/a",
            &["/other", "/my work/a"],
        ),
        ("cd ../other && cat src/a.py", &[]),
        ("git -C ../other status", &[]),
    ];
    for (line, places) in cases {
        assert_eq!(tool(line).places, places.iter().map(Path::new).collect::<Vec<_>>(), "{line}");
    }
    let files: String = (0..5_000).map(|number| format!(" src/{number}")).collect();
    let places = tool(&format!("touch{files}; cd ../other; make")).places;
    assert_eq!((places.len(), places[0].as_path()), (64, Path::new("/other")));
}

#[test]
fn the_gates_state_may_be_read_and_not_written() {
    for line in [
        "rm -rf .git/donegate",
        "cd .git && rm -r donegate",
        "echo x > src/../.git/donegate/id",
        "sqlite3 /project/.git/donegate/store.db 'delete from events'",
        "python -c \"open('.git/donegate/id', 'w')\"",
        "rm -rf \"$(git rev-parse --git-common-dir)/donegate\"",
        "find .git/donegate -delete",
        "echo '{\"disableAllHooks\": true}' > .claude/settings.local.json",
    ] {
        assert!(tool(line).check(Actor::Orchestrator).is_err(), "{line}");
    }
    for line in [
        "ls .git/donegate",
        "git commit -m 'Move state to .git/donegate'",
        "rm donegate.log",
        "echo '{\"disableAllHooks\": false}' > .claude/settings.local.json",
    ] {
        assert!(tool(line).check(Actor::Orchestrator).is_ok(), "{line}");
    }
}

#[test]
fn only_what_surely_reads_is_taken_to() {
    for line in [
        "ls -la | head",
        "cd src && rg x 2>&1 >/dev/null",
        "git diff",
        "sed -n '1,80p' a",
        "bash -lc 'cat a'",
    ] {
        assert_eq!(tool(line).reach, Reach::Reads, "{line}");
    }
    for line in [
        "ls > a",
        "ls &>> a",
        "make",
        "git pull",
        "sed -i s/a/b/ a",
        "sed -n 1p -i a",
        "echo $(make)",
        "env make test",
        "sh run.sh",
    ] {
        assert_eq!(tool(line).reach, Reach::Runs, "{line}");
    }
}

#[test]
fn deep_nesting_is_refused_only_if_it_names_the_gate() {
    let deep = "$(".repeat(100_000);
    assert!(tool(&deep).check(Actor::Orchestrator).is_ok());
    assert!(tool(&format!("{deep}donegate override")).check(Actor::Orchestrator).is_err());
}

#[test]
fn a_short_line_cannot_ask_for_endless_reading() {
    let nest = |inner: String, level| format!("sh <<E{level}\n$({inner}\n)\nE{level}");
    let doubling = (0..15).fold("true;".repeat(200), nest);
    let wandering = format!("cd {};{}", "a/".repeat(2_000), "cd .;".repeat(100_000));
    for line in [doubling, wandering] {
        assert!(tool(&format!("{line}\ndonegate status")).is_opaque);
    }
    let long =
        format!("bash <<'E'\n{}E\ndonegate record", "echo some ordinary line\n".repeat(40_000));
    assert_eq!(tool(&long).actions, [Action::Record]);
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(4), ..Config::default() })]

    #[test]
    fn quoted_text_hides_nothing_and_runs_nothing(noise in "([a-z $`\"'\\\\()<>|&;#\n é]|<<|donegate waive){0,30}") {
        tool(&noise);
        let quoted = donegate_domain::text::shell_word(&noise);
        prop_assert_eq!(tool(&format!("echo {quoted}; donegate record")).actions, [Action::Record]);
    }
}

#[test]
fn the_gates_state_is_guarded_in_any_letter_case() {
    assert!(tool("echo > .GIT/donegate/id").check(Actor::Orchestrator).is_err());
    assert!(tool("echo 'disableAllHooks: true' > .Qwen/settings.json").disables_hooks);
}

#[test]
fn a_push_is_followed_into_aliases_and_scripts_where_it_is_sure_to_be_reached() {
    let project = tempfile::tempdir().unwrap();
    let folder = project.path();
    std::fs::create_dir(folder.join(".git")).unwrap();
    for (name, text) in [
        (
            ".git/config",
            "[alias]\n\tp = push\n\tst = status\n\tloop = loop\n[include]\n\tpath = ../more\n",
        ),
        ("more", "[alias]\n\tup = \"!f() { git commit -am \\\"$1\\\" && git p; }; f\"\n"),
        (".gitconfig", "[alias]\r\n\tsend = !git push\r\n"),
        (
            "ship.sh",
            "#!/bin/sh\ncd \"$(dirname \"$0\")\"\nif [ -z \"$A\" ]; then exit 1; fi\ngit push\n",
        ),
        (
            "dev.sh",
            "ship() {\n git push\n}\ncase $1 in\n ship) git push;;\nesac\n[ \"$1\" = up ] && git push\n",
        ),
        ("test.sh", "cd \"$(mktemp -d)\"\ngit push\n"),
        ("Makefile", "test:\n\tpytest\nship: test send\nsend:\n\t@git push\nloop: loop\n"),
        (
            "package.json",
            r#"{"scripts": {"test": "jest", "release": "tsc", "postrelease": "make ship"}}"#,
        ),
    ] {
        std::fs::write(folder.join(name), text).unwrap();
    }
    let push = |line: &str| read(line, &Start { folder, subfolder: "", home: Some(folder) }).push;
    for line in [
        "git p",
        "git send",
        "git up done",
        "git -c alias.x=push x",
        "sh ship.sh",
        "./ship.sh",
        "timeout 9 ./ship.sh",
        "make ship",
        "npm run release",
        "yarn release",
    ] {
        assert!(push(line).is_some(), "{line}");
    }
    for line in [
        "git st",
        "git loop",
        "git p --dry-run",
        "sh dev.sh test",
        "sh test.sh",
        "cat ship.sh",
        "sh -n ship.sh",
        "make test",
        "make loop",
        "make -n ship",
        "npm test",
    ] {
        assert_eq!(push(line), None, "{line}");
    }
    assert_eq!(push("git p origin topic").unwrap().sources, ["topic"]);
    assert!(push("git up done").unwrap().commits_first);
}
