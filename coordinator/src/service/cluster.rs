//! The Cluster service.

use tonic::{Request, Response};
use tunefinch_evolve::ClusterStatus;
use tunefinch_proto::wire::cluster_server::Cluster;
use tunefinch_proto::{PROTOCOL, wire};

use super::{Reply, Service};
use crate::RELEASE;

#[tonic::async_trait]
impl Cluster for Service {
    async fn status(&self, _: Request<wire::StatusRequest>) -> Reply<wire::StatusReply> {
        let (nodes, archives) = self
            .scheduler
            .durably(|scheduler| (scheduler.nodes(), scheduler.catalog().sizes()))
            .await?;
        let version = RELEASE.into();
        Ok(Response::new(
            ClusterStatus { version, protocol: PROTOCOL, standing: self.standing, nodes, archives }
                .into(),
        ))
    }
}
