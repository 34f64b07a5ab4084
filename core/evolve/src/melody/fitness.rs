//! A job's request as one task sees it: what its tunes start as, and how they are judged.

use std::ops::RangeInclusive;

use rand::Rng;
use rand::seq::IndexedRandom;
use tunefinch_tune::measure::{Characteristic, Characteristics, Measurer};
use tunefinch_tune::style::{Setting, Style};
use tunefinch_tune::{Key, PlayedNote, Tune};

use super::invent::{random_draft, styled_draft};
use super::original::Original;
use super::score::{Aim, Cutoffs, Score};
use super::shaping::{in_form, keep_within, over_chords, place_within};
use super::{ComposedTune, Draft, Target};
use crate::SpecError;
use crate::jobs::{Compose, FitnessKind, Wishes};

/// A tune aims at the nearest of this many real ones.
const MODELS_DRAWN: usize = 12;
/// The deviations that a tune may lie from its aim. Any tighter, and edits spoil good seeds.
const TOLERANCE: f64 = 2.0;
/// Just inside the thesis's one deviation, since tunes that were given chords move a style's ranges
/// a little from those of its book.
const THESIS_TOLERANCE: f64 = 0.98;
/// Keys that are tried for a tune that must fit a range.
const KEYS_DRAWN: usize = 8;
/// What a nat a note of extra surprise counts for, in deviations.
const SURPRISE_WEIGHT: f64 = 4.0;
/// The extra surprise that a variation is allowed, in nats a note.
const VARIATION_SURPRISE: f64 = 0.1;
/// The share of its spans in which a variation differs from its tune.
const VARIED_SHARE: RangeInclusive<f64> = 0.3..=0.55;

/// A job's request, as the judge of drafts and the source of first ones.
pub(super) struct Fitness<'a> {
    pub compose: &'a Compose,
    pub style: &'a Style,
    pub original: Option<Original>,
    wishes: Wishes,
    measurer: Measurer,
}

impl<'a> Fitness<'a> {
    pub fn new(compose: &'a Compose, style: &'a Style) -> Result<Self, SpecError> {
        let original = compose
            .original()?
            .map(|original| original.harmonised(&style.harmoniser))
            .transpose()
            .map_err(SpecError::Unmet)?;
        Ok(Self {
            compose,
            style,
            wishes: compose.all_wishes(original.as_ref()),
            original,
            measurer: Measurer::default(),
        })
    }

    /// The user's tune, if the job is to write variations on it.
    fn varied(&self) -> Option<&Original> {
        self.original.as_ref().filter(|original| original.is_varied())
    }

    pub fn has_fixed_chords(&self) -> bool {
        self.compose.controls.chords.is_some() || self.varied().is_some()
    }

    /// What stands in for a seed where there is no trainer's.
    pub fn invent(&self, rng: &mut impl Rng) -> Draft {
        if let Some(original) = self.varied() {
            return original.draft(None);
        }
        let setting = self.wishes.draw_setting(self.style, rng);
        let form = self.compose.controls.form.as_ref();
        if self.compose.fitness == FitnessKind::Style || form.is_some() {
            return styled_draft(self.style, setting, form.map_or(2, |form| form.parts()), rng);
        }
        let in_thesis =
            |setting: &Setting| [(4, 4), (3, 4), (6, 8)].contains(&setting.pulse.meter().into());
        match self.style.draw_setting(in_thesis, rng) {
            Some(usual) if self.wishes == Wishes::default() => random_draft(self.style, usual, rng),
            _ => random_draft(self.style, setting, rng),
        }
    }

