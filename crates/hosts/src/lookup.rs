//! Finding a host's files, in the project and among the user's own.

use std::path::Path;
use std::time::Duration;

use donegate_domain::Result;

use crate::host::Setup;
use crate::line::OwnCopy;
use crate::settings::{Entry, Settings};
use crate::site::Site;

impl Site<'_> {
    /// Whether the project or the machine shows signs of the host. It starts nothing.
    pub fn uses(&self, host: &'static Setup) -> bool {
        host.signs.iter().any(|sign| self.workspace.root().join(sign).exists())
            || self.is_on_machine(host)
    }

    pub(crate) fn is_on_machine(&self, host: &'static Setup) -> bool {
        (host.user_folder)(&self.user).is_some_and(|folder| folder.is_dir())
            || donegate_process::is_installed(Path::new(host.name))
    }

    pub(crate) fn own_copy(&self) -> Option<OwnCopy> {
        OwnCopy::find(self.workspace.root())
    }

    /// How long the host waits for the gate's stop hook.
    pub fn stop_timeout(&self, host: &'static Setup) -> Option<Duration> {
        self.timeout(host, host.stop_event)
    }

    /// How long it waits before a tool, which for a push takes a whole review.
    pub fn tool_timeout(&self, host: &'static Setup) -> Option<Duration> {
        self.timeout(host, host.before_tool_event)
    }

    fn timeout(&self, host: &'static Setup, event: &str) -> Option<Duration> {
        self.entries(host, event).iter().map(|entry| entry.timeout).min()
    }

    /// The gate's hooks for an event, in every file that the host reads.
    pub(crate) fn entries(&self, host: &'static Setup, event: &str) -> Vec<Entry> {
        let all = host.settings_files().filter_map(|file| self.settings(host, file).ok()?);
        all.chain(self.user_settings(host)).flat_map(|settings| settings.entries(event)).collect()
    }

    pub(crate) fn settings(&self, host: &'static Setup, file: &str) -> Result<Option<Settings>> {
        let bytes = self.workspace.read_file(file)?;
        bytes.map(|bytes| Settings::parse(host, file, &bytes)).transpose()
    }

    /// A file of the user's own for this host, by the path that it would have in a project.
    pub(crate) fn user_file(&self, host: &'static Setup, file: &str) -> Option<Vec<u8>> {
        let within = file.split_once('/').map_or(file, |(_, within)| within);
        std::fs::read((host.user_folder)(&self.user)?.join(within)).ok()
    }

    pub(crate) fn user_settings(&self, host: &'static Setup) -> Option<Settings> {
        let file = host.settings_file;
        Settings::parse(host, file, &self.user_file(host, file)?).ok()
    }

    pub(crate) fn defines_agent(&self, host: &'static Setup, file: &str) -> bool {
        self.workspace.root().join(file).exists() || self.user_file(host, file).is_some()
    }
}
