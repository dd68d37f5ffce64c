//! Runs statements on either driver, and never waits for long.

use std::time::{Duration, Instant};

use donegate_ports::{LOCK_TIMEOUT, StoreFault};
use futures_util::TryStreamExt;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{
    AssertSqlSafe, Connection as _, Database, Encode, Executor as _, FromRow, PgConnection,
    Row as _, SqliteConnection, Type,
};

use crate::failure::{Outcome, classify};
use crate::statement::{Dialect, Statement, Value};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(12);
const PING_TIMEOUT: Duration = Duration::from_secs(2);
const ROWS_PER_SQLITE_INSERT: usize = 40;
/// Each statement is parsed anew and costs two round trips.
const ROWS_PER_POSTGRES_INSERT: usize = 400;

pub enum Connection {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
}

/// Evaluates `$call`, a future of either driver. SQLite allows a statement that found the file
/// locked to be run again; PostgreSQL does its own waiting, but may have vanished.
macro_rules! on_either {
    ($self:ident, $driver:ident => $call:expr) => {
        match $self {
            Self::Postgres($driver) => within(ANSWER_TIMEOUT, $call).await,
            Self::Sqlite($driver) => {
                let began = Instant::now();
                loop {
                    match $call.await.map_err(classify) {
                        Err(fault)
                            if matches!(fault.kind(), StoreFault::Locked)
                                && began.elapsed() < LOCK_TIMEOUT =>
                        {
                            tokio::time::sleep(Duration::from_millis(1)).await;
                        }
                        outcome => break outcome,
                    }
                }
            }
        }
    };
}

impl Connection {
    pub fn dialect(&self) -> Dialect {
        match self {
            Self::Sqlite(_) => Dialect::Sqlite,
            Self::Postgres(_) => Dialect::Postgres,
        }
    }

    pub fn statement(&self, text: &'static str) -> Statement {
        Statement::new(self.dialect(), text)
    }

    /// A server may have restarted during a long review.
    pub async fn is_alive(&mut self) -> bool {
        match self {
            Self::Sqlite(_) => true,
            Self::Postgres(driver) => within(PING_TIMEOUT, driver.ping()).await.is_ok(),
        }
    }

    pub async fn script(&mut self, text: &str) -> Outcome<()> {
        on_either!(self, driver => async { driver.execute(AssertSqlSafe(text)).await.map(drop) })
    }

    pub async fn rows<Row>(&mut self, statement: &Statement) -> Outcome<Vec<Row>>
    where
        Row: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin,
    {
        on_either!(self, driver => async {
            let rows = bound(statement).fetch_all(&mut *driver).await?;
            rows.iter().map(Row::from_row).collect::<sqlx::Result<_>>()
        })
    }

    /// Reads a column of texts as they arrive. Not for a transaction's first read, which may have to be run again.
    pub async fn each_text(
        &mut self,
        statement: &Statement,
        mut take: impl FnMut(&str) -> Outcome<()>,
    ) -> Outcome<()> {
        on_either!(self, driver => async {
            let mut rows = bound(statement).fetch(&mut *driver);
            while let Some(row) = rows.try_next().await? {
                if let Err(fault) = row.try_get::<Option<&str>, _>(0)?.map_or(Ok(()), &mut take) {
                    return Ok(Err(fault));
                }
            }
            Ok(Ok(()))
        })?
    }

    pub async fn execute(&mut self, statement: &Statement) -> Outcome<()> {
        self.rows::<()>(statement).await.map(drop)
    }

    pub async fn number(&mut self, statement: &Statement) -> Outcome<i64> {
        Ok(self.rows::<(i64,)>(statement).await?.pop().unwrap_or_default().0)
    }

    pub async fn text(&mut self, statement: &Statement) -> Outcome<String> {
        let row = self.rows::<(Option<String>,)>(statement).await?.pop();
        Ok(row.and_then(|(text,)| text).unwrap_or_default())
    }

    /// Runs `head (row), (row), … tail` for any number of rows.
    pub async fn insert(
        &mut self,
        head: &'static str,
        rows: Vec<Vec<Value>>,
        tail: &'static str,
    ) -> Outcome<()> {
        let at_once = match self {
            Self::Sqlite(_) => ROWS_PER_SQLITE_INSERT,
            Self::Postgres(_) => ROWS_PER_POSTGRES_INSERT,
        };
        let mut rows = rows.into_iter();
        while rows.len() > 0 {
            let mut statement = self.statement(head);
            for (index, row) in rows.by_ref().take(at_once).enumerate() {
                statement.push(if index == 0 { " " } else { ", " }).tuple(row);
            }
            self.execute(statement.push(tail)).await?;
        }
        Ok(())
    }
}

fn bound<'a, Driver: Database>(
    statement: &'a Statement,
) -> sqlx::query::Query<'a, Driver, Driver::Arguments>
where
    Option<&'a str>: Encode<'a, Driver> + Type<Driver>,
    i64: Encode<'a, Driver> + Type<Driver>,
{
    let query = sqlx::query(AssertSqlSafe(statement.text.as_str()));
    statement.arguments.iter().fold(query, |query, argument| match argument {
        Value::Text(text) => query.bind(text.as_deref()),
        Value::Integer(number) => query.bind(*number),
    })
}

pub async fn within<T>(limit: Duration, call: impl Future<Output = sqlx::Result<T>>) -> Outcome<T> {
    tokio::time::timeout(limit, call)
        .await
        .map_err(|_| StoreFault::Silent(limit))?
        .map_err(classify)
}
