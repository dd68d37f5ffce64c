//! A query as SQL conditions on `donegate_summaries`.

use donegate_domain::TaskId;
use donegate_ports::Query;

use crate::statement::Statement;

/// Whether the query names its tasks, or asks for something that few of them have.
pub fn is_narrow(query: &Query) -> bool {
    query.ids.is_some() || query.id_prefix.is_some() || needs_events(query)
}

/// Whether the query asks for something that only events can give a task.
pub fn needs_events(query: &Query) -> bool {
    query.worktree.is_some() || is_rare(query)
}

fn is_rare(query: &Query) -> bool {
    query.held || query.undelivered || query.min_failures > 0
}

impl Statement {
    /// Adds the FROM and WHERE clauses.
    pub fn among_summaries(&mut self, query: &Query, except: &[TaskId]) -> &mut Self {
        self.push(" FROM donegate_summaries WHERE true").and_matching(query, except)
    }

    /// Adds a condition for everything that `Query::filter` tests.
    ///
    /// `|| ''` hides a column's index from a planner that has no statistics, where another is narrower.
    pub fn and_matching(&mut self, query: &Query, except: &[TaskId]) -> &mut Self {
        let hidden_if = |is_hidden: bool| if is_hidden { " || ''" } else { "" };
        if let Some(project) = &query.project {
            let is_named =
                query.ids.is_some() || query.id_prefix.is_some() || query.worktree.is_some();
            self.push(" AND project").push(hidden_if(is_named)).push(" = ").bind(&**project);
        }
        self.and_named("id", query);
        if let Some(worktree) = &query.worktree {
            self.push(" AND worktree = ").bind(worktree.as_str());
        }
        if !query.statuses.is_empty() {
            let statuses = query.statuses.iter().map(|status| status.as_str().into());
            self.push(" AND status").push(hidden_if(is_rare(query))).push(" IN ").tuple(statuses);
        }
        if let Some(gate) = query.gate {
            self.push(" AND gate = ").bind(gate.as_str());
        }
        if query.min_failures > 0 {
            // The gate's index is in order of time, so the latest few are found without sorting all that failed.
            self.push(match query.gate {
                Some(_) => " AND failures + 0 >= ",
                None => " AND failures > 0 AND failures >= ",
            });
            self.bind(i64::from(query.min_failures));
        }
        if let Some(since) = query.updated_since {
            // The sum keeps the planner on the narrower index of the other parts.
            self.push(" AND updated + 0 >= ").bind(crate::summary::nanoseconds(since));
        }
        if query.held {
            self.push(" AND held = 1");
        }
        if query.ready {
            self.push(" AND status = 'pending' AND held = 0");
        }
        if query.undelivered {
            self.push(" AND undelivered = 1");
        }
        if !except.is_empty() {
            self.push(" AND id NOT IN ").set(except);
        }
        self
    }

    pub fn and_named(&mut self, id_column: &'static str, query: &Query) {
        if let Some(ids) = &query.ids {
            self.push(" AND ").push(id_column).push(" IN ").set(ids);
        }
        if let Some(prefix) = &query.id_prefix {
            self.push(" AND ").push(id_column).starts_with(prefix);
        }
    }
}
