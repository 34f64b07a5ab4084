//! Stand-ins for the store and for workers, around the real scheduler and the real tasks.

use std::collections::BTreeMap;
use std::sync::{LazyLock, RwLock};

use tunefinch_coordinator::Catalog;
use tunefinch_coordinator::scheduler::{Change, Checkpoints, Scheduler};
use tunefinch_evolve::ainet::Discover;
use tunefinch_evolve::melody::{Compose, FitnessKind, Init};
use tunefinch_evolve::novelty::{Library, Method};
use tunefinch_evolve::{JobId, Name, Outcome, Role, StyleRef, Task, Work};
use tunefinch_proto::{JobRequest, Node, codec};
use tunefinch_tune::style::Style;

static STYLE: LazyLock<Style> =
    LazyLock::new(|| codec::decode(tunefinch_coordinator::BUILT_IN_STYLE).unwrap());

pub fn node(id: u64) -> Node {
    Node { id, name: format!("node-{id}"), role: Role::Worker, threads: 1 }
}

pub fn discover_request(seed: u64, islands: u64) -> JobRequest {
    let discover = Discover { evaluations: Some(1280), ..Discover::new(Method::Improved) };
    JobRequest {
        seed: Some(seed),
        islands: Some(islands),
        ..JobRequest::new(Work::Discover(discover))
    }
}

pub fn compose_request(seed: u64) -> JobRequest {
    let compose = Compose {
        count: 4,
        init: Init::Random,
        ..Compose::new(StyleRef::named(Name::built_in_style()), FitnessKind::Style)
    };
    JobRequest { seed: Some(seed), islands: Some(3), ..JobRequest::new(Work::Compose(compose)) }
}

/// The worker's copy holds the whole archive, which is often more than the task may see.
pub fn run_task(task: &Task, disk: &Disk) -> Outcome {
    match &task.spec.work {
        Work::Discover(discover) => {
            let mut library = Library::default();
            for change in &disk.0 {
                if let Change::Sounds { archive, sounds, .. } = change
                    && *archive == task.spec.archive
                {
                    sounds.iter().for_each(|sound| library.push(sound.clone()));
                }
            }
            task.discover(discover, &RwLock::new(library))
        }
        Work::Compose(compose) => task.compose(compose, &STYLE).unwrap(),
        other => panic!("no stand-in can {}", other.name()),
    }
}

/// Every change that has been synced.
#[derive(Default)]
pub struct Disk(pub Vec<Change>);

impl Disk {
    pub fn write(&mut self, changes: Vec<Change>) {
        self.0.extend(changes);
    }

    pub fn checkpoints(&self, wanted: JobId) -> Checkpoints {
        let of_job = |change: &Change| match change {
            Change::Checkpoint { job, island, checkpoint } if *job == wanted => {
                Some((*island, checkpoint.clone()))
            }
            _ => None,
        };
        self.0.iter().filter_map(of_job).collect()
    }

    pub fn restart(&self, run: u64) -> Scheduler {
        let (mut catalog, mut records) = (Catalog::default(), BTreeMap::new());
        for change in self.0.iter().cloned() {
            match change {
                Change::Job(record) => drop(records.insert(record.id, *record)),
                Change::Sounds { archive, job, sounds, .. } => sounds
                    .into_iter()
                    .for_each(|sound| catalog.shelf_mut(&archive).push_sound(job, sound.profile)),
                Change::Tune { archive, job, tune, .. } => {
                    catalog.shelf_mut(&archive).push_tune(job, *tune)
                }
                _ => {}
            }
        }
        Scheduler::new(run, catalog, records.into_values())
    }
}
