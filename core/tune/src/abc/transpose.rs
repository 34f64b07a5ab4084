//! Transposes ABC as text, keeping the way that it was typed.

use winnow::Parser;
use winnow::combinator::opt;

use super::book::split_field;
use super::fields::parse_key;
use super::syntax::{accidental, letter};
use super::token::{Token, Tokens, octave_marks};
use super::write::note_text;
use crate::{ChordSymbol, NoteName};

/// Moves every key, note and chord symbol. `None` if a `K:` field is more than a plain key.
pub fn transpose_text(text: &str, semitones: i32) -> Option<String> {
    let mut transposer =
        Transposer { semitones, fifths: 0, moved: String::with_capacity(text.len()) };
    for line in text.split_inclusive('\n') {
        match split_field(line) {
            Some(('K', value)) => transposer.key("K:", value)?,
            None if !line.starts_with('%') => transposer.music(line)?,
            _ => transposer.moved += line,
        }
    }
    Some(transposer.moved)
}

struct Transposer {
    semitones: i32,
    /// How far the current key moves along the line of fifths.
    fifths: i32,
    moved: String,
}

impl Transposer {
    fn key(&mut self, opening: &str, value: &str) -> Option<()> {
        let key = parse_key(value).ok()?;
        let tonic = key.transposed(self.semitones).tonic;
        let (_, mode) = NoteName::split_from(value.trim_start())?;
        self.fifths = tonic.fifths() - key.tonic.fifths();
        self.moved += &format!("{opening}{tonic}{mode}");
        Some(())
    }

    fn music(&mut self, line: &str) -> Option<()> {
        for (place, found) in Tokens::of(line) {
            let text = &line[place];
            match found {
                Some(Token::Note(_) | Token::Stack(..)) => self.notes(text),
                Some(Token::Quoted(chord)) => self.chord(chord),
                Some(Token::Field('K', value)) => {
                    self.key("[K:", value)?;
                    self.moved.push(']');
                }
                _ => self.moved += text,
            }
        }
        Some(())
    }

    fn moved_name(&self, name: NoteName) -> NoteName {
        NoteName::from_fifths(name.fifths() + self.fifths)
    }

    /// A note with no accidental follows the signature in both keys, so only its letter moves.
    fn notes(&mut self, mut text: &str) {
        while let Some(first) = text.chars().next() {
            let Ok(Some((sharps, letter, marks))) =
                opt((opt(accidental), letter, octave_marks)).parse_next(&mut text)
            else {
                self.moved.push(first);
                text = &text[first.len_utf8()..];
                continue;
            };
            let name = NoteName::new(letter.index, sharps.unwrap_or(0));
            let moved = self.moved_name(name);
            let carry = (name.semitones() + self.semitones - moved.semitones()) / 12;
            let octave = letter.octave + marks + carry;
            self.moved += &note_text(sharps.map(|_| moved.sharps()), moved.letter(), octave);
        }
    }

    /// Moves the root and the bass, in whichever case and with whichever sharp they are written.
    fn chord(&mut self, text: &str) {
        let move_part = |part: &str| {
            let start = part.len() - part.trim_start_matches([' ', '(']).len();
            let (opening, rest) = part.split_at(start);
            let spelled = rest.replacen('+', "#", 1);
            let spelled = spelled.get(..1)?.to_ascii_uppercase() + &spelled[1..];
            // Words such as `Fine` also start with a note's letter.
            ChordSymbol::parse(&spelled)?;
            let (name, after) = NoteName::split_from(&spelled)?;
            let mut moved = self.moved_name(name).simplified().to_string();
            if rest.starts_with(char::is_lowercase) {
                moved =
                    moved.to_lowercase().replace('#', if text.contains('/') { "+" } else { "#" });
            }
            Some(format!("{opening}{moved}{}", &rest[rest.len() - after.len()..]))
        };
        let parts: Vec<String> = text
            .split('/')
            .map(|part| move_part(part).unwrap_or_else(|| part.to_owned()))
            .collect();
        self.moved += &format!("\"{}\"", parts.join("/"));
    }
}
