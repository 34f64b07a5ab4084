//! The loop that pulls tasks, against a coordinator whose every answer the test gives.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};
use tunefinch_evolve::jobs::{Discover, JobRequest, Work};
use tunefinch_evolve::novelty::Method;
use tunefinch_evolve::{Node, Outcome, Role, Task, codec};
use tunefinch_proto::wire::finish_request::Result as WireResult;
use tunefinch_proto::wire::nodes_server::{Nodes, NodesServer};
use tunefinch_proto::{Client, Token, Trust, submission, wire};
use tunefinch_worker::{Assignment, NodeError, Runner, TaskError, pull_tasks, run_worker};

type Reply<T> = Result<Response<T>, Status>;
type Finish = (wire::FinishRequest, oneshot::Sender<Result<(), Status>>);

/// The numbers of the tasks that [`Scripted`] treats specially.
const PANICS: u64 = 100;
const WAITS_TO_BE_CALLED_OFF: u64 = 101;

struct Coordinator {
    leases: Mutex<mpsc::UnboundedReceiver<Result<u64, Status>>>,
    finishes: mpsc::UnboundedSender<Finish>,
    has_left: Arc<AtomicBool>,
}

#[tonic::async_trait]
impl Nodes for Coordinator {
    async fn lease(&self, _: Request<wire::Node>) -> Reply<wire::LeaseReply> {
        let number = self.leases.lock().await.recv().await.unwrap_or(Err(Status::aborted("")))?;
        let request = JobRequest::new(Work::Discover(Discover::new(Method::Improved)));
        let mut spec = submission(&request, 0).unwrap().spec;
        if number == WAITS_TO_BE_CALLED_OFF {
            // A real worker would take hours over this.
            spec.plan.task_size = 1 << 32;
            spec.plan.budget = None;
        }
        let spec = Arc::new(spec);
        let task = codec::encode(&Task { job: 1, number, spec, start: Arc::default() });
        Ok(Response::new(wire::LeaseReply { lease: Some(wire::LeaseId { run: 1, number }), task }))
    }

    async fn heartbeat(
        &self,
        beat: Request<wire::HeartbeatRequest>,
    ) -> Reply<wire::HeartbeatReply> {
        let wire::HeartbeatRequest { leases: mut unwanted, leaving, .. } = beat.into_inner();
        self.has_left.fetch_or(leaving, Ordering::SeqCst);
        unwanted.retain(|lease| lease.number == WAITS_TO_BE_CALLED_OFF);
        Ok(Response::new(wire::HeartbeatReply { unwanted }))
    }

    async fn finish(&self, request: Request<wire::FinishRequest>) -> Reply<wire::FinishReply> {
        let (answer, answered) = oneshot::channel();
        self.finishes.send((request.into_inner(), answer)).unwrap();
        answered.await.unwrap().map(|()| Response::new(wire::FinishReply {}))
    }

    async fn fetch_sounds(
        &self,
        _: Request<wire::FetchSoundsRequest>,
    ) -> Reply<wire::FetchSoundsReply> {
        Err(Status::not_found("no task here sees any sounds"))
    }
}

/// Gives each task's number back as its evaluations.
struct Scripted(ThreadPool);

impl Runner for Scripted {
    async fn run(&self, assignment: &Assignment) -> Result<Outcome, TaskError> {
        match assignment.lease.task.number {
            PANICS => assignment.compute(&self.0, || panic!("out of cheese")).await,
            WAITS_TO_BE_CALLED_OFF => {
                assignment.unwanted.cancelled().await;
                Err(TaskError::failed("it was called off"))
            }
            evaluations => Ok(Outcome { evaluations, ..Outcome::default() }),
        }
    }
}

/// A node with one slot, and the test's side of its coordinator.
struct Link {
    leases: mpsc::UnboundedSender<Result<u64, Status>>,
    finishes: mpsc::UnboundedReceiver<Finish>,
    has_left: Arc<AtomicBool>,
    stop: CancellationToken,
    node: JoinHandle<Result<(), NodeError>>,
}

impl Link {
    fn start(answers: impl IntoIterator<Item = Result<u64, Status>>) -> Self {
        let node = Node { id: 1, name: "test".into(), role: Role::Worker, threads: 1 };
        let runner = Arc::new(Scripted(ThreadPoolBuilder::new().num_threads(1).build().unwrap()));
        Self::with_node(answers, |client, stop| {
            tokio::spawn(pull_tasks(client, node, 1, runner, stop))
        })
    }

