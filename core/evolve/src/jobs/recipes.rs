//! The choices of a training job, and the two recipes that fill in whatever is not chosen.

use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use tunefinch_lstm::{Architecture, CellKind, Optimiser};

use crate::SpecError;
use crate::limits::{check_range, check_share};

/// A set of defaults for training.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[derive(Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Recipe {
    /// The two models of notes. With a variant, it is a model of text, larger than the thesis's and
    /// with dropout and transposition.
    #[default]
    Tuned,
    /// The thesis's model and settings, on the text as it was typed.
    Thesis,
}

/// The four versions of the data set (thesis, section 4).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Variant {
    Original,
    /// Every tune is moved onto the white keys.
    Regularized,
    /// Every tune's text runs backwards.
    Reversed,
    ReversedRegularized,
}

impl Variant {
    /// Whether tunes are moved onto the white keys.
    pub fn is_regularized(self) -> bool {
        matches!(self, Self::Regularized | Self::ReversedRegularized)
    }

    /// Whether a tune's text runs backwards.
    pub fn is_reversed(self) -> bool {
        matches!(self, Self::Reversed | Self::ReversedRegularized)
    }
}

/// How the learning rate falls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Schedule {
    /// By 3% an epoch, as in the thesis.
    Exponential,
    /// Along half a cosine, to nothing at the end.
    Cosine,
}

/// What a user chooses of the model and its training. Whatever is `None` follows the recipe.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Choices {
    pub recipe: Recipe,
    pub variant: Option<Variant>,
    pub cell: Option<CellKind>,
    pub layers: Option<u32>,
    pub cells: Option<u32>,
    pub optimiser: Option<Optimiser>,
    pub epochs: Option<u32>,
    pub learning_rate: Option<f32>,
    pub schedule: Option<Schedule>,
    pub dropout: Option<f32>,
    pub weight_decay: Option<f32>,
    /// The share of tunes that are moved to another key in each epoch.
    pub transposition: Option<f32>,
    /// Keeps to f32 products even where the CPU has bf16.
    pub exact: bool,
}

/// [`Choices`] with the recipe's defaults filled in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub architecture: Architecture,
    /// `None` for the two models of notes, and otherwise that of a model of text.
    pub variant: Option<Variant>,
    pub optimiser: Optimiser,
    pub epochs: u32,
    pub learning_rate: f32,
    pub schedule: Schedule,
    pub dropout: f32,
    pub weight_decay: f32,
    pub transposition: f32,
    /// Texts in a batch.
    pub rows: usize,
    /// The characters of each text that a gradient reaches back over.
    pub steps: usize,
}

const NOTES: Settings = Settings {
    architecture: Architecture { cell: CellKind::Lstm, layers: 2, cells: 192, embedding: 96 },
    variant: None,
    epochs: 36,
    learning_rate: 0.005,
    dropout: 0.2,
    transposition: 0.0,
    steps: 48,
    ..TUNED_TEXT
};

const TUNED_TEXT: Settings = Settings {
    architecture: Architecture { cell: CellKind::Lstm, layers: 2, cells: 256, embedding: 32 },
    variant: Some(Variant::Regularized),
    optimiser: Optimiser::Adam,
    epochs: 40,
    learning_rate: 0.004,
    schedule: Schedule::Cosine,
    dropout: 0.25,
    weight_decay: 0.1,
    transposition: 0.25,
    rows: 32,
    steps: 80,
};

const THESIS: Settings = Settings {
    architecture: Architecture { cell: CellKind::Lstm, layers: 2, cells: 138, embedding: 138 },
    variant: Some(Variant::Original),
    optimiser: Optimiser::Adam,
    epochs: 20,
    learning_rate: 0.002,
    schedule: Schedule::Exponential,
    dropout: 0.0,
    weight_decay: 0.0,
    transposition: 0.0,
    rows: 50,
    steps: 50,
};

const FINE_TUNING_EPOCHS: u32 = 15;
const FINE_TUNING_RATE: f32 = 0.001;

impl Choices {
    /// Whether they say anything that a model being fine-tuned has already settled.
    pub fn shape_the_model(&self) -> bool {
        self.recipe != Recipe::Tuned
            || self.variant.is_some()
            || self.cell.is_some()
            || self.layers.is_some()
            || self.cells.is_some()
    }

    /// The choices, with the recipe's defaults for a new model or for one that is fine-tuned.
    pub fn settings(&self, is_fine_tuning: bool) -> Settings {
        let usual = self.defaults(is_fine_tuning);
        let cells = self.cells.unwrap_or(usual.architecture.cells);
        let embedding = match self.recipe {
            Recipe::Tuned => usual.architecture.embedding,
            Recipe::Thesis => cells,
        };
        Settings {
            architecture: Architecture {
                cell: self.cell.unwrap_or(usual.architecture.cell),
                layers: self.layers.unwrap_or(usual.architecture.layers),
                cells,
                embedding,
            },
            epochs: self.epochs.unwrap_or(usual.epochs),
            learning_rate: self.learning_rate.unwrap_or(usual.learning_rate),
            schedule: self.schedule.unwrap_or(usual.schedule),
            dropout: self.dropout.unwrap_or(usual.dropout),
            weight_decay: self.weight_decay.unwrap_or(usual.weight_decay),
            transposition: self.transposition.unwrap_or(usual.transposition),
            ..usual
        }
    }

    /// The recipe's settings, as they suit the chosen variant and optimiser.
    fn defaults(&self, is_fine_tuning: bool) -> Settings {
        let mut usual = match self.recipe {
            Recipe::Tuned if self.variant.is_none() => NOTES,
            Recipe::Tuned => TUNED_TEXT,
            Recipe::Thesis => THESIS,
        };
        if is_fine_tuning {
            usual.epochs = FINE_TUNING_EPOCHS;
            usual.learning_rate = FINE_TUNING_RATE;
        }
        usual.optimiser = self.optimiser.unwrap_or(usual.optimiser);
        if usual.optimiser != Optimiser::Adam {
            usual.learning_rate = 1.0;
            usual.weight_decay = 0.0;
        }
        usual.variant = self.variant.or(usual.variant);
        // A regularized model is sampled in one key, and strays from it if it was taught others.
        if usual.variant.is_some_and(Variant::is_regularized) {
            usual.transposition = 0.0;
        }
        usual
    }
}

impl Settings {
    /// The limits on the model keep a checkpoint within a blob.
    pub(super) fn check(&self) -> Result<(), SpecError> {
        check_range("layers", self.architecture.layers.into(), 1..=4)?;
        check_range("cells", self.architecture.cells.into(), 1..=640)?;
        check_range("epochs", self.epochs.into(), 1..=1000)?;
        check_share("the learning rate", self.learning_rate, 1e-7..=10.0)?;
        check_share("dropout", self.dropout, 0.0..=0.9)?;
        check_share("weight decay", self.weight_decay, 0.0..=1.0)?;
        check_share("the share transposed", self.transposition, 0.0..=1.0)
    }
}
