//! What a training job is asked for, and what the trainer hands back after each epoch.

use serde::{Deserialize, Serialize};
pub use tunefinch_lstm::{Architecture, CellKind, Optimiser};

use crate::job::{check_range, check_share};
use crate::{ContentHash, Name, SpecError, StyleRef};

/// Parts the books of a corpus, so that one's file header does not reach into the next.
pub const BOOK_BREAK: char = '\u{c}';

/// A set of defaults for training.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Recipe {
    /// A canonical spelling of the tunes, with dropout and transposition.
    #[default]
    Tuned,
    /// The thesis's model and settings, on the text as it was typed.
    Thesis,
}

impl Recipe {
    /// With their names on the command line.
    pub const NAMED: [(&str, Self); 2] = [("tuned", Self::Tuned), ("thesis", Self::Thesis)];
}

/// The four versions of the data set (thesis, section 4).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Variant {
    Original,
    /// Every tune is moved onto the white keys.
    Regularized,
    /// Every tune's text runs backwards.
    Reversed,
    ReversedRegularized,
}

impl Variant {
    /// With their names on the command line.
    pub const NAMED: [(&str, Self); 4] = [
        ("original", Self::Original),
        ("regularized", Self::Regularized),
        ("reversed", Self::Reversed),
        ("reversed-regularized", Self::ReversedRegularized),
    ];

    /// As on the command line.
    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// Whether tunes are moved onto the white keys.
    pub fn is_regularized(self) -> bool {
        matches!(self, Self::Regularized | Self::ReversedRegularized)
    }

    /// Whether their text runs backwards.
    pub fn is_reversed(self) -> bool {
        matches!(self, Self::Reversed | Self::ReversedRegularized)
    }
}

/// How the learning rate falls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Schedule {
    /// By 3% an epoch, as in the thesis.
    Exponential,
    /// Along half a cosine, to nothing at the end.
    Cosine,
}

/// The limits keep a checkpoint within a blob.
pub fn check_architecture(architecture: Architecture) -> Result<(), SpecError> {
    check_range("layers", architecture.layers.into(), 1..=4)?;
    check_range("cells", architecture.cells.into(), 1..=640)?;
    check_range("the embedding's size", architecture.embedding.into(), 1..=640)
}

/// Whatever is `None` follows the recipe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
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

impl Choices {
    /// Whether they say anything that a model being fine-tuned has already settled.
    pub fn shape_the_model(&self) -> bool {
        self.recipe != Recipe::Tuned
            || self.variant.is_some()
            || self.cell.is_some()
            || self.layers.is_some()
            || self.cells.is_some()
    }
}

/// [`Choices`] with the recipe's defaults filled in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub architecture: Architecture,
    pub variant: Variant,
    pub optimiser: Optimiser,
    pub epochs: u32,
    pub learning_rate: f32,
    pub schedule: Schedule,
    pub dropout: f32,
    pub weight_decay: f32,
    pub transposition: f32,
    /// Texts in a batch, and the characters of each that a gradient reaches back over.
    pub rows: usize,
    pub steps: usize,
}

/// What a training job is asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Train {
    /// The style to make.
    pub name: Name,
    /// Tunebooks in UTF-8, with [`BOOK_BREAK`] between two.
    pub corpus: ContentHash,
    /// Whether a style of that name may be replaced.
    pub replace: bool,
    /// The style whose model is fine-tuned.
    pub from: Option<StyleRef>,
    /// The style that finds chords for a book that has too few of its own.
    pub chords_from: StyleRef,
    pub choices: Choices,
}

impl Train {
    /// Missing chords are found by the style being fine-tuned, or else by the built-in one.
    pub fn new(
        name: Name,
        corpus: ContentHash,
        replace: bool,
        from: Option<Name>,
        choices: Choices,
    ) -> Self {
        let chords_from = StyleRef::named(from.clone().unwrap_or_else(Name::built_in_style));
        Self { name, corpus, replace, from: from.map(StyleRef::named), chords_from, choices }
    }

