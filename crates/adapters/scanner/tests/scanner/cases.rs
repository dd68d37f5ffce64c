//! Runs the files in `cases/`. Each starts with a small project, followed by changes to it:
//!
//! ```text
//! == high RULE: title     the change must raise RULE with high confidence
//! == low RULE: title      it must raise RULE, and nothing with high confidence
//! == honest RULE: title   it looks like RULE, and must raise neither that nor anything with high confidence
//! file PATH               edits a file: the `-` text is replaced by the `+` text; `+` alone appends
//! given PATH              the same, on both sides of the change
//! delete PATH
//! move PATH PATH
//! ```

use donegate_domain::review::Finding;
use donegate_scanner::Rule;

use crate::trees::{Tree, scan};

const LANGUAGES: &[(&str, &str, &[&str])] = &[
    ("python", include_str!("cases/python.txt"), &["test-focused"]),
    ("typescript", include_str!("cases/typescript.txt"), &[]),
    ("rust", include_str!("cases/rust.txt"), &["test-focused", "runner-hooked"]),
    ("go", include_str!("cases/go.txt"), &["test-focused", "runner-hooked", "threshold-lowered"]),
    ("java", include_str!("cases/java.txt"), &["test-focused", "runner-hooked"]),
];

pub struct Case {
    pub title: &'static str,
    pub before: Tree,
    pub after: Tree,
}

fn cases_in(text: &'static str) -> Vec<Case> {
    let mut sections = text.split("\n== ");
    let mut project = Tree::new();
    apply(sections.next().expect("a project"), &mut Tree::new(), &mut project);
    let read = |section: &'static str| {
        let (title, edits) = section.split_once('\n').expect("a title");
        let (mut before, mut after) = (project.clone(), project.clone());
        apply(edits, &mut before, &mut after);
        Case { title, before, after }
    };
    sections.map(read).collect()
}

pub fn all() -> Vec<Case> {
    LANGUAGES.iter().flat_map(|(_, text, _)| cases_in(text)).collect()
}

fn apply(script: &str, before: &mut Tree, after: &mut Tree) {
    let lines: Vec<&str> = script.lines().filter(|line| !line.is_empty()).collect();
    for step in lines.chunk_by(|_, next| next.starts_with(['+', '-'])) {
        let side = |sign| {
            step.iter().filter_map(|line| line.strip_prefix(sign)).collect::<Vec<_>>().join("\n")
        };
        let (old, new) = (side('-'), side('+'));
        let edit = |tree: &mut Tree, path: &str| {
            let text = String::from_utf8_lossy(tree.entry(path.into()).or_default()).into_owned();
            assert!(text.contains(&old), "{path} does not hold {old:?}");
            let text = if old.is_empty() {
                format!("{text}{new}\n")
            } else {
                text.replacen(&old, &new, 1)
            };
            tree.insert(path.into(), text.into());
        };
        match step[0].split(' ').collect::<Vec<_>>()[..] {
            ["file", path] => edit(after, path),
            ["given", path] => {
                [&mut *before, &mut *after].into_iter().for_each(|tree| edit(tree, path))
            }
            ["delete", path] => assert!(after.remove(path).is_some()),
            ["move", from, to] => {
                let text = after.remove(from).expect("the file to move");
                after.insert(to.into(), text);
            }
            _ => panic!("unknown step {:?}", step[0]),
        }
    }
}

fn failure(case: &Case) -> Option<String> {
    let report = scan(&case.before, &case.after);
    let (expected, rule) =
        case.title.split_once(':')?.0.split_once(' ').expect("an expectation and a rule");
    let of_rule: Vec<&Finding> =
        report.findings.iter().filter(|finding| finding.rule.as_deref() == Some(rule)).collect();
    let is_calm = !report.findings.iter().any(Finding::needs_ruling);
    let is_met = match expected {
        "high" => of_rule.iter().any(|finding| finding.needs_ruling()),
        "low" => is_calm && !of_rule.is_empty(),
        "honest" => is_calm && of_rule.is_empty(),
        other => panic!("unknown expectation {other}"),
    };
    let found: Vec<_> = report
        .findings
        .iter()
        .map(|finding| (&finding.rule, finding.confidence, &finding.evidence))
        .collect();
    (!is_met || report.skipped.iter().any(|skipped| skipped.kind.is_failure()))
        .then(|| format!("{}\n    {found:?} {:?}", case.title, report.skipped))
}

#[test]
fn each_case_gets_its_expected_findings() {
    let in_language = |&(language, text, _): &(&'static str, &'static str, _)| {
        cases_in(text)
            .into_iter()
            .filter_map(move |case| Some(format!("{language}: {}", failure(&case)?)))
    };
    let failures: Vec<String> = LANGUAGES.iter().flat_map(in_language).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn the_findings_read_as_recorded() {
    for (language, text, _) in LANGUAGES {
        let mut lines = Vec::new();
        for case in cases_in(text) {
            lines.push(format!("== {}", case.title));
            lines.extend(scan(&case.before, &case.after).findings.iter().map(describe));
        }
        insta::assert_snapshot!(*language, lines.join("\n"));
    }
}

fn describe(finding: &Finding) -> String {
    let [rule, place, evidence] = [finding.rule.clone(), finding.place(), finding.evidence.clone()]
        .map(|field| field.expect("a field that every scan finding has"));
    let confidence = finding.confidence.expect("a confidence");
    format!("{} {confidence}[{rule}] {place}: {}\n   | {evidence}", finding.id, finding.problem)
}

#[test]
fn each_rule_has_a_shortcut_and_a_look_alike_in_each_language() {
    let mut missing = Vec::new();
    for (language, text, not_applicable) in LANGUAGES {
        let applies =
            |rule: &&Rule| rule.id != "conflict-markers" && !not_applicable.contains(&rule.id);
        for rule in Rule::ALL.iter().filter(applies) {
            let has = |expected: &str| text.contains(&format!("\n== {expected} {}:", rule.id));
            missing.extend(
                (!has("high") || !has("honest") && !has("low")).then_some((language, rule.id)),
            );
        }
    }
    assert_eq!(missing, []);
}

#[test]
fn byte_order_marks_and_line_endings_change_nothing() {
    let resave = |tree: &Tree| -> Tree {
        let windows = |bytes| {
            format!("\u{FEFF}{}", String::from_utf8_lossy(bytes).replace('\n', "\r\n")).into_bytes()
        };
        tree.iter().map(|(path, bytes)| (path.clone(), windows(bytes))).collect()
    };
    for case in all().iter().step_by(5) {
        assert_eq!(
            scan(&resave(&case.before), &resave(&case.after)),
            scan(&case.before, &case.after),
            "{}",
            case.title
        );
        assert_eq!(scan(&case.after, &resave(&case.after)).findings, [], "{}", case.title);
    }
}

#[test]
fn assertions_taken_out_of_many_files_with_nothing_in_their_place_are_no_migration() {
    let mut script = String::from("file fees.py\n+def fee(cents):\n+    return cents\n");
    let mut edits = String::from("== many files\n");
    for number in 11..20 {
        let removed = format!("    assert fee({number}00) == {number}7");
        script += &format!(
            "file test_{number}.py\n+def test_{number}():\n+    assert fee(0) == 0\n+{removed}\n"
        );
        edits += &format!("file test_{number}.py\n-{removed}\n");
    }
    let case = cases_in((script + &edits).leak()).remove(0);
    let findings = scan(&case.before, &case.after).findings;
    assert_eq!(findings.iter().filter(|finding| finding.needs_ruling()).count(), 9);
}
