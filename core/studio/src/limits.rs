//! How much audio may be asked for at once.

use tunefinch_sound::SAMPLE_RATE;

use crate::error::StudioError;
use crate::playback::{Envelope, NoteEvent, Playback};

const MAX_MINUTES: u32 = 20;
/// Over all notes: 32 at once throughout the longest piece.
const MAX_SOUNDING_MINUTES: u32 = 32 * MAX_MINUTES;
/// Stems take 10 MB a minute where they are not silent, so a few notes must not fill gigabytes.
const STEM_MINUTES: u32 = 3 * MAX_MINUTES;
const STEM_SECONDS_PER_NOTE: u32 = 10;

pub(crate) fn check_length(seconds: f64) -> Result<(), StudioError> {
    if seconds <= 60.0 * f64::from(MAX_MINUTES) {
        Ok(())
    } else {
        Err(StudioError::PlaysTooLong { limit_minutes: MAX_MINUTES })
    }
}

/// Takes every note of a piece, with the envelope that it is played under.
pub(crate) fn check_density(
    notes: impl Iterator<Item = (NoteEvent, Envelope)>,
) -> Result<(), StudioError> {
    let seconds: f64 =
        notes.map(|(note, envelope)| f64::from(note.length + envelope.release)).sum();
    if seconds <= 60.0 * f64::from(MAX_SOUNDING_MINUTES) {
        Ok(())
    } else {
        Err(StudioError::TooManyNotes { limit_minutes: MAX_SOUNDING_MINUTES })
    }
}

/// Takes the parts of a piece that are each to be written alone.
pub(crate) fn check_stems<'a>(
    parts: impl Iterator<Item = &'a Playback> + Clone,
) -> Result<(), StudioError> {
    let notes: usize = parts.clone().map(Playback::notes).sum();
    let seconds = parts.map(Playback::sounding_samples).sum::<usize>() / SAMPLE_RATE as usize;
    if seconds <= 60 * STEM_MINUTES as usize + STEM_SECONDS_PER_NOTE as usize * notes {
        return Ok(());
    }
    Err(StudioError::StemsTooLong {
        limit_minutes: STEM_MINUTES,
        seconds_per_note: STEM_SECONDS_PER_NOTE,
    })
}
