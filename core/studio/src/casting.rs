//! Chooses a varied set of sounds that can carry each part in tune.
//!
//! A profile has no network, so the caller fetches and auditions each batch that is proposed.

use std::ops::Range;

use tunefinch_evolve::EntryId;
use tunefinch_evolve::novelty::{Picker, Profile, Sound};
use tunefinch_sound::analysis::Descriptors;
use tunefinch_sound::audio::Take;

use crate::audition::Audition;
use crate::band::Part;
use crate::error::StudioError;
use crate::picking::propose;
use crate::sampler::Sampler;

const AUDITIONS_AT_ONCE: usize = 32;

/// A sound that holds a clear pitch, with the take that it is played from.
pub struct CastSound {
    pub sound: Sound,
    pub take: Take,
    pitch_hz: f32,
}

impl CastSound {
    /// `None` unless the sound would loop smoothly on an unmistakable pitch.
    fn of(audition: Audition) -> Option<Self> {
        let steadiness = audition.steadiness?;
        let pitch_hz = steadiness.pitch_hz?;
        if !steadiness.is_periodic() || !has_clear_octave(&steadiness.descriptors, pitch_hz) {
            return None;
        }
        Some(Self { sound: audition.sound, take: audition.take, pitch_hz })
    }

    /// Its id in the archive.
    pub fn id(&self) -> EntryId {
        self.sound.profile.id
    }

    /// Plays it at any key.
    pub fn sampler(&self) -> Sampler<'_> {
        Sampler::new(self.take.samples(), self.pitch_hz)
    }
}

/// What a part asks of a sound.
struct Needs {
    /// The sound's own pitch must be near enough to where the part plays.
    pitch_hz: Range<f32>,
    /// In multiples of that pitch.
    brightness: Range<f32>,
}

/// Whether a sound's pitch and brightness fit a part.
pub fn suits(part: Part, profile: &Profile) -> bool {
    let needs = match part {
        Part::Melody => Needs { pitch_hz: 130.0..1400.0, brightness: 1.4..6.0 },
        Part::Chords => Needs { pitch_hz: 80.0..900.0, brightness: 1.1..4.0 },
        Part::Bass => Needs { pitch_hz: 40.0..400.0, brightness: 1.4..7.0 },
    };
    profile.pitch_hz.is_some_and(|pitch_hz| {
        needs.pitch_hz.contains(&pitch_hz)
            && needs.brightness.contains(&(profile.descriptors.brightness_hz / pitch_hz))
            && has_clear_octave(&profile.descriptors, pitch_hz)
    })
}

/// The fundamental must be the strongest partial, so that no ear can mistake the octave.
fn has_clear_octave(descriptors: &Descriptors, pitch_hz: f32) -> bool {
    descriptors.peak_hz < 1.5 * pitch_hz
}

/// A part, and how many sounds it should have.
#[derive(Clone, Copy, Debug)]
pub struct Quota {
    part: Part,
    sounds: usize,
}

/// A cast in the making. No sound plays two parts.
pub struct Casting {
    tracks: usize,
    by_part: [Vec<CastSound>; 3],
}

impl Casting {
    /// Aims at a sound of its own for each part of each track.
    pub fn new(tracks: usize) -> Self {
        Self { tracks, by_part: Default::default() }
    }

    /// Whether that aim has been met.
    pub fn is_full(&self) -> bool {
        self.by_part.iter().all(|sounds| sounds.len() == self.tracks)
    }

    /// The searches to make, in order. Each part gets one sound before any gets more.
    pub fn quotas(&self) -> Vec<Quota> {
        let quotas = |sounds| Part::ALL.map(|part| Quota { part, sounds });
        [quotas(1), quotas(self.tracks)].concat()
    }

    /// Starts to fill a quota from those of `profiles` that suit its part and have no part yet.
    pub fn search(&mut self, quota: Quota, profiles: &[Profile]) -> PartSearch<'_> {
        let is_free = |id| self.by_part.iter().flatten().all(|cast| cast.id() != id);
        let candidates: Vec<Profile> = profiles
            .iter()
            .filter(|profile| suits(quota.part, profile) && is_free(profile.id))
            .cloned()
            .collect();
        PartSearch {
            picker: Picker::new(&candidates),
            candidates,
            wanted: quota.sounds,
            cast: &mut self.by_part[quota.part as usize],
        }
    }

    /// Fails if a part has no sound at all.
    pub fn finish(self) -> Result<Cast, StudioError> {
        if self.by_part.iter().any(Vec::is_empty) {
            return Err(StudioError::PartNotCast);
        }
        Ok(Cast(self.by_part))
    }
}

/// The filling of one [`Quota`], a batch at a time.
pub struct PartSearch<'a> {
    candidates: Vec<Profile>,
    picker: Picker,
    wanted: usize,
    cast: &'a mut Vec<CastSound>,
}

impl PartSearch<'_> {
    /// The sounds to audition next; `None` once the quota is filled, or all have been tried.
    pub fn next_batch(&mut self) -> Option<Vec<EntryId>> {
        if self.cast.len() >= self.wanted {
            return None;
        }
        propose(&mut self.picker, &self.candidates, AUDITIONS_AT_ONCE)
    }

    /// Casts those of a batch that hold their pitch, up to the quota.
    pub fn keep(&mut self, auditions: Vec<Audition>) {
        let missing = self.wanted.saturating_sub(self.cast.len());
        for able in auditions.into_iter().filter_map(CastSound::of).take(missing) {
            self.picker.keep(&able.sound.profile);
            self.cast.push(able);
        }
    }
}

/// One or more sounds for every part.
pub struct Cast([Vec<CastSound>; 3]);

impl Cast {
    /// The sound for a part of a track, counted from 0. A part with too few uses them by turns.
    pub fn sound(&self, track: usize, part: Part) -> &CastSound {
        let sounds = &self.0[part as usize];
        &sounds[track % sounds.len()]
    }
}
