//! `donegate mcp`, spoken to in JSON-RPC.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::pipelines::run::wait_until;
use crate::support::project::{CHECK, Project, SCRIPTED, reply};

struct Client {
    server: Child,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u64,
    progress: Vec<Value>,
}

impl Client {
    fn connect(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self { server, lines, last_id: 0, progress: Vec::new() };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}});
        assert_eq!(client.request("initialize", hello)["result"]["serverInfo"]["name"], "donegate");
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        loop {
            let message: Value =
                serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap();
            if message["id"] == self.last_id {
                return message;
            }
            self.progress.push(message["params"].clone());
        }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let params =
            json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": tool}});
        self.request("tools/call", params)["result"]["structuredContent"].clone()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes stdin, which ends the server.
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn an_agent_gets_verdicts_guidance_and_progress_and_nothing_that_a_person_decides() {
    let pager = "[[notify]]\nkind = \"command\"\ncommand = [\"tee\", \"../page\"]\n";
    let project = Project::with_policy(&format!("{CHECK}{SCRIPTED}{pager}"));
    let id = project.add("Work", &[]);
    let mut client = Client::connect(&mut project.command("donegate", &["mcp"]));
    let tools = client.request("tools/list", json!({}));
    let mut names: Vec<&str> = tools["result"]["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].as_str().unwrap())
        .collect();
    names.sort();
    assert_eq!(names, ["check", "consult", "ready_tasks", "review", "status"]);
    assert!(client.request("tools/call", json!({"name": "override"}))["error"].is_object());
    assert_eq!(client.call("ready_tasks", json!({}))["tasks"][0]["id"], id);
    project.donegate(&["task", "start", &id]).exits(0);

    project.advise(r#"{"guidance": "Keep the old table."}"#);
    assert_eq!(
        client.call("consult", json!({"trigger": "risk", "question": "Drop it?"}))["guidance"],
        "Keep the old table."
    );
    project.write("work.txt", "broken\n");
    let rejected = client.call("review", json!({}));
    assert_eq!(rejected["verdict"], "GAPS");
    let next = rejected["next"].as_str().unwrap();
    assert!(next.starts_with("fix the findings, then call the `review` tool"), "{next}");
    wait_until(|| project.read("../page").contains("GAPS"));
    project.write("work.txt", "mended\n");
    project.advise(reply("APPROVE"));
    client.progress.clear();
    assert_eq!(client.call("review", json!({"claim": "I mended it."}))["gate"], "passed");
    assert_eq!(
        client.progress[0],
        json!({"progressToken": "review", "progress": 1.0, "message": "running tests"})
    );
    assert!(project.prompts()[1].contains("I mended it."));

    assert_eq!(client.call("status", json!({"task": &id[..8]}))["gate"], "passed");
    project.write("work.txt", "edited\n");
    assert_eq!(client.call("status", json!({}))["gate"], "open");
    let unknown =
        client.request("tools/call", json!({"name": "status", "arguments": {"task": "nothing"}}));
    assert_eq!(
        (&unknown["result"]["isError"], &unknown["result"]["structuredContent"]["error"]["kind"]),
        (&json!(true), &json!("usage"))
    );
}

#[test]
fn cancelling_a_review_ends_its_checks_and_frees_the_task() {
    let slow =
        CHECK.replace("echo ran", "test -e ../pid || { echo $$ > ../pid; sleep 600; }; echo ran");
    let project = Project::with_policy(&format!("{slow}{SCRIPTED}"));
    project.advise(reply("APPROVE"));
    project.start("Work");
    project.write("work.txt", "done\n");
    let mut client = Client::connect(&mut project.command("donegate", &["mcp"]));
    client.send(json!({"id": "slow", "method": "tools/call", "params": {"name": "review"}}));
    wait_until(|| project.read("../pid").ends_with('\n'));
    assert_eq!(client.call("status", json!({}))["gate"], "open");
    client.send(json!({"method": "notifications/cancelled", "params": {"requestId": "slow"}}));
    assert_eq!(client.call("review", json!({}))["gate"], "passed");
    wait_until(|| project.run_in(&project.root, "sh", &["-c", "kill -0 $(cat ../pid)"]).code != 0);
}

#[test]
fn an_executor_may_only_read_and_a_server_outside_a_repository_says_so() {
    let project = Project::scripted();
    let mut executor =
        Client::connect(project.command("donegate", &["mcp"]).env("DONEGATE_ROLE", "executor"));
    assert_eq!(executor.call("review", json!({}))["error"]["kind"], "refused");
    assert_eq!(executor.call("status", json!({}))["gate"], "open");
    let mut lost =
        Client::connect(project.command("donegate", &["mcp"]).current_dir(project.outside("home")));
    assert!(lost.call("status", json!({}))["error"]["cause"].as_str().unwrap().contains("git"));
}

#[test]
fn the_check_tool_tells_what_is_red_and_its_green_serves_the_review() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    let mut client = Client::connect(&mut project.command("donegate", &["mcp"]));
    let mut check = |names: Value| {
        let call = json!({"tool_name": "mcp__donegate__check", "tool_input": {"names": names}});
        chat.send("PreToolUse.shell", call).is_silent();
        client.call("check", json!({"names": names}))
    };
    chat.prompt("Do the work.");
    chat.edit("work.txt", "broken");
    assert_eq!(check(json!([]))["findings"][0]["evidence"], "broken");
    assert_eq!(check(json!(["lint"]))["error"]["kind"], "usage");
    chat.edit("work.txt", "mended");
    assert_eq!(check(json!(["tests"]))["result"], "passed");
    chat.stop("Done.").tells("APPROVE");
    assert_eq!(project.check_runs(), 2);
}

/// A project whose check waits until `../go` exists, and a client that is told at once that work goes on.
fn with_slow_check() -> (Project, Client) {
    let slow = CHECK.replace("echo ran", "until test -e ../go; do sleep 0.05; done; echo ran");
    let project = Project::with_policy(&format!("{slow}{SCRIPTED}"));
    project.advise(reply("APPROVE"));
    project.start("Work");
    project.write("work.txt", "done\n");
    let client = Client::connect(&mut project.command("donegate", &["mcp", "--wait", "1"]));
    (project, client)
}

impl Client {
    fn review_to_the_end(&mut self) -> Value {
        let mut results = std::iter::repeat_with(|| self.call("review", json!({})));
        results.find(|result| result["still_running"] != true).unwrap()
    }
}

#[test]
fn a_long_review_goes_on_after_its_call_and_after_the_clients_timeout() {
    let (project, mut client) = with_slow_check();
    let early = client.call("review", json!({"claim": "Done"}));
    assert!(early["still_running"] == true && early.get("gate").is_none(), "{early}");
    client.send(json!({"id": "slow", "method": "tools/call", "params": {"name": "review"}}));
    let timed_out =
        json!({"requestId": "slow", "reason": "McpError: MCP error -32001: Request timed out"});
    client.send(json!({"method": "notifications/cancelled", "params": timed_out}));
    assert_eq!(client.call("status", json!({}))["gate"], "open");
    project.write("../go", "");
    wait_until(|| project.prompts().len() == 1);
    assert_eq!(client.review_to_the_end()["gate"], "passed");
    assert_eq!((project.check_runs(), project.prompts().len()), (1, 1));
}

#[test]
fn a_result_that_is_fetched_after_an_edit_is_not_given() {
    let (project, mut client) = with_slow_check();
    assert_eq!(client.call("review", json!({}))["still_running"], true);
    project.write("../go", "");
    wait_until(|| project.donegate(&["status"]).code == 0);
    project.write("work.txt", "broken\n");
    assert_eq!(client.review_to_the_end()["verdict"], "GAPS");
}

#[test]
fn half_a_surrogate_pair_gets_a_reply() {
    let project = Project::scripted();
    let mut client = Client::connect(&mut project.command("donegate", &["mcp"]));
    let call = r#"{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"status","arguments":{"task":"\ud83d"}}}"#;
    writeln!(client.server.stdin.as_mut().unwrap(), "{call}").unwrap();
    let answer: Value = serde_json::from_str(&client.lines.next().unwrap().unwrap()).unwrap();
    assert_eq!((&answer["id"], &answer["result"]["isError"]), (&json!(9), &json!(true)));
}
