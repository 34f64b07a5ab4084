//! `tunefinch explore`.

use std::net::SocketAddr;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::cluster::Cluster;
use crate::explorer::Explorer;
use crate::options::{Globals, parse_address};
use crate::signals::stop_requested;

#[derive(Args)]
pub struct Explore {
    /// The address to serve the page on; port 0 is any free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = parse_address)]
    listen: SocketAddr,
}

impl Explore {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let (stop, explorer) = (stop_requested()?, Explorer::bind(self.listen).await?);
        Cluster::with(globals, async |cluster| {
            // A home that cannot be opened should fail here, not on the page.
            cluster.call(|client| async move { client.status().await }).await?;
            let (mut output, url) = (globals.output(), &explorer.url);
            output.emit(
                || json!({"url": url}),
                || format!("Open {url}\nCtrl-C stops the explorer."),
            )?;
            output.finish()?;
            let started = explorer.started.clone();
            tokio::select! {
                () = stop => {}
                served = explorer.serve(cluster.clone()) => served?,
            }
            // Left open, they would go on unasked under the next standing coordinator.
            if cluster.is_host().await {
                for &id in started.lock().await.iter() {
                    cluster.call(|client| async move { client.cancel(id).await }).await?;
                }
            }
            Ok(())
        })
        .await
    }
}
