//! Writes ABC to be read by people: beamed by the beat, four bars to a line.

use std::fmt::Write;

use super::text::escape;
use crate::measure::Pulse;
use crate::{BarLine, Beats, Element, Key, Meter, NoteName, Pitch, Tune};

const UNIT: Beats = Beats::EIGHTH;
const BARS_PER_LINE: usize = 4;

/// The tunes, numbered from 1.
pub fn write_book<'a>(tunes: impl IntoIterator<Item = &'a Tune>) -> String {
    let written: Vec<_> =
        tunes.into_iter().zip(1..).map(|(tune, number)| write_tune(tune, number)).collect();
    written.join("\n")
}

/// Writes it as tune `number` of a book, with its text escaped.
pub fn write_tune(tune: &Tune, number: usize) -> String {
    let mut text = format!("X:{number}\nT:{}\n", escape(&tune.title));
    if let Some(rhythm) = &tune.rhythm {
        text += &format!("R:{}\n", escape(rhythm));
    }
    if !tune.part_order.is_empty() {
        text += &format!("P:{}\n", String::from_iter(&tune.part_order));
    }
    text += &format!("M:{}\nL:1/8\n", meter_text(tune.meter));
    if let Some(tempo) = tune.tempo {
        text += &format!("Q:{}\n", tempo_text(tempo, tune.meter));
    }
    if let Some(pattern) = chord_pattern(tune) {
        text += &format!("%%MIDI gchord {pattern}\n");
    }
    format!("{text}K:{}\n{}", tune.key, write_body(tune, UNIT))
}

/// A pattern of accompaniment in sixteenths, for tunes where abc2midi would complain of its own.
/// It has none for 3/2, and its eighths run past an end that falls between two.
fn chord_pattern(tune: &Tune) -> Option<String> {
    let pulse = Pulse::try_from(tune.meter?).ok()?;
    let ends_off_an_eighth = || {
        tune.perform().is_ok_and(|played| {
            (played.end - played.first_downbeat()) % Beats::EIGHTH != Beats::ZERO
        })
    };
    let is_needed = tune.meter == Meter::new(3, 2) || tune.has_chords() && ends_off_an_eighth();
    if !is_needed {
        return None;
    }
    let sign = |step: usize| match step {
        0 => 'f',
        _ if step.is_multiple_of(pulse.beat()) => 'c',
        _ => 'z',
    };
    Some((0..pulse.bar()).map(sign).collect())
}

/// The lines of music alone, with lengths in `unit`s.
pub fn write_body(tune: &Tune, unit: Beats) -> String {
    let mut writer = Writer::new(tune, unit);
    for index in 0..tune.elements.len() {
        writer.element(&tune.elements[index..]);
    }
    format!("{}\n", writer.text.trim_end())
}

fn meter_text(meter: Option<Meter>) -> String {
    meter.map_or("none".to_owned(), |meter| meter.to_string())
}

fn tempo_text(quarters: u16, meter: Option<Meter>) -> String {
    let dotted = meter.is_some_and(Meter::is_compound) && quarters.is_multiple_of(3);
    if dotted { format!("3/8={}", quarters / 3 * 2) } else { format!("1/4={quarters}") }
}

/// A note without its length.
pub(super) fn note_text(sharps: Option<i8>, letter: usize, octave: i32) -> String {
    let accidental = sharps.map_or("", |sharps| ["__", "_", "=", "^", "^^"][(sharps + 2) as usize]);
    if octave > 0 {
        [accidental, &"cdefgab"[letter..=letter], &"'".repeat(octave as usize - 1)].concat()
    } else {
        [accidental, &"CDEFGAB"[letter..=letter], &",".repeat(-octave as usize)].concat()
    }
}

/// Notes that are played `divisions` in the time of `in_time_of`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Tuplet {
    divisions: u32,
    in_time_of: u32,
    notes_left: usize,
}

impl Tuplet {
    const TRIPLET: Self = Self { divisions: 3, in_time_of: 2, notes_left: 3 };
}

/// An accidental that has been written in the open bar.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Accidental {
    sharps: i8,
    octave: i32,
}

#[derive(Clone, Copy)]
struct SpelledPitch {
    pitch: Pitch,
    name: NoteName,
}

struct Writer {
    text: String,
    unit: Beats,
    key: Key,
    meter: Option<Meter>,
    /// The last accidental on each letter in this bar.
    accidentals: [Option<Accidental>; 7],
    /// The last pitch, while a tie from it is open.
    tied_from: Option<SpelledPitch>,
    position: Beats,
    /// The length of the last note, if the next may share its beam.
    beam: Option<Beats>,
    tuplet: Option<Tuplet>,
    bars_on_line: usize,
    /// Whether the open bar is only a pickup, which does not count towards a line.
    in_pickup: bool,
}

