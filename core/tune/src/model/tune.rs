//! A written tune: one voice, with its chords, repeats and parts.

use super::{Beats, ChordSymbol, Key, Meter, Pitch};

/// The kinds of bar line, with repeat signs among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarLine {
    Single,
    Double,
    RepeatStart,
    /// Ends a section that is played this many times.
    RepeatEnd(u8),
}

/// The passes, from 1 to 31, on which an ending is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Passes(u32);

impl Passes {
    /// A first ending.
    pub const FIRST: Self = Self(1 << 1);
    /// A second ending.
    pub const SECOND: Self = Self(1 << 2);

    /// `None` for passes that no ending can have.
    pub fn new(passes: impl IntoIterator<Item = u32>) -> Option<Self> {
        let bits = passes
            .into_iter()
            .try_fold(0, |bits, pass| (1..32).contains(&pass).then(|| bits | 1 << pass))?;
        (bits != 0).then_some(Self(bits))
    }

    /// Whether the ending is played on that pass, counted from 1.
    pub fn contains(self, pass: u32) -> bool {
        self.0.checked_shr(pass).is_some_and(|bits| bits & 1 == 1)
    }

    /// In ascending order.
    pub fn iter(self) -> impl Iterator<Item = u32> {
        (1..32).filter(move |&pass| self.contains(pass))
    }
}

/// One thing in a tune's body, as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Element {
    /// `tied` joins it to the next note played, if that has the same pitch.
    Note {
        pitch: Pitch,
        length: Beats,
        tied: bool,
    },
    Rest(Beats),
    Chord(ChordSymbol),
    Bar(BarLine),
    Ending(Passes),
    Part(char),
    Key(Key),
    /// `None` is free meter.
    Meter(Option<Meter>),
}

impl Element {
    /// `None` for what takes no time.
    pub fn length(&self) -> Option<Beats> {
        match *self {
            Self::Note { length, .. } | Self::Rest(length) => Some(length),
            _ => None,
        }
    }
}

/// One voice with chord symbols, as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tune {
    pub title: String,
    /// The kind of dance, as in ABC's `R:` field.
    pub rhythm: Option<String>,
    pub key: Key,
    /// `None` is free meter.
    pub meter: Option<Meter>,
    /// Quarter notes a minute.
    pub tempo: Option<u16>,
    /// The labels of the parts as they are played; empty to play straight through.
    pub part_order: Vec<char>,
    pub elements: Vec<Element>,
}

impl Tune {
    /// An untitled tune with no notes yet.
    pub fn new(key: Key, meter: Option<Meter>) -> Self {
        Self {
            title: String::new(),
            rhythm: None,
            key,
            meter,
            tempo: None,
            part_order: Vec::new(),
            elements: Vec::new(),
        }
    }

    /// The stated tempo, or an easy dancing pace, in quarter notes a minute.
    pub fn pace(&self) -> u16 {
        self.tempo.unwrap_or(match self.meter.map(|meter| (meter.count(), meter.is_compound())) {
            Some((_, true)) => 156,
            Some((3, _)) => 138,
            _ if self.meter.is_some_and(|meter| meter.bar_length() < Beats::WHOLE) => 108,
            _ => 160,
        })
    }

    /// Whether it has any chord symbol.
    pub fn has_chords(&self) -> bool {
        self.elements.iter().any(|element| matches!(element, Element::Chord(_)))
    }

    /// The pitches of the written notes.
    pub fn pitches_mut(&mut self) -> impl Iterator<Item = &mut Pitch> {
        self.elements.iter_mut().filter_map(|element| {
            if let Element::Note { pitch, .. } = element { Some(pitch) } else { None }
        })
    }

    /// `None` if a note would leave MIDI's range.
    pub fn transposed(&self, semitones: i32) -> Option<Self> {
        let mut key = self.key;
        let mut moved = Self { key: key.transposed(semitones), ..self.clone() };
        for element in &mut moved.elements {
            match element {
                Element::Note { pitch, .. } => *pitch = pitch.transposed(semitones)?,
                Element::Chord(symbol) => *symbol = symbol.moved(key, key.transposed(semitones)),
                Element::Key(changed) => {
                    key = *changed;
                    *changed = changed.transposed(semitones);
                }
                _ => {}
            }
        }
        Some(moved)
    }
}
