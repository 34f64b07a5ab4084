//! What one tune is to be, the text that starts it, and how its text becomes that tune.

use rand::Rng;
use tunefinch_evolve::melody::Prime;
use tunefinch_tune::abc::{self, Limits, Strict, write_body};
use tunefinch_tune::melody::Melody;
use tunefinch_tune::style::Setting;
use tunefinch_tune::{Beats, Dance, Key, Mode, PlayedNote, Tune};

use super::sampler::Sampler;
use crate::sample_error::SampleError;

/// Meters are drawn this often to find one that the prime fits.
const METER_TRIES: usize = 50;
/// A reversed model's tune is not kept if it is shorter.
const LEAST_BARS: usize = 8;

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
    /// Follows the opening; `None` for free text.
    pub automaton: Option<Strict>,
    pub is_reversed: bool,
    prime: Option<Prime>,
}

impl Prompt {
    pub fn draw(sampler: &Sampler<'_>, rng: &mut impl Rng) -> Result<Self, SampleError> {
        let sample = sampler.sample;
        let card = &sampler.model.card;
        let is_reversed = card.variant.is_reversed();
        let is_free = !sample.constrained || is_reversed;
        if is_free && sample.prime.is_some() {
            return Err(SampleError::Unmet(
                "a reversed model writes the opening last, so it cannot be primed".into(),
            ));
        }
        let mut refusal = String::new();
        for _ in 0..METER_TRIES {
            let setting = sample.wishes.draw_setting(sampler.style, rng);
            let mut prompt = Self {
                setting,
                written_key: written_key(sampler, setting.key, rng),
                opening: String::new(),
                automaton: None,
                is_reversed,
                prime: None,
            };
            if is_free {
                // The thesis primes with the start of a tune.
                if !is_reversed && card.dialect.is_some() {
                    prompt.opening = "X:".into();
                }
                return Ok(prompt);
            }
            match prompt.open(sampler) {
                Ok(()) => return Ok(prompt),
                Err(reason) => refusal = reason,
            }
        }
        Err(SampleError::Unmet(refusal))
    }

    /// Writes the header and the prime.
    fn open(&mut self, sampler: &Sampler<'_>) -> Result<(), String> {
        let dialect = sampler.model.card.dialect.as_ref().ok_or("the style needs upgrading")?;
        let Setting { pulse, key, .. } = self.setting;
        let unit = dialect.unit(pulse.meter());
        let limits = sampler.sample.bars.map_or(Limits::USUAL, Limits::exactly);
        self.automaton = Strict::new(pulse, unit, limits);
        self.opening = dialect.header(Setting { key: self.written_key, ..self.setting });
        if let Some(text) = &sampler.sample.prime {
            let prime = Prime::read(text, pulse, key)?;
            let moved = prime.tune.in_mode(self.written_key.mode).transposed(-self.shift());
            let tune = moved.ok_or("the prime is too high or too low")?;
            let body = write_body(&Tune { key: self.written_key, ..tune }, unit);
            let body = body.replace([' ', '\n'], "");
            // A last note is ended with a space.
            let body = if body.ends_with(['|', ':', ']']) { body } else { body + " " };
            let after = self.automaton.and_then(|start| start.after_all(&body));
            self.automaton = Some(after.ok_or_else(|| prime.misfit())?);
            self.opening += &body;
            self.prime = Some(prime);
        }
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
        let text: String = if card.variant.is_reversed() {
            text.trim().chars().rev().collect()
        } else {
            text.trim().to_owned()
        };
        let text = match text.split_once('\n') {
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
        if self.automaton.is_none() {
            tune = self.check_free_tune(sampler, &tune)?;
        }
        let Setting { key, dance, .. } = self.setting;
        let mut tune = Tune {
            key: Key { mode: tune.key.mode, ..key },
            rhythm: dance.map(Dance::label),
            ..tune.transposed(self.shift())?
        }
        .in_mode(key.mode);
        let Some(mut prime) = self.prime else { return Some(Drawn::Tune(tune, Vec::new())) };
        // A change of mode does not keep accidentals.
        tune.pitches_mut().zip(prime.tune.pitches_mut()).for_each(|(own, given)| *own = *given);
        let own = prime.notes_in(&tune);
        Some(Drawn::Tune(tune, own))
    }

    /// A freely written tune, respelled, if its bars are all full and it is what was asked for.
    fn check_free_tune(&mut self, sampler: &Sampler<'_>, tune: &Tune) -> Option<Tune> {
        let wishes = sampler.sample.wishes;
        let Melody { plan, figures } = Melody::of(tune).ok()?;
        let found = plan.setting;
        let bars = plan.bars();
        let is_wanted = wishes.meter.is_none_or(|meter| meter == found.pulse.meter())
            && wishes.dance.is_none_or(|dance| found.dance == Some(dance))
            && sampler.sample.bars.map_or(bars >= LEAST_BARS, |wanted| bars == wanted as usize);
        let tune = plan.notate(&figures);
        let body = write_body(&tune, Beats::EIGHTH).replace(' ', "") + "\n";
        let end = Strict::new(found.pulse, Beats::EIGHTH, Limits::LOOSE)?.after_all(&body);
        let is_strict = end.is_some_and(|end| end.is_finished());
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
