//! A style to and from its record.

use tunefinch_lstm::{Architecture, Quantised};
use tunefinch_tune::measure::{Spread, Summary};
use tunefinch_tune::note_model::{CODING, NoteModels};
use tunefinch_tune::style::{Exemplar, Fingerprints, Harmoniser, Setting, Style};
use tunefinch_tune::{Chord, Meter};

use super::plan::plan_of;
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
            chords: style.harmoniser.chords.iter().copied().map(u8::from).collect(),
            clues: style.harmoniser.weights.iter().map(clue).collect(),
            fingerprints: style.fingerprints.0.iter().cloned().map(Into::into).collect(),
            borrowed: style.borrowed.iter().map(Into::into).collect(),
            text_model: style.text_model.clone().map(Into::into),
            note_models: style.note_models.as_ref().map(Into::into),
            book: style.note_models.as_ref().map_or(0, |models| models.book.into()),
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
            borrowed: convert_all(style.borrowed)?,
            harmoniser: Harmoniser {
                chords: style.chords.into_iter().map(Chord::from).collect(),
                weights: style.clues.into_iter().map(clue).collect::<Result<_, Invalid>>()?,
            },
            fingerprints: Fingerprints(style.fingerprints.into_iter().map(Vec::from).collect()),
            text_model: style.text_model.map(Vec::from),
            note_models: style
                .note_models
                .map(|own| note_models_of(own, style.book))
                .transpose()?,
        })
    }
}

impl From<&Exemplar> for records::Exemplar {
    fn from(Exemplar { setting, characteristics, plan }: &Exemplar) -> Self {
        Self {
            meter: setting.pulse.meter().into(),
            key: setting.key.into(),
            dance: setting.dance.map(Word::word),
            characteristics: characteristics.into(),
            plan: plan.as_ref().map(Into::into),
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
        Ok(Self {
            setting,
            characteristics: exactly(exemplar.characteristics, "characteristics")?,
            plan: exemplar.plan.map(|plan| plan_of(plan, setting.pulse)).transpose()?,
        })
    }
}

impl From<&NoteModels> for records::NoteModels {
    fn from(models: &NoteModels) -> Self {
        let weights = |model: &Quantised| records::Weights {
            values: model.values().iter().map(|value| value.cast_unsigned()).collect(),
            scales: model.scales().into(),
        };
        let Architecture { cell, layers, cells, embedding } = models.forward.layout().architecture;
        Self {
            cell: cell.word(),
            layers,
            cells,
            embedding,
            forward: weights(&models.forward),
            reversed: weights(&models.reversed),
            validation_loss: models.validation_loss,
        }
    }
}

fn note_models_of(models: records::NoteModels, book: u32) -> Result<NoteModels, Invalid> {
    let records::NoteModels { layers, cells, embedding, validation_loss, .. } = models;
    let architecture =
        Architecture { cell: Word::from_word(&models.cell)?, layers, cells, embedding };
    let model = |records::Weights { values, scales }| {
        let values = values.iter().map(|value| value.cast_signed()).collect();
        Quantised::new(architecture, CODING, values, scales)
            .map_err(|misfit| Invalid(misfit.to_string()))
    };
    Ok(NoteModels {
        forward: model(models.forward)?,
        reversed: model(models.reversed)?,
        book: book.try_into()?,
        validation_loss,
    })
}
