//! The word that is stored for each choice. They are spelt out, so that no rename can change one.

use tunefinch_evolve::Role;
use tunefinch_evolve::jobs::{
    CellKind, Effort, FitnessKind, Init, Optimiser, Recipe, Schedule, Variant,
};
use tunefinch_evolve::novelty::Metric;
use tunefinch_sound::ctrnn::Transfer;
use tunefinch_tune::measure::Characteristic;
use tunefinch_tune::{Dance, Mode};

use crate::Invalid;

pub(super) trait Word: Sized {
    fn word(self) -> String;

    fn from_word(word: &str) -> Result<Self, Invalid>;

    fn from_optional_word(word: Option<String>) -> Result<Option<Self>, Invalid> {
        word.as_deref().map(Self::from_word).transpose()
    }
}

macro_rules! words {
    ($type:ty { $($variant:ident = $word:literal),+ $(,)? }) => {
        impl Word for $type {
            fn word(self) -> String {
                match self { $(Self::$variant => $word),+ }.into()
            }

            fn from_word(word: &str) -> Result<Self, Invalid> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(Invalid(format!("'{word:.40}' is not one of {:?}", [$($word),+]))),
                }
            }
        }
    };
}

words!(Role { Worker = "Worker", Trainer = "Trainer", Sampler = "Sampler" });
words!(Transfer { Tanh = "Tanh", TanhSine = "TanhSine" });
words!(Metric { Mfcc = "Mfcc", Dominant = "Dominant", Centroid = "Centroid" });
words!(FitnessKind { Style = "Style", Thesis = "Thesis" });
words!(Init { Lstm = "Lstm", Random = "Random" });
words!(Effort { Quick = "Quick", Usual = "Usual", Deep = "Deep" });
words!(Recipe { Tuned = "Tuned", Thesis = "Thesis" });
words!(CellKind { Lstm = "Lstm", Gru = "Gru", Rnn = "Rnn" });
words!(Optimiser { Adam = "Adam", Sgd = "Sgd", Adadelta = "Adadelta" });
words!(Schedule { Exponential = "Exponential", Cosine = "Cosine" });
words!(Variant {
    Original = "Original",
    Regularized = "Regularized",
    Reversed = "Reversed",
    ReversedRegularized = "ReversedRegularized",
});
words!(Mode {
    Lydian = "Lydian",
    Major = "Major",
    Mixolydian = "Mixolydian",
    Dorian = "Dorian",
    Minor = "Minor",
    Phrygian = "Phrygian",
    Locrian = "Locrian",
});
words!(Dance {
    Reel = "Reel",
    Jig = "Jig",
    Waltz = "Waltz",
    Hornpipe = "Hornpipe",
    Polka = "Polka",
    SlipJig = "SlipJig",
});
words!(Characteristic {
    Energetic = "Energetic",
    ProgressionDissonant = "ProgressionDissonant",
    KeyDissonant = "KeyDissonant",
    Rhythmic = "Rhythmic",
    RhythmicallyThematic = "RhythmicallyThematic",
    TonallyThematic = "TonallyThematic",
    Range = "Range",
    Center = "Center",
});
