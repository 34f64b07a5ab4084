//! What a network is told before each note, as symbols and pointers.
//!
//! Each feature has a run of symbols of its own, in the order that they are written here. Stored
//! weights depend on that order.

use tunefinch_lstm::IGNORED;

use super::characters::{PITCHES, length_number, pitch_character};
use super::cursor::Cursor;
use super::reading::{SOURCES, SlotContext};
use crate::Chord;
use crate::melody::{KINDS, LENGTHS, Likeness, PART_BARS, Texture};

/// How many books the networks can tell apart.
pub const BOOKS: usize = 8;

const SLOT_FEATURES: usize = 19;
pub const PER_STEP: usize = SLOT_FEATURES + 12 + 3 * SOURCES;
pub const SYMBOLS: usize = 1547;
pub const POINTERS: usize = 23 + 3 * SOURCES;
pub const INPUT: usize = PER_STEP + POINTERS;

/// The meters that have symbols of their own.
const METERS: [(u32, u32); 12] = [
    (4, 4),
    (2, 2),
    (2, 4),
    (3, 4),
    (6, 8),
    (9, 8),
    (12, 8),
    (3, 2),
    (3, 8),
    (6, 4),
    (5, 4),
    (7, 8),
];
/// More notes than this in a slot count as this many.
const MOST_NOTES: usize = 8;

/// The symbols that hold for a whole slot, and the number of the first symbol after theirs.
pub struct SlotSymbols([u16; SLOT_FEATURES], u16);

struct SymbolWriter<'a> {
    places: std::slice::IterMut<'a, u16>,
    first: usize,
}

impl SymbolWriter<'_> {
    /// Writes a feature that has `count` values. A larger value counts as the last.
    fn put(&mut self, value: usize, count: usize) {
        let place = self.places.next().expect("there is a place for each feature");
        *place = (self.first + value.min(count - 1)) as u16;
        self.first += count;
    }

    fn put_optional(&mut self, value: Option<usize>, count: usize) {
        self.put(value.map_or(0, |value| value + 1), count + 1);
    }

    /// A value further than `most` from zero counts as that far.
    fn put_signed(&mut self, value: Option<i32>, most: i32) {
        let number = value.map(|value| (value.clamp(-most, most) + most) as usize);
        self.put_optional(number, 2 * most as usize + 1);
    }

    fn put_pitch(&mut self, pitch: Option<i8>) {
        self.put(pitch_character(pitch), PITCHES);
    }
}

pub fn slot_symbols(context: &SlotContext<'_>) -> SlotSymbols {
    let SlotContext { plan, slots, index, start, .. } = *context;
    let pulse = plan.setting.pulse;
    let slot = slots[index];
    let shape = plan.shape(slot);
    let mut symbols = [0; SLOT_FEATURES];
    let mut out = SymbolWriter { places: symbols.iter_mut(), first: 0 };

    out.put(context.book.into(), BOOKS);
    let kind = plan.kind.as_deref().and_then(|kind| KINDS.iter().position(|&own| own == kind));
    out.put_optional(kind, KINDS.len());
    out.put_optional(METERS.iter().position(|&own| own == pulse.meter().into()), METERS.len());
    out.put(plan.setting.key.mode as usize, 7);
    out.put(usual_tonic(plan.tonic) - LOWEST_TONIC, TONICS);

    // The pickup is in the last bar of a part before the first.
    let bar =
        (start + PART_BARS * pulse.bar_ticks() - usize::from(plan.pickup)) / pulse.bar_ticks();
    let span = plan.place_in_bar(start) / pulse.span_ticks();
    out.put(bar % PART_BARS * 4 + span.min(3), PART_BARS * 4);
    out.put(bar / PART_BARS, 7);
    let bars_left = plan.bars() + PART_BARS - bar;
    out.put((2 * bars_left - 1).ilog2() as usize, 7);
    out.put(
        usize::from(shape.offset > 0)
            + 2 * usize::from(usize::from(shape.ticks) < pulse.span_ticks()),
        4,
    );

    for at in [index.checked_sub(1), Some(index), Some(index + 1), Some(index + 2)] {
        let chord = at.and_then(|at| slots.get(at)).map(|slot| u8::from(slot.chord).into());
        out.put_optional(chord, Chord::COUNT.into());
    }

    let role = match context.likeness {
        _ if !context.is_new => 0,
        _ if shape.rhythm.is_none() => 1,
        None => 2,
        Some(likeness) => 3 + likeness as usize,
    };
    out.put(role, 3 + Likeness::ALL.len());
    let hearings = slots.iter().filter(|other| other.figure == slot.figure).count();
    let next = context.is_next_new.map_or(0, |is_new| 1 + usize::from(is_new));
    out.put(3 * hearings.ilog2() as usize + next, 12);

    let later = slots.get(index + pulse.bar() / pulse.span()).and_then(|slot| slot.height);
    for height in [slot.height, later] {
        out.put_signed(height.map(|height| i32::from(height) - 2), 5);
    }
    let rhythm = shape.rhythm.map(|own| 2 * own.texture as usize + usize::from(own.is_held));
    out.put_optional(rhythm, 2 * Texture::ALL.len());
    debug_assert_eq!(out.places.len(), 0);
    let first = out.first as u16;
    SlotSymbols(symbols, first)
}

