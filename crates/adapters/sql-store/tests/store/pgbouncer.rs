//! The store behind PgBouncer in transaction mode, where clients take turns on a few connections.

use std::fs::{self, Permissions};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use donegate_ports::conformance::sample::{restore, save, task};
use donegate_ports::{Query, Store};
use donegate_sql_store::SqlStore;
use futures_util::future::join_all;
use sqlx::Executor;
use tempfile::TempDir;
use url::Url;

use crate::postgres::{new_schema, open};

/// Where Debian puts it.
const PROGRAM: &str = "/usr/sbin/pgbouncer";

/// Stopped when dropped.
struct Pooler {
    process: Child,
    /// The server's database and schema, by way of the pooler.
    url: Url,
    _folder: TempDir,
}

impl Pooler {
    fn before(server: &Url, connections: usize) -> Option<Self> {
        if !Path::new(PROGRAM).exists() {
            donegate_sandbox::skip_without("PgBouncer");
            return None;
        }
        let folder = tempfile::tempdir().unwrap();
        let place = folder.path();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let users = format!("\"{}\" \"{}\"\n", server.username(), server.password().unwrap_or("-"));
        let settings = format!(
            "[databases]\n* = host={} port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
             unix_socket_dir =\nauth_type = {}\nauth_file = users\nserver_tls_sslmode = prefer\n\
             pool_mode = transaction\ndefault_pool_size = {connections}\nserver_round_robin = 1\n",
            server.host_str().unwrap(),
            server.port().unwrap_or(5432),
            server.password().map_or("trust", |_| "scram-sha-256"),
        );
        fs::write(place.join("users"), users).unwrap();
        fs::write(place.join("settings"), settings).unwrap();
        let mut command = Command::new(PROGRAM);
        command.args(["--quiet", "settings"]).current_dir(place).env_clear();
        // It refuses to run as root.
        if place.metadata().unwrap().uid() == 0 {
            fs::set_permissions(place, Permissions::from_mode(0o755)).unwrap();
            command.args(["--user", "nobody"]);
        }
        let mut url = server.clone();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(port)).unwrap();
        let schema = server.query_pairs().filter(|(key, _)| key == "options");
        url.query_pairs_mut().clear().extend_pairs(schema);
        let mut pooler = Self { process: command.spawn().unwrap(), url, _folder: folder };
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert_eq!(pooler.process.try_wait().unwrap(), None, "PgBouncer did not start");
            std::thread::sleep(Duration::from_millis(5));
        }
        Some(pooler)
    }

    fn store(&self) -> SqlStore {
        open(&self.url)
    }
}

impl Drop for Pooler {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

async fn fresh() -> Option<impl Fn() -> SqlStore> {
    let pooler = Pooler::before(&new_schema().await?.0, 3)?;
    Some(move || pooler.store())
}

donegate_ports::store_conformance!(fresh);

#[tokio::test]
async fn more_writers_than_connections_create_the_tables_once_and_claim_a_task_once() {
    let Some(store) = fresh().await else { return };
    let writers = (0..12).map(async |number| {
        let store = store();
        save(&store, [&mut task(&format!("own-{number}"))]).await.unwrap();
        save(&store, [&mut task("contested")]).await.is_ok()
    });
    assert_eq!(join_all(writers).await.into_iter().filter(|has_won| *has_won).count(), 1);
    assert_eq!(store().count(&Query::default()).await.unwrap(), 13);
}

#[tokio::test]
async fn a_client_leaves_nothing_on_the_connection_that_it_shares() {
    let Some((server, mut direct)) = new_schema().await else { return };
    let Some(pooler) = Pooler::before(&server, 1) else { return };
    let store = pooler.store();
    save(&store, [&mut task("a")]).await.unwrap();
    assert_eq!(direct.fetch_all("SELECT * FROM donegate_summaries").await.unwrap().len(), 1);

    let mut next_client = pooler.url.clone();
    next_client.set_query(None);
    let left = "SELECT count(*), current_setting('search_path') LIKE '%test_%', current_setting('lock_timeout'), \
        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()) \
        FROM pg_prepared_statements";
    let mut psql = Command::new("psql");
    psql.args([
        "--no-psqlrc",
        "--tuples-only",
        "--no-align",
        "--command",
        left,
        next_client.as_str(),
    ]);
    assert_eq!(donegate_sandbox::Ran::of(&mut psql).exits(0).stdout.trim(), "0|f|0|0");
    assert!(restore(&store, "a").await.is_some());
}
