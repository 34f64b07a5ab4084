//! The EA's individual: a played melody whose repeated bars change together.

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};
use tunefinch_tune::measure::Grid;
use tunefinch_tune::{Chord, Dance, Key, Tune};

use super::controls::Compass;

/// Wide enough for any tune, and safe to transpose into any key.
const PITCHES: RangeInclusive<u8> = 36..=108;

/// A tune as the EA edits it, on the sixteenth-note grid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub(super) key: Key,
    pub(super) dance: Option<Dance>,
    /// The tune sounds this many octaves from its grid, which stays where the style's habits hold.
    pub(super) octaves: i8,
    pub(super) grid: Grid,
    /// For each played bar, the first bar that it is a repeat of, or itself.
    pub(super) form: Vec<u8>,
}

impl Draft {
    /// A tune as a draft. `None` for a tune with no chords, or one off the grid.
    pub fn of(tune: &Tune) -> Option<Self> {
        let grid =
            Grid::of(tune).ok().filter(|grid| grid.bars() <= usize::from(u8::MAX))?.rounded_off();
        Some(Self::new(grid, tune.key, Dance::of(tune))).filter(Self::is_well_formed)
    }

    pub(super) fn new(grid: Grid, key: Key, dance: Option<Dance>) -> Self {
        let mut draft = Self { key, dance, octaves: 0, grid, form: Vec::new() };
        draft.find_repeats();
        draft
    }

    /// Makes equal bars repeats of one another.
    pub(super) fn find_repeats(&mut self) {
        let grid = &self.grid;
        let bars: Vec<_> = grid
            .onsets
            .chunks(grid.pulse.bar())
            .zip(grid.chords.chunks(grid.pulse.bar()))
            .collect();
        let first_like = |(onsets, chords): &(&[u8], &[Chord])| {
            bars.iter()
                .position(|first| first.0.starts_with(onsets) && first.1.starts_with(chords))
                .unwrap_or(0) as u8
        };
        self.form = bars.iter().map(first_like).collect();
    }

    pub(super) fn tune(&self) -> Tune {
        let tune = Tune { rhythm: self.dance.map(Dance::label), ..self.grid.notate(self.key) };
        tune.transposed(12 * i32::from(self.octaves)).unwrap_or(tune)
    }

    /// The grid's pitches that sound within `compass`.
    pub(super) fn allowed(&self, compass: Option<Compass>) -> RangeInclusive<u8> {
        let on_grid = |pitch: u8| {
            (i32::from(pitch) + self.key.shift_to_white() - 12 * i32::from(self.octaves))
                .clamp(1, 127) as u8
        };
        compass.map_or(PITCHES, |Compass(low, high)| on_grid(low)..=on_grid(high))
    }

    pub(super) fn pitches(&self) -> impl Iterator<Item = u8> {
        self.grid.pickup.iter().chain(&self.grid.onsets).copied().filter(|&pitch| pitch != 0)
    }

    /// Like `clone_from`, without allocating.
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.key = other.key;
        self.dance = other.dance;
        self.octaves = other.octaves;
        self.grid.clone_from(&other.grid);
        self.form.clone_from(&other.form);
    }

    pub(super) fn steps_of(&self, bar: usize) -> Range<usize> {
        let length = self.grid.pulse.bar();
        bar * length..((bar + 1) * length).min(self.grid.onsets.len())
    }

    /// The first step of each span of each bar that is not a repeat.
    pub(super) fn own_spans(&self) -> Vec<usize> {
        let own_bars = (0..self.form.len()).filter(|&bar| usize::from(self.form[bar]) == bar);
        own_bars.flat_map(|bar| self.steps_of(bar).step_by(self.grid.pulse.span())).collect()
    }

    pub(super) fn span_from(&self, start: usize) -> Range<usize> {
        start..(start + self.grid.pulse.span()).min(self.grid.onsets.len())
    }

    /// Copies a changed bar over all its repeats.
    pub(super) fn copy_to_repeats(&mut self, bar: usize) {
        let source = self.steps_of(bar);
        for other in 0..self.form.len() {
            if other != bar && self.form[other] == self.form[bar] {
                let target = self.steps_of(other);
                let shared = source.start..source.start + source.len().min(target.len());
                self.grid.onsets.copy_within(shared.clone(), target.start);
                self.grid.chords.copy_within(shared, target.start);
            }
        }
    }

    /// The tonic's pitch class on the white keys.
    pub(super) fn tonic(&self) -> u8 {
        self.key.mode.white_tonic().class()
    }

    pub(super) fn is_well_formed(&self) -> bool {
        let grid = &self.grid;
        self.form.len() == grid.bars()
            && grid.chords.len() == grid.onsets.len()
            && grid.pickup.len() < grid.pulse.bar()
            && grid.onsets.iter().any(|&pitch| pitch != 0)
            && grid.onsets.iter().all(|&pitch| pitch < 128)
    }
}
