//! Turns a request into the draft of one tune.

use rand::{Rng, RngExt};
use tunefinch_tune::Dance;
use tunefinch_tune::measure::{Characteristic, Pulse};
use tunefinch_tune::melody::{Melody, PART_BARS, Plan};
use tunefinch_tune::note_model::Constraints;
use tunefinch_tune::style::{Setting, Style};

use super::Original;
use super::choice::{Choice, Model, in_mode};
use super::drawbacks::{drawbacks, mismatch};
use super::forms::{
    close_at_home, in_form, is_repeated, of_length, recombined, set_chords, turn_of,
};
use super::prime::{Prime, opened_with};
use super::register::{place, usual_compass};
use crate::SpecError;
use crate::jobs::{Compose, FitnessKind, Sample, Wishes};
use crate::melody::{Compass, Controls, Draft, Population, Target};

/// The length of the thesis's tunes, and of those over a user's chords.
const USUAL_BARS: usize = 32;
/// Meters are drawn this often to find one that a prime fits, and then each is tried in turn.
const METER_DRAWS: usize = 20;
/// Keys that are tried for a tune that must fit a range.
const KEY_DRAWS: usize = 8;
/// Plans that are compared for a first strain. More would leave too few to be taken.
const FIRST_DRAWS: usize = 6;
/// Plans that are compared for one that is near a target, or like another.
const PLAN_DRAWS: usize = 12;
/// The semitones that a plan's own tune may stray from the compass before its heights are let go.
const TOLERATED_MISFIT: u32 = 3;
/// Wide enough for any target, and safe to move onto the white keys.
const WIDEST: Compass = Compass(24, 108);

/// Draws the drafts of one job.
pub struct Planner<'a> {
    style: &'a Style,
    plans: Choice<'a>,
    wishes: Wishes,
    controls: Controls,
    bars: Option<usize>,
    prime: Option<&'a str>,
    /// Whether tunes have no form but the user's, as in the thesis.
    is_formless: bool,
    /// The notes that tunes keep to.
    compass: Compass,
    pub(in crate::melody) original: Option<Original>,
}

impl<'a> Planner<'a> {
    /// The planner of a sampling job.
    pub fn for_sample(style: &'a Style, sample: &'a Sample) -> Result<Self, SpecError> {
        let plans = Choice::of(style).ok_or(SpecError::Unmet("the style has no plans".into()))?;
        let own = style.exemplars.iter().filter_map(|exemplar| exemplar.plan.as_ref());
        let compass = if own.clone().next().is_some() {
            usual_compass(own)
        } else {
            usual_compass(plans.plans())
        };
        Ok(Self {
            style,
            plans,
            wishes: sample.wishes,
            controls: Controls::default(),
            bars: sample.bars.map(|bars| bars as usize),
            prime: sample.prime.as_deref(),
            is_formless: false,
            compass: if sample.constrained { compass } else { WIDEST },
            original: None,
        })
    }

    /// The planner of a composing job.
    pub fn for_compose(style: &'a Style, compose: &Compose) -> Result<Self, SpecError> {
        let original = compose.original()?.map(|own| own.harmonised(&style.harmoniser));
        let original = original.transpose().map_err(SpecError::Unmet)?;
        let controls = compose.controls.clone();
        let is_thesis = compose.fitness == FitnessKind::Thesis;
        let sample = Sample::new(compose.style.clone());
        let Planner { compass: usual, .. } = Planner::for_sample(style, &sample)?;
        let plans = Choice::of(style).expect("a sample could be planned");
        let sets_register =
            |target: &Target| matches!(target.0, Characteristic::Range | Characteristic::Center);
        let is_free = controls.targets.iter().any(sets_register);
        Ok(Self {
            style,
            plans,
            wishes: compose.all_wishes(original.as_ref()),
            bars: match &controls.chords {
                Some(progression) => Some(USUAL_BARS.max(progression.0.len())),
                None => is_thesis.then_some(USUAL_BARS),
            },
            prime: None,
            is_formless: is_thesis && controls.form.is_none(),
            compass: controls.range.unwrap_or(if is_free { WIDEST } else { usual }),
            controls,
            original,
        })
    }

