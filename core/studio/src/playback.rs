//! Sounds one part's notes a block at a time, so that a long piece takes little memory.

use std::ops::Range;

use tunefinch_sound::audio::{samples_in, smooth_rise};

use crate::sampler::Tones;

/// The samples in a block, which stay in a core's cache while its notes are added up.
pub(crate) const BLOCK: usize = 1 << 13;

/// A note to play; times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NoteEvent {
    pub start: f32,
    pub length: f32,
    /// MIDI note number.
    pub key: u8,
    /// From 0 to 1.
    pub level: f32,
}

/// How a note's level rises and falls; times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Envelope {
    pub attack: f32,
    /// The time constant of the fall to the sustain level.
    pub decay: f32,
    pub sustain: f32,
    pub release: f32,
}

impl Envelope {
    /// The level of a held note at each of `samples`, or until it settles at the sustain level.
    fn until_settled(self, samples: usize) -> Vec<f32> {
        let attack = samples_in(self.attack).max(1);
        let decay = samples_in(self.decay).max(1);
        let mut levels = Vec::new();
        for age in 0..samples {
            let fall = (-(age as f32) / decay as f32).exp();
            let level = smooth_rise((age as f32 / attack as f32).min(1.0))
                * (self.sustain + (1.0 - self.sustain) * fall);
            if age >= attack && level == self.sustain {
                break;
            }
            levels.push(level);
        }
        levels
    }
}

/// Notes on a sound, of which any block can be had at any time.
pub struct Playback {
    notes: Vec<NoteEvent>,
    tones: Tones,
    /// A note's level by its age. It ends with a block at the sustain level, for all later ages.
    held: Vec<f32>,
    /// A block of ones, for a note that is held, and then its release.
    gate: Vec<f32>,
    /// For each block, the notes that sound in it, in order.
    sounding: Vec<Vec<u32>>,
    length: usize,
}

impl Playback {
    /// `tones` must have the key of every note.
    pub fn new(tones: Tones, notes: Vec<NoteEvent>, envelope: Envelope) -> Self {
        let release = samples_in(envelope.release).max(1);
        let longest = notes.iter().map(|note| samples_in(note.length)).max().unwrap_or(0);
        let mut held = envelope.until_settled(longest + release);
        held.extend([envelope.sustain; BLOCK]);
        let mut gate = vec![1.0; BLOCK];
        gate.extend((0..release).map(|age| 1.0 - smooth_rise(age as f32 / release as f32)));

        let length = notes.iter().map(|note| span(note, release).end).max().unwrap_or(0);
        let mut sounding = vec![Vec::new(); length.div_ceil(BLOCK)];
        for (note, index) in notes.iter().zip(0..) {
            let Range { start, end } = span(note, release);
            for block in &mut sounding[start / BLOCK..end.div_ceil(BLOCK)] {
                block.push(index);
            }
        }
        Self { notes, tones, held, gate, sounding, length }
    }

    /// The samples until the last note has died away.
    pub fn length(&self) -> usize {
        self.length
    }

    pub(crate) fn notes(&self) -> usize {
        self.notes.len()
    }

    /// The samples of the blocks that are not silent.
    pub(crate) fn sounding_samples(&self) -> usize {
        BLOCK * self.sounding.iter().filter(|notes| !notes.is_empty()).count()
    }

    /// Every sample at once, which is for a short part.
    pub fn samples(&self) -> Vec<f32> {
        let block = |index| self.block(index).unwrap_or_else(|| vec![0.0; BLOCK]);
        (0..self.sounding.len()).flat_map(block).take(self.length).collect()
    }

    /// A whole block's samples, or `None` if no note sounds in it.
    pub(crate) fn block(&self, index: usize) -> Option<Vec<f32>> {
        let sounding = self.sounding.get(index).filter(|notes| !notes.is_empty())?;
        let mut block = vec![0.0; BLOCK];
        for &note in sounding {
            self.add_note(&self.notes[note as usize], index * BLOCK, &mut block);
        }
        Some(block)
    }

    /// `first` is the number of the block's first sample.
    fn add_note(&self, note: &NoteEvent, first: usize, block: &mut [f32]) {
        let Range { start, end } = span(note, self.gate.len() - BLOCK);
        let length = samples_in(note.length);
        let tone = &self.tones.0[&note.key];
        let mut age = first.saturating_sub(start);
        let mut rest = &mut block[start.saturating_sub(first)..BLOCK.min(end - first)];
        // Each turn goes as far as the end of the tone's loop.
        while !rest.is_empty() {
            let tone = &tone[age % tone.len()..];
            let gate = &self.gate[(BLOCK + age).saturating_sub(length)..];
            let held = &self.held[age.min(self.held.len() - BLOCK)..];
            let (sums, later) = rest.split_at_mut(rest.len().min(tone.len()));
            for ((sum, gate), (held, tone)) in sums.iter_mut().zip(gate).zip(held.iter().zip(tone))
            {
                *sum += note.level * gate * held * tone;
            }
            age += sums.len();
            rest = later;
        }
    }
}

/// The samples in which a note sounds, with those of its `release`.
fn span(note: &NoteEvent, release: usize) -> Range<usize> {
    let start = samples_in(note.start);
    start..start + samples_in(note.length) + release
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::band::Part;

    /// One sample of one note, straight from the definition.
    fn plain_sample(note: &NoteEvent, tone: &[f32], envelope: Envelope, time: usize) -> f32 {
        let [attack, decay, release] =
            [envelope.attack, envelope.decay, envelope.release].map(|time| samples_in(time) as f32);
        if !span(note, release as usize).contains(&time) {
            return 0.0;
        }
        let age = time - samples_in(note.start);
        let held = smooth_rise((age as f32 / attack).min(1.0))
            * (envelope.sustain + (1.0 - envelope.sustain) * (-(age as f32) / decay).exp());
        let released = age.saturating_sub(samples_in(note.length));
        note.level * (1.0 - smooth_rise(released as f32 / release)) * held * tone[age % tone.len()]
    }

    #[test]
    fn blocks_have_the_same_bits_as_the_notes_added_up_sample_by_sample() {
        let tone = |length: usize| (0..length).map(|n| (n as f32).sin()).collect();
        let tones = Tones(Arc::new([(60, tone(333)), (61, tone(3 * BLOCK + 5))].into()));
        let note = |start, length, key| NoteEvent { start, length, key, level: 0.7 };
        let notes =
            [note(0.3, 9.0, 60), note(0.0, 0.0, 61), note(0.17, 2.0, 61), note(11.0, 0.1, 60)];
        for envelope in Part::ALL.map(Part::envelope) {
            let playback = Playback::new(tones.clone(), notes.to_vec(), envelope);
            assert!(playback.held.len() < samples_in(7.0), "the level never settles");
            assert_eq!(playback.block(samples_in(10.0) / BLOCK), None);
            for (time, sample) in playback.samples().into_iter().enumerate() {
                let each =
                    notes.map(|note| plain_sample(&note, &tones.0[&note.key], envelope, time));
                assert_eq!(sample, each.iter().sum::<f32>(), "at {time}");
            }
        }
    }
}
