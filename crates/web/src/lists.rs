//! The long lists, a page at a time: tasks, and what waits for a person.

use std::num::NonZero;

use askama::Template;
use donegate_domain::review::judge::SIMULATED_LABEL;
use donegate_domain::task::{Gate, Summary};
use donegate_domain::{Error, Result};
use donegate_services::{Group, Listing, Need, Waiting};

use crate::page::{self, Frame};

const ROWS: usize = 100;
const TABS: [(Group, &str, &str); 5] = [
    (Group::All, "All", "/tasks"),
    (Group::Gate(Gate::Failed), "Failed", "/gates/failed"),
    (Group::Gate(Gate::Open), "Open", "/gates/open"),
    (Group::Gate(Gate::Passed), "Passed", "/gates/passed"),
    (Group::Dropped, "Dropped", "/dropped"),
];

#[derive(Template)]
#[template(path = "tasks.html")]
pub struct TasksPage {
    pub frame: Frame,
    pub group: Group,
    pub words: String,
    pub paging: Paging,
    pub tasks: Listing<Summary>,
}

#[derive(Template)]
#[template(path = "waiting.html")]
pub struct WaitingPage {
    pub frame: Frame,
    pub paging: Paging,
    pub waiting: Listing<Waiting>,
}

/// Which page of a list, from 1.
#[derive(Clone, Copy)]
pub struct Paging {
    number: usize,
}

impl Paging {
    pub fn at(number: Option<NonZero<u16>>) -> Self {
        Self { number: number.map_or(1, |number| number.get().into()) }
    }

    /// How many rows this page and those before it have room for.
    pub fn end(&self) -> usize {
        self.number * ROWS
    }

    /// Leaves this page's rows of a list that goes up to its `end`.
    pub fn cut<Item>(&self, mut list: Listing<Item>) -> Result<Listing<Item>> {
        let earlier = self.end() - ROWS;
        if earlier > 0 && list.items.len() <= earlier {
            return Err(Error::usage(format!("this list has no page {}", self.number)));
        }
        list.items.drain(..earlier);
        Ok(list)
    }

    fn count(&self, total: &u64) -> usize {
        (*total as usize).div_ceil(ROWS)
    }
}

impl TasksPage {
    fn heading(&self) -> String {
        match self.group {
            Group::All => "All tasks".into(),
            Group::Gate(gate) => format!("Tasks whose gate is {gate}"),
            Group::Dropped => "Dropped tasks".into(),
        }
    }

    fn shows(&self, group: &Group) -> bool {
        self.group == *group
    }
}
