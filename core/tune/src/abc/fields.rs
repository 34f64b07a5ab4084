//! The values of the fields that affect the music: K, M, L, Q, P and V.

use winnow::ascii::space0;
use winnow::combinator::{delimited, opt, preceded, separated, separated_pair};
use winnow::{Parser, Result as Parsed};

use super::Fault;
use super::syntax::{accidental, letter, number};
use crate::{Beats, Key, Meter, Mode, NoteName};

const MAX_PARTS: usize = 1000;
const MAX_PART_NESTING: usize = 8;
const KEY_EXAMPLES: &str = "a key such as G, Em or Ador";

/// What a `K:` field says of the notes that follow it.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    pub key: Key,
    /// The sharps on each letter from C to B, which the field may set apart from its key.
    pub sharps: [i8; 7],
}

fn spaced_number(input: &mut &str) -> Parsed<u32> {
    delimited(space0, number, space0).parse_next(input)
}

fn fault(field: char, value: &str, expected: &'static str) -> Fault {
    Fault::Field { field, value: value.chars().take(40).collect(), expected }
}

/// Reads an `M:` field. `None` is free meter.
pub fn parse_meter(value: &str) -> Result<Option<Meter>, Fault> {
    let counts = delimited(opt('('), separated(1..=16, spaced_number, '+'), opt(')'));
    let (counts, unit): (Vec<u32>, u32) = match value.trim().to_ascii_lowercase().as_str() {
        "" | "none" | "free" => return Ok(None),
        "c" => (vec![4], 4),
        "c|" => (vec![2], 2),
        _ => separated_pair(counts, '/', spaced_number)
            .parse_next(&mut value.trim())
            .unwrap_or_default(),
    };
    let meter = Meter::new(counts.into_iter().fold(0, u32::saturating_add), unit);
    meter.map(Some).ok_or_else(|| fault('M', value, "a meter such as 6/8 or C"))
}

fn fraction_of_whole(input: &mut &str) -> Parsed<Beats> {
    let fraction = (number, opt(preceded((space0, '/', space0), number)));
    fraction
        .verify_map(|(numerator, denominator)| {
            Beats::WHOLE.scaled(numerator, denominator.unwrap_or(1))
        })
        .parse_next(input)
}

pub(super) fn parse_unit(value: &str) -> Result<Beats, Fault> {
    fraction_of_whole(&mut value.trim()).map_err(|_| fault('L', value, "a note length such as 1/8"))
}

/// Quarter notes a minute, or `None` if the field gives only words.
pub(super) fn parse_tempo(value: &str, unit: Beats) -> Option<u16> {
    let unquoted: String = value.split('"').step_by(2).collect();
    let (beat, rate) = unquoted.split_once('=').unwrap_or(("", &unquoted));
    let lengths =
        beat.split_whitespace().filter_map(|mut length| fraction_of_whole(&mut length).ok());
    let beat = lengths.take(4).reduce(|sum, length| sum + length).unwrap_or(unit);
    let tempo = (f64::from(spaced_number(&mut &*rate).ok()?) * beat.quarters()).round();
    (10.0..=1000.0).contains(&tempo).then_some(tempo as u16)
}

/// How a voice sounds beside how it is written; `None` leaves a setting as it was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Transposition {
    semitones: Option<i8>,
    octaves: Option<i8>,
    clef_octaves: Option<i8>,
}

impl Transposition {
    /// Reads the clef settings of a `K:` or `V:` field.
    pub fn parse(value: &str) -> Self {
        let mut found = Self::default();
        for word in value.split('"').step_by(2).flat_map(str::split_whitespace) {
            match word.split_once('=') {
                Some(("transpose" | "t", number)) => found.semitones = number.parse().ok(),
                Some(("octave", number)) => found.octaves = number.parse().ok(),
                _ if is_clef(word) => {
                    found.clef_octaves =
                        Some(i8::from(word.ends_with("+8")) - i8::from(word.ends_with("-8")))
                }
                _ => {}
            }
        }
        found
    }

    pub fn over(self, earlier: Self) -> Self {
        Self {
            semitones: self.semitones.or(earlier.semitones),
            octaves: self.octaves.or(earlier.octaves),
            clef_octaves: self.clef_octaves.or(earlier.clef_octaves),
        }
    }

    pub fn semitones(self) -> i32 {
        let [semitones, octaves, clef] = [self.semitones, self.octaves, self.clef_octaves]
            .map(|value| i32::from(value.unwrap_or(0)));
        semitones + 12 * (octaves + clef)
    }
}