    fn with_node(
        answers: impl IntoIterator<Item = Result<u64, Status>>,
        spawn: impl FnOnce(Client, CancellationToken) -> JoinHandle<Result<(), NodeError>>,
    ) -> Self {
        let (leases, leases_to_give) = mpsc::unbounded_channel();
        for answer in answers {
            leases.send(answer).unwrap();
        }
        let (finished, finishes) = mpsc::unbounded_channel();
        let has_left = Arc::<AtomicBool>::default();
        let service = NodesServer::new(Coordinator {
            leases: leases_to_give.into(),
            finishes: finished,
            has_left: has_left.clone(),
        });
        let incoming = TcpIncoming::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, 0))).unwrap();
        let address = incoming.local_addr().unwrap().to_string();
        tokio::spawn(Server::builder().add_service(service).serve_with_incoming(incoming));

        let token = Token::new("0123456789abcdef").unwrap();
        let client = Client::new(&address, token, Trust::default()).unwrap();
        let stop = CancellationToken::new();
        let node = spawn(client, stop.clone());
        Self { leases, finishes, has_left, stop, node }
    }

    /// The next task to be handed in, with its evaluations or its failure.
    async fn next_result(&mut self, answer: Result<(), Status>) -> (u64, Result<u64, String>) {
        let (request, reply) = self.finishes.recv().await.unwrap();
        reply.send(answer).unwrap();
        let result = match request.result.unwrap() {
            WireResult::Outcome(bytes) => Ok(codec::decode::<Outcome>(&bytes).unwrap().evaluations),
            WireResult::Failure(reason) => Err(reason),
        };
        (request.task, result)
    }
}

#[tokio::test]
async fn next_task_starts_while_the_last_result_is_being_stored() {
    let mut link = Link::start([Ok(1), Ok(2)]);
    let (first, _unanswered) = link.finishes.recv().await.unwrap();
    let (second, _) = link.next_result(Ok(())).await;
    assert_eq!(first.task + second, 3);
}

#[tokio::test]
async fn panic_fails_its_task_and_the_node_goes_on() {
    let mut link = Link::start([Ok(PANICS)]);
    let failure = Err("the task crashed: out of cheese".into());
    assert_eq!(link.next_result(Ok(())).await, (PANICS, failure));
    link.leases.send(Ok(7)).unwrap();
    assert_eq!(link.next_result(Ok(())).await, (7, Ok(7)));
}

#[tokio::test]
async fn calls_are_repeated_while_the_coordinator_is_away_but_not_once_it_refuses() {
    let away = || Status::unavailable("away");
    let mut link = Link::start([Err(away()), Err(away()), Ok(7)]);
    assert_eq!(link.next_result(Err(away())).await, (7, Ok(7)));
    assert_eq!(link.next_result(Err(Status::invalid_argument("no"))).await, (7, Ok(7)));
    link.leases.send(Ok(8)).unwrap();
    assert_eq!(link.next_result(Ok(())).await, (8, Ok(8)));

    link.leases.send(Err(Status::failed_precondition("another release"))).unwrap();
    assert_eq!(link.node.await.unwrap().unwrap_err().to_string(), "another release");
}

#[tokio::test]
async fn unwanted_task_is_called_off_and_frees_its_slot_without_being_blamed() {
    let mut link = Link::start([Ok(WAITS_TO_BE_CALLED_OFF), Ok(7)]);
    assert_eq!(link.next_result(Ok(())).await, (7, Ok(7)));
    assert!(link.finishes.is_empty());
}

#[tokio::test]
async fn unwanted_search_gives_up_the_workers_only_thread() {
    let worker = |client, stop| tokio::spawn(run_worker(client, "test".into(), 1, stop));
    let mut link = Link::with_node([Ok(WAITS_TO_BE_CALLED_OFF), Ok(7)], worker);
    assert!(matches!(link.next_result(Ok(())).await, (7, Ok(1..))));
}

#[tokio::test]
async fn stopping_node_hands_in_what_it_has_and_then_leaves() {
    let mut link = Link::start([Ok(7)]);
    let (_, reply) = link.finishes.recv().await.unwrap();
    link.stop.cancel();
    reply.send(Err(Status::unavailable("away"))).unwrap();
    let (again, reply) = link.finishes.recv().await.unwrap();
    assert_eq!(again.task, 7);
    assert!(!link.has_left.load(Ordering::SeqCst));

    reply.send(Ok(())).unwrap();
    link.node.await.unwrap().unwrap();
    assert!(link.has_left.load(Ordering::SeqCst));
}
