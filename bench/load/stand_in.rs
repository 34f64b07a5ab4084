//! A worker that waits in place of searching, but leases, fetches and reports as a real one does.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use prost::Message;
use rand::RngExt;
use rand::seq::IndexedRandom;
use tokio::task::JoinSet;
use tunefinch_evolve::jobs::{JobRequest, Work};
use tunefinch_evolve::novelty::{Library, Sound};
use tunefinch_evolve::{Candidates, Node, Outcome, Role, Task, ainet};
use tunefinch_proto::records::decode_options;
use tunefinch_proto::{Client, wire};
use tunefinch_sound::ctrnn::Network;

use crate::server::{RawClient, Server};

const REAL_TASKS: u32 = 16;
/// In dB, on each axis of timbre: enough that nearly every copy is admitted, which is the most
/// work for the coordinator.
const JITTER: f32 = 4.0;

/// What real tasks were like.
pub struct Model {
    pub task_time: Duration,
    fetches: bool,
    /// The last outcome, without its candidates.
    last: Outcome,
    candidates: usize,
    sounds: Vec<Sound>,
    worked_micros: AtomicU64,
}

/// Counts the networks of a stored pack, and skips what they hold.
#[derive(Message)]
struct PackLength {
    #[prost(message, repeated, tag = 1)]
    networks: Vec<()>,
}

fn node(id: u64) -> Node {
    Node { id, name: format!("stand-in-{id}"), role: Role::Worker, threads: 1 }
}

impl Model {
    /// Runs the first few tasks of `request` on one thread. Later tasks, with an archive to
    /// search, take longer and so load a coordinator less.
    pub async fn measure(request: JobRequest) -> Result<Self> {
        let server = Server::start_fresh()?;
        let client = server.client()?;
        client.submit(request).await?;
        let mut sounds = Vec::new();
        let mut last = Outcome::default();
        let mut time = Duration::ZERO;
        for _ in 0..REAL_TASKS {
            let task = client.lease(&node(0)).await?.context("no task")?.task;
            let work = decode_options(&task.spec.options);
            let Ok(Work::Discover(discover)) = work else { bail!("not a search") };
            let start = Instant::now();
            last = ainet::run_task(&task, &discover, &RwLock::new(Library::default()), || false)?;
            time += start.elapsed();
            let Candidates::Sounds(found) = std::mem::take(&mut last.candidates) else {
                bail!("no sounds")
            };
            sounds.extend(found);
        }
        let task_time = time / REAL_TASKS;
        let candidates = sounds.len() / REAL_TASKS as usize;
        println!("A real task takes {task_time:.2?} and returns {candidates} candidates.\n");
        Ok(Self { task_time, fetches: true, last, candidates, sounds, worked_micros: 0.into() })
    }

    pub fn with(&self, task_time: Duration, fetches: bool) -> Self {
        let last = self.last.clone();
        let sounds = self.sounds.clone();
        Self { task_time, fetches, last, sounds, worked_micros: 0.into(), ..*self }
    }

    /// The time that all the stand-ins together have spent on tasks.
    pub fn worked(&self) -> Duration {
        Duration::from_micros(self.worked_micros.load(Ordering::Relaxed))
    }

    fn outcome(&self, task: &Task) -> Result<Outcome> {
        let mut rng = task.rng();
        let mut sounds = Vec::new();
        for _ in 0..self.candidates {
            let Sound { mut profile, network } =
                self.sounds.choose(&mut rng).context("no sounds")?.clone();
            let mut genes = network.genes().to_vec();
            genes[..3].fill_with(|| rng.random());
            let network = Network::new(network.shape(), genes, network.dt())?;
            profile.id = Sound::id_of(&network);
            for axis in &mut profile.descriptors.timbre {
                *axis += rng.random_range(-JITTER..JITTER);
            }
            sounds.push(Sound { profile, network });
        }
        Ok(Outcome {
            evaluations: task.evaluations(),
            candidates: Candidates::Sounds(sounds),
            ..self.last.clone()
        })
    }
}

/// Runs until it is dropped.
pub async fn stand_in(
    client: Client,
    mut raw: RawClient,
    id: u64,
    model: Arc<Model>,
) -> Result<()> {
    let node = node(id);
    let mut held = 0;
    let mut reports = JoinSet::new();
    loop {
        reports.try_join_next().transpose()?.transpose()?;
        let Some(lease) = client.lease(&node).await? else { continue };
        let archive = lease.task.spec.archive.to_string();
        let until = lease.task.start.view.end();
        while model.fetches && held < until {
            let request = wire::FetchSoundsRequest { archive: archive.clone(), from: held, until };
            for pack in raw.fetch_sounds(request).await?.into_inner().packs {
                held += PackLength::decode(&*pack.networks)?.networks.len() as u32;
            }
        }
        let time = model.task_time.mul_f32(rand::random_range(0.8..1.2));
        tokio::time::sleep(time).await;
        model.worked_micros.fetch_add(time.as_micros() as u64, Ordering::Relaxed);
        let outcome = model.outcome(&lease.task)?;
        let client = client.clone();
        reports.spawn(async move { client.finish(&lease, &Ok(outcome)).await });
    }
}
