//! A tune without its notes: its dance, key and chords, and which figures come round again.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::figure::GRAIN;
use super::{Figure, Likeness, Onset, Rhythm, fits_after};
use crate::Chord;
use crate::measure::{Grid, MAX_BARS};
use crate::style::Setting;

/// The bars in one part of a tune, such as its A part.
pub const PART_BARS: usize = 8;

/// One place in the played tune.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub figure: u16,
    /// The chord at its start, with the tonic as C.
    pub chord: Chord,
    /// Any chords that come in later, each with its ticks from the slot's start.
    pub later_chords: Vec<(u8, Chord)>,
    /// The mean pitch of the two bars that it is in, in minor thirds above the tonic.
    pub height: Option<i8>,
}

/// What is settled of a figure before it is written. Whatever is `None` is left to the model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// Ticks from the start of its span, which only a pickup has.
    pub offset: u8,
    pub ticks: u8,
    pub rhythm: Option<Rhythm>,
}

/// Two figures that are alike without being the same.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub figures: [u16; 2],
    pub likeness: Likeness,
}

/// All of a tune but its notes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub setting: Setting,
    /// Its type in its book's words, if that is one of [`KINDS`](super::KINDS).
    pub kind: Option<String>,
    /// The MIDI note that pitches count from.
    pub tonic: u8,
    /// The lowest and highest pitches of the tune that it was taken from.
    pub compass: [i8; 2],
    /// Ticks before the first bar line. Each part ends this much early, so slots end there too.
    pub pickup: u8,
    pub slots: Vec<Slot>,
    /// One for each figure.
    pub shapes: Vec<Shape>,
    pub links: Vec<Link>,
}

impl Plan {
    /// The shape of the figure in `slot`.
    pub fn shape(&self, slot: &Slot) -> Shape {
        self.shapes[usize::from(slot.figure)]
    }

    /// Each slot with its ticks, counted from the start of the pickup.
    pub fn timed_slots(&self) -> impl Iterator<Item = (Range<usize>, &Slot)> {
        let mut end = 0;
        self.slots.iter().map(move |slot| {
            let start = end;
            end += usize::from(self.shape(slot).ticks);
            (start..end, slot)
        })
    }

    /// Its length, with the pickup.
    pub fn ticks(&self) -> usize {
        self.slots.iter().map(|slot| usize::from(self.shape(slot).ticks)).sum()
    }

    /// The played bars after the pickup.
    pub fn bars(&self) -> usize {
        (self.ticks() - usize::from(self.pickup)).div_ceil(self.setting.pulse.bar_ticks())
    }

    /// Where `tick` lies in its bar.
    pub fn place_in_bar(&self, tick: usize) -> usize {
        let bar = self.setting.pulse.bar_ticks();
        (tick + bar - usize::from(self.pickup)) % bar
    }

    /// The last slot in which a note is to start.
    pub fn closing_slot(&self) -> Option<&Slot> {
        let is_only_held = |rhythm: Rhythm| rhythm.is_held && rhythm.notes == 1;
        self.slots.iter().rfind(|slot| !self.shape(slot).rhythm.is_some_and(is_only_held))
    }

    /// The start of every note that `figures` play.
    pub fn onsets<'a>(&'a self, figures: &'a [Figure]) -> impl Iterator<Item = Onset> + 'a {
        self.timed_slots().flat_map(|(ticks, slot)| {
            let mut end = ticks.start;
            figures[usize::from(slot.figure)].iter().filter_map(move |note| {
                let tick = end;
                end += usize::from(note.ticks);
                Some(Onset { tick, pitch: note.pitch? })
            })
        })
    }

    /// Each chord that a slot has, with its tick, in the plan's own key.
    pub fn chords(&self) -> impl Iterator<Item = (usize, Chord)> {
        self.timed_slots().flat_map(move |(ticks, slot)| {
            let own = [(0, slot.chord)].into_iter().chain(slot.later_chords.iter().copied());
            own.map(move |(after, chord)| {
                (ticks.start + usize::from(after), chord.transposed(self.tonic.into()))
            })
        })
    }

    /// The MIDI note of `pitch`.
    pub fn midi(&self, pitch: i8) -> u8 {
        self.tonic.saturating_add_signed(pitch).clamp(1, 127)
    }

    /// The step of a [`Grid`] on which `tick` falls, unless it is in the pickup.
    pub fn step_of(&self, tick: usize) -> Option<usize> {
        let step = self.setting.pulse.step_ticks();
        Some((tick.checked_sub(self.pickup.into())? + step / 2) / step)
    }

    /// A grid with its chords and no notes.
    pub fn empty_grid(&self) -> Grid {
        let steps = self.step_of(self.ticks()).unwrap_or(0);
        let mut chords = vec![Chord::default(); steps];
        for (tick, chord) in self.chords() {
            let from = self.step_of(tick).unwrap_or(0).min(steps);
            chords[from..].fill(chord.transposed(self.setting.key.shift_to_white()));
        }
        Grid { pulse: self.setting.pulse, pickup: Vec::new(), onsets: vec![0; steps], chords }
    }

    /// Puts the notes of `figures` on a grid that [`Self::empty_grid`] gave.
    pub fn fill_grid(&self, figures: &[Figure], grid: &mut Grid) {
        let shift = self.setting.key.shift_to_white() as i8;
        grid.onsets.fill(0);
        for Onset { tick, pitch } in self.onsets(figures) {
            if let Some(onset @ 0) = self.step_of(tick).and_then(|step| grid.onsets.get_mut(step)) {
                *onset = self.midi(pitch.saturating_add(shift));
            }
        }
    }

    /// Whether its slots follow one another span by span, and all that it names is there.
    pub fn is_well_formed(&self) -> bool {
        let pulse = self.setting.pulse;
        let exists = |figure: &u16| usize::from(*figure) < self.shapes.len();
        let is_in_place = |(ticks, slot): (Range<usize>, &Slot)| {
            let offset = self.place_in_bar(ticks.start) % pulse.span_ticks();
            offset == self.shape(slot).offset.into()
                && slot.later_chords.iter().all(|&(after, _)| usize::from(after) < ticks.len())
        };
        let is_in_span = |shape: &Shape| {
            let [offset, ticks] = [shape.offset, shape.ticks].map(usize::from);
            ticks > 0
                && offset + ticks <= pulse.span_ticks()
                && offset.is_multiple_of(GRAIN)
                && ticks.is_multiple_of(GRAIN)
        };
        self.tonic < 128
            && self.tonic % 12 == self.setting.key.tonic.class()
            && usize::from(self.pickup) < pulse.bar_ticks()
            && self.shapes.iter().all(is_in_span)
            && self.slots.iter().all(|slot| exists(&slot.figure))
            && self.links.iter().all(|link| link.figures.iter().all(exists))
            && self.timed_slots().all(is_in_place)
            && self.ticks() > self.pickup.into()
            && self.bars() <= MAX_BARS
    }

    /// Whether `figure` fills `shape`, in a rhythm that can be written.
    pub fn fills(&self, shape: Shape, figure: &Figure) -> bool {
        let mut done = 0;
        let mut last = 0;
        for note in figure {
            let place = usize::from(shape.offset + done);
            let room = usize::from(shape.ticks - done);
            let may_be_held = done == 0 && usize::from(note.ticks).is_multiple_of(GRAIN);
            if note.ticks == 0
                || !fits_after(self.setting.pulse, place, room, last, note.ticks)
                || note.pitch.is_none() && !may_be_held
            {
                return false;
            }
            done += note.ticks;
            last = note.ticks;
        }
        done == shape.ticks
    }
}
