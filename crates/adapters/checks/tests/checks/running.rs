use donegate_domain::check::Ending;

use crate::Project;

#[tokio::test]
async fn a_missing_tool_is_told_from_broken_code() {
    let project = Project::with(&[]);
    for (log, code, missing) in [
        ("sh: 1: jest: not found", 127, true),
        ("sh: 1: ./gradlew: Permission denied", 126, true),
        ("/usr/bin/python3: No module named pytest", 1, true),
        ("C:/Program Files/Python312/python.exe: No module named pytest", 1, true),
        (
            "Python was not found; run without arguments to install from the Microsoft Store",
            49,
            true,
        ),
        ("error: no such command: `nextest`", 101, true),
        ("make: *** [Makefile:2: test] Error 127", 2, true),
        ("Could not find gem 'rspec' in locally installed gems. (Bundler::GemNotFound)", 1, true),
        ("ModuleNotFoundError: No module named 'cart'", 1, false),
        ("/usr/bin/python3: No module named cart", 1, false),
        ("Error: Cannot find module './cart'", 1, false),
        ("sh: 1: optional: not found", 0, false),
    ] {
        let expected = if missing { Ending::Unstartable(log.into()) } else { Ending::Exited(code) };
        assert_eq!(project.replay(log, code).await.ending, expected);
    }
}

#[tokio::test]
async fn a_long_log_keeps_the_error_in_its_middle_and_its_end() {
    let chatter = "building something\n".repeat(5000);
    let log = format!(
        "{chatter}10%\r\x1b[31mcart.c:3: error: no `y`\x1b[0m\n  return y;\n{chatter}stopped"
    );
    let output = Project::with(&[]).replay(&log, 2).await.output;
    assert!(output.starts_with("cart.c:3: error: no `y`\n  return y;\n"), "{output}");
    assert!(output.ends_with("\nstopped") && output.len() < 4100);
}

#[tokio::test]
async fn a_registry_out_of_reach_is_told_from_a_dependency_that_does_not_exist() {
    let project = Project::with(&[]);
    for (log, is_offline) in [
        (
            "error: failed to get `a` as a dependency of package `b`\n  [6] Couldn't resolve host name",
            true,
        ),
        ("  × Failed to download `pytest==9.0`\n  ├─▶ dns error\n", true),
        ("npm error code ECONNREFUSED\nnpm error syscall connect", true),
        (
            "a.go:3:8: a.b/c@v1.0.0: Get \"https://a.b/c.zip\": dial tcp: lookup a.b: no such host\nFAIL\tshop [setup failed]\nFAIL",
            true,
        ),
        (
            "[ERROR] Could not transfer artifact a:b:pom:1: Unknown host a.b\n[INFO] BUILD FAILURE",
            true,
        ),
        ("a.csproj : error NU1301: Unable to load the service index for source", true),
        ("error: no matching package named `serd` found", false),
        ("error: failed to get `a` as a dependency of package `b`\n  No such file", false),
        ("npm error code E404", false),
        ("connection refused", false),
        ("npm error code ECONNREFUSED\n1 passed in 0.1s", false),
    ] {
        let ending = project.replay(log, 1).await.ending;
        let says_so =
            matches!(&ending, Ending::Unstartable(why) if why.contains("could not fetch"));
        assert_eq!(says_so, is_offline, "{log}: {ending:?}");
    }
}
