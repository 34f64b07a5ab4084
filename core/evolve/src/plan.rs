//! A job as the scheduler sees it: plain data that is the same for every kind of job.

use std::num::NonZero;

use serde::{Deserialize, Serialize};

use crate::novelty::Method;
use crate::{ContentHash, Name, Progress, Role};

/// How a job is cut into tasks, who runs them, what they make, and when the job is done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Task n advances island n mod this.
    pub islands: NonZero<u64>,
    /// Evaluations in a task: networks or melodies tried, tunes sampled, or epochs.
    pub task_size: u64,
    /// The job is done once it has spent this many evaluations.
    pub budget: Option<u64>,
    /// The job is done once this many of its entries are admitted.
    pub wanted: Option<u64>,
    /// The job is done once this many evaluations pass without an admission.
    pub patience: Option<u64>,
    /// Whether a task may spend fewer evaluations than it is allowed.
    pub may_underspend: bool,
    /// An island's tasks go to these by turns. There is at least one.
    pub roles: Vec<Role>,
    pub product: Product,
    /// The styles that its tasks read.
    pub styles: Vec<Name>,
    /// The other blobs that its tasks read.
    pub blobs: Vec<ContentHash>,
}

/// What a job makes, and on what terms it is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Product {
    /// Sounds for its archive, which the job has to itself while it is under way.
    Sounds {
        /// The measure by which a sound must be novel.
        method: Method,
        /// Whether a sound is admitted however like others it is.
        admits_twins: bool,
        most_per_task: u64,
    },
    /// Tunes for its archive.
    Tunes {
        /// Whether a tune is admitted though it shares many figures with another.
        admits_twins: bool,
        most_per_task: u64,
    },
    /// A style, which the last task gives.
    Style {
        name: Name,
        /// Whether a style of that name may be replaced.
        replace: bool,
    },
}

impl Plan {
    /// The island that task `number` advances.
    pub fn island(&self, number: u64) -> u64 {
        number % self.islands
    }

    /// The kind of node that runs task `number`.
    pub fn role(&self, number: u64) -> Role {
        let round = number / self.islands;
        self.roles[(round % self.roles.len() as u64) as usize]
    }

    /// The evaluations that task `number` may spend; zero if the budget ends before it.
    pub fn evaluations_for(&self, number: u64) -> u64 {
        let allowed_before = number.saturating_mul(self.task_size);
        self.budget.unwrap_or(u64::MAX).saturating_sub(allowed_before).min(self.task_size)
    }

    /// The measure of the job's sounds, if it makes any.
    pub fn method(&self) -> Option<&Method> {
        if let Product::Sounds { method, .. } = &self.product { Some(method) } else { None }
    }

    /// Whether it needs its archive's sounds to itself.
    pub fn makes_sounds(&self) -> bool {
        self.method().is_some()
    }

    /// The name of the style that it makes, if it makes one.
    pub fn style_made(&self) -> Option<&Name> {
        if let Product::Style { name, .. } = &self.product { Some(name) } else { None }
    }

    /// Whether one more entry would be wanted.
    pub fn has_room(&self, progress: &Progress) -> bool {
        self.wanted.is_none_or(|wanted| progress.found < wanted)
    }

    /// Whether the job has spent its budget, found enough, or gone too long without a find.
    pub fn is_finished(&self, progress: &Progress) -> bool {
        self.evaluations_for(progress.cursor) == 0
            || !self.has_room(progress)
            || self.patience.is_some_and(|patience| progress.since_last_find >= patience)
    }

    /// The share of the job that is done, from 0 to 1.
    pub fn share_done(&self, progress: &Progress) -> f64 {
        if self.is_finished(progress) {
            return 1.0;
        }
        match (self.wanted, self.budget) {
            (Some(wanted), _) => {
                // A tune that takes long counts before it is finished, but never as all the job.
                let worked = progress.leader.as_ref().map_or(0.0, |own| own.share_done.min(0.99));
                (progress.found as f64 / wanted as f64).max(worked.into())
            }
            (None, Some(budget)) => progress.evaluations as f64 / budget as f64,
            (None, None) => 0.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan() -> Plan {
        Plan {
            islands: NonZero::new(3).unwrap(),
            task_size: 10,
            budget: Some(45),
            wanted: None,
            patience: None,
            may_underspend: false,
            roles: vec![Role::Sampler, Role::Worker],
            product: Product::Tunes { admits_twins: true, most_per_task: 1 },
            styles: Vec::new(),
            blobs: Vec::new(),
        }
    }

    #[test]
    fn last_task_gets_what_is_left_of_the_budget() {
        let allowed = [0, 3, 4, 5, u64::MAX].map(|task| plan().evaluations_for(task));
        assert_eq!(allowed, [10, 10, 5, 0, 0]);
    }

    #[test]
    fn each_island_meets_the_roles_by_turns() {
        let roles = [1, 4, 7].map(|task| (plan().island(task), plan().role(task)));
        assert_eq!(roles, [(1, Role::Sampler), (1, Role::Worker), (1, Role::Sampler)]);
    }

    #[test]
    fn budget_count_or_patience_ends_a_job() {
        let plan = Plan { wanted: Some(4), patience: Some(30), ..plan() };
        let going = Progress { cursor: 4, found: 3, since_last_find: 29, ..Progress::default() };
        assert!(!plan.is_finished(&going));
        assert_eq!(plan.share_done(&going), 0.75);
        for ended in [
            Progress { cursor: 5, ..going.clone() },
            Progress { found: 4, ..going.clone() },
            Progress { since_last_find: 30, ..going.clone() },
        ] {
            assert!(plan.is_finished(&ended), "{ended:?}");
            assert_eq!(plan.share_done(&ended), 1.0);
        }
    }
}
