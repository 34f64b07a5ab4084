//! Splits a line of music into tokens.

use std::ops::Range;

use winnow::combinator::{
    alt, delimited, dispatch, fail, opt, peek, preceded, repeat, separated, terminated,
};
use winnow::error::ContextError;
use winnow::token::{any, one_of, take_till, take_while};
use winnow::{Parser, Result as Parsed};

use super::lengths::Multiplier;
use super::syntax::{accidental, letter, number, skip_character};
use crate::Passes;

/// Word processors curl the quotes that people type.
const QUOTES: [char; 3] = ['"', '“', '”'];
const MAX_CHORD_NOTES: usize = 32;
/// Ornaments and spaces in a row, between the notes of a chord.
const MAX_CHORD_FILLER: usize = 16;
/// Each bracket or quotation mark that is never closed has the rest of its line searched.
const MAX_UNCLOSED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct WrittenNote {
    pub accidental: Option<i8>,
    /// C is 0 and B is 6.
    pub letter: usize,
    /// Capital letters are octave 0, which starts at middle C.
    pub octave: i32,
    pub length: Multiplier,
    /// Only inside a chord; elsewhere a tie is a token of its own.
    pub tied: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Note(WrittenNote),
    /// Notes sounded together, and the length after the bracket.
    Stack(Vec<WrittenNote>, Multiplier),
    Rest(Multiplier),
    RestBars(u32),
    Tie,
    /// A run of `>`, or of `<` if the first note is the shorter.
    Broken {
        signs: u32,
        first_longer: bool,
    },
    Tuplet {
        notes: u32,
        in_time_of: Option<u32>,
        covers: Option<u32>,
    },
    /// The colons on each side, whether the line is double or thick, and an ending that it opens.
    Bar {
        closing: u8,
        opening: u8,
        double: bool,
        ending: Option<Passes>,
    },
    Ending(Passes),
    Quoted(&'a str),
    Field(char, &'a str),
    /// `&`: the rest of the bar belongs to another voice.
    Overlay,
    /// A letter that the standard leaves to be defined as a decoration.
    Unassigned,
    /// Spaces, slurs, decorations and grace notes.
    Silent,
}

/// The tokens of a line, each with its place. `None` stands for text that is no token.
pub(super) struct Tokens<'a> {
    line: &'a str,
    rest: &'a str,
    unclosed: usize,
}

impl<'a> Tokens<'a> {
    pub fn of(line: &'a str) -> Self {
        Self { line, rest: line, unclosed: 0 }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = (Range<usize>, Option<Token<'a>>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let before = self.rest;
        if before.is_empty() {
            return None;
        }
        let found = token(&mut self.rest).ok();
        if found.is_none() {
            if before.starts_with(['[', '{', '+']) || before.starts_with(QUOTES) {
                self.unclosed += 1;
            }
            self.rest = if self.unclosed > MAX_UNCLOSED { "" } else { skip_character(before) };
        }
        Some((self.line.len() - before.len()..self.line.len() - self.rest.len(), found))
    }
}

fn token<'a>(input: &mut &'a str) -> Parsed<Token<'a>> {
    dispatch! {peek(any);
        'A'..='G' | 'a'..='g' => note.map(Token::Note),
        '^' | '_' | '=' => note.map(Token::Note),
        'z' | 'x' => preceded(any, multiplier).map(Token::Rest),
        'Z' | 'X' => preceded(any, opt(number)).map(|bars| Token::RestBars(bars.unwrap_or(1))),
        '|' | ':' => bar,
        '[' => bracketed,
        '"' | '“' | '”' => quoted.map(Token::Quoted),
        '-' => any.value(Token::Tie),
        '>' => broken_rhythm('>'),
        '<' => broken_rhythm('<'),
        '(' => preceded(any, alt((tuplet, opt(one_of([',', '\''])).value(Token::Silent)))),
        '{' => delimited('{', take_till(0.., ['}', '|']), '}').value(Token::Silent),
        '!' => alt((decoration('!'), any.value(Token::Silent))),
        '+' => alt((old_stack, decoration('+'))),
        '&' => any.value(Token::Overlay),
        'y' => (any, opt(number)).value(Token::Silent),
        'H' | 'L' | 'M' | 'O' | 'P' | 'S' | 'T' | 'u' | 'v' | '~' | '.' => any.value(Token::Silent),
        'I'..='Y' | 'h'..='w' => any.value(Token::Unassigned),
        ')' | ']' | '\\' | '`' | '$' | '#' | '*' | ';' | '?' | '@' => any.value(Token::Silent),
        _ => take_while(1.., is_blank).value(Token::Silent),
    }
    .parse_next(input)
}

/// Whatever opens with a square bracket. One before a chord symbol is a stray, and is passed over.
fn bracketed<'a>(input: &mut &'a str) -> Parsed<Token<'a>> {
    let ending = preceded('[', passes).map(Token::Ending);
    let stray = ('[', peek('"')).value(Token::Silent);
    alt((inline_field, ending, bar, stack('['), stray)).parse_next(input)
}

fn broken_rhythm<'a>(sign: char) -> impl Parser<&'a str, Token<'a>, ContextError> {
    take_while(1..=3, sign).map(move |signs: &str| Token::Broken {
        signs: signs.len() as u32,
        first_longer: sign == '>',
    })
}

