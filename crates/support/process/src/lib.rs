//! The one place that starts processes: with a deadline, bounded output, and nothing left running afterwards.

mod capture;
mod lookup;
#[cfg_attr(not(unix), path = "tree_windows.rs")]
mod tree;
#[cfg(any(windows, test))]
mod windows_launch;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::pin::pin;
use std::process::Stdio;
use std::time::{Duration, Instant};

pub use capture::Captured;
pub use lookup::is_installed;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;
use tree::ProcessTree;
pub use tree::detach;

/// Bytes kept of each stream unless the caller says otherwise.
pub const DEFAULT_CAP: usize = 4 << 20;
/// How long a process gets to tidy up after its deadline, and how long a pipe is read after its writers were killed.
const GRACE: Duration = Duration::from_secs(1);

/// Where a process's output goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Streams {
    /// Captured apart.
    #[default]
    Separate,
    /// Captured together in `stdout`, in the order written.
    Merged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    /// Ended by a signal that we did not send.
    Killed,
    TimedOut,
}

impl std::fmt::Display for Exit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Code(code) => write!(formatter, "exit {code}"),
            Self::Killed => formatter.write_str("ended by a signal"),
            Self::TimedOut => formatter.write_str("timed out"),
        }
    }
}

impl From<Exit> for donegate_domain::check::Ending {
    fn from(exit: Exit) -> Self {
        match exit {
            Exit::Code(code) => Self::Exited(code),
            Exit::Killed => Self::Killed,
            Exit::TimedOut => Self::TimedOut,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Output {
    pub exit: Exit,
    pub stdout: Captured,
    pub stderr: Captured,
    pub elapsed: Duration,
}

impl Output {
    pub fn success(&self) -> bool {
        self.exit == Exit::Code(0)
    }
}

/// What ends the processes that a process starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cleanup {
    /// We end its process group.
    Group,
    /// A watchdog also ends daemons, and does so even if we are killed.
    Watchdog,
}

/// A running process that answers requests. Dropping this ends it.
pub struct Dialogue {
    pub input: ChildStdin,
    pub output: BufReader<ChildStdout>,
    _tree: ProcessTree,
    _child: Child,
}

/// A process to run. By default it has our directory and environment, no input, no terminal and no deadline.
#[derive(Debug)]
#[must_use]
pub struct Process {
    command: Command,
    input: Option<Vec<u8>>,
    held: Option<File>,
    deadline: Option<Duration>,
    cap: usize,
    streams: Streams,
    cleanup: Cleanup,
}

impl Process {
    /// Any program. What it starts ends with it, even daemons, and even if we are killed.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            command: Command::new(program),
            input: None,
            held: None,
            deadline: None,
            cap: DEFAULT_CAP,
            streams: Streams::default(),
            cleanup: Cleanup::Watchdog,
        }
    }

    /// A trusted tool that ends by itself, such as git. Its output is kept whole, and it costs no more than a bare
    /// spawn: its process group is ended, but no watchdog watches over it.
    pub fn plumbing(program: impl AsRef<OsStr>) -> Self {
        Self { cap: usize::MAX, cleanup: Cleanup::Group, ..Self::new(program) }
    }

    /// A line for the POSIX shell.
    pub fn shell(line: &str) -> Self {
        Self::new(tree::SHELL).arg("-c").arg(line)
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn dir(mut self, directory: impl AsRef<Path>) -> Self {
        self.command.current_dir(directory);
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Removes these variables from its environment.
    pub fn without(mut self, names: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        for name in names {
            self.command.env_remove(name);
        }
        self
    }

    /// Writes these bytes to its input, then closes it. The process need not read them.
    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(bytes.into()), ..self }
    }

    /// With no other input, it gets this file as its input, and so holds the file's lock until it ends, even if we are killed.
    pub fn holding(self, file: File) -> Self {
        Self { held: Some(file), ..self }
    }

    pub fn timeout(self, deadline: Duration) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    /// Keeps at most this many bytes of each stream: half from its start and half from its end.
    pub fn cap(self, bytes: usize) -> Self {
        Self { cap: bytes, ..self }
    }

