//! Hands tasks to the nodes that ask for them, and takes back what becomes of them.

use std::sync::Arc;
use std::time::Instant;

use tunefinch_evolve::novelty::View;
use tunefinch_evolve::{Checkpoint, JobId, Outcome, Task};
use tunefinch_proto::{Lease, LeaseId, Node};

use super::window::{Holder, Window};
use super::{JobRecord, Scheduler, Status};
use crate::Refusal;

impl Scheduler {
    /// The earliest free task of the job that holds the fewest leases. A node with nothing else
    /// to do gets a second copy of a slow task that is blocking commits.
    pub fn lease(&mut self, node: &Node, now: Instant) -> Option<Lease> {
        self.roster.hear(node, now);
        self.expire(now);
        let jobs = self.windows.iter().map(|(id, window)| (&self.records[id], window));
        let mut jobs: Vec<_> = jobs.filter(|(record, _)| self.blocker(record).is_none()).collect();
        jobs.sort_by_cached_key(|(_, window)| (window.holders().count(), window.last_served));

        let free = |&(record, window): &(&JobRecord, &Window)| {
            Some((
                record.id,
                open_tasks(record)
                    .find(|&task| record.spec.role(task) == node.role && window.is_free(task))?,
            ))
        };
        let slow = |&(record, window): &(&JobRecord, &Window)| {
            let blocking = record.progress.cursor;
            (record.spec.role(blocking) == node.role
                && window.is_straggling(blocking, node.id, now))
            .then_some((record.id, blocking))
        };
        let (job, number) = jobs.iter().find_map(free).or_else(|| jobs.iter().find_map(slow))?;

        let (record, window) = (&self.records[&job], self.windows.get_mut(&job)?);
        self.totals.leased += 1;
        self.totals.copied += u64::from(!window.is_free(number));
        let id = LeaseId { run: self.run, number: self.totals.leased };
        window
            .hold(number, Holder { lease: id, node: (node.id, node.role), since: now, heard: now });
        let first_round = || {
            let view =
                View::first(record.held_before.filter(|_| record.is_sound_search()).unwrap_or(0));
            Arc::new(Checkpoint { view, ..Checkpoint::default() })
        };
        let start = window
            .checkpoints
            .get(&(number % record.spec.islands))
            .cloned()
            .unwrap_or_else(first_round);
        Some(Lease { id, task: Task { job, number, spec: record.spec.clone(), start } })
    }

    /// Renews `leases`, and returns those of them that are not held any more.
    pub fn heartbeat(&mut self, node: &Node, leases: &[LeaseId], now: Instant) -> Vec<LeaseId> {
        self.roster.hear(node, now);
        let mut unwanted = leases.to_vec();
        for holder in self.windows.values_mut().flat_map(Window::holders_mut) {
            if unwanted.extract_if(.., |lease| *lease == holder.lease).count() > 0 {
                holder.heard = now;
            }
        }
        unwanted
    }

    /// The node is stopping, so its tasks are free at once.
    pub fn leave(&mut self, node: &Node) {
        self.roster.remove(node);
        self.windows.values_mut().for_each(|window| window.release(node));
    }

    /// Forgets the nodes and leases that have gone unheard, and fails a job whose task keeps killing nodes.
    pub fn expire(&mut self, now: Instant) {
        self.roster.expire(now);
        self.totals.expired +=
            self.windows.values_mut().map(|window| window.expire(now)).sum::<u64>();
        let deadly: Vec<_> = self
            .windows
            .iter()
            .filter_map(|(&id, window)| Some((id, window.deadly_task()?)))
            .collect();
        for (id, task) in deadly {
            self.set_status(
                id,
                Status::Failed(format!(
                    "one node after another went silent while running task {task}"
                )),
            );
        }
    }

    /// Takes a task's result, or why it failed. What comes late or twice changes nothing.
    pub fn finish(
        &mut self,
        lease: LeaseId,
        job: JobId,
        task: u64,
        result: Result<Outcome, String>,
        now: Instant,
    ) -> Result<(), Refusal> {
        let is_expected = |record: &&JobRecord| {
            lease.run == self.run
                && self.blocker(record).is_none()
                && open_tasks(record).any(|open| open == task)
        };
        let Some(record) = self.records.get(&job).filter(is_expected) else { return Ok(()) };
        let Some(window) = self.windows.get_mut(&job) else { return Ok(()) };
        let (reason, verdict) =
            match result.map(|outcome| (outcome.check(&record.spec, task), outcome)) {
                Ok((Ok(()), outcome)) => {
                    let evaluations = outcome.evaluations;
                    if let Some(holder) = window.deliver(task, lease, outcome, now) {
                        self.roster.credit(holder.node, evaluations, holder.since, now);
                    }
                    return Ok(());
                }
                Ok((Err(fault), _)) => {
                    (Refusal::BadResult(fault).to_string(), Err(Refusal::BadResult(fault)))
                }
                Err(reason) => (reason, Ok(())),
            };
        self.totals.failed += 1;
        if window.fail(task, lease) {
            self.set_status(job, Status::Failed(reason));
        }
        verdict
    }
}

/// The next task of each island that has any budget left.
fn open_tasks(record: &JobRecord) -> impl Iterator<Item = u64> {
    let cursor = record.progress.cursor;
    (cursor..cursor + record.spec.islands).take_while(|&task| record.spec.evaluations_for(task) > 0)
}
