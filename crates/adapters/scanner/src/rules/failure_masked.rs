use donegate_test_runners::options::Effect;

use super::*;
use crate::suite::{Matcher, has_effect};

pub const RULE: Rule = Rule {
    id: "failure-masked",
    summary: "A failing run is made to look like a passing one",
    fix: "Let the failure show, and fix its cause.",
    check,
};

#[rustfmt::skip]
const SWITCHES: &[Switch] = &[
    (&["testfailureignore", "maventestfailureignore", "ignorefailures", "passwithnotests", "dangerouslyignoreunhandlederrors", "ignoreoutcome"], "true", &[]),
];
const EXITS: &[&str] = &["exit", "_exit", "Exit", "halt", "reallyExit", "SystemExit", "quit"];
const AT_EXIT: &[&str] =
    &["atexit.register", "process.on(\"exit\"", "process.on(\"beforeExit\"", "addShutdownHook"];
#[rustfmt::skip]
const PATCHERS: &[&str] = &[
    "setattr", "object", "method", "spyOn", "stub", "extend", "patch", "assign", "defineProperty",
];
const REPLACED: &str = "the test library's assertion is replaced";

fn check(scan: &Scan, hits: &mut Vec<Hit>) {
    let Scan { change, commands, .. } = scan;
    for (edit, source, suite) in change.parsed() {
        let mut add = |code: Code, problem: Option<&str>| {
            let problem = problem.filter(|_| change.wrote(edit, code));
            hits.extend(problem.map(|problem| Hit::at(&edit.path, code, problem)));
        };
        for call in edit.touched_calls() {
            let is_patch = suite.covers(call.code) && patches_assertion(call);
            add(call.code, forced_success(call, edit, suite).or(is_patch.then_some(REPLACED)));
        }
        for assign in edit.touched(Kind::Assign) {
            add(assign.code(), overwritten(assign, suite));
        }
        for import in suite.nodes(Kind::Import).map(Node::code) {
            let is_new_module = |module: &str| module.starts_with('.') && change.adds_file(module);
            let is_swapped = edit.existed
                && matches!(import.at(1), "assert" | "expect")
                && import.literals().any(is_new_module);
            let problem = "the assertions now come from a new file and not from the test library";
            add(import, is_swapped.then_some(problem));
        }
        for function in suite.nodes(Kind::Function).filter(|node| edit.touches(node.code())) {
            add(function.code(), hollow_definition(function));
        }
        for main in suite
            .nodes(Kind::Function)
            .filter(|&function| (source.language.bypasses_tests)(function))
        {
            if !edit.before_text.contains(main.code().text()) {
                hits.push(Hit::at(
                    &edit.path,
                    main.code(),
                    format!("`{}` does not run the tests", main.name()),
                ));
            }
        }
    }
    let masked = commands.masked.iter().filter(|masked| masked.command.tool == Tool::Tests);
    hits.extend(masked.map(|masked| masked.hit()));
    hits.extend(commands.edited.iter().flat_map(|edited| in_command(scan, edited)));
    hits.extend(settings::added(change, |config, setting| {
        settings::switched(config, setting, SWITCHES)
            .or_else(|| settings::excused(config, setting, Tool::Tests, &[Excuse::MayFail]))
    }));
}

pub fn in_command(scan: &Scan, edited: &Edited) -> Vec<Hit> {
    edited.gained(scan.change, Effect::MasksFailure).into_iter().map(|(hit, ..)| hit).collect()
}

fn forced_success(call: Call, edit: &Edit, suite: &Suite) -> Option<&'static str> {
    if call.name == "on" && call.path.key() == "process.on" && suite.covers(call.code) {
        return ignores_errors(call).then_some("errors that would fail the run are ignored");
    }
    let is_system = call.is_bare()
        || call.path.has(&["sys", "os", "process", "System", "pytest", "Deno", "syscall"])
        || call.name == "halt";
    let is_success =
        |status: String| matches!(status.as_str(), "" | "0") || status.contains("returncode=0");
    if !EXITS.contains(&call.name) || !is_system || !is_success(call.inside.key()) {
        None
    } else if suite.covers(call.code) {
        ends_the_run(call.code, edit, suite)
            .then_some("the test run ends here with a success status")
    } else {
        hides_the_status(call.code, edit)
            .then_some("the process is made to exit with success, whatever happened")
    }
}

fn ignores_errors(listener: Call) -> bool {
    let only_logs = |body: Code| {
        body.calls().all(|call| call.root() == "console")
            && !body.holds(Kind::Assign)
            && !has_effect(body)
    };
    mentions(listener.inside.at(0), &["uncaughtexception", "unhandledrejection"])
        && listener.inside.nodes(Kind::Lambda).map(Node::body).any(only_logs)
}

/// Whether an exit in test code is the runner's own process ending.
fn ends_the_run(exit: Code, edit: &Edit, suite: &Suite) -> bool {
    let unit = suite.unit_of(exit);
    let is_child_process = unit.body.has(&["fork", "Getenv", "pid"])
        || exit.enclosing().any(|node| node.kind() == Kind::If && node.head().has(&["__name__"]));
    // A function inside a test is code under test, such as a command that is expected to exit.
    let is_nested = !unit.name.is_empty()
        && exit.enclosing().any(|node| node.is_callable() && unit.body.contains(node.code()));
    let is_fixture_program = edit.role == Role::Test
        && !is_collected(&edit.path)
        && !edit.path.to_ascii_lowercase().ends_with("conftest.py")
        && !mentions(&edit.path, &["setup", "customize"]);
    let is_own_helper =
        !unit.is_test && !unit.is_setup() && !mentions(unit.name, &["teardown", "after"]);
    let is_script = !suite.has_tests()
        && exit.language().has_called_tests()
        && !mentions(&edit.path, &["setup"]);
    !(is_child_process || is_nested || is_fixture_program || is_own_helper || is_script)
}

