use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand};
use donegate_config::{Plan, read_plan};
use donegate_domain::owed::tasks::Settlement;
use donegate_domain::task::{Gate, Priority, Status, plan};
use donegate_domain::{Result, text};
use donegate_ports::Query;
use donegate_services::{
    Draft, Dropped, Drops, Leftover, Lifecycle, Planning, StartOptions, Wired,
};

use super::Global;
use super::review::Size;
use crate::exit::Exit;
use crate::output::plan::Reading;
use crate::output::{self, history, style};
use crate::{input, wiring};

#[derive(Subcommand)]
pub enum Task {
    /// Add a task and print its id
    Add(Add),
    /// Add a plan of tasks, criteria and dependencies: all of it or none
    Import(Import),
    /// Add criteria or dependencies to an unfinished task
    #[command(group = ArgGroup::new("more").required(true).multiple(true))]
    Extend {
        id: String,
        /// Another acceptance criterion; repeat for more
        #[arg(long = "criterion", value_name = "TEXT", allow_hyphen_values = true, group = "more")]
        criteria: Vec<String>,
        /// Another task that must be done first; repeat for more
        #[arg(long, value_name = "ID", group = "more")]
        after: Vec<String>,
    },
    /// List the tasks that can start now, highest priority first
    Ready {
        /// At most this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Claim a task for this worktree and pin its starting tree
    Start {
        id: String,
        /// Claim it although another worktree started it
        #[arg(long)]
        take_over: bool,
        /// As a person: none of the abandoned work is here, so measure the change from the tree as it is
        #[arg(long, requires = "take_over")]
        from_here: bool,
        /// Start although the approved work of a dependency is not in this worktree
        #[arg(long)]
        without_dependency_work: bool,
    },
    /// Finish a task whose gate is passed for the tree as it is now
    Done {
        /// By default, the task started in this worktree
        id: Option<String>,
    },
    /// Give a task a new plan, which lifts a replan hold
    Replan {
        /// By default, the task started in this worktree
        id: Option<String>,
        /// The new plan; `-` reads stdin
        #[arg(long, value_name = "FILE")]
        plan: PathBuf,
    },
    /// Give a task up; for started work, only a person may
    Drop {
        /// Not needed where only one task can be meant
        id: Option<String>,
        /// Why; needed for started work that is neither kept nor reverted
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        /// Restore the files of its work, and keep a way back
        #[arg(long, conflicts_with = "keep")]
        revert: bool,
        /// Take its work as your own, so that no review includes it
        #[arg(long)]
        keep: bool,
    },
    /// List this project's tasks, and what each waits for
    List {
        /// Only this status: pending, in_progress, done or dropped; repeat for more
        #[arg(long = "status", value_name = "STATUS")]
        statuses: Vec<Status>,
        /// Only this gate: open, passed or failed
        #[arg(long)]
        gate: Option<Gate>,
    },
}

#[derive(Args)]
pub struct Add {
    title: String,
    /// More words for the task
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// An acceptance criterion; repeat for more
    #[arg(long = "criterion", value_name = "TEXT", allow_hyphen_values = true)]
    criteria: Vec<String>,
    /// A task that must be done first; repeat for more
    #[arg(long, value_name = "ID")]
    after: Vec<String>,
    /// low, normal, high or critical
    #[arg(long, default_value_t)]
    priority: Priority,
    #[command(flatten)]
    size: Size,
}

#[derive(Args)]
pub struct Import {
    /// task-master's tasks.json, beads' issues.jsonl, Ralph's prd.json, a Markdown checklist, or a
    /// list of tasks in JSON or TOML; `-` reads stdin
    file: PathBuf,
    /// Show how the plan is read, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Which of task-master's tags to read; by default, its current one
    #[arg(long, value_name = "NAME")]
    tag: Option<String>,
}

impl Import {
    async fn run(&self, global: &Global, planning: &Planning) -> Result<Exit> {
        let content = input::read(&self.file, "plan", plan::MAX_BYTES).await?;
        let file = Some(self.file.as_path()).filter(|file| file.as_os_str() != "-");
        let Plan { format, tag, other_tags, entries, left_out } =
            read_plan(&content, file, self.tag.as_deref())?;
        // Unlike an empty file, a plan with nothing left to do is no mistake.
        let is_over = entries.is_empty() && !left_out.is_empty();
        let mut reading = Reading { format, tag, other_tags, tasks: Vec::new(), left_out };
        if self.dry_run {
            if !is_over {
                reading.tasks = planning.preview_tasks(entries).await?;
            }
            return Ok(global.show(&reading, Reading::screen));
        }
        let tasks = if is_over { Vec::new() } else { planning.import_tasks(entries).await? };
        reading.notes().iter().for_each(|note| output::to_stderr(&style::plain(note)));
        Ok(global.show(&tasks, |tasks| {
            let rows =
                tasks.iter().map(|task| format!("{}  {}\n", task.id, text::headline(&task.title)));
            match is_over {
                true => "The plan has no work left to add.".into(),
                false => style::plain(&rows.collect::<String>()),
            }
        }))
    }
}

impl Task {
    pub async fn run(&self, global: &Global) -> Result<Exit> {
        let ports = wiring::ports(global)?;
        let planning = Planning::wire(&ports);
        let lifecycle = Lifecycle::wire(&ports);
        Ok(match self {
            Self::Add(add) => {
                let draft = Draft {
                    title: add.title.clone(),
                    description: add.description.clone(),
                    criteria: add.criteria.clone(),
                    after: add.after.clone(),
                    priority: add.priority,
                    declared: add.size.declared(),
                };
                global.show(&planning.add_task(draft).await?.summary(), |task| task.id.to_string())
            }
            Self::Import(import) => import.run(global, &planning).await?,
            Self::Extend { id, criteria, after } => {
                show_task(global, &planning.extend_task(id, criteria, after).await?, "Extended", "")
            }
            Self::Ready { limit } => {
                // Leaked: the process is about to end, and freeing a long list takes as long as sorting it.
                let tasks = &*lifecycle.ready_tasks(*limit).await?.leak();
                let ready: Vec<_> = tasks.iter().map(history::Ready::of).collect();
                global.show(&ready, |_| match tasks {
                    [] => {
                        "No task is ready. `donegate task list` shows what each waits for.".into()
                    }
                    tasks => history::tasks(tasks),
                })
            }
            &Self::Start { ref id, take_over, from_here, without_dependency_work } => {
                if take_over {
                    wiring::jobs::Home::new(ports.clone())?.jobs().release(id).await?;
                }
                let task = lifecycle
                    .start_task(id, StartOptions { take_over, from_here, without_dependency_work })
                    .await?;
                show_task(global, &task, "Started", "Next: do the work, then run `donegate review`")
            }
            Self::Done { id } => {
                show_task(global, &lifecycle.finish_task(id.as_deref()).await?, "Finished", "")
            }
            Self::Replan { id, plan } => {
                let task = lifecycle
                    .replan_task(id.as_deref(), &input::read(plan, "plan", input::MIB).await?)
                    .await?;
                show_task(global, &task, "Replanned", "Work can go on.")
            }
            Self::Drop { id, reason, revert, keep } => {
                let leftover = match (revert, keep) {
                    (true, _) => Leftover::Revert,
                    (_, true) => Leftover::Keep,
                    _ => Leftover::Owe,
                };
                let dropped = Drops::wire(&ports)
                    .drop_task(id.as_deref(), reason.as_deref(), leftover)
                    .await?;
                show_task(global, &dropped.task, "Dropped", &leftovers(&dropped))
            }
            Self::List { statuses, gate } => {
                let tasks = lifecycle
                    .list_tasks(Query {
                        statuses: statuses.clone(),
                        gate: *gate,
                        ..Query::default()
                    })
                    .await?;
                global.show(&tasks, |tasks| match tasks.as_slice() {
                    [] => "No tasks. Add one with `donegate task add TITLE`.".into(),
                    tasks => history::tasks(tasks),
                })
            }
        })
    }
}

/// Says what was done to a task; as JSON, prints the task.
pub fn show_task(
    global: &Global,
    task: &donegate_domain::task::Task,
    done: &str,
    then: &str,
) -> Exit {
    global.show(&task.summary(), |task| {
        style::plain(&format!("{done} task {}: {}\n{then}", task.id.short(), task.title))
    })
}

/// What became of a dropped task's work.
fn leftovers(Dropped { task, files, settlement }: &Dropped) -> String {
    let named = text::list(files, 5);
    match settlement {
        _ if files.is_empty() => String::new(),
        None => format!(
            "Its work in {named} is still owed, so the next review includes it.\nNext: run {}",
            donegate_render::report::settling(&task.id)
        ),
        Some(Settlement::Reverted { way_back }) => {
            format!(
                "Restored {named}. To have the work back: git diff-tree -p --binary {way_back}^ {way_back} | git apply"
            )
        }
        Some(_) => format!("Its work in {named} is now your own."),
    }
}
