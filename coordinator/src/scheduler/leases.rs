//! Hands tasks to the nodes that ask for them, and takes back what becomes of them.

use std::sync::Arc;
use std::time::Instant;

use tunefinch_evolve::novelty::View;
use tunefinch_evolve::{Checkpoint, JobId, JobRecord, Lease, LeaseId, Node, Outcome, Status, Task};

use super::Scheduler;
use super::window::{Holder, Window};
use crate::Refusal;

impl Scheduler {
    /// The earliest free task of the job that holds the fewest leases. A node with nothing else
    /// to do gets a second copy of a slow task that is blocking commits.
    pub fn lease(&mut self, node: &Node, now: Instant) -> Option<Lease> {
        self.roster.hear(node, now);
        self.expire(now);
        let (job, number) = self.choose_task(node, now)?;

        let record = &self.records[&job];
        let window = self.windows.get_mut(&job)?;
        self.totals.leased += 1;
        self.totals.copied += u64::from(!window.is_free(number));
        let id = LeaseId { run: self.run, number: self.totals.leased };
        let holder = Holder { lease: id, node: (node.id, node.role), since: now, heard: now };
        window.hold(number, holder);
        let start = match window.checkpoints.get(&record.spec.plan.island(number)) {
            Some(checkpoint) => checkpoint.clone(),
            None => Arc::new(first_checkpoint(record)),
        };
        Some(Lease { id, task: Task { job, number, spec: record.spec.clone(), start } })
    }

    fn choose_task(&self, node: &Node, now: Instant) -> Option<(JobId, u64)> {
        let jobs = self.windows.iter().map(|(id, window)| (&self.records[id], window));
        let mut jobs: Vec<_> = jobs.filter(|(record, _)| self.blocker(record).is_none()).collect();
        jobs.sort_by_cached_key(|(_, window)| (window.holders().count(), window.last_served));

        let suits = |record: &JobRecord, task: u64| record.spec.plan.role(task) == node.role;
        let free = |&(record, window): &(&JobRecord, &Window)| {
            let task = open_tasks(record).find(|&task| suits(record, task) && window.is_free(task));
            Some((record.id, task?))
        };
        let slow = |&(record, window): &(&JobRecord, &Window)| {
            let blocking = record.progress.cursor;
            let is_slow = suits(record, blocking) && window.is_straggling(blocking, node.id, now);
            is_slow.then_some((record.id, blocking))
        };
        jobs.iter().find_map(free).or_else(|| jobs.iter().find_map(slow))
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
        for window in self.windows.values_mut() {
            window.release(node);
        }
    }

    /// Forgets the nodes and leases that have gone unheard, and fails a job whose task keeps
    /// killing nodes.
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
            let reason = format!("one node after another went silent while running task {task}");
            self.set_status(id, Status::Failed(reason));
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
        let Ok(algorithm) = self.check_can_run(record) else { return Ok(()) };
        let Some(window) = self.windows.get_mut(&job) else { return Ok(()) };
        let outcome = match result {
            Ok(outcome) => outcome,
            Err(reason) => {
                self.fail_task(lease, job, task, reason);
                return Ok(());
            }
        };
        if let Err(fault) = outcome.check(&record.spec.plan, &algorithm, task) {
            let refusal = Refusal::BadResult(fault);
            self.fail_task(lease, job, task, refusal.to_string());
            return Err(refusal);
        }
        let evaluations = outcome.evaluations;
        if let Some(holder) = window.deliver(task, lease, outcome, now) {
            self.roster.credit(holder.node, evaluations, holder.since, now);
        }
        Ok(())
    }

    fn fail_task(&mut self, lease: LeaseId, job: JobId, task: u64, reason: String) {
        self.totals.failed += 1;
        if self.windows.get_mut(&job).is_some_and(|window| window.fail(task, lease)) {
            self.set_status(job, Status::Failed(reason));
        }
    }
}

/// The next task of each island that has any budget left.
fn open_tasks(record: &JobRecord) -> impl Iterator<Item = u64> {
    let plan = &record.spec.plan;
    let cursor = record.progress.cursor;
    (cursor..cursor + plan.islands.get()).take_while(|&task| plan.evaluations_for(task) > 0)
}

/// An island starts with no state, and sees the sounds that were there when its job started.
fn first_checkpoint(record: &JobRecord) -> Checkpoint {
    let mut checkpoint = Checkpoint::default();
    if record.spec.plan.makes_sounds() {
        checkpoint.view = View::first(record.held_before.unwrap_or(0));
    }
    checkpoint
}
