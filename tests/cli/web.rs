//! `donegate serve`.

use donegate_sandbox::{Ran, Server, StoreKind};
use serde_json::json;

use crate::cli::browser::Browser;
use crate::support::project::{CHECK, EVIDENCE, Project, SCRIPTED, reply};

const MARKUP: &str =
    "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>";
const TAB: &str = "\u{E004}";
const ENTER: &str = "\u{E007}";

/// A project whose one task the advisor rejected with this verdict.
fn rejected(title: &str, verdict: &str, work: &str) -> (Project, String) {
    let project = Project::scripted();
    let id = project.start(title);
    project.advise(reply(verdict));
    project.review(work, if verdict == "STOP" { 4 } else { 1 });
    (project, id)
}

#[test]
fn a_browser_goes_from_the_front_page_to_a_finding_and_runs_no_markup() {
    let (project, id) = rejected(MARKUP, "GAPS", MARKUP);
    let Some(browser) = Browser::start(&project) else { return };
    project.add("Ship it", &["--after", &id]);
    let server = project.serve(&[]);
    let is_inert = "document.title != 'run' && !document.querySelector('main img, main script')";

    browser.visit(&server, "/");
    assert_eq!(browser.value("document.querySelector('#gate-failed .name').textContent"), MARKUP);
    assert_eq!(browser.value("document.querySelectorAll('.edge.blocking').length"), 1);
    assert_eq!(
        browser.value("document.querySelector('.chart rect.mark-gaps').getBBox().height > 0"),
        true
    );
    assert_eq!(browser.value(is_inert), true);

    browser.press(TAB);
    browser.press(ENTER);
    browser.press(TAB);
    browser.press(ENTER);
    browser.wait_until(&format!(
        "location.pathname == '/tasks/{id}' && document.readyState == 'complete'"
    ));
    assert_eq!(browser.value("document.querySelector('h1').textContent"), MARKUP);
    browser.click(".finding a");
    assert_eq!(
        browser.value("document.querySelector(':target p').textContent"),
        "the empty case is missing"
    );
    let line_above = "document.querySelector(':target').closest('tr').previousElementSibling.lastChild.textContent";
    assert_eq!(browser.value(line_above), MARKUP);
    assert_eq!(browser.value(is_inert), true);

    let background = "getComputedStyle(document.body).backgroundColor";
    let light = browser.value(background);
    browser.click("#theme");
    assert_ne!(browser.value(background), light);

    browser.click("#words summary");
    project.donegate(&["resolve", &id, "--reason", "Empty carts cost nothing"]).exits(0);
    browser.wait_until(
        "document.querySelector('.timeline').textContent.includes('Empty carts cost nothing')",
    );
    assert_eq!(
        browser.value("document.querySelector('#words').open"),
        true,
        "a refresh keeps what was opened"
    );

    let phone = json!({"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": false});
    browser.post(
        "/goog/cdp/execute",
        json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": phone}),
    );
    for path in ["/".to_owned(), format!("/tasks/{id}")] {
        browser.visit(&server, &path);
        assert_eq!(browser.value("document.documentElement.scrollWidth <= 360"), true, "{path}");
    }
    assert_eq!(
        browser.post("/se/log", json!({"type": "browser"})),
        json!([]),
        "errors, or refusals by the policy"
    );
}

#[test]
fn it_answers_only_reads_that_name_this_machine() {
    let project = Project::scripted();
    let server = project.serve(&[]);
    let page = server.get("/").is(200).says("No tasks yet").says("donegate init");
    assert!(
        page.headers.contains("content-security-policy: default-src 'none'")
            && !page.headers.contains("unsafe")
    );
    for host in ["localhost:9000", "LOCALHOST", "[::1]:80"] {
        server.send("GET", "/", host, "").is(200);
    }
    for host in [
        "example.com",
        "localhost.example.com",
        "127.0.0.1.example.com:80",
        "localhost:80@example.com",
        "",
    ] {
        server.send("GET", "/", host, "").is(403);
    }
    for method in ["POST", "PUT", "DELETE"] {
        server.send(method, "/", "localhost", "").is(405);
    }
    for path in ["/tasks/unknown", "/gates/ajar", "/assets/../work.txt"] {
        server.get(path).is(404).says("Nothing here");
    }
    for path in [
        "/?days=soon",
        "/?days=0",
        "/?days=9999",
        "/tasks?page=-1",
        "/tasks/a?round=x",
        "/tasks/%FF",
    ] {
        server.get(path).is(400).says("This address cannot be read").says("<main");
    }
    server.get("/tasks?page=2").is(404).says("no page 2");
    project
        .donegate(&["serve", "--port", &server.port.to_string()])
        .exits(2)
        .says("is in use")
        .says("--port");
}

