//! Which tunes each task of a composing job works on, and for how long.
//!
//! Neighbouring islands form a group, which evolves the same plans from different seeds. After
//! each round an island passes its best variants to the next, so it stops one round before that one
//! does, and the last island of the group finishes the tunes. Then the group takes up new plans.

use std::num::NonZero;

use crate::jobs::{Compose, Effort};

/// Enough groups to keep a laptop busy, and the most that a job has unless it asks for more.
const USUAL_GROUPS: std::ops::RangeInclusive<u64> = 4..=128;
/// A large job takes up new plans about this often, so that its first tunes come early.
const CYCLES: u64 = 8;
/// The most quick tunes in one task. Fewer would spend their time on the round trip.
const QUICK_BATCH: u64 = 8;

/// How a composing job is cut up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Turns {
    pub islands: NonZero<u64>,
    /// The islands in a group. The last group may have fewer.
    group: u64,
    /// The workers' tasks that an island has on each plan.
    pub rounds: u64,
    /// Whether a sampler's task comes before those.
    is_seeded: bool,
    /// The plans that a group takes up at a time.
    batch: u64,
    /// The evaluations that a group spends on each.
    evaluations: u64,
    count: u64,
}

/// One task's part in its job.
#[derive(Debug, PartialEq)]
pub(super) struct Turn {
    /// The numbers of its tunes in the job.
    pub tunes: std::ops::Range<u64>,
    /// Whether it is the island's first on them.
    pub opens: bool,
    pub finishes: bool,
    /// Whether the island before it works on them too.
    pub has_neighbour: bool,
    /// What it may spend on each, which is nothing once the island has passed them on.
    pub evaluations: u64,
}

impl Turns {
    pub fn of(compose: &Compose, islands: Option<NonZero<u64>>) -> Self {
        let count = compose.count;
        let (group, rounds) = match compose.effort {
            Effort::Quick => (1, 1),
            Effort::Usual => (2, 2),
            Effort::Deep => (4, 12),
        };
        let group = if compose.migration { group } else { 1 };
        let fewest = *USUAL_GROUPS.start();
        let batch = if compose.effort == Effort::Quick {
            (count / fewest).clamp(1, QUICK_BATCH)
        } else {
            1
        };
        let batches = count.div_ceil(batch);
        let most = (batches / CYCLES).clamp(fewest, *USUAL_GROUPS.end());
        let groups = batches.div_ceil(batches.div_ceil(most));
        // More islands than tunes can use would only hold those up.
        let islands = islands.map_or(groups * group, |asked| asked.get().min(batches * group));
        Self {
            islands: NonZero::new(islands).expect("a job has a tune"),
            group,
            rounds,
            is_seeded: compose.is_seeded(),
            batch,
            evaluations: compose.evaluations_per_attempt(),
            count,
        }
    }

    /// The most evaluations that any task spends.
    pub fn task_size(self) -> u64 {
        self.batch * (self.evaluations / self.rounds)
    }

    fn tunes_per_cycle(self) -> u64 {
        self.batch * self.islands.get().div_ceil(self.group)
    }

    fn tasks_per_cycle(self) -> u64 {
        self.islands.get() * (self.rounds + u64::from(self.is_seeded))
    }

    /// The tasks in which at least `tunes` are attempted.
    pub fn tasks_for(self, tunes: u64) -> u64 {
        tunes.div_ceil(self.tunes_per_cycle()) * self.tasks_per_cycle()
    }

    /// The share of the job that is done after task `number`, if no attempt fails.
    pub fn share_done(self, number: u64) -> f32 {
        ((number + 1) as f32 / self.tasks_for(self.count) as f32).min(1.0)
    }

    pub(super) fn turn(self, number: u64) -> Turn {
        let island = number % self.islands;
        let place = island % self.group;
        let size = self.group.min(self.islands.get() - (island - place));
        let cycle = number / self.tasks_per_cycle();
        let step = number % self.tasks_per_cycle() / self.islands;
        // The workers' rounds count from 1, and a sampler's is 0.
        let round = step + u64::from(!self.is_seeded);
        let last_round = self.rounds - (size - 1 - place);
        let tasks = size * self.rounds - size * (size - 1) / 2;
        let first = cycle * self.tunes_per_cycle() + island / self.group * self.batch;
        Turn {
            tunes: first..first + self.batch,
            opens: step == 0,
            finishes: round == self.rounds && place == size - 1,
            has_neighbour: place > 0,
            evaluations: if round <= last_round { self.evaluations / tasks } else { 0 },
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use strum::VariantArray;

    use super::*;
    use crate::Name;
    use crate::jobs::FitnessKind;

    #[test]
    fn every_tune_gets_its_budget_and_is_finished_once_on_any_islands() {
        for &effort in Effort::VARIANTS {
            for (count, islands) in [(1, None), (9, None), (300, None), (9, Some(1)), (9, Some(7))]
            {
                let usual = Compose::new(Name::built_in_style(), FitnessKind::Style);
                let compose = Compose { count, effort, ..usual };
                let turns = Turns::of(&compose, islands.and_then(NonZero::new));
                let plan = crate::jobs::JobKind::plan(&compose, islands).unwrap();
                let mut tunes = BTreeMap::<u64, [u64; 2]>::new();
                let is_workers = |number: &u64| plan.role(*number) == crate::Role::Worker;
                for turn in
                    (0..turns.tasks_for(count)).filter(is_workers).map(|own| turns.turn(own))
                {
                    assert!(turn.evaluations * turn.tunes.clone().count() as u64 <= plan.task_size);
                    for tune in turn.tunes {
                        let [spent, finished] = tunes.entry(tune).or_default();
                        *spent += turn.evaluations;
                        *finished += u64::from(turn.finishes);
                    }
                }
                let budget = compose.evaluations_per_attempt();
                assert!(
                    tunes.keys().copied().eq(0..tunes.len() as u64) && tunes.len() as u64 >= count
                );
                for [spent, finished] in tunes.into_values() {
                    assert!(
                        finished == 1 && (budget * 99 / 100..=budget).contains(&spent),
                        "{effort}"
                    );
                }
            }
        }
    }
}