const LOWEST_TONIC: usize = 55;
const TONICS: usize = 24;

/// A tune far from the fiddle's compass is taken to be in the nearest octave of it.
fn usual_tonic(tonic: u8) -> usize {
    let tonic = usize::from(tonic);
    let within = tonic.clamp(LOWEST_TONIC, LOWEST_TONIC + TONICS - 1);
    if tonic < within {
        within + (tonic + 120 - within) % 12
    } else {
        within - (within + 120 - tonic) % 12
    }
}

pub fn write_input(cursor: &Cursor<'_>, input: &mut [u16; INPUT]) {
    let (symbols, pointers) = input.split_at_mut(PER_STEP);
    write_symbols(cursor, symbols);
    write_pointers(cursor, pointers);
}

/// The notes that the plan still has for the slot, if it says.
fn notes_left(cursor: &Cursor<'_>) -> Option<usize> {
    let notes = cursor.slot.shape.rhythm?.notes;
    Some(usize::from(notes).saturating_sub(cursor.heard.len()))
}

fn write_symbols(cursor: &Cursor<'_>, symbols: &mut [u16]) {
    let Cursor { reading, slot, before: [last, second_last], goal, .. } = *cursor;
    let SlotSymbols(fixed, first) = &slot.symbols;
    symbols[..SLOT_FEATURES].copy_from_slice(fixed);
    let places = symbols[SLOT_FEATURES..].iter_mut();
    let mut out = SymbolWriter { places, first: usize::from(*first) };
    let rise = |from: Option<i8>, to: Option<i8>| Some(i32::from(to?) - i32::from(from?));

    let place = usize::from(slot.place + cursor.ticks);
    out.put(place, 72);
    out.put(if reading.pulse.meter().is_compound() { place % 18 } else { 18 + place % 24 }, 42);
    let notes = notes_left(cursor).map_or(0, |notes| 1 + notes.min(MOST_NOTES));
    let room = usize::from(cursor.room()).div_ceil(3) - 1;
    out.put(room * (MOST_NOTES + 2) + notes, 12 * (MOST_NOTES + 2));

    out.put_pitch(last);
    out.put_pitch(second_last);
    out.put_signed(rise(second_last, last), 12);
    out.put_optional(length_number(cursor.last_ticks), LENGTHS.len());
    let over_root = last.map(|last| (i32::from(last) - i32::from(slot.chord_root)).rem_euclid(12));
    out.put_optional(over_root.map(|semitones| semitones as usize), 12);
    // The fiddle's compass lies around the B above middle C.
    let over_b = usual_tonic(reading.tonic) as i32 - 71;
    out.put_signed(last.map(|last| i32::from(last) + over_b), 18);
    out.put_signed(rise(slot.height.map(|height| height.saturating_mul(3)), last), 12);
    out.put_pitch(goal);
    out.put_signed(rise(last, goal), 12);

    for echo in &cursor.echoes {
        out.put_pitch(echo.earlier.and_then(|earlier| earlier.note.pitch));
        out.put_signed(echo.earlier.and_then(|earlier| earlier.steps).map(i32::from), 7);
        let matched =
            3 * usize::from(echo.same_pitches.min(4)) + usize::from(echo.same_steps.min(2));
        out.put(2 * matched + usize::from(echo.earlier.is_some()), 30);
    }
    debug_assert_eq!((out.places.len(), out.first), (0, SYMBOLS));
}

fn write_pointers(cursor: &Cursor<'_>, pointers: &mut [u16]) {
    let Cursor { reading, before: [last, second_last], goal, .. } = *cursor;
    let mut places = pointers.iter_mut();
    let mut point = |character: Option<usize>| {
        *places.next().expect("there is a place for each pointer") =
            character.map_or(IGNORED, |character| character as u16);
    };
    let pitch = |pitch: Option<i8>| pitch.map(|pitch| pitch_character(Some(pitch)));
    let moved = |from: Option<i8>, steps: i8| pitch(Some(reading.scale.moved(from?, steps)));
    let length = |ticks: u8| Some(PITCHES + length_number(ticks)?);

    for steps in -7..=7 {
        point(if steps == 0 { pitch(last) } else { moved(last, steps) });
    }
    point(pitch(second_last));
    point(pitch(cursor.heard.first().and_then(|note| note.pitch)));
    for steps in -1..=1 {
        point(moved(goal, steps));
    }
    point(length(cursor.last_ticks));
    point(length(cursor.room()));
    point(notes_left(cursor).and_then(|notes| length(cursor.room().checked_div(notes as u8)?)));
    for echo in &cursor.echoes {
        point(echo.earlier.map(|earlier| pitch_character(earlier.note.pitch)));
        point(echo.earlier.and_then(|earlier| moved(last, earlier.steps?)));
        point(echo.earlier.and_then(|earlier| length(earlier.note.ticks)));
    }
    debug_assert_eq!(places.len(), 0);
}