fn is_clef(word: &str) -> bool {
    ["clef=", "treble", "bass", "alto", "tenor", "baritone", "perc"]
        .iter()
        .any(|clef| word.starts_with(clef))
}

/// Reads a key alone, such as `G`, `F#m` or `A dorian`.
pub fn parse_key(value: &str) -> Result<Key, Fault> {
    match parse_signature(value)? {
        Some(Signature { key, sharps }) if sharps == key.signature() => Ok(key),
        _ => Err(fault('K', value, KEY_EXAMPLES)),
    }
}

/// Reads a `K:` field. `None` means that it only sets a clef.
pub(super) fn parse_signature(value: &str) -> Result<Option<Signature>, Fault> {
    let value = value.trim();
    let first_word = value.split_whitespace().next().unwrap_or_default();
    let capitalised: String = value
        .chars()
        .take(1)
        .map(|c| c.to_ascii_uppercase())
        .chain(value.chars().skip(1))
        .collect();
    let (tonic, mut mode, rest) = match first_word {
        "HP" | "Hp" => (NoteName::new(5, 0), Mode::Mixolydian, &value[2..]),
        _ if value.is_empty() || first_word.eq_ignore_ascii_case("none") => {
            (NoteName::C, Mode::Major, "")
        }
        _ if is_clef(first_word)
            || first_word.split_once('=').is_some_and(|(name, _)| name.len() > 4) =>
        {
            return Ok(None);
        }
        _ if value.starts_with(['^', '_', '=']) => (NoteName::C, Mode::Major, value),
        _ => {
            let (tonic, rest) = NoteName::split_from(&capitalised)
                .ok_or_else(|| fault('K', value, KEY_EXAMPLES))?;
            (tonic, Mode::Major, rest)
        }
    };
    let word =
        rest.trim_start().split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let mut rest = rest;
    match Mode::from_word(word) {
        // `Bm=c` is B minor with C natural, but `G m=B` sets a clef's middle line.
        Some(_) if rest.starts_with(" m=") => {}
        Some(named) => {
            mode = named;
            rest = &rest.trim_start()[word.len()..];
        }
        None if rest.starts_with(|c: char| c.is_alphanumeric()) && word != "exp" => {
            return Err(fault('K', value, KEY_EXAMPLES));
        }
        None => {}
    }

    let key = Key { tonic, mode };
    let mut signature = key.signature();
    for mut word in rest.split_whitespace() {
        if word.eq_ignore_ascii_case("exp") {
            signature = [0; 7];
        }
        while let Ok((sharps, letter)) = (accidental, letter).parse_next(&mut word) {
            signature[letter.index] = sharps;
        }
    }
    Ok(Some(Signature { key, sharps: signature }))
}

/// Expands a header's `P:` field. Prose gives an empty order.
pub(super) fn parse_part_order(value: &str) -> Result<Vec<char>, Fault> {
    let too_many =
        Fault::OverLimit("the part order passes the limit of 1000 parts or 8 nested brackets");
    let mut rest = value.trim().trim_matches('"');
    if !rest.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || "(). ".contains(c)) {
        return Ok(Vec::new());
    }
    let mut order = Vec::new();
    let mut group_starts = Vec::new();
    // A number repeats the letter or bracketed group that starts here.
    let mut last_start = 0;
    while let Some(c) = rest.chars().next() {
        if c.is_ascii_digit() {
            let last = last_start..order.len();
            let times = number(&mut rest).map_err(|_| too_many.clone())? as usize;
            // Nobody orders a part to be played no times.
            let Some(repeats) = times.checked_sub(1) else { return Ok(Vec::new()) };
            for index in
                last.clone().cycle().take(last.len().saturating_mul(repeats).min(MAX_PARTS))
            {
                order.push(order[index]);
            }
        } else {
            rest = &rest[1..];
        }
        match c {
            '(' => group_starts.push(order.len()),
            ')' => last_start = group_starts.pop().unwrap_or(0),
            'A'..='Z' => {
                last_start = order.len();
                order.push(c);
            }
            _ => {}
        }
        if order.len() > MAX_PARTS || group_starts.len() > MAX_PART_NESTING {
            return Err(too_many);
        }
    }
    Ok(order)
}

/// The label in a body's `P:` field, which books also use for words such as `Fine` and `D.S.`.
pub(super) fn parse_part_label(value: &str) -> Option<char> {
    let mut chars = value.trim().chars();
    let label = chars.next().filter(char::is_ascii_uppercase)?;
    chars.next().is_none_or(char::is_whitespace).then_some(label)
}
