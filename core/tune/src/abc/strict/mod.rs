//! A strict automaton over the characters of a tune's body, for constraining a sampler.
//!
//! It takes a plain subset of ABC in which every bar is full and every repeat is closed, and it
//! has no dead ends: whatever it has taken so far can be finished. Lengths are worked out by the
//! reader's own rules. A tie repeats its note's spelling, so that no key can change its meaning.

mod form;
mod limits;
mod spelling;

use winnow::Parser;

pub use limits::Limits;

use self::form::{Form, Sign};
use self::spelling::{Word, is_chord, is_pitch};
use super::lengths::default_tuplet;
use super::token::multiplier;
use crate::Beats;
use crate::measure::Pulse;

/// Every character that the automaton may take.
pub const ALPHABET: &str = "\n \"#'(,-/123468:=ABCDEFG[\\]^_abcdefgimz|7";

const LENGTHS: [&str; 15] =
    ["", "2", "3", "4", "6", "8", "12", "16", "24", "/", "/2", "/4", "3/", "3/2", "3/4"];
const SIGNS: [(&str, &[Sign]); 10] = [
    ("|", &[Sign::Plain]),
    ("||", &[Sign::Double]),
    ("|]", &[Sign::Double]),
    ("|:", &[Sign::Open]),
    (":|", &[Sign::Close]),
    ("::", &[Sign::Close, Sign::Open]),
    ("[1", &[Sign::FirstEnding]),
    ("[2", &[Sign::SecondEnding]),
    ("|1", &[Sign::Plain, Sign::FirstEnding]),
    (":|2", &[Sign::Close, Sign::SecondEnding]),
];

/// The token being written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Open {
    /// No token is open. It holds the last character, if that was a blank.
    Gap(Option<char>),
    Chord(Word),
    Tuplet,
    Note {
        pitch: Word,
        length: Word,
    },
    Sign(Word),
    Finished,
}

/// The automaton's state. It is small, so that a caller can copy it to try a character.
#[derive(Clone, Copy, Debug)]
pub struct Strict {
    pulse: Pulse,
    /// The steps of each of [`LENGTHS`], or 0 if it is off the grid.
    lengths: [u8; 15],
    form: Form,
    open: Open,
    /// The spelling that an open tie calls for.
    tie: Option<Word>,
    /// A chord symbol is waiting for its note.
    chord: bool,
    /// Notes left in a triplet, whose beat is counted when the last is written.
    triplet: u8,
}

impl Strict {
    /// `None` if a sixteenth note cannot be written in `unit`s.
    pub fn new(pulse: Pulse, unit: Beats, limits: Limits) -> Option<Self> {
        let steps = |text: &str| {
            let length = multiplier.parse(text).ok()?.of(unit)?.over(Beats::SIXTEENTH);
            if length.is_integer() { u8::try_from(length.to_integer()).ok() } else { None }
        };
        let lengths = LENGTHS.map(|text| steps(text).unwrap_or(0));
        if !lengths.contains(&1) {
            return None;
        }
        Some(Self {
            pulse,
            lengths,
            form: Form::new(pulse.bar(), limits),
            open: Open::Gap(Some('\n')),
            tie: None,
            chord: false,
            triplet: 0,
        })
    }

    /// A blank line has ended the tune.
    pub fn is_finished(&self) -> bool {
        self.open == Open::Finished
    }

    /// `None` if any character of `text` may not come.
    pub fn after_all(self, text: &str) -> Option<Self> {
        text.chars().try_fold(self, Self::after)
    }

    /// `None` if `c` may not come next.
    pub fn after(self, c: char) -> Option<Self> {
        let reopened = |open: Open| Self { open, ..self };
        match self.open {
            Open::Finished => None,
            Open::Gap(blank) => self.begin(c, blank),
            Open::Tuplet => (c == '3').then_some(Self { triplet: 3, ..reopened(Open::Gap(None)) }),
            Open::Chord(name) if c == '"' => {
                is_chord(name, true).then_some(Self { chord: true, ..reopened(Open::Gap(None)) })
            }
            Open::Chord(name) => name
                .with(c)
                .filter(|&name| is_chord(name, false))
                .map(|name| reopened(Open::Chord(name))),
            Open::Note { pitch, length } => self.continue_note(pitch, length, c),
            Open::Sign(text) => match text
                .with(c)
                .filter(|longer| SIGNS.iter().any(|(sign, _)| longer.begins(sign)))
            {
                Some(longer) => self.open_sign(longer),
                // Two signs side by side would be read as another, unless the second is an ending.
                None if "|:]".contains(c) => None,
                None => {
                    self.signed(SIGNS.iter().find(|(sign, _)| text.is(sign))?.1)?.begin(c, None)
                }
            },
        }
    }

