//! A first `donegate.toml`: short, with the next things to set as comments.

use donegate_domain::policy::{AUTO, AdvisorSettings, Check, EVIDENCE, Policy};
use toml::Value;

const HEADER: &str = "# A task is done when these checks pass and the advisor approves that exact tree.\n\
                      # Commit this file. After that, a change to it needs a person's `donegate waive`.\n";
const LOCAL_HEADER: &str = "# A task is done when these checks pass and the advisor approves that exact tree.\n\
                            # Git ignores this file. A person accepts a change to it with `donegate init --local`.\n";
const NO_CHECK: &str = "\n# No test command was found. Add yours:\n\
                        # [[check]]\n# name = \"tests\"\n# run = \"./run-tests.sh\"\n";
const RUN: &str = "\n[run]\n# Prepares each new worktree of `run --jobs` and `review --head`.\n";
const FOOTER: &str = "\n# [policy]\n\
                      # shared_code = [\"src/core/**\"]   # a change here is always reviewed as a feature\n\
                      # protected = [\".github/**\"]      # a change here needs a person\n";

/// Writes the checks and the advisor, with the keys that setting up can fill in.
pub fn draft(policy: &Policy) -> String {
    let checks: String = policy.checks.iter().map(check).collect();
    let checks = if checks.is_empty() { NO_CHECK } else { &checks };
    let advisor = policy.advisor.as_ref().map(advisor).unwrap_or_default();
    let run = policy.run.setup.as_deref().map(|setup| format!("{RUN}{}", line("setup", setup)));
    format!("{HEADER}{checks}{advisor}{}{FOOTER}", run.unwrap_or_default())
}

/// As `draft`, for a policy that is not to be committed.
pub fn local_draft(policy: &Policy) -> String {
    draft(policy).replacen(HEADER, LOCAL_HEADER, 1)
}

/// New checks as tables, and then the keys that present ones could have.
pub fn additions(checks: &[Check], keys: &[Check]) -> String {
    let keys = keys.iter().map(|check| {
        format!("\n# In the check named {}:\n{}", Value::from(&*check.name), optional_keys(check))
    });
    checks.iter().map(check).chain(keys).collect()
}

fn optional_keys(check: &Check) -> String {
    let lists = [("paths", check.paths.clone().into()), ("needs", check.needs.clone())];
    let lists = lists.into_iter().filter(|(_, list): &(_, Vec<String>)| !list.is_empty());
    let quick = check.quick.as_deref().map(|quick| line("quick", quick));
    quick.into_iter().chain(lists.map(|(key, list)| line(key, list))).collect()
}

fn line(key: &str, value: impl Into<Value>) -> String {
    format!("{key} = {}\n", value.into())
}

fn check(check: &Check) -> String {
    let mut table = format!(
        "\n[[check]]\n{}{}{}{}",
        line("name", &*check.name),
        line("run", &*check.run),
        optional_keys(check),
        line("timeout", check.timeout.to_string())
    );
    if !check.known_failures.is_empty() {
        table += "# These failed before donegate was set up. Remove each one as it is fixed.\nknown_failures = [\n";
        table.extend(check.known_failures.iter().map(|id| format!("  {},\n", Value::from(&**id))));
        table += "]\n";
    }
    table
}

fn advisor(advisor: &AdvisorSettings) -> String {
    let mut table = String::from("\n[advisor]\n");
    table += match advisor.kind.as_str() {
        AUTO => {
            "# The first that works on each machine: an agent's CLI, or an API whose key is set.\n"
        }
        EVIDENCE => "# Checks and scan only: nobody reads the change.\n",
        _ => "",
    };
    table += &line("kind", &*advisor.kind);
    if !advisor.command.is_empty() {
        table += &line("command", advisor.command.clone());
    }
    let optional = [
        ("model", &advisor.model),
        ("base_url", &advisor.base_url),
        ("api_key_env", &advisor.api_key_env),
        ("agent", &advisor.agent),
    ];
    table.extend(optional.iter().filter_map(|(key, value)| Some(line(key, value.as_deref()?))));
    table
}