/// Editors and web pages leave more kinds of blank than the space.
pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

pub(super) fn multiplier(input: &mut &str) -> Parsed<Multiplier> {
    let numerator = opt(number).parse_next(input)?.unwrap_or(1);
    let mut denominator = 1u32;
    while let Some(divisor) = opt(preceded('/', opt(number))).parse_next(input)? {
        denominator = denominator.saturating_mul(divisor.unwrap_or(2));
    }
    Ok(Multiplier { numerator, denominator })
}

pub(super) fn octave_marks(input: &mut &str) -> Parsed<i32> {
    let marks = take_while(0..=16, [',', '\'', '’']).parse_next(input)?;
    Ok(marks.chars().map(|mark| if mark == ',' { -1 } else { 1 }).sum())
}

fn note(input: &mut &str) -> Parsed<WrittenNote> {
    // People also put the octave after the length.
    let (accidental, letter, before, length, after) =
        (opt(accidental), letter, octave_marks, multiplier, octave_marks).parse_next(input)?;
    let octave = letter.octave + before + after;
    Ok(WrittenNote { accidental, letter: letter.index, octave, length, tied: false })
}

/// Books converted from the old notation may still close a stack with a plus sign.
fn stack<'a>(open: char) -> impl Parser<&'a str, Token<'a>, ContextError> {
    let filler = || {
        repeat::<_, _, (), _, _>(
            0..=MAX_CHORD_FILLER,
            alt((
                one_of((' ', '(', ')', '~', '.', 'H'..='W', 'u', 'v')).void(),
                decoration('!').void(),
                quoted.void(),
                ('z', multiplier).void(),
            )),
        )
    };
    let member = terminated((note, opt('-')), filler())
        .map(|(note, tie)| WrittenNote { tied: tie.is_some(), ..note });
    (
        delimited((open, filler()), repeat(1..=MAX_CHORD_NOTES, member), one_of([']', '+'])),
        multiplier,
    )
        .map(|(notes, length)| Token::Stack(notes, length))
}

/// Before ABC 1.6, chords stood between plus signs, as dynamics such as `+ff+` later did.
fn old_stack<'a>(input: &mut &'a str) -> Parsed<Token<'a>> {
    let is_dynamic = |text: &str| text.trim_matches(['+', 'f']).is_empty();
    stack('+')
        .with_taken()
        .verify_map(|(token, text)| (!is_dynamic(text)).then_some(token))
        .parse_next(input)
}

/// A `!` that is not closed before a space or bar line is an old-style line break.
fn decoration<'a>(mark: char) -> impl Parser<&'a str, Token<'a>, ContextError> {
    delimited(mark, take_while(1..=64, move |c| c != mark && !" |[]:".contains(c)), mark)
        .value(Token::Silent)
}

fn quoted<'a>(input: &mut &'a str) -> Parsed<&'a str> {
    let piece = alt((
        take_till(1.., (QUOTES, '\\')).void(),
        ('\\', opt(terminated('"', peek(one_of(char::is_alphabetic))))).void(),
    ));
    delimited(one_of(QUOTES), repeat::<_, _, (), _, _>(0.., piece).take(), one_of(QUOTES))
        .parse_next(input)
}

fn tuplet<'a>(input: &mut &str) -> Parsed<Token<'a>> {
    let part = || opt(preceded(':', opt(number))).map(Option::flatten);
    (number, part(), part())
        .map(|(notes, in_time_of, covers)| Token::Tuplet { notes, in_time_of, covers })
        .parse_next(input)
}

fn inline_field<'a>(input: &mut &'a str) -> Parsed<Token<'a>> {
    let name = terminated(one_of(|c: char| c.is_ascii_alphabetic()), ':');
    delimited('[', (name, take_till(0.., ']')), ']')
        .map(|(name, value)| Token::Field(name, value))
        .parse_next(input)
}

/// Reads `1`, `1,3` or `1-3`, with the full stop that some add.
fn passes(input: &mut &str) -> Parsed<Passes> {
    let span =
        (number, opt(preceded('-', number))).map(|(first, last)| first..=last.unwrap_or(first));
    let spans = terminated(separated(1..=31, span, ','), opt('.'));
    spans.verify_map(|spans: Vec<_>| Passes::new(spans.into_iter().flatten())).parse_next(input)
}

fn bar<'a>(input: &mut &str) -> Parsed<Token<'a>> {
    let colons = || take_while(0..=8, ':').map(|colons: &str| colons.len() as u8);
    let strokes =
        (opt(terminated('[', peek(one_of(['|', ']'])))), take_while(0.., ['|', ']'])).take();
    let (closing, strokes, opening) = (colons(), strokes, colons()).parse_next(input)?;
    let (closing, opening) = match (closing, strokes) {
        (0, "") => return fail.parse_next(input),
        // A lone colon is a dotted line, which only guides the eye.
        (1, "") => return Ok(Token::Silent),
        (_, "") => (1, 1),
        _ => (closing, opening),
    };
    let ending = opt(preceded(opt(' '), passes)).parse_next(input)?;
    Ok(Token::Bar { closing, opening, double: strokes.len() > 1 && strokes != "[|]", ending })
}
