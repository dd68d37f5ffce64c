//! The report, as tables for a terminal or in Markdown.

use donegate_domain::review::judge::SIMULATED_LABEL;
use donegate_domain::task::Summary;
use donegate_domain::text;
use donegate_render::{figures, numbers};
use donegate_services::{Catch, Listing, Need, Report};

use super::{markdown, style};

const LONGEST_CELL: usize = 300;
const LONGEST_QUESTION: usize = 1_100;
const FINDINGS_A_TASK: usize = 5;

/// The last column holds free text. On a terminal each of its lines gets a line.
struct Section {
    title: String,
    columns: &'static [&'static str],
    rows: Vec<Vec<String>>,
    unlisted: u64,
}

impl Section {
    fn of<Item>(
        title: &str,
        columns: &'static [&'static str],
        listing: &Listing<Item>,
        row: impl Fn(&Item) -> Vec<String>,
    ) -> Self {
        Self {
            title: format!(
                "{title}: {}",
                if listing.total == 0 { "none".into() } else { numbers::thousands(listing.total) }
            ),
            columns,
            rows: listing.items.iter().map(row).collect(),
            unlisted: listing.unlisted(),
        }
    }

    fn footer(&self) -> Option<String> {
        (self.unlisted > 0).then(|| {
            format!("and {} more; `--limit` shows them", numbers::thousands(self.unlisted))
        })
    }
}

fn line(words: &str) -> String {
    shortened(words, LONGEST_CELL)
}

fn shortened(words: &str, limit: usize) -> String {
    text::shorten(&words.split_whitespace().collect::<Vec<_>>().join(" "), limit).into_owned()
}

/// The task's title and cost, then a line for each finding.
fn fixed(catch: &Catch) -> String {
    let label = if catch.simulated { format!("; {SIMULATED_LABEL}") } else { String::new() };
    let mut lines =
        vec![format!("{} ({}{label})", line(&catch.title), figures::cost(&catch.spent))];
    for finding in catch.findings.items.iter().take(FINDINGS_A_TASK) {
        let place = finding.place.as_ref().map(|place| format!(" at {}", line(place)));
        let problem = line(&finding.problem);
        lines.push(format!("{}{}: {problem}", finding.source, place.unwrap_or_default()));
    }
    let more = catch.findings.total.saturating_sub(FINDINGS_A_TASK as u64);
    lines.extend((more > 0).then(|| format!("and {} more", numbers::thousands(more))));
    lines.join("\n")
}

fn state(task: &Summary) -> String {
    let simulated =
        if task.is_simulated() { format!(" ({SIMULATED_LABEL})") } else { String::new() };
    format!("{}, {}{simulated}", task.status.as_str().replace('_', " "), task.gate)
}

fn heading(report: &Report) -> String {
    let period = report.since.map_or("all time".into(), |since| format!("since {} (UTC)", since.0));
    format!("Report on {}, {period}", line(&report.project))
}

fn sections(report: &Report) -> [Section; 6] {
    let figures = figures::in_words(&report.figures)
        .map(|figure| vec![figure.name.into(), figure.value, figure.detail]);
    [
        Section::of("Needs a person", &["Task", "Needs", "Why"], &report.needs_person, |waiting| {
            let task = &waiting.task;
            // No command knows the id of a task that is not stored yet.
            let id =
                if waiting.needs == Need::Reply { "–".into() } else { line(task.id.short()) };
            let commands = waiting.suggested_commands.iter().take(3).map(|suggestion| {
                format!("\n`{}`", shortened(&suggestion.command, LONGEST_QUESTION))
            });
            let why = format!(
                "{}\n{}{}",
                line(&task.title),
                shortened(&waiting.why, LONGEST_QUESTION),
                commands.collect::<String>()
            );
            vec![id, waiting.needs.as_str().into(), why]
        }),
        Section::of(
            "What was caught",
            &["Task", "Day", "Fixed before approval"],
            &report.caught,
            |catch| {
                vec![
                    line(catch.task.short()),
                    catch.at.strftime("%Y-%m-%d").to_string(),
                    fixed(catch),
                ]
            },
        ),
        Section::of(
            "Recurring quality concerns",
            &["Task", "Failures", "Now", "Title"],
            &report.recurring_quality_concerns,
            |task| {
                vec![
                    line(task.id.short()),
                    task.failures.to_string(),
                    state(task),
                    line(&task.title),
                ]
            },
        ),
        Section::of(
            "Architectural concerns",
            &["Kind", "Tasks", "Last seen", "Name"],
            &report.architectural_concerns,
            |concern| {
                vec![
                    concern.kind.to_string(),
                    numbers::thousands(concern.tasks),
                    concern.last_seen.to_string(),
                    line(&concern.name),
                ]
            },
        ),
        Section::of(
            "Overrides and waivers",
            &["Task", "Day", "Decision"],
            &report.overrides_and_waivers,
            |excuse| {
                let what = format!(
                    "{}\n{} {}",
                    line(&excuse.title),
                    excuse.decision,
                    line(&excuse.detail)
                );
                vec![line(excuse.task.short()), excuse.at.strftime("%Y-%m-%d").to_string(), what]
            },
        ),
        Section {
            title: "Figures".into(),
            columns: &["Figure", "Value", "Detail"],
            rows: figures.into(),
            unlisted: 0,
        },
    ]
}

pub fn screen(report: &Report) -> String {
    let mut lines = vec![style::strong(&heading(report))];
    for section in sections(report) {
        lines.push(format!("\n{}", style::strong(&section.title)));
        let header: Vec<String> =
            section.columns.iter().map(|column| column.to_uppercase()).collect();
        let rows =
            || [&header].into_iter().filter(|_| !section.rows.is_empty()).chain(&section.rows);
        let width =
            |column: usize| rows().map(|row| row[column].chars().count()).max().unwrap_or_default();
        let widths: Vec<usize> = (0..header.len() - 1).map(width).collect();
        for (number, row) in rows().enumerate() {
            let start: String =
                row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
            let rest = row[widths.len()]
                .replace('\n', &format!("\n  {}", " ".repeat(start.chars().count())));
            let paint = if number == 0 { style::faint } else { style::plain };
            lines.push(paint(&format!("  {start}{rest}")));
        }
        lines.extend(section.footer().map(|footer| style::faint(&format!("  {footer}"))));
    }
    lines.join("\n")
}

pub fn markdown(report: &Report) -> String {
    let mut blocks = vec![format!("# {}", markdown::inline(&heading(report)))];
    for section in sections(report) {
        blocks.push(format!("## {}", section.title));
        blocks.extend(markdown::table(section.columns, &section.rows));
        blocks.extend(section.footer());
    }
    blocks.join("\n\n")
}
