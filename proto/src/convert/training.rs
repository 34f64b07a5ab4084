//! Training requests and reports on the wire.

use tunefinch_evolve::jobs::{CellKind, Choices, Optimiser, Recipe, Schedule, Train, Variant};
use tunefinch_evolve::{Epoch, Training};

use super::{number_of, optional_name, text_or_empty, variant_of};
use crate::{Invalid, wire};

const RECIPES: [Recipe; 2] = [Recipe::Tuned, Recipe::Thesis];
const VARIANTS: [Variant; 4] =
    [Variant::Original, Variant::Regularized, Variant::Reversed, Variant::ReversedRegularized];
const CELLS: [CellKind; 3] = [CellKind::Lstm, CellKind::Gru, CellKind::Rnn];
const OPTIMISERS: [Optimiser; 3] = [Optimiser::Adam, Optimiser::Sgd, Optimiser::Adadelta];
const SCHEDULES: [Schedule; 2] = [Schedule::Exponential, Schedule::Cosine];

impl From<Train> for wire::Train {
    fn from(Train { name, corpus, replace, from, from_scratch, choices }: Train) -> Self {
        Self {
            name: name.to_string(),
            corpus_hash: corpus.to_string(),
            replace,
            from: text_or_empty(from),
            from_scratch,
            recipe: number_of(&RECIPES, choices.recipe),
            variant: choices.variant.map(|variant| number_of(&VARIANTS, variant)),
            cell: choices.cell.map(|cell| number_of(&CELLS, cell)),
            layers: choices.layers,
            cells: choices.cells,
            optimiser: choices.optimiser.map(|optimiser| number_of(&OPTIMISERS, optimiser)),
            epochs: choices.epochs,
            learning_rate: choices.learning_rate,
            schedule: choices.schedule.map(|schedule| number_of(&SCHEDULES, schedule)),
            dropout: choices.dropout,
            weight_decay: choices.weight_decay,
            transposition: choices.transposition,
            exact: choices.exact,
        }
    }
}

impl TryFrom<wire::Train> for Train {
    type Error = Invalid;

    fn try_from(train: wire::Train) -> Result<Self, Invalid> {
        let choices = Choices {
            recipe: variant_of(&RECIPES, train.recipe)?,
            variant: train.variant.map(|number| variant_of(&VARIANTS, number)).transpose()?,
            cell: train.cell.map(|number| variant_of(&CELLS, number)).transpose()?,
            layers: train.layers,
            cells: train.cells,
            optimiser: train.optimiser.map(|number| variant_of(&OPTIMISERS, number)).transpose()?,
            epochs: train.epochs,
            learning_rate: train.learning_rate,
            schedule: train.schedule.map(|number| variant_of(&SCHEDULES, number)).transpose()?,
            dropout: train.dropout,
            weight_decay: train.weight_decay,
            transposition: train.transposition,
            exact: train.exact,
        };
        Ok(Self {
            name: train.name.try_into()?,
            corpus: train.corpus_hash.parse()?,
            replace: train.replace,
            from: optional_name(train.from)?,
            from_scratch: train.from_scratch,
            choices,
        })
    }
}

impl From<Training> for wire::Trainee {
    fn from(Training { epochs, blob, tunes_used, bf16 }: Training) -> Self {
        let convert = |Epoch { training_loss, validation_loss, characters, seconds }| wire::Epoch {
            training_loss,
            validation_loss,
            characters,
            seconds,
        };
        Self {
            epochs: epochs.into_iter().map(convert).collect(),
            blob_hash: blob.to_string(),
            tunes_used,
            bf16,
        }
    }
}

impl TryFrom<wire::Trainee> for Training {
    type Error = Invalid;

    fn try_from(
        wire::Trainee { epochs, blob_hash, tunes_used, bf16 }: wire::Trainee,
    ) -> Result<Self, Invalid> {
        let convert = |wire::Epoch { training_loss, validation_loss, characters, seconds }| Epoch {
            training_loss,
            validation_loss,
            characters,
            seconds,
        };
        Ok(Self {
            epochs: epochs.into_iter().map(convert).collect(),
            blob: blob_hash.parse()?,
            tunes_used,
            bf16,
        })
    }
}
