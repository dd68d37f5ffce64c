//! The half of `init` that sets up the agent hosts.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use donegate_domain::actor::Action;
use donegate_domain::policy::{FILE, Policy};
use donegate_domain::{Error, Result};
use donegate_git::GitWorkspace;
use donegate_hosts::{Plan, Scope, Setup, setup_named, setups};
use donegate_ports::Worktree;
use donegate_services::LocalTrial;
use serde::Serialize;

use super::Global;
use crate::exit::Exit;
use crate::output::setup::{SetUp, heading};
use crate::wiring;

#[derive(Args)]
#[command(next_help_heading = "Agent hosts")]
pub struct HostFlags {
    /// A host to gate; may be repeated. By default, each that this project or machine uses
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(setups().map(|host| host.name)).try_map(|word| setup_named(&word)))]
    hosts: Vec<&'static Setup>,
    /// Take the hooks, the skill and the reviewer's definition out again, as a person
    #[arg(long, conflicts_with_all = ["check", "kind"])]
    pub remove: bool,
}

#[derive(Serialize)]
struct Removed {
    hosts: Vec<Plan>,
}

impl HostFlags {
    fn chosen(
        &self,
        by_default: impl Fn(&'static Setup) -> bool,
    ) -> impl Iterator<Item = &'static Setup> {
        setups().filter(move |host| match self.hosts.as_slice() {
            [] => by_default(host),
            named => named.iter().any(|named| named.name == host.name),
        })
    }

    /// Fails on a settings file that cannot be used, with nothing written.
    pub async fn plan(
        &self,
        workspace: &GitWorkspace,
        policy: &Policy,
        scope: Scope,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Plan>> {
        let hosts: Vec<_> = self.chosen(|host| wiring::site(workspace).uses(host)).collect();
        let mut plans = Vec::new();
        for host in hosts {
            let file = host.own_settings_file();
            if scope == Scope::Local && workspace.tracks(file).await? {
                let cause = format!("{} reads its hooks from {file}, which git tracks", host.title);
                if !self.hosts.is_empty() {
                    return Err(Error::usage(cause).next("run `donegate init` without --local"));
                }
                notes.push(format!("{cause}, so a local trial cannot gate it."));
            } else {
                plans.push(wiring::site(workspace).plan_install(host, policy, scope)?);
            }
        }
        Ok(plans)
    }

    pub async fn install(
        &self,
        policy: &Policy,
        scope: Scope,
        trial: &LocalTrial,
        notes: &mut Vec<String>,
    ) -> Result<Vec<SetUp>> {
        let workspace = wiring::workspace()?;
        let plans = self.plan(&workspace, policy, scope, notes).await?;
        for plan in &plans {
            if let Some(own) = plan.host.local_settings_file {
                workspace.ignore(&workspace.root().join(own), &[""])?;
            }
            wiring::site(&workspace).apply(plan)?;
            notes.extend((plan.host.advice)(policy).map(str::to_owned));
        }
        if scope == Scope::Local {
            let files = plans.iter().flat_map(|plan| &plan.files).map(|file| file.path.clone());
            let files: Vec<String> = files.collect();
            workspace.hide_trial_files(&files)?;
            trial.guard(files)?;
        }
        if plans.is_empty() {
            notes.push(
                "No agent host was found, so no hook is set up: name one with --host.".into(),
            );
        } else if let Err(error) = wiring::site(&workspace).program() {
            notes.push(format!("{error}: {}.", error.next.as_deref().unwrap_or_default()));
        }
        Ok(plans.into_iter().map(|plan| SetUp { next: plan.host.trust_step, plan }).collect())
    }

    pub fn take_out(&self, global: &Global) -> Result<Exit> {
        wiring::actor().may(Action::RemoveGate)?;
        let workspace = wiring::workspace()?;
        let site = wiring::site(&workspace);
        let mut hosts: Vec<Plan> =
            self.chosen(|_| true).map(|host| site.plan_removal(host)).collect::<Result<_>>()?;
        hosts.retain(|plan| !plan.files.is_empty());
        hosts.iter().try_for_each(|plan| site.apply(plan))?;
        Ok(global.show(&Removed { hosts }, |removed| {
            let lines =
                removed.hosts.iter().map(|plan| format!("{}\n", heading("Removed from", plan)));
            match lines.collect::<String>() {
                lines if lines.is_empty() => "No host has the gate's hooks.".into(),
                lines => format!("{lines}{FILE} and the history are kept."),
            }
        }))
    }
}
