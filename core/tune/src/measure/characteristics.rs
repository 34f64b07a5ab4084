//! The eight values of one melody. docs/tunes.md defines them.

use std::array::from_fn;
use std::ops::Index;
use std::sync::LazyLock;

use fearless_simd::{Level, Simd, dispatch};
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::themes::{RunCounter, repeated_rhythms};
use super::{Grid, Undefined};
use crate::{Chord, Tune};

const WHITE_KEYS: u16 = 0b1010_1011_0101;

/// Whether a MIDI note is on a white key.
pub fn is_white(pitch: u8) -> bool {
    WHITE_KEYS >> (pitch % 12) & 1 == 1
}

/// The thesis's eight measures of a melody.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Characteristic {
    Energetic,
    ProgressionDissonant,
    KeyDissonant,
    Rhythmic,
    RhythmicallyThematic,
    TonallyThematic,
    Range,
    Center,
}

impl Characteristic {
    /// In the thesis's order.
    pub const ALL: [Self; 8] = [
        Self::Energetic,
        Self::ProgressionDissonant,
        Self::KeyDissonant,
        Self::Rhythmic,
        Self::RhythmicallyThematic,
        Self::TonallyThematic,
        Self::Range,
        Self::Center,
    ];

    /// Its name in JSON and in `--target`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// One melody's values, in the order of [`Characteristic::ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Characteristics(pub [f64; 8]);

impl Characteristics {
    /// Fails, with the reason, for a tune that they are not defined for.
    pub fn of(tune: &Tune) -> Result<Self, Undefined> {
        Measurer::default().measure(&Grid::of(tune)?)
    }

    /// Each value with its name.
    pub fn named(self) -> impl Iterator<Item = (&'static str, f64)> {
        Characteristic::ALL.into_iter().map(Characteristic::name).zip(self.0)
    }
}

impl Index<Characteristic> for Characteristics {
    type Output = f64;

    fn index(&self, characteristic: Characteristic) -> &f64 {
        &self.0[characteristic as usize]
    }
}

/// Sets of pitch classes, a bit for each. Any byte is a valid index, so no bounds are checked.
struct ClassBits {
    of_pitch: [u16; 256],
    of_triad: [u16; 256],
}

static CLASS_BITS: LazyLock<ClassBits> = LazyLock::new(|| ClassBits {
    of_pitch: from_fn(|pitch| 1 << (pitch % 12)),
    of_triad: from_fn(|chord| Chord::from(chord as u8).triad()),
});

/// Measures melodies, reusing its buffers.
#[derive(Default)]
pub struct Measurer {
    pitches: Vec<u8>,
    /// Each note's step, and then the end.
    times: Vec<u32>,
    /// A bit for each onset of each bar.
    bars: Vec<u32>,
    runs: RunCounter,
}

impl Measurer {
    /// Fails for a grid with no chords or no notes.
    pub fn measure(&mut self, grid: &Grid) -> Result<Characteristics, Undefined> {
        if grid.chords.len() != grid.onsets.len() {
            return Err(Undefined::NoChords);
        }
        dispatch!(Level::new(), simd => self.measure_with(simd, grid)).ok_or(Undefined::NoNotes)
    }

    #[inline(always)]
    fn measure_with<S: Simd>(&mut self, simd: S, grid: &Grid) -> Option<Characteristics> {
        let (notes, clashing_steps) = self.list_notes(grid);
        let pitches = &self.pitches[..notes];
        let times = &self.times[..=notes];
        let lowest = *pitches.iter().min()?;
        let highest = *pitches.iter().max()?;
        let class_bits = &CLASS_BITS.of_pitch;

        let mut energy = 0.0;
        for (pair, span) in pitches.windows(2).zip(times.windows(2)) {
            energy += f64::from(pair[0].abs_diff(pair[1])) / f64::from(span[1] - span[0]);
        }
        // Bars are whole beats, so a step's weight needs only its place in a beat of 4 or 6.
        let doubled_weights: [u32; 12] =
            from_fn(|step| u32::from(step % 2 == 0) + u32::from(step % grid.pulse.beat() == 0));
        let mut out_of_key = 0;
        let mut doubled_weight = 0;
        let mut pitch_sum = 0;
        for (&pitch, span) in pitches.iter().zip(times.windows(2)) {
            let length = span[1] - span[0];
            out_of_key += length * u32::from(class_bits[usize::from(pitch)] & WHITE_KEYS == 0);
            doubled_weight += length * doubled_weights[span[0] as usize % 12];
            pitch_sum += length * u32::from(pitch);
        }
        let total_length = f64::from(times[notes] - times[0]);
        Some(Characteristics([
            energy / notes as f64,
            f64::from(clashing_steps - times[0]) / total_length,
            f64::from(out_of_key) / total_length,
            f64::from(doubled_weight) / 2.0 / total_length,
            f64::from(repeated_rhythms(&self.bars)) / 10.0 / self.bars.len() as f64,
            f64::from(self.runs.count(simd, pitches, grid.pulse.bar() as u8 + 1)) / notes as f64,
            f64::from(highest - lowest),
            f64::from(pitch_sum) / total_length,
        ]))
    }

    /// Counts the notes, and the steps outside their chord, with any before the first note.
    /// Onsets fall too unevenly to branch on, so every step is written and only notes are kept.
    #[inline(always)]
    fn list_notes(&mut self, grid: &Grid) -> (usize, u32) {
        let ClassBits { of_pitch: class_bits, of_triad: triads } = &*CLASS_BITS;
        let bar_steps = grid.pulse.bar();
        self.pitches.resize(grid.onsets.len() + 1, 0);
        self.times.resize(grid.onsets.len() + 1, 0);
        self.bars.clear();
        let pitches = self.pitches.as_mut_slice();
        let times = self.times.as_mut_slice();
        let mut notes = 0;
        let mut clashing_steps = 0;
        let mut sounding = 0;
        let mut time = 0;
        for (onsets, chords) in grid.onsets.chunks(bar_steps).zip(grid.chords.chunks(bar_steps)) {
            let mut bar = 0;
            for (&pitch, &chord) in onsets.iter().zip(chords) {
                let starts = pitch != 0;
                pitches[notes] = pitch;
                times[notes] = time;
                notes += usize::from(starts);
                sounding = std::hint::select_unpredictable(
                    starts,
                    class_bits[usize::from(pitch)],
                    sounding,
                );
                clashing_steps += u32::from(sounding & triads[usize::from(u8::from(chord))] == 0);
                bar = 2 * bar + u32::from(starts);
                time += 1;
            }
            self.bars.push(bar << (bar_steps - onsets.len()));
        }
        times[notes] = time;
        (notes, clashing_steps)
    }
}
