//! Pulls training tasks with the worker's loop.

use std::sync::Arc;

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio_util::sync::CancellationToken;
use tunefinch_evolve::training::{BOOK_BREAK, Trained};
use tunefinch_evolve::{Harvest, Island, Outcome, Role, Work};
use tunefinch_proto::{Client, Node, codec};
use tunefinch_tune::abc::read_book;
use tunefinch_tune::style::Style;
use tunefinch_worker::{Assignment, NodeError, Runner, TaskError, pull_tasks};

pub async fn run_trainer(
    client: Client,
    name: String,
    threads: usize,
    stop: CancellationToken,
) -> Result<(), NodeError> {
    let pool = ThreadPoolBuilder::new()
        .num_threads(threads)
        .thread_name(|index| format!("train-{index}"))
        .build()?;
    let node = Node { id: rand::random(), name, role: Role::Trainer, threads: threads as u32 };
    pull_tasks(client, node, 1, Arc::new(Trainer { pool }), stop).await
}

struct Trainer {
    pool: ThreadPool,
}

impl Runner for Trainer {
    async fn run(&self, assignment: &Assignment) -> Result<Outcome, TaskError> {
        let Work::Train(train) = &assignment.lease.task.spec.work else {
            return Err(TaskError::Failed("a trainer only trains".into()));
        };
        let corpus = assignment.client.get_blob(train.corpus).await?;
        let learn = move || {
            let corpus = String::from_utf8_lossy(&corpus);
            let tunes: Vec<_> = corpus
                .split(BOOK_BREAK)
                .flat_map(read_book)
                .filter_map(|entry| entry.tune.ok())
                .collect();
            Style::learn(&tunes).style
        };
        let style = assignment
            .compute(&self.pool, learn)
            .await?
            .ok_or_else(|| TaskError::Failed("no tune in the corpus can be learned from".into()))?;
        let trained = Trained {
            style: assignment.client.put_blob(&codec::encode(&style)).await?,
            tunes_used: style.targets.tunes as u64,
        };
        Ok(Outcome { evaluations: 1, island: Island::Unsettled, harvest: Harvest::Style(trained) })
    }
}