    /// Whether nothing is asked that a tune from elsewhere would have to be cut to.
    pub fn takes_any_form(&self) -> bool {
        let Controls { form, chords, source, range, .. } = &self.controls;
        form.is_none()
            && chords.is_none()
            && source.is_none()
            && range.is_none()
            && self.bars.is_none()
    }

    /// The draft of a new tune, with the prime that it opens with if there is one.
    pub fn draw(&self, rng: &mut impl Rng) -> Result<(Draft, Option<Prime>), SpecError> {
        if let Some(original) = &self.original {
            return Ok((self.build_on(original, rng), None));
        }
        let Some(text) = self.prime else {
            let (plan, aim) = self.draw_plan(self.draw_setting(rng), None, rng);
            return Ok((self.finish(Melody::blank(plan), aim), None));
        };
        let mut refusal = String::new();
        let is_open = self.wishes.meter.is_none() && self.wishes.dance.is_none();
        let each = Pulse::all().filter(|_| is_open).map(|pulse| Some(pulse.meter()));
        for meter in std::iter::repeat_n(self.wishes.meter, METER_DRAWS).chain(each) {
            let setting = Wishes { meter, ..self.wishes }.draw_setting(self.style, rng);
            let prime = Prime::read(text, setting.pulse, setting.key).map_err(SpecError::Unmet)?;
            let Some(opening) = prime.melody() else {
                refusal = prime.misfit();
                continue;
            };
            let (plan, aim) = self.draw_plan(setting, Some(&opening.plan), rng);
            if plan.ticks() <= opening.plan.ticks() {
                refusal = "the prime is as long as the whole tune".into();
                continue;
            }
            let melody = opened_with(plan, &opening, prime.tune.has_chords());
            return Ok((self.finish(melody, aim), Some(prime)));
        }
        Err(SpecError::Unmet(refusal))
    }

    /// A population that has `melody` as its seed and takes its plan, if that is a usual one.
    pub fn adopt(&self, melody: Melody) -> Option<Population> {
        let figures = melody.figures.clone();
        let mut plan = melody.into_usual_plan()?;
        self.free_for_targets(&mut plan);
        let aim = self.style.targets.spreads.map(|spread| spread.mean as f32);
        Some(Population::new(self.finish(Melody::blank(plan), aim), vec![figures]))
    }

    /// The mean density of the style's tunes in the time of `setting`, on the grid.
    pub(in crate::melody) fn notes_per_step(&self, setting: Setting) -> f64 {
        let density = |plan: &Plan| {
            let rhythms = plan.slots.iter().filter_map(|slot| plan.shape(slot).rhythm);
            let notes: f64 = rhythms.map(|own| f64::from(own.notes) - f64::from(own.is_held)).sum();
            notes * plan.setting.pulse.step_ticks() as f64 / plan.ticks() as f64
        };
        let densities: Vec<_> = self.plans.in_time(setting).plans().map(density).collect();
        densities.iter().sum::<f64>() / densities.len() as f64
    }

    fn draw_setting(&self, rng: &mut impl Rng) -> Setting {
        let in_thesis =
            |setting: &Setting| [(4, 4), (3, 4), (6, 8)].contains(&setting.pulse.meter().into());
        if self.is_formless
            && self.wishes == Wishes::default()
            && let Some(setting) = self.style.draw_setting(in_thesis, rng)
        {
            return setting;
        }
        self.wishes.draw_setting(self.style, rng)
    }

