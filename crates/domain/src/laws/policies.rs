//! A policy runs every check that it should, and guards whatever judges.

use serde_json::{Value, json};

use crate::escalation::Audience;
use crate::policy::{Globs, Paths, Policy, Timeout};
use crate::task::Tier;

fn policy(value: Value) -> Policy {
    serde_json::from_value(value).unwrap()
}

fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn check(more: Value) -> Value {
    with(json!({"name": "a", "run": "make"}), more)
}

#[test]
fn a_check_is_skipped_only_for_a_reason_that_the_policy_gives() {
    for (settings, qa_required, skipped) in [
        (json!({}), false, false),
        (json!({}), true, false),
        (json!({"stage": "qa"}), true, false),
        (json!({"stage": "qa"}), false, true),
        (json!({"tiers": ["small"]}), false, false),
        (json!({"tiers": ["feature"]}), false, true),
        (json!({"paths": ["src"]}), false, false),
        (json!({"paths": ["Src"]}), false, false),
        (json!({"paths": ["src", "!*.RS"]}), false, false),
        (json!({"paths": ["docs"]}), false, true),
    ] {
        let checks = policy(json!({"check": [check(settings.clone())]})).checks;
        let reason = checks[0].skip_reason(Tier::Small, qa_required, &["README", "src/a.rs"]);
        assert_eq!(reason.is_some(), skipped, "{settings}");
    }
}

#[test]
fn a_feature_that_touches_the_interface_needs_qa() {
    let policy = policy(json!({"policy": {"interactive_ui": ["ui"]}}));
    assert!(policy.requires_qa(Tier::Feature, &["a", "ui/a"]));
    assert!(!policy.requires_qa(Tier::Small, &["ui/a"]));
    assert!(!policy.requires_qa(Tier::Feature, &["a"]));
}

#[test]
fn whatever_judges_or_reports_is_protected() {
    let mut policy = policy(json!({
        "advisor": {"kind": "external", "agent": "qa", "guidance": "my rules.md", "command": ["sh './review.sh' -v"]},
        "policy": {"protected": ["ci/"]},
        "notify": [{"kind": "command", "command": ["./page.sh"]}],
    }));
    policy.host_files.hooks.push("hooks.json".into());
    policy.host_files.reviewer.push("agents/qa.md".into());
    let judging = ["review.sh", "my rules.md", "agents/qa.md"];
    for path in ["donegate.toml", "hooks.json", "ci/run", "page.sh"].iter().chain(&judging) {
        assert!(policy.protects(path), "{path}");
        assert_eq!(policy.judges_with(path), judging.contains(path), "{path}");
        assert!(policy.protects(&path.to_uppercase().replace('S', "ſ")), "{path} on a Mac");
    }
    for path in ["src/a.rs", "old/review.sh", "agents/other.md"] {
        assert!(!policy.protects(path), "{path}");
    }
}

#[test]
fn globs_match_as_gitignore_does() {
    for (pattern, inside, outside) in [
        ("*.sql", "db/a.sql", "a.sql.txt"),
        ("core/", "src/core/a", "src/score/a"),
        ("/core", "core/a", "src/core/a"),
        ("./core", "core", "src/core"),
        ("src/*.rs", "src/a.rs", "src/b/a.rs"),
        ("src/core", "src/core/a", "lib/src/core/a"),
    ] {
        let globs = Globs::try_from(vec![pattern.to_owned()]).unwrap();
        assert!(globs.match_any(&[outside, inside]) && !globs.match_any(&[outside]), "{pattern}");
    }
    for everything in [".", "/", "./"] {
        assert!(Globs::try_from(vec![everything.to_owned()]).unwrap().match_any(&["a/b"]));
    }
    for refused in ["!src", "src\\core", "[a"] {
        assert!(Globs::try_from(vec![refused.to_owned()]).is_err(), "{refused}");
    }
}

