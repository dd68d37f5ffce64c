//! Which tool calls an agent may make.

use super::Reach;
use crate::actor::{Action, Actor};
use crate::{Error, Result, TaskId};

/// Ids named in one spawn beyond this many are not looked up.
const MAX_NAMED_TASKS: usize = 32;
const MIN_ID_CHARS: usize = 6;

/// What a tool call would do, as far as the gate cares.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ToolUse {
    /// What it can do to the worktree.
    pub reach: Reach,
    /// The paths that it may write, with `/` between folders.
    pub paths: Vec<String>,
    /// The donegate commands that it runs.
    pub actions: Vec<Action>,
    /// The tasks that it drops, by id or prefix.
    pub drops: Vec<String>,
    /// The work that it gives a subagent.
    pub spawn: Option<Spawn>,
    /// The commits that it sends to a remote.
    pub push: Option<Push>,
    /// The absolute paths that it names or enters, if it may write. They tell of work in another worktree.
    pub places: Vec<std::path::PathBuf>,
    /// Apart from reading, it only has donegate run the checks or say how things stand.
    pub only_calls_gate: bool,
    /// It changes the variables of the agent's shell, which some hosts keep for later calls.
    pub exports: bool,
    /// It writes the setting that turns all hooks off.
    pub disables_hooks: bool,
    /// It names donegate, and nests too deep to tell what it runs.
    pub is_opaque: bool,
    /// None where the host does not say whether a subagent made the call.
    pub by_subagent: Option<bool>,
}

/// A `git push` or a new pull request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Push {
    /// The local revisions that it sends. None means HEAD.
    pub sources: Vec<String>,
    /// The same line first makes a commit, so what is sent is still in the worktree.
    pub commits_first: bool,
    /// Before that commit, it edits files. What is sent does not exist yet.
    pub edits_first: bool,
}

/// Starts a subagent, or gives one more work.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spawn {
    /// Its name and instructions.
    pub text: String,
}

impl ToolUse {
    /// Whether the call itself can change a file. A subagent's own calls are reported one by one.
    pub fn may_write(&self) -> bool {
        self.reach != Reach::Reads && !self.only_calls_gate && self.spawn.is_none()
    }

    /// Everything that can be ruled on without the store.
    pub fn check(&self, actor: Actor) -> Result<()> {
        self.actions.iter().try_for_each(|action| actor.may(*action))?;
        if self.disables_hooks {
            return Err(Error::refused("an agent may not turn the hooks off")
                .next("ask the user to change that setting"));
        }
        if self.is_opaque {
            return Err(Error::refused(
                "this command nests too deep to tell what it asks of donegate",
            )
            .next("run donegate in a plain command of its own"));
        }
        if self.paths.iter().any(|path| is_gate_state(path)) {
            return Err(Error::refused("an agent may not write to the gate's own state")
                .next("read it with `donegate status` or `donegate log`"));
        }
        Ok(())
    }
}

/// Whether text holds a path into `.git/donegate`, or into that folder of a linked worktree.
fn is_gate_state(path: &str) -> bool {
    let path = crate::file_name::folded(path);
    path.split(".git/").skip(1).any(|inside| {
        let of_worktree = inside.strip_prefix("worktrees/").and_then(|rest| rest.split_once('/'));
        let rest = of_worktree.map_or(inside, |(_, rest)| rest).strip_prefix("donegate");
        rest.is_some_and(|rest| {
            !rest.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c))
        })
    })
}

impl Spawn {
    /// The words that could be a task's id, or the start of one.
    pub fn named_tasks(&self) -> Vec<&str> {
        let mut ids = Vec::new();
        for word in self.text.split(|c: char| !c.is_ascii_alphanumeric()) {
            let fits = (MIN_ID_CHARS..=TaskId::DIGITS).contains(&word.len())
                && word.bytes().all(|byte| byte.is_ascii_hexdigit());
            if fits && ids.len() < MAX_NAMED_TASKS && !ids.contains(&word) {
                ids.push(word);
            }
        }
        ids
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gates_state_is_told_from_its_namesakes() {
        for path in
            ["/p/.git/donegate", "/p/.GIT/donegate/store.db", "/p/.git/worktrees/w/donegate/id"]
        {
            assert!(is_gate_state(path), "{path}");
        }
        for path in [
            "/p/donegate.toml",
            "/donegate/.git/config",
            "/p/.git/donegate-notes",
            "/p/.github/donegate",
        ] {
            assert!(!is_gate_state(path), "{path}");
        }
    }

    #[test]
    fn a_spawn_names_each_id_once() {
        let spawn = Spawn { text: "task_1a2b3c4d: do 1a2b3c4d, add a cafe, not 1a2b3c4dx".into() };
        assert_eq!(spawn.named_tasks(), ["1a2b3c4d"]);
    }
}