    pub fn streams(self, streams: Streams) -> Self {
        Self { streams, ..self }
    }

    /// Starts it and leaves its input open. The deadline and the cap are the caller's to keep.
    pub fn converse(mut self) -> io::Result<Dialogue> {
        self.command = startable(self.command)?;
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let (mut child, tree) = ProcessTree::spawn(self.command, self.cleanup)?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Dialogue { input, output: BufReader::new(output), _tree: tree, _child: child })
    }

    /// Runs it to its end. Dropping the future ends it too. An error means that it could not start.
    pub async fn run(self) -> io::Result<Output> {
        self.run_copying([io::sink(); 2]).await
    }

    /// As `run`, and copies all of its stdout and stderr to these as they arrive.
    pub async fn run_copying(self, [out, err]: [impl Write; 2]) -> io::Result<Output> {
        let Self { mut command, input, held, deadline, cap, streams, cleanup } = self;
        let started = Instant::now();
        let program = command.as_std().get_program().to_owned();
        command = startable(command)?;
        let no_input = held.map_or_else(Stdio::null, Stdio::from);
        command.stdin(if input.is_some() { Stdio::piped() } else { no_input });
        let merged = connect(&mut command, streams)?;
        let (mut child, tree) = ProcessTree::spawn(command, cleanup)?;

        let mut stdout = Captured::default();
        let mut stderr = Captured::default();
        let stdin_pipe = child.stdin.take();
        let stdout_pipe = merged.or(child.stdout.take());
        let stderr_pipe = child.stderr.take();
        let exit = {
            let feed = async {
                if let (Some(mut pipe), Some(bytes)) = (stdin_pipe, input) {
                    // A broken pipe only means that the process had read all it wanted.
                    let _ = pipe.write_all(&bytes).await;
                }
            };
            let mut transfer = pin!(async {
                tokio::join!(
                    feed,
                    stdout.fill(stdout_pipe, cap, out),
                    stderr.fill(stderr_pipe, cap, err)
                );
            });
            let mut ended = pin!(wait_and_end(&mut child, tree, deadline));
            tokio::select! {
                () = &mut transfer => ended.await?,
                exit = &mut ended => {
                    // A process that got away may hold the pipe open for ever.
                    let _ = timeout(GRACE, transfer).await;
                    exit?
                }
            }
        };
        let elapsed = started.elapsed();
        tracing::debug!(?program, %exit, ?elapsed, "process ended");
        Ok(Output { exit, stdout: stdout.trimmed(cap), stderr: stderr.trimmed(cap), elapsed })
    }
}

/// Unix finds a program and its interpreter by itself. Windows has to be told.
fn startable(command: Command) -> io::Result<Command> {
    #[cfg(windows)]
    let command = windows_launch::command_for(command.as_std())?.into();
    Ok(command)
}

/// Sets up the output streams, and returns the reading end where they share a pipe.
fn connect(command: &mut Command, streams: Streams) -> io::Result<Option<ChildStdout>> {
    match streams {
        Streams::Separate => command.stdout(Stdio::piped()).stderr(Stdio::piped()),
        Streams::Merged => {
            let (reader, writer) = io::pipe()?;
            command.stdout(writer.try_clone()?).stderr(writer);
            return ChildStdout::from_std(tree::Handle::from(reader).into()).map(Some);
        }
    };
    Ok(None)
}

/// Waits for the leader or the deadline, then ends everything that the leader started.
async fn wait_and_end(
    child: &mut Child,
    tree: ProcessTree,
    deadline: Option<Duration>,
) -> io::Result<Exit> {
    let status = match deadline {
        Some(deadline) => timeout(deadline, child.wait()).await.ok(),
        None => Some(child.wait().await),
    };
    let exit = match status {
        Some(status) => status?.code().map_or(Exit::Killed, Exit::Code),
        None => {
            tree.terminate();
            let _ = timeout(GRACE, child.wait()).await;
            Exit::TimedOut
        }
    };
    tree.end().await;
    Ok(exit)
}
