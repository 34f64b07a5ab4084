//! Reads one tune, line by line: its header, its fields and which voice is the melody.

use std::collections::BTreeSet;

use super::Fault;
use super::budget::Cost;
use super::fields::{
    Transposition, parse_meter, parse_part_label, parse_part_order, parse_signature, parse_tempo,
    parse_unit,
};
use super::lengths::default_unit;
use super::melody::Melody;
use super::text::unescape;
use super::token::{Token, Tokens};
use crate::{Beats, Element, Tune};

const MAX_ELEMENTS: usize = 100_000;
/// Each bar of a long rest is held, and may be given chords, which costs more than playing a note.
const UNTYPED_ELEMENT_COST: usize = 4;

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
    /// What has been read and has yet to be paid for.
    pub cost: Cost,
    /// The most elements that the tune has had. One bar line may replace another.
    written: usize,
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
            cost: Cost::default(),
            written: 0,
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

    /// The text that a file's header gives each tune a copy of, as a number of elements.
    pub fn inherited_size(&self) -> usize {
        let texts = self.melody.tune.rhythm.iter().chain(&self.tempo);
        texts.map(String::len).sum::<usize>() / size_of::<Element>()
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
            'P' => {
                tune.part_order = parse_part_order(value)?;
                self.cost.played += tune.part_order.len();
            }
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
        self.count_elements()
    }

    /// Counts the elements that the last token or field added, as one thing typed.
    fn count_elements(&mut self) -> Result<(), Fault> {
        let elements = self.melody.tune.elements.len();
        if elements > self.written {
            let added = elements - self.written;
            self.cost.typed += 1;
            self.cost.written += added;
            self.cost.played += UNTYPED_ELEMENT_COST * (added - 1);
            self.written = elements;
        }
        if elements > MAX_ELEMENTS {
            return Err(Fault::OverLimit(
                "the tune passes the limit of 100,000 written notes and signs",
            ));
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
        // A chord symbol goes before a note's ornaments, not between them and the note.
        let mut ornaments_start = None;
        for (place, token) in Tokens::of(line) {
            let before = &line[place.start..];
            match token {
                Some(Token::Field(name, value)) => self.field(name, value)?,
                _ if self.in_other_voice => {}
                Some(token) => {
                    let start = ornaments_start.take().unwrap_or(offset + place.start);
                    if matches!(token, Token::Silent | Token::Unassigned)
                        && before
                            .starts_with(|c: char| c.is_ascii_alphabetic() || "({!+~.".contains(c))
                    {
                        ornaments_start = Some(start);
                    }
                    self.melody.take(token)?;
                    self.count_elements()?;
                    self.anchors.resize(self.melody.timed, start);
                }
                None => {
                    return Err(Fault::Music(
                        before.chars().take(12).flat_map(printable).collect(),
                    ));
                }
            }
        }
        Ok(())
    }

    /// Adds what it costs to play to `cost`, even if that is too much to play.
    pub fn finish(self, cost: &mut Cost) -> Result<Tune, Fault> {
        let unit = self.stated_unit.unwrap_or(self.melody.unit);
        let mut tune = self.melody.tune;
        if !tune.elements.iter().any(|element| matches!(element, Element::Note { .. })) {
            return Err(Fault::NoNotes);
        }
        tune.tempo = self.tempo.and_then(|tempo| parse_tempo(&tempo, unit));
        // An order that names a missing part is prose in capitals, or of no use.
        let labels: BTreeSet<char> = tune.parts().into_iter().map(|(label, _)| label).collect();
        if !tune.part_order.iter().all(|label| labels.contains(label)) {
            tune.part_order = Vec::new();
        }
        tune.check_length(&mut cost.played)?;
        tune.elements.shrink_to_fit();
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
    let mut notes = 0;
    let mut bars = 0;
    let mut strays = 0;
    for (_, token) in Tokens::of(line) {
        match token {
            Some(Token::Note(_) | Token::Stack(..)) => notes += 1,
            Some(Token::Bar { .. }) => bars += 1,
            Some(Token::Unassigned) | None => strays += 1,
            Some(_) => {}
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
