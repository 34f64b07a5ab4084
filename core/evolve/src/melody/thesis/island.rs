//! What an island of the thesis's EA carries from one task to the next.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tunefinch_tune::Mode;
use tunefinch_tune::measure::Pulse;

use crate::melody::requirements::Score;
use crate::melody::{Draft, MAX_POPULATION};

/// Finished tunes that an island keeps, for crossover on it and on the next island.
const DONORS_KEPT: usize = 4;

/// A tune on the grid that bars may be taken from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Donor {
    pub pulse: Pulse,
    pub mode: Mode,
    pub onsets: ByteBuf,
}

/// The variants of the tune that an island is at work on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Attempt {
    pub draft: Draft,
    /// Each one's onsets, the fittest first.
    pub variants: Vec<(Score, ByteBuf)>,
    /// The notes that the tune should have.
    pub notes: usize,
    /// Evaluations spent on it.
    pub age: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::melody) struct ThesisIsland {
    pub(super) attempt: Option<Attempt>,
    /// Its latest finished tunes, the newest first.
    pub(super) donors: Vec<Donor>,
}

impl Attempt {
    pub fn best(&self) -> Donor {
        let setting = self.draft.melody.plan.setting;
        Donor { pulse: setting.pulse, mode: setting.key.mode, onsets: self.variants[0].1.clone() }
    }
}

/// Keeps `child` if it is among the `size` fittest, and returns onsets that are free to reuse. It
/// goes ahead of its equals, so that the search can drift across a plateau.
pub(super) fn select(
    variants: &mut Vec<(Score, ByteBuf)>,
    size: usize,
    child: (Score, ByteBuf),
) -> Option<ByteBuf> {
    variants.insert(variants.partition_point(|(other, _)| *other < child.0), child);
    if variants.len() > size { variants.pop().map(|(_, worst)| worst) } else { None }
}

impl ThesisIsland {
    /// Its latest finished tunes, and the best variant of the current one.
    pub fn emigrants(&self) -> Self {
        let donors = self.donors.iter().cloned().chain(self.attempt.as_ref().map(Attempt::best));
        Self { attempt: None, donors: donors.collect() }
    }

    /// Keeps a finished tune in place of the oldest.
    pub(super) fn keep(&mut self, donor: Donor) {
        self.donors.truncate(DONORS_KEPT - 1);
        self.donors.insert(0, donor);
    }

    pub fn is_well_formed(&self) -> bool {
        let are_notes = |onsets: &ByteBuf| onsets.iter().all(|&pitch| pitch < 128);
        let is_whole = |Attempt { draft, variants, .. }: &Attempt| {
            let plan = &draft.melody.plan;
            let fits = |(score, onsets): &(Score, ByteBuf)| {
                score.violation.is_finite()
                    && plan.step_of(plan.ticks()) == Some(onsets.len())
                    && are_notes(onsets)
            };
            draft.is_well_formed()
                && (1..=MAX_POPULATION as usize).contains(&variants.len())
                && variants.iter().all(fits)
        };
        self.attempt.iter().all(is_whole)
            && self.donors.len() <= DONORS_KEPT
            && self.donors.iter().all(|donor| are_notes(&donor.onsets))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_goes_ahead_of_its_equals_and_a_full_population_gives_up_its_worst() {
        let variant = |violation, name| (Score { violation, cost: 0.0 }, ByteBuf::from([name]));
        let mut variants = Vec::new();
        for (violation, name) in [(1.0, 1), (0.0, 2), (0.0, 3)] {
            assert_eq!(select(&mut variants, 3, variant(violation, name)), None);
        }
        assert_eq!(select(&mut variants, 3, variant(0.5, 4)), Some(ByteBuf::from([1])));
        assert_eq!(variants.iter().map(|(_, own)| own[0]).collect::<Vec<_>>(), [3, 2, 4]);
    }
}
