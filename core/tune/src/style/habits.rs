//! A book's habits of chord, rhythm and pitch, which new material is drawn from.

use rand::Rng;

use super::counts::{Context, Counts};
use crate::measure::{Grid, Pulse};
use crate::{Chord, Mode};

const PHRASE_BARS: usize = 8;
const NOTHING: u16 = u16::MAX;

/// Counts of a corpus's chords, rhythms and pitches in context, which the EA draws from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Habits {
    pub chords: Counts,
    pub rhythms: Counts,
    pub pitches: Counts,
}

/// Where a span (see [`Pulse::span`]) stands, and what led up to it.
#[derive(Clone, Copy)]
pub struct SpanSetting<'a> {
    pub grid: &'a Grid,
    pub mode: Mode,
    /// The span's first step. Only earlier steps of the grid are read.
    pub step: usize,
}

/// Where a note stands, and what led up to it.
#[derive(Clone, Copy)]
pub struct NoteSetting {
    pub chord: Chord,
    pub on_beat: bool,
    /// The last pitch and the one before it, or 0.
    pub before: [u8; 2],
}

/// A bit for each onset; the first step is the lowest.
fn rhythm_of(onsets: &[u8]) -> u16 {
    onsets.iter().rev().fold(0, |bits, &onset| 2 * bits + u16::from(onset != 0))
}

impl SpanSetting<'_> {
    fn pulse(&self) -> Pulse {
        self.grid.pulse
    }

    /// Meters that divide alike share their habits.
    fn shape(&self) -> u16 {
        (self.pulse().bar() * 16 + self.pulse().span()) as u16
    }

    fn place(&self) -> u16 {
        (self.step % (PHRASE_BARS * self.pulse().bar())) as u16
    }

    fn spans_back(&self, spans: usize) -> Option<usize> {
        self.step.checked_sub(spans * self.pulse().span())
    }

    fn chord_contexts(&self) -> [Context; 4] {
        let [last, before] = [1, 2].map(|spans| {
            self.spans_back(spans).map_or(NOTHING, |step| u8::from(self.grid.chords[step]).into())
        });
        let mode = self.mode as u16;
        let bar = self.pulse().bar() as u16;
        let place = 2 * (self.place() / bar) + u16::from(!self.place().is_multiple_of(bar));
        [
            [mode, place, last, before],
            [mode, place, last, 0],
            [mode, place % 2, last, 0],
            [mode, 0, 0, 0],
        ]
    }

    fn rhythm_contexts(&self) -> [Context; 4] {
        let span = self.pulse().span();
        let [last, before] = [1, 2].map(|spans| {
            self.spans_back(spans)
                .map_or(NOTHING, |step| rhythm_of(&self.grid.onsets[step..step + span]))
        });
        let shape = self.shape();
        let place = self.place();
        [
            [shape, place, last, before],
            [shape, place, last, 0],
            [shape, place, 0, 0],
            [span as u16, 0, 0, 0],
        ]
    }
}

impl NoteSetting {
    fn contexts(self) -> [Context; 4] {
        let [last, before] = self.before.map(u16::from);
        let chord = self.chord.triad();
        let on_beat = self.on_beat.into();
        [[last, chord, on_beat, before], [last, chord, on_beat, 0], [last, 0, 0, 0], [0; 4]]
    }

    /// The setting of a note at `step`, given the notes before it.
    pub fn at(grid: &Grid, step: usize) -> Self {
        let mut earlier = grid.onsets[..step]
            .iter()
            .rev()
            .chain(grid.pickup.iter().rev())
            .copied()
            .filter(|&pitch| pitch != 0);
        let before = [(); 2].map(|()| earlier.next().unwrap_or(0));
        Self { chord: grid.chords[step], on_beat: step.is_multiple_of(grid.pulse.beat()), before }
    }
}

impl Habits {
    /// `grid` must have chords.
    pub(super) fn observe(&mut self, grid: &Grid, mode: Mode) {
        let span = grid.pulse.span();
        for (index, onsets) in grid.onsets.chunks(span).enumerate() {
            let setting = SpanSetting { grid, mode, step: index * span };
            self.chords
                .observe(&setting.chord_contexts(), u8::from(grid.chords[setting.step]).into());
            self.rhythms.observe(&setting.rhythm_contexts(), rhythm_of(onsets));
        }
        for (step, &pitch) in grid.onsets.iter().enumerate().filter(|&(_, &pitch)| pitch != 0) {
            self.pitches.observe(&NoteSetting::at(grid, step).contexts(), pitch.into());
        }
    }

    /// `None` if the book has no tune in the mode.
    pub fn draw_chord(&self, setting: SpanSetting<'_>, rng: &mut impl Rng) -> Option<Chord> {
        self.chords.draw(&setting.chord_contexts(), rng).map(|chord| Chord::from(chord as u8))
    }

    /// A bit for each onset of the span, the first step lowest.
    pub fn draw_rhythm(&self, setting: SpanSetting<'_>, rng: &mut impl Rng) -> u16 {
        self.rhythms.draw(&setting.rhythm_contexts(), rng).unwrap_or(1)
    }

    /// How unexpected the pitches are, in nats a note, over the bars that `counts`.
    pub fn surprise(&self, grid: &Grid, counts: impl Fn(usize) -> bool) -> f64 {
        let notes = grid
            .onsets
            .iter()
            .enumerate()
            .filter(|&(step, &pitch)| pitch != 0 && counts(step / grid.pulse.bar()));
        let surprises = notes.map(|(step, &pitch)| {
            -libm::log(
                self.pitches
                    .chance(&NoteSetting::at(grid, step).contexts(), pitch.into())
                    .max(1e-9),
            )
        });
        let (sum, count) =
            surprises.fold((0.0, 0), |(sum, count), surprise| (sum + surprise, count + 1));
        sum / f64::from(count.max(1))
    }

    /// A MIDI note, as often as the corpus has it in the nearest like setting.
    pub fn draw_pitch(&self, setting: NoteSetting, rng: &mut impl Rng) -> u8 {
        self.pitches.draw(&setting.contexts(), rng).map_or(72, |pitch| pitch.clamp(1, 127) as u8)
    }
}
