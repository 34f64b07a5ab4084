//! Why something could not be played or exported.

use tunefinch_evolve::EntryId;
use tunefinch_tune::TooLong;

/// Why something could not be played or exported.
#[derive(Debug, thiserror::Error)]
pub enum StudioError {
    #[error("{0} is silent")]
    Silent(EntryId),
    #[error("{0} has no pitch, so it has no cycle to make a wavetable of")]
    NoCycle(EntryId),
    #[error("{0} is a sound, which can be exported as wav, sfz, wavetable or json")]
    NotASoundFormat(EntryId),
    #[error("the search found too few pitched sounds to play on; give it more with --evaluations")]
    PartNotCast,
    #[error("the tune plays for over the limit of {limit_minutes} minutes")]
    PlaysTooLong { limit_minutes: u32 },
    #[error("{0} has too many notes to play")]
    TooManyNotes(String),
    #[error(transparent)]
    Tune(#[from] TooLong),
    #[error(transparent)]
    Wav(#[from] hound::Error),
}
