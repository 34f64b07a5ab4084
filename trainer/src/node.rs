//! Pulls training and sampling tasks with the worker's loop. Each kind has its own loop and its
//! own threads, so that training never holds up sampling.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio_util::sync::CancellationToken;
use tunefinch_evolve::melody::{ComposedTune, Draft};
use tunefinch_evolve::sampling::Sample;
use tunefinch_evolve::training::{BOOK_BREAK, Train};
use tunefinch_evolve::{ContentHash, Harvest, Island, Outcome, Role, Task, Work};
use tunefinch_proto::{Client, Node, codec};
use tunefinch_tune::Tune;
use tunefinch_tune::abc::read_book;
use tunefinch_tune::style::{Harmoniser, Style};
use tunefinch_worker::{Assignment, BlobCache, NodeError, Runner, TaskError, pull_tasks};

use crate::epoch::EpochRunner;
use crate::onnx::{Model, ModelError, Sessions};
use crate::sampling::{Drawn, SampleError, Sampler};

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
    let (id, threads_said) = (rand::random(), threads as u32);
    let node = |role| Node { id, name: name.clone(), role, threads: threads_said };
    let training = Arc::new(Training {
        pool: pool("train")?,
        corpora: BlobCache::default(),
        read: Mutex::default(),
        styles: BlobCache::default(),
    });
    let sampling = Arc::new(Sampling { pool: pool("sample")?, styles: BlobCache::default() });
    let train = pull_tasks(client.clone(), node(Role::Trainer), 1, training, stop.clone());
    tokio::try_join!(train, pull_tasks(client, node(Role::Sampler), threads, sampling, stop))
        .map(drop)
}

fn failed(error: impl ToString) -> TaskError {
    TaskError::Failed(error.to_string())
}

struct Training {
    pool: ThreadPool,
    corpora: BlobCache<String>,
    styles: BlobCache<Style>,
    /// The last corpus that was read, by its hash and that of the style that lends it chords.
    read: Mutex<Option<([ContentHash; 2], Arc<Harmonised>)>>,
}

type Harmonised = (Vec<Tune>, Harmoniser);

fn harmonised(books: &str, lender: &[u8]) -> Result<Harmonised, codec::DecodeError> {
    let mut tunes: Vec<Tune> =
        books.split(BOOK_BREAK).flat_map(read_book).filter_map(|entry| entry.tune.ok()).collect();
    let harmoniser = Style::harmonise_book(&mut tunes, || {
        codec::decode::<Style>(lender).map(|style| style.harmoniser)
    })?;
    Ok((tunes, harmoniser))
}

impl Training {
    async fn tunes(
        &self,
        assignment: &Assignment,
        train: &Train,
        books: Arc<String>,
    ) -> Result<Arc<Harmonised>, TaskError> {
        let key = [train.corpus, train.chords_from.hash];
        if let Some((_, tunes)) = self
            .read
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .as_ref()
            .filter(|(own, _)| *own == key)
        {
            return Ok(tunes.clone());
        }
        let lender = assignment.client.get_blob(train.chords_from.hash).await?;
        let tunes = Arc::new(
            assignment
                .compute(&self.pool, move || harmonised(&books, &lender))
                .await?
                .map_err(failed)?,
        );
        *self.read.lock().unwrap_or_else(PoisonError::into_inner) = Some((key, tunes.clone()));
        Ok(tunes)
    }
}

