//! Importing plans, the ready list, and adding to a task.

use donegate_sandbox::Ran;
use serde_json::json;

use crate::support::project::Project;

impl Project {
    pub fn import(&self, plan: impl AsRef<[u8]>) -> Ran {
        Ran::fed(&mut self.command("donegate", &["task", "import", "-", "--json"]), plan)
    }

    /// One field of each task that `task list` or `task ready` prints.
    pub fn column(&self, command: &str, field: &str) -> Vec<String> {
        let tasks = self.json(&["task", command], 0);
        tasks
            .as_array()
            .unwrap()
            .iter()
            .map(|task| task[field].as_str().unwrap().to_owned())
            .collect()
    }
}

#[test]
fn ready_tasks_come_by_priority_then_in_the_plans_order() {
    let project = Project::scripted();
    let earlier = project.start("Earlier");
    let mut plan: Vec<_> =
        (0..20).map(|number| json!({"key": number, "title": format!("Step {number}")})).collect();
    plan.push(json!({"title": "Urgent", "priority": "critical"}));
    plan.push(json!({"title": "Waits for a key", "priority": "critical", "after": [3]}));
    plan.push(json!({"title": "Waits for a task", "priority": "high", "after": [&earlier[..8], &earlier]}));
    let imported = project.import(json!(plan).to_string()).exits(0).json();
    assert_eq!(
        (&imported[3]["key"], &project.json(&["task", "list"], 0)[22]["waits_for"]),
        (&json!("3"), &json!([imported[3]["id"]]))
    );

    let mut expected: Vec<String> = ["Urgent".into()]
        .into_iter()
        .chain((0..20).map(|number| format!("Step {number}")))
        .collect();
    assert_eq!(project.column("ready", "title"), expected);
    project.review("done", 0);
    project.donegate(&["task", "done"]).exits(0);
    expected.insert(1, "Waits for a task".into());
    assert_eq!(project.column("ready", "title"), expected);
}

#[test]
fn a_plan_saved_on_windows_is_the_same_plan() {
    let project = Project::scripted();
    let plan = "\u{FEFF}[[Task]]\r\nTitle = \"Café\"\r\ncriteria = [\"\"\"a\r\nb\"\"\"]\r\n";
    let utf16: Vec<u8> = plan.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [plan.as_bytes(), &utf16] {
        let id = project.import(bytes).exits(0).json()[0]["id"].clone();
        let created = &project.json(&["log", id.as_str().unwrap()], 0)[0];
        assert_eq!((&created["title"], &created["criteria"]), (&json!("Café"), &json!(["a\nb"])));
    }
}

#[test]
fn a_faulty_plan_stores_nothing_and_names_the_entry() {
    let project = Project::scripted();
    let existing = project.add("Existing", &[]);
    let first = json!({"key": "a", "title": "Fine", "after": "b"});
    for (second, fault) in [
        (json!({"key": "b", "title": "B", "after": "a"}), "cycle: a → b → a".to_owned()),
        (
            json!({"key": "b", "title": "B", "after": &existing[..2]}),
            format!("entry 2 (`b`): unknown dependency `{}`", &existing[..2]),
        ),
        (json!({"key": "a", "title": "B"}), "entry 2 (`a`): duplicate key: entry 1".into()),
        (
            json!({"key": "b", "title": "B", "critera": []}),
            "entry 2 (`b`): `critera`: unknown field".into(),
        ),
        (json!({"key": "b"}), "entry 2 (`b`): a task's title cannot be empty".into()),
    ] {
        project.import(json!([first, second]).to_string()).exits(2).says(&fault);
    }
    project.import("").exits(2).says("no tasks");
    project.import(" ".repeat(33 << 20)).exits(2).says("over 32 MiB");
    assert_eq!(project.column("list", "id"), [existing]);
}

#[test]
fn a_task_grows_but_not_into_a_cycle() {
    let project = Project::scripted();
    let first = project.start("First");
    let second = project.add("Second", &["--after", &first]);
    let third = project.add("Third", &["--after", &second]);
    let refused = project
        .donegate(&["task", "extend", &first, "--after", &third, "--criterion", "Lost"])
        .exits(2);
    refused.says(&format!(
        "\"First\" → {} \"Third\" → {} \"Second\" → ",
        &third[..8],
        &second[..8]
    ));
    project.donegate(&["task", "extend", &first, "--after", &first]).exits(2).says("cycle");

    project.review("one", 0);
    project.donegate(&["task", "extend", &first, "--criterion", "It is quick"]).exits(0);
    project.donegate(&["task", "done"]).exits(1);
    assert!(
        !project
            .donegate(&["review", "--dry-run"])
            .exits(0)
            .says("It is quick")
            .stdout
            .contains("Lost")
    );
    let other = project.add("Other", &[]);
    project.donegate(&["task", "extend", &first, "--after", &other]).exits(0);
    project.donegate(&["review"]).exits(1).says("waits for");
}

