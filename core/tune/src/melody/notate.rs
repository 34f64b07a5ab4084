//! Writes a plan and its figures as a tune, finding its repeats, endings and ties.

use std::ops::Range;

use super::figure::GRAIN;
use super::{Figure, Plan};
use crate::measure::Pulse;
use crate::{BarLine, Chord, Dance, Element, Key, Passes, Pitch, Tune};

/// The lengths of section, in bars, that are worth a repeat sign.
const SECTION_BARS: [usize; 4] = [16, 12, 8, 4];

/// What is written on one tick.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Mark {
    /// The MIDI note that starts here, or 0.
    onset: u8,
    chord: Option<Chord>,
}

/// `start..ending` is played twice, and leads first into `ending..start + period`.
struct Repeat {
    start: usize,
    ending: usize,
    period: usize,
}

struct Score {
    pulse: Pulse,
    key: Key,
    /// Ticks of pickup.
    lead: usize,
    marks: Vec<Mark>,
    elements: Vec<Element>,
}

impl Plan {
    /// The untitled tune that `figures` make, which must fill the plan.
    pub fn notate(&self, figures: &[Figure]) -> Tune {
        self.notate_ticks(figures, 0..self.ticks())
    }

    /// As much of that tune as lies in `ticks`, which must start and end as slots do.
    pub fn notate_ticks(&self, figures: &[Figure], ticks: Range<usize>) -> Tune {
        let pulse = self.setting.pulse;
        let bar = pulse.bar_ticks();
        let lead = (bar - self.place_in_bar(ticks.start)) % bar;
        let mut marks = vec![Mark::default(); self.ticks()];
        for onset in self.onsets(figures) {
            marks[onset.tick].onset = self.midi(onset.pitch);
        }
        let mut last = None;
        for (tick, chord) in self.chords().filter(|&(tick, _)| tick >= ticks.start + lead) {
            let opens_bar = self.place_in_bar(tick) == 0 && marks[tick].onset != 0;
            if last != Some(chord) || opens_bar {
                marks[tick].chord = Some(chord);
                last = Some(chord);
            }
        }
        let key = self.setting.key;
        let mut score =
            Score { pulse, key, lead, marks: marks[ticks].into(), elements: Vec::new() };
        score.write_sections();
        Tune {
            rhythm: self.kind.clone().or(self.setting.dance.map(Dance::label)),
            elements: score.elements,
            ..Tune::new(key, Some(pulse.meter()))
        }
    }
}

impl Score {
    fn write_sections(&mut self) {
        let bar = self.pulse.bar_ticks();
        let end = self.marks.len();
        let mut written = 0;
        let mut cursor = 0;
        while cursor < end {
            let next_bar_line = cursor + (bar - self.in_bar(cursor)) % bar;
            let mut candidates = SECTION_BARS
                .iter()
                .flat_map(|bars| [(cursor, bars * bar), (next_bar_line, bars * bar)]);
            let Some(Repeat { start, ending, period }) =
                candidates.find_map(|(start, period)| self.repeat_at(start, period))
            else {
                cursor += 4 * bar;
                continue;
            };
            self.write_notes(written..start);
            self.elements.push(Element::Bar(BarLine::RepeatStart));
            self.write_notes(start..ending);
            cursor = (start + 2 * period).min(end);
            if ending < start + period {
                self.elements
                    .extend([Element::Bar(BarLine::Single), Element::Ending(Passes::FIRST)]);
                self.write_notes(ending..start + period);
                self.elements
                    .extend([Element::Bar(BarLine::RepeatEnd(2)), Element::Ending(Passes::SECOND)]);
                self.write_notes(ending + period..cursor);
                self.elements.push(Element::Bar(BarLine::Double));
            } else {
                self.elements.push(Element::Bar(BarLine::RepeatEnd(2)));
            }
            written = cursor;
        }
        if written < end {
            self.write_notes(written..end);
            self.elements.push(Element::Bar(BarLine::Double));
        }
    }

    fn in_bar(&self, tick: usize) -> usize {
        (tick + self.pulse.bar_ticks() - self.lead) % self.pulse.bar_ticks()
    }

    /// No note may be held across a repeat sign or into an ending.
    fn can_cut(&self, tick: usize) -> bool {
        self.marks.get(tick).is_none_or(|mark| mark.onset != 0)
    }

    fn repeat_at(&self, start: usize, period: usize) -> Option<Repeat> {
        let second = self.marks.get(start + period..(start + 2 * period).min(self.marks.len()))?;
        if second.len() + self.pulse.bar_ticks() <= period
            || !(0..3).all(|times| self.can_cut(start + times * period))
        {
            return None;
        }
        let alike = second.iter().zip(&self.marks[start..]).take_while(|(a, b)| a == b).count();
        if alike == period {
            return Some(Repeat { start, ending: start + period, period });
        }
        let shortest_body = period - (period / 4).min(2 * self.pulse.bar_ticks());
        let can_start_ending =
            |&at: &usize| self.in_bar(at) == 0 && self.can_cut(at) && self.can_cut(at + period);
        let ending = (start + shortest_body..=start + alike.min(second.len() - 1))
            .rev()
            .find(can_start_ending)?;
        Some(Repeat { start, ending, period })
    }

    fn write_notes(&mut self, ticks: Range<usize>) {
        let mut tick = ticks.start;
        while tick < ticks.end {
            if tick > ticks.start && self.in_bar(tick) == 0 {
                self.elements.push(Element::Bar(BarLine::Single));
            }
            let (notes, length) = match self.triplet_at(tick) {
                Some(length) => (3, length),
                None => (1, self.plain_length(tick, ticks.end)),
            };
            for _ in 0..notes {
                self.write_note(tick..tick + length);
                tick += length;
            }
        }
    }

    /// The ticks of each note of the triplet that starts at `tick`, if one does.
    fn triplet_at(&self, tick: usize) -> Option<usize> {
        let mut following = self.marks[tick + 1..].iter().take(8);
        let length = 1 + following.position(|mark| mark.onset != 0)?;
        (!length.is_multiple_of(GRAIN)).then_some(length)
    }

    /// The ticks of the longest single note that can be written here without hiding a beat.
    fn plain_length(&self, tick: usize, end: usize) -> usize {
        let place = self.in_bar(tick);
        let beat = self.pulse.beat_ticks();
        let room = if place.is_multiple_of(beat) {
            self.pulse.bar_ticks() - place
        } else {
            beat - place % beat
        };
        let rest = self.marks[tick + 1..end].iter().take(room - 1);
        let held = 1 + rest.take_while(|&&mark| mark == Mark::default()).count();
        let values: &[usize] = if self.pulse.meter().is_compound() {
            &[72, 36, 18, 12, 9, 6]
        } else {
            &[72, 48, 36, 24, 18, 12, 9, 6]
        };
        values.iter().copied().find(|&value| value <= held).unwrap_or(GRAIN)
    }

    /// Writes one note, after the last chord that comes in during it.
    fn write_note(&mut self, ticks: Range<usize>) {
        if let Some(chord) = self.marks[ticks.clone()].iter().rev().find_map(|mark| mark.chord) {
            self.elements.push(Element::Chord(chord.symbol_in(self.key)));
        }
        let sounding = self.marks[..=ticks.start].iter().rev().find(|mark| mark.onset != 0);
        let length = self.pulse.tick() * ticks.len() as i64;
        let tied = !self.can_cut(ticks.end);
        self.elements.push(match sounding.and_then(|mark| Pitch::new(mark.onset.into())) {
            Some(pitch) => Element::Note { pitch, length, tied },
            None => Element::Rest(length),
        });
    }
}