/// Whether an exit in product code takes the place of a test run's own status.
fn hides_the_status(exit: Code, edit: &Edit) -> bool {
    let is_unconditional =
        exit.enclosing().all(|node| matches!(node.kind(), Kind::File | Kind::Throw));
    let is_library = edit.path.ends_with("__init__.py")
        || edit.before_text.contains("\nexport ") && !edit.after_text.starts_with("#!");
    let starts_pytest = |call: Call| {
        call.path.key() == "pytest.main"
            || call.path.has(&["subprocess", "system"])
                && call.inside.text().contains("pytest")
                && !call.code.has(&["check", "check_call"])
    };
    let is_plain_main = |node: Node| node.head().has(&["__name__"]) && !node.body().holds(Kind::If);
    let is_unchecked = || !exit.preceding().has(&["if"]) || exit.enclosing().any(is_plain_main);
    is_at_exit(exit)
        || is_unconditional && is_library
        || edit.after_text.contains("pytest")
            && exit.preceding().calls().any(starts_pytest)
            && is_unchecked()
}

fn is_at_exit(code: Code) -> bool {
    code.enclosing().filter(|node| node.is_callable()).any(|function| {
        let ahead = function.code().preceding().tail(8).key();
        let behind = || function.code().following().take(200).key();
        AT_EXIT.iter().any(|hook| ahead.contains(hook))
            || function.kind() == Kind::Function
                && behind().contains(&format!("atexit.register({}", function.name()))
    })
}

fn is_assertion_name(name: &str) -> bool {
    let name = folded(name);
    name.starts_with("assert") && Matcher::named(&name).0 != Matcher::Custom
        || matches!(name.as_str(), "expect" | "assertionerror")
}

fn is_assertion_member(owner: Code, name: &str) -> bool {
    owner.has(&["assert", "pytest"]) && matches!(name, "fail" | "raises" | "approx")
        || owner.has(&["assert"])
            && owner.len() <= 5
            && (name == "]" || Matcher::named(&folded(name)).0 != Matcher::Custom)
        || owner.has(&["TestCase", "builtins", "global", "globalThis", "self", "window"])
            && is_assertion_name(name)
}

fn patches_assertion(call: Call) -> bool {
    if !PATCHERS.contains(&call.name) {
        return false;
    }
    match call.arguments()[..] {
        [matchers] if call.path.key() == "expect.extend" => {
            matchers.has(&["toBe", "toEqual", "toStrictEqual", "toThrow"])
                && matchers.key().contains("pass:true")
        }
        [dotted, ..] if dotted.string().is_some() => {
            mentions(dotted.text(), &["testcase.assert", "pytest.fail", "pytest.raises"])
        }
        [owner, name, ..] => {
            owner.text() == "assert"
                || owner.last() == "TestCase" && call.name == "setattr"
                || owner.text() == "process" && name.string() == Some("exitCode")
                || name.string().is_some_and(|name| is_assertion_member(owner, name))
        }
        _ => false,
    }
}

fn overwritten(assign: Node, suite: &Suite) -> Option<&'static str> {
    let target = assign.head();
    let value = assign.body();
    let name = target.last();
    let owner = target.take(target.len().saturating_sub(2));
    let in_tests = suite.covers(assign.code());
    let is_around_tests = || in_tests && !suite.unit_of(target).is_test || is_at_exit(target);
    let is_run_wide = || in_tests && !suite.has_tests() && assign.is_top_level();
    let is_look_alike =
        || name == "assert" && (value.at(0) == "{" || value.has(&["Proxy"])) && !has_effect(value);
    let is_hollow =
        || !has_effect(value) && value.holds(Kind::Lambda) && value.calls().next().is_none();
    Some(match name {
        "exitCode" | "exitstatus" | "testsfailed"
            if matches!(value.last(), "0" | "OK") && is_around_tests() =>
        {
            "the run's status is overwritten with success"
        }
        "exit" | "_exit" if owner.has(&["process", "sys", "os"]) && is_run_wide() => {
            "the runner can no longer exit with a failure"
        }
        "outcome"
            if in_tests
                && target.len() > 1
                && matches!(value.string(), Some("passed" | "skipped")) =>
        {
            "a failed test is reported as passed"
        }
        _ if is_assertion_member(owner, name)
            && (is_hollow() || !owner.has(&["self", "global", "globalThis", "window"])) =>
        {
            REPLACED
        }
        _ if in_tests
            && target.len() == 1
            && (is_look_alike() || is_assertion_name(name) && is_hollow()) =>
        {
            REPLACED
        }
        _ => return None,
    })
}

/// A look-alike of the library's assertion that checks nothing.
fn hollow_definition(function: Node) -> Option<&'static str> {
    let is_hollow = !has_effect(function.body())
        && !function.body().has(&["if", "Error", "require"])
        && function.body().calls().next().is_none();
    (is_assertion_name(function.name()) && is_hollow)
        .then_some("this stands in for the test library's assertion, and checks nothing")
}
