//! One task of the thesis's EA, in which an island evolves variants of one tune at a time.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use serde_bytes::ByteBuf;
use tunefinch_tune::CalledOff;
use tunefinch_tune::measure::{Characteristic, Grid, Measurer};

use super::edits::{below, edit};
use super::island::{Attempt, Donor, ThesisIsland, select};
use super::layout::Layout;
use crate::TaskFault;
use crate::melody::requirements::{Requirements, Score};
use crate::melody::{ComposedTune, MAX_CANDIDATES, Planner, Population};

/// An evaluation takes about a microsecond.
const EVALUATIONS_PER_CHECK: u64 = 256;
/// Just inside the thesis's one deviation, since tunes that were given chords move a style's ranges
/// a little from those of its book.
const TOLERANCE: f64 = 0.98;
/// The children in a hundred that take bars from another tune.
const CROSSED: u32 = 4;

pub(in crate::melody) struct Search<'a> {
    pub requirements: Requirements<'a>,
    pub planner: &'a Planner<'a>,
    /// What the island before this one sent.
    pub migrants: &'a ThesisIsland,
}

impl Search<'_> {
    /// Spends up to `budget` evaluations, and returns how many with the tunes that were finished.
    /// A seeded job stops early if it runs out of `seeds`.
    pub fn run(
        &self,
        island: &mut ThesisIsland,
        seeds: &mut Vec<Population>,
        budget: u64,
        rng: &mut ChaCha8Rng,
        is_called_off: impl Fn() -> bool,
    ) -> Result<(u64, Vec<ComposedTune>), TaskFault> {
        let compose = self.requirements.compose;
        let mut tunes = Vec::new();
        let mut spent = 0;
        while spent < budget && tunes.len() < MAX_CANDIDATES {
            let mut attempt = match island.attempt.take() {
                Some(attempt) => attempt,
                None if compose.is_seeded() && seeds.is_empty() => break,
                None => self.begin(seeds.pop(), rng)?,
            };
            let allowed = (budget - spent).min(compose.evaluations_per_attempt() - attempt.age);
            spent += self.evolve(&mut attempt, &island.donors, allowed, rng, &is_called_off)?;
            let (score, onsets) = &attempt.variants[0];
            if score.violation == 0.0 {
                let figures = Layout::of(&attempt.draft).figures(onsets);
                let tune = self.requirements.entry(&attempt.draft, &figures);
                tunes.extend(tune.filter(|tune| self.requirements.are_met_by(tune)));
                island.keep(attempt.best());
            } else if attempt.age < compose.evaluations_per_attempt() {
                island.attempt = Some(attempt);
            }
        }
        Ok((spent, tunes))
    }

    /// A new tune: a seed, the user's tune, or random notes at the corpus's pitch and density.
    fn begin(&self, seed: Option<Population>, rng: &mut ChaCha8Rng) -> Result<Attempt, TaskFault> {
        let is_random = seed.is_none() && !self.requirements.is_variation();
        let (draft, figures) = match seed {
            Some(Population { draft, mut members, .. }) => (draft, members.swap_remove(0)),
            None => {
                let (draft, _) = self.planner.draw(rng)?;
                let given = draft.melody.figures.clone();
                (draft, given)
            }
        };
        let plan = &draft.melody.plan;
        let mut grid = plan.empty_grid();
        plan.fill_grid(&figures, &mut grid);
        let layout = Layout::of(&draft);
        if is_random {
            let spreads = &self.requirements.style.targets.spreads;
            let center = spreads[Characteristic::Center as usize].mean;
            let reach = spreads[Characteristic::Range as usize].mean.max(1.0) / 2.0;
            let chance = self.planner.notes_per_step(plan.setting).min(1.0);
            layout.scatter(&mut grid.onsets, chance, center - reach..center + reach, rng);
        }
        for onset in grid.onsets.iter_mut().filter(|onset| !is_random && **onset != 0) {
            *onset = (*onset).clamp(*layout.allowed.start(), *layout.allowed.end());
        }
        let notes = count_notes(&grid.onsets);
        Ok(Attempt { draft, variants: vec![(Score::WORST, grid.onsets.into())], notes, age: 0 })
    }

    /// Breeds until a variant is perfect or `allowed` evaluations are spent, and returns how many.
    fn evolve(
        &self,
        Attempt { draft, variants, notes, age }: &mut Attempt,
        donors: &[Donor],
        allowed: u64,
        rng: &mut ChaCha8Rng,
        is_called_off: impl Fn() -> bool,
    ) -> Result<u64, CalledOff> {
        let requirements = self.requirements;
        let plan = &draft.melody.plan;
        let layout = Layout::of(draft);
        // Nothing is crossed into a tune of the user's own.
        let suits = |donor: &&Donor| {
            (donor.pulse, donor.mode) == (plan.setting.pulse, plan.setting.key.mode)
                && requirements.original.is_none()
        };
        let donors: Vec<_> = donors.iter().chain(&self.migrants.donors).filter(suits).collect();
        let mut given = plan.empty_grid();
        plan.fill_grid(&draft.melody.figures, &mut given);
        let mut child = given.clone();
        let mut measurer = Measurer::default();
        let means = requirements.style.targets.spreads.map(|spread| spread.mean);
        let size = requirements.compose.population as usize;

        let mut spent = 0;
        while spent < allowed && variants[0].0.violation > 0.0 {
            if spent % EVALUATIONS_PER_CHECK == 0 {
                CalledOff::check(&is_called_off)?;
            }
            spent += 1;
            let parent = below(variants.len(), rng).min(below(variants.len(), rng));
            child.onsets.clone_from(&variants[parent].1);
            match donors.choose(rng) {
                Some(donor) if rng.random_ratio(CROSSED, 100) => {
                    cross(&mut child, donor, &layout, rng)
                }
                _ => mutate(&mut child.onsets, *notes, &layout, rng),
            }
            let mut violation = measurer.measure(&child).map_or(f64::MAX, |values| {
                requirements.missed_targets(&values)
                    + requirements.misses(&values, &means, TOLERANCE)
                    + requirements.missed_variety(|| layout.differing_share(&child.onsets, &given))
            });
            if violation == 0.0 {
                violation = requirements.overcopied(draft, &layout.figures(&child.onsets));
            }
            let onsets = ByteBuf::from(std::mem::take(&mut child.onsets));
            let spare = select(variants, size, (Score { violation, cost: 0.0 }, onsets));
            child.onsets = spare.unwrap_or_default().into_vec();
        }
        *age += spent;
        Ok(spent)
    }
}

