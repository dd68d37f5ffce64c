//! Joins the services to the adapters. Nothing here connects or starts anything: each adapter waits until it is used.

pub mod advisors;
pub mod deliveries;
pub mod jobs;
mod lazy_store;
mod policy_reader;
pub mod store;
mod system;
mod whole_projects;

use std::path::PathBuf;
use std::sync::Arc;

use donegate_checks::{ShellChecks, Survey, Virtualenv};
use donegate_config::TomlPolicies;
use donegate_domain::policy::{Check, Kinds};
use donegate_domain::secrets::Secrets;
use donegate_domain::{Error, Result};
use donegate_git::GitWorkspace;
use donegate_local_state::{FolderState, SteadyClock};
use donegate_ports::{Detected, Environment, PolicyReader, Store, Worktree};
use donegate_services::{Ports, SharedState, Wired};

use self::lazy_store::LazyStore;
use crate::global::Global;
use crate::output::progress::Showing;

pub use self::system::{actor, variable};

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(|error| {
        Error::usage(format!("cannot find the current folder: {error}"))
            .next("change to a folder in the repository")
            .because(error)
    })
}

pub fn detect_checks(files: &[String], existing: &[Check]) -> Result<Detected> {
    let workspace = workspace()?;
    let has_virtualenv = virtualenv(&workspace).remembered().is_some();
    Ok(donegate_checks::detect(workspace.root(), &Survey { files, has_virtualenv, existing }))
}

pub fn virtualenv(workspace: &GitWorkspace) -> Virtualenv {
    Virtualenv::new(&workspace.shared_dir())
}

pub fn policies() -> TomlPolicies {
    let kinds = Kinds {
        advisors: advisors::kinds(),
        needing_model: donegate_http_advisor::KINDS.to_vec(),
        notifiers: donegate_notifiers::KINDS.to_vec(),
    };
    TomlPolicies::new(kinds, advisors::OPTIONS.concat())
}

pub fn ports(global: &Global) -> Result<Ports> {
    let workspace = workspace()?;
    Ok(assemble(store::chosen(global, &workspace)?, workspace))
}

pub fn wire<UseCase: Wired>(global: &Global) -> Result<UseCase> {
    Ok(UseCase::wire(&ports(global)?))
}

/// A use case, and its live progress lines, which stay until dropped.
pub fn wire_with_progress<UseCase: Wired>(global: &Global) -> Result<(UseCase, Showing)> {
    let showing = Showing::start();
    Ok((UseCase::wire(&Ports { progress: showing.port(), ..ports(global)? }), showing))
}

/// Those of the environment, which are known even where there is no repository.
pub fn secrets() -> Secrets {
    Secrets::default().with_variables(system::System.variables())
}

pub fn workspace() -> Result<GitWorkspace> {
    GitWorkspace::discover(&current_folder()?)
}

pub fn site(workspace: &dyn Worktree) -> donegate_hosts::Site<'_> {
    donegate_hosts::Site { workspace, user: user() }
}

pub fn user() -> donegate_hosts::User<'static> {
    donegate_hosts::User { home: std::env::home_dir(), variable: &variable }
}

/// For what must go on even where no store can be chosen: that fault waits until the store is used.
pub fn lazy_ports(workspace: GitWorkspace, global: &Global) -> Ports {
    assemble(Arc::new(LazyStore::new(workspace.root(), global)), workspace)
}

fn policy_reader() -> Arc<dyn PolicyReader> {
    Arc::new(policy_reader::WithHostFiles(policies()))
}

fn assemble(store: Arc<dyn Store>, workspace: GitWorkspace) -> Ports {
    let policy_reader = policy_reader();
    let workspace = Arc::new(workspace.with_policy_reader(policy_reader.clone()));
    Ports {
        actor: system::actor(),
        store,
        local: Arc::new(FolderState::new(workspace.state_dir())),
        shared: SharedState(Arc::new(FolderState::new(workspace.shared_dir()))),
        clock: Arc::new(SteadyClock::new(&workspace.shared_dir())),
        checks: Arc::new(
            ShellChecks::new(workspace.root().to_owned())
                .within(virtualenv(&workspace))
                .beside(workspace.main_worktree()),
        ),
        worktree: workspace.clone(),
        snapshots: workspace.clone(),
        trees: workspace.clone(),
        commits: workspace,
        policy_reader,
        scanner: Arc::new(donegate_scanner::ShortcutScanner),
        syntax: Arc::new(donegate_scanner::NameReader),
        advisors: Arc::new(advisors::Table),
        environment: Arc::new(system::System),
        progress: Arc::new(()),
    }
}
