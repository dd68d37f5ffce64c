//! A unified diff as rows, with findings at their lines. However large the change, the page is not.

use donegate_domain::review::{Finding, Source};
use donegate_domain::text;
use donegate_ports::FilePatch;
use donegate_services::{Diff, Excerpt};

const ROWS_A_FILE: usize = 600;
const ROWS_A_PAGE: usize = 3_000;
/// Lines this near a finding are shown whatever the limits.
const NEAR: u32 = 4;
const LONGEST_ROW: usize = 400;

#[derive(Default)]
pub struct File {
    pub path: String,
    /// What the header says besides names: a new file, a rename, a binary.
    pub remarks: Vec<String>,
    pub added: usize,
    pub removed: usize,
    /// The findings on no line of the file, by their place in the list.
    pub findings: Vec<usize>,
    pub rows: Vec<Row>,
    pub hidden: usize,
}

#[derive(Default)]
pub struct Row {
    pub kind: Kind,
    pub old: Option<u32>,
    pub new: Option<u32>,
    pub text: String,
    pub findings: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Added,
    Removed,
    Same,
    /// No line of the file: a hunk's header, or a mark for rows left out.
    #[default]
    Gap,
}

pub fn files(change: &Diff, findings: &[Finding]) -> Vec<File> {
    let mut room = ROWS_A_PAGE;
    let file = |patch: &FilePatch| {
        let spots = findings.iter().zip(&change.spots).enumerate();
        let here = spots.filter_map(|(place, (finding, spot))| {
            let spot = spot.as_ref().filter(|spot| spot.path == patch.path)?;
            Some((place, finding, spot.excerpt.as_ref()))
        });
        let marked: Vec<u32> = here.clone().filter_map(|(_, finding, _)| finding.line).collect();
        let mut file = read(patch, room.min(ROWS_A_FILE), &marked);
        room = room.saturating_sub(file.rows.len());
        for (place, finding, excerpt) in here {
            match file.row_for(finding, excerpt) {
                Some(row) => file.rows[row].findings.push(place),
                None => file.findings.push(place),
            }
        }
        file
    };
    change.files.iter().map(file).collect()
}

impl File {
    /// The row of a finding's line. Where the diff lacks that line, the excerpt's rows are added.
    fn row_for(&mut self, finding: &Finding, excerpt: Option<&Excerpt>) -> Option<usize> {
        let line = Some(finding.line?);
        let present = |rows: &[Row]| rows.iter().position(|row| row.new == line);
        let removed = self.rows.iter().position(|row| row.kind == Kind::Removed && row.old == line);
        // The scan gives what was deleted its old number.
        let shown = present(&self.rows).or(removed.filter(|_| finding.source == Source::Scan));
        let (None, Some(excerpt)) = (shown, excerpt) else { return shown.or(removed) };
        self.rows.push(Row { text: "Lines outside the change".into(), ..Row::default() });
        self.rows.extend(excerpt.lines.iter().zip(excerpt.first_line..).map(|(words, number)| {
            Row {
                kind: Kind::Same,
                new: Some(number),
                text: text::shorten(words, LONGEST_ROW).into_owned(),
                ..Row::default()
            }
        }));
        present(&self.rows)
    }
}

fn read(patch: &FilePatch, room: usize, marked: &[u32]) -> File {
    let mut file = File { path: patch.path.clone(), ..File::default() };
    if patch.withheld {
        return File { remarks: vec![patch.patch.trim_end().to_owned()], ..file };
    }
    if patch.patch.is_empty() {
        return File { remarks: vec!["unchanged".into()], ..file };
    }
    let mut next = None;
    let mut skipping = false;
    for line in patch.patch.lines() {
        let row = match (hunk_start(line), &mut next) {
            (Some(start), _) => {
                next = Some(start);
                Row { kind: Kind::Gap, ..Row::default() }
            }
            (None, Some((old, new))) => {
                let take =
                    |number: &mut u32| Some(std::mem::replace(number, number.saturating_add(1)));
                let (kind, old, new) = match line.as_bytes().first() {
                    Some(b'+') => (Kind::Added, None, take(new)),
                    Some(b'-') => (Kind::Removed, take(old), None),
                    Some(b' ') => (Kind::Same, take(old), take(new)),
                    _ => (Kind::Gap, None, None),
                };
                Row { kind, old, new, ..Row::default() }
            }
            (None, None) => {
                file.remarks.extend(remark(line));
                continue;
            }
        };
        file.added += usize::from(row.kind == Kind::Added);
        file.removed += usize::from(row.kind == Kind::Removed);
        let is_near = row
            .new
            .or(row.old)
            .is_some_and(|number| marked.iter().any(|mark| mark.abs_diff(number) <= NEAR));
        if file.rows.len() >= room && !is_near {
            file.hidden += usize::from(row.kind != Kind::Gap);
            skipping = true;
            continue;
        }
        if std::mem::take(&mut skipping) {
            file.rows.push(Row { kind: Kind::Gap, text: "…".into(), ..Row::default() });
        }
        let words = if row.kind == Kind::Gap { line } else { &line[1..] };
        file.rows.push(Row { text: text::shorten(words, LONGEST_ROW).into_owned(), ..row });
    }
    file
}

