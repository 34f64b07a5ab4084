//! The job that learns a style from tunebooks.

use std::num::NonZero;

use tunefinch_tune::Tune;
use tunefinch_tune::abc::{Budget, Entries};

use super::{Choices, JobKind, Settings};
use crate::{Algorithm, ContentHash, Name, Opaque, Plan, Product, Role, SpecError, Training};

/// Parts the books of a corpus, so that one's file header does not reach into the next.
pub const BOOK_BREAK: char = '\u{c}';

/// What a training job is asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Train {
    /// The style to make.
    pub name: Name,
    /// Tunebooks in UTF-8, with [`BOOK_BREAK`] between two.
    pub corpus: ContentHash,
    /// Whether a style of that name may be replaced.
    pub replace: bool,
    /// The style whose model is fine-tuned.
    pub from: Option<Name>,
    /// Starts from random weights. With neither this nor `from`, see [`Self::choose_base`].
    pub from_scratch: bool,
    pub choices: Choices,
}

impl Train {
    /// A job with every default.
    pub fn new(name: Name, corpus: ContentHash) -> Self {
        Self {
            name,
            corpus,
            replace: false,
            from: None,
            from_scratch: false,
            choices: Choices::default(),
        }
    }

    /// Sets `from` or `from_scratch`, unless one is set: the built-in style is fine-tuned unless
    /// the choices shape another model.
    pub fn choose_base(&mut self) {
        if self.from.is_some() || self.from_scratch {
            return;
        }
        if self.choices.shape_the_model() {
            self.from_scratch = true;
        } else {
            self.from = Some(Name::built_in_style());
        }
    }

    /// Gives `take` each tune of a corpus that can be read, all on one budget, and returns the
    /// corpus as text. It ends early, with no error, once `is_called_off` says so.
    pub fn read_corpus(
        corpus: Vec<u8>,
        is_called_off: impl Fn() -> bool,
        mut take: impl FnMut(Tune),
    ) -> Result<String, SpecError> {
        let text = String::from_utf8(corpus)
            .map_err(|error| SpecError::Unmet(format!("the corpus is not in UTF-8: {error}")))?;
        let mut budget = Budget::default();
        for book in text.split(BOOK_BREAK) {
            let mut entries = Entries::of(book).until(&is_called_off);
            while let Some(entry) = entries.next_within(&mut budget).map_err(SpecError::Corpus)? {
                if let Ok(tune) = entry.tune {
                    take(tune);
                }
            }
        }
        Ok(text)
    }

    /// Chooses the base. Fails if no trainer could afford the corpus.
    pub(super) fn fill_defaults(&mut self, corpus: Vec<u8>) -> Result<(), SpecError> {
        Self::read_corpus(corpus, || false, drop)?;
        self.choose_base();
        Ok(())
    }

    /// The style that lends what the book has too little of: chords, plans or models of notes.
    pub fn lender(&self) -> Name {
        self.from.clone().unwrap_or_else(Name::built_in_style)
    }

    /// The trainer overrides the architecture and variant with those of a model being fine-tuned.
    pub fn settings(&self) -> Settings {
        self.choices.settings(self.from.is_some())
    }

    fn check(&self) -> Result<(), SpecError> {
        if self.from.is_some() && self.from_scratch {
            return Err(SpecError::Unmet("give only one of from and from_scratch".into()));
        }
        if self.from.is_some() && self.choices.shape_the_model() {
            return Err(SpecError::Unmet(
                "a fine-tuned model keeps its recipe, variant, cell type, layers and cells".into(),
            ));
        }
        self.settings().check()
    }
}

impl JobKind for Train {
    const ALGORITHM: Algorithm = Algorithm { kind: "train", version: 2, is_well_formed };

    /// Training is one island whose tasks are epochs.
    fn plan(&self, _islands: Option<u64>) -> Result<Plan, SpecError> {
        self.check()?;
        Ok(Plan {
            islands: NonZero::<u64>::MIN,
            task_size: 1,
            budget: Some(self.settings().epochs.into()),
            wanted: None,
            patience: None,
            may_underspend: false,
            roles: vec![Role::Trainer],
            product: Product::Style { name: self.name.clone(), replace: self.replace },
            styles: vec![self.lender()],
            blobs: vec![self.corpus],
        })
    }
}

/// The island's state is how the training stands.
fn is_well_formed(island: &Opaque, _emigrants: &Opaque) -> bool {
    matches!(island.read::<Training>(), Ok(Some(training)) if training.is_finite())
}
