//! The command line of a hook.
//!
//! Its file is committed, so one line must serve every shell that a host may give it to. Without the program it must
//! still exit 0: Gemini CLI reads 127 as a block, and Copilot reads any failure as a denial.

use std::path::Path;

use crate::host::Setup;

/// It has no character that `cmd` or a POSIX shell would act on.
const ABSENT: &str = "donegate is not on the PATH, so this turn was not checked. Install it.";
/// Hosts that follow the agent's `cd` name the project's root in this. The others run hooks there.
const ROOT: &str = "CLAUDE_PROJECT_DIR";

/// What runs a host's hooks. Off Windows it is always a POSIX shell.
#[derive(Clone, Copy)]
pub(crate) enum Shells {
    PosixOrPowerShell,
    PosixOrCmd,
}

/// A copy of the program that a project's package manager installs, and that is not on the host's PATH.
#[derive(Clone, Copy)]
pub(crate) struct OwnCopy {
    unix: &'static str,
    windows: &'static str,
}

/// `node_modules/.bin` may hold a launcher that starts Node.js, so the package's own folder is named.
const OWN_COPIES: [OwnCopy; 2] = [
    OwnCopy {
        unix: "node_modules/donegate/bin/donegate",
        windows: "node_modules/donegate/bin/donegate.exe",
    },
    OwnCopy { unix: ".venv/bin/donegate", windows: ".venv/Scripts/donegate.exe" },
];

impl OwnCopy {
    pub fn find(root: &Path) -> Option<Self> {
        OWN_COPIES
            .into_iter()
            .find(|copy| copy.paths().iter().any(|path| root.join(path).is_file()))
    }

    pub fn is_in(self, line: &str) -> bool {
        line.contains(self.unix)
    }

    /// Git Bash is a POSIX shell on Windows.
    fn paths(self) -> [&'static str; 2] {
        [self.unix, self.windows]
    }
}

pub(crate) fn line(host: &Setup, event: &str, own: Option<OwnCopy>) -> String {
    let arguments = format!("hook {}", host.name);
    let notice = (event == host.stop_event).then_some(ABSENT);
    match host.shells {
        Shells::PosixOrPowerShell => {
            let absent = notice.map_or("{}".into(), |words| (host.notice)(words).to_string());
            for_powershell_too(&arguments, &absent, own)
        }
        Shells::PosixOrCmd => for_cmd_too(&arguments, notice.unwrap_or("{}"), own),
    }
}

/// Windows PowerShell has no `||`, so each shell gets its own code, which the other takes for a string.
///
/// `\''` opens a string only in a POSIX shell, and `'\'` closes it. `set` is harmless in both: it makes `absent` a
/// variable in PowerShell and `$2` in the other. Cursor pipes the payload into the first command on Windows, where
/// `piped` keeps it, and elsewhere appends it as a here-document to the last, which is `eval`.
fn for_powershell_too(arguments: &str, absent: &str, own: Option<OwnCopy>) -> String {
    let alias = own.map_or(String::new(), |own| {
        let path = format!("[IO.Path]::Combine('' + (gc env:{ROOT} -ea 0), '{}')", own.windows);
        format!("if (!(gcm donegate -ea 0)) {{ sal donegate ({path}) }}; ")
    });
    let call = format!("donegate {arguments}");
    let powershell = format!(
        "try {{ {alias}if ($piped) {{ $piped | {call} }} else {{ {call} }} }} catch {{ $absent }}; exit 0"
    );
    // A copy may be another system's, so its failure must not end the shell, as it would after `exec`.
    let copies = own.into_iter().flat_map(OwnCopy::paths);
    let copies: String = copies
        .map(|path| format!(r#""${{{ROOT}:-.}}"/{path} {arguments} 2>/dev/null || "#))
        .collect();
    let posix = format!(r#"command -v donegate >/dev/null && exec {call} || {copies}echo "$2""#);
    format!(r"set piped; set absent '{absent}' -Description \''; {powershell}; '\'; eval '{posix}'")
}

/// The two share `||`, and no way to quote or to silence a command. In `cmd`, `echo` may keep a failure's status.
fn for_cmd_too(arguments: &str, absent: &str, own: Option<OwnCopy>) -> String {
    let copies = own.into_iter().flat_map(|own| [own.unix.into(), own.windows.replace('/', "\\")]);
    let programs = ["donegate".to_owned()].into_iter().chain(copies);
    let calls: String = programs.map(|program| format!("{program} {arguments} || ")).collect();
    format!("{calls}echo {absent} && exit 0")
}

/// What a hook's line should be instead, if anything. One that a person wrote keeps its commands.
pub(crate) fn renewed(
    host: &Setup,
    event: &str,
    old: &str,
    own: Option<OwnCopy>,
) -> Option<String> {
    let posix_only =
        format!("command -v donegate >/dev/null && exec donegate hook {} || ", host.name);
    let is_older = old.trim_start_matches("{ ").starts_with(&posix_only);
    let mut forms = [None].into_iter().chain(OWN_COPIES.map(Some));
    let is_current = forms.any(|form| old == line(host, event, form));
    // A teammate who has not installed the project's packages must not take the copy out of the line.
    if is_older || (is_current && own.is_some_and(|own| !own.is_in(old))) {
        return Some(line(host, event, own));
    }
    // Of a list, only the last command reads the here-document that Cursor appends to Claude Code's hooks.
    let is_list = old.contains("||") && !old.starts_with('{') && !old.contains('#');
    (!is_current && is_list && crate::hosts::has_guests(host))
        .then(|| format!("{{ {}; }}", old.trim_end_matches([' ', ';'])))
}