impl Writer {
    fn new(tune: &Tune, unit: Beats) -> Self {
        let first_bar = tune.elements.iter().skip_while(|element| element.length().is_none());
        let lengths = first_bar
            .take_while(|element| !matches!(element, Element::Bar(_)))
            .filter_map(Element::length);
        let missing = tune.meter.map_or(Beats::ZERO, Meter::bar_length)
            - lengths.fold(Beats::ZERO, |sum, length| sum + length);
        Self {
            text: String::new(),
            unit,
            key: tune.key,
            meter: tune.meter,
            accidentals: [None; 7],
            tied_from: None,
            position: missing.max(Beats::ZERO),
            beam: None,
            tuplet: None,
            bars_on_line: 0,
            in_pickup: missing > Beats::ZERO,
        }
    }

    /// Writes the first of `rest`; what follows decides beams, tuplets and line breaks.
    fn element(&mut self, rest: &[Element]) {
        if matches!(rest[0], Element::Chord(_)) || rest[0].length().is_some() {
            self.lead_in(rest);
        }
        match &rest[0] {
            Element::Note { pitch, length, tied } => {
                let following = |element: &Element| {
                    if let Element::Note { pitch, .. } = element { Some(*pitch) } else { None }
                };
                self.pitch(*pitch, rest[1..].iter().find_map(following) == pitch.transposed(1));
                self.length(*length);
                if *tied {
                    self.text.push('-');
                } else {
                    self.tied_from = None;
                }
            }
            Element::Rest(length) => {
                self.text.push('z');
                self.length(*length);
                self.tied_from = None;
            }
            Element::Chord(symbol) => self.put(format_args!("\"{symbol}\"")),
            Element::Bar(line) => self.bar(*line, rest.get(1)),
            Element::Ending(passes) => {
                let passes: Vec<_> = passes.iter().map(|pass| pass.to_string()).collect();
                self.put(format_args!("[{} ", passes.join(",")));
            }
            Element::Part(label) => {
                self.break_line();
                self.put(format_args!("P:{label}\n"));
            }
            Element::Key(key) => {
                self.key = *key;
                self.accidentals = [None; 7];
                self.put(format_args!("[K:{key}] "));
            }
            Element::Meter(meter) => {
                self.meter = *meter;
                self.put(format_args!("[M:{}] ", meter_text(*meter)));
            }
        }
    }

    fn put(&mut self, text: std::fmt::Arguments<'_>) {
        self.text.write_fmt(text).expect("a String takes any text");
    }

    /// Breaks the beam where the beat does, and opens a tuplet where one starts.
    fn lead_in(&mut self, rest: &[Element]) {
        let beam = self.beam.take();
        if self.tuplet.is_some() {
            return;
        }
        self.tuplet = find_tuplet(rest);
        if let Some(last) = beam {
            let next = rest.iter().find_map(Element::length).unwrap_or_default();
            let is_chord = matches!(rest[0], Element::Chord(_));
            if self.tuplet.is_some() || is_chord || self.breaks_beam(last, next) {
                self.text.push(' ');
            }
        }
        match self.tuplet {
            Some(Tuplet::TRIPLET) => self.text.push_str("(3"),
            Some(Tuplet { divisions, in_time_of, notes_left }) => {
                self.put(format_args!("({divisions}:{in_time_of}:{notes_left}"));
            }
            None => {}
        }
    }

    /// Whether notes of these two lengths, meeting here, cannot share a beam.
    fn breaks_beam(&self, last: Beats, next: Beats) -> bool {
        let beat = match self.meter {
            Some(meter) if meter.is_compound() => meter.beat_length(),
            _ => Beats::QUARTER,
        };
        // In 4/4 and 2/2, eighths are beamed by the half bar.
        let in_fours = self.meter.is_some_and(|meter| meter.bar_length() == Beats::WHOLE)
            && last == Beats::EIGHTH
            && next == Beats::EIGHTH;
        let group = if in_fours { beat * 2 } else { beat };
        let has_no_beam = beat == Beats::QUARTER && last.max(next) >= Beats::QUARTER;
        self.position % group == Beats::ZERO || has_no_beam
    }

