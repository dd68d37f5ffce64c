//! Finding any task of the project, a page at a time.

use donegate_domain::Result;
use donegate_domain::task::{Gate, Status, Summary};
use donegate_ports::Query;

use super::{Listing, Reports};

/// Which tasks to list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    All,
    /// Other than dropped ones.
    Gate(Gate),
    Dropped,
}

impl Reports {
    /// The `limit` most recently active tasks that match. Each word must be in the title, or begin the id.
    pub async fn search(
        &self,
        group: Group,
        words: &str,
        limit: usize,
    ) -> Result<Listing<Summary>> {
        let words: Vec<String> = words.split_whitespace().map(str::to_lowercase).collect();
        let survey = self.survey(None, if words.is_empty() { limit } else { usize::MAX }).await?;
        let statuses = vec![Status::Dropped];
        let mut found = match group {
            Group::All => survey.current(survey.query(), &survey.edited().await?).await?,
            Group::Gate(gate) => survey.column(gate, &survey.edited().await?).await?.tasks,
            Group::Dropped => survey.tasks(Query { statuses, ..survey.query() }).await?,
        };
        if !words.is_empty() {
            found.items.retain(|task| {
                let title = task.title.to_lowercase();
                let id = task.id.as_str().to_lowercase();
                words.iter().all(|word| title.contains(word) || id.starts_with(word))
            });
            found.total = found.items.len() as u64;
            found.items.truncate(limit);
        }
        Ok(found)
    }
}