    fn begin(self, c: char, blank: Option<char>) -> Option<Self> {
        let is_free = !self.chord && self.triplet == 0;
        let has_room = self.form.room() > 0;
        let open = match c {
            _ if blank == Some('\\') => (c == '\n').then_some(Open::Gap(Some('\n')))?,
            '\n' if blank == Some('\n') => self.form.can_end().then_some(Open::Finished)?,
            '\n' if is_free
                && self.form.follows_sign()
                && (blank.is_none() || self.form.can_end()) =>
            {
                Open::Gap(Some(c))
            }
            '\\' if is_free
                && self.form.follows_sign()
                && blank.is_none()
                && !self.form.can_end() =>
            {
                Open::Gap(Some(c))
            }
            ' ' if is_free && blank != Some(' ') && (has_room || blank.is_none()) => {
                Open::Gap(Some(c))
            }
            '"' if has_room && !self.chord => Open::Chord(Word::default()),
            '(' if self.triplet == 0
                && self.form.room() >= 4
                && self.pulse.beat() == 4
                && self.form.in_bar().is_multiple_of(4) =>
            {
                Open::Tuplet
            }
            '|' | ':' | '[' if is_free => return self.open_sign(Word::default().with(c)?),
            _ if has_room => return self.continue_note(Word::default(), Word::default(), c),
            _ => return None,
        };
        Some(Self { open, ..self })
    }

    fn open_sign(self, text: Word) -> Option<Self> {
        let can_become =
            |(sign, effects): &(&str, &[Sign])| text.begins(sign) && self.signed(effects).is_some();
        SIGNS.iter().any(can_become).then_some(Self { open: Open::Sign(text), ..self })
    }

    fn signed(self, signs: &[Sign]) -> Option<Self> {
        let mut form = self.form;
        for &sign in signs {
            // A tie may cross only a plain bar line.
            if self.tie.is_some() && sign != Sign::Plain {
                return None;
            }
            form = form.signed(sign)?;
        }
        Some(Self { form, ..self })
    }

    fn continue_note(self, pitch: Word, length: Word, c: char) -> Option<Self> {
        let noted = |pitch, length| Some(Self { open: Open::Note { pitch, length }, ..self });
        let is_due =
            |pitch: &Word| self.tie.is_none_or(|tied| tied.bytes().starts_with(pitch.bytes()));
        if length.is_empty()
            && let Some(longer) = pitch.with(c)
            && is_pitch(longer, false)
        {
            return if is_due(&longer) { noted(longer, length) } else { None };
        }
        if !is_pitch(pitch, true) || self.tie.is_some_and(|tied| tied != pitch) {
            return None;
        }
        let fitting =
            || LENGTHS.iter().zip(self.lengths).filter(|&(_, steps)| self.fits(steps.into()));
        if c.is_ascii_digit() || c == '/' {
            return length
                .with(c)
                .filter(|longer| fitting().any(|(text, _)| longer.begins(text)))
                .and_then(|longer| noted(pitch, longer));
        }

        let (_, steps) = fitting().find(|(text, _)| length.is(text))?;
        let form = match self.triplet {
            0 => self.form.advanced(steps.into()),
            1 => self.form.advanced(4),
            _ => self.form,
        };
        let next = Self {
            form,
            open: Open::Gap(None),
            tie: None,
            chord: false,
            triplet: self.triplet.saturating_sub(1),
            ..self
        };
        match c {
            '-' => (!pitch.is("z") && (next.triplet > 0 || form.can_hold_over()))
                .then_some(Self { tie: Some(pitch), ..next }),
            _ => next.begin(c, None),
        }
    }

    fn fits(&self, steps: usize) -> bool {
        let thrice_in_a_triplet = || {
            default_tuplet(3, Some(self.pulse.meter())).of(Beats::SIXTEENTH * (3 * steps as i64))
        };
        if self.triplet > 0 {
            thrice_in_a_triplet() == Some(Beats::QUARTER)
        } else {
            (1..=self.form.room()).contains(&steps)
        }
    }
}
