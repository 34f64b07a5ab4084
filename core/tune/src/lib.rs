//! Folk tunes: the model, ABC in and out, MIDI, characteristics and styles.

pub mod abc;
pub mod accompaniment;
mod called_off;
pub mod chord_insertion;
pub mod corpus;
pub mod measure;
pub mod melody;
pub mod midi;
pub mod midi_notes;
mod model;
pub mod note_model;
pub mod style;

pub use called_off::CalledOff;
pub use model::{
    BarLine, Beats, Chord, ChordSymbol, Dance, Element, Key, Meter, Mode, NotAMeter, NoteName,
    Passes, Performance, Pitch, PlayedNote, Quality, TooLong, Tune, UnknownDance,
};
