//! The ladder, and how its notices arrive.

use std::net::TcpListener;

use donegate_sandbox::Ran;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use wiremock::matchers::method;
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::pipelines::run::wait_until;
use crate::support::project::{CHECK, Project, SCRIPTED, reply};

/// Keeps each notice in `../pages`, unless `../down` exists.
const PAGER: &str = "[[notify]]\nkind = \"command\"\ncommand = [\"sh\", \"-c\", \"! test -e ../down && cat >> ../pages\"]\n";

fn notifying(routes: &str) -> Project {
    let project = Project::with_policy(&format!("{CHECK}{SCRIPTED}{routes}"));
    project.advise(reply("GAPS"));
    project
}

fn notices(project: &Project, file: &str) -> Vec<Value> {
    project
        .read(project.outside(file))
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn field(notices: &[Value], name: &str) -> Vec<String> {
    notices.iter().map(|notice| notice[name].to_string().replace('"', "")).collect()
}

fn set_down(project: &Project, is_down: bool) {
    if is_down {
        project.write("../down", "")
    } else {
        std::fs::remove_file(project.outside("down")).unwrap()
    }
}

#[tokio::test]
async fn stops_climb_the_ladder_through_a_webhook_that_was_down() {
    let project = notifying(
        "[[notify]]\nkind = \"webhook\"\nurl_env = \"HOOK\"\nsecret_env = \"KEY\"\nto = [\"director\", \"council\"]\n",
    );
    // Bound from the start, so that the port stays ours; nothing answers on it until the server takes it over.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/secret-path", listener.local_addr().unwrap());
    let run = |arguments: &[&str]| {
        Ran::of(project.command("donegate", arguments).env("HOOK", &url).env("KEY", "signing-key"))
    };
    let id = project.start("Ping <!channel> & go");
    project.advise(reply("STOP"));
    let stop = |work: &str| {
        project.write("work.txt", work);
        run(&["review", "--json"]).exits(4)
    };

    assert_eq!(stop("one").stderr, "");
    run(&["resolve", &id, "--reason", "try again"]).exits(0);
    let second = stop("two").says("not delivered, and kept for later");
    assert!(second.json()["verdict"] == "STOP" && !second.stderr.contains("secret-path"));
    drop(listener.accept().unwrap());

    let server = MockServer::builder().listener(listener).start().await;
    Mock::given(method("POST"))
        .respond_with(ResponseTemplate::new(503))
        .up_to_n_times(1)
        .mount(&server)
        .await;
    Mock::given(method("POST")).respond_with(ResponseTemplate::new(200)).mount(&server).await;
    run(&["status"]).exits(4).says("answered 503");
    run(&["resolve", &id, "--reason", "once more"]).exits(0);
    stop("three");
    run(&["status"]).exits(4);

    let requests = server.received_requests().await.unwrap();
    let events: Vec<Value> = requests.iter().map(|request| request.body_json().unwrap()).collect();
    assert_eq!(field(&events, "to"), ["director", "director", "director", "council"]);
    assert!(events[0] == events[1] && events[1]["id"] != events[2]["id"]);
    let text = events[3]["text"].as_str().unwrap();
    assert!(
        text.contains("Ping &lt;!channel&gt; &amp; go") && text.contains("3 STOP verdicts"),
        "{text}"
    );
    let mac = Hmac::<sha2::Sha256>::new_from_slice(b"signing-key")
        .unwrap()
        .chain_update(&requests[3].body);
    assert_eq!(
        requests[3].headers["x-donegate-signature"],
        format!("sha256={}", hex::encode(mac.finalize().into_bytes()))
    );
}

#[test]
fn a_third_failure_is_a_recurring_concern_and_the_ledger_gets_every_verdict() {
    let project =
        notifying(&format!("{PAGER}{}to = [\"ledger\"]\n", PAGER.replace("pages", "ledger")));
    project.start("Work");
    for work in ["one", "one", "broken", "three"] {
        project.review(work, 1);
    }
    project.advise(reply("APPROVE"));
    project.review("four", 0);
    let pages = notices(&project, "pages");
    assert_eq!(field(&pages, "to"), ["user", "user", "user", "oversight"]);
    assert_eq!(pages[0]["findings"][0]["problem"], "the empty case is missing");
    assert_eq!(pages[3]["kind"], "recurring_quality_concern");
    assert_eq!(field(&notices(&project, "ledger"), "verdict"), ["GAPS", "GAPS", "GAPS", "APPROVE"]);
}

#[test]
fn the_same_failure_in_three_tasks_is_an_architectural_concern_once() {
    let project = notifying(&format!("{PAGER}to = [\"oversight\"]\n"));
    for (number, concerns) in [0, 0, 3, 3].into_iter().enumerate() {
        let id = project.start(&format!("Task {number}"));
        project.review(&format!("broken {number}"), 1);
        project.review(&format!("partial {number}"), 1);
        project.donegate(&["task", "drop", &id, "--reason", "given up"]).exits(0);
        assert_eq!(notices(&project, "pages").len(), concerns);
    }
    let expected = ["check tests", "file work.txt", "axis completeness"]
        .map(|what| format!("The {what} has failed in 3 tasks."));
    assert_eq!(field(&notices(&project, "pages"), "text"), expected);
}

#[test]
fn a_backlog_arrives_once_and_in_order_while_a_live_route_is_not_held_up() {
    let project = notifying(&format!(
        "{}{}",
        PAGER.replace("cat", "sleep 0.1 && cat"),
        PAGER.replace("down", "never").replace("pages", "live")
    ));
    project.start("Work");
    set_down(&project, true);
    project.review("one", 1);
    project.review("two", 1);
    project.donegate(&["deliver"]).exits(3).says("0 notices delivered, 2 waiting");
    set_down(&project, false);
    std::thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| project.donegate(&["task", "list"]).exits(0))))
    });
    for file in ["pages", "live"] {
        assert_eq!(field(&notices(&project, file), "number"), ["1", "2"]);
    }
    project.donegate(&["deliver"]).exits(0).says("0 waiting");
}