impl Runner for Training {
    async fn run(&self, assignment: &Assignment) -> Result<Outcome, TaskError> {
        let (client, task, unwanted) =
            (&assignment.client, assignment.lease.task.clone(), assignment.unwanted.clone());
        let Work::Train(train) = task.spec.work.clone() else {
            return Err(failed("this is no training task"));
        };
        let books = self
            .corpora
            .get(client, train.corpus, |bytes| str::from_utf8(bytes).map(str::to_owned))
            .await?;
        let tunes = self.tunes(assignment, &train, books.clone()).await?;
        let base = match &train.from {
            Some(base) => Some(self.styles.get(client, base.hash, codec::decode).await?),
            None => None,
        };
        let so_far = match &task.start.island {
            Island::Training(trainee) => {
                Some((trainee.clone(), client.get_blob(trainee.blob).await?))
            }
            _ => None,
        };
        let epoch = move || {
            let so_far = so_far.as_ref().map(|(trainee, blob)| (trainee.clone(), blob.as_slice()));
            EpochRunner {
                job: task.job,
                train: &train,
                books: &books,
                tunes: &tunes,
                base: base.as_deref(),
                so_far,
            }
            .run_epoch(&mut task.rng(), || unwanted.is_cancelled())
        };
        let (mut trainee, blob) = assignment.compute(&self.pool, epoch).await?.map_err(failed)?;
        trainee.blob = client.put_blob(&blob).await?;
        Ok(Outcome {
            evaluations: 1,
            island: Island::Training(trainee),
            harvest: Harvest::Nothing,
            sampled: None,
        })
    }
}

struct Sampling {
    pool: ThreadPool,
    styles: BlobCache<Loaded>,
}

/// A style, with the sessions of its model that no task is using.
struct Loaded {
    style: Style,
    model: Model,
    idle: Mutex<Vec<Sessions>>,
}

impl Runner for Sampling {
    async fn run(&self, assignment: &Assignment) -> Result<Outcome, TaskError> {
        let (task, unwanted) = (assignment.lease.task.clone(), assignment.unwanted.clone());
        let sample = match &task.spec.work {
            Work::Sample(sample) => sample.clone(),
            Work::Compose(compose) => compose.seeds(task.spec.task_size).map_err(failed)?,
            other => return Err(failed(format!("a sampler cannot {}", other.name()))),
        };
        let loaded = self.styles.get(&assignment.client, sample.style.hash, Loaded::decode).await?;
        let work = move || {
            let mut sessions = loaded
                .idle
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .pop()
                .unwrap_or_default();
            let outcome = loaded.run(&task, &sample, &mut sessions, || unwanted.is_cancelled());
            loaded.idle.lock().unwrap_or_else(PoisonError::into_inner).push(sessions);
            outcome
        };
        assignment.compute(&self.pool, work).await?.map_err(failed)
    }
}

impl Loaded {
    fn decode(bytes: &[u8]) -> Result<Self, ModelError> {
        let style: Style =
            codec::decode(bytes).map_err(|error| ModelError::Damaged(error.to_string()))?;
        Ok(Self { model: Model::from_onnx(&style.model)?, style, idle: Mutex::default() })
    }

    fn run(
        &self,
        task: &Task,
        sample: &Sample,
        sessions: &mut Sessions,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Outcome, SampleError> {
        let (sampler, rng) =
            (Sampler { style: &self.style, model: &self.model, sample }, &mut task.rng());
        if let Work::Compose(_) = task.spec.work {
            let as_draft =
                |drawn| if let Drawn::Tune(tune, _) = drawn { Draft::of(&tune) } else { None };
            let (seeds, sampled) =
                sampler.draw(sample.count as usize, sessions, rng, is_called_off, as_draft)?;
            let island = Island::Tunes(task.melody_island().with_seeds(seeds));
            return Ok(Outcome {
                evaluations: 0,
                island,
                harvest: Harvest::Nothing,
                sampled: Some(sampled),
            });
        }
        let as_entry = |drawn| match drawn {
            Drawn::Tune(tune, own) => ComposedTune::of(tune, &self.style, &own)
                .filter(|tune| tune.copied_run <= sample.most_copied),
            Drawn::Text(text) => Some(ComposedTune::of_text(&text, &self.style)),
        };
        let (tunes, sampled) =
            sampler.draw(task.evaluations() as usize, sessions, rng, is_called_off, as_entry)?;
        Ok(Outcome {
            evaluations: task.evaluations(),
            island: Island::Unsettled,
            harvest: Harvest::Tunes(tunes),
            sampled: Some(sampled),
        })
    }
}
