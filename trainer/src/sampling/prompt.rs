//! What one tune is to be, the text that starts it, and how its text becomes that tune.

use rand::Rng;
use rand::seq::SliceRandom;
use tunefinch_tune::abc::{self, Limits, write_body};
use tunefinch_tune::measure::Grid;
use tunefinch_tune::style::Setting;
use tunefinch_tune::{Beats, Dance, Key, Mode, Pitch, PlayedNote, Tune};

use super::form_plan::FormPlan;
use super::sampler::{SampleError, Sampler};
use crate::text::{Dialect, Echoes, Plan, strip_marks};

/// Meters are drawn this often to find one that the prime fits.
const METER_TRIES: usize = 50;
/// A reversed model's tune is not kept if it is shorter.
const LEAST_BARS: usize = 8;
const USUAL_BARS: u32 = 32;
/// Enough that one has whichever pickup the model writes.
const MOST_PLANS: usize = 24;
const MOST_PRIMED_ELEMENTS: usize = 2000;

pub enum Drawn {
    /// With those of its notes that the user gave.
    Tune(Tune, Vec<PlayedNote>),
    /// Unconstrained text, from the line after `X:`.
    Text(String),
}

pub(super) struct Prompt {
    setting: Setting,
    /// The key that the model writes in.
    written_key: Key,
    pub opening: String,
    pub follower: Option<Echoes>,
    pub form_plan: Option<FormPlan>,
    pub has_marks: bool,
    pub is_reversed: bool,
    /// The prime's pitches, as the user gave them.
    primed: Vec<Pitch>,
}

impl Prompt {
    pub fn draw(sampler: &Sampler<'_>, rng: &mut impl Rng) -> Result<Self, SampleError> {
        let (sample, card) = (sampler.sample, &sampler.model.card);
        let is_free = !sample.constrained || card.variant.is_reversed();
        if is_free && sample.prime.is_some() {
            return Err(SampleError::Unmet(
                "a reversed model writes the opening last, so it cannot be primed".into(),
            ));
        }
        let mut refusal = String::new();
        for _ in 0..METER_TRIES {
            let setting = sample.wishes.draw_setting(sampler.style, rng);
            let written_key = written_key(sampler, setting.key, rng);
            let has_marks = card.dialect == Dialect::Canonical && !card.variant.is_reversed();
            let mut prompt = Self {
                setting,
                written_key,
                opening: String::new(),
                follower: None,
                form_plan: None,
                has_marks,
                is_reversed: card.variant.is_reversed(),
                primed: Vec::new(),
            };
            if is_free {
                // The thesis primes with the start of a tune.
                prompt.opening =
                    if card.dialect == Dialect::Canonical || card.variant.is_reversed() {
                        ""
                    } else {
                        "X:"
                    }
                    .into();
                return Ok(prompt);
            }
            let plans = draw_plans(sampler, setting, rng);
            // A model that reads bar signs ends a tune when it is told to.
            let bars = plans
                .first()
                .map(|plan| plan.bars)
                .or(sample.bars)
                .or(has_marks.then_some(USUAL_BARS));
            match prompt.open(sampler, bars.map_or(Limits::USUAL, Limits::exactly)) {
                Ok(()) => {
                    return Ok(Self {
                        form_plan: FormPlan::new(
                            plans.into_iter().filter_map(Plan::cues).collect(),
                        ),
                        ..prompt
                    });
                }
                Err(reason) => refusal = reason,
            }
        }
        Err(SampleError::Unmet(refusal))
    }

    /// Writes the header and the prime.
    fn open(&mut self, sampler: &Sampler<'_>, limits: Limits) -> Result<(), String> {
        let (dialect, Setting { pulse, key, .. }) = (&sampler.model.card.dialect, self.setting);
        let mut follower = dialect.follower(pulse, limits);
        self.opening = dialect.header(Setting { key: self.written_key, ..self.setting });
        if let Some(prime) = &sampler.sample.prime {
            let read = abc::read_tune(&format!(
                "X:1\nM:{}\nL:1/8\nK:{key}\n{}",
                pulse.meter(),
                prime.replace(['\n', '\r'], " ")
            ));
            let mut tune =
                read.map_err(|error| format!("the prime is not ABC: {}", error.fault))?;
            // No prime has more elements than bytes, but for rests of many bars.
            if tune.elements.len() > MOST_PRIMED_ELEMENTS {
                return Err(format!(
                    "the prime passes the limit of {MOST_PRIMED_ELEMENTS} notes and signs"
                ));
            }
            self.primed = tune.pitches_mut().map(|pitch| *pitch).collect();
            let tune = tune
                .in_mode(self.written_key.mode)
                .transposed(-self.shift())
                .ok_or("the prime is too high or too low")?;
            let body =
                write_body(&Tune { key: self.written_key, ..tune }, dialect.unit(pulse.meter()))
                    .replace([' ', '\n'], "");
            // Nearly every canonical tune opens with a repeat. A last note is ended with a space.
            let body = if body.ends_with(['|', ':', ']']) { body } else { body + " " };
            let openings = [self.has_marks.then(|| format!("|:{body}")), Some(body)];
            let fitting = openings
                .into_iter()
                .flatten()
                .find(|opening| follower.strict().after_all(opening).is_some());
            let opening = fitting.ok_or_else(|| {
                format!(
                    "the prime does not fit bars of {}, or is finer than sixteenths and triplets",
                    pulse.meter()
                )
            })?;
            self.opening += &follower
                .clone()
                .mark(&opening)
                .filter(|_| self.has_marks)
                .unwrap_or_else(|| opening.clone());
            for c in opening.chars() {
                follower.take(c);
            }
        }
        self.follower = Some(follower);
        Ok(())
    }

