//! What the scheduler says of its jobs and nodes.

use tunefinch_evolve::{JobId, Role, Work};
use tunefinch_proto::{JobReport, JobState, NodeStatus};

use super::window::Window;
use super::{JobRecord, Scheduler, Status};
use crate::Refusal;

/// What has become of tasks since the coordinator started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub leased: u64,
    /// Leases on a slow task that another node also holds.
    pub copied: u64,
    pub expired: u64,
    pub failed: u64,
    pub committed: u64,
    pub evaluations: u64,
}

impl Scheduler {
    /// A job as clients see it.
    pub fn report(&self, id: JobId) -> Result<JobReport, Refusal> {
        let record = self.record(id)?;
        let state = self.state(record);
        let advice = (state == JobState::Running).then(|| self.advice(record)).flatten();
        Ok(record.report(state, advice))
    }

    /// Its stored status, with why it waits if it does.
    pub fn state(&self, record: &JobRecord) -> JobState {
        let role = record.spec.role(record.progress.cursor);
        match &record.status {
            Status::Done => JobState::Done,
            Status::Stopped => JobState::Stopped,
            Status::Failed(reason) => JobState::Failed(reason.clone()),
            Status::CutOff => JobState::Failed(Refusal::NoCheckpoints(record.id).to_string()),
            Status::Open if !self.windows.contains_key(&record.id) => JobState::Interrupted,
            Status::Open => match self.blocker(record) {
                Some(writer) => JobState::Waiting(format!(
                    "waiting for job {writer} to finish with archive '{}'",
                    record.spec.archive
                )),
                None if self.roster.threads(role) > 0 => JobState::Running,
                None => JobState::Waiting(format!(
                    "waiting for a {0}: start one with `tunefinch {0}`",
                    role.node_name()
                )),
            },
        }
    }

    /// An island runs one task at a time, so threads beyond the islands of all jobs stand idle.
    fn advice(&self, record: &JobRecord) -> Option<String> {
        let uses_workers = |record: &&JobRecord| {
            matches!(record.spec.work, Work::Discover(_) | Work::Compose(_))
                && self.blocker(record).is_none()
        };
        let running = self.windows.keys().map(|id| &self.records[id]).filter(uses_workers);
        let islands: u64 = running.map(|record| record.spec.islands).sum();
        let (own, threads) = (record.spec.islands, self.roster.threads(Role::Worker));
        (uses_workers(&record) && islands < threads).then(|| {
            format!("too few islands: it can use only {own} of the workers' {threads} threads; start the next with --islands {}", 2 * threads)
        })
    }

    /// Those heard from lately, by role and name.
    pub fn nodes(&self) -> Vec<NodeStatus> {
        let holders = || self.windows.values().flat_map(Window::holders);
        self.roster.statuses(|id| holders().filter(|holder| holder.node == id).count())
    }

    /// Since this scheduler was made.
    pub fn totals(&self) -> Totals {
        self.totals
    }
}
