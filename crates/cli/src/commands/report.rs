use clap::{Args, ValueEnum};
use donegate_domain::Result;
use donegate_render::suggestion;
use donegate_services::Reports;

use super::Global;
use crate::exit::Exit;
use crate::output::{self, report};
use crate::wiring;

#[derive(Args)]
pub struct Report {
    /// Count from this day on, in UTC: a date such as 2026-03-31, or a span such as 7d, 2w or 3mo
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// The most rows in each list
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    limit: u16,
    /// How to print the report
    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

impl Report {
    pub async fn run(&self, global: &Global) -> Result<Exit> {
        let mut result = wiring::wire::<Reports>(global)?
            .report(self.since.as_deref(), self.limit.into())
            .await?;
        let store = wiring::store::for_commands(global);
        let waiting = result.needs_person.items.iter_mut();
        for suggested in waiting.flat_map(|waiting| &mut waiting.suggested_commands) {
            suggested.command = suggestion::in_store(&suggested.command, store.as_deref());
        }
        match if global.json { Format::Json } else { self.format } {
            Format::Text => output::print(&report::screen(&result)),
            Format::Markdown => output::print(&report::markdown(&result)),
            Format::Json => output::json(&result),
        }
        Ok(Exit::Fine)
    }
}
