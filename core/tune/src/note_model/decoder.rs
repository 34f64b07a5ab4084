//! Takes a melody through a network: scores the notes that it has, and draws those that it lacks.
//!
//! The decoder runs no network itself. It says what to feed one, and is given the logits.

use std::ops::RangeInclusive;

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};
use tunefinch_lstm::softmax;

use super::CODING;
use super::characters::{
    HOLD, LENGTH_CHARACTERS, PITCHES, characters_of, pitch_character, pitch_of,
};
use super::cursor::Cursor;
use super::features::{INPUT, POINTERS, write_input};
use super::reading::{Direction, Reading};
use crate::melody::{Figure, LENGTHS, Note, fits_after};

const CHARACTERS: usize = PITCHES + LENGTH_CHARACTERS;

/// What the notes that are drawn must keep to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Constraints {
    /// In semitones above the tonic.
    pub pitches: RangeInclusive<i8>,
    /// Whether no note may need an accidental.
    pub in_scale: bool,
    /// The figure that ends the tune, and a bit for each pitch class above the tonic that it may
    /// end on. Its last note starts on a beat.
    pub closing: Option<(usize, u16)>,
}

/// One melody on its way through one network.
pub struct Decoder<'a> {
    /// The melody. A figure that is not whole is finished when the decoder reaches it.
    pub figures: Vec<Figure>,
    /// The place of the open slot among those that are read.
    index: usize,
    /// `None` after the last slot.
    cursor: Option<Cursor<'a>>,
    input: [u16; INPUT],
    loss: f32,
    /// A pitch that the next note to be drawn may not have.
    shunned: Option<i8>,
}

impl<'a> Decoder<'a> {
    /// Starts at the slot that is read in place `index`. All figures before it must be whole.
    pub fn new(reading: &'a Reading, index: usize, figures: Vec<Figure>) -> Self {
        let mut decoder =
            Self { figures, index, cursor: None, input: [0; INPUT], loss: 0.0, shunned: None };
        decoder.open_slot(reading);
        decoder
    }

    fn open_slot(&mut self, reading: &'a Reading) {
        self.cursor = (self.index < reading.slots.len())
            .then(|| Cursor::new(reading, self.index, &self.figures));
        if let Some(cursor) = &self.cursor {
            write_input(cursor, &mut self.input);
        }
    }

    /// Has the first note that it draws differ from the one that `figures` have in its place.
    pub fn differ_from(&mut self, figures: &[Figure]) {
        if let Some(Cursor { reading, slot, .. }) = &self.cursor {
            let given = self.figures[slot.figure].len();
            let rival = reading.direction.note(&figures[slot.figure], given);
            self.shunned = rival.and_then(|note| note.pitch);
        }
    }

    /// The place of the open slot among those that are read.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Whether it has passed the last slot.
    pub fn is_done(&self) -> bool {
        self.cursor.is_none()
    }

    /// What the network must be fed for the next note.
    pub fn input(&self) -> &[u16] {
        &self.input
    }

    /// Passes one note, given the `logits` of that input. If the note ends its slot, this returns
    /// the slot's loss in nats, which is zero for a figure that has been read before.
    pub fn step(
        &mut self,
        logits: &[f32],
        constraints: &Constraints,
        temperature: f32,
        rng: &mut impl Rng,
    ) -> Option<f32> {
        let cursor = self.cursor.as_mut()?;
        let mut note = cursor.given(&self.figures);
        if cursor.slot.is_new {
            let mut scores = [0.0; CHARACTERS + POINTERS];
            scores.copy_from_slice(logits);
            CODING.add_bonuses(&self.input, &mut scores);
            let scores = scores.first_chunk().expect("the characters come first");
            let own = *note.get_or_insert_with(|| {
                let mut chances = chances(scores, temperature);
                if let Some(pitch) = self.shunned.take() {
                    chances[pitch_character(Some(pitch))] = 0.0;
                }
                let drawn = draw_note(cursor, &chances, constraints, rng);
                let figure = &mut self.figures[cursor.slot.figure];
                match cursor.reading.direction {
                    Direction::Forward => figure.push(drawn),
                    Direction::Reversed => figure.insert(0, drawn),
                }
                drawn
            });
            let chances = chances(scores, 1.0);
            let [pitch, length] = characters_of(own);
            self.loss -= libm::logf((chances[pitch] * chances[length]).max(f32::MIN_POSITIVE));
        }
        cursor.pass(note.expect("a figure that has been read is whole"), &self.figures);
        if cursor.room() > 0 {
            write_input(cursor, &mut self.input);
            return None;
        }
        let reading = cursor.reading;
        self.index += 1;
        self.open_slot(reading);
        Some(std::mem::take(&mut self.loss))
    }
}

