//! What a verdict is about, and the key under which it is stored and replayed.
//!
//! Stored verdicts are found by their keys, so the hashed form is a stored format. Form 1 is frozen. A field that
//! came later goes into `additions`, and only where it is set, so that work which does not use it keeps its key.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::policy::{AdvisorSettings, Check, Notify, Policy, Rules};
use crate::review::Review;
use crate::task::{Requirements, Tier};
use crate::{Digest, Error, Result, TreeId};

/// Captured before anyone judges, and compared when the verdict is stored. The claim is no part of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    /// The tree that is judged.
    pub tree: TreeId,
    /// Covers the start, the tree, the requirements, the policy and its advisor.
    pub key: Digest,
}

impl Subject {
    /// The change from `base` to `tree`, as an answer to `requirements` under `policy`.
    pub fn new(requirements: &Requirements, base: &TreeId, tree: &TreeId, policy: &Policy) -> Self {
        let Requirements { words, stated_criteria, plan, waivers, resolutions, standing } =
            requirements;
        let requirements = json!({
            "words": words,
            "stated_criteria": stated_criteria,
            "plan": plan,
            "waivers": waivers,
            "resolutions": resolutions,
        });
        let form_1 = json!([requirements, base, tree, policy.digest()]);
        Self {
            tree: tree.clone(),
            key: with_additions(&form_1, &[("standing", json!(standing.texts))]),
        }
    }

    /// The same, with the requests behind owed work that the change includes.
    #[must_use]
    pub fn with_owed(self, requests: &[&Requirements]) -> Self {
        let key = if requests.is_empty() {
            self.key
        } else {
            Digest::of_value(&(self.key, "owed", requests))
        };
        Self { key, ..self }
    }

    /// The same work with source in ignored paths, given as paths and texts. With none, the key stays.
    pub fn with_ignored(self, files: &[(&str, &str)]) -> Self {
        if files.is_empty() {
            self
        } else {
            Self { key: Digest::of_value(&(self.key, files)), ..self }
        }
    }

    /// Refuses a verdict on `self` if the work, or what is asked of it, is no longer that.
    pub fn require_still(&self, now: &Self, changed_files: &str) -> Result<()> {
        let cause = if self.tree != now.tree {
            format!(
                "the tree changed after the reviewer began, which voids the verdict: {changed_files}"
            )
        } else if self.key != now.key {
            "the task changed after the reviewer began, which voids the verdict".into()
        } else {
            return Ok(());
        };
        Err(Error::unavailable(cause)
            .next("run `donegate review`, and have the work reviewed again as it is now"))
    }
}

impl Policy {
    /// Differs between policies that could judge one change differently.
    ///
    /// Every field is named, so a new one does not compile until it is placed.
    pub fn digest(&self) -> Digest {
        let Self { project, checks, advisor, rules, notify, run: _, host_files: _ } = self;
        let Rules { shared_code, interactive_ui, protected, ignore, max_rounds, gate_push: _ } =
            rules;
        let form_1 = json!({
            "project": project,
            "check": checks.iter().map(check_form_1).collect::<Value>(),
            "advisor": advisor.as_ref().map(advisor_form_1),
            "policy": {
                "shared_code": shared_code,
                "interactive_ui": interactive_ui,
                "protected": protected,
                "max_rounds": max_rounds,
            },
            "notify": notify.iter().map(notify_form_1).collect::<Value>(),
        });
        let options: Vec<_> = advisor.iter().flat_map(|advisor| &advisor.options).collect();
        let mut additions = vec![("advisor_options", json!(options)), ("ignore", json!(ignore))];
        additions.extend(advisor.iter().flat_map(advisor_additions));
        with_additions(&form_1, &additions)
    }

    /// Whether a stored verdict answers for the same work at `tier`, which is no part of its key.
    ///
    /// A rejection always does, or raising the tier would buy a second roll. An approval does not where a higher
    /// tier has an advisor of its own.
    pub fn replays(&self, review: &Review, tier: Tier) -> bool {
        let advisors = self.advisor_for(review.tier).zip(self.advisor_for(tier));
        let are_alike = |(then, now): (&AdvisorSettings, &AdvisorSettings)| {
            then.is_same_as(now) && then.fallback == now.fallback
        };
        !review.verdict().approves() || review.tier >= tier || advisors.is_none_or(are_alike)
    }
}

