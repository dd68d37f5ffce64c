//! What a parallel run shows on stderr: a line for each thing that happens and, on a terminal, a live one for each worker.

use std::time::Duration;

use donegate_domain::{Summary, text};
use donegate_ports::{Progress, Step};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use super::style;

const TITLE_WIDTH: usize = 32;
const TEMPLATE: &str = "{spinner:.cyan} {elapsed:>3.dim} {prefix:.bold} {wide_msg}";

#[derive(Clone, Default)]
pub struct Board(MultiProgress);

/// One task's live line, which vanishes when dropped.
pub struct Line {
    board: Board,
    bar: ProgressBar,
    task: String,
}

impl Board {
    pub fn line(&self, task: &Summary) -> Line {
        let title = text::headline(&task.title);
        let cut = title.char_indices().nth(TITLE_WIDTH).map(|(at, _)| format!("{}…", &title[..at]));
        let task = style::plain(&format!("{} {}", task.id.short(), cut.unwrap_or(title)));
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
        let bar =
            ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
        let width = "12345678 …".chars().count() + TITLE_WIDTH;
        let bar = self.0.add(bar.with_prefix(format!("{task:width$}")));
        if !self.0.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Line { board: self.clone(), bar, task }
    }
}

impl Line {
    /// Says what the worker is doing now.
    pub fn set(&self, state: &str) {
        self.bar.set_message(style::plain(state.lines().next().unwrap_or_default()));
    }

    /// Whether `set` shows anything.
    pub fn is_live(&self) -> bool {
        !self.board.0.is_hidden()
    }

    /// Prints a line that stays. `news` has been through `style`.
    pub fn tell(&self, news: &str) {
        self.board.0.suspend(|| super::to_stderr(&format!("{}: {news}", self.task)));
    }
}

impl Progress for Line {
    fn step(&self, step: Step<'_>) {
        self.set(&step.to_string());
    }
}
