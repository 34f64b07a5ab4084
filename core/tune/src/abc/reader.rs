//! Reads one tune, line by line: its header, its fields and which voice is the melody.

use winnow::Parser;

use super::Fault;
use super::fields::{
    Transposition, parse_meter, parse_part_label, parse_part_order, parse_signature, parse_tempo,
    parse_unit,
};
use super::lengths::default_unit;
use super::melody::Melody;
use super::syntax::skip_character;
use super::text::unescape;
use super::token::{Token, token};
use crate::{Beats, Element, Tune};

#[derive(Clone)]
pub(super) struct Reader {
    melody: Melody,
    in_body: bool,
    stated_unit: Option<Beats>,
    /// Kept as text, since its meaning may depend on an `L:` field that follows.
    tempo: Option<String>,
    /// The first voice named, once one is.
    melody_voice: Option<String>,
    in_other_voice: bool,
    /// For each note and rest, where in the book a chord symbol would go before it.
    pub anchors: Vec<usize>,
}

impl Reader {
    pub fn new() -> Self {
        Self {
            melody: Melody::new(),
            in_body: false,
            stated_unit: None,
            tempo: None,
            melody_voice: None,
            in_other_voice: false,
            anchors: Vec::new(),
        }
    }

    /// What a file's header passes on to each tune: its meter, unit note, tempo and rhythm.
    pub fn into_defaults(self) -> Self {
        let mut melody = Melody::new();
        melody.set_meter(self.melody.tune.meter);
        melody.unit = self.melody.unit;
        melody.tune.rhythm = self.melody.tune.rhythm;
        Self { melody, stated_unit: self.stated_unit, tempo: self.tempo, ..Self::new() }
    }

    pub fn title(&self) -> &str {
        &self.melody.tune.title
    }

    pub fn has_key(&self) -> bool {
        self.in_body
    }

    pub fn has_notes(&self) -> bool {
        self.melody.has_begun()
    }

    pub fn field(&mut self, name: char, value: &str) -> Result<(), Fault> {
        let value = value.trim();
        let tune = &mut self.melody.tune;
        match name {
            'T' if tune.title.is_empty() => tune.title = unescape(value),
            'R' if !value.is_empty() && !self.in_body => tune.rhythm = Some(unescape(value)),
            'P' if self.in_body => {
                if let Some(label) = parse_part_label(value) {
                    tune.elements.push(Element::Part(label));
                }
            }
            'P' => tune.part_order = parse_part_order(value)?,
            'V' => self.switch_voice(value),
            _ if self.in_other_voice => {}
            'Q' if !self.has_notes() => self.tempo = Some(value.to_owned()),
            'M' => self.melody.set_meter(parse_meter(value)?),
            'L' => {
                self.melody.unit = parse_unit(value)?;
                if !self.has_notes() {
                    self.stated_unit = Some(self.melody.unit);
                }
            }
            'K' => {
                self.melody.set_key(parse_signature(value)?, Transposition::parse(value));
                if !self.in_body && self.stated_unit.is_none() {
                    self.melody.unit = default_unit(self.melody.tune.meter);
                }
                self.in_body = true;
            }
            _ => {}
        }
        Ok(())
    }

    fn switch_voice(&mut self, value: &str) {
        let (id, settings) = value.split_once(char::is_whitespace).unwrap_or((value, ""));
        // Music before any V: field is in voice 1.
        let first = if self.has_notes() { "1" } else { id };
        let is_melody = self.melody_voice.get_or_insert_with(|| first.to_owned()) == id;
        self.in_other_voice = self.in_body && !is_melody;
        if is_melody {
            self.melody.set_key(None, Transposition::parse(settings));
        }
    }

    /// `offset` is where `line` starts in the book.
    pub fn music(&mut self, line: &str, offset: usize) -> Result<(), Fault> {
        if !self.in_body {
            return Err(Fault::NoKey);
        }
        let mut rest = line;
        // A chord symbol goes before a note's ornaments, not between them and the note.
        let mut ornaments_start = None;
        while !rest.is_empty() {
            let before = rest;
            match token.parse_next(&mut rest) {
                Ok(Token::Field(name, value)) => self.field(name, value)?,
                Ok(_) if self.in_other_voice => {}
                Ok(token) => {
                    let start =
                        ornaments_start.take().unwrap_or(offset + line.len() - before.len());
                    if matches!(token, Token::Silent | Token::Unassigned)
                        && before
                            .starts_with(|c: char| c.is_ascii_alphabetic() || "({!+~.".contains(c))
                    {
                        ornaments_start = Some(start);
                    }
                    self.melody.take(token)?;
                    self.anchors.resize(self.melody.timed, start);
                }
                Err(_) if self.in_other_voice => rest = skip_character(before),
                Err(_) => {
                    return Err(Fault::Music(
                        before.chars().take(12).flat_map(printable).collect(),
                    ));
                }
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Tune, Fault> {
        let unit = self.stated_unit.unwrap_or(self.melody.unit);
        let mut tune = self.melody.tune;
        if !tune.elements.iter().any(|element| matches!(element, Element::Note { .. })) {
            return Err(Fault::NoNotes);
        }
        tune.tempo = self.tempo.and_then(|tempo| parse_tempo(&tempo, unit));
        // An order that names a missing part is prose in capitals, or of no use.
        let parts = tune.parts();
        if !tune.part_order.iter().all(|label| parts.iter().any(|(own, _)| own == label)) {
            tune.part_order.clear();
        }
        tune.perform()?;
        Ok(tune)
    }
}

fn printable(c: char) -> Vec<char> {
    if c.is_control() { c.escape_default().collect() } else { vec![c] }
}

/// What a line that is not a field appears to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Appearance {
    /// It has bar lines, and nothing that music would not.
    Music,
    /// It has no bar line, and letters that music would not.
    Words,
    Unclear,
}

pub(super) fn appearance(line: &str) -> Appearance {
    let mut rest = line;
    let mut notes = 0;
    let mut bars = 0;
    let mut strays = 0;
    while !rest.is_empty() {
        let before = rest;
        match token.parse_next(&mut rest) {
            Ok(Token::Note(_) | Token::Stack(..)) => notes += 1,
            Ok(Token::Bar { .. }) => bars += 1,
            Ok(Token::Unassigned) => strays += 1,
            Ok(_) => {}
            Err(_) => {
                rest = skip_character(before);
                strays += 1;
            }
        }
    }
    if bars > 0 && notes > 1 && strays == 0 {
        Appearance::Music
    } else if bars == 0 && strays >= 2 && 3 * strays >= notes {
        Appearance::Words
    } else {
        Appearance::Unclear
    }
}
