//! A tune as the archive keeps it.

use serde::{Deserialize, Serialize};
use tunefinch_tune::measure::Characteristics;
use tunefinch_tune::style::Style;
use tunefinch_tune::{Beats, Key, Meter, Performance, Tune, abc};

use super::title::title;
use crate::EntryId;

const MAX_ABC_BYTES: usize = 32 << 10;

/// Only unconstrained samples, which may not be tunes at all, lack a key or meter.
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
    /// From the line after `X:`.
    pub abc: String,
}

impl ComposedTune {
    /// Gives the tune a title and a tempo.
    pub fn of(tune: Tune, copied_run: u32) -> Option<Self> {
        let performance = tune.perform().ok()?;
        let id = melody_id(&performance);
        let tune = Tune { title: title(id), tempo: Some(tune.pace()), ..tune };
        let abc = abc::write_tune(&tune, 1).split_once('\n')?.1.to_owned();
        Some(Self::described(id, abc, Some((&tune, &performance)), copied_run))
    }

    /// Keeps `text`, which starts after the `X:` line, just as it was sampled.
    pub fn of_text(text: &str, style: &Style) -> Self {
        let id = EntryId::of(text.as_bytes());
        let abc = format!("T:{}\n{text}", title(id));
        let read = abc::read_tune(&format!("X:1\n{abc}"))
            .ok()
            .and_then(|tune| Some((tune.perform().ok()?, tune)));
        let copied_run = read
            .as_ref()
            .map_or(0, |(performance, _)| style.fingerprints.longest_shared(&performance.notes));
        Self::described(
            id,
            abc,
            read.as_ref().map(|(performance, tune)| (tune, performance)),
            copied_run,
        )
    }

    fn described(
        id: EntryId,
        abc: String,
        read: Option<(&Tune, &Performance)>,
        copied_run: u32,
    ) -> Self {
        Self {
            id,
            title: title(id),
            key: read.map(|(tune, _)| tune.key),
            meter: read.and_then(|(tune, _)| tune.meter),
            bars: read.map_or(0, |(_, played)| {
                played.bars.iter().filter(|(start, _)| *start >= Beats::ZERO).count() as u32
            }),
            characteristics: read.and_then(|(tune, _)| Characteristics::of(tune).ok()),
            copied_run,
            abc,
        }
    }

    /// As tune `number` of a book.
    pub fn numbered(&self, number: usize) -> String {
        format!("X:{number}\n{}", self.abc)
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        self.abc.len() <= MAX_ABC_BYTES
            && self.title == title(self.id)
            && self
                .characteristics
                .is_none_or(|values| values.0.iter().all(|value| value.is_finite()))
    }
}

fn melody_id(performance: &Performance) -> EntryId {
    let to_next = |pair: &[tunefinch_tune::PlayedNote]| {
        let length = (12.0 * (pair[1].onset - pair[0].onset).quarters()).round() as u8;
        [length, pair[1].pitch.number().wrapping_sub(pair[0].pitch.number())]
    };
    EntryId::of(&performance.notes.windows(2).flat_map(to_next).collect::<Vec<_>>())
}
