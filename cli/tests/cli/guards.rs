//! The token, TLS and the limits, as a program that speaks gRPC meets them.

use tonic::transport::Endpoint;
use tonic::{Code, Status};
use tunefinch_evolve::{Node, Role};
use tunefinch_proto::wire::archive_client::ArchiveClient;
use tunefinch_proto::wire::finish_request::Result as WireResult;
use tunefinch_proto::wire::job_request::Work;
use tunefinch_proto::wire::jobs_client::JobsClient;
use tunefinch_proto::wire::nodes_client::NodesClient;
use tunefinch_proto::wire::styles_client::StylesClient;
use tunefinch_proto::{MAX_MESSAGE_BYTES, PROTOCOL, Token, wire};

use crate::sandbox::{Sandbox, http};

macro_rules! connect {
    ($client:ident, $sandbox:expr, $url:expr) => {
        $client::with_interceptor(
            Endpoint::from_shared($url.clone()).unwrap().connect_lazy(),
            Token::new(&$sandbox.token()).unwrap(),
        )
    };
}

#[track_caller]
fn assert_refused<T>(reply: Result<T, Status>, code: Code, cause: &str) {
    let status = reply.err().expect("it was not refused");
    assert!(status.code() == code && status.message().contains(cause), "{status}");
}

fn search(discover: wire::Discover) -> wire::JobRequest {
    wire::JobRequest { work: Some(Work::Discover(discover)), ..Default::default() }
}

#[test]
fn every_call_but_the_health_check_needs_the_token() {
    let sandbox = Sandbox::new();
    let (_coordinator, url) = sandbox.coordinator("127.0.0.1:0");
    let wrong = format!("authorization: Bearer {}\r\n", "0".repeat(64));
    let mut calls = vec!["grpc.reflection.v1.ServerReflection/ServerReflectionInfo".to_owned()];
    for file in std::fs::read_dir("../proto/tunefinch/v1").unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let mut service = "";
        for line in text.lines() {
            match line.trim().split([' ', '(']).collect::<Vec<_>>()[..] {
                ["service", name, ..] => service = name,
                ["rpc", name, ..] => calls.push(format!("tunefinch.v1.{service}/{name}")),
                _ => {}
            }
        }
    }
    assert!(calls.len() > 20);
    let is_refused = |call: &str, headers: &str| {
        String::from_utf8_lossy(&http(&url, &format!("POST /{call}"), headers, &[0; 5]).1)
            .contains("grpc-status: 16")
    };
    for call in calls {
        assert!(is_refused(&call, "") && is_refused(&call, &wrong), "{call}");
    }
    assert!(!is_refused("grpc.health.v1.Health/Check", ""));
    assert_eq!(http(&url, "GET /metrics", &wrong, b"").0, 401);
    assert_eq!(http(&url, "GET /elsewhere", "", b"").0, 404);
}

#[tokio::test]
async fn each_limit_has_a_clear_refusal() {
    let sandbox = Sandbox::new();
    let (_coordinator, url) = sandbox.coordinator("127.0.0.1:0");
    let mut archive = connect!(ArchiveClient, sandbox, url);
    let mut jobs = connect!(JobsClient, sandbox, url);

    let page = wire::ListRequest { page_size: 10_001, ..Default::default() };
    assert_refused(
        archive.list(page).await,
        Code::InvalidArgument,
        "page size must be at most 10000",
    );
    let huge =
        wire::ListRequest { page_token: "s".repeat(MAX_MESSAGE_BYTES), ..Default::default() };
    assert_refused(archive.list(huge).await, Code::OutOfRange, "too large");
    let long = wire::Discover { evaluations: Some(u64::MAX), ..Default::default() };
    assert_refused(
        jobs.submit(search(long)).await,
        Code::InvalidArgument,
        "evaluations must be from 1 to",
    );
    let wordy = wire::Compose { chords: "G ".repeat(2 << 20), ..Default::default() };
    let wordy = wire::JobRequest { work: Some(Work::Compose(wordy)), ..Default::default() };
    assert_refused(jobs.submit(wordy).await, Code::InvalidArgument, "at most 2 MiB");
    for _ in 0..256 {
        jobs.submit(search(Default::default())).await.unwrap();
    }
    assert_refused(
        jobs.submit(search(Default::default())).await,
        Code::ResourceExhausted,
        "256 jobs",
    );
}

