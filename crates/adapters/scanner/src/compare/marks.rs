//! The marks that a change put on tests.

use std::collections::HashSet;

use super::Scan;
use super::pairing::Located;
use crate::hit::Hit;
use crate::suite::{Mark, Unit};
use crate::syntax::Code;

pub struct NewMark<'a> {
    pub mark: &'a Mark<'a>,
    /// None for a new test.
    pub before: Option<&'a Unit<'a>>,
    pub after: Located<'a>,
}

/// A mark that reaches several tests is listed once, with an old test if it reaches any.
pub fn added<'a>(scan: &Scan<'a>) -> Vec<NewMark<'a>> {
    let kept = scan.pairing.kept.iter().map(|&(before, after)| (Some(before.unit), after));
    let mut units: Vec<_> = kept.chain(scan.pairing.new.iter().map(|&at| (None, at))).collect();
    units.retain(|&(_, after)| after.unit.is_test || reaches_other_files(after));
    units.sort_by_key(|(before, after)| (!after.unit.is_test, before.is_none()));
    let mut seen = HashSet::new();
    let mut added = Vec::new();
    for (before, after) in units {
        for mark in &after.unit.marks {
            let is_new = match before {
                Some(before) => !before.marks.iter().any(|old| is_same(old, mark)),
                None => scan.change.wrote(after.file.edit, mark.code),
            };
            if is_new && seen.insert((after.path(), mark.code.start)) {
                added.push(NewMark { mark, before, after });
            }
        }
    }
    added
}

pub fn reaches_other_files(at: Located) -> bool {
    at.path().to_ascii_lowercase().ends_with("conftest.py")
}

impl NewMark<'_> {
    /// `what` is said of the test, as in "is skipped".
    pub fn hit(&self, what: &str) -> Hit {
        let unit = self.after.unit;
        let problem = if unit.is_test {
            format!("`{}` {what}", unit.name)
        } else {
            format!("each test {what}")
        };
        Hit::at(self.after.path(), self.mark.code, problem).within(unit.name)
    }
}

fn is_same(old: &Mark, new: &Mark) -> bool {
    old.effect == new.effect
        && (old.condition.is_none() || old.condition.map(Code::key) == new.condition.map(Code::key))
}
