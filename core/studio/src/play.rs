//! Plays a user's own tune or MIDI file on chosen sounds, within limits on time and memory.

use std::collections::BTreeMap;

use rayon::prelude::*;
use tunefinch_sound::ctrnn::Network;
use tunefinch_tune::Tune;
use tunefinch_tune::midi_notes::TimedNote;

use crate::band::{Band, Part, TrackLength};
use crate::error::StudioError;
use crate::exports::instrument_of;
use crate::instrument::Instrument;
use crate::limits::{check_density, check_length, check_stems};
use crate::mix::{Mix, Stem};
use crate::playback::{NoteEvent, Playback};

/// The parts of a piece, ready to be mixed.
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
        let instruments: Vec<_> =
            networks.par_iter().map(instrument_of).collect::<Result<_, _>>()?;
        let band = Band::new(|part| instruments[network_of_part[part as usize]].sampler());
        let parts = band.stems(tune, TrackLength::OnePass)?.into_iter();
        let (names, stems) = parts.map(|(part, stem)| (part.name().to_lowercase(), stem)).unzip();
        Ok(Self { names, stems })
    }

    /// Every channel of a MIDI file on one instrument.
    pub fn of_midi(
        channels: &BTreeMap<u8, Vec<TimedNote>>,
        instrument: &Instrument,
    ) -> Result<Self, StudioError> {
        let envelope = Part::Melody.envelope();
        let notes = || channels.values().flatten();
        check_length(notes().map(|note| note.end).fold(0.0, f64::max))?;
        check_density(notes().map(|note| (note_event(note), envelope)))?;
        let tones = instrument.sampler().tones(notes().map(|note| note.key));
        let play = |(channel, notes): (&u8, &Vec<TimedNote>)| {
            let events = notes.iter().map(note_event).collect();
            let playback = Playback::new(tones.clone(), events, envelope);
            (format!("channel-{channel}"), Stem { playback, tail: 0, level_db: None, pan: 0.0 })
        };
        let (names, stems) = channels.par_iter().map(play).unzip();
        Ok(Self { names, stems })
    }

    /// A name for each part that has notes, such as `bass` or `channel-2`.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Fails if the parts are too much to write out one by one.
    pub fn check_stems(&self) -> Result<(), StudioError> {
        check_stems(self.stems.iter().map(|stem| &stem.playback))
    }

    /// Their mix, whose stems are in the order of [`Self::names`].
    pub fn into_mix(self) -> Mix {
        Mix::of(self.stems)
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