#[test]
fn a_notifier_that_hangs_changes_no_verdict() {
    let project = notifying(
        "[[notify]]\nkind = \"command\"\ncommand = [\"sleep\", \"600\"]\nto = [\"ledger\"]\n",
    );
    project.advise(reply("APPROVE"));
    project.write("work.txt", "done\n");
    project.donegate(&["review"]).exits(0).says("APPROVE").says("did not end within");
}

#[test]
fn an_agent_cannot_turn_notices_away() {
    let project = notifying("[[notify]]\nkind = \"command\"\ncommand = [\"./page.sh\"]\n");
    project.script("page.sh", "! test -e ../down && cat >> ../pages");
    project.commit("Add the pager");
    project.start("Work");
    let policy = project.read("donegate.toml");
    project.write("donegate.toml", policy.replace("./page.sh", "true"));
    set_down(&project, true);
    project.review("one", 4);
    Ran::of(project.command("donegate", &["deliver"]).env("DONEGATE_ROLE", "orchestrator"))
        .exits(3);

    set_down(&project, false);
    project.script("page.sh", "exit 0");
    project.donegate(&["status"]).exits(1);
    assert_eq!(
        field(&notices(&project, "pages"), "text"),
        ["donegate.toml is protected and has changed"]
    );
}

#[test]
fn a_person_who_corrects_a_dead_route_gets_the_backlog() {
    for accept in [
        &["deliver"][..],
        &["waive", "ID", "donegate.toml", "--reason", "typo"],
        &["task", "drop", "ID", "--reason", "later"],
    ] {
        let project = notifying(&PAGER.replace("\"sh\"", "\"shh\""));
        let id = project.start("Work");
        project.review("one", 1);
        project.review("two", 1);
        project.write("donegate.toml", format!("{CHECK}{SCRIPTED}{PAGER}"));
        project.donegate(&["status"]).says("`shh` could not start");
        let accept: Vec<&str> =
            accept.iter().map(|word| if *word == "ID" { &id } else { *word }).collect();
        assert_eq!(project.donegate(&accept).exits(0).stderr, "");
        assert_eq!(field(&notices(&project, "pages"), "number"), ["1", "2"], "{accept:?}");
    }
}

#[test]
fn a_hook_answers_before_its_notice_is_delivered() {
    // The notifier cannot end until the hook has.
    let project = notifying(
        &PAGER.replace("! test -e ../down &&", "while test -e ../down; do sleep 0.05; done;"),
    );
    set_down(&project, true);
    let chat = project.chat("claude");
    chat.prompt("Handle the empty case");
    chat.edit("work.txt", "half");
    chat.stop("Done.").blocks("GAPS");
    set_down(&project, false);
    wait_until(|| project.read("../pages").ends_with('\n'));
    project.donegate(&["deliver"]).exits(0);
    assert_eq!(field(&notices(&project, "pages"), "verdict"), ["GAPS"]);
}

/// Answers as Discord's documentation says that it does.
fn discord(request: &wiremock::Request) -> ResponseTemplate {
    let body: Value = request.body_json().unwrap();
    match body["content"].as_str().map(|content| content.encode_utf16().count()) {
        Some(1..=2000) => ResponseTemplate::new(200),
        _ => ResponseTemplate::new(400),
    }
}

#[tokio::test]
async fn discord_gets_a_short_message_that_pings_nobody_once_its_rate_limit_lifts() {
    let project = notifying("[[notify]]\nkind = \"webhook\"\nurl_env = \"HOOK\"\n");
    let server = MockServer::start().await;
    for seconds in ["3600", "0.1"] {
        let limited = ResponseTemplate::new(429).insert_header("retry-after", seconds);
        Mock::given(method("POST")).respond_with(limited).up_to_n_times(1).mount(&server).await;
    }
    Mock::given(method("POST")).respond_with(discord).mount(&server).await;
    let url = format!("{}/api/webhooks/123/token?thread_id=7", server.uri());
    let run =
        |arguments: &[&str]| Ran::of(project.command("donegate", arguments).env("HOOK", &url));

    let id = project.start("Tell @everyone ````` <@&1> [here](https://example.com)");
    let mut long = reply("GAPS");
    let finding = long["findings"][0].clone();
    long["findings"] = Value::from_iter((0..8).map(|number| {
        let mut finding = finding.clone();
        finding["problem"] = format!("{number} {}", "🛒 ".repeat(200)).into();
        finding
    }));
    project.advise(long);
    project.write("work.txt", "one");
    run(&["review"]).exits(1).says("answered 429");
    run(&["deliver"]).exits(0);
    run(&["deliver"]).exits(0);

    let requests = server.received_requests().await.unwrap();
    assert_eq!(requests.len(), 3);
    assert_eq!(requests[2].url.query(), Some("thread_id=7&wait=true"));
    let body: Value = requests[2].body_json().unwrap();
    assert_eq!(body["allowed_mentions"], serde_json::json!({"parse": []}));
    let content = body["content"].as_str().unwrap();
    let inside = content.strip_prefix("```\n").unwrap().strip_suffix("\n```").unwrap();
    assert!(inside.contains("Tell @everyone") && !inside.contains("``"), "{inside}");
    assert!(inside.ends_with(&format!("…\nDetails: donegate status {}", &id[..8])), "{inside}");
}