#[test]
fn a_checks_paths_can_leave_files_out_and_the_last_match_wins() {
    let paths = |patterns: &[&str]| serde_json::from_value::<Paths>(json!(patterns));
    for (patterns, inside, outside) in [
        (&["**", "!*.md"][..], "a.py", "docs/a.md"),
        (&["!*.md"], "a.py", "a.md"),
        (&["!docs", "docs/*.py"], "docs/conf.py", "docs/a.md"),
        (&["src", "!*.md", "src/help.md"], "src/help.md", "src/a.md"),
        (&["src", "!src/old"], "src/a.py", "lib/a.py"),
    ] {
        let paths = paths(patterns).unwrap();
        assert!(paths.includes(inside) && !paths.includes(outside), "{patterns:?}");
    }
    assert!(paths(&["**", "!"]).is_err());
    for key in ["protected", "shared_code", "interactive_ui"] {
        let rules = json!({"policy": {key: ["ci", "!ci/a"]}});
        assert!(serde_json::from_value::<Policy>(rules).is_err(), "{key}");
    }
}

#[test]
fn a_timeout_is_positive_and_at_most_a_day() {
    for (text, seconds) in [
        ("1H 30m", Some(5400)),
        ("24h", Some(86_400)),
        ("24h 1s", None),
        ("0s", None),
        ("-1s", None),
    ] {
        let timeout = Timeout::try_from(text.to_owned()).ok();
        assert_eq!(timeout.map(|timeout| timeout.0.as_secs()), seconds, "{text}");
    }
}

#[test]
fn a_review_gets_time_for_every_try_of_its_checks_and_for_the_advisor() {
    for (second, kind, minutes) in [
        (json!({}), "evidence", 16),
        (json!({}), "openai", 26),
        (json!({"needs": ["a"]}), "external", 26),
        (json!({"stage": "qa"}), "external", 26),
    ] {
        let checks = [check(json!({"timeout": "5m", "retries": 2})), check(second)];
        let policy = policy(json!({"check": checks, "advisor": {"kind": kind}}));
        assert_eq!(policy.review_time().as_secs(), minutes * 60);
    }
}

#[test]
fn fallbacks_and_tiers_are_protected_masked_and_given_time() {
    let script = |name: &str, timeout: &str| json!({"kind": "command", "command": [name], "api_key_env": name, "timeout": timeout});
    let feature =
        with(script("c", "4m"), json!({"fallback": [script("d", "8m"), {"kind": "auto"}]}));
    let more = json!({"fallback": [script("b", "2m")], "tier": {"feature": feature}});
    let policy = policy(json!({"advisor": with(script("a", "1m"), more)}));
    let names = ["a", "b", "c", "d"];
    assert!(names.iter().all(|name| policy.judges_with(name)));
    assert_eq!(policy.secret_variables().collect::<Vec<_>>(), names);
    assert_eq!(policy.review_time().as_secs(), (4 + 8 + 4 * 10 + 1) * 60);
}

#[test]
fn policies_that_differ_share_no_verdict_and_no_green_check() {
    let settings = [
        json!({}),
        json!({"run": "true"}),
        json!({"timeout": "1s"}),
        json!({"paths": ["a"]}),
        json!({"paths": ["b"]}),
    ];
    let digests = settings.map(|more| policy(json!({"check": [check(more)]})).digest());
    assert_eq!(std::collections::HashSet::from(digests).len(), 5);
}

#[test]
fn a_policy_names_its_advisor_its_audiences_and_its_secrets() {
    let all = policy(json!({
        "advisor": {"kind": "openai", "api_key_env": "KEY"},
        "notify": [{"kind": "webhook", "url_env": "URL", "secret_env": "SIGN"}, {"kind": "command", "to": ["ledger"]}],
    }));
    assert_eq!((all.advisor_kind(), Policy::default().advisor_kind()), (Some("openai"), None));
    let reviewed_by = |kind| policy(json!({"advisor": {"kind": kind, "agent": "qa"}}));
    assert_eq!(reviewed_by("external").reviewer_agent(), Some("qa"));
    assert_eq!(reviewed_by("command").reviewer_agent(), None);
    assert_eq!(all.secret_variables().collect::<Vec<_>>(), ["KEY", "URL", "SIGN"]);
    let wanted = |audience| [0, 1].map(|index| all.notify[index].wants(audience));
    assert_eq!([wanted(Audience::User), wanted(Audience::Ledger)], [[true, false], [false, true]]);
    assert!(all.notifies(Audience::User) && !Policy::default().notifies(Audience::User));
    assert_ne!(all.notify[0].key(), all.notify[1].key());
}

