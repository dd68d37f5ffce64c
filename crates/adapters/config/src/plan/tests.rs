//! Small plans in the shapes that each tool writes.

use donegate_domain::task::plan::link;
use donegate_domain::task::{Draft, Priority};
use serde_json::{Value, json};

use super::{Format, Omission, Plan, read_plan};

fn read(text: impl ToString) -> Plan {
    let plan = read_plan(&text.to_string(), None, None).unwrap();
    if !plan.entries.is_empty() {
        link(&plan.entries).unwrap();
    }
    plan
}

fn fault(text: impl ToString) -> String {
    read_plan(&text.to_string(), None, None).unwrap_err().cause
}

/// "a b<a c<a,b": each task, with what it waits for.
fn graph(plan: &Plan) -> String {
    let tasks = plan.entries.iter().map(|entry| {
        let task = format!("{}<{}", entry.key.as_ref().unwrap(), entry.draft.after.join(","));
        task.trim_end_matches('<').to_owned()
    });
    tasks.collect::<Vec<_>>().join(" ")
}

fn task<'a>(plan: &'a Plan, key: &str) -> &'a Draft {
    &plan.entries.iter().find(|entry| entry.key.as_deref() == Some(key)).unwrap().draft
}

fn says(draft: &Draft, words: &str) -> bool {
    draft.description.as_ref().is_some_and(|description| description.contains(words))
}

fn left_out(plan: &Plan, reason: Omission) -> Vec<&str> {
    plan.left_out.iter().filter(|item| item.reason == reason).map(|item| &*item.key).collect()
}

const SPEC_KIT: &str = "---
description: Tasks
---
# Tasks: cart
- **[P]**: may overlap
<!--
- [ ] T900 A sample
-->
## Phase 1: Setup
- [X] T001 Make the folders
- [ ] T002 [P] Add a linter
- [x] T003 [P] Add a formatter
- [ ] **T004** [P] Add CI
## Phase 2: User Story 1 - Totals (Priority: P1)
**Goal**: A cart has a total
**Independent Test**: Two prices add up
### Models
- [ ] T005 [P] [US1] Add Price in src/price.py
- [ ] T006 [P] [US1] Add Tax in src/tax.py
- [ ] T007 [P] [US1] Round in src/price.py
- [ ] T008 [P] [US1] Add Rate (depends on T006, T001)
### Service
- [ ] T009 [P] [US1] Add the total
  - [ ] An empty cart costs 0
  - [x] It has a name

**Checkpoint**: totals work
## Parallel example
```
- [ ] T901 Not a task
```
## Validation checklist
- [ ] Every contract has a test
";

#[test]
fn spec_kit_goes_phase_by_phase_and_overlaps_only_marked_neighbours() {
    let plan = read(SPEC_KIT);
    assert_eq!(
        graph(&plan),
        "T002 T004 T005<T002,T004 T006<T002,T004 T007<T002,T004,T005 T008<T002,T004,T006 \
         T009<T005,T006,T007,T008"
    );
    let last = task(&plan, "T009");
    assert_eq!((&*last.title, last.priority), ("Add the total", Priority::High));
    assert_eq!(last.criteria, ["An empty cart costs 0", "Two prices add up"]);
    assert!(says(last, "A cart has a total") && !says(last, "Checkpoint"));
    assert_eq!(left_out(&plan, Omission::Finished), ["T001", "T003"]);
    assert_eq!(left_out(&plan, Omission::NotWork), ["#1"]);
}

const KIRO: &str = "# Implementation Plan
- [x] 1. Set up
- [-] 2. Prices
  - [x] 2.1 Parse
  - [-] 2.2 Add up
    - Refunds count
      once
      - also partial ones
    - _Requirements: 1.2, 3.1_
  - [ ]* 2.3 Property test
- [ ] 3. Checkpoint - Ensure all tests pass
- [ ] 4. Tax
  - Rates come from a file
- [ ] 4.1 Load rates
- [ ] 4.2 Apply them after 2.3 seconds
- [ ] 5. Receipt
";

#[test]
fn kiro_runs_its_subtasks_in_order_and_nothing_waits_for_an_optional_one() {
    let plan = read(KIRO);
    assert_eq!(graph(&plan), "2.2 2.3<2.2 4.1<2.2 4.2<4.1 5<4.2");
    let adding = task(&plan, "2.2");
    assert_eq!(adding.criteria, ["Refunds count once\n- also partial ones"]);
    assert!(says(adding, "Requirements: 1.2, 3.1") && says(adding, "- Prices"));
    assert_eq!(task(&plan, "2.3").priority, Priority::Low);
    assert_eq!(task(&plan, "4.2").criteria, ["Rates come from a file"]);
    assert_eq!(left_out(&plan, Omission::Group), ["2", "4"]);
    assert_eq!(left_out(&plan, Omission::NotWork), ["3"]);
}

