//! Plays a tune on three sounds and mixes them.

use anyhow::Result;
use rayon::prelude::*;
use tunefinch_sound::audio::{Encoding, samples_in, wav_bytes};
use tunefinch_studio::{Envelope, NoteEvent, Sampler, Stem, mix};
use tunefinch_tune::accompaniment::Accompaniment;
use tunefinch_tune::{Beats, Performance, PlayedNote, Tune};

/// A shorter tune is played through again.
pub const SHORTEST_SECONDS: f32 = 25.0;
pub const LEAD_IN_SECONDS: f32 = 0.1;
const TAIL_SECONDS: f32 = 0.8;
/// The last notes are held this much longer.
const FERMATA_SECONDS: f32 = 0.6;

#[derive(Clone, Copy)]
pub enum Part {
    Melody,
    Chords,
    Bass,
}

impl Part {
    pub const ALL: [Self; 3] = [Self::Melody, Self::Chords, Self::Bass];

    pub fn name(self) -> &'static str {
        ["Melody", "Chords", "Bass"][self as usize]
    }

    pub fn envelope(self) -> Envelope {
        match self {
            Self::Melody => Envelope { attack: 0.012, decay: 0.25, sustain: 0.65, release: 0.05 },
            Self::Chords => Envelope { attack: 0.015, decay: 0.18, sustain: 0.45, release: 0.09 },
            Self::Bass => Envelope { attack: 0.015, decay: 0.3, sustain: 0.55, release: 0.07 },
        }
    }

    /// Level in dB, and pan. The louder melody leans a little against the chords.
    fn place(self) -> (f32, f32) {
        [(0.0, -0.1), (-7.0, 0.55), (-6.0, 0.0)][self as usize]
    }
}

/// `pace` is in quarter notes a minute.
pub fn seconds(time: Beats, pace: u16) -> f32 {
    (time.quarters() * 60.0 / f64::from(pace)) as f32
}

/// The mix of [`stems`], as a stereo WAV file.
pub fn perform(tune: &Tune, samplers: &[Sampler<'_>; 3], shortest: f32) -> Result<Vec<u8>> {
    let stems: Vec<_> =
        stems(tune, samplers, shortest)?.into_iter().map(|(_, stem)| stem).collect();
    Ok(wav_bytes(&mix(&stems), 2, Encoding::Pcm16)?)
}

/// The parts that have notes, played through again until they last `shortest` seconds.
/// `samplers` are in the order of [`Part::ALL`].
pub fn stems(tune: &Tune, samplers: &[Sampler<'_>; 3], shortest: f32) -> Result<Vec<(Part, Stem)>> {
    let performance = tune.perform()?;
    let band = Accompaniment::of(&performance);
    let stem = |(part, notes): (Part, &Vec<PlayedNote>)| {
        let (level_db, pan) = part.place();
        let events = events(notes, &performance, tune.pace(), part.envelope(), shortest);
        let mut samples = samplers[part as usize].play(&events, part.envelope());
        samples.resize(samples.len() + samples_in(TAIL_SECONDS), 0.0);
        (part, Stem { samples, level_db: Some(level_db), pan })
    };
    let parts = Part::ALL.into_par_iter().zip([&performance.notes, &band.chords, &band.bass]);
    Ok(parts.filter(|(_, notes)| !notes.is_empty()).map(stem).collect())
}

fn events(
    notes: &[PlayedNote],
    performance: &Performance,
    pace: u16,
    envelope: Envelope,
    shortest: f32,
) -> Vec<NoteEvent> {
    let seconds = |time: Beats| seconds(time, pace);
    let passes = (shortest / seconds(performance.end)).ceil().max(1.0) as i64;
    let last_onset = performance.notes.last().map(|note| note.onset);
    let event = |(pass, note): (i64, &PlayedNote)| {
        let is_last = pass == passes - 1 && Some(note.onset) == last_onset;
        let on_downbeat =
            performance.bars.binary_search_by_key(&note.onset, |&(start, _)| start).is_ok();
        // Letting go early keeps repeated notes apart.
        let length = (seconds(note.length) - envelope.release / 2.0).max(envelope.attack);
        NoteEvent {
            start: LEAD_IN_SECONDS + seconds(performance.end * pass + note.onset),
            length: length + if is_last { FERMATA_SECONDS } else { 0.0 },
            key: note.pitch.number(),
            level: if on_downbeat { 1.0 } else { 0.85 },
        }
    };
    (0..passes).flat_map(|pass| notes.iter().map(move |note| (pass, note))).map(event).collect()
}