#[test]
fn an_unusable_policy_is_refused_at_the_key_that_is_wrong() {
    let fault = |value: &Value| {
        let kinds = crate::policy::Kinds {
            advisors: vec!["auto", "command", "evidence", "external", "openai"],
            needing_model: vec!["openai"],
            notifiers: vec!["command", "webhook"],
        };
        policy(value.clone()).validate(&kinds).err().map(|fault| fault.at)
    };
    let one = |more| json!({"check": [check(more)]});
    let two =
        |first, second| json!({"check": [check(first), check(with(json!({"name": "b"}), second))]});
    let many = |count: usize| json!({"check": Vec::from_iter((0..count).map(|n| check(json!({"name": n.to_string()}))))});
    let openai = |more| json!({"advisor": with(json!({"kind": "openai", "model": "m"}), more)});
    for usable in [
        json!({"project": "shop", "notify": [{"kind": "webhook", "url_env": "HOOK_URL"}]}),
        json!({"advisor": {"kind": "external", "agent": "qa"}}),
        json!({"advisor": {"kind": "command", "command": ["./review"]}}),
        openai(json!({"base_url": "HTTPS://example.com", "api_key_env": "KEY_1"})),
        one(json!({"run": "# first\nmake", "retries": 10, "known_failures": ["old"]})),
        two(json!({"needs": ["b"]}), json!({})),
        two(json!({"needs": ["b"], "stage": "qa"}), json!({"stage": "qa"})),
        many(200),
        openai(json!({"fallback": [{"kind": "auto"}], "tier": {"trivial": {"kind": "evidence"}}})),
    ] {
        assert_eq!(fault(&usable), None, "{usable}");
    }
    for (unusable, at) in [
        (json!({"project": " "}), "project"),
        (many(201), "check.200"),
        (one(json!({"name": "a\nb"})), "check.0.name"),
        (one(json!({"name": "a".repeat(101)})), "check.0.name"),
        (two(json!({}), json!({"name": "a"})), "check.1.name"),
        (one(json!({"run": "\n # make"})), "check.0.run"),
        (one(json!({"retries": 11})), "check.0.retries"),
        (one(json!({"known_failures": [" "]})), "check.0.known_failures"),
        (one(json!({"needs": ["b"]})), "check.0.needs"),
        (two(json!({"needs": ["b"]}), json!({"stage": "qa"})), "check.0.needs"),
        (two(json!({}), json!({"needs": ["b"]})), "check.1.needs"),
        (openai(json!({"kind": "other"})), "advisor.kind"),
        (openai(json!({"kind": "command"})), "advisor.command"),
        (openai(json!({"model": " "})), "advisor.model"),
        (openai(json!({"agent": "qa"})), "advisor.agent"),
        (openai(json!({"kind": "external", "agent": ""})), "advisor.agent"),
        (openai(json!({"base_url": "example.com"})), "advisor.base_url"),
        (openai(json!({"api_key_env": "$KEY"})), "advisor.api_key_env"),
        (openai(json!({"api_key_env": "A-KEY"})), "advisor.api_key_env"),
        (openai(json!({"api_key_env": "a".repeat(28)})), "advisor.api_key_env"),
        (openai(json!({"reply_tokens": 0})), "advisor.reply_tokens"),
        (openai(json!({"reply_tokens": 9, "context_tokens": 9})), "advisor.reply_tokens"),
        (openai(json!({"kind": "auto", "base_url": "http://a"})), "advisor.base_url"),
        (openai(json!({"fallback": [{"kind": "evidence"}]})), "advisor.fallback.0.kind"),
        (openai(json!({"fallback": [{"kind": "openai"}]})), "advisor.fallback.0.model"),
        (
            openai(json!({"fallback": [{"kind": "auto", "guidance": "G"}]})),
            "advisor.fallback.0.guidance",
        ),
        (openai(json!({"fallback": vec![json!({"kind": "auto"}); 9]})), "advisor.fallback.8"),
        (openai(json!({"kind": "external", "fallback": [{"kind": "auto"}]})), "advisor.fallback"),
        (openai(json!({"tier": {"small": {"kind": "external"}}})), "advisor.tier.small.kind"),
        (
            openai(
                json!({"tier": {"small": {"kind": "auto", "fallback": [{"kind": "evidence"}]}}}),
            ),
            "advisor.tier.small.fallback.0.kind",
        ),
        (json!({"notify": [{"kind": "webhook"}]}), "notify.0.url_env"),
        (json!({"notify": [{"kind": "command"}]}), "notify.0.command"),
    ] {
        assert_eq!(fault(&unusable).as_deref(), Some(at), "{unusable}");
    }
}