    /// A seed cut to the request, and its aim. `None` if nothing can be made of it.
    pub fn shape(&mut self, mut draft: Draft, rng: &mut impl Rng) -> Option<(Draft, Aim)> {
        let controls = &self.compose.controls;
        let style = self.style;
        if let Some(original) = &self.original {
            draft = original.draft(Some(&draft));
        }
        if let Some(form) = &controls.form {
            draft = in_form(&draft, form)?;
        }
        if let Some(progression) = &controls.chords {
            over_chords(&mut draft, progression, &style.habits, rng);
        }
        let center = controls.targets.iter().find(|target| target.0 == Characteristic::Center);
        if let Some(Target(_, center)) = center
            && self.original.is_none()
        {
            let own = self.measurer.measure(&draft.grid).ok()?[Characteristic::Center];
            let semitones = own.clamp(*center.start(), *center.end()) - own;
            draft.octaves = (semitones / 12.0).round().clamp(-3.0, 2.0) as i8;
        }
        if let Some(compass) = controls.range {
            let keys = self.draw_keys(draft.key, rng);
            if self.original.is_none() {
                place_within(&mut draft, compass, &keys);
            }
            keep_within(&mut draft, compass, &style.habits, rng);
        }
        let aim = self.draw_aim(&draft, rng)?;
        Some((draft, aim))
    }

    /// The keys that a tune in `own` may move to: its own first, and others unless one was asked
    /// for. Those are drawn either way, since a seed's tunes depend on the order of draws.
    fn draw_keys(&self, own: Key, rng: &mut impl Rng) -> Vec<Key> {
        let mut keys = vec![own];
        for _ in 0..KEYS_DRAWN {
            let drawn = self.style.draw_setting(|setting| setting.key.mode == own.mode, rng);
            if let Some(setting) = drawn
                && self.wishes.key.is_none()
            {
                keys.push(setting.key);
            }
        }
        keys
    }

    /// A draft aims at a real tune near it, or at itself if it is built on the user's tune.
    fn draw_aim(&mut self, draft: &Draft, rng: &mut impl Rng) -> Option<Aim> {
        let own = self.measure(draft)?;
        if !draft.is_well_formed() {
            return None;
        }
        let alike = self.style.characteristics(|setting| setting.pulse == draft.grid.pulse);
        let distance = |model: &&Characteristics| self.misses(&own, &model.0, 0.0);
        let nearest =
            alike.sample(rng, MODELS_DRAWN).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let centre = match nearest {
            Some(model) if self.original.is_none() => model.0,
            _ => own.0,
        };
        let allowance = if self.varied().is_some() { VARIATION_SURPRISE } else { 0.0 };
        Some(Aim { centre, surprise: self.surprise(draft) + allowance })
    }

    fn measure(&mut self, draft: &Draft) -> Option<Characteristics> {
        let mut values = self.measurer.measure(&draft.grid).ok()?;
        values.0[Characteristic::Center as usize] += 12.0 * f64::from(draft.octaves);
        Some(values)
    }

    /// Deviations beyond `tolerance` from `centre`, over the characteristics that no control sets.
    fn misses(&self, values: &Characteristics, centre: &[f64; 8], tolerance: f64) -> f64 {
        let controls = &self.compose.controls;
        let is_set = |which: Characteristic| {
            controls.targets.iter().any(|target| target.0 == which)
                || controls.range.is_some()
                    && matches!(which, Characteristic::Range | Characteristic::Center)
        };
        let miss = |which: Characteristic| {
            let gap = (values[which] - centre[which as usize]).abs();
            (gap / self.style.targets.deviation(which) - tolerance).max(0.0)
        };
        Characteristic::ALL.into_iter().filter(|&which| !is_set(which)).map(miss).sum()
    }

    fn surprise(&self, draft: &Draft) -> f64 {
        self.style.habits.surprise(&draft.grid, |bar| usize::from(draft.form[bar]) == bar)
    }

    /// The classes that the tune should end on: the tonic, unless the user's last chord lacks it.
    pub fn final_classes(&self, draft: &Draft) -> u16 {
        let tonic = 1 << draft.tonic();
        let last_chord = draft.grid.chords.last().map_or(0, |chord| chord.triad());
        let is_reachable =
            draft.allowed(self.compose.controls.range).any(|pitch| pitch % 12 == draft.tonic());
        if is_reachable && (!self.has_fixed_chords() || last_chord & tonic != 0) {
            tonic
        } else {
            last_chord
        }
    }

