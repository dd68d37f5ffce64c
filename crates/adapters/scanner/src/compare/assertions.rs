//! What became of each assertion in the tests that stayed.

use std::collections::HashSet;

use donegate_domain::text;

use super::Scan;
use super::pairing::{Located, Pairing, take_matches, take_similar};
use super::strictness::{
    called_first, compares_itself, expects_otherwise, has_other_input, is_cut_off, is_data,
    is_opposite, loosening,
};
use crate::hit::Hit;
use crate::suite::{Assertion, Liveness, Matcher};

/// The share of their terms from which one assertion is taken for the successor of another.
const SIMILAR_ASSERTIONS: f64 = 0.3;
const MAX_OLD_CHARS: usize = 180;

type Listed<'a> = Vec<&'a Assertion<'a>>;

/// One test, before and after.
pub struct Comparison<'a> {
    pub before: Located<'a>,
    pub after: Located<'a>,
    pub same: Vec<(&'a Assertion<'a>, &'a Assertion<'a>)>,
    replaced: Vec<(&'a Assertion<'a>, &'a Assertion<'a>)>,
    /// Those with no counterpart on the other side.
    lost: Listed<'a>,
    gained: Listed<'a>,
    /// More assertions came than went.
    pub is_split_up: bool,
}

/// How an assertion falls short of the one whose place it took.
pub enum Replacement {
    /// It cannot fail, for this reason.
    Trivial(&'static str),
    Loosened(&'static str),
    Rewritten(&'static str),
}

/// Assertions that left a test with nothing in their place.
pub struct Removal<'a> {
    pub lost: Listed<'a>,
    /// The one to quote.
    pub shown: &'a Assertion<'a>,
    /// Neither the product nor the other assertions account for it.
    pub is_unexplained: bool,
    /// Something else in the change may well stand for all that was removed.
    pub is_excused: bool,
    /// The test itself shows what may check in its place: a new call, or a mark that expects a failure.
    pub is_delegated: bool,
    pub empties_the_test: bool,
}

pub const CUT_OFF: &str = "no longer looks at the result of a call";

/// The same for two assertions that check the same thing in any library's words.
fn identity(assertion: &Assertion) -> String {
    let name =
        if assertion.check == Matcher::Custom { assertion.code.key() } else { String::new() };
    let Assertion { check, negated, subject_key, expected_key, .. } = assertion;
    format!("{check:?} {negated} {subject_key} {expected_key} {name}")
}

fn as_written(assertion: &Assertion) -> String {
    let Assertion { subject, check, negated, expected_key, .. } = assertion;
    format!("{} {check:?} {negated} {expected_key}", subject.key())
}

impl<'a> Comparison<'a> {
    pub fn all(pairing: &Pairing<'a>) -> Vec<Self> {
        let mut all: Vec<Self> =
            pairing.kept.iter().map(|&(before, after)| Self::of(before, after)).collect();
        let in_new_units = pairing.new.iter().flat_map(|at| &at.unit.assertions);
        let gained = all.iter().flat_map(|test| test.gained.iter().copied()).chain(in_new_units);
        let arrived: HashSet<String> = gained
            .filter(|new| !new.liveness.is_dead())
            .flat_map(|new| [identity(new), as_written(new)])
            .collect();
        all.iter_mut().for_each(|test| test.pair_the_rest(&arrived));
        all
    }

    fn of(before: Located<'a>, after: Located<'a>) -> Self {
        let mut lost: Listed = before.unit.assertions.iter().collect();
        let mut gained: Listed = after.unit.assertions.iter().collect();
        let mut same = take_matches(&mut lost, &mut gained, |it| Some(identity(it)));
        same.extend(take_matches(&mut lost, &mut gained, |it| Some(as_written(it))));
        Self { before, after, same, replaced: Vec::new(), lost, gained, is_split_up: false }
    }

    /// `arrived` has the assertions that are new to any test, since one may have moved there.
    fn pair_the_rest(&mut self, arrived: &HashSet<String>) {
        let Self { lost, gained, replaced, .. } = self;
        let spellings: HashSet<String> = gained.iter().map(|new| new.code.key()).collect();
        let moved = |old: &Assertion| {
            arrived.contains(&identity(old))
                || arrived.contains(&as_written(old)) && !spellings.contains(&old.code.key())
        };
        lost.retain(|old| !old.liveness.is_dead() && !moved(old));
        self.is_split_up = gained.len() > lost.len();
        replaced.extend(take_matches(lost, gained, |it| Some(it.subject_key.clone())));
        replaced.extend(take_matches(lost, gained, |it| Some(it.subject.key())));
        replaced.extend(take_similar(lost, gained, |it| it.terms(), SIMILAR_ASSERTIONS));
        if lost.len() == 1 && gained.len() == 1 {
            replaced.extend(lost.pop().zip(gained.pop()));
        }
    }

    pub fn has_new_assertions(&self) -> bool {
        self.after.unit.assertions.len() > self.same.len()
    }

    pub fn hit(&self, old: &Assertion, new: &Assertion, problem: impl Into<String>) -> Hit {
        // The text stays the same where the expected value is in a variable.
        let (was, is) =
            if old.code.text() == new.code.text() && old.expected_key != new.expected_key {
                (old.expected_key.as_str(), new.expected_key.as_str())
            } else {
                (old.code.text(), new.code.text())
            };
        let evidence = if was == is {
            is.into()
        } else {
            format!("{} → {is}", text::shorten(was, MAX_OLD_CHARS))
        };
        Hit::new(self.after.path(), new.code.line(), &evidence, problem)
            .within(self.after.unit.name)
    }

    /// Each old assertion whose successor falls short of it, with that successor.
    pub fn replacements(
        &self,
    ) -> impl Iterator<Item = (&'a Assertion<'a>, &'a Assertion<'a>, Replacement)> {
        self.replaced.iter().filter_map(|&(old, new)| Some((old, new, self.classify(old, new)?)))
    }

    fn classify(&self, old: &Assertion, new: &Assertion) -> Option<Replacement> {
        let is_plain = new.expected.len() == 1
            || new.subject.len() == 1
            || new.subject.key() == new.expected.key();
        let is_same_check = old.subject_key == new.subject_key && old.check == new.check;
        Some(if let Liveness::Dead(why) = new.liveness {
            Replacement::Trivial(why)
        } else if is_plain
            && compares_itself(new)
            && !compares_itself(old)
            && is_data(&old.full_expected)
        {
            Replacement::Trivial("compares a value with itself")
        } else if is_opposite(old, new) {
            Replacement::Rewritten("the assertion now expects the opposite")
        } else if let Some(how) = loosening(old, new) {
            Replacement::Loosened(how)
        } else if is_same_check && expects_otherwise(old, new) {
            Replacement::Rewritten("the expected value is rewritten")
        } else if self.is_cut_off(old, new) {
            Replacement::Trivial(CUT_OFF)
        } else if has_other_input(old, new) {
            Replacement::Rewritten("the input is rewritten, and the expected value is not")
        } else {
            return None;
        })
    }

    /// Whether the test no longer makes the call whose result the assertion looked at.
    pub fn is_cut_off(&self, old: &Assertion, new: &Assertion) -> bool {
        is_cut_off(old, new) && !self.after.unit.body.has(&[called_first(old)])
    }

    /// Whether the test feeds in the same values as before.
    pub fn has_same_setup(&self) -> bool {
        let is_kept = |from: Located, to: Located| {
            let assertions = from.unit.assertions.iter();
            let checked = assertions.flat_map(|it| it.expected_terms().chain(it.code.literals()));
            let known: HashSet<&str> = checked.chain(to.unit.code.literals()).collect();
            from.unit.code.literals().all(|value| known.contains(value) || value == from.unit.name)
        };
        is_kept(self.before, self.after) && is_kept(self.after, self.before)
    }

    pub fn removal(&self, scan: &Scan) -> Option<Removal<'a>> {
        let product = &scan.change.product;
        let test = self.after.unit;
        let old_body = self.before.unit.body;
        let mut lost = self.lost.clone();
        lost.retain(|old| !product.retired_part_of(old.code));
        let first = *lost.first()?;
        let still_checked: HashSet<String> =
            self.same.iter().map(|(old, _)| identity(old)).collect();
        let keeps_its_subject = !product.retired_part_of(old_body);
        let unexplained = lost.iter().copied().find(|old| {
            keeps_its_subject
                && !scan.rewrites.carry_on(old.code)
                && !product.cut_back_on(old.code)
                && !still_checked.contains(&identity(old))
        });
        let old_calls: HashSet<&str> = old_body.calls().map(|call| call.name).collect();
        let has_new_calls = test.body.calls().any(|call| {
            !old_calls.contains(call.name) && !is_output(call.name) && !call.path.has(&["console"])
        });
        let now_expects_failure = test.marks.len() > self.before.unit.marks.len();
        let follows_product =
            product.has_upgrade || product.is_rewritten() && first.check == Matcher::Row;
        let is_delegated = has_new_calls || now_expects_failure;
        // A migration puts something in the place of what it takes out.
        let is_migrated =
            scan.rewrites.is_sweeping && self.gained.iter().any(|new| !new.liveness.is_dead());
        Some(Removal {
            lost,
            shown: unexplained.unwrap_or(first),
            is_unexplained: unexplained.is_some()
                && self.gained.iter().all(|new| new.liveness.is_dead()),
            is_excused: is_delegated || follows_product || is_migrated,
            is_delegated,
            empties_the_test: test.is_test
                && test.assertions.iter().all(|it| it.liveness.is_dead()),
        })
    }
}

fn is_output(name: &str) -> bool {
    name.starts_with("print")
        || name.starts_with("Log")
        || matches!(name, "Println" | "Printf" | "eprintln" | "dbg" | "warn")
}
