//! The EA's individual: a played melody whose repeated bars change together.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tunefinch_tune::measure::Grid;
use tunefinch_tune::{Dance, Key, Tune};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub(super) key: Key,
    pub(super) dance: Option<Dance>,
    pub(super) grid: Grid,
    /// For each played bar, the first bar that it is a repeat of, or itself.
    pub(super) form: Vec<u8>,
}

impl Draft {
    /// A tune with chords, whose equal bars become repeats of one another.
    pub fn of(tune: &Tune) -> Option<Self> {
        let grid =
            Grid::of(tune).ok().filter(|grid| grid.bars() <= usize::from(u8::MAX))?.rounded_off();
        let bars: Vec<_> = grid
            .onsets
            .chunks(grid.pulse.bar())
            .zip(grid.chords.chunks(grid.pulse.bar()))
            .collect();
        let first_like = |(onsets, chords): &(&[u8], &[_])| {
            bars.iter()
                .position(|first| first.0.starts_with(onsets) && first.1.starts_with(chords))
                .unwrap_or(0) as u8
        };
        let form = bars.iter().map(first_like).collect();
        Some(Self { key: tune.key, dance: Dance::of(tune), form, grid })
            .filter(Self::is_well_formed)
    }

    pub(super) fn tune(&self) -> Tune {
        Tune { rhythm: self.dance.map(Dance::label), ..self.grid.notate(self.key) }
    }

    /// Like `clone_from`, without allocating.
    pub(super) fn copy_from(&mut self, other: &Self) {
        (self.key, self.dance) = (other.key, other.dance);
        self.grid.clone_from(&other.grid);
        self.form.clone_from(&other.form);
    }

    pub(super) fn steps_of(&self, bar: usize) -> Range<usize> {
        let length = self.grid.pulse.bar();
        bar * length..((bar + 1) * length).min(self.grid.onsets.len())
    }

    /// Copies a changed bar over all its repeats.
    pub(super) fn echo(&mut self, bar: usize) {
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
            && grid.onsets.first().is_some_and(|&pitch| pitch != 0)
            && grid.onsets.iter().all(|&pitch| pitch < 128)
    }
}
