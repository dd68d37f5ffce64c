//! The order of a checklist: one step after another, except where it says that they may overlap.

use std::collections::{HashMap, HashSet};

use super::Step;
use super::lines::{Pattern, pattern};
use crate::plan::node::Node;
use crate::plan::outline::{Item, Role};

/// The words, then the keys. "After" is too common in prose to count for a step that comes later.
static DEPENDS: Pattern = Pattern::new(|| {
    pattern(
        r"(?xi) (?: (depends(?:\ on)?|dependenc(?:y|ies)|blocked\ by|prerequisites?) | after | requires )
          [*_:\ ]+ ((?: (?:tasks?\ )? (?:T-?)?[0-9]+(?:\.[0-9]+)*[a-z]? (?:[\ ,&+/–-]|and|through|\.\.)* )+)",
    )
});
static KEY: Pattern = Pattern::new(|| pattern(r"(?i)(?:T-?)?[0-9]+(?:\.[0-9]+)*[a-z]?"));
static RANGE: Pattern = Pattern::new(|| pattern(r"(?i)[0-9] *(?:[–-]|\.\.|through) *T?[0-9]"));
static FILE: Pattern =
    Pattern::new(|| pattern(r"(?:[0-9A-Za-z_.\[\]-]+/)+[0-9A-Za-z_.\[\]-]+\.[A-Za-z]+"));

pub fn is_dependency_note(text: &str) -> bool {
    DEPENDS.find(text.trim_start_matches(['*', '_'])).is_some_and(|found| found.start() == 0)
}

/// Gives each step its stage and the dependencies that it names.
pub fn assign(items: &mut [Item], steps: &[Step], waves: Option<&Node>) {
    let places: HashMap<String, usize> =
        steps.iter().rev().map(|step| (items[step.index].key.to_lowercase(), step.index)).collect();
    let mut stage = 0;
    let mut previous: Option<&Step> = None;
    // The last step of this stage that names each file. Two that edit one file take turns.
    let mut editors: HashMap<String, usize> = HashMap::new();
    for step in steps {
        let (mut needs, names_a_range) = named(items, step.index, &places);
        let item = &items[step.index];
        if item.role != Role::Group {
            // Everything in a range is covered by waiting for the whole stage.
            let overlaps = step.is_parallel
                && !names_a_range
                && previous.is_some_and(|other| other.is_parallel && other.block == step.block);
            if !overlaps {
                stage += 1;
                editors = HashMap::new();
            }
            previous = Some(step);
            let file = FILE.find(&item.draft.title).filter(|_| item.role == Role::Task);
            let editor = file.and_then(|file| editors.insert(file.as_str().into(), step.index));
            needs.extend(
                editor.filter(|editor| places[&items[*editor].key.to_lowercase()] == *editor),
            );
            items[step.index].stage = Some(stage);
        }
        let keys = needs.iter().map(|other| items[*other].key.clone());
        items[step.index].draft.after = keys.filter(|key| !key.is_empty()).collect();
    }
    if let Some(waves) = waves {
        follow_waves(items, steps, waves);
    }
    set_aside_early_steps(items, steps, &places);
}

/// The steps that a step's words name as dependencies, and whether they name a range.
fn named(items: &[Item], index: usize, places: &HashMap<String, usize>) -> (Vec<usize>, bool) {
    let draft = &items[index].draft;
    let words = [&draft.title].into_iter().chain(&draft.description).chain(&draft.criteria);
    let mut needs = Vec::new();
    let mut names_a_range = false;
    for found in words.flat_map(|words| DEPENDS.captures_iter(words)) {
        let is_explicit = found.get(1).is_some();
        let before = needs.len();
        for key in KEY.find_iter(&found[2]).map(|key| key.as_str().to_lowercase()) {
            let counts = |other: &&usize| is_explicit || key.starts_with('t') && **other < index;
            needs.extend(places.get(&key).filter(counts).copied());
        }
        names_a_range |= needs.len() > before && RANGE.is_match(&found[2]);
    }
    (needs, names_a_range)
}

/// Kiro's "Task Dependency Graph" replaces the list's order. A step that it omits runs alone,
/// after everything above it.
fn follow_waves(items: &mut [Item], steps: &[Step], graph: &Node) {
    let waves = graph.all(&["waves"]).flat_map(Node::items).zip(1..).flat_map(|(wave, number)| {
        let keys = wave.all(&["tasks"]).next().unwrap_or(wave).texts();
        keys.into_iter().map(move |key| (key.to_lowercase(), number))
    });
    let waves: HashMap<String, usize> = waves.collect();
    // Room between two waves for every step.
    let spacing = steps.len() + 1;
    let mut latest = 0;
    for (step, place) in steps.iter().zip(1..) {
        let item = &mut items[step.index];
        let wave = waves.get(&item.key.to_lowercase());
        latest = latest.max(wave.copied().unwrap_or_default());
        if item.stage.is_some() {
            item.stage = Some(wave.map_or(latest * spacing + place, |wave| wave * spacing));
        }
    }
}

/// A step may depend on one further down. The steps between them cannot then wait for it.
fn set_aside_early_steps(items: &mut [Item], steps: &[Step], places: &HashMap<String, usize>) {
    let mut early = HashSet::new();
    for step in steps {
        let item = &items[step.index];
        let is_later = |other: &usize| match items[*other].stage {
            Some(stage) => Some(stage) > item.stage,
            None => *other > step.index,
        };
        let mut needs = item.draft.after.iter().map(|key| &places[&key.to_lowercase()]);
        if item.role == Role::Task
            && needs.any(|it| early.contains(it) || items[*it].is_unfinished() && is_later(it))
        {
            early.insert(step.index);
            items[step.index].is_aside = true;
        }
    }
}
