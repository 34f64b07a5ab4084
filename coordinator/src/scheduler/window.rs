//! A running job's open tasks: the next of each island, with who holds it and what came back.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tunefinch_evolve::{Checkpoint, LeaseId, Node, NodeId, Outcome};

use super::roster::{LEASE_TTL, MemberId};

/// Reported failures of one task that stop its job.
const MAX_FAILURES: u32 = 3;
/// Nodes die for many reasons, so a task is blamed only after many have died holding it.
const MAX_EXPIRIES: u32 = 10;
/// A task is slow once it has taken this many times the usual, and this long at least.
const SLOW_FACTOR: u32 = 3;
const SLOW_AFTER: Duration = Duration::from_secs(1);
const MAX_HOLDERS: usize = 2;

/// A job's checkpoints, by island.
pub type Checkpoints = BTreeMap<u64, Arc<Checkpoint>>;

pub(super) struct Holder {
    pub lease: LeaseId,
    pub node: MemberId,
    pub since: Instant,
    pub heard: Instant,
}

#[derive(Default)]
struct Slot {
    holders: Vec<Holder>,
    outcome: Option<Outcome>,
    failures: u32,
    expiries: u32,
}

#[derive(Default)]
pub(super) struct Window {
    /// By island; missing until the island's first task commits.
    pub checkpoints: Checkpoints,
    /// By task number; missing until first leased.
    slots: BTreeMap<u64, Slot>,
    /// A running mean of how long its tasks take.
    usual: Option<Duration>,
    /// The number of the last lease that it was given.
    pub last_served: u64,
}

impl Window {
    pub fn from_checkpoints(checkpoints: Checkpoints) -> Self {
        Self { checkpoints, ..Self::default() }
    }

    pub fn is_free(&self, task: u64) -> bool {
        self.slots.get(&task).is_none_or(|slot| slot.holders.is_empty() && slot.outcome.is_none())
    }

    /// Whether `node` should run `task` as well as whoever has it.
    pub fn is_straggling(&self, task: u64, node: NodeId, now: Instant) -> bool {
        let (Some(slot), Some(usual)) = (self.slots.get(&task), self.usual) else { return false };
        let is_slow = |holder: &Holder| {
            holder.node.0 != node && now - holder.since > SLOW_AFTER.max(usual * SLOW_FACTOR)
        };
        (1..MAX_HOLDERS).contains(&slot.holders.len()) && slot.holders.iter().all(is_slow)
    }

    pub fn hold(&mut self, task: u64, holder: Holder) {
        self.last_served = holder.lease.number;
        self.slots.entry(task).or_default().holders.push(holder);
    }

    pub fn holders(&self) -> impl Iterator<Item = &Holder> {
        self.slots.values().flat_map(|slot| &slot.holders)
    }

    pub fn holders_mut(&mut self) -> impl Iterator<Item = &mut Holder> {
        self.slots.values_mut().flat_map(|slot| &mut slot.holders)
    }

    pub fn release(&mut self, node: &Node) {
        for slot in self.slots.values_mut() {
            slot.holders.retain(|holder| holder.node != (node.id, node.role));
        }
    }

    /// Frees every lease, and blames no task.
    pub fn release_all(&mut self) {
        for slot in self.slots.values_mut() {
            slot.holders.clear();
        }
    }

    /// Frees the leases that have gone unheard, and returns how many.
    pub fn expire(&mut self, now: Instant) -> u64 {
        let expire = |slot: &mut Slot| {
            let expired =
                slot.holders.extract_if(.., |holder| now - holder.heard >= LEASE_TTL).count();
            slot.expiries += expired as u32;
            expired as u64
        };
        self.slots.values_mut().map(expire).sum()
    }

    /// A task that too many nodes have died on.
    pub fn deadly_task(&self) -> Option<u64> {
        self.slots
            .iter()
            .find(|(_, slot)| slot.outcome.is_none() && slot.expiries >= MAX_EXPIRIES)
            .map(|(&task, _)| task)
    }

    /// The first result wins, even from a lease that has expired. Returns who held a live one.
    pub fn deliver(
        &mut self,
        task: u64,
        lease: LeaseId,
        outcome: Outcome,
        now: Instant,
    ) -> Option<Holder> {
        let slot = self.slots.entry(task).or_default();
        slot.outcome.get_or_insert(outcome);
        let holder = slot.holders.drain(..).find(|holder| holder.lease == lease)?;
        let took = now - holder.since;
        self.usual = Some(self.usual.map_or(took, |usual| (usual * 7 + took) / 8));
        Some(holder)
    }

    /// Returns whether the task has now failed too often. A repeated report counts once.
    pub fn fail(&mut self, task: u64, lease: LeaseId) -> bool {
        let Some(slot) = self.slots.get_mut(&task) else { return false };
        slot.failures += slot.holders.extract_if(.., |holder| holder.lease == lease).count() as u32;
        slot.outcome.is_none() && slot.failures >= MAX_FAILURES
    }

    pub fn take_outcome(&mut self, task: u64) -> Option<Outcome> {
        let outcome = self.slots.get_mut(&task)?.outcome.take()?;
        self.slots.remove(&task);
        Some(outcome)
    }
}
