//! Plays a user's own tune or MIDI file on chosen sounds, within limits on time and memory.

use std::collections::BTreeMap;

use rayon::prelude::*;
use tunefinch_sound::ctrnn::Network;
use tunefinch_tune::Tune;
use tunefinch_tune::midi_notes::TimedNote;

use crate::band::{self, Band, Part, TrackLength};
use crate::error::StudioError;
use crate::exports::instrument_of;
use crate::formats::stereo_wav;
use crate::instrument::Instrument;
use crate::mix::{Stem, mix, stems_of_mix};
use crate::sampler::NoteEvent;

const MAX_MINUTES: u32 = 20;
const MAX_SECONDS: f64 = 60.0 * MAX_MINUTES as f64;
/// On average over the longest piece.
const MAX_NOTES_AT_ONCE: f64 = 32.0;

/// The parts of a piece, played but not yet mixed.
pub struct Multitrack {
    names: Vec<String>,
    stems: Vec<Stem>,
}

impl Multitrack {
    /// A tune, once through, with its chords and bass. `network_of_part` holds a place in
    /// `networks` for each of [`Part::ALL`], so that a sound with two parts is rendered once.
    pub fn of_tune(
        tune: &Tune,
        networks: &[Network],
        network_of_part: [usize; 3],
    ) -> Result<Self, StudioError> {
        check_length(band::seconds(tune.perform()?.end, tune.pace()).into())?;
        let instruments: Vec<_> =
            networks.par_iter().map(instrument_of).collect::<Result<_, _>>()?;
        let band = Band::new(|part| instruments[network_of_part[part as usize]].sampler());
        let parts = band.stems(tune, TrackLength::OnePass)?.into_iter();
        let (names, stems) = parts.map(|(part, stem)| (part.name().to_lowercase(), stem)).unzip();
        Ok(Self { names, stems })
    }

    /// Every channel of a MIDI file on one instrument. `file_name` is only for an error.
    pub fn of_midi(
        file_name: &str,
        channels: &BTreeMap<u8, Vec<TimedNote>>,
        instrument: &Instrument,
    ) -> Result<Self, StudioError> {
        let envelope = Part::Melody.envelope();
        let notes = || channels.values().flatten();
        check_length(notes().map(|note| note.end).fold(0.0, f64::max))?;
        let sounding: f64 =
            notes().map(|note| note.end - note.start + f64::from(envelope.release)).sum();
        if sounding > MAX_NOTES_AT_ONCE * MAX_SECONDS {
            return Err(StudioError::TooManyNotes(file_name.to_owned()));
        }
        let play = |(channel, notes): (&u8, &Vec<TimedNote>)| {
            let events: Vec<_> = notes.iter().map(note_event).collect();
            let samples = instrument.sampler().play(&events, envelope);
            (format!("channel-{channel}"), Stem { samples, level_db: None, pan: 0.0 })
        };
        let (names, stems) = channels.par_iter().map(play).unzip();
        Ok(Self { names, stems })
    }

    /// A name for each part that has notes, such as `bass` or `channel-2`.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The mix, as a stereo WAV file.
    pub fn wav(&self) -> Result<Vec<u8>, StudioError> {
        stereo_wav(&mix(&self.stems))
    }

    /// Each part alone as it is in the mix, in the order of [`Self::names`].
    pub fn part_wavs(&self) -> impl Iterator<Item = Result<Vec<u8>, StudioError>> {
        stems_of_mix(&self.stems).map(|stereo| stereo_wav(&stereo))
    }
}

fn check_length(seconds: f64) -> Result<(), StudioError> {
    if seconds <= MAX_SECONDS {
        Ok(())
    } else {
        Err(StudioError::PlaysTooLong { limit_minutes: MAX_MINUTES })
    }
}

fn note_event(note: &TimedNote) -> NoteEvent {
    NoteEvent {
        start: note.start as f32,
        length: (note.end - note.start) as f32,
        key: note.key,
        level: (f32::from(note.velocity) / 127.0).powi(2),
    }
}
