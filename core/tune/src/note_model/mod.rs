//! The two networks that read a melody note by note, one forwards and one backwards.
//!
//! For each note, a network predicts two characters: one for its pitch and one for its length. It
//! is told where the note stands, what the plan has there and just ahead, and which notes stood in
//! its place in earlier bars. Of a passage that is heard again it reads only the end.

mod characters;
mod cursor;
mod decoder;
mod features;
mod reading;

use tunefinch_lstm::{Coding, Quantised};

pub use characters::character_names;
pub use cursor::Examples;
pub use decoder::{Constraints, Decoder};
pub use features::BOOKS;
pub use reading::{Direction, Reading};

/// What either network reads and predicts. Stored weights depend on every detail of it.
pub const CODING: Coding = Coding::Features {
    symbols: features::SYMBOLS,
    per_step: features::PER_STEP,
    heads: &[characters::PITCHES, characters::LENGTH_CHARACTERS],
    pointers: features::POINTERS,
};

/// A style's two networks.
#[derive(Clone, Debug, PartialEq)]
pub struct NoteModels {
    pub forward: Quantised,
    pub reversed: Quantised,
    /// Which of the books that they were trained on they are told to write in, below [`BOOKS`].
    pub book: u8,
    /// Their mean loss on held-out tunes, in nats a character.
    pub validation_loss: Option<f64>,
}
