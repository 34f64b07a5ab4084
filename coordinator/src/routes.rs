//! All that the coordinator's port answers, each behind the token but for the health check.

use axum::Router;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::get;
use subtle::ConstantTimeEq;
use tonic::service::Routes;
use tonic::service::interceptor::InterceptedService;
use tonic::{Request, Status};
use tunefinch_proto::wire::archive_server::ArchiveServer;
use tunefinch_proto::wire::backups_server::BackupsServer;
use tunefinch_proto::wire::blobs_server::BlobsServer;
use tunefinch_proto::wire::cluster_server::ClusterServer;
use tunefinch_proto::wire::jobs_server::JobsServer;
use tunefinch_proto::wire::nodes_server::NodesServer;
use tunefinch_proto::wire::styles_server::StylesServer;
use tunefinch_proto::{MAX_MESSAGE_BYTES, Token, wire};

use crate::metrics;
use crate::service::Service;

const NO_TOKEN: &str = "a valid bearer token is needed";

fn bears(headers: &HeaderMap, token: &Token) -> bool {
    headers
        .get(AUTHORIZATION)
        .is_some_and(|offered| offered.as_bytes().ct_eq(token.header()).into())
}

pub fn routes(service: Service, token: Token) -> Routes {
    let scheduler = service.scheduler.clone();
    let metrics_token = token.clone();
    let metrics = move |headers: HeaderMap| async move {
        if !bears(&headers, &metrics_token) {
            return Err((StatusCode::UNAUTHORIZED, NO_TOKEN.to_owned()));
        }
        let text = metrics::text(&scheduler)
            .await
            .map_err(|stopping| (StatusCode::SERVICE_UNAVAILABLE, stopping.to_string()))?;
        Ok(([(CONTENT_TYPE, metrics::CONTENT_TYPE)], text))
    };
    let check = move |request: Request<()>| {
        if bears(request.metadata().as_ref(), &token) {
            Ok(request)
        } else {
            Err(Status::unauthenticated(NO_TOKEN))
        }
    };
    macro_rules! guarded {
        ($server:expr) => {
            InterceptedService::new(
                $server.max_decoding_message_size(MAX_MESSAGE_BYTES),
                check.clone(),
            )
        };
    }
    let reflection = || {
        let builder = tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(wire::DESCRIPTORS);
        builder.register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let (_reporter, health) = tonic_health::server::health_reporter();
    // Any other path is a 404, which gRPC clients read as "unimplemented".
    Routes::from(Router::new().route("/metrics", get(metrics)))
        .add_service(health)
        .add_service(guarded!(reflection().build_v1().expect("the descriptors are our own")))
        .add_service(guarded!(reflection().build_v1alpha().expect("the descriptors are our own")))
        .add_service(guarded!(ArchiveServer::new(service.clone())))
        .add_service(guarded!(BackupsServer::new(service.clone())))
        .add_service(guarded!(BlobsServer::new(service.clone())))
        .add_service(guarded!(ClusterServer::new(service.clone())))
        .add_service(guarded!(JobsServer::new(service.clone())))
        .add_service(guarded!(NodesServer::new(service.clone())))
        .add_service(guarded!(StylesServer::new(service)))
}
