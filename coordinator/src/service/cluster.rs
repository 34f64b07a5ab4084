//! The Cluster service.

use tonic::{Request, Response};
use tunefinch_evolve::ClusterStatus;
use tunefinch_proto::wire::cluster_server::Cluster;
use tunefinch_proto::{PROTOCOL, wire};

use super::{Reply, Service};
use crate::{RELEASE, Refusal};

#[tonic::async_trait]
impl Cluster for Service {
    async fn status(&self, _: Request<wire::StatusRequest>) -> Reply<wire::StatusReply> {
        let standing = self.standing;
        let status = self.scheduler.durably(move |scheduler| ClusterStatus {
            version: RELEASE.into(),
            protocol: PROTOCOL,
            standing,
            nodes: scheduler.nodes(),
            archives: scheduler.catalog().sizes(),
            removals: scheduler.catalog().counters.removals,
        });
        Ok(Response::new(status.await?.into()))
    }

    async fn explorer_link(
        &self,
        _: Request<wire::ExplorerLinkRequest>,
    ) -> Reply<wire::ExplorerLinkReply> {
        let url = self.explorer_link.clone().ok_or(Refusal::NoExplorer)?;
        Ok(Response::new(wire::ExplorerLinkReply { url }))
    }
}
