//! The Cluster service.

use tonic::{Request, Response};
use tunefinch_proto::wire::cluster_server::Cluster;
use tunefinch_proto::{ClusterStatus, wire};

use super::{Reply, Service};

#[tonic::async_trait]
impl Cluster for Service {
    async fn status(&self, _: Request<wire::StatusRequest>) -> Reply<wire::StatusReply> {
        let (nodes, archives) = self
            .keeper
            .durably(|scheduler| (scheduler.nodes(), scheduler.catalog().sizes()))
            .await?;
        let version = env!("CARGO_PKG_VERSION").into();
        Ok(Response::new(
            ClusterStatus { version, standing: self.standing, nodes, archives }.into(),
        ))
    }
}
