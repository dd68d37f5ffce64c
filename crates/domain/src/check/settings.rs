//! The files that tell a linter what to find.

/// Where a linter may keep its settings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingsFile {
    /// How the file's name starts.
    pub name: String,
    /// In a file that tools share, how this one's part starts, as in `[tool.ruff`.
    pub section: Option<String>,
}

impl SettingsFile {
    /// Whether a file has such a name, in any folder.
    pub fn fits(&self, path: &str) -> bool {
        path.rsplit('/').next().is_some_and(|name| name.starts_with(&self.name))
    }

    /// The lines of such a file that are this linter's.
    pub fn own_lines<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let section = self.section.as_deref().unwrap_or_default();
        let has_tables = section.starts_with('[');
        let mut is_inside = !has_tables && text.contains(section);
        let is_own = |line: &&str| {
            if has_tables && line.starts_with('[') {
                is_inside = line.replacen("[[", "[", 1).starts_with(section);
            }
            is_inside && !line.is_empty()
        };
        text.lines().map(str::trim_end).filter(is_own).collect()
    }
}
