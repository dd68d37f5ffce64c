//! Whether a host will really run the gate's hooks. None of them says when it does not.

use std::path::Path;

use donegate_domain::diagnosis::Diagnosis;
use donegate_domain::policy::Policy;
use donegate_domain::{Error, Result};

use crate::definitions::is_older_skill;
use crate::host::Setup;
use crate::hosts::setups;
use crate::line;
use crate::settings::{Settings, unmatched_tools};
use crate::site::Site;
use crate::trust::Trust;

impl Site<'_> {
    pub fn diagnose(&self, policy: Option<&Policy>) -> Vec<Diagnosis> {
        let (set_up, others): (Vec<_>, Vec<_>) = setups().partition(|host| self.is_set_up(host));
        let mut found = Vec::new();
        for host in &set_up {
            let name = format!("{} hooks", host.name);
            found.push(match (self.hooks(host, policy), self.outdated(host, policy)) {
                (Ok(_), Some(gap)) => {
                    Diagnosis::warning(name, Error::usage(gap).next(install(host)))
                }
                (hooks, _) => Diagnosis::of(name, hooks),
            });
            let trusted = match (host.trust)(self) {
                Ok(Trust::NotNeeded) => continue,
                Ok(Trust::Given) => Ok("trusted".into()),
                Ok(Trust::Lacking(cause)) => Err(Error::usage(cause).next(host.trust_step)),
                Err(error) => Err(error),
            };
            found.push(Diagnosis::of(format!("{} trust", host.name), trusted));
        }
        for host in others.into_iter().filter(|host| self.uses(host) && !set_up.is_empty()) {
            let ungated = Error::usage(format!("{} is in use here, and is not gated", host.title));
            found.push(Diagnosis::warning(
                format!("{} hooks", host.name),
                ungated.next(install(host)),
            ));
        }
        found.push(match set_up.is_empty() {
            true => {
                let off =
                    Error::usage("no agent host runs the gate, so only `donegate review` judges");
                let others: Vec<&str> = setups().skip(1).map(|host| host.name).collect();
                let first: String = setups().take(1).map(install).collect();
                Diagnosis::of(
                    "hooks",
                    Err(off.next(format!("{first}, or {}", others.join(" or ")))),
                )
            }
            false => Diagnosis::of("program", self.program()),
        });
        found
    }

    /// Where the hooks find the program. Their file is shared, so they name no folder outside the project.
    pub fn program(&self) -> Result<String> {
        if donegate_process::is_installed(Path::new("donegate")) {
            return Ok("donegate is on the PATH".into());
        }
        let absent = Error::usage("donegate is not on the PATH, so the hooks cannot run it");
        let Some(own) = self.own_copy() else {
            return Err(absent.next("add its folder to the PATH that the host starts with"));
        };
        let mut stops = setups().flat_map(|host| self.entries(host, host.stop_event));
        match stops.all(|entry| own.is_in(entry.line())) {
            true => Ok("the hooks run the project's own copy of donegate".into()),
            false => {
                Err(absent.next("run `donegate init`, which points them to the project's own copy"))
            }
        }
    }

    /// A settings file that cannot be read counts, so that its fault is reported.
    fn is_set_up(&self, host: &'static Setup) -> bool {
        let Ok(shared) = self.settings(host, host.settings_file) else { return true };
        let has_hook =
            |settings: Settings| host.all_events().any(|event| !settings.entries(event).is_empty());
        let local = self.settings(host, host.own_settings_file()).ok().flatten();
        shared.into_iter().chain(local).chain(self.user_settings(host)).any(has_hook)
    }

    /// What an earlier `init` left out. Such hooks still gate every stop.
    fn outdated(&self, host: &'static Setup, policy: Option<&Policy>) -> Option<&'static str> {
        let needed = policy.map(Policy::review_time).unwrap_or_default();
        let skill = self.workspace.read_file(host.skill_file).ok().flatten().unwrap_or_default();
        let has_older_line = |event| {
            // `init` does not write to the user's own settings, so only the project's are looked at.
            let files = host.settings_files().filter_map(|file| self.settings(host, file).ok()?);
            let mut entries = files.flat_map(|settings| settings.entries(event));
            entries.any(|entry| line::renewed(host, event, entry.line(), None).is_some())
        };
        if !unmatched_tools(host, &self.entries(host, host.after_tool.0)).is_empty() {
            Some(
                "the hooks are of an older version, and miss your answers in dialogs and the plans that you approve",
            )
        } else if self.tool_timeout(host).is_some_and(|timeout| timeout < needed) {
            Some("the before-tool hook's timeout is too short for the review before a push")
        } else if host.all_events().any(has_older_line) {
            Some("the hooks' command is of an older version, and does not work in every shell")
        } else {
            is_older_skill(&skill).then_some("the skill is of an older version")
        }
    }

    fn hooks(&self, host: &'static Setup, policy: Option<&Policy>) -> Result<String> {
        let mut all = Vec::new();
        for file in host.settings_files() {
            let bytes = self.workspace.read_file(file)?.unwrap_or_default();
            if !host.reads_byte_order_mark && bytes.first().is_some_and(|first| !first.is_ascii()) {
                return Err(Error::usage(format!("{file} starts with a byte order mark"))
                    .next(install(host)));
            }
            all.push((file, Settings::parse(host, file, &bytes)?));
        }
        all.extend(self.user_settings(host).map(|settings| ("your own settings", settings)));
        let switches = host.switch_files.iter().filter_map(|file| {
            Some((*file, Settings::value_of(host, &self.workspace.read_file(file).ok()??)))
        });
        for (file, settings) in
            all.iter().map(|(file, settings)| (*file, settings.value())).chain(switches)
        {
            if (host.disables_hooks)(&settings) {
                return Err(Error::usage(format!("hooks are turned off in {file}"))
                    .next("turn them on there"));
            }
        }
        let entries = |event: &str| {
            all.iter().flat_map(|(_, settings)| settings.entries(event)).collect::<Vec<_>>()
        };
        if let Some(event) = host.events.iter().find(|event| entries(event).is_empty()) {
            return Err(Error::usage(format!("the {event} hook is missing")).next(install(host)));
        }
        if entries(host.stop_event).iter().any(|entry| entry.handler["async"] == true) {
            return Err(Error::usage("the stop hook is `async`, so it cannot block")
                .next("remove that key"));
        }
        let timeout = self.stop_timeout(host).unwrap_or_default().as_secs();
        let needed = policy.map_or(0, |policy| policy.review_time().as_secs());
        if timeout < needed {
            let cause =
                format!("the stop hook's timeout is {timeout} s, and a review may take {needed} s");
            return Err(Error::usage(cause).next(install(host)));
        }
        if let Some((_, file)) = policy.and_then(|policy| host.reviewer_of(policy))
            && !self.defines_agent(host, &file)
        {
            return Err(Error::usage(format!("the reviewer's definition, {file}, is missing"))
                .next(install(host)));
        }
        Ok(format!("all there, with {timeout} s for a review"))
    }
}

fn install(host: &'static Setup) -> String {
    format!("run `donegate init --host {}`", host.name)
}
