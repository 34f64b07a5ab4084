//! The worker: it runs one task of either search on each of its threads.

use std::sync::Arc;

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio_util::sync::CancellationToken;
use tunefinch_evolve::jobs::Work;
use tunefinch_evolve::melody::Critics;
use tunefinch_evolve::{Node, Outcome, Role, ainet, melody};
use tunefinch_proto::{Client, style_file};
use tunefinch_tune::CalledOff;
use tunefinch_tune::style::Style;

use crate::libraries::Libraries;
use crate::{Assignment, BlobCache, NodeError, Runner, TaskError, pull_tasks};

/// Pulls search tasks until `stop`, or until the coordinator refuses it.
pub async fn run_worker(
    client: Client,
    name: String,
    threads: usize,
    stop: CancellationToken,
) -> Result<(), NodeError> {
    let pool = ThreadPoolBuilder::new()
        .num_threads(threads)
        .thread_name(|index| format!("search-{index}"))
        .build()?;
    let node = Node { id: rand::random(), name, role: Role::Worker, threads: threads as u32 };
    let searcher = Searcher { pool, libraries: Libraries::default(), styles: BlobCache::default() };
    pull_tasks(client, node, threads, Arc::new(searcher), stop).await
}

struct Searcher {
    pool: ThreadPool,
    libraries: Libraries,
    styles: BlobCache<(Style, Critics)>,
}

fn read_style(file: &[u8]) -> Result<(Style, Critics), TaskError> {
    let style = style_file::read(file).map_err(TaskError::failed)?;
    let critics = Critics::new(style.note_models().map_err(TaskError::failed)?);
    Ok((style, critics))
}

impl Runner for Searcher {
    async fn run(&self, assignment: &Assignment) -> Result<Outcome, TaskError> {
        let task = assignment.lease.task.clone();
        let is_called_off = assignment.is_called_off();
        match assignment.work()? {
            Work::Discover(discover) => {
                // A large archive takes seconds to fetch.
                let fetch = self.libraries.covering(assignment);
                let copy =
                    assignment.unwanted.run_until_cancelled(fetch).await.ok_or(CalledOff)??;
                let search =
                    move || ainet::run_task(&task, &discover, &copy.library, is_called_off);
                Ok(assignment.compute(&self.pool, search).await??)
            }
            Work::Compose(compose) => {
                let hash = task.style(&compose.style)?;
                let style = self.styles.get(&assignment.client, hash, read_style).await?;
                let evolve = move || {
                    let (style, critics) = &*style;
                    melody::run_task(&task, &compose, style, critics, is_called_off)
                };
                Ok(assignment.compute(&self.pool, evolve).await??)
            }
            other => Err(TaskError::Failed(format!("a worker cannot {}", other.name()))),
        }
    }
}
