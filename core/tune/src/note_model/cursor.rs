//! A place in a reading, with what has been heard up to it.

use tunefinch_lstm::IGNORED;

use super::characters::characters_of;
use super::features::{INPUT, write_input};
use super::reading::{ReadSlot, Reading, SOURCES, Source};
use crate::melody::{Figure, Note};

/// The note that stood at a source's place.
#[derive(Clone, Copy)]
pub(super) struct Earlier {
    pub note: Note,
    /// The steps of the scale by which it was reached.
    pub steps: Option<i8>,
}

/// How one source has matched so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Echo {
    /// `None` if no note starts at its place.
    pub earlier: Option<Earlier>,
    /// The notes running that have had its pitch, and that have been reached by its step.
    pub same_pitches: u8,
    pub same_steps: u8,
}

/// The place just before one note.
pub(super) struct Cursor<'a> {
    pub reading: &'a Reading,
    pub slot: &'a ReadSlot,
    /// The slot's notes so far, in the order of reading, and their ticks.
    pub heard: Figure,
    pub ticks: u8,
    /// The last pitch, and the one before it.
    pub before: [Option<i8>; 2],
    pub last_ticks: u8,
    /// The pitch that the slot must lead into, if that is known.
    pub goal: Option<i8>,
    pub echoes: [Echo; SOURCES],
}

impl Reading {
    /// The notes before `slot`, the latest first.
    fn notes_before<'a>(
        &'a self,
        slot: usize,
        figures: &'a [Figure],
    ) -> impl Iterator<Item = Note> {
        self.order[..slot].iter().rev().flat_map(move |&figure| {
            let figure = &figures[figure];
            (0..figure.len()).rev().filter_map(move |index| self.direction.note(figure, index))
        })
    }

    /// The note that starts `ticks` after `source`, if one does.
    fn earlier(&self, source: Source, ticks: u8, figures: &[Figure]) -> Option<Earlier> {
        let figure = &figures[self.order[source.slot]];
        let mut left = source.skipped + ticks;
        let mut before = None;
        let mut index = 0;
        while left > 0 {
            let note = self.direction.note(figure, index)?;
            left = left.checked_sub(note.ticks)?;
            before = note.pitch.or(before);
            index += 1;
        }
        let note = self.direction.note(figure, index)?;
        let before = before.or_else(|| self.pitch_before(source.slot, figures));
        let steps = note.pitch.zip(before).map(|(to, from)| self.steps_between(from, to));
        Some(Earlier { note, steps })
    }

    fn pitch_before(&self, slot: usize, figures: &[Figure]) -> Option<i8> {
        self.notes_before(slot, figures).find_map(|note| note.pitch)
    }

    fn steps_between(&self, from: i8, to: i8) -> i8 {
        self.scale.step(to).saturating_sub(self.scale.step(from))
    }
}

impl<'a> Cursor<'a> {
    /// At the start of the slot that is read in place `index`. All earlier figures must be whole.
    pub fn new(reading: &'a Reading, index: usize, figures: &[Figure]) -> Self {
        let slot = &reading.slots[index];
        let mut pitches = reading.notes_before(slot.slot, figures).filter_map(|note| note.pitch);
        let before = [pitches.next(), pitches.next()];
        let figure_before = |slot: usize| slot.checked_sub(1).map(|slot| reading.order[slot]);
        let echo = |source: Option<Source>| {
            let Some(source) = source else { return Echo::default() };
            let same_pitches = if figure_before(source.slot) == figure_before(slot.slot) {
                2
            } else {
                u8::from(reading.pitch_before(source.slot, figures) == before[0])
            };
            Echo { earlier: reading.earlier(source, 0, figures), same_pitches, same_steps: 0 }
        };
        let first_note = |figure: usize| reading.direction.note(&figures[figure], 0);
        Self {
            reading,
            slot,
            heard: Figure::new(),
            ticks: 0,
            before,
            last_ticks: reading
                .notes_before(slot.slot, figures)
                .next()
                .map_or(0, |last| last.ticks),
            goal: slot.leads_to.and_then(first_note).and_then(|note| note.pitch),
            echoes: slot.sources.map(echo),
        }
    }

    /// The ticks that are left in the slot.
    pub fn room(&self) -> u8 {
        self.slot.shape.ticks - self.ticks
    }

    /// The next note, if its figure has it already.
    pub fn given(&self, figures: &[Figure]) -> Option<Note> {
        self.reading.direction.note(&figures[self.slot.figure], self.heard.len())
    }

    /// Moves past `note`.
    pub fn pass(&mut self, note: Note, figures: &[Figure]) {
        let reading = self.reading;
        let steps =
            self.before[0].zip(note.pitch).map(|(from, to)| reading.steps_between(from, to));
        self.heard.push(note);
        self.ticks += note.ticks;
        self.last_ticks = note.ticks;
        if note.pitch.is_some() {
            self.before = [note.pitch, self.before[0]];
        }
        if self.room() == 0 {
            return;
        }
        for (echo, source) in self.echoes.iter_mut().zip(self.slot.sources) {
            let is_same = echo.earlier.is_some_and(|earlier| earlier.note.pitch == note.pitch);
            let is_parallel = echo.earlier.is_some_and(|earlier| earlier.steps == steps);
            *echo = Echo {
                earlier: source.and_then(|source| reading.earlier(source, self.ticks, figures)),
                same_pitches: if is_same { echo.same_pitches + 1 } else { 0 },
                same_steps: if is_parallel { echo.same_steps + 1 } else { 0 },
            };
        }
    }
}

/// Steps to learn from, as [`CODING`](super::CODING) lays them out.
#[derive(Default)]
pub struct Examples {
    pub inputs: Vec<u16>,
    pub targets: Vec<u16>,
}

impl Examples {
    /// A step that parts this melody from any before it, and then one for each note that is read.
    pub fn of(reading: &Reading, figures: &[Figure]) -> Self {
        let mut inputs = vec![IGNORED; INPUT];
        let mut targets = vec![IGNORED; 2];
        for index in 0..reading.slots.len() {
            let mut cursor = Cursor::new(reading, index, figures);
            while let Some(note) = cursor.given(figures) {
                let mut input = [0; INPUT];
                write_input(&cursor, &mut input);
                inputs.extend(input);
                let own = characters_of(note).map(|character| character as u16);
                targets.extend(if cursor.slot.is_new { own } else { [IGNORED; 2] });
                cursor.pass(note, figures);
            }
        }
        Self { inputs, targets }
    }
}