#[test]
fn kiros_waves_replace_the_order_of_the_list() {
    let waves = json!({"waves": [{"id": 0, "tasks": ["2.1"]}, {"id": 1, "tasks": ["2.2", "4.1"]},
        {"id": 2, "tasks": ["2.3", "4.2"]}]});
    let plan = read(format!("{KIRO}## Task Dependency Graph\n```json\n{waves:#}\n```\n"));
    assert_eq!(graph(&plan), "2.2 2.3<2.2,4.1 4.1 4.2<2.2,4.1 5<4.2");
}

#[test]
fn line_endings_blank_lines_and_letter_case_change_no_checklist() {
    for text in [SPEC_KIT, KIRO] {
        let plan = read(text);
        assert_eq!(read(text.replace('\n', "  \r\n\r\n")), plan);
        assert_eq!(graph(&read(text.to_lowercase())), graph(&plan).to_lowercase());
        assert_eq!(graph(&read(text.to_uppercase())), graph(&plan));
    }
}

#[test]
fn checklists_as_people_write_them() {
    for (text, expected) in [
        ("* [ ] One\n+ [x] Two\n1. [ ] Three\n- [x](link)", "#1 #3<#1"),
        ("- [ ] T1 A\n- [ ] T1 B\n- [ ] C", "T1 T1#2<T1 #1<T1#2"),
        ("- [ ] T1 A (depends on T3)\n- [ ] T2 B\n- [ ] T3 C", "T1<T3 T2 T3<T2"),
        ("- [⏭️] T1 A\n- [ ] ~~T2 B~~\n-\u{A0}[~]\u{A0}T3 C", "T3"),
        ("- [ ] T1 A, green after T2\n- [ ] T2 B", "T1 T2<T1"),
        (
            "- [ ] T1 [P] A\n- [ ] T2 [P] B\n- [ ] T3 [P] C\n- [ ] T4 [P] D (depends on T1-T3)",
            "T1 T2 T3 T4<T1,T2,T3",
        ),
        ("### T1: A\n- [x] Works\n### T2 [P] B\n- [ ] Works\n### T3 [P] C\n### [x] T4 D", "T2 T3"),
    ] {
        assert_eq!(graph(&read(text)), expected, "{text}");
    }
}

fn master_task(id: u32, status: &str, dependencies: Value, subtasks: Value) -> Value {
    json!({"id": id, "title": format!("Task {id}"), "description": "What", "details": "How",
        "testStrategy": "Try it", "priority": "high", "status": status,
        "dependencies": dependencies, "subtasks": subtasks})
}

#[test]
fn task_masters_subtasks_are_criteria_and_their_dependencies_are_the_tasks() {
    let subtasks = json!([
        {"id": 1, "title": "Parse", "status": "done"},
        {"id": 2, "title": "Sum", "status": "pending", "dependencies": [1, "3.1"],
            "details": "Use cents", "testStrategy": "1 and 2 make 3"},
    ]);
    let tasks = json!([
        master_task(
            1,
            "done",
            json!([]),
            json!([{"id": 1, "title": "Stale", "status": "pending"}])
        ),
        master_task(2, "in-progress", json!(["1"]), subtasks),
        master_task(3, "pending", json!([1]), json!([{"id": 1, "title": "Rates"}])),
        master_task(4, "pending", json!(["2.1"]), json!([])),
        master_task(5, "deferred", json!([]), json!([])),
        master_task(6, "pending", json!([5]), json!([])),
        master_task(7, "blocked", json!([1]), json!([])),
        master_task(8, "blocked", json!([4]), json!([])),
    ]);
    let plan = read(json!({"master": {"tasks": tasks, "metadata": {}}}));
    assert_eq!(read(json!({"meta": {}, "tasks": tasks})), plan);
    assert_eq!((plan.format, &*graph(&plan)), (Format::TaskMaster, "2<3 3 4 8<4"));
    let second = task(&plan, "2");
    assert_eq!(second.criteria, ["Try it", "2.2 Sum", "2.2: 1 and 2 make 3"]);
    assert!(says(second, "How\nSubtask 2.2 (after 2.1, 3.1): Sum\nUse cents"));
    assert_eq!(second.priority, Priority::High);
    assert_eq!(left_out(&plan, Omission::Postponed), ["5", "7"]);
    assert_eq!(left_out(&plan, Omission::WaitsForPostponed), ["6"]);
}