#[test]
fn the_plans_of_other_tools_are_imported_in_their_order() {
    let titles = ["Add prices", "Add tax"];
    let task_master = json!({"master": {"tasks": [
        {"id": 1, "title": titles[0], "status": "pending", "dependencies": [], "subtasks": []},
        {"id": 2, "title": titles[1], "status": "pending", "dependencies": [1], "subtasks": []},
    ]}});
    let ralph = json!({"userStories": [
        {"id": "US-2", "title": titles[1], "priority": 2, "passes": false},
        {"id": "US-1", "title": titles[0], "priority": 1, "passes": false},
    ]});
    let beads = [
        json!({"id": "s-1", "title": titles[0], "status": "open", "priority": 2, "issue_type": "task"}),
        json!({"id": "s-2", "title": titles[1], "status": "open", "priority": 0, "issue_type": "task",
            "dependencies": [{"issue_id": "s-2", "depends_on_id": "s-1", "type": "blocks"}]}),
    ];
    for plan in [
        format!("{task_master:#}"),
        format!("{ralph:#}"),
        format!("{}\n{}\n", beads[0], beads[1]),
        "## Phase 1\n\n- [ ] T001 Add prices\n- [ ] T002 [P] Add tax (depends on T001)\n".into(),
    ] {
        let project = Project::scripted();
        project.import(format!("\u{FEFF}{}", plan.replace('\n', "\r\n"))).exits(0);
        assert_eq!(project.column("ready", "title"), titles[..1], "{plan}");
        assert_eq!(project.column("list", "title").len(), 2, "{plan}");
    }
}

#[test]
fn a_dry_run_shows_how_a_plan_is_read_and_stores_nothing() {
    let project = Project::scripted();
    project.write(
        "tasks.md",
        "- [x] 1. Set up\n- [ ] 2. Add prices\n  - They add up\n- [ ] 3. Add tax\n",
    );
    assert_eq!(
        project.donegate(&["task", "import", "tasks.md", "--dry-run"]).exits(0).stdout,
        "Read as a checklist: 2 tasks\n\n\
         2  Add prices\n    normal priority, can start at once\n    - They add up\n\
         3  Add tax\n    normal priority, after 2\n\n\
         Left out as finished: 1\nNothing was stored. Leave out --dry-run to import it.\n"
    );
    let read = project.json(&["task", "import", "tasks.md", "--dry-run"], 0);
    assert_eq!(read["left_out"], json!([{"key": "1", "title": "Set up", "reason": "finished"}]));
    assert_eq!(
        read["tasks"][1],
        json!({"key": "3", "title": "Add tax", "description": "From the plan tasks.md.",
            "criteria": [], "after": ["2"], "priority": "normal"})
    );
    project.write("bad.json", r#"[{"title": "A", "after": "nothing"}]"#);
    project
        .donegate(&["task", "import", "bad.json", "--dry-run"])
        .exits(2)
        .says("unknown dependency");
    project.import("Add prices, then tax.").exits(2).says("Markdown checklist");
    assert_eq!(project.import("- [x] Set up").exits(0).says("finished").json(), json!([]));
    assert!(project.column("list", "title").is_empty());
}

#[test]
fn task_masters_current_tag_is_the_one_imported() {
    let project = Project::scripted();
    let tag = |title| json!({"tasks": [{"id": 1, "title": title, "status": "pending"}]});
    let file = ".taskmaster/tasks/tasks.json";
    project.write(file, json!({"master": tag("Add prices"), "tax": tag("Add tax")}).to_string());
    project.write(".taskmaster/state.json", r#"{"currentTag": "tax"}"#);
    project.donegate(&["task", "import", file]).exits(0).says("`--tag`: master");
    project.donegate(&["task", "import", file, "--tag", "master"]).exits(0);
    assert_eq!(project.column("ready", "title"), ["Add tax", "Add prices"]);
}