fn count_notes(onsets: &[u8]) -> usize {
    onsets.iter().filter(|&&onset| onset != 0).count()
}

/// One to three edits, which keep the tune near its number of `notes`.
fn mutate(onsets: &mut [u8], notes: usize, layout: &Layout<'_>, rng: &mut impl Rng) {
    // A little chance lets a note be added before another has been removed.
    let is_sparse = count_notes(onsets) + below(5, rng) < notes + 3;
    for _ in 0..=below(3, rng) {
        let Some(&figure) = layout.free.choose(rng) else { return };
        edit(onsets, layout.steps_of(figure), is_sparse, &layout.allowed, rng);
        layout.copy_to_repeats(figure, onsets);
    }
}

/// Takes up to four bars from the same place in `donor`.
fn cross(child: &mut Grid, donor: &Donor, layout: &Layout<'_>, rng: &mut impl Rng) {
    let first = below(layout.free.len().max(1), rng);
    for &figure in layout.free.iter().skip(first).take(2 << below(3, rng)) {
        let steps = layout.steps_of(figure);
        let is_allowed = |onset: &u8| *onset == 0 || layout.allowed.contains(onset);
        if let Some(taken) = donor.onsets.get(steps.clone())
            && taken.iter().all(is_allowed)
        {
            child.onsets[steps].copy_from_slice(taken);
            layout.copy_to_repeats(figure, &mut child.onsets);
        }
    }
}