    /// Some programs carry an accidental into other octaves and some do not, so it is restated.
    fn pitch(&mut self, pitch: Pitch, leads_up: bool) {
        let mut name = self.key.spell(pitch.number() % 12);
        let as_sharp = NoteName::from_fifths(name.fifths() + 12);
        if let Some(held) = self.tied_from
            && held.pitch == pitch
        {
            name = held.name;
        } else if leads_up && name.fifths() < self.key.sharps() - 1 && as_sharp.sharps() <= 1 {
            name = as_sharp;
        }
        let letter = name.letter();
        let sharps = name.sharps();
        let octave = (i32::from(pitch.number()) - name.semitones() - 60) / 12;
        let own = Accidental { sharps, octave };
        let usual = self.key.signature()[letter];
        let understood = self.accidentals[letter].map_or(sharps == usual, |last| last == own);
        // After a tie, a bare letter would be heard as the tied note.
        let mistakable =
            self.tied_from.is_some_and(|held| held.pitch != pitch && held.name.letter() == letter);
        self.tied_from = Some(SpelledPitch { pitch, name });
        let accidental = (!understood || mistakable).then_some(sharps);
        if accidental.is_some() {
            self.accidentals[letter] = Some(own);
        }
        self.text += &note_text(accidental, letter, octave);
    }

    fn length(&mut self, length: Beats) {
        let mut written = length.over(self.unit);
        if let Some(tuplet) = &mut self.tuplet {
            written = written * i64::from(tuplet.divisions) / i64::from(tuplet.in_time_of);
            tuplet.notes_left -= 1;
            if tuplet.notes_left == 0 {
                self.tuplet = None;
            }
        }
        match (*written.numer(), *written.denom()) {
            (1, 1) => {}
            (1, 2) => self.text.push('/'),
            (1, denominator) => self.put(format_args!("/{denominator}")),
            _ => self.put(format_args!("{written}")),
        }
        self.position += length;
        self.beam = Some(length);
    }

    fn bar(&mut self, line: BarLine, next: Option<&Element>) {
        let before_ending = matches!(next, Some(Element::Ending(_)));
        let ends_section = match line {
            BarLine::Single => false,
            BarLine::RepeatStart => true,
            BarLine::Double | BarLine::RepeatEnd(_) => !before_ending,
        };
        if line == BarLine::RepeatStart && self.bars_on_line > 0 {
            if self.beam.is_some() {
                self.text.push_str(" ||");
            }
            self.break_line();
        }
        if self.beam.take().is_some() {
            self.text.push(' ');
        }
        match line {
            BarLine::Single => self.text.push_str("| "),
            BarLine::Double => self.text.push_str(if next.is_none() { "|] " } else { "|| " }),
            BarLine::RepeatStart => self.text.push_str("|: "),
            BarLine::RepeatEnd(times) => {
                self.put(format_args!("{}| ", ":".repeat(usize::from(times.max(2)) - 1)))
            }
        }
        self.accidentals = [None; 7];
        let short = self.meter.is_some_and(|meter| self.position < meter.bar_length());
        if line != BarLine::RepeatStart {
            self.bars_on_line += usize::from(!self.in_pickup);
            self.in_pickup = short && ends_section && self.position > Beats::ZERO;
            let is_full = self.bars_on_line >= BARS_PER_LINE;
            if ends_section || is_full && line == BarLine::Single && !before_ending {
                self.break_line();
            }
        }
        if !short || line == BarLine::Single || before_ending {
            self.position = Beats::ZERO;
        }
    }

    fn break_line(&mut self) {
        self.text.truncate(self.text.trim_end().len());
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.bars_on_line = 0;
        self.beam = None;
    }
}

/// The tuplet that starts `elements`, if their first length needs one.
fn find_tuplet(elements: &[Element]) -> Option<Tuplet> {
    let odd_part = |length: Beats| {
        let denominator = *length.over(UNIT).denom() as u32;
        denominator >> denominator.trailing_zeros()
    };
    let within_bar = elements.iter().take_while(|element| {
        matches!(element, Element::Note { .. } | Element::Rest(_) | Element::Chord(_))
    });
    let mut lengths = within_bar.filter_map(Element::length);
    let mut total = lengths.next()?;
    let divisions = odd_part(total);
    if divisions == 1 {
        return None;
    }
    let mut notes = 1;
    while odd_part(total) > 1
        && let Some(length) = lengths.next().filter(|&length| odd_part(length) == divisions)
    {
        total += length;
        notes += 1;
    }
    Some(Tuplet { divisions, in_time_of: 1 << divisions.ilog2(), notes_left: notes })
}