/// The first old and new line of `@@ -1,2 +3,4 @@`.
fn hunk_start(line: &str) -> Option<(u32, u32)> {
    let (old, new) = line.strip_prefix("@@ -")?.split_once(" +")?;
    let first = |range: &str| range.split([',', ' ']).next()?.parse().ok();
    Some((first(old)?, first(new)?))
}

fn remark(header: &str) -> Option<String> {
    let known = [("new file", "new"), ("deleted file", "deleted"), ("Binary files", "binary")];
    let short = known.iter().find(|(start, _)| header.starts_with(start)).map(|(_, word)| *word);
    let whole =
        (header.starts_with("rename from ") || header.starts_with("new mode ")).then_some(header);
    short.or(whole).map(text::headline)
}

#[cfg(test)]
mod tests {
    use donegate_services::Spot;

    use super::*;

    /// Every finding is in this one file.
    fn patch(hunks: &str) -> Diff {
        let patch = format!("diff --git a/a b/a\n--- a/a\n+++ b/a\n{hunks}");
        Diff {
            files: vec![FilePatch { path: "a".into(), patch, ..FilePatch::default() }],
            spots: vec![Some(Spot { path: "a".into(), excerpt: None }); 3],
            ..Diff::default()
        }
    }

    fn finding(line: u32) -> Finding {
        Finding { file: Some("a".into()), line: Some(line), ..Finding::new(Source::Advisor, "") }
    }

    fn marked(file: &File) -> Vec<(&str, usize)> {
        file.rows.iter().filter_map(|row| Some((&*row.text, *row.findings.first()?))).collect()
    }

    #[test]
    fn findings_sit_at_their_lines_or_else_above_the_file() {
        let hunks = "@@ -7,4 +7,2 @@ fn f\n same\n--- old\n-older\n-oldest\n+++ new\n";
        let file = &files(&patch(hunks), &[finding(8), finding(10), finding(99)])[0];
        assert_eq!(marked(file), [("oldest", 1), ("++ new", 0)]);
        assert_eq!((file.added, file.removed, &file.findings[..]), (1, 3, &[2][..]));
    }

    #[test]
    fn a_line_outside_the_diff_is_not_mistaken_for_a_deleted_one() {
        let mut change = patch("@@ -7,3 +7,1 @@\n same\n-old\n-older\n");
        let excerpt = Excerpt { first_line: 8, lines: vec!["eight".into(), "nine".into()] };
        change.spots[0] = Some(Spot { path: "a".into(), excerpt: Some(excerpt) });
        assert_eq!(marked(&files(&change, &[finding(9)])[0]), [("nine", 0)]);
    }

    #[test]
    fn a_long_file_is_cut_but_keeps_the_lines_of_its_findings() {
        let lines: String = (1..=50_000).map(|number| format!("+line {number}\n")).collect();
        let file = &files(&patch(&format!("@@ -0,0 +1,50000 @@\n{lines}")), &[finding(40_000)])[0];
        assert_eq!(marked(file), [("line 40000", 0)]);
        let shown = file.rows.iter().filter(|row| row.kind == Kind::Added).count();
        assert!(shown < ROWS_A_FILE + 10 && shown + file.hidden == 50_000);
    }
}
