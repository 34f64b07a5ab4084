//! A tune as the archive keeps it.

use serde::{Deserialize, Serialize};
use tunefinch_tune::measure::Characteristics;
use tunefinch_tune::style::{Sketch, Style};
use tunefinch_tune::{Beats, Key, Meter, Performance, PlayedNote, Tune, abc};

use super::title::title;
use crate::EntryId;

const MAX_TITLE_BYTES: usize = 200;
const MAX_ABC_BYTES: usize = 32 << 10;

/// What evolution did for a tune. Each is a loss in nats a note with penalties, so less is better.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fitness {
    /// That of the best sample that it started from.
    pub seed: f32,
    pub own: f32,
}

/// A finished tune. Only unconstrained samples, which may not be tunes at all, lack a key or meter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ComposedTune {
    /// Tunes that differ only in key or chords share an id.
    pub id: EntryId,
    pub title: String,
    pub key: Option<Key>,
    pub meter: Option<Meter>,
    /// Played bars, without a pickup.
    pub bars: u32,
    pub characteristics: Option<Characteristics>,
    /// The notes in its longest passage that the style's corpus has too.
    pub copied_run: u32,
    /// `None` unless it was evolved under the style's models.
    pub fitness: Option<Fitness>,
    pub sketch: Sketch,
    /// Its text, from the line after `X:`.
    pub abc: String,
}

impl ComposedTune {
    /// Gives the tune a title and a tempo. The user's `own` notes do not count as copied.
    pub fn of(tune: Tune, style: &Style, own: &[PlayedNote]) -> Option<Self> {
        let id = melody_id(&tune.perform().ok()?);
        let tune = Tune { title: title(id), tempo: Some(tune.pace()), ..tune };
        let abc = abc::write_tune(&tune, 1).split_once('\n')?.1.to_owned();
        Some(Self::described(id, abc, Some(tune), style, own))
    }

    /// Keeps `text`, which starts after the `X:` line, just as it was sampled.
    pub fn of_text(text: &str, style: &Style) -> Self {
        let id = EntryId::of(text.as_bytes());
        let abc = format!("T:{}\n{text}", title(id));
        let tune = abc::read_tune(&format!("X:1\n{abc}")).ok();
        Self::described(id, abc, tune, style, &[])
    }

    fn described(
        id: EntryId,
        abc: String,
        tune: Option<Tune>,
        style: &Style,
        own: &[PlayedNote],
    ) -> Self {
        let played = tune.as_ref().and_then(|tune| tune.perform().ok()).unwrap_or_default();
        Self {
            id,
            title: title(id),
            key: tune.as_ref().map(|tune| tune.key),
            meter: tune.as_ref().and_then(|tune| tune.meter),
            bars: played.bars.iter().filter(|(start, _)| *start >= Beats::ZERO).count() as u32,
            characteristics: tune.and_then(|tune| Characteristics::of(&tune).ok()),
            copied_run: style.fingerprints.longest_shared(&played.notes, own),
            fitness: None,
            sketch: Sketch::of(&played.notes, own),
            abc,
        }
    }

    /// Its text as tune `number` of a book.
    pub fn numbered(&self, number: usize) -> String {
        format!("X:{number}\n{}", self.abc)
    }

    /// Parses its text. Only an unconstrained sample can fail.
    pub fn read(&self) -> Result<Tune, abc::AbcError> {
        abc::read_tune(&self.numbered(1))
    }

    /// Whether its numbers are finite.
    pub fn is_well_formed(&self) -> bool {
        self.characteristics.is_none_or(|values| values.0.iter().all(|value| value.is_finite()))
            && self.fitness.is_none_or(|Fitness { seed, own }| (seed + own).is_finite())
    }

    /// Whether it is small enough to be admitted. A stored tune is not held to this.
    pub fn is_within_limits(&self) -> bool {
        self.abc.len() <= MAX_ABC_BYTES && self.title.len() <= MAX_TITLE_BYTES
    }
}

fn melody_id(performance: &Performance) -> EntryId {
    let to_next = |pair: &[PlayedNote]| {
        let length = (12.0 * (pair[1].onset - pair[0].onset).quarters()).round() as u8;
        [length, pair[1].pitch.number().wrapping_sub(pair[0].pitch.number())]
    };
    EntryId::of(&performance.notes.windows(2).flat_map(to_next).collect::<Vec<_>>())
}
