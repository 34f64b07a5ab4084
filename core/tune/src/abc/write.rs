//! Writes ABC to be read by people: beamed by the beat, four bars to a line.

use std::fmt::Write;

use super::text::escape;
use crate::{BarLine, Beats, Element, Key, Meter, NoteName, Pitch, Tune};

const UNIT: Beats = Beats::EIGHTH;
const BARS_PER_LINE: usize = 4;

/// The tunes, numbered from 1.
pub fn write_book<'a>(tunes: impl IntoIterator<Item = &'a Tune>) -> String {
    let written: Vec<_> =
        tunes.into_iter().zip(1..).map(|(tune, number)| write_tune(tune, number)).collect();
    written.join("\n")
}

/// As tune `number` of a book, with its text escaped.
pub fn write_tune(tune: &Tune, number: usize) -> String {
    let mut text = format!("X:{number}\nT:{}\n", escape(&tune.title));
    let order = (!tune.part_order.is_empty()).then(|| tune.part_order.iter().collect());
    let fields = [
        ('R', tune.rhythm.as_deref().map(escape)),
        ('P', order),
        ('M', Some(meter_text(tune.meter))),
        ('L', Some("1/8".to_owned())),
        ('Q', tune.tempo.map(|tempo| tempo_text(tempo, tune.meter))),
    ];
    for (name, value) in fields {
        text.extend(value.map(|value| format!("{name}:{value}\n")));
    }
    text.extend(accompaniment_for(tune).map(|pattern| format!("%%MIDI gchord {pattern}\n")));
    format!("{text}K:{}\n{}", tune.key, write_body(tune, UNIT))
}

/// One in sixteenths, where abc2midi would complain of its own: it has none for 3/2, and its
/// eighths run past an end that falls between two.
fn accompaniment_for(tune: &Tune) -> Option<String> {
    let pulse = crate::measure::Pulse::try_from(tune.meter?).ok()?;
    let ends_off_an_eighth = || {
        tune.perform().is_ok_and(|played| {
            (played.end - played.first_downbeat()) % Beats::EIGHTH != Beats::ZERO
        })
    };
    let sign = |step: usize| {
        if step == 0 {
            'f'
        } else if step.is_multiple_of(pulse.beat()) {
            'c'
        } else {
            'z'
        }
    };
    (tune.meter == Meter::new(3, 2) || tune.has_chords() && ends_off_an_eighth())
        .then(|| (0..pulse.bar()).map(sign).collect())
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
    let (letters, mark, marks) =
        if octave > 0 { ("cdefgab", "'", octave - 1) } else { ("CDEFGAB", ",", -octave) };
    [accidental, &letters[letter..=letter], &mark.repeat(marks as usize)].concat()
}

