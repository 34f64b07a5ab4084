//! Turns the melody voice's tokens into a tune's elements.

use super::Fault;
use super::fields::{Signature, Transposition};
use super::lengths::{Multiplier, broken_rhythm, default_tuplet};
use super::token::{Token, WrittenNote};
use crate::{BarLine, Beats, ChordSymbol, Element, Key, Meter, NoteName, Pitch, Tune};

const MAX_TUPLET_NESTING: usize = 4;
const MAX_REST_BARS: u32 = 1000;

/// The melody so far, and all that bears on how its next note sounds.
#[derive(Clone)]
pub(super) struct Melody {
    pub tune: Tune,
    /// Notes and rests so far.
    pub timed: usize,
    pub unit: Beats,
    pub transposition: Transposition,
    meter: Option<Meter>,
    written_key: Key,
    signature: [i8; 7],
    /// An accidental holds in every octave until the bar line.
    accidentals: [Option<i8>; 7],
    /// The outermost tuplet comes first.
    tuplets: Vec<OpenTuplet>,
    /// What a broken rhythm does to the next note.
    broken: Option<Multiplier>,
    /// The last note or rest, as an index into the elements.
    last: Option<usize>,
    /// The last note's letter and octave.
    last_place: (usize, i32),
    in_overlay: bool,
}

#[derive(Clone)]
struct OpenTuplet {
    scale: Multiplier,
    notes_left: u32,
}

impl Melody {
    pub fn new() -> Self {
        Self {
            tune: Tune::new(Key::C_MAJOR, None),
            timed: 0,
            unit: Beats::EIGHTH,
            transposition: Transposition::default(),
            meter: None,
            written_key: Key::C_MAJOR,
            signature: [0; 7],
            accidentals: [None; 7],
            tuplets: Vec::new(),
            broken: None,
            last: None,
            last_place: (0, 0),
            in_overlay: false,
        }
    }

    pub fn has_begun(&self) -> bool {
        self.last.is_some()
    }

    pub fn set_meter(&mut self, meter: Option<Meter>) {
        if !self.has_begun() {
            self.tune.meter = meter;
        } else if meter != self.meter {
            self.tune.elements.push(Element::Meter(meter));
        }
        self.meter = meter;
    }

    /// Applies a `K:` or `V:` field, which may leave the key as it was.
    pub fn set_key(&mut self, signature: Option<Signature>, transposition: Transposition) {
        let before = self.sounding_key();
        self.transposition = transposition.over(self.transposition);
        if let Some(signature) = signature {
            self.written_key = signature.key;
            self.signature = signature.sharps;
            self.accidentals = [None; 7];
        }
        if !self.has_begun() {
            self.tune.key = self.sounding_key();
        } else if self.sounding_key() != before {
            self.tune.elements.push(Element::Key(self.sounding_key()));
        }
    }

    fn sounding_key(&self) -> Key {
        self.written_key.transposed(self.transposition.semitones())
    }

    pub fn take(&mut self, token: Token<'_>) -> Result<(), Fault> {
        match token {
            Token::Bar { closing, opening, double, ending } => {
                self.bar(closing, opening, double);
                if let Some(passes) = ending {
                    self.tune.elements.push(Element::Ending(passes));
                }
            }
            _ if self.in_overlay => {}
            Token::Overlay => self.in_overlay = true,
            Token::Note(note) => self.sound(&[note], Multiplier::ONE)?,
            Token::Stack(notes, length) => self.sound(&notes, length)?,
            Token::Rest(length) => {
                let length = self.length(length, Multiplier::ONE)?;
                self.push_timed(Element::Rest(length));
            }
            Token::RestBars(bars) => self.rest_bars(bars)?,
            Token::Tie => {
                if let Some(Element::Note { tied, .. }) =
                    self.last.map(|last| &mut self.tune.elements[last])
                {
                    *tied = true;
                }
            }
            Token::Broken { signs, first_longer } => self.break_rhythm(signs, first_longer)?,
            Token::Tuplet { notes, in_time_of, covers } => {
                if self.tuplets.len() == MAX_TUPLET_NESTING {
                    return Err(Fault::OverLimit("tuplets pass the limit of 4 inside one another"));
                }
                let usual = default_tuplet(notes, self.meter);
                let scale =
                    Multiplier { numerator: in_time_of.unwrap_or(usual.numerator), ..usual };
                self.tuplets.push(OpenTuplet { scale, notes_left: covers.unwrap_or(notes).max(1) });
            }
            Token::Ending(passes) => self.tune.elements.push(Element::Ending(passes)),
            Token::Quoted(text) => self.chord(text),
            Token::Field(..) | Token::Unassigned | Token::Silent => {}
        }
        Ok(())
    }