fn advisor_additions(advisor: &AdvisorSettings) -> [(&'static str, Value); 4] {
    let whole = |advisor: &AdvisorSettings| {
        let mut additions = vec![("advisor_options", json!(Vec::from_iter(&advisor.options)))];
        additions.extend(advisor_additions(advisor));
        with_additions(&advisor_form_1(advisor), &additions)
    };
    let tiers = advisor.tier.iter().map(|(tier, advisor)| json!([tier, whole(advisor)]));
    [
        ("effort", json!(advisor.effort)),
        ("reply_tokens", json!(advisor.reply_tokens)),
        ("fallback", json!(Vec::from_iter(advisor.fallback.iter().map(whole)))),
        ("tier", tiers.collect()),
    ]
}

/// The hash of form 1 or, where any later field is set, of form 2: form 1 with those fields by name.
fn with_additions(form_1: &Value, additions: &[(&str, Value)]) -> Digest {
    let is_set = |(_, value): &&(&str, Value)| !value.is_null() && *value != json!([]);
    let set: Vec<_> = additions.iter().filter(is_set).collect();
    if set.is_empty() { Digest::of_value(form_1) } else { Digest::of_value(&(2, form_1, set)) }
}

fn check_form_1(check: &Check) -> Value {
    // `quick` only finds a failure sooner, so adding it gives a stored rejection no second roll.
    let Check { name, run, quick: _, timeout, paths, tiers, stage, needs, retries, known_failures } =
        check;
    json!({
        "name": name,
        "run": run,
        "timeout": timeout,
        "paths": paths,
        "tiers": tiers,
        "stage": stage,
        "needs": needs,
        "retries": retries,
        "known_failures": known_failures,
    })
}

fn advisor_form_1(advisor: &AdvisorSettings) -> Value {
    let AdvisorSettings {
        kind,
        command,
        model,
        base_url,
        api_key_env,
        agent,
        guidance,
        context_tokens,
        timeout,
        options: _,
        effort: _,
        reply_tokens: _,
        fallback: _,
        tier: _,
    } = advisor;
    json!({
        "kind": kind,
        "command": command,
        "model": model,
        "base_url": base_url,
        "api_key_env": api_key_env,
        "agent": agent,
        "guidance": guidance,
        "context_tokens": context_tokens,
        "timeout": timeout,
    })
}

fn notify_form_1(notify: &Notify) -> Value {
    let Notify { kind, command, url_env, secret_env, to } = notify;
    json!({"kind": kind, "command": command, "url_env": url_env, "secret_env": secret_env, "to": to})
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::{Finding, Source};
    use crate::task::{Instruction, Waiver};

    fn key(requirements: &Requirements, policy: Value) -> String {
        let policy: Policy = serde_json::from_value(policy).unwrap();
        let base = TreeId::new("base");
        let tree = TreeId::new("tree");
        let key = Subject::new(requirements, &base, &tree, &policy).key;
        key.to_string()
    }

    /// These are the keys that version 0.1.0 stored. If one changes, stored rejections get a second roll.
    #[test]
    fn keys_are_those_of_form_1() {
        let words = Instruction {
            text: "Add up the prices".into(),
            context: Some("Which way?".into()),
            edited_files: vec!["cart.py".into()],
            remark: Some("cut".into()),
        };
        let waivers = [
            Waiver::Qa,
            Waiver::Check { name: "lint".into() },
            Waiver::File { path: "a".into(), content: None, tree: TreeId::new("t") },
            Waiver::Finding { finding: Box::new(Finding::new(Source::Scan, "skipped")) },
        ];
        let requirements = Requirements {
            words: vec![words, Instruction::new("Go on")],
            stated_criteria: vec!["Tax".into()],
            plan: Some("First this".into()),
            waivers: waivers.map(|waiver| (waiver, "why".into())).into(),
            resolutions: vec!["Yes".into()],
            ..Requirements::default()
        };
        let policy = json!({
            "project": "shop",
            "check": [{"name": "lint", "run": "true"}, {
                "name": "tests", "run": "make test", "timeout": "90s", "paths": ["src"], "tiers": ["feature"],
                "stage": "qa", "needs": ["lint"], "retries": 1, "known_failures": ["old"],
            }],
            "advisor": {
                "kind": "command", "command": ["./review"], "model": "m", "base_url": "u", "api_key_env": "K",
                "agent": "a", "guidance": "G.md", "context_tokens": 9000, "timeout": "5m",
            },
            "policy": {"shared_code": ["lib"], "interactive_ui": ["ui"], "protected": ["ci"], "max_rounds": 2},
            "notify": [{"kind": "webhook", "command": ["c"], "url_env": "U", "secret_env": "S", "to": ["user"]}],
        });
        let keys = [
            key(&Requirements::default(), json!({"advisor": {"kind": "claude"}})),
            key(&requirements, policy),
        ];
        assert_eq!(
            keys,
            [
                "a61d5a5250f00830bb580bfb4799bffcefcc98a84dfb260037d1f5dac6b223b0",
                "5ce58ec7e207f2322ece4b2b43570e8c2cba29ae34c9b2d63852d213e06d01f9"
            ]
        );
    }

    #[test]
    fn an_adapters_option_is_part_of_the_key() {
        let with = |depth: u32| {
            let options = [("depth".into(), depth.into())].into();
            let advisor = Some(AdvisorSettings { options, ..AdvisorSettings::default() });
            Policy { advisor, ..Policy::default() }.digest()
        };
        assert_ne!(with(1), with(2));
    }

    #[test]
    fn whoever_may_answer_is_part_of_the_key() {
        let advisors = [
            json!({"kind": "claude"}),
            json!({"kind": "claude", "effort": "low"}),
            json!({"kind": "claude", "reply_tokens": 9}),
            json!({"kind": "claude", "fallback": [{"kind": "codex"}]}),
            json!({"kind": "claude", "fallback": [{"kind": "codex", "effort": "low"}]}),
            json!({"kind": "claude", "tier": {"small": {"kind": "codex"}}}),
            json!({"kind": "claude", "tier": {"trivial": {"kind": "codex"}}}),
        ];
        let keys =
            advisors.map(|advisor| key(&Requirements::default(), json!({"advisor": advisor})));
        assert_eq!(std::collections::HashSet::from(keys).len(), 7);
    }

    #[test]
    fn a_later_field_changes_a_key_only_where_it_is_set() {
        let form_1 = json!({"kind": "claude"});
        let with = |value| with_additions(&form_1, &[("effort", value)]);
        assert_eq!(with(Value::Null), Digest::of_value(&form_1));
        assert_eq!(with(json!([])), Digest::of_value(&form_1));
        assert_ne!(with(json!("high")), Digest::of_value(&form_1));
    }
}
