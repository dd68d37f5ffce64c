//! `run --jobs` with agents that only sleep, and `review --head`. A run takes long, so each is timed once.

use std::time::Instant;

use super::project::Project;
use super::{Bench, Job, Target};
use crate::Result;

const SMALL_PROJECT: usize = 100;
/// A checkout of more files than this takes seconds, which is git's time.
const LARGEST_PROJECT: usize = 5_000;

pub fn run(bench: &Bench) -> Result {
    let small = || bench.project(SMALL_PROJECT);
    let [eight, one] = [8, 1].map(|jobs| time(&small(), 32, jobs, 2));
    print(
        "32 tasks of 2 s, 8 jobs",
        SMALL_PROJECT,
        eight,
        ("1 job", one),
        Target::Ratio(1.0 / 6.0),
    );
    let [many, few] = [300, 30].map(|tasks| time(&small(), tasks, 1, 0) / tasks as f64);
    print("one task of 300", SMALL_PROJECT, many, ("one of 30", few), Target::Ratio(2.0));

    for &files in bench.sizes.iter().filter(|files| **files <= LARGEST_PROJECT) {
        let project = &bench.project(files);
        let began = Instant::now();
        project.git(&["worktree", "add", "-q", "--detach", "../plain"]);
        project.git(&["worktree", "remove", "../plain"]);
        let plain = ("git's own worktree", began.elapsed().as_secs_f64() * 1000.0);
        print("one task of 8, 1 job", files, time(project, 8, 1, 0) / 8.0, plain, Target::None);
        let review = Job::new(project, "donegate", &["review", "--head", "HEAD"]).after(|| {
            project.edit(3);
            project.commit("Raise the limit");
        });
        bench.row("review --head", project, review, Target::None).few_runs().print();
    }
    Ok(())
}

/// The milliseconds for a plan of independent tasks, each of which writes one file.
fn time(project: &Project, tasks: usize, jobs: usize, seconds: u32) -> f64 {
    let titles = Vec::from_iter((0..tasks).map(|number| format!("Task {number}")));
    project.write("../plan.json", serde_json::json!(titles).to_string());
    project.donegate(&["task", "import", "../plan.json"]).exits(0);
    let agent =
        format!("sleep {seconds}; echo \"NAME = '$DONEGATE_TASK'\" > task_$DONEGATE_TASK.py");
    let began = Instant::now();
    let ran = project.donegate(&["run", "--jobs", &jobs.to_string(), "--", "sh", "-c", &agent]);
    ran.exits(0).says(&format!("Finished {tasks} tasks."));
    began.elapsed().as_secs_f64() * 1000.0
}

fn print(what: &str, size: usize, ours: f64, (other, theirs): (&str, f64), target: Target) {
    let verdict = target.verdict(ours, theirs);
    println!(
        "| {what} | {size} | {ours:.1} | | {other} | {theirs:.1} | {:.2} | {verdict} |",
        ours / theirs
    );
}