    /// Of several chords on one note, the first is the one played.
    fn chord(&mut self, text: &str) {
        let first = text.split(';').next().unwrap_or_default();
        let follows_chord = matches!(self.tune.elements.last(), Some(Element::Chord(_)));
        if !follows_chord && let Some(symbol) = ChordSymbol::parse(first) {
            let sounding = symbol.moved(self.written_key, self.sounding_key());
            self.tune.elements.push(Element::Chord(sounding));
        }
    }

    fn bar(&mut self, closing: u8, opening: u8, double: bool) {
        self.accidentals = [None; 7];
        self.in_overlay = false;
        let elements = &mut self.tune.elements;
        let mut push = |line: BarLine| {
            // A line may end with a bar line and the next begin with one; the stronger stands.
            let is_weaker = |last: &mut Element| match last {
                Element::Bar(BarLine::Single) => true,
                Element::Bar(BarLine::Double) => line == BarLine::RepeatStart,
                _ => false,
            };
            elements.pop_if(is_weaker);
            let is_repeat_sign = matches!(line, BarLine::RepeatStart | BarLine::RepeatEnd(_));
            if is_repeat_sign || !matches!(elements.last(), None | Some(Element::Bar(_))) {
                elements.push(Element::Bar(line));
            }
        };
        if closing > 0 {
            push(BarLine::RepeatEnd(closing + 1));
        }
        if opening > 0 {
            push(BarLine::RepeatStart);
        }
        if closing + opening == 0 {
            push(if double { BarLine::Double } else { BarLine::Single });
        }
    }

    /// The highest of `notes` is the melody; the first gives the length.
    fn sound(&mut self, notes: &[WrittenNote], outer: Multiplier) -> Result<(), Fault> {
        let mut note = &notes[0];
        let mut pitch = self.pitch(note)?;
        for other in &notes[1..] {
            let other_pitch = self.pitch(other)?;
            if other_pitch > pitch {
                note = other;
                pitch = other_pitch;
            }
        }
        let length = self.length(notes[0].length, outer)?;
        self.last_place = (note.letter, note.octave);
        self.push_timed(Element::Note { pitch, length, tied: note.tied });
        Ok(())
    }

    fn pitch(&mut self, note: &WrittenNote) -> Result<Pitch, Fault> {
        if note.accidental.is_some() {
            self.accidentals[note.letter] = note.accidental;
        } else if let Some(&Element::Note { pitch, tied: true, .. }) =
            self.last.map(|last| &self.tune.elements[last])
            && self.last_place == (note.letter, note.octave)
        {
            // A tie carries its accidental over the bar line.
            return Ok(pitch);
        }
        let name = NoteName::new(
            note.letter,
            self.accidentals[note.letter].unwrap_or(self.signature[note.letter]),
        );
        Pitch::new(60 + 12 * note.octave + name.semitones() + self.transposition.semitones())
            .ok_or(Fault::Pitch)
    }

    fn length(&mut self, written: Multiplier, outer: Multiplier) -> Result<Beats, Fault> {
        let tuplets = self.tuplets.iter().map(|tuplet| tuplet.scale);
        let mut scales = [written, outer].into_iter().chain(self.broken.take()).chain(tuplets);
        let length = scales.try_fold(self.unit, |length, scale| scale.of(length));
        self.tuplets.retain_mut(|tuplet| {
            tuplet.notes_left -= 1;
            tuplet.notes_left > 0
        });
        length.ok_or(Fault::Length)
    }

    fn break_rhythm(&mut self, signs: u32, first_longer: bool) -> Result<(), Fault> {
        let (longer, shorter) = broken_rhythm(signs);
        let (first, second) = if first_longer { (longer, shorter) } else { (shorter, longer) };
        if let Some(Element::Note { length, .. } | Element::Rest(length)) =
            self.last.map(|last| &mut self.tune.elements[last])
        {
            *length = first.of(*length).ok_or(Fault::Length)?;
            self.broken = Some(second);
        }
        Ok(())
    }

    fn rest_bars(&mut self, bars: u32) -> Result<(), Fault> {
        if bars > MAX_REST_BARS {
            return Err(Fault::OverLimit("a rest passes the limit of 1000 bars"));
        }
        for bar in 0..bars {
            if bar > 0 {
                self.bar(0, 0, false);
            }
            self.push_timed(Element::Rest(self.meter.unwrap_or(Meter::COMMON).bar_length()));
        }
        Ok(())
    }

    fn push_timed(&mut self, element: Element) {
        self.timed += 1;
        self.last = Some(self.tune.elements.len());
        self.tune.elements.push(element);
    }
}
