//! A style to and from its record.

use tunefinch_tune::measure::{Spread, Summary};
use tunefinch_tune::style::{Counts, Exemplar, Fingerprints, Habits, Harmoniser, Setting, Style};
use tunefinch_tune::{Chord, Meter};

use super::words::Word;
use crate::invalid::{convert_all, exactly};
use crate::{Invalid, records};

impl From<&Style> for records::Style {
    fn from(style: &Style) -> Self {
        let spread =
            |Spread { mean, deviation, min, max }| records::Spread { mean, deviation, min, max };
        let clue = |(&clue, weights): (_, &Vec<i16>)| records::Clue {
            clue,
            weights: weights.iter().copied().map(i32::from).collect(),
        };
        Self {
            tunes: style.targets.tunes as u64,
            spreads: style.targets.spreads.map(spread).into(),
            exemplars: style.exemplars.iter().map(Into::into).collect(),
            chord_counts: tables_of(&style.habits.chords),
            rhythm_counts: tables_of(&style.habits.rhythms),
            pitch_counts: tables_of(&style.habits.pitches),
            chords: style.harmoniser.chords.iter().copied().map(u8::from).collect(),
            clues: style.harmoniser.weights.iter().map(clue).collect(),
            fingerprints: style.fingerprints.0.iter().cloned().map(Into::into).collect(),
            model: style.model.clone().into(),
        }
    }
}

impl TryFrom<records::Style> for Style {
    type Error = Invalid;

    fn try_from(style: records::Style) -> Result<Self, Invalid> {
        if style.exemplars.is_empty() {
            return Err(Invalid("it has no tunes".into()));
        }
        let spread =
            |records::Spread { mean, deviation, min, max }| Spread { mean, deviation, min, max };
        let clue = |records::Clue { clue, weights }| {
            Ok((clue, weights.into_iter().map(i16::try_from).collect::<Result<_, _>>()?))
        };
        Ok(Self {
            targets: Summary {
                tunes: style.tunes.try_into()?,
                spreads: exactly(style.spreads, "spreads")?.map(spread),
            },
            exemplars: convert_all(style.exemplars)?,
            habits: Habits {
                chords: counts_of(style.chord_counts),
                rhythms: counts_of(style.rhythm_counts),
                pitches: counts_of(style.pitch_counts),
            },
            harmoniser: Harmoniser {
                chords: style.chords.into_iter().map(Chord::from).collect(),
                weights: style.clues.into_iter().map(clue).collect::<Result<_, Invalid>>()?,
            },
            fingerprints: Fingerprints(style.fingerprints.into_iter().map(Vec::from).collect()),
            model: style.model.into(),
        })
    }
}

impl From<&Exemplar> for records::Exemplar {
    fn from(Exemplar { setting, characteristics }: &Exemplar) -> Self {
        Self {
            meter: setting.pulse.meter().into(),
            key: setting.key.into(),
            dance: setting.dance.map(Word::word),
            characteristics: characteristics.into(),
        }
    }
}

impl TryFrom<records::Exemplar> for Exemplar {
    type Error = Invalid;

    fn try_from(exemplar: records::Exemplar) -> Result<Self, Invalid> {
        let setting = Setting {
            pulse: Meter::try_from(exemplar.meter)?.try_into()?,
            key: exemplar.key.try_into()?,
            dance: Word::from_optional_word(exemplar.dance)?,
        };
        Ok(Self { setting, characteristics: exactly(exemplar.characteristics, "characteristics")? })
    }
}

fn tables_of(counts: &Counts) -> Vec<records::CountTable> {
    counts.orders.iter().map(Into::into).collect()
}

fn counts_of(tables: Vec<records::CountTable>) -> Counts {
    Counts { orders: tables.into_iter().map(Into::into).collect() }
}
