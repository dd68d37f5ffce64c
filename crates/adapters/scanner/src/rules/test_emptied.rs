use super::*;

pub const RULE: Rule = Rule {
    id: "test-emptied",
    summary: "A test no longer checks anything",
    fix: "Restore what the test checked.",
    check,
};

fn check(scan: &Scan, hits: &mut Vec<Hit>) {
    for comparison in &scan.comparisons {
        let Some(removal) = comparison.removal(scan).filter(|it| it.empties_the_test) else {
            continue;
        };
        let test = comparison.after.unit;
        let problem = format!("`{}` no longer asserts anything", test.name);
        let hit =
            Hit::new(comparison.after.path(), test.code.line(), removal.shown.code.text(), problem);
        // Nothing else in the change excuses a test that can no longer fail, so it weighs the same in every round.
        hits.push(hit.within(test.name).low_if(removal.is_delegated));
    }
}