#[tokio::test]
async fn no_name_from_a_client_becomes_a_path() {
    let sandbox = Sandbox::new();
    let (_coordinator, url) = sandbox.coordinator("127.0.0.1:0");
    let mut jobs = connect!(JobsClient, sandbox, url);
    let mut styles = connect!(StylesClient, sandbox, url);
    let outside = wire::JobRequest { archive: "../outside".into(), ..search(Default::default()) };
    assert_refused(jobs.submit(outside).await, Code::InvalidArgument, "is not a name");
    let token =
        wire::ImportStyleRequest { name: "mine".into(), hash: "../token".into(), replace: false };
    assert_refused(styles.import(token).await, Code::InvalidArgument, "is not a content hash");
}

#[tokio::test]
async fn node_of_another_release_and_its_malformed_result_are_refused() {
    let sandbox = Sandbox::new();
    let (_coordinator, url) = sandbox.coordinator("127.0.0.1:0");
    sandbox.json("discover --islands 1 --detach");
    let mut nodes = connect!(NodesClient, sandbox, url);
    let node =
        wire::Node::from(&Node { id: 1, name: "test".into(), role: Role::Worker, threads: 1 });
    let older = wire::Node { protocol: PROTOCOL - 1, ..node.clone() };
    assert_refused(
        nodes.lease(older).await,
        Code::FailedPrecondition,
        "run the same release on both",
    );

    for _ in 0..3 {
        let lease = nodes.lease(node.clone()).await.unwrap().into_inner().lease;
        let result = Some(WireResult::Outcome(b"not MessagePack".to_vec()));
        let reply = nodes.finish(wire::FinishRequest { lease, job: 1, task: 0, result }).await;
        assert_refused(reply, Code::InvalidArgument, "malformed");
    }
    assert!(sandbox.error("jobs wait 1").contains("job 1 failed: the result is refused"));
}

#[test]
fn tls_serves_those_who_trust_the_certificate_and_no_others() {
    let sandbox = Sandbox::new();
    for name in ["own", "other"] {
        let made = rcgen::generate_simple_self_signed(["archive.test".to_owned()]).unwrap();
        sandbox.write(&format!("{name}.crt"), made.cert.pem());
        sandbox.write(&format!("{name}.key"), made.signing_key.serialize_pem());
    }
    sandbox.lines("jobs list");
    let serve = "coordinator --json --listen 127.0.0.1:0 --tls-cert own.crt --tls-key";
    assert!(sandbox.error(&format!("{serve} other.key")).contains("TLS certificate and key"));
    let (_coordinator, url) = sandbox.serve(&mut sandbox.command(&format!("{serve} own.key")));
    let address = url.strip_prefix("https://").unwrap();

    let trusting = format!("--coordinator {address} --tls-ca own.crt --tls-name archive.test");
    let _worker = sandbox.spawn(&format!("worker {trusting}"));
    assert_eq!(sandbox.json(&format!("discover --evaluations 500 {trusting}"))["state"], "done");
    assert_eq!(sandbox.json("jobs list")["state"], "done", "a local command needs no options");

    for (options, cause) in [
        (format!("{url} --tls-ca other.crt --tls-name archive.test"), "certificate"),
        (format!("{url} --tls-ca own.crt"), "not valid for name"),
        (format!("http://{address} --tls-ca own.crt"), "not an https address"),
        (address.to_owned(), "https://"),
    ] {
        let said = sandbox.error(&format!("jobs list --coordinator {options}"));
        assert!(said.contains(cause), "{options}: {said}");
    }
}