#[test]
fn the_command_on_the_page_lifts_the_hold_in_the_served_store_once_it_has_a_reason() {
    for kind in StoreKind::available() {
        let (project, id) = rejected("Drop the table", "STOP", "dropped");
        let waiting = project.add("Ship it", &["--after", &id]);
        let store = project.new_store(&kind);
        project.donegate(&["store", "copy", &store]).exits(0);
        let server = project.serve(&["--store", &store]);
        server.get(&format!("/tasks/{waiting}")).says(&format!("waits for {}", &id[..8]));
        project.donegate(&["report", "--store", &store]).says("donegate --store ");
        let page = server.get("/").says("1 task needs a person").body;
        let command = page.split("\"><code>").nth(1).unwrap().split("</code>").next().unwrap();
        let command = command.replace("&#39;", "'").replace("&#38;", "&");
        let password = store.split_once('@').and_then(|(user, _)| user.splitn(3, ':').nth(2));
        let paste = |reason: &str| {
            let mut shell = project.command("sh", &["-c", &command.replace("&#34;&#34;", reason)]);
            Ran::of(shell.envs(password.map(|password| ("PGPASSWORD", password))))
        };
        paste("''").exits(2).says("needs a reason");
        paste("'Go ahead'").exits(0);
        server.get("/").says("Nothing needs a person");
    }
}

#[test]
fn an_outage_has_the_word_that_the_terminal_gives_it() {
    let project = Project::scripted();
    let id = project.start("Add up the prices");
    project.advise("no verdict at all");
    project.write("work.txt", "whole\n");
    project.donegate(&["review"]).exits(3).says("COULD NOT JUDGE");
    let server = project.serve(&[]);
    server.get("/").says("<span class=\"state warn\">could not judge");
    server.get(&format!("/tasks/{id}")).says("COULD NOT JUDGE").says("Round 1: could not judge");
}

#[test]
fn each_round_shows_its_own_change_without_secrets() {
    let project = Project::with_policy(&format!(
        "{CHECK}{SCRIPTED}[[notify]]\nkind = \"webhook\"\nurl_env = \"HOOK\"\nto = [\"council\"]\n"
    ));
    let (id, token) = (project.start("Add keys"), format!("ghp_{}", "a1".repeat(18)));
    project.review(&format!("broken {token} our-own-hook \u{202E}"), 1);
    project.review("broken again", 1);
    let mut command = project.command("donegate", &["serve", "--port", "0"]);
    let server = Server::start(command.env("HOOK", "our-own-hook"), "127.0.0.1:");
    server.get(&format!("/tasks/{id}")).says("Round 2 of 2").says("<td>broken again</td>");
    server.get(&format!("/tasks/{id}?round=1")).says("<td>broken [masked] [masked] \u{FFFD}</td>");
    server.get(&format!("/tasks/{id}?round=3")).is(404);
}

#[test]
fn a_simulated_approval_is_labelled_and_an_edit_takes_it_off_the_page() {
    let project = Project::with_policy(&format!("{CHECK}{EVIDENCE}"));
    let id = project.start("Tidy");
    project.review("tidy", 0);
    let server = project.serve(&[]);
    for path in ["/", "/gates/passed", &format!("/tasks/{id}")] {
        server.get(path).says("Tidy").says("simulated advisor checkpoint");
    }
    project.write("work.txt", "edited\n");
    assert!(!server.get("/gates/passed").body.contains("Tidy"));
    server.get("/gates/open").says("Tidy");
    assert!(!server.get(&format!("/tasks/{id}")).says("gate open").body.contains("project@"));
}

#[test]
fn a_huge_change_makes_a_bounded_page() {
    let project = Project::scripted();
    let id = project.start("Generate");
    let lines = "a generated line\n".repeat(2_000);
    (0..150).for_each(|number| project.write(format!("generated/{number}.txt"), &lines));
    project.write("a-long-line.txt", "x".repeat(2_000_000));
    project.review("broken", 1);
    let page = project.serve(&[]).get(&format!("/tasks/{id}")).says("52 more files are not shown");
    assert!(page.body.len() < 600_000, "{} bytes", page.body.len());
}

#[test]
fn missing_trees_and_a_broken_store_are_explained() {
    let (worked, elsewhere) = (Project::scripted(), Project::scripted());
    let store = format!("sqlite:{}", worked.outside("shared.db").display());
    worked.donegate(&["store", "use", &store]).exits(0);
    let id = worked.start("Elsewhere");
    worked.review("broken", 1);
    let server = elsewhere.serve(&["--store", &store]);
    server.get(&format!("/tasks/{id}")).is(200).says("Findings").says("are not in this repository");

    let damaged = elsewhere.outside("damaged.db");
    elsewhere.write(&damaged, "no database ".repeat(100));
    let server = elsewhere.serve(&["--store", &format!("sqlite:{}", damaged.display())]);
    server.get("/").is(503).says("The history cannot be read").says("damaged.db");
    std::fs::remove_file(damaged).unwrap();
    server.get("/").is(200);
}
