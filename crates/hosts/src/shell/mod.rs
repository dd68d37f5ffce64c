//! What a shell line would do, as far as its words tell. This stops slips and shortcuts, not a determined program.

mod aliases;
mod push;
mod scripts;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use donegate_domain::actor::Action;
use donegate_domain::conversation::{Push, Reach, ToolUse};
use donegate_domain::file_name::folded;
use donegate_shell::{TooDeep, is_assignment};

use crate::hosts::setups;
use crate::paths::{MAX_FOLDER_BYTES, disables_hooks, resolve};
use crate::places::{Places, path_in};
use push::{GitCall, Pushes};
use scripts::Scripts;

/// A longer line is not parsed. Hosts cannot pass one as an argument either.
const MAX_BYTES: usize = 1 << 20;
/// Bytes that one line may make us go through. Each nested here-document is read twice, which doubles at every level.
const MAX_WORK: usize = 4 * MAX_BYTES;
/// Commands of one line that are followed into their scripts.
const MAX_FOLLOWED: usize = 64;
/// Programs that run a command given among their arguments.
const WRAPPERS: &[&str] = &[
    "builtin", "command", "direnv", "doas", "env", "exec", "flock", "ionice", "mise", "nice",
    "nohup", "setsid", "stdbuf", "sudo", "time", "timeout", "unbuffer", "watch", "xargs",
];
/// Programs that run donegate where it is a project's own dependency.
const PACKAGE_RUNNERS: &[&str] =
    &["bun", "bunx", "npm", "npx", "pipx", "pnpm", "poetry", "uv", "uvx", "yarn"];
const SHELLS: &[&str] = &["ash", "bash", "dash", "fish", "ksh", "sh", "zsh"];
const READERS: &[&str] = &[
    "[", "basename", "cat", "cmp", "cut", "date", "diff", "dirname", "du", "echo", "false", "file",
    "grep", "head", "jq", "ls", "nl", "printf", "pwd", "realpath", "rg", "sleep", "stat", "tail",
    "test", "tr", "true", "wc", "which",
];
/// Programs that are run to change the files that they name.
const EDITORS: &[&str] = &["apply_patch", "cp", "mv", "patch", "perl", "sed"];
const GIT_READERS: &[&str] =
    &["blame", "diff", "grep", "log", "ls-files", "rev-parse", "shortlog", "show", "status"];
/// donegate's commands that write nothing to the worktree, except through the checks.
pub(crate) const GATE_CALLS: &[&str] = &["check", "log", "record", "review", "scan", "status"];

/// Where a line runs.
pub(crate) struct Start<'a> {
    /// The conversation's folder.
    pub folder: &'a Path,
    /// The folder that the call asks for, if any.
    pub subfolder: &'a str,
    /// What `~` means.
    pub home: Option<&'a Path>,
}

pub(crate) fn read(line: &str, start: &Start<'_>) -> ToolUse {
    let mut reading = Reading {
        tool: ToolUse { reach: Reach::Reads, ..ToolUse::default() },
        folder: start.folder.to_owned(),
        home: start.home,
        places: Places::default(),
        pushes: Pushes::default(),
        work_left: MAX_WORK,
        scripts_left: MAX_FOLLOWED,
        sets_variable: false,
    };
    if !start.subfolder.is_empty() {
        reading.folder = reading.enter(start.folder, start.subfolder);
    }
    let is_read = line.len() <= MAX_BYTES && reading.line(line, 0).is_ok();
    reading.tool.push = reading.pushes.into_push();
    if !is_read {
        reading.tool.reach = Reach::Runs;
        reading.tool.is_opaque = line.contains("donegate");
        if line.contains("git push") || line.contains("gh pr create") {
            reading.tool.push.get_or_insert_with(Push::default).commits_first = true;
        }
    }
    if reading.tool.only_calls_gate {
        // With `PYTEST_ADDOPTS=… donegate check`, the checks are not those that the review would run.
        reading.tool.only_calls_gate = reading.tool.reach == Reach::Reads && !reading.sets_variable;
        reading.tool.reach = Reach::Runs;
    }
    reading.tool.disables_hooks = disables_hooks(&reading.tool.paths, line);
    if reading.tool.may_write() {
        reading.tool.places = reading.places.into_list();
    }
    reading.tool
}

struct Reading<'a> {
    tool: ToolUse,
    /// Follows `cd`.
    folder: PathBuf,
    home: Option<&'a Path>,
    places: Places,
    pushes: Pushes,
    work_left: usize,
    scripts_left: usize,
    sets_variable: bool,
}

