//! What the scheduler says of its jobs and nodes.

use tunefinch_evolve::{JobId, JobRecord, JobSnapshot, JobState, NodeStatus, Role, Status};

use super::window::Window;
use super::{Scheduler, Totals};
use crate::Refusal;

impl Scheduler {
    /// A job's record, and how it stands now.
    pub fn snapshot(&self, id: JobId) -> Result<JobSnapshot, Refusal> {
        let record = self.record(id)?;
        let state = self.state(record);
        let advice = if state == JobState::Running { self.advice(record) } else { None };
        Ok(JobSnapshot { record: record.clone(), state, advice })
    }

    /// A job's stored status, with why it waits or cannot go on.
    pub fn state(&self, record: &JobRecord) -> JobState {
        match (&record.status, self.check_can_run(record)) {
            (Status::Done, _) => JobState::Done,
            (Status::Failed(reason), _) => JobState::Failed(reason.clone()),
            (_, Err(refusal)) => JobState::Failed(refusal.to_string()),
            (Status::Stopped | Status::CutOff, _) => JobState::Stopped,
            (Status::Open, _) if !self.windows.contains_key(&record.id) => JobState::Interrupted,
            (Status::Open, _) => self.wait_of(record).map_or(JobState::Running, JobState::Waiting),
        }
    }

    /// What a job that is under way waits for, if anything.
    fn wait_of(&self, record: &JobRecord) -> Option<String> {
        if let Some(writer) = self.blocker(record) {
            let archive = &record.spec.archive;
            return Some(format!("waiting for job {writer} to finish with archive '{archive}'"));
        }
        let role = record.spec.plan.role(record.progress.cursor);
        if self.roster.threads(role) > 0 {
            return None;
        }
        let node = role.node_name();
        Some(format!("waiting for a {node}: start one with `tunefinch {node}`"))
    }

    /// An island runs one task at a time, so threads beyond the islands of all jobs stand idle.
    fn advice(&self, record: &JobRecord) -> Option<String> {
        let uses_workers = |record: &&JobRecord| {
            record.spec.plan.roles.contains(&Role::Worker) && self.blocker(record).is_none()
        };
        let running = self.windows.keys().map(|id| &self.records[id]).filter(uses_workers);
        let islands: u64 = running.map(|record| record.spec.plan.islands.get()).sum();
        let threads = self.roster.threads(Role::Worker);
        if !uses_workers(&record) || islands >= threads {
            return None;
        }
        Some(format!(
            "too few islands: it can use only {} of the workers' {threads} threads; start the \
             next with --islands {}",
            record.spec.plan.islands,
            2 * threads
        ))
    }

    /// The nodes that have been heard from lately, by role and name.
    pub fn nodes(&self) -> Vec<NodeStatus> {
        let holders = || self.windows.values().flat_map(Window::holders);
        self.roster.statuses(|id| holders().filter(|holder| holder.node == id).count())
    }

    /// What has become of tasks since this scheduler was made.
    pub fn totals(&self) -> Totals {
        self.totals
    }
}
