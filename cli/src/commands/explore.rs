//! `tunefinch explore`.

use std::net::SocketAddr;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use tunefinch_client::Cluster;
use tunefinch_explorer::Explorer;
use tunefinch_proto::Client;

use crate::options::Globals;
use crate::parsers::parse_address;
use crate::signals::stop_requested;

#[derive(Args)]
pub struct Explore {
    /// The address to serve the page on; port 0 is any free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = parse_address)]
    listen: SocketAddr,
    /// Listen beyond loopback, although the page has no TLS
    #[arg(long)]
    plaintext: bool,
    /// Only print the link to the page that `coordinator --explore` serves
    #[arg(long, conflicts_with_all = ["listen", "plaintext"])]
    link: bool,
}

#[derive(Serialize)]
struct LinkJson<'a> {
    url: &'a str,
}

impl Explore {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        if self.link {
            let options = globals.cluster();
            // A coordinator that was started only to be asked would serve no page.
            options.reach().await?;
            let ask = |client: Client| async move { client.explorer_link().await };
            let url = &Cluster::call_once(&options, ask).await?;
            return globals.output().print(&LinkJson { url }, url);
        }
        let stop = stop_requested()?;
        let explorer = Explorer::bind(self.listen, self.plaintext).await?;
        Cluster::with(&globals.cluster(), async |cluster| {
            // A home that cannot be opened should fail here, not on the page.
            cluster.status().await?;
            let url = &explorer.link();
            let text = format!("Open {url}\nCtrl-C stops the explorer.");
            globals.output().print(&LinkJson { url }, text)?;
            let started = explorer.started_jobs();
            tokio::select! {
                () = stop => {}
                served = explorer.serve(cluster.clone()) => served?,
            }
            // Jobs that were left open would go on unasked under the next standing coordinator.
            if cluster.is_embedded().await {
                started.cancel_all(cluster).await?;
            }
            Ok(())
        })
        .await
    }
}
