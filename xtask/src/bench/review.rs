//! What `review` adds to its check and its advisor, which here take next to no time.

use super::{Bench, Job, Project, Row, Target};
use crate::Result;

const AGED_FILES: usize = 100;

pub fn run(bench: &Bench) -> Result {
    for &files in &bench.sizes {
        let project = &bench.project(files);
        let target = if files == 5000 { Target::Milliseconds(100.0) } else { Target::None };
        bench.row("no task, three files edited", project, after_edits(project, 3), target).print();
        project.start_task();
        bench.row("a task, three files edited", project, after_edits(project, 3), target).print();
        bench
            .row(
                "the same tree again",
                project,
                Job::new(project, "donegate", &["review"]),
                Target::None,
            )
            .print();
        request(bench, project);
    }
    ageing(bench);
    Ok(())
}

/// One whole task in a repository that has seen many, beside the same in one that has seen few.
fn ageing(bench: &Bench) {
    let aged = |tasks: usize, worktrees: usize| {
        let project = Project::generate(&bench.binary, AGED_FILES);
        for _ in 0..tasks {
            project.approve();
            project.donegate(&["task", "done"]).exits(0);
            project.commit("Raise the limit");
        }
        for number in 0..worktrees {
            project.git(&[
                "worktree",
                "add",
                "-q",
                "--no-checkout",
                &format!("../linked-{number}"),
            ]);
        }
        project
    };
    let young = &aged(30, 0);
    let old = &aged(300, 30);
    Row::new("a task after 300 others, with 30 worktrees", AGED_FILES, bench.runs, whole_task(old))
        .beside("after 30, with none", whole_task(young), Target::Ratio(1.2))
        .print();
}

fn whole_task(project: &Project) -> Job<'_> {
    let task = "donegate task start $(donegate task add Raise); echo $$ >> NOTES; donegate review; donegate task done";
    Job::new(project, "sh", &["-ec", task]).checked(|ran| drop(ran.exits(0).says("Finished")))
}

/// A dry run for a function that 50 files call. Beside it is a scan, which also takes a snapshot and reads the change.
fn request(bench: &Bench, project: &Project) {
    let callee =
        |rate: usize| format!("def net_total(amount):\n    return round_cents(amount * {rate})\n");
    project.reset();
    project.write("src/totals.py", callee(1));
    project.write("src/money.py", "def round_cents(amount):\n    return round(amount, 2)\n");
    for number in 0..50 {
        let caller = format!(
            "from totals import net_total\n\ndef bill_{number}(order):\n    return net_total(order)\n"
        );
        project.write(format!("src/bills/bill_{number}.py"), caller);
    }
    project.commit("Add the bills");
    project.write("src/totals.py", callee(2));
    project.settle();
    let job = Job::new(project, "donegate", &["review", "--dry-run"]);
    let job = job.checked(|ran| drop(ran.exits(0).says("def bill_0").says("round(amount, 2)")));
    let scan = Job::new(project, "donegate", &["scan"]);
    Row::new("the request, with its callers found", project.files, bench.runs, job)
        .beside(
            "donegate scan",
            scan,
            if project.files == 5000 { Target::Added(100.0) } else { Target::None },
        )
        .print();
}

pub fn after_edits(project: &Project, count: usize) -> Job<'_> {
    let job = Job::new(project, "donegate", &["review"]).after(move || project.edit(count));
    job.checked(|ran| drop(ran.exits(0).says("APPROVE")))
}
