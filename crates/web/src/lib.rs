//! Read-only pages on loopback, rendered on the server. Every asset is inside the binary.

mod chart;
mod diff;
mod drawing;
mod front;
mod guard;
mod lists;
mod page;
mod routes;
mod task;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr};

use donegate_domain::{Error, Result};
use donegate_services::Reports;
use tokio::net::TcpListener;

pub struct Server {
    listener: TcpListener,
    pub address: SocketAddr,
}

impl Server {
    /// Port 0 takes any free one.
    pub async fn bind(port: u16) -> Result<Self> {
        let refused = |error: std::io::Error| {
            let cause = match error.kind() {
                ErrorKind::AddrInUse => format!("port {port} is in use"),
                _ => format!("cannot listen on port {port}: {error}"),
            };
            Error::usage(cause)
                .next("choose another with `--port N`, or any free one with `--port 0`")
                .because(error)
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(refused)?;
        Ok(Self { address: listener.local_addr().map_err(refused)?, listener })
    }

    /// Serves until it is dropped. Commands on the pages name `store`.
    pub async fn run(self, reports: Reports, store: Option<String>) -> Result<()> {
        let served = axum::serve(self.listener, routes::router(reports, store)).await;
        served.map_err(|error| {
            Error::unavailable(format!("the server stopped: {error}")).because(error)
        })
    }
}
