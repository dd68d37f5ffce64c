//! Signals at seeded moments of `run --jobs`, on a plan with a conflict and two changes that are red together.

use std::path::Path;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use donegate_sandbox::{Ran, Sandbox};

use crate::Result;

const TITLES: [&str; 6] = ["join", "left", "one", "right", "solo", "two"];
const PLAN: &str =
    r#"["left", "right", "one", "two", "solo", {"title": "join", "after": ["left", "two"]}]"#;
const POLICY: &str = r#"[[check]]
name = "tests"
run = "! { [ -e left ] && [ -e right ]; } || [ -e glue ]"
[advisor]
kind = "command"
command = ["sh", "-c", "cat > /dev/null; echo 'VERDICT: APPROVE'"]
[run]
setup = "touch installed"
"#;
/// Each turn writes a line of its own and then notes it outside, so a line that is noted must land.
const AGENT: &str = r#"title=$(sed -n 3p); echo $$ >> ../agents
line="$title $$"; echo "$line" >> $title; echo "$line" >> ../written; sleep 0.02
if [ -e left ] && [ -e right ]; then touch glue; fi
case $title in one|two)
  grep -q $title shared || echo "from $title" >> shared
  if grep -q '^<' shared; then grep -v '^[<=>]' shared > ../mended.$$; mv ../mended.$$ shared; fi ;;
esac"#;

pub fn run(binary: &Path, kills: u32, seed: u64) -> Result {
    let mut random = fastrand::Rng::with_seed(seed);
    let began = Instant::now();
    Plan::new(binary, false).finish();
    let usual = began.elapsed();
    let mut killed = 0;
    let mut plans = 0;
    while killed < kills {
        let plan = Plan::new(binary, plans % 2 == 1);
        plans += 1;
        for _ in 0..random.u32(1..=6).min(kills - killed) {
            let signal = if random.u8(0..4) == 0 { "-TERM" } else { "-KILL" };
            if !plan.kill_after(usual.mul_f64(random.f64() * 0.6), signal)? {
                break;
            }
            killed += 1;
        }
        plan.finish();
    }
    println!(
        "run --jobs was killed {killed} times in {plans} plans, half of them with a remote; no fault"
    );
    Ok(())
}

struct Plan {
    sandbox: Sandbox,
    arguments: Vec<&'static str>,
    has_remote: bool,
}

impl Plan {
    fn new(binary: &Path, has_remote: bool) -> Self {
        let sandbox = Sandbox::new(binary);
        sandbox.write("donegate.toml", POLICY);
        sandbox.write("shared", "start\n");
        sandbox.commit("Start");
        sandbox.script("../agent", AGENT);
        sandbox.write("../plan.json", PLAN);
        let mut arguments = vec!["run", "--jobs", "4"];
        if has_remote {
            sandbox.git(&["clone", "-q", "--bare", ".", "../remote"]);
            sandbox.git(&["remote", "add", "origin", "../remote"]);
            arguments.extend(["--remote", "origin"]);
        }
        arguments.extend(["--", "../agent"]);
        sandbox.donegate(&["task", "import", "../plan.json"]).exits(0);
        Self { sandbox, arguments, has_remote }
    }

    /// False if the run ended first.
    fn kill_after(&self, delay: Duration, signal: &str) -> Result<bool> {
        let mut run = self.sandbox.command("donegate", &self.arguments);
        let mut run = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        sleep(delay);
        let is_running = run.try_wait()?.is_none();
        if is_running {
            Command::new("sh").args(["-c", &format!("kill {signal} {}", run.id())]).status()?;
        }
        let ran = Ran::from(run.wait_with_output()?);
        assert!(matches!(ran.code, -1 | 0 | 130), "a run halted: {ran:?}");
        Ok(ran.code != 0)
    }

    fn finish(&self) {
        let sandbox = &self.sandbox;
        sandbox.donegate(&self.arguments).exits(0);
        let log = sandbox.git(&["log", "--format=%s"]);
        let mut landed: Vec<&str> = log.lines().filter(|title| *title != "Start").collect();
        landed.sort_unstable();
        assert_eq!(landed, TITLES, "a task landed twice, or not at all");
        let tasks = sandbox.donegate(&["task", "list", "--json"]).exits(0).stdout;
        assert_eq!(tasks.matches(r#""status":"done""#).count(), TITLES.len(), "{tasks}");
        if self.has_remote {
            assert_eq!(sandbox.git(&["-C", "../remote", "log", "--format=%s", "main"]), log);
        }

        for commit in sandbox.git(&["log", "--walk-reflogs", "--format=%H", "main"]).lines() {
            let files = sandbox.git(&["ls-tree", "--name-only", commit]);
            let has = |name| files.lines().any(|file| file == name);
            assert!(
                !(has("left") && has("right")) || has("glue"),
                "the branch was red at {commit}"
            );
            assert!(!has("installed"), "what `setup` left has landed");
            let shared = sandbox.git(&["show", &format!("{commit}:shared")]);
            assert!(!shared.contains('<'), "a conflict has landed: {shared}");
        }
        let kept: String = TITLES.iter().map(|title| sandbox.read(title)).collect();
        for line in sandbox.read("../written").lines() {
            assert!(kept.lines().any(|kept| kept == line), "the work `{line}` was lost");
        }

        assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
        assert_eq!(sandbox.git(&["worktree", "list"]).lines().count(), 1, "a worktree was left");
        assert_eq!(sandbox.git(&["for-each-ref", "refs/donegate"]), "", "saved work was left");
        let beside = Ran::of(&mut sandbox.command("ls", &[".."])).stdout;
        assert!(!beside.contains(".donegate-"), "a folder was left: {beside}");
        for agent in sandbox.read("../agents").lines() {
            let running = sandbox.read(format!("/proc/{agent}/cmdline"));
            assert!(!running.contains("/agent"), "an agent was left: {running}");
        }
    }
}