#[test]
fn one_tag_is_read_and_the_others_are_named() {
    let tag = |id, status| json!({"tasks": [master_task(id, status, json!([]), json!([]))]});
    let all = json!({"tax": tag(1, "pending"), "master": tag(2, "pending"), "old": tag(3, "done")});
    let plan = read(&all);
    assert_eq!((&*graph(&plan), &plan.other_tags[..]), ("2", &["tax".to_owned()][..]));
    assert_eq!(graph(&read_plan(&all.to_string(), None, Some("Tax")).unwrap()), "1");
    let unknown = read_plan(&all.to_string(), None, Some("txa")).unwrap_err();
    assert!(unknown.cause.contains("no tag `txa`"), "{unknown}");
    assert_eq!(graph(&read(json!({"master": tag(2, "done"), "tax": tag(1, "pending")}))), "1");
    assert!(fault(json!({"a": tag(1, "pending"), "b": tag(2, "pending")})).contains("several"));
}

fn issue(id: &str, kind: &str, status: &str, dependencies: &[(&str, &str)]) -> Value {
    let dependency =
        |(kind, on): &(&str, &str)| json!({"issue_id": id, "depends_on_id": on, "type": kind});
    json!({"id": id, "title": format!("Issue {id}"), "issue_type": kind, "status": status,
        "priority": 2, "dependencies": Value::from_iter(dependencies.iter().map(dependency))})
}

fn with(mut issue: Value, field: &str, value: impl Into<Value>) -> Value {
    issue[field] = value.into();
    issue
}

fn json_lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n\n")).collect()
}

#[test]
fn beads_blocks_through_epics_and_only_by_blocking_types() {
    let epic = issue("e", "epic", "open", &[("blocks", "a"), ("blocks", "e.1")]);
    let plan = read(json_lines(&[
        json!({"_type": "memory", "key": "k", "value": "v"}),
        with(issue("a", "bug", "open", &[("blocks", "z"), ("blocks", "gone")]), "priority", 0),
        with(epic, "acceptance_criteria", "- [ ] Fast\n- Small,\n  too"),
        issue("e.1", "task", "open", &[("parent-child", "e"), ("blocks", "e.2")]),
        issue("e.2", "task", "in_progress", &[("parent-child", "e")]),
        issue("f", "task", "open", &[("blocks", "e"), ("related", "g")]),
        issue("g", "epic", "open", &[("discovered-from", "f")]),
        issue("h", "task", "open", &[("blocks", "external:shop:api")]),
        issue("i", "task", "open", &[("conditional-blocks", "a")]),
        with(issue("j", "task", "open", &[]), "defer_until", "9000-01-01T00:00:00Z"),
        issue("k", "task", "open", &[("parent-child", "j")]),
        issue("m", "message", "open", &[]),
        issue("y", "task", "open", &[("parent-child", "z")]),
        issue("z", "epic", "closed", &[("blocks", "a")]),
    ]));
    assert_eq!((plan.format, &*graph(&plan)), (Format::Beads, "a e.1<a,e.2 e.2<a f<e.1 g y"));
    assert_eq!(task(&plan, "a").priority, Priority::Critical);
    assert_eq!(task(&plan, "e.1").criteria, ["Fast", "Small,\n  too"]);
    assert_eq!(left_out(&plan, Omission::Postponed), ["h", "i", "j"]);
    assert_eq!(left_out(&plan, Omission::WaitsForPostponed), ["k"]);
}

#[test]
fn beads_issues_come_oldest_first_and_in_their_newest_version() {
    let at = |id, status, field, time: &str| with(issue(id, "task", status, &[]), field, time);
    let plan = read(json_lines(&[
        at("a", "open", "created_at", "2026-01-01T09:00:00-08:00"),
        at("b", "open", "created_at", "2026-01-01T10:00:00Z"),
        at("c", "closed", "updated_at", "2026-02-02T00:00:00Z"),
        at("c", "open", "updated_at", "2026-02-01T00:00:00Z"),
    ]));
    assert_eq!(graph(&plan), "b a");
    assert_eq!(graph(&read(issue("only", "task", "open", &[]))), "only");
}