fn chances(scores: &[f32; CHARACTERS], temperature: f32) -> [f32; CHARACTERS] {
    let mut chances = *scores;
    let (pitches, lengths) = chances.split_at_mut(PITCHES);
    softmax(pitches, PITCHES, 1.0 / temperature);
    softmax(lengths, LENGTHS.len(), 1.0 / temperature);
    chances
}

/// The length is drawn first, since it decides whether the note opens or ends its figure.
fn draw_note(
    cursor: &Cursor<'_>,
    chances: &[f32; CHARACTERS],
    constraints: &Constraints,
    rng: &mut impl Rng,
) -> Note {
    let Cursor { reading, slot, .. } = *cursor;
    let pulse = reading.pulse;
    let room = cursor.room();
    let place = usize::from(slot.place + cursor.ticks);
    let is_forward = reading.direction == Direction::Forward;
    let opens = |ticks: u8| if is_forward { cursor.ticks == 0 } else { ticks == room };
    let ends = |ticks: u8| if is_forward { ticks == room } else { cursor.ticks == 0 };
    let closing = constraints.closing.filter(|&(figure, _)| figure == slot.figure);

    let fits = |number: usize| {
        let in_span = place % pulse.span_ticks();
        fits_after(pulse, in_span, room.into(), cursor.last_ticks, LENGTHS[number])
    };
    let is_on_beat = |ticks: u8| {
        (if is_forward { place } else { place + usize::from(ticks) }) % pulse.beat_ticks() == 0
    };
    let last_beat = (place + usize::from(room) - 1) / pulse.beat_ticks() * pulse.beat_ticks();
    let closes_well = |number: usize| match LENGTHS[number] {
        _ if closing.is_none() => true,
        ticks if ends(ticks) => is_on_beat(ticks),
        ticks => !is_forward || place + usize::from(ticks) <= last_beat,
    };
    let lengths = &chances[PITCHES..][..LENGTHS.len()];
    let number = draw(lengths, |number| fits(number) && closes_well(number), rng)
        .or_else(|| draw(lengths, fits, rng))
        .expect("a sixteenth or the next note of a triplet always fits");
    let ticks = LENGTHS[number];

    let closing = closing.filter(|_| ends(ticks));
    let may_be_held = opens(ticks) && ticks.is_multiple_of(3) && closing.is_none();
    let is_held = slot.shape.rhythm.map(|rhythm| rhythm.is_held);
    if may_be_held && is_held == Some(true) {
        return Note { pitch: None, ticks };
    }
    let is_in_range = |pitch: i8| constraints.pitches.contains(&pitch);
    let suits = |character: usize| match pitch_of(character) {
        // Unless the plan asks for it, no note is held over a bar line or into a pickup.
        None => may_be_held && is_held.is_none() && !slot.opens_bar && slot.shape.offset == 0,
        Some(pitch) => match closing {
            Some((_, classes)) => is_in_range(pitch) && classes >> pitch.rem_euclid(12) & 1 == 1,
            None => is_in_range(pitch) && (!constraints.in_scale || reading.scale.has(pitch)),
        },
    };
    let pitches = &chances[..PITCHES];
    let drawn = draw(pitches, suits, rng).or_else(|| {
        draw(pitches, |own| own != HOLD && pitch_of(own).is_some_and(is_in_range), rng)
    });
    Note { pitch: drawn.map_or(Some(*constraints.pitches.start()), pitch_of), ticks }
}

/// One of the places that `suits`, each as likely as its share of their chances.
fn draw(chances: &[f32], suits: impl Fn(usize) -> bool, rng: &mut impl Rng) -> Option<usize> {
    let mut totals = [0.0; PITCHES];
    let mut total = 0.0;
    let mut last = None;
    for (place, &chance) in chances.iter().enumerate() {
        if suits(place) {
            total += chance.max(f32::MIN_POSITIVE);
            last = Some(place);
        }
        totals[place] = total;
    }
    let ticket = rng.random::<f32>() * total;
    totals[..last?].iter().position(|&total| total > ticket).or(last)
}
