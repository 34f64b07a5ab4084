//! The smallest pieces of ABC, which both fields and music are made of.

use winnow::ascii::digit1;
use winnow::combinator::{dispatch, empty, fail, opt};
use winnow::token::{any, one_of};
use winnow::{Parser, Result as Parsed};

/// A note's letter as it is typed.
#[derive(Clone, Copy)]
pub(super) struct Letter {
    /// C is 0 and B is 6.
    pub index: usize,
    /// Capital letters are octave 0, and small ones octave 1.
    pub octave: i32,
}

pub(super) fn number(input: &mut &str) -> Parsed<u32> {
    digit1.parse_to().parse_next(input)
}

/// Reads an accidental as a number of sharps; flats are negative.
pub(super) fn accidental(input: &mut &str) -> Parsed<i8> {
    dispatch! {any;
        '^' => opt('^').map(|double| 1 + i8::from(double.is_some())),
        '_' => opt('_').map(|double| -1 - i8::from(double.is_some())),
        '=' => empty.value(0),
        _ => fail,
    }
    .parse_next(input)
}

pub(super) fn letter(input: &mut &str) -> Parsed<Letter> {
    let c: char = one_of(('A'..='G', 'a'..='g')).parse_next(input)?;
    let from_a = usize::from(c.to_ascii_uppercase() as u8 - b'A');
    Ok(Letter { index: (from_a + 5) % 7, octave: c.is_ascii_lowercase().into() })
}

/// Passes over a character that no token starts with.
pub(super) fn skip_character(text: &str) -> &str {
    &text[text.ceil_char_boundary(1)..]
}