#[test]
fn ralphs_priority_is_an_order_unless_stories_name_dependencies() {
    let story = |id: &str, priority: u32, passes: bool| {
        json!({"id": id, "title": id, "priority": priority, "passes": passes,
            "acceptanceCriteria": ["It adds up"], "notes": "", "files": ["cart.py"]})
    };
    let mut stories = [story("c", 10, false), story("a", 1, false), story("b", 2, true)];
    let plan = read(json!({"branchName": "cart", "userStories": stories}));
    assert_eq!((plan.format, &*graph(&plan)), (Format::Ralph, "a c<a"));
    assert_eq!(task(&plan, "c").criteria, ["It adds up"]);
    assert_eq!(task(&plan, "c").description.as_deref(), Some("files: cart.py"));
    stories[0]["dependsOn"] = json!(["b"]);
    assert_eq!(graph(&read(json!({"userStories": stories}))), "a c");

    let bare = read(json!([{"description": "Add tax", "steps": ["Buy one"], "passes": false}]));
    assert_eq!(
        (&*task(&bare, "#1").title, &*task(&bare, "#1").criteria[0]),
        ("Add tax", "Buy one")
    );
}

#[test]
fn wide_stages_and_epics_need_few_dependencies_and_keep_their_order() {
    const WIDTH: usize = 400;
    let phase = |number: usize| {
        let steps = (0..WIDTH).map(|step| format!("- [ ] T{} [P] Step\n", number * WIDTH + step));
        format!("## Phase {number}\n{}", steps.collect::<String>())
    };
    let mut issues =
        vec![issue("e0", "epic", "open", &[]), issue("e1", "epic", "open", &[("blocks", "e0")])];
    issues.extend((0..2 * WIDTH).map(|number| {
        let epic = format!("e{}", number / WIDTH);
        issue(&format!("T{number}"), "task", "open", &[("parent-child", &epic)])
    }));
    for plan in [read(phase(0) + &phase(1)), read(json_lines(&issues))] {
        let (first, second) = plan.entries.split_at(WIDTH);
        assert!(first[..WIDTH - 1].iter().all(|entry| entry.draft.after.is_empty()));
        assert_eq!(first[WIDTH - 1].draft.after.len(), WIDTH - 1);
        assert!(second.iter().all(|entry| entry.draft.after == [format!("T{}", WIDTH - 1)]));
    }
    // One task can wait for them all.
    let joined = read(phase(0) + "- [ ] T999 Join");
    assert!(joined.entries[WIDTH - 1].draft.after.is_empty());
    assert_eq!(task(&joined, "T999").after.len(), WIDTH);
}

#[test]
fn a_fault_names_its_cause() {
    let blocked = |id, on| issue(id, "task", "open", &[("blocks", on)]);
    let child = |id, of| issue(id, "epic", "open", &[("parent-child", of)]);
    let dangling = json!({"tasks": [master_task(1, "pending", json!([9]), json!([]))]});
    let conflict = format!("{}\n<<<<<<< HEAD\n{}", blocked("a", "b"), blocked("b", "c"));
    for (text, cause) in [
        ("# Plan\n\nFirst we add prices.".into(), "has no checklist"),
        (r#"{"epics": [{"title": "A"}]}"#.into(), "`epics` is no field of a plan"),
        ("[[task]]\ntitle = '''\n- [ ] A".into(), "not valid TOML"),
        ("- [ ] A\n```\n- [ ] B".into(), "at line 2 never ends"),
        (conflict, "on line 2"),
        (dangling.to_string(), "`1` depends on `9`, which is not in the plan"),
        (json_lines(&[blocked("in", "a"), blocked("a", "b"), blocked("b", "a")]), "cycle: a, b"),
        (json_lines(&[child("a", "b"), child("b", "a")]), "the parents of `a` form a cycle"),
        ("- [ ] A\n".repeat(20_001), "more than 20000 unfinished items"),
    ] {
        let found = fault(text);
        assert!(found.contains(cause), "{found}");
    }
}

#[test]
fn text_with_a_lead_in_stays_one_criterion_and_every_list_of_stories_is_read() {
    let strategy = "1. Units:\n- sums\n2. By hand";
    let plan = read(json!({"tasks": [{"id": 1, "title": "A", "testStrategy": strategy}]}));
    assert_eq!(task(&plan, "1").criteria, [strategy]);
    let list = |id| json!([{"id": id, "title": id, "passes": false}]);
    assert_eq!(graph(&read(json!({"features": list("a"), "bugs": list("b")}))), "a b<a");
}
