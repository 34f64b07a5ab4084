//! A scheduler on a real store, with a clock that the test moves, and requests to give it.

use std::time::{Duration, Instant, SystemTime};

use tempfile::TempDir;
use tunefinch_coordinator::Refusal;
use tunefinch_coordinator::scheduler::Scheduler;
use tunefinch_coordinator::store::{self, Store};
use tunefinch_evolve::jobs::{
    Choices, Compose, Discover, Effort, FitnessKind, Init, JobKind, JobRequest, Sample, Train, Work,
};
use tunefinch_evolve::novelty::Method;
use tunefinch_evolve::{
    Algorithm, EntryId, JobId, JobRecord, JobState, Lease, Name, Outcome, Role, Submission,
};
use tunefinch_proto::submission;

use crate::nodes::{node, run_task};
use crate::scales::Scales;

const BOOK: &str = "X:1\nM:6/8\nL:1/8\nK:G\n\
    \"G\"GAB d2B|\"C\"cde \"G\"dBG|\"Am\"ABc e2c|\"D\"BAF \"G\"G3:|\n\n\
    X:2\nM:4/4\nL:1/8\nK:D\n\
    \"D\"FAdf a2fd|\"G\"gfed B2dB|\"A\"ABce g2ec|\"D\"dfAF D4:|\n";

pub struct Cluster {
    pub scheduler: Scheduler,
    pub store: Store,
    pub now: Instant,
    /// What the next coordinator's nodes will run.
    pub algorithms: Vec<Algorithm>,
    runs: u64,
    _home: TempDir,
}

/// The date that a coordinator starts with, plus `seconds`.
pub fn date(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000 + seconds)
}

fn load(store: &Store, run: u64, algorithms: &[Algorithm]) -> Scheduler {
    let (catalog, records) = store.load().unwrap();
    Scheduler::new(run, algorithms, date(0), catalog, records)
}

impl Cluster {
    pub fn new() -> Self {
        let home = TempDir::new().unwrap();
        let store = store::open(home.path()).unwrap().store;
        let algorithms = [&Work::ALGORITHMS[..], &[Scales::ALGORITHM]].concat();
        let scheduler = load(&store, 0, &algorithms);
        Self { scheduler, store, now: Instant::now(), algorithms, runs: 0, _home: home }
    }

    /// The coordinator dies, and another knows only what the store holds.
    pub fn restart(&mut self) {
        self.runs += 1;
        self.scheduler = load(&self.store, self.runs, &self.algorithms);
    }

    pub fn sync(&mut self) {
        let changes = self.scheduler.commit();
        if !changes.is_empty() {
            self.store.write(changes).unwrap();
        }
    }

    pub fn try_submit(&mut self, request: JobRequest) -> Result<JobId, Refusal> {
        self.scheduler.submit(submission(&request, 0).unwrap())
    }

    pub fn submit(&mut self, request: JobRequest) -> JobId {
        self.submit_planned(submission(&request, 0).unwrap())
    }

    pub fn submit_planned(&mut self, submission: Submission) -> JobId {
        let id = self.scheduler.submit(submission).unwrap();
        self.sync();
        id
    }

    pub fn resume(&mut self, job: JobId) -> Result<(), Refusal> {
        self.scheduler.resume(job, |member| Ok(self.store.checkpoints(member).unwrap()))
    }

    /// As a standing coordinator does when it starts.
    pub fn resume_interrupted(&mut self) -> Vec<(JobId, Option<Refusal>)> {
        self.scheduler.resume_interrupted(|job| self.store.checkpoints(job)).unwrap()
    }

    pub fn lease(&mut self, worker: u64) -> Option<Lease> {
        self.scheduler.lease(&node(worker, Role::Worker), self.now)
    }

    pub fn finish(
        &mut self,
        lease: &Lease,
        result: Result<Outcome, String>,
    ) -> Result<(), Refusal> {
        self.scheduler.finish(lease.id, lease.task.job, lease.task.number, result, self.now)
    }

    pub fn complete(&mut self, lease: &Lease) {
        self.finish(lease, Ok(run_task(&lease.task, &self.store))).unwrap();
        self.sync();
    }

    /// Runs up to `most` tasks of any role, one after another.
    pub fn run_tasks(&mut self, most: usize) {
        for _ in 0..most {
            let mut roles = [Role::Worker, Role::Sampler, Role::Trainer].into_iter();
            let lease = roles.find_map(|role| self.scheduler.lease(&node(1, role), self.now));
            let Some(lease) = lease else { return };
            self.complete(&lease);
        }
    }

    pub fn record(&self, job: JobId) -> JobRecord {
        self.scheduler.snapshot(job).unwrap().record
    }

    pub fn state(&self, job: JobId) -> JobState {
        self.scheduler.snapshot(job).unwrap().state
    }

    /// The ids in each archive, in order.
    pub fn entries(&self) -> Vec<Vec<EntryId>> {
        let catalog = self.scheduler.catalog();
        let ids = |name: &Name| {
            let archive = catalog.archive(name).unwrap();
            let sounds = archive.sounds().profiles().iter().map(|profile| profile.id);
            sounds.chain(archive.tunes().iter().map(|(_, tune)| tune.id)).collect::<Vec<_>>()
        };
        let archives = catalog.sizes().into_iter().map(|size| ids(&size.name));
        archives.filter(|ids| !ids.is_empty()).collect()
    }

    /// Three epochs of a tiny model.
    pub fn train_request(&self, name: &str) -> JobRequest {
        let corpus = self.store.blobs.put(BOOK.as_bytes()).unwrap();
        let choices = Choices {
            layers: Some(1),
            cells: Some(8),
            epochs: Some(3),
            exact: true,
            ..Choices::default()
        };
        let usual = Train::new(name.parse().unwrap(), corpus);
        request(Work::Train(Train { from_scratch: true, choices, ..usual }), 1, 1)
    }
}

fn request(work: Work, seed: u64, islands: u64) -> JobRequest {
    JobRequest { seed: Some(seed), islands: Some(islands), ..JobRequest::new(work) }
}

pub fn in_archive(name: &str, request: JobRequest) -> JobRequest {
    JobRequest { archive: Some(name.parse().unwrap()), ..request }
}

pub fn discover_request(seed: u64, islands: u64) -> JobRequest {
    let discover = Discover { evaluations: Some(1280), ..Discover::new(Method::Improved) };
    request(Work::Discover(discover), seed, islands)
}

pub fn compose_request(seed: u64, init: Init) -> JobRequest {
    let usual = Compose::new(Name::built_in_style(), FitnessKind::Style);
    request(Work::Compose(Compose { count: 4, init, effort: Effort::Quick, ..usual }), seed, 3)
}

pub fn sample_request(seed: u64) -> JobRequest {
    // So many are shared between two tasks.
    let sample = Sample { count: 64, bars: Some(2), ..Sample::new(Name::built_in_style()) };
    request(Work::Sample(sample), seed, 2)
}
