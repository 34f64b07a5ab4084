//! Plays a tune's melody, chords and bass on three sounds.

use rayon::prelude::*;
use tunefinch_sound::audio::samples_in;
use tunefinch_tune::accompaniment::Accompaniment;
use tunefinch_tune::{Beats, Performance, PlayedNote, Tune};

use crate::error::StudioError;
use crate::limits::{check_density, check_length};
use crate::mix::{Mix, Stem};
use crate::playback::{Envelope, NoteEvent, Playback};
use crate::sampler::Sampler;

/// The silence before the first note.
pub const LEAD_IN_SECONDS: f32 = 0.1;
/// How many tracks to mix side by side, since each is held whole as a WAV file.
pub const TRACKS_AT_ONCE: usize = 4;
const SHORTEST_TRACK_SECONDS: f32 = 25.0;
/// A tune that lasts no time at all would otherwise be played without end.
const MOST_NOTES_OF_PASSES: usize = 2000;
const TAIL_SECONDS: f32 = 0.8;
/// The last notes are held this much longer.
const FERMATA_SECONDS: f32 = 0.6;

/// What one sound plays in a band.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Melody,
    Chords,
    Bass,
}

impl Part {
    /// In the order of their discriminants.
    pub const ALL: [Self; 3] = [Self::Melody, Self::Chords, Self::Bass];

    /// With a capital letter.
    pub fn name(self) -> &'static str {
        match self {
            Self::Melody => "Melody",
            Self::Chords => "Chords",
            Self::Bass => "Bass",
        }
    }

    /// The shape of each of its notes.
    pub fn envelope(self) -> Envelope {
        match self {
            Self::Melody => Envelope { attack: 0.012, decay: 0.25, sustain: 0.65, release: 0.05 },
            Self::Chords => Envelope { attack: 0.015, decay: 0.18, sustain: 0.45, release: 0.09 },
            Self::Bass => Envelope { attack: 0.015, decay: 0.3, sustain: 0.55, release: 0.07 },
        }
    }

    /// The melody is the loudest, and is panned a little away from the chords.
    fn stem(self, playback: Playback) -> Stem {
        let (level_db, pan) = match self {
            Self::Melody => (0.0, -0.1),
            Self::Chords => (-7.0, 0.55),
            Self::Bass => (-6.0, 0.0),
        };
        Stem { playback, tail: samples_in(TAIL_SECONDS), level_db: Some(level_db), pan }
    }
}

/// How long a tune is played for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrackLength {
    OnePass,
    /// Again and again, until it has lasted 25 seconds.
    Full,
}

/// A time in a tune as seconds, where `pace` is in quarter notes a minute.
pub fn seconds(time: Beats, pace: u16) -> f32 {
    (time.quarters() * 60.0 / f64::from(pace)) as f32
}

/// A sampler for each part.
pub struct Band<'a>([Sampler<'a>; 3]);

impl<'a> Band<'a> {
    /// Asks `sampler_for` once for each part.
    pub fn new(sampler_for: impl FnMut(Part) -> Sampler<'a>) -> Self {
        Self(Part::ALL.map(sampler_for))
    }

    /// The mix of [`Self::stems`], as a stereo WAV file.
    pub fn wav(&self, tune: &Tune, length: TrackLength) -> Result<Vec<u8>, StudioError> {
        let stems = self.stems(tune, length)?.into_iter().map(|(_, stem)| stem).collect();
        Ok(Mix::of(stems).wav())
    }

    /// Each part that has notes. Fails if the tune is too long or too dense to play.
    pub fn stems(
        &self,
        tune: &Tune,
        length: TrackLength,
    ) -> Result<Vec<(Part, Stem)>, StudioError> {
        let performance = tune.perform()?;
        check_length(seconds(performance.end, tune.pace()).into())?;
        let backing = Accompaniment::of(&performance)?;
        let written = [&performance.notes, &backing.chords, &backing.bass];
        let mut parts = Vec::new();
        for (part, notes) in Part::ALL.into_iter().zip(written) {
            if !notes.is_empty() {
                let events = note_events(notes, &performance, tune.pace(), part.envelope(), length);
                parts.push((part, events));
            }
        }
        check_density(
            parts
                .iter()
                .flat_map(|(part, events)| events.iter().map(|&own| (own, part.envelope()))),
        )?;
        let stem = |(part, events): (Part, Vec<NoteEvent>)| {
            let tones = self.0[part as usize].tones(events.iter().map(|event| event.key));
            (part, part.stem(Playback::new(tones, events, part.envelope())))
        };
        Ok(parts.into_par_iter().map(stem).collect())
    }
}

fn note_events(
    notes: &[PlayedNote],
    performance: &Performance,
    pace: u16,
    envelope: Envelope,
    track_length: TrackLength,
) -> Vec<NoteEvent> {
    let seconds = |time: Beats| seconds(time, pace);
    let passes = match track_length {
        TrackLength::OnePass => 1,
        TrackLength::Full => {
            let most = (MOST_NOTES_OF_PASSES / performance.notes.len().max(1)).max(1);
            (SHORTEST_TRACK_SECONDS / seconds(performance.end)).ceil().clamp(1.0, most as f32)
                as i64
        }
    };
    let last_onset = performance.notes.last().map(|note| note.onset);
    let mut events = Vec::new();
    for pass in 0..passes {
        for note in notes {
            // Letting go early keeps repeated notes apart.
            let mut length = (seconds(note.length) - envelope.release / 2.0).max(envelope.attack);
            if pass == passes - 1 && Some(note.onset) == last_onset {
                length += FERMATA_SECONDS;
            }
            let on_downbeat =
                performance.bars.binary_search_by_key(&note.onset, |&(start, _)| start).is_ok();
            events.push(NoteEvent {
                start: LEAD_IN_SECONDS + seconds(performance.end * pass + note.onset),
                length,
                key: note.pitch.number(),
                level: if on_downbeat { 1.0 } else { 0.85 },
            });
        }
    }
    events
}

#[cfg(test)]
mod tests {
    use tunefinch_tune::abc;

    use super::*;

    /// Two bars that last four seconds.
    fn melody_events(length: TrackLength) -> Vec<NoteEvent> {
        let tune = abc::read_tune("X:1\nM:4/4\nL:1/4\nK:C\nCDEF|G2G2|\n").unwrap();
        let played = tune.perform().unwrap();
        note_events(&played.notes, &played, 120, Part::Melody.envelope(), length)
    }

    #[test]
    fn downbeats_are_louder_and_repeated_notes_are_kept_apart() {
        let events = melody_events(TrackLength::OnePass);
        let levels: Vec<_> = events.iter().map(|event| event.level).collect();
        assert_eq!(levels, [1.0, 0.85, 0.85, 0.85, 1.0, 0.85]);
        assert_eq!(events[0].start, LEAD_IN_SECONDS);
        assert!(events[4].start + events[4].length < events[5].start);
    }

    #[test]
    fn a_short_tune_fills_a_track_and_only_its_very_last_note_is_held() {
        let events = melody_events(TrackLength::Full);
        assert_eq!(events.len(), 7 * 6);
        assert_eq!(events[6].start, LEAD_IN_SECONDS + 4.0);
        assert_eq!(events[41].length, events[5].length + FERMATA_SECONDS);
        assert_eq!(events[35].length, events[5].length);
    }
}
