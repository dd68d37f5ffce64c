use clap::Args;
use donegate_domain::Result;
use donegate_services::Reports;
use donegate_web::Server;
use serde_json::json;

use super::Global;
use crate::exit::Exit;
use crate::wiring;

#[derive(Args)]
pub struct Serve {
    /// The port on 127.0.0.1; 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = 7467)]
    port: u16,
}

impl Serve {
    pub async fn run(&self, global: &Global) -> Result<Exit> {
        let (reports, server) = (wiring::wire::<Reports>(global)?, Server::bind(self.port).await?);
        let url = format!("http://{}/", server.address);
        global.show(&json!({"url": url, "port": server.address.port()}), |_| {
            format!("Serving {url} until Ctrl-C")
        });
        server.run(reports, wiring::store::for_commands(global)).await.map(|()| Exit::Fine)
    }
}