    /// Counts one each for a wrong last note, a last note off the beat, and a wrong last chord.
    pub fn cadence_violations(&self, draft: &Draft) -> u32 {
        if self.compose.fitness == FitnessKind::Thesis
            || self.original.as_ref().is_some_and(Original::keeps_ending)
        {
            return 0;
        }
        let grid = &draft.grid;
        let classes = self.final_classes(draft);
        let last = grid.onsets.iter().rposition(|&pitch| pitch != 0).unwrap_or(0);
        let is_at_home = self.has_fixed_chords()
            || grid.chords.last().is_some_and(|chord| chord.root() == draft.tonic());
        u32::from(classes >> (grid.onsets[last] % 12) & 1 == 0)
            + u32::from(!last.is_multiple_of(grid.pulse.beat()))
            + u32::from(!is_at_home)
    }

    /// The costly terms are skipped for a draft that already scores worse than `worst`, and its
    /// originality is checked only if it would be the `best`.
    pub fn score(&mut self, draft: &Draft, aim: &Aim, Cutoffs { best, worst }: Cutoffs) -> Score {
        let Some(values) = self.measure(draft) else {
            return Score { violation: f64::MAX, cost: 0.0 };
        };
        let controls = &self.compose.controls;
        let targets = &self.style.targets;
        let beyond = |value: f64, bounds: &RangeInclusive<f64>| {
            (bounds.start() - value).max(value - bounds.end()).max(0.0)
        };
        let mut violation: f64 = controls
            .targets
            .iter()
            .map(|Target(which, bounds)| beyond(values[*which], bounds) / targets.deviation(*which))
            .sum();
        violation += f64::from(self.cadence_violations(draft));
        if controls.range.is_some() {
            let allowed = draft.allowed(controls.range);
            violation += draft.pitches().filter(|pitch| !allowed.contains(pitch)).count() as f64;
        }
        if let Some(original) = self.varied() {
            let spans = draft.own_spans();
            let changed = spans
                .iter()
                .filter(|&&start| {
                    draft.grid.onsets[draft.span_from(start)]
                        != original.grid().onsets[draft.span_from(start)]
                })
                .count();
            violation += 10.0 * beyond(changed as f64 / spans.len() as f64, &VARIED_SHARE);
        }
        let mut score = match self.compose.fitness {
            FitnessKind::Thesis => {
                let means = targets.spreads.map(|spread| spread.mean);
                let misses = self.misses(&values, &means, THESIS_TOLERANCE);
                Score { violation: violation + misses, cost: 0.0 }
            }
            FitnessKind::Style => {
                Score { violation, cost: self.misses(&values, &aim.centre, TOLERANCE) }
            }
        };
        if self.compose.fitness == FitnessKind::Style && score <= worst {
            score.cost += SURPRISE_WEIGHT * (self.surprise(draft) - aim.surprise).max(0.0);
        }
        if score.violation == 0.0 && score <= best {
            let copied = self.tune(draft).perform().map_or(u32::MAX, |played| {
                self.style.fingerprints.longest_shared(&played.notes, self.own_notes())
            });
            score.violation = f64::from(copied.saturating_sub(self.compose.most_copied));
        }
        score
    }

    fn own_notes(&self) -> &[PlayedNote] {
        self.original.as_ref().map_or(&[], |original| &original.notes)
    }

    fn tune(&self, draft: &Draft) -> Tune {
        self.original.as_ref().map_or_else(|| draft.tune(), |original| original.tune(draft))
    }

    /// The draft as an entry, unless it copies too much of the corpus.
    pub fn composed(&self, draft: &Draft) -> Option<ComposedTune> {
        ComposedTune::of(self.tune(draft), self.style, self.own_notes())
            .filter(|tune| tune.copied_run <= self.compose.most_copied)
    }
}
