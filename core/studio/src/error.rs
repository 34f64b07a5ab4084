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
    #[error(
        "there are too many notes to play: together they sound for over the limit of \
         {limit_minutes} minutes"
    )]
    TooManyNotes { limit_minutes: u32 },
    #[error(
        "the stems together sound for over the limit of {limit_minutes} minutes, and \
         {seconds_per_note} seconds more for each note; the mix alone can be played"
    )]
    StemsTooLong { limit_minutes: u32, seconds_per_note: u32 },
    #[error(transparent)]
    Tune(#[from] TooLong),
    #[error(transparent)]
    Wav(#[from] hound::Error),
}
