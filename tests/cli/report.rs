//! `report`, `completions` and `schema`.

use donegate_sandbox::{Ran, StoreKind};
use serde_json::{Value, json};

use crate::support::project::{CHECK, EVIDENCE, Project, gaps, reply, sandbox};

fn names(listing: &Value, key: &str) -> Vec<String> {
    listing["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].as_str().unwrap().to_owned())
        .collect()
}

/// Four tasks: approved at once, approved in the third round, overridden, and held after three rejections.
pub fn work(project: &Project) {
    project.start("Easy");
    project.review("easy", 0);
    project.donegate(&["task", "done"]).exits(0);

    project.start("Second try");
    project.review("broken", 1);
    // The same red check on the same tree is no new round.
    project.review("broken", 1);
    project.advise(reply("GAPS"));
    project.review("partial", 1);
    project.advise(reply("APPROVE"));
    project.review("whole", 0);
    project.donegate(&["task", "done"]).exits(0);

    project.advise(reply("GAPS"));
    let id = project.start("Urgent");
    project.review("hasty", 1);
    project.donegate(&["override", &id, "--reason", "The site is down"]).exits(0);
    project.donegate(&["task", "done"]).exits(0);

    project.start("Stubborn \u{1b}[2J <b>@team</b> | x");
    for (work, code) in [("one", 1), ("two", 1), ("three", 4)] {
        project.review(work, code);
    }
}

#[test]
fn every_store_gives_the_same_report() {
    for kind in StoreKind::available() {
        let project = Project::scripted();
        project.use_new_store(&kind);
        work(&project);
        let report = project.json(&["report"], 0);
        assert_eq!(
            names(&report["needs_person"], "why"),
            [
                "the advisor has rejected it 3 times; the last verdict was GAPS: the empty case is missing"
            ]
        );
        assert_eq!(
            names(&report["recurring_quality_concerns"], "id"),
            names(&report["needs_person"], "id")
        );
        assert_eq!(names(&report["architectural_concerns"], "name"), ["work.txt", "completeness"]);
        assert_eq!(names(&report["overrides_and_waivers"], "title"), ["Urgent"]);
        assert_eq!(names(&report["caught"], "title"), ["Second try"]);
        let fixed = names(&report["caught"]["items"][0]["findings"], "problem");
        assert_eq!(fixed[0], "the empty case is missing");
        assert!(fixed.len() == 3 && fixed[1].contains("grep broken"), "{fixed:?}");
        let figures = &report["figures"];
        assert_eq!(figures["verdicts"], json!({"APPROVE": 2, "GAPS": 6}));
        assert_eq!(figures["rounds_to_approval"], json!({"1": 1, "3": 1}));
        assert_eq!(
            (&figures["first_pass_approval_rate"], &figures["overrides"]),
            (&json!(0.25), &json!(1))
        );
    }
}

#[test]
fn the_report_has_a_period_a_limit_and_three_formats() {
    let project = Project::scripted();
    project.donegate(&["report"]).exits(0).says("Needs a person: none");
    work(&project);
    assert_eq!(
        project.json(&["report", "--since", "7d"], 0)["figures"],
        project.json(&["report"], 0)["figures"]
    );
    let later = project.json(&["report", "--since", "2999-01-01"], 0);
    assert_eq!(later["figures"]["verdicts"], json!({}));
    let lists = [
        "needs_person",
        "caught",
        "recurring_quality_concerns",
        "architectural_concerns",
        "overrides_and_waivers",
    ];
    assert_eq!(lists.map(|list| later[list]["total"].as_u64().unwrap()), [1, 0, 0, 0, 0]);
    project.donegate(&["report", "--since", "lately"]).exits(2).says("7d");

    let forced = Ran::of(
        project.command("donegate", &["report", "--limit", "1"]).env("CLICOLOR_FORCE", "1"),
    );
    assert!(
        !forced
            .says("The site is down")
            .says("and 1 more")
            .says("25%")
            .stdout
            .contains("\u{1b}[2J")
    );
    project.donegate(&["report", "--format", "markdown"]).says("`<b>@team</b>` `\\|` x");
}

#[test]
fn the_report_says_what_was_caught_and_what_it_cost() {
    let project = Project::scripted();
    let id = project.start("Add up the prices");
    project.advise(gaps(&[
        ("work.txt", 1, "refunds count twice"),
        ("work.txt", 2, "a matter of taste"),
    ]));
    project.review("first", 1);
    project.donegate(&["waive", &id, "A2", "--reason", "It reads well"]).exits(0);
    project.review("second", 1);
    assert_eq!(project.json(&["report"], 0)["caught"]["total"], 0);
    project.advise(reply("APPROVE"));
    project.review("third", 0);

    let report = project.json(&["report"], 0);
    let catch = &report["caught"]["items"][0];
    assert_eq!(names(&catch["findings"], "problem"), ["refunds count twice"]);
    for cost in ["millis", "estimated_input_tokens", "estimated_output_tokens"] {
        assert!(
            catch[cost].as_u64() > Some(0) && catch[cost] == report["figures"][cost],
            "{report}"
        );
    }
    assert_eq!(report["figures"]["input_tokens"], 0);
    for format in ["text", "markdown"] {
        let printed = project.donegate(&["report", "--format", format]);
        printed.says("What was caught: 1").says("refunds count twice").says("estimated");
    }
}

#[test]
fn a_finding_that_a_person_talked_away_was_not_caught() {
    let project = Project::scripted();
    let id = project.start("Add up the prices");
    project.advise(reply("GAPS"));
    project.review("same", 1);
    project.donegate(&["resolve", &id, "--reason", "A cart is never empty"]).exits(0);
    project.advise(reply("APPROVE"));
    project.review("same", 0);
    assert_eq!(project.json(&["report"], 0)["caught"], json!({"total": 0, "items": []}));
}

#[test]
fn a_finding_that_a_new_conversation_fixed_was_caught() {
    let project = Project::scripted();
    project.advise(reply("GAPS"));
    let first = project.chat("claude");
    first.turn("Add up the prices", "work.txt", "partial\n").blocks("the empty case");
    first.stop("NOT DONE: out of room").tells("not done");
    project.advise(reply("APPROVE"));
    let second = project.chat("claude").named("two");
    assert!(!second.turn("Finish it", "work.txt", "partial\nand the rest\n").is_block());
    let report = project.json(&["report"], 0);
    assert_eq!(names(&report["caught"], "title"), ["Add up the prices"]);
    assert_eq!(report["needs_person"]["total"], 0);
}

#[test]
fn a_short_list_of_catches_has_the_total_of_a_long_one() {
    let project = Project::with_policy(&format!("{CHECK}{EVIDENCE}"));
    for title in ["First", "Second", "Third"] {
        project.start(title);
        project.review("broken", 1);
        project.review(title, 0);
        project.donegate(&["task", "done"]).exits(0);
    }
    let caught = &project.json(&["report", "--limit", "1"], 0)["caught"];
    assert_eq!((names(caught, "title"), &caught["total"]), (vec!["Third".into()], &json!(3)));
    assert_eq!(caught["items"][0]["simulated"], true);
}

#[test]
fn simulated_approvals_are_labelled_in_every_format() {
    let project = Project::with_policy(&format!("{CHECK}{EVIDENCE}"));
    project.review("tidy", 0);
    for (command, format) in
        [("report", "text"), ("report", "markdown"), ("report", "json"), ("status", "markdown")]
    {
        project
            .donegate(&[command, "--format", format])
            .exits(0)
            .says("simulated advisor checkpoint");
    }
    let log = project.donegate(&["status", "--format", "github"]).stdout;
    assert!(
        log.lines()
            .any(|line| line.starts_with("::notice ")
                && line.contains("simulated advisor checkpoint"))
    );
}

#[test]
fn completions_and_the_schema_need_no_repository() {
    let mut sandbox = sandbox();
    sandbox.root = sandbox.outside("tmp");
    let script = "eval \"$(donegate completions bash)\"; COMP_WORDS=(donegate report --si); COMP_CWORD=2; \
                  _donegate donegate --si report; echo ${COMPREPLY[@]}";
    Ran::of(&mut sandbox.command("bash", &["-c", script])).exits(0).says("--since");
    for shell in ["zsh", "fish", "PowerShell", "elvish"] {
        sandbox.donegate(&["completions", shell]).exits(0).says("review");
    }
    let schema = sandbox.donegate(&["schema"]).exits(0).json();
    assert_eq!(schema["$defs"]["Check"]["required"], json!(["name", "run"]));
}
