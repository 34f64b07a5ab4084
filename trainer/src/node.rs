//! Pulls training and sampling tasks with the worker's loop. Each kind has its own loop and its
//! own threads, so that training never holds up sampling.

use std::sync::Arc;

use quick_cache::sync::Cache;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio_util::sync::CancellationToken;
use tunefinch_evolve::jobs::{Train, Work};
use tunefinch_evolve::{ContentHash, Name, Node, Outcome, Role, TaskFault, Training};
use tunefinch_proto::{Client, style_file};
use tunefinch_tune::style::Style;
use tunefinch_worker::{Assignment, BlobCache, NodeError, Runner, TaskError, pull_tasks};

use crate::{LastEpoch, LoadedStyle, Tunebooks, train_epoch};

/// Pulls training and sampling tasks until `stop`, or until the coordinator refuses it.
pub async fn run_trainer(
    client: Client,
    name: String,
    threads: usize,
    stop: CancellationToken,
) -> Result<(), NodeError> {
    let pool = |kind: &'static str| {
        ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(move |index| format!("{kind}-{index}"))
            .build()
    };
    let id = rand::random();
    let node = |role| Node { id, name: name.clone(), role, threads: threads as u32 };
    let training = Arc::new(TrainingRunner {
        pool: pool("train")?,
        styles: BlobCache::default(),
        books: Cache::new(1),
    });
    let sampling = Arc::new(SamplingRunner { pool: pool("sample")?, styles: BlobCache::default() });
    let train = pull_tasks(client.clone(), node(Role::Trainer), 1, training, stop.clone());
    let sample = pull_tasks(client, node(Role::Sampler), threads, sampling, stop);
    tokio::try_join!(train, sample)?;
    Ok(())
}

struct TrainingRunner {
    pool: ThreadPool,
    styles: BlobCache<Style>,
    /// The last corpus that was read, by its hash and that of the style that lends it chords.
    books: Cache<[ContentHash; 2], Arc<Tunebooks>>,
}

impl TrainingRunner {
    async fn books(
        &self,
        assignment: &Assignment,
        train: &Train,
        lender: Arc<Style>,
    ) -> Result<Arc<Tunebooks>, TaskError> {
        let fetch = async {
            let corpus = assignment.client.get_blob(train.corpus).await?;
            let is_called_off = assignment.is_called_off();
            let read = move || Tunebooks::read(corpus, &lender.harmoniser, is_called_off);
            assignment.compute(&self.pool, read).await?.map(Arc::new)
        };
        let key = [train.corpus, assignment.lease.task.style(&train.lender())?];
        self.books.get_or_insert_async(&key, fetch).await
    }
}

impl Runner for TrainingRunner {
    async fn run(&self, assignment: &Assignment) -> Result<Outcome, TaskError> {
        let client = &assignment.client;
        let task = assignment.lease.task.clone();
        let train = match assignment.work()? {
            Work::Train(train) => train,
            other => return Err(TaskError::Failed(format!("a trainer cannot {}", other.name()))),
        };
        let lender =
            self.styles.get(client, task.style(&train.lender())?, style_file::read).await?;
        let books = self.books(assignment, &train, lender.clone()).await?;
        let training: Option<Training> = task.start.island.read().map_err(TaskFault::from)?;
        let weights = match &training {
            Some(training) => client.get_blob(training.blob).await?,
            None => Vec::new(),
        };
        let is_called_off = assignment.is_called_off();
        let epoch = move || {
            let last = training.map(|training| LastEpoch { training, blob: &weights });
            train_epoch(&task, &train, &books, &lender, last, is_called_off)
        };
        let output = assignment.compute(&self.pool, epoch).await??;
        let blob = client.put_blob(&output.blob).await?;
        Ok(output.into_outcome(blob))
    }
}

struct SamplingRunner {
    pool: ThreadPool,
    styles: BlobCache<LoadedStyle>,
}

impl SamplingRunner {
    async fn style(
        &self,
        assignment: &Assignment,
        name: &Name,
    ) -> Result<Arc<LoadedStyle>, TaskError> {
        let hash = assignment.lease.task.style(name)?;
        self.styles.get(&assignment.client, hash, LoadedStyle::read).await
    }
}

impl Runner for SamplingRunner {
    async fn run(&self, assignment: &Assignment) -> Result<Outcome, TaskError> {
        let task = assignment.lease.task.clone();
        let is_called_off = assignment.is_called_off();
        match assignment.work()? {
            Work::Sample(sample) => {
                let style = self.style(assignment, &sample.style).await?;
                let draw = move || style.sample(&task, &sample, is_called_off);
                assignment.compute(&self.pool, draw).await?
            }
            Work::Compose(compose) => {
                let style = self.style(assignment, &compose.style).await?;
                let draw = move || style.seed(&task, &compose, is_called_off);
                assignment.compute(&self.pool, draw).await?
            }
            other => Err(TaskError::Failed(format!("a sampler cannot {}", other.name()))),
        }
    }
}
