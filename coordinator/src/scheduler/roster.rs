//! The nodes that have been heard from lately, and how fast each works.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use tunefinch_evolve::{Node, NodeId, NodeStatus, Role};

/// A lease or a node that goes unheard for this long is gone.
pub const LEASE_TTL: Duration = Duration::from_secs(10);
/// A node's rate is taken over the tasks that it finished within this long.
const RATE_WINDOW: Duration = Duration::from_secs(10);

/// A trainer is two members under one id.
pub(super) type MemberId = (NodeId, Role);

struct Member {
    node: Node,
    heard: Instant,
    tasks_done: u64,
    recent: VecDeque<Finished>,
}

struct Finished {
    leased: Instant,
    returned: Instant,
    evaluations: u64,
}

#[derive(Default)]
pub(super) struct Roster(BTreeMap<MemberId, Member>);

impl Roster {
    pub fn hear(&mut self, node: &Node, now: Instant) {
        let new =
            || Member { node: node.clone(), heard: now, tasks_done: 0, recent: VecDeque::new() };
        self.0.entry((node.id, node.role)).or_insert_with(new).heard = now;
    }

    pub fn remove(&mut self, node: &Node) {
        self.0.remove(&(node.id, node.role));
    }

    pub fn expire(&mut self, now: Instant) {
        self.0.retain(|_, member| {
            while member.recent.pop_front_if(|task| now - task.returned > RATE_WINDOW).is_some() {}
            now - member.heard < LEASE_TTL
        });
    }

    pub fn credit(&mut self, id: MemberId, evaluations: u64, leased: Instant, returned: Instant) {
        if let Some(member) = self.0.get_mut(&id) {
            member.tasks_done += 1;
            member.recent.push_back(Finished { leased, returned, evaluations });
        }
    }

    /// The threads of all the nodes of that role together.
    pub fn threads(&self, role: Role) -> u64 {
        let members = self.0.values().filter(|member| member.node.role == role);
        members.map(|member| u64::from(member.node.threads.max(1))).sum()
    }

    pub fn statuses(&self, tasks_in_hand: impl Fn(MemberId) -> usize) -> Vec<NodeStatus> {
        let status = |(&id, member): (&MemberId, &Member)| NodeStatus {
            node: member.node.clone(),
            tasks_in_hand: tasks_in_hand(id) as u64,
            tasks_done: member.tasks_done,
            evaluations_per_second: member.rate().unwrap_or(0.0),
        };
        let mut statuses: Vec<_> = self.0.iter().map(status).collect();
        statuses.sort_by(|a, b| (a.node.role, &a.node.name).cmp(&(b.node.role, &b.node.name)));
        statuses
    }
}

impl Member {
    fn rate(&self) -> Option<f64> {
        let span =
            self.recent.back()?.returned - self.recent.iter().map(|task| task.leased).min()?;
        let evaluations: u64 = self.recent.iter().map(|task| task.evaluations).sum();
        (!span.is_zero()).then(|| evaluations as f64 / span.as_secs_f64())
    }
}
