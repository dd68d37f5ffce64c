//! The front page.

use askama::Template;
use donegate_domain::review::judge::SIMULATED_LABEL;
use donegate_domain::text;
use donegate_render::{figures, numbers};
use donegate_services::{Catch, Need, Overview};

use crate::chart::Chart;
use crate::drawing::Drawing;
use crate::page::{self, Frame};

pub const PERIODS: [u16; 3] = [7, 30, 90];
pub const USUAL_PERIOD: u16 = 30;
pub const LONGEST_PERIOD: u16 = 366;
pub const ROWS: usize = 6;
const LONGEST_REPORT: u64 = 10_000;
const FINDINGS_A_TASK: usize = 3;

#[derive(Template)]
#[template(path = "front.html")]
pub struct FrontPage {
    frame: Frame,
    overview: Overview,
    days: u16,
    chart: Chart,
    drawing: Drawing,
}

impl FrontPage {
    pub fn new(frame: Frame, overview: Overview, days: u16) -> Self {
        // The period takes in the whole of the day that it began on.
        let chart = Chart::of(&overview.verdicts, overview.since.0, days + 1);
        Self { frame, chart, drawing: Drawing::of(&overview.graph), overview, days }
    }

    fn covers(&self, days: &u16) -> bool {
        self.days == *days
    }

    fn period(&self) -> String {
        text::count(self.days.into(), "day")
    }

    /// The command that lists this many rows of the period.
    fn report_command(&self, rows: &u64) -> String {
        let limit = LONGEST_REPORT.min(*rows);
        self.frame.command(&format!("donegate report --since {}d --limit {limit}", self.days))
    }

    fn is_empty(&self) -> bool {
        self.overview.columns.iter().all(|column| column.tasks.total == 0)
            && self.overview.verdicts.is_empty()
            && self.overview.report.needs_person.total == 0
    }

    fn headline(&self) -> String {
        if self.is_empty() {
            return "No tasks yet".into();
        }
        page::waiting_words(&self.overview.report.needs_person.total)
    }
}

fn more_findings(catch: &Catch) -> Option<u64> {
    catch.findings.total.checked_sub(FINDINGS_A_TASK as u64).filter(|more| *more > 0)
}