fn bounded(folder: PathBuf) -> PathBuf {
    if folder.as_os_str().len() > MAX_FOLDER_BYTES { "/".into() } else { folder }
}

/// On macOS and Windows a program starts under its name in any letter case.
fn program(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
    name.trim_end_matches(".exe").trim_end_matches(".cmd").to_owned()
}

impl Reading<'_> {
    fn spend(&mut self, bytes: usize) -> Result<(), TooDeep> {
        self.work_left = self.work_left.checked_sub(bytes).ok_or(TooDeep)?;
        Ok(())
    }

    fn line(&mut self, line: &str, depth: usize) -> Result<(), TooDeep> {
        self.spend(line.len())?;
        for command in donegate_shell::commands(line, depth)? {
            self.spend(self.folder.as_os_str().len() * (1 + command.outputs.len()))?;
            for output in command.outputs.iter().filter(|output| !output.starts_with("/dev/")) {
                self.may_write(std::slice::from_ref(output));
                // A commit's message or a log usually goes to an absolute path.
                self.pushes.has_edited |= !output.starts_with(['/', '$', '~']);
            }
            let (prefixes, words) = command.split_prefixes();
            self.sets_variable |= prefixes.iter().any(|word| is_assignment(word));
            self.tool.exports |= depth == 0 && exports(words);
            self.command(words, command.input.as_deref(), depth)?;
        }
        Ok(())
    }

    fn command(
        &mut self,
        words: &[String],
        input: Option<&str>,
        depth: usize,
    ) -> Result<(), TooDeep> {
        let Some((first, arguments)) = words.split_first() else { return Ok(()) };
        let has = |wanted: &dyn Fn(&str) -> bool| arguments.iter().any(|argument| wanted(argument));
        match program(first).as_str() {
            "donegate" => self.donegate(arguments),
            "cd" | "pushd" => {
                let from = std::mem::take(&mut self.folder);
                self.folder = self.enter(&from, arguments.last().map_or("~", String::as_str));
            }
            "eval" => self.line(&arguments.join(" "), depth + 1)?,
            name if SHELLS.contains(&name) => {
                let takes_line = |flag: &String| {
                    flag.starts_with('-') && !flag.starts_with("--") && flag.contains('c')
                };
                let mut after_flag = arguments.iter().skip_while(|flag| !takes_line(flag));
                match after_flag.find(|word| !word.starts_with('-')).map(String::as_str).or(input) {
                    Some(line) => self.line(line, depth + 1)?,
                    None => self.start(words),
                }
            }
            name if WRAPPERS.contains(&name) => {
                let is_known = |word: &String| {
                    let name = program(word);
                    let name = name.as_str();
                    !is_assignment(word)
                        && (["donegate", "gh", "git"].contains(&name)
                            || SHELLS.contains(&name)
                            || READERS.contains(&name))
                };
                // The wrapped program may be one before that, which has the known name as an argument.
                self.tool.reach = Reach::Runs;
                match arguments.iter().position(is_known) {
                    Some(wrapped) => self.command(&arguments[wrapped..], input, depth + 1)?,
                    None => self.start(words),
                }
            }
            // Their arguments are often messages, which may well speak of the gate's state.
            "git" => self.git(&GitCall::of(arguments))?,
            "gh" => {
                self.tool.reach = Reach::Runs;
                self.pushes.gh(arguments);
            }
            "find"
                if !has(&|flag| {
                    ["-delete", "-exec", "-fls", "-fprint", "-ok"]
                        .iter()
                        .any(|acts| flag.starts_with(acts))
                }) => {}
            "sed" if is_printing_lines(arguments) => {}
            name if READERS.contains(&name) => {}
            name if PACKAGE_RUNNERS.contains(&name) && has(&|word| program(word) == "donegate") => {
                self.tool.reach = Reach::Runs;
                let mut after = arguments.splitn(2, |word| program(word) == "donegate");
                self.donegate(after.nth(1).unwrap_or_default());
            }
            name => {
                self.pushes.has_edited |= EDITORS.contains(&name);
                self.start(words);
            }
        }
        Ok(())
    }

    fn git(&mut self, call: &GitCall<'_>) -> Result<(), TooDeep> {
        let reads = GIT_READERS.contains(&call.subcommand)
            && !call.options.iter().any(|option| option == "-c" || option.starts_with("--config"))
            && !call.arguments.iter().any(|flag| flag.starts_with("--output"));
        if reads {
            return Ok(());
        }
        self.tool.reach = Reach::Runs;
        let mut folder = self.folder.clone();
        for next in call.folders() {
            self.spend(folder.as_os_str().len())?;
            folder = self.enter(&folder, next);
        }
        let trees = call.options.iter().filter(|option| option.starts_with("--work-tree="));
        self.name_places(&folder, trees.chain(call.arguments));
        Scripts::new(&mut self.pushes, self.home).git(call, &folder);
        Ok(())
    }

    /// Any other program, which may be a script of the project's.
    fn start(&mut self, words: &[String]) {
        self.may_write(&words[1..]);
        if self.scripts_left > 0 {
            self.scripts_left -= 1;
            Scripts::new(&mut self.pushes, self.home).command(words, &self.folder);
        }
    }

    /// The folder that `cd to` leads to.
    fn enter(&mut self, from: &Path, to: &str) -> PathBuf {
        let folder = bounded(resolve(from, &self.with_home(to)).into());
        self.places.enter(&folder);
        folder
    }

    fn with_home<'w>(&self, word: &'w str) -> Cow<'w, str> {
        let within =
            word.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']));
        match self.home.zip(within) {
            Some((home, within)) => format!("{}{within}", home.display()).into(),
            None => word.into(),
        }
    }

    fn name_places<'w>(&mut self, folder: &Path, words: impl IntoIterator<Item = &'w String>) {
        for path in words.into_iter().filter_map(|word| path_in(word)) {
            let path = self.with_home(path);
            self.places.name(folder, &path);
        }
    }

    fn may_write(&mut self, words: &[String]) {
        self.tool.reach = Reach::Runs;
        self.name_places(&self.folder.clone(), words);
        let is_near_state = |text: &str| {
            let text = folded(text);
            text.contains(".git") || setups().any(|host| text.contains(host.folder()))
        };
        let is_inside = is_near_state(&self.folder.to_string_lossy());
        let telling = words.iter().filter(|word| is_inside || is_near_state(word)).take(1_000);
        let room = 10_000usize.saturating_sub(self.tool.paths.len());
        self.tool.paths.extend(telling.take(room).map(|word| resolve(&self.folder, word)));
    }

    fn donegate(&mut self, arguments: &[String]) {
        let mut plain = Vec::new();
        let mut flags = Vec::new();
        let mut arguments = arguments.iter().map(String::as_str).take_while(|word| *word != "--");
        while let Some(word) = arguments.next() {
            match word {
                "--store" | "--reason" => drop(arguments.next()),
                flag if flag.starts_with('-') => flags.push(flag),
                word => plain.push(word),
            }
        }
        if plain.first().is_some_and(|command| GATE_CALLS.contains(command)) {
            self.tool.only_calls_gate = true;
        } else {
            self.tool.reach = Reach::Runs;
        }
        // An action's name is its subcommands, then any flag that makes it that action.
        let is_meant = |action: &&Action| {
            let mut parts = action.as_str().split(' ').enumerate();
            parts.all(|(index, part)| plain.get(index) == Some(&part) || flags.contains(&part))
        };
        match plain.as_slice() {
            _ if flags.iter().any(|flag| ["--help", "-h"].contains(flag)) => {}
            ["review" | "record", ..] if flags.contains(&"--dry-run") => {}
            ["resume", ..] => self.tool.actions.push(Action::Pause),
            // Whether it has started decides. With no id, or with work to settle, it is meant to have.
            ["task", "drop", id, ..]
                if !flags.contains(&"--keep") && !flags.contains(&"--revert") =>
            {
                self.tool.drops.push((*id).into());
            }
            _ => self.tool.actions.extend(Action::ALL.iter().filter(is_meant)),
        }
    }
}

/// Whether a command changes the variables that later ones get. Entering a Python environment steers no test.
fn exports(words: &[String]) -> bool {
    match words.first().map(String::as_str) {
        Some("export" | "unset" | "declare" | "typeset") => true,
        Some("source" | ".") => !words.last().is_some_and(|file| file.ends_with("/activate")),
        _ => false,
    }
}

/// `sed -n 1,80p FILE`, the way that some agents read every file.
fn is_printing_lines(arguments: &[String]) -> bool {
    matches!(arguments, [quiet, script, files @ ..] if quiet == "-n"
        && script.chars().all(|c| c.is_ascii_digit() || ",$p;".contains(c))
        && !files.iter().any(|file| file.starts_with('-')))
}

#[cfg(test)]
mod tests;