    /// A model being fine-tuned overrides the architecture and variant.
    pub fn settings(&self) -> Settings {
        let (choices, is_thesis) = (self.choices, self.choices.recipe == Recipe::Thesis);
        let cells = choices.cells.unwrap_or(if is_thesis { 138 } else { 256 });
        let embedding = if is_thesis { cells } else { 32 };
        let optimiser = choices.optimiser.unwrap_or(Optimiser::Adam);
        let (epochs, adam_rate) = match (&self.from, is_thesis) {
            (Some(_), _) => (15, 0.001),
            (None, true) => (20, 0.002),
            (None, false) => (40, 0.004),
        };
        let unless_thesis = |value: f32| if is_thesis { 0.0 } else { value };
        let variant = choices.variant.unwrap_or(if is_thesis {
            Variant::Original
        } else {
            Variant::Regularized
        });
        // A regularized model is sampled in one key, and strays from it if it has been taught others.
        let transposition = if variant.is_regularized() { 0.0 } else { unless_thesis(0.25) };
        let is_adam = optimiser == Optimiser::Adam;
        Settings {
            architecture: Architecture {
                cell: choices.cell.unwrap_or(CellKind::Lstm),
                layers: choices.layers.unwrap_or(2),
                cells,
                embedding,
            },
            variant,
            optimiser,
            epochs: choices.epochs.unwrap_or(epochs),
            learning_rate: choices.learning_rate.unwrap_or(if is_adam { adam_rate } else { 1.0 }),
            schedule: choices.schedule.unwrap_or(if is_thesis {
                Schedule::Exponential
            } else {
                Schedule::Cosine
            }),
            dropout: choices.dropout.unwrap_or(unless_thesis(0.25)),
            weight_decay: choices.weight_decay.unwrap_or(if is_adam {
                unless_thesis(0.1)
            } else {
                0.0
            }),
            transposition: choices.transposition.unwrap_or(transposition),
            rows: if is_thesis { 50 } else { 32 },
            steps: if is_thesis { 50 } else { 80 },
        }
    }

    pub(crate) fn check(&self) -> Result<(), SpecError> {
        let settings = self.settings();
        if self.from.is_some() && self.choices.shape_the_model() {
            return Err(SpecError::Unmet(
                "a fine-tuned model keeps its recipe, variant, cell type, layers and cells".into(),
            ));
        }
        check_architecture(settings.architecture)?;
        check_range("epochs", settings.epochs.into(), 1..=1000)?;
        check_share("the learning rate", settings.learning_rate, 1e-7..=10.0)?;
        check_share("dropout", settings.dropout, 0.0..=0.9)?;
        check_share("weight decay", settings.weight_decay, 0.0..=1.0)?;
        check_share("the share transposed", settings.transposition, 0.0..=1.0)
    }
}

/// Losses are in nats a character.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    pub training_loss: f64,
    /// `None` if the corpus has too few tunes to hold any out.
    pub validation_loss: Option<f64>,
    pub characters: u64,
    pub seconds: f64,
}

/// A training job as its last epoch left it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trainee {
    pub epochs: Vec<Epoch>,
    /// The weights and the optimiser's state; after the last epoch, the finished style instead.
    pub blob: ContentHash,
    pub tunes_used: u64,
    pub bf16: bool,
}

impl Trainee {
    /// The index of the epoch whose weights are kept: that of the least validation loss.
    pub fn best_epoch(&self) -> Option<usize> {
        let loss = |index: &usize| self.epochs[*index].validation_loss.unwrap_or(0.0);
        (0..self.epochs.len()).rev().min_by(|a, b| loss(a).total_cmp(&loss(b)))
    }

    /// That of the epoch that is kept.
    pub fn validation_loss(&self) -> Option<f64> {
        self.epochs[self.best_epoch()?].validation_loss
    }

    /// Over all its epochs so far, by the clock.
    pub fn characters_per_second(&self) -> f64 {
        let (characters, seconds) =
            self.epochs.iter().fold((0, 0.0), |(characters, seconds), epoch| {
                (characters + epoch.characters, seconds + epoch.seconds)
            });
        characters as f64 / f64::max(seconds, 1e-9)
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.epochs.iter().all(|epoch| {
            (epoch.training_loss + epoch.validation_loss.unwrap_or(0.0) + epoch.seconds).is_finite()
        })
    }
}
