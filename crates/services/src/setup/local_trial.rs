//! A policy and hooks that git does not see.

use donegate_domain::conversation::{Reach, ToolUse};
use donegate_domain::file_name::folded;
use donegate_domain::{Error, Result};

use crate::local::Local;

const BUCKET: &str = "setup";
const HOST_FILES: &str = "local-trial";

use_case! {
    /// Remembers the hosts' files of `init --local`. No snapshot holds those, so no review would see a change to one.
    pub struct LocalTrial {
        local: Local,
    }
}

impl LocalTrial {
    pub fn is_on(&self) -> Result<bool> {
        self.local.has(BUCKET, HOST_FILES)
    }

    /// Begins the trial, or adds files to it.
    pub fn guard(&self, files: impl IntoIterator<Item = String>) -> Result<()> {
        let mut all = self.files()?;
        all.extend(files);
        all.sort();
        all.dedup();
        self.local.put_lasting(BUCKET, HOST_FILES, &all)
    }

    pub fn end(&self) -> Result<()> {
        self.local.remove(BUCKET, HOST_FILES)
    }

    fn files(&self) -> Result<Vec<String>> {
        Ok(self.local.get(BUCKET, HOST_FILES)?.unwrap_or_default())
    }

    /// Refuses an agent's write to one of the files. Only a path into a hidden folder costs a read.
    pub(crate) fn check(&self, tool: &ToolUse) -> Result<()> {
        let mut hidden = tool.paths.iter().filter(|path| path.contains("/.")).peekable();
        if tool.reach == Reach::Reads || hidden.peek().is_none() {
            return Ok(());
        }
        let files = self.files().unwrap_or_default();
        match hidden
            .find_map(|path| files.iter().find(|file| folded(path).ends_with(&folded(file))))
        {
            Some(file) => {
                Err(Error::refused(format!("an agent may not change {file}, which runs the gate"))
                    .next("ask the user to change it"))
            }
            None => Ok(()),
        }
    }
}
