//! A connection inside a transaction, with the schema it found there.
//!
//! Writers take turns on one lock, under which migrations also run. SQLite's journal mode is left
//! as it is: the default keeps the store in one file, which a read-only folder can serve.
//!
//! Nothing in PostgreSQL may outlive a transaction: behind a pooler, the next one gets another connection.

use donegate_domain::TaskId;
use donegate_domain::task::Summary;
use donegate_ports::{LOCK_TIMEOUT, StoreFault};

use crate::connection::Connection;
use crate::failure::Outcome;
use crate::statement::Dialect;
use crate::target::{Access, Target};

/// For each format in turn: what both databases run, and what SQLite runs besides.
const MIGRATIONS: &[(&str, &str)] = &[(
    include_str!("../migrations/1_history.sql"),
    include_str!("../migrations/1_agreed_rows.sql"),
)];

/// "donegate" in ASCII.
const POSTGRES_WRITE_LOCK: i64 = 0x646F_6E65_6761_7465;

/// Tasks as their rows leave them, and the ids of those that also have a stored summary.
pub type Changed = (Vec<Summary>, Vec<TaskId>);

pub struct Session {
    pub connection: Connection,
    /// False until the first write: reading creates nothing.
    pub has_history: bool,
    /// Whether there is a `tasks` table that other tools may write.
    pub is_shared: bool,
    /// Every task that its shared row changes, as of this `PRAGMA data_version`.
    pub changed_by_rows: Option<(i64, Changed)>,
    /// False for a connection that would not see later writes.
    is_reusable: bool,
}

impl Session {
    fn new(connection: Connection) -> Self {
        Self {
            connection,
            has_history: false,
            is_shared: false,
            changed_by_rows: None,
            is_reusable: true,
        }
    }

    pub async fn begin(idle: Option<Self>, target: &Target, access: Access) -> Outcome<Self> {
        let mut session = if let Some(mut session) = idle
            && session.connection.is_alive().await
        {
            session
        } else {
            Self::new(target.connect(access).await?)
        };
        let mut opened = session.open_transaction(target, access).await;
        if let (Err(StoreFault::ReadOnly(_)), Access::Read) =
            (opened.as_ref().map_err(StoreFault::kind), access)
            && let Some(connection) = target.connect_without_locks().await?
        {
            session = Self { is_reusable: false, ..Self::new(connection) };
            opened = session.open_transaction(target, access).await;
        }
        let mut format = opened?;
        if access == Access::Read && session.has_history && format < MIGRATIONS.len() {
            session.connection.script("COMMIT").await?;
            format = session.open_transaction(target, Access::Write).await?;
            session.migrate(format).await?;
        } else if access == Access::Write {
            session.migrate(format).await?;
        }
        Ok(session)
    }

    /// Gives the session back if it is worth keeping: one without history may stand in for a missing file.
    pub async fn commit(mut self) -> Outcome<Option<Self>> {
        self.connection.script("COMMIT").await?;
        Ok((self.has_history && self.is_reusable).then_some(self))
    }

    /// Returns the store's format, 0 for a new store.
    async fn open_transaction(&mut self, target: &Target, access: Access) -> Outcome<usize> {
        let connection = &mut self.connection;
        let timeout = format!("SET LOCAL lock_timeout = {}", LOCK_TIMEOUT.as_millis());
        let begin = match (connection.dialect(), access) {
            (Dialect::Sqlite, Access::Read) => "BEGIN".to_owned(),
            (Dialect::Sqlite, Access::Write) => {
                "PRAGMA synchronous = EXTRA; PRAGMA cache_size = -32000; BEGIN IMMEDIATE".to_owned()
            }
            (Dialect::Postgres, Access::Read) => {
                format!("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {timeout}")
            }
            // The server ends the transaction of a writer that vanishes, so the lock is never stuck.
            (Dialect::Postgres, Access::Write) => format!(
                "BEGIN ISOLATION LEVEL READ COMMITTED; {timeout}; \
                 SET LOCAL idle_in_transaction_session_timeout = '30s'; \
                 SELECT pg_advisory_xact_lock({POSTGRES_WRITE_LOCK})"
            ),
        };
        connection.script(&begin).await?;
        if let Some(schemas) = target.search_path() {
            let mut set = connection.statement("SELECT set_config('search_path', ");
            connection.execute(set.bind(schemas).push(", true)")).await?;
        }
        let tables = connection.statement(match connection.dialect() {
            Dialect::Sqlite => "SELECT lower(name) FROM sqlite_schema WHERE type = 'table'",
            Dialect::Postgres => {
                "SELECT relname::text FROM pg_class WHERE relname = 'donegate_schema' AND pg_table_is_visible(oid)"
            }
        });
        let tables: Vec<(String,)> = connection.rows(&tables).await?;
        let has = |table: &str| tables.iter().any(|(name,)| name == table);
        self.has_history = has("donegate_schema");
        self.is_shared = has("tasks");
        if !self.has_history {
            return Ok(0);
        }
        match connection
            .number(&connection.statement("SELECT version FROM donegate_schema"))
            .await?
        {
            ..1 => Err(StoreFault::Damaged("it does not say which format it has".into())),
            format if format > MIGRATIONS.len() as i64 => Err(StoreFault::Newer(format)),
            format => Ok(format as usize),
        }
    }

    async fn migrate(&mut self, format: usize) -> Outcome<()> {
        let connection = &mut self.connection;
        let is_sqlite = connection.dialect() == Dialect::Sqlite;
        let key = if is_sqlite { "TEXT" } else { "TEXT COLLATE \"C\"" };
        for (index, (both, sqlite_only)) in MIGRATIONS.iter().enumerate().skip(format) {
            connection.script(&both.replace("{key}", key)).await?;
            if is_sqlite {
                connection.script(sqlite_only).await?;
            }
            connection
                .script(&format!("UPDATE donegate_schema SET version = {}", index + 1))
                .await?;
        }
        if is_sqlite && !self.is_shared {
            connection.script(include_str!("../migrations/shared_table.sql")).await?;
        }
        self.has_history = true;
        self.is_shared = is_sqlite;
        self.changed_by_rows = None;
        Ok(())
    }
}
