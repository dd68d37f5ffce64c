//! A process and everything that it starts, on Unix.

use std::io::{self, PipeWriter, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

use crate::Cleanup;

pub type Handle = std::os::fd::OwnedFd;
pub const SHELL: &str = "/bin/sh";

/// Waits until its input closes, which happens however we end. Then it kills the group and, where there is a `/proc`,
/// every process that inherited the mark `$1`: that finds daemons, which leave the group. It looks again in case they
/// forked meanwhile.
const WATCHDOG_SCRIPT: &str = r#"
read -r group && { read -r _ || kill -s KILL -- "-$group"; }
for _ in 1 2 3 4 5 6 7 8; do
    marked=$(command -p grep -lsF -e "$1=" /proc/[0-9]*/environ)
    [ -n "$marked" ] || exit 0
    for file in $marked; do
        file=${file%/environ}
        kill -s KILL "${file#/proc/}"
    done
done
"#;

/// Ends the whole process tree when dropped.
pub struct ProcessTree {
    group: Option<Pid>,
    watchdog: Option<Watchdog>,
}

impl ProcessTree {
    pub fn spawn(mut command: Command, cleanup: Cleanup) -> io::Result<(Child, Self)> {
        let mut watchdog = None;
        if cleanup == Cleanup::Watchdog {
            let mark = new_mark();
            watchdog = Some(Watchdog::spawn(&mark)?);
            leave_terminal(command.env(mark, "1"));
        } else {
            command.process_group(0);
        }
        let child = command.spawn()?;
        let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        if let (Some(watchdog), Some(group)) = (&mut watchdog, group) {
            watchdog.tell(&format!("{}\n", group.as_raw_nonzero()));
        }
        Ok((child, Self { group, watchdog }))
    }

    pub fn terminate(&self) {
        self.signal(Signal::TERM);
    }

    pub async fn end(mut self) {
        self.signal(Signal::KILL);
        self.group = None;
        if let Some(mut watchdog) = self.watchdog.take() {
            watchdog.tell("the group is gone\n");
            drop(watchdog.keep_alive);
            let _ = tokio::time::timeout(crate::GRACE, watchdog.process.wait()).await;
        }
    }

    fn signal(&self, signal: Signal) {
        if let Some(group) = self.group {
            // It fails only when nobody is left to signal.
            let _ = kill_process_group(group, signal);
        }
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        // Plumbing is trusted to obey, and git removes its lock files when it does.
        self.signal(if self.watchdog.is_some() { Signal::KILL } else { Signal::TERM });
    }
}

/// Lets a process outlive us and the signals that our group gets.
pub fn detach(command: &mut std::process::Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// A small shell that outlives us just long enough to end the tree.
struct Watchdog {
    process: Child,
    keep_alive: PipeWriter,
}

impl Watchdog {
    fn spawn(mark: &str) -> io::Result<Self> {
        let (reader, keep_alive) = io::pipe()?;
        let process = Command::new(SHELL)
            .args(["-c", WATCHDOG_SCRIPT, "donegate-guard", mark])
            .env_clear()
            .current_dir("/")
            .stdin(reader)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Its own group, so that Ctrl-C does not reach it.
            .process_group(0)
            .spawn()?;
        Ok(Self { process, keep_alive })
    }

    fn tell(&mut self, line: &str) {
        // If the watchdog was killed, we still end the group ourselves.
        let _ = self.keep_alive.write_all(line.as_bytes());
    }
}

/// The name of an environment variable that only one tree has. As a name, it survives nested trees.
fn new_mark() -> String {
    static TREES: AtomicU64 = AtomicU64::new(0);
    let nanos = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    let number = TREES.fetch_add(1, Ordering::Relaxed);
    format!("DONEGATE_FAMILY_{}_{number}_{nanos:X}", std::process::id())
}

/// Starts a new session, so that a password prompt on `/dev/tty` fails at once and does not wait for the deadline.
#[allow(unsafe_code)]
fn leave_terminal(command: &mut Command) {
    // SAFETY: between fork and exec this makes one async-signal-safe system call and allocates nothing.
    unsafe {
        command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
    }
}