    /// A plan in `setting`, and the characteristics that go with it. An `opening` settles its
    /// pickup and its octave.
    fn draw_plan(
        &self,
        setting: Setting,
        opening: Option<&Plan>,
        rng: &mut impl Rng,
    ) -> (Plan, [f32; 8]) {
        let mut choice = self.plans.in_time(setting);
        if self.controls.form.is_some() {
            choice.insist(|plan| turn_of(plan) < plan.bars());
            choice.prefer(|plan| is_repeated(plan, 0) && plan.bars() >= 3 * PART_BARS);
        } else if let Some(bars) = self.bars {
            choice.prefer(|plan| plan.bars() == bars);
        }
        if let Some(opening) = opening {
            choice.insist(|plan| plan.pickup == opening.pickup);
        }
        choice.near_key(setting);
        let mut fitting = choice.clone();
        fitting.prefer(|plan| place(plan, setting.key, self.compass).misfit == 0);
        let first = if self.controls.targets.is_empty() {
            fitting.draw(fitting.fair_draws(FIRST_DRAWS), |model| drawbacks(model.plan), rng)
        } else {
            fitting.draw(PLAN_DRAWS, |model| self.distance_from_targets(model), rng)
        };
        let second = like(first, &fitting, rng);
        let aim = std::array::from_fn(|at| {
            (first.characteristics[at] + second.characteristics[at]) / 2.0
        });
        let mode = setting.key.mode;
        let source = recombined(&in_mode(first.plan, mode), &in_mode(second.plan, mode));

        let mut plan = source.emptied();
        if plan.setting.dance != setting.dance {
            plan.kind = setting.dance.map(Dance::label);
        }
        plan.setting.dance = setting.dance;
        plan.setting.pulse = setting.pulse;
        if self.is_formless || source.setting.pulse.span_ticks() != setting.pulse.span_ticks() {
            plan.pickup = 0;
        }
        plan.pickup = opening.map_or(plan.pickup, |opening| opening.pickup);
        let misfit = self.place(&mut plan, setting, opening, rng);
        plan = match &self.controls.form {
            Some(form) => {
                let mut sources = vec![source];
                sources.resize_with(form.parts().max(2) - 1, || {
                    in_mode(like(first, &choice, rng).plan, mode)
                });
                in_form(plan, form, &sources)
            }
            None => of_length(plan, &source, self.bars.unwrap_or(source.bars())),
        };
        if self.is_formless {
            plan.free_rhythms();
            plan.split_figures(|index, _, _| index);
        }
        match &self.controls.chords {
            Some(progression) => set_chords(&mut plan, progression),
            None => close_at_home(&mut plan),
        }
        if misfit > TOLERATED_MISFIT {
            plan.free_heights();
        }
        self.free_for_targets(&mut plan);
        (plan, aim)
    }

    /// Gives `plan` its key and its octave, and returns how badly it fits them.
    fn place(
        &self,
        plan: &mut Plan,
        setting: Setting,
        opening: Option<&Plan>,
        rng: &mut impl Rng,
    ) -> u32 {
        let center = self.controls.targets.iter().find(|target| target.0 == Characteristic::Center);
        let compass = match (opening, center) {
            (Some(opening), _) => {
                Compass(opening.midi(opening.compass[0]), opening.midi(opening.compass[1]))
                    .joined(self.compass)
            }
            (None, Some(Target(_, center))) if self.controls.range.is_none() => {
                let shift = f64::from(setting.key.shift_to_white());
                let [low, high] =
                    [center.start() - 9.0, center.end() + 9.0].map(|end| (end - shift) as u8);
                Compass(low, high)
            }
            _ => self.compass,
        };
        let mut best = place(plan, setting.key, compass);
        if self.controls.range.is_some() && self.wishes.key.is_none() {
            for _ in 0..KEY_DRAWS {
                let drawn = self.style.draw_setting(|own| own.key.mode == setting.key.mode, rng);
                let other = place(plan, drawn.unwrap_or(setting).key, compass);
                best = std::cmp::min_by_key(best, other, |placing| placing.misfit);
            }
        }
        plan.setting.key = best.key;
        plan.tonic = best.tonic;
        best.misfit
    }

    fn distance_from_targets(&self, model: &Model<'_>) -> f64 {
        let distance = |target: &Target| {
            let own = f64::from(model.characteristics[target.0 as usize]);
            target.miss(own) / self.style.targets.deviation(target.0)
        };
        self.controls.targets.iter().map(distance).sum()
    }

