//! Stand-ins for the nodes, which run the real tasks but read the store directly.

use std::sync::{LazyLock, RwLock};

use tunefinch_coordinator::BUILT_IN_STYLES;
use tunefinch_coordinator::store::{Store, StoredEntry};
use tunefinch_evolve::jobs::{Discover, JobKind, Train, Work};
use tunefinch_evolve::melody::Critics;
use tunefinch_evolve::novelty::Library;
use tunefinch_evolve::{ArchiveSize, Node, Outcome, Role, Task, Training, ainet, melody};
use tunefinch_proto::records::decode_options;
use tunefinch_proto::style_file;
use tunefinch_trainer::{LastEpoch, LoadedStyle, Tunebooks, train_epoch};
use tunefinch_tune::style::Style;

use crate::scales::Scales;

pub static STYLE: LazyLock<Style> =
    LazyLock::new(|| style_file::read(&BUILT_IN_STYLES[0].file()).unwrap());
static CRITICS: LazyLock<Critics> = LazyLock::new(|| Critics::new(STYLE.note_models().unwrap()));
static SAMPLED_STYLE: LazyLock<LoadedStyle> =
    LazyLock::new(|| LoadedStyle::read(&BUILT_IN_STYLES[0].file()).unwrap());

pub fn node(id: u64, role: Role) -> Node {
    Node { id, name: format!("node-{id}"), role, threads: 1 }
}

/// Every style is the built-in one. An epoch's blob goes into the store.
pub fn run_task(task: &Task, store: &Store) -> Outcome {
    if task.spec.kind == Scales::ALGORITHM.kind {
        return Scales::run_task(task);
    }
    match (decode_options(&task.spec.options).unwrap(), task.spec.plan.role(task.number)) {
        (Work::Discover(discover), _) => search(task, &discover, store),
        (Work::Compose(compose), Role::Worker) => {
            melody::run_task(task, &compose, &STYLE, &CRITICS, || false).unwrap()
        }
        (Work::Compose(compose), _) => SAMPLED_STYLE.seed(task, &compose, || false).unwrap(),
        (Work::Sample(sample), _) => SAMPLED_STYLE.sample(task, &sample, || false).unwrap(),
        (Work::Train(train), _) => epoch(task, &train, store),
    }
}

/// The worker's copy holds the whole archive, which is often more than the task may see.
fn search(task: &Task, discover: &Discover, store: &Store) -> Outcome {
    let size = ArchiveSize { tunes: 0, ..store.load().unwrap().0.size(&task.spec.archive) };
    let mut library = Library::default();
    let copy = |_, entry| {
        if let StoredEntry::Sound(sound) = entry {
            library.push(sound);
        }
        Ok::<_, tunefinch_coordinator::StoreError>(())
    };
    store.read_entries(&size, copy).unwrap();
    ainet::run_task(task, discover, &RwLock::new(library), || false).unwrap()
}

fn epoch(task: &Task, train: &Train, store: &Store) -> Outcome {
    let books =
        Tunebooks::read(store.blobs.get(train.corpus).unwrap(), &STYLE.harmoniser, || false)
            .unwrap();
    let training: Option<Training> = task.start.island.read().unwrap();
    let weights = training.as_ref().map(|training| store.blobs.get(training.blob).unwrap());
    let last =
        training.zip(weights.as_deref()).map(|(training, blob)| LastEpoch { training, blob });
    let output = train_epoch(task, train, &books, &STYLE, last, || false).unwrap();
    let blob = store.blobs.put(&output.blob).unwrap();
    output.into_outcome(blob)
}
