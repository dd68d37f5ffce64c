//! Headless Chromium, driven through chromedriver.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use donegate_sandbox::{Sandbox, Server};
use serde_json::{Value, json};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --disable-dev-shm-usage";

pub struct Browser {
    driver: Server,
    session: String,
}

impl Browser {
    /// None where Chromium or its driver is not on the PATH.
    pub fn start(sandbox: &Sandbox) -> Option<Self> {
        let names = ["chromium", "chromium-browser", "google-chrome"];
        let browser = names.into_iter().find(|name| sandbox.allow(name));
        let Some(browser) = browser.filter(|_| sandbox.allow("chromedriver")) else {
            donegate_sandbox::skip_without("chromium and chromedriver");
            return None;
        };
        // Debian's launcher is a shell script.
        for tool in ["id", "readlink", "stat", "getconf", "expr"] {
            sandbox.allow(tool);
        }
        let mut flags: Vec<String> = FLAGS.split_whitespace().map(str::to_owned).collect();
        flags.push(format!("--user-data-dir={}", sandbox.outside("profile").display()));
        // Chromium refuses to start as root with its sandbox on.
        flags.extend((sandbox.root.metadata().unwrap().uid() == 0).then(|| "--no-sandbox".into()));
        let driver = Server::start(
            &mut sandbox.command("chromedriver", &["--port=0"]),
            "successfully on port ",
        );
        let mut started = Self { driver, session: String::new() };
        let options = json!({"binary": sandbox.outside("bin").join(browser).canonicalize().unwrap(), "args": flags});
        let wanted =
            json!({"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}});
        let session = started.post("", json!({"capabilities": {"alwaysMatch": wanted}}));
        started.session = format!("/{}", session["sessionId"].as_str().unwrap());
        Some(started)
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        let path = format!("/session{}{path}", self.session);
        let answer = self.driver.send("POST", &path, "localhost", &body.to_string()).is(200);
        serde_json::from_str::<Value>(&answer.body).unwrap()["value"].take()
    }

    pub fn visit(&self, server: &Server, path: &str) {
        self.post("/url", json!({"url": format!("http://127.0.0.1:{}{path}", server.port)}));
    }

    #[track_caller]
    pub fn value(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// The text of each element that matches.
    #[track_caller]
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        serde_json::from_value(self.value(&format!("{all}.map(one => one.textContent.trim())")))
            .unwrap()
    }

    /// Waits until the first element that matches has these words.
    #[track_caller]
    pub fn wait_for(&self, selector: &str, words: &str) {
        let found = format!("document.querySelector({})", json!(selector));
        self.wait_until(&format!("{found}?.textContent.includes({})", json!(words)));
    }

    #[track_caller]
    pub fn wait_until(&self, expression: &str) {
        let started = Instant::now();
        while self.value(expression) != true {
            assert!(started.elapsed() < Duration::from_secs(90), "never true: {expression}");
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        let found = self.post("/element", json!({"using": "css selector", "value": selector}));
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{element}/click"), json!({}));
    }

    /// `key` is one of WebDriver's codes.
    pub fn press(&self, key: &str) {
        let actions = ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}));
        self.post(
            "/actions",
            json!({"actions": [{"type": "key", "id": "keys", "actions": actions}]}),
        );
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.driver.try_send("DELETE", &format!("/session{}", self.session), "localhost", "");
    }
}