    /// Semitones from the written tonic to the wanted one, keeping the tune in its usual range.
    fn shift(&self) -> i32 {
        self.written_key.shift_to_white()
            - Key { mode: self.written_key.mode, ..self.setting.key }.shift_to_white()
    }

    /// `None` if the text is to be discarded.
    pub fn read(mut self, sampler: &Sampler<'_>, text: &str) -> Option<Drawn> {
        let (sample, card) = (sampler.sample, &sampler.model.card);
        let mut text: String = if card.variant.is_reversed() {
            text.trim().chars().rev().collect()
        } else {
            text.trim().to_owned()
        };
        if self.has_marks {
            text = strip_marks(&text);
        }
        let text = match text.split_once('\n') {
            _ if card.dialect == Dialect::Canonical => format!("L:1/8\n{text}\n"),
            Some((first, rest)) if first.starts_with("X:") => format!("{rest}\n"),
            _ => text + "\n",
        };
        if !sample.constrained {
            return Some(Drawn::Text(text));
        }
        let entry = abc::read_book(&format!("X:1\n{text}"))
            .into_iter()
            .next()
            .filter(|entry| entry.warnings.is_empty())?;
        let mut tune = entry.tune.ok()?;
        if self.follower.is_none() {
            tune = self.check_free_tune(sampler, &tune)?;
        }
        let Setting { key, dance, .. } = self.setting;
        let mut tune = Tune {
            key: Key { mode: tune.key.mode, ..key },
            rhythm: dance.map(Dance::label),
            ..tune.transposed(self.shift())?
        }
        .in_mode(key.mode);
        // A change of mode does not keep accidentals.
        tune.pitches_mut().zip(&self.primed).for_each(|(own, given)| *own = *given);
        // The prime is the user's own wherever a repeat brings it round again.
        let notes = tune.perform().ok()?.notes;
        let opening = &notes[..self.primed.len().min(notes.len())];
        let is_prime = |run: &&[PlayedNote]| {
            run.iter().map(|note| note.pitch).eq(opening.iter().map(|note| note.pitch))
        };
        let mut own: Vec<_> =
            notes.windows(opening.len().max(1)).filter(is_prime).flatten().copied().collect();
        own.sort_by_key(|note| note.onset);
        Some(Drawn::Tune(tune, own))
    }

    /// A freely written tune, respelled, if its bars are all full and it is what was asked for.
    fn check_free_tune(&mut self, sampler: &Sampler<'_>, tune: &Tune) -> Option<Tune> {
        let (wishes, grid) = (sampler.sample.wishes, Grid::of(tune).ok()?.rounded_off());
        let found = Setting::of(tune)?;
        let is_wanted = wishes.meter.is_none_or(|meter| meter == grid.pulse.meter())
            && wishes.dance.is_none_or(|dance| found.dance == Some(dance))
            && sampler
                .sample
                .bars
                .map_or(grid.bars() >= LEAST_BARS, |bars| grid.bars() == bars as usize);
        let tune = grid.notate(tune.key);
        let body = write_body(&tune, Beats::EIGHTH) + "\n";
        let is_strict = Dialect::Canonical
            .follower(grid.pulse, Limits::LOOSE)
            .strict()
            .after_all(&body.replace(' ', ""))
            .is_some_and(|end| end.is_finished());
        let usual_key = if sampler.model.card.variant.is_regularized()
            && self.setting.key.mode == tune.key.mode
        {
            self.setting.key
        } else {
            tune.key
        };
        (self.setting, self.written_key) =
            (Setting { key: wishes.key.unwrap_or(usual_key), ..found }, tune.key);
        (is_wanted && is_strict && tune.key.sharps().abs() <= 7).then_some(tune)
    }
}

/// A random plan in the meter, and others that start and last the same. Those of the same dance
/// come first. A primed tune has no plan.
fn draw_plans<'a>(sampler: &Sampler<'a>, setting: Setting, rng: &mut impl Rng) -> Vec<&'a Plan> {
    let sample = sampler.sample;
    let fits = |plan: &&Plan| {
        plan.pulse == setting.pulse
            && sample.prime.is_none()
            && sample.bars.is_none_or(|bars| bars == plan.bars)
    };
    let mut plans: Vec<_> = sampler.model.card.plans.iter().filter(fits).collect();
    plans.shuffle(rng);
    plans.sort_by_key(|plan| plan.dance != setting.dance);
    let outline = |plan: &Plan| (plan.bars, plan.opens_with_sign());
    let first = plans.first().map(|first| outline(first));
    plans.into_iter().filter(|plan| Some(outline(plan)) == first).take(MOST_PLANS).collect()
}

/// A key that the model has seen: in the nearest mode that the style has, and the wanted key itself
/// if the style has that.
fn written_key(sampler: &Sampler<'_>, wanted: Key, rng: &mut impl Rng) -> Key {
    let style = sampler.style;
    let known = |mode: &Mode| style.settings().any(|setting| setting.key.mode == *mode);
    // Modes with the same third are nearer than any others.
    let distance = |mode: &Mode| {
        (mode.is_major() != wanted.mode.is_major(), (*mode as i32 - wanted.mode as i32).abs())
    };
    let mode = Mode::ALL.into_iter().filter(known).min_by_key(distance).unwrap_or(wanted.mode);
    if sampler.model.card.variant.is_regularized() {
        return mode.white_key();
    }
    let same = style.draw_setting(|setting| setting.key == wanted, rng);
    same.or_else(|| style.draw_setting(|setting| setting.key.mode == mode, rng))
        .map_or(wanted, |setting| setting.key)
}
