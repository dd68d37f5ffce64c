use std::net::TcpListener;

use donegate_domain::ErrorKind;
use donegate_ports::conformance::sample::{restore, save, task};
use donegate_ports::{Query, Store};
use donegate_sandbox::StoreKind;
use donegate_sql_store::SqlStore;
use sqlx::{Connection, Executor, PgConnection};
use url::Url;

use crate::sqlite::assert_unavailable;

/// The URL of a new, empty schema, and another program's connection to it.
pub async fn new_schema() -> Option<(Url, PgConnection)> {
    let StoreKind::Postgres(server) = StoreKind::postgres()? else { return None };
    let url = donegate_sandbox::new_schema(&server);
    Some((Url::parse(&url).unwrap(), PgConnection::connect(&url).await.unwrap()))
}

pub fn open(url: impl AsRef<str>) -> SqlStore {
    SqlStore::postgres(url.as_ref()).unwrap()
}

async fn fresh() -> Option<impl Fn() -> SqlStore> {
    let (url, _) = new_schema().await?;
    Some(move || open(&url))
}

donegate_ports::store_conformance!(fresh);

#[tokio::test]
async fn a_newer_format_is_refused() {
    let Some((url, mut other)) = new_schema().await else { return };
    open(&url).append(Vec::new()).await.unwrap();
    other.execute("UPDATE donegate_schema SET version = 2").await.unwrap();
    assert_unavailable(&open(&url), "newer donegate").await;
}

#[tokio::test]
async fn an_applications_own_tasks_table_is_not_touched() {
    let Some((url, mut other)) = new_schema().await else { return };
    other.execute("CREATE TABLE tasks (unrelated INT NOT NULL)").await.unwrap();
    save(&open(&url), [&mut task("a")]).await.unwrap();
    assert!(other.fetch_all("SELECT * FROM tasks").await.unwrap().is_empty());
}

#[tokio::test]
async fn a_connection_that_was_ended_is_made_again() {
    let Some((mut url, mut other)) = new_schema().await else { return };
    url.query_pairs_mut().append_pair("application_name", "to_be_ended");
    let store = open(&url);
    save(&store, [&mut task("a")]).await.unwrap();
    let end = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'to_be_ended'";
    assert_eq!(other.fetch_all(end).await.unwrap().len(), 1);
    assert!(restore(&store, "a").await.is_some());
}

#[tokio::test]
async fn a_locked_table_is_reported() {
    let Some((url, mut other)) = new_schema().await else { return };
    open(&url).append(Vec::new()).await.unwrap();
    other.execute("BEGIN; LOCK donegate_summaries").await.unwrap();
    let error = open(&url).query(&Query::default()).await.unwrap_err();
    assert!(error.cause.contains("locked by another process"), "{error}");
}

#[tokio::test]
async fn a_read_only_server_is_read() {
    let Some((mut url, _)) = new_schema().await else { return };
    save(&open(&url), [&mut task("a")]).await.unwrap();
    url.query_pairs_mut().append_pair("options", "-cdefault_transaction_read_only=on");
    assert!(restore(&open(&url), "a").await.is_some());
    let error = save(&open(&url), [&mut task("b")]).await.unwrap_err();
    assert!(error.to_string().contains("is read-only"), "{error}");
}

/// Needs a server like that of `cargo xtask ci`: it asks for a password, and has an authority of its own.
#[tokio::test]
async fn the_password_and_the_certificate_are_checked() {
    let Some((mut url, mut connection)) = new_schema().await else { return };
    if !url.as_str().contains("sslrootcert=") {
        return;
    }
    let encrypted = sqlx::query_scalar("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()");
    assert_eq!(encrypted.fetch_one(&mut connection).await.ok(), Some(true));

    url.set_password(Some("hunter2")).unwrap();
    let error = assert_unavailable(&open(&url), "refused the connection").await;
    assert!(!format!("{error:?}").contains("hunter2"));
    url.set_query(Some("sslmode=verify-full"));
    assert_unavailable(&open(&url), "over TLS").await;
}

#[tokio::test]
async fn a_server_that_says_nothing_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let store = open(format!("postgres://ci:hunter2@{}/gate", silent.local_addr().unwrap()));
    let error = assert_unavailable(&store, "did not answer within").await;
    assert!(error.cause.contains("postgres://ci@127.0.0.1:") && !error.cause.contains("hunter2"));
}

#[test]
fn a_malformed_url_is_refused_without_quoting_it() {
    for url in [
        "postgres://ci:hunter2/x@db.invalid/gate",
        "postgres://ci:12/hunter2@db.invalid/gate",
        "postgres://ci:12#hunter2@db.invalid/gate",
        "postgres://ci:12?hunter2@db.invalid/gate",
        "postgres://ci@db.invalid/gate?pasword=hunter2",
        "postgres://ci@db.invalid/gate?sslmode=hunter2",
    ] {
        let error = SqlStore::postgres(url).err().expect(url);
        assert!(
            error.kind == ErrorKind::Usage && !format!("{error:?}").contains("hunter2"),
            "{error}"
        );
    }
}