struct Writer {
    text: String,
    unit: Beats,
    key: Key,
    meter: Option<Meter>,
    /// The sharps last given to each letter in this bar, and in which octave.
    accidentals: [Option<(i8, i32)>; 7],
    /// The last pitch, while a tie from it is open.
    tied_from: Option<(Pitch, NoteName)>,
    position: Beats,
    /// The length of the last note, if the next may share its beam.
    beam: Option<Beats>,
    /// The open tuplet's scale from played to written length, and the notes left in it.
    tuplet: Option<((u32, u32), usize)>,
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
                self.text.extend(tied.then_some('-'));
                self.tied_from = self.tied_from.filter(|_| *tied);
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
                (self.key, self.accidentals) = (*key, [None; 7]);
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
        let next = rest.iter().find_map(Element::length).unwrap_or_default();
        let tuplet = if self.tuplet.is_none() { find_tuplet(rest) } else { None };
        if let Some(last) = self.beam.take().filter(|_| self.tuplet.is_none()) {
            let is_plain_eighth = |length: Beats| length == Beats::EIGHTH;
            let beat = self
                .meter
                .filter(|meter| meter.is_compound())
                .map_or(Beats::QUARTER, Meter::beat_length);
            // In 4/4 and 2/2, eighths are beamed by the half bar.
            let in_fours = self.meter.is_some_and(|meter| meter.bar_length() == Beats::WHOLE)
                && is_plain_eighth(last)
                && is_plain_eighth(next);
            let on_boundary = self.position % if in_fours { beat * 2 } else { beat } == Beats::ZERO;
            let unbeamable = beat == Beats::QUARTER && last.max(next) >= Beats::QUARTER;
            self.text.extend(
                (on_boundary
                    || unbeamable
                    || tuplet.is_some()
                    || matches!(rest[0], Element::Chord(_)))
                .then_some(' '),
            );
        }
        if let Some((scale, notes)) = tuplet {
            match (scale, notes) {
                ((3, 2), 3) => self.text.push_str("(3"),
                ((written, in_time_of), _) => {
                    self.put(format_args!("({written}:{in_time_of}:{notes}"))
                }
            }
            self.tuplet = tuplet;
        }
    }

    /// Some programs carry an accidental into other octaves and some do not, so it is restated.
    fn pitch(&mut self, pitch: Pitch, leads_up: bool) {
        let mut name = self.key.spell(pitch.number() % 12);
        let as_sharp = NoteName::from_fifths(name.fifths() + 12);
        let held_over = self.tied_from.filter(|&(from, _)| from == pitch);
        if let Some((_, held)) = held_over {
            name = held;
        } else if leads_up && name.fifths() < self.key.sharps() - 1 && as_sharp.sharps() <= 1 {
            name = as_sharp;
        }
        let (letter, sharps) = (name.letter(), name.sharps());
        let octave = (i32::from(pitch.number()) - name.semitones() - 60) / 12;
        let usual = self.key.signature()[letter];
        let understood =
            self.accidentals[letter].map_or(sharps == usual, |last| last == (sharps, octave));
        // After a tie, a bare letter would be heard as the tied note.
        let mistakable =
            self.tied_from.is_some_and(|(from, held)| from != pitch && held.letter() == letter);
        self.tied_from = Some((pitch, name));
        let accidental = (!understood || mistakable).then_some(sharps);
        if accidental.is_some() {
            self.accidentals[letter] = Some((sharps, octave));
        }
        self.text += &note_text(accidental, letter, octave);
    }

    fn length(&mut self, length: Beats) {
        let mut written = length.over(self.unit);
        if let Some(((notes, in_time_of), left)) = self.tuplet {
            written = written * i64::from(notes) / i64::from(in_time_of);
            self.tuplet = (left > 1).then_some(((notes, in_time_of), left - 1));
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
        let ends_section = match line {
            BarLine::Single => false,
            BarLine::RepeatStart => true,
            BarLine::Double | BarLine::RepeatEnd(_) => !matches!(next, Some(Element::Ending(_))),
        };
        if line == BarLine::RepeatStart && self.bars_on_line > 0 {
            self.text.extend(self.beam.map(|_| " ||"));
            self.break_line();
        }
        self.text.extend(self.beam.take().map(|_| ' '));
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
            if ends_section
                || self.bars_on_line >= BARS_PER_LINE
                    && line == BarLine::Single
                    && !matches!(next, Some(Element::Ending(_)))
            {
                self.break_line();
            }
        }
        if !short || line == BarLine::Single || matches!(next, Some(Element::Ending(_))) {
            self.position = Beats::ZERO;
        }
    }

    fn break_line(&mut self) {
        self.text.truncate(self.text.trim_end().len());
        self.text.extend((!self.text.is_empty()).then_some('\n'));
        (self.bars_on_line, self.beam) = (0, None);
    }
}

/// The scale and size of the tuplet that starts `elements`, if their first length needs one.
fn find_tuplet(elements: &[Element]) -> Option<((u32, u32), usize)> {
    let odd_part = |length: Beats| {
        let denominator = *length.over(UNIT).denom() as u32;
        denominator >> denominator.trailing_zeros()
    };
    let within_bar = elements.iter().take_while(|element| {
        matches!(element, Element::Note { .. } | Element::Rest(_) | Element::Chord(_))
    });
    let mut lengths = within_bar.filter_map(Element::length);
    let mut total = lengths.next()?;
    let (divisions, mut notes) = (odd_part(total), 1);
    while odd_part(total) > 1
        && let Some(length) = lengths.next().filter(|&length| odd_part(length) == divisions)
    {
        (total, notes) = (total + length, notes + 1);
    }
    (divisions > 1).then(|| ((divisions, 1 << divisions.ilog2()), notes))
}
