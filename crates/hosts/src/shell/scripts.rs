//! Follows a command into the git alias, shell script, package script or make recipe that it runs, to find a push.
//!
//! Only a push that is sure to be reached counts: `./dev.sh test` must not be denied for what `./dev.sh ship` does.

use std::path::Path;

use donegate_shell::{Operator, Simple};
use serde_json::Value;

use super::push::{GitCall, Pushes};
use super::{SHELLS, WRAPPERS, aliases, program};

const MAX_FILE_BYTES: u64 = 256 << 10;
/// Scripts, aliases and targets that one command may lead to.
const MAX_STEPS: usize = 32;
const MAKEFILES: &[&str] = &["GNUmakefile", "makefile", "Makefile"];

pub(super) struct Scripts<'a> {
    pushes: &'a mut Pushes,
    home: Option<&'a Path>,
    steps_left: usize,
}

/// A regular file that is small enough to be a script.
pub(super) fn read(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_FILE_BYTES)?;
    let text = std::fs::read_to_string(path).ok()?;
    Some(text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n"))
}

impl<'a> Scripts<'a> {
    pub fn new(pushes: &'a mut Pushes, home: Option<&'a Path>) -> Self {
        Self { pushes, home, steps_left: MAX_STEPS }
    }

    pub fn git(&mut self, call: &GitCall<'_>, folder: &Path) {
        let Some(meaning) = aliases::meaning(call, folder, self.home) else {
            return self.pushes.git(call);
        };
        let line = meaning.strip_prefix('!').map_or_else(|| format!("git {meaning}"), Into::into);
        // The usual way to give an alias arguments is `!f() { …; }; f`.
        let body = line.split_once("() {").and_then(|(_, rest)| rest.rsplit_once('}'));
        match body {
            Some((body, _)) => self.script(body, &[], folder),
            None => self.script(&line, call.arguments, folder),
        }
    }

    pub fn command(&mut self, words: &[String], folder: &Path) {
        let Some((first, arguments)) = words.split_first() else { return };
        let mut operands = arguments.iter().filter(|word| !word.starts_with('-'));
        let has = |flags: &[&str]| arguments.iter().any(|word| flags.contains(&word.as_str()));
        let name = program(first);
        match name.as_str() {
            // With `-C`, it is another repository's.
            "git" if !has(&["-C"]) => self.git(&GitCall::of(arguments), folder),
            "gh" => self.pushes.gh(arguments),
            _ if has(&["--dry-run", "--help"]) => {}
            "npm" | "pnpm" | "yarn" | "bun" => {
                if let Some(script) =
                    operands.find(|word| !["run", "run-script"].contains(&word.as_str()))
                {
                    self.package_script(script, folder);
                }
            }
            "make" if !has(&["-n", "-C", "-f"]) => {
                let makefile = MAKEFILES.iter().find_map(|name| read(&folder.join(name)));
                let makefile = makefile.unwrap_or_default().replace("\\\n", " ");
                operands.for_each(|target| self.target(&makefile, target, folder));
            }
            name if WRAPPERS.contains(&name) => {
                let is_program = |word: &String| {
                    word.starts_with(|c: char| c.is_alphabetic() || "./".contains(c))
                        && !word.contains('=')
                };
                if let Some(at) = arguments.iter().position(is_program).filter(|_| self.step()) {
                    self.command(&arguments[at..], folder);
                }
            }
            name if SHELLS.contains(&name) || ["source", "."].contains(&name) => {
                let file = operands.next().filter(|_| !has(&["-n"]));
                if let Some(text) = file.and_then(|file| read(&folder.join(file))) {
                    self.script(&text, &[], folder);
                }
            }
            _ if first.contains('/') => {
                let is_shell = |text: &String| {
                    let line = text.lines().next().unwrap_or_default();
                    !line.starts_with("#!")
                        || line.split(' ').any(|word| SHELLS.contains(&&*program(word)))
                };
                if let Some(text) = read(&folder.join(first)).filter(is_shell) {
                    self.script(&text, &[], folder);
                }
            }
            _ => {}
        }
    }

    fn step(&mut self) -> bool {
        let is_left = self.steps_left > 0;
        self.steps_left -= usize::from(is_left);
        is_left
    }

    /// `arguments` go to its last command.
    fn script(&mut self, text: &str, arguments: &[String], folder: &Path) {
        if !self.step() {
            return;
        }
        let mut commands = donegate_shell::commands(text, 0).unwrap_or_default();
        if let Some(last) = commands.last_mut() {
            last.words.extend_from_slice(arguments);
        }
        let mut open_blocks = 0usize;
        let mut is_guarded = false;
        let mut previous: Option<&Simple> = None;
        for command in &commands {
            let (prefixes, words) = command.split_prefixes();
            let first = words.first().map_or("", String::as_str);
            let own = if first == "function" { words } else { &words[..words.len().min(1)] };
            for word in prefixes.iter().chain(own) {
                match word.as_str() {
                    "if" | "case" | "{" => open_blocks += 1,
                    "fi" | "esac" | "}" => open_blocks = open_blocks.saturating_sub(1),
                    _ => {}
                }
            }
            // `cd "$(dirname "$0")"` stays in the project, and any other may lead to a test's own repository.
            let stays = previous.is_some_and(|inner| {
                inner.is_substituted
                    && inner.words.iter().any(|word| word == "dirname" || word == "rev-parse")
            });
            if ["cd", "pushd"].contains(&first) && !stays {
                return;
            }
            if open_blocks == 0 && !is_guarded {
                self.command(words, folder);
            }
            is_guarded = match command.then {
                Operator::And => is_guarded || ["[", "[[", "test"].contains(&first),
                Operator::Or => true,
                _ => false,
            };
            previous = Some(command);
        }
    }

    fn package_script(&mut self, name: &str, folder: &Path) {
        let Some(text) = read(&folder.join("package.json")) else { return };
        let package: Value = serde_json::from_str(&text).unwrap_or_default();
        for prefix in ["pre", "", "post"] {
            if let Some(script) = package["scripts"][format!("{prefix}{name}")].as_str() {
                self.script(script, &[], folder);
            }
        }
    }

    fn target(&mut self, makefile: &str, target: &str, folder: &Path) {
        let mut lines = makefile.lines();
        let rule = lines.find_map(|line| {
            let (names, rest) = line.split_once(':').filter(|_| !line.starts_with(['\t', '#']))?;
            (!rest.contains('=') && names.split_whitespace().any(|name| name == target))
                .then_some(rest)
        });
        let Some(rule) = rule.filter(|_| self.step()) else { return };
        let rule = rule.split('#').next().unwrap_or_default();
        let (prerequisites, inline) = rule.split_once(';').unwrap_or((rule, ""));
        prerequisites.split_whitespace().for_each(|name| self.target(makefile, name, folder));
        let recipe = lines.take_while(|line| line.is_empty() || line.starts_with(['\t', '#']));
        let recipe = [inline].into_iter().chain(recipe);
        let steps: Vec<&str> =
            recipe.map(|line| line.trim_start_matches(['\t', ' ', '@', '-', '+'])).collect();
        self.script(&steps.join("\n").replace("$(MAKE)", "make"), &[], folder);
    }
}