    /// Lets go of whatever in the plan might stand in the way of a target.
    fn free_for_targets(&self, plan: &mut Plan) {
        for Target(which, _) in &self.controls.targets {
            match which {
                Characteristic::Range | Characteristic::Center => plan.free_heights(),
                Characteristic::Energetic
                | Characteristic::Rhythmic
                | Characteristic::RhythmicallyThematic => plan.free_rhythms(),
                _ => {}
            }
        }
    }

    fn build_on(&self, original: &Original, rng: &mut impl Rng) -> Draft {
        let own = &original.melody.plan;
        let mut draft = if original.is_varied() {
            let mut melody = original.melody.clone();
            if rng.random() {
                melody.plan.free_rhythms();
            }
            self.free_for_targets(&mut melody.plan);
            let is_fixed = original.frame();
            Draft { is_fixed, ..self.finish(melody, original.characteristics()) }
        } else {
            let mut choice = self.plans.in_time(own.setting);
            choice.prefer(|plan| {
                plan.bars() == USUAL_BARS
                    && is_repeated(plan, 0)
                    && is_repeated(plan, 2 * PART_BARS)
            });
            choice.insist(|plan| plan.pickup == own.pickup);
            choice.near_key(own.setting);
            let mut melody = original.with_new_parts(|| {
                let model = choice.draw(
                    PLAN_DRAWS,
                    |model| mismatch(own, model.plan) + drawbacks(model.plan),
                    rng,
                );
                in_mode(model.plan, own.setting.key.mode)
            });
            self.free_for_targets(&mut melody.plan);
            self.finish(melody, original.characteristics())
        };
        if original.keeps_ending() {
            draft.constraints.closing = None;
        }
        draft.constraints.in_scale &= original.keeps_to_scale();
        draft
    }

    /// Fixes the figures that `melody` has, and says what the others must keep to.
    fn finish(&self, melody: Melody, aim: [f32; 8]) -> Draft {
        let plan = &melody.plan;
        let mut compass = self.compass;
        if self.controls.range.is_none() {
            for onset in plan.onsets(&melody.figures) {
                compass = compass.joined(Compass(plan.midi(onset.pitch), plan.midi(onset.pitch)));
            }
        }
        let above_tonic = |pitch: u8| (i16::from(pitch) - i16::from(plan.tonic)) as i8;
        let pitches = above_tonic(compass.0)..=above_tonic(compass.1);
        // A tune ends on its tonic, unless the range or the user's last chord lacks it.
        let closing = plan.closing_slot().map(|slot| {
            let last = &plan.slots[plan.slots.len() - 1];
            let chord = last.later_chords.last().map_or(last.chord, |&(_, chord)| chord).triad();
            let has_tonic = chord & 1 == 1 && pitches.clone().any(|pitch| pitch % 12 == 0);
            (usize::from(slot.figure), if has_tonic { 1 } else { chord })
        });
        let is_fixed: Vec<_> = melody.figures.iter().map(|figure| !figure.is_empty()).collect();
        let strays = |target: &Target| target.0 == Characteristic::KeyDissonant;
        // A mode is heard only if its own notes are kept to.
        let in_scale =
            plan.setting.key.mode.is_church() && !self.controls.targets.iter().any(strays);
        Draft { constraints: Constraints { pitches, in_scale, closing }, melody, is_fixed, aim }
    }
}

/// A plan whose second strain could follow the first of `first`; failing any, `first` itself.
fn like<'a>(first: Model<'a>, choice: &Choice<'a>, rng: &mut impl Rng) -> Model<'a> {
    let own = first.plan;
    let fits = |plan: &Plan| {
        plan.setting.pulse == own.setting.pulse
            && plan.kind == own.kind
            && plan.pickup == own.pickup
            && plan.bars() == own.bars()
            && turn_of(plan) == turn_of(own)
            && !std::ptr::eq(plan, own)
    };
    let mut others = choice.clone();
    others.insist(fits);
    let second =
        others.draw(PLAN_DRAWS, |model| mismatch(own, model.plan) + drawbacks(model.plan), rng);
    if fits(second.plan) { second } else { first }
}
