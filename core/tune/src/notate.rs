//! Writes a played grid as a tune, finding its repeats, endings, ties and triplets.

use std::ops::Range;

use crate::measure::{Grid, Pulse};
use crate::{BarLine, Beats, Chord, Element, Key, Passes, Pitch, Tune};

/// The lengths of section, in bars, that are worth a repeat sign.
const SECTION_BARS: [usize; 4] = [16, 12, 8, 4];

/// What is written on one step.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Slot {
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
    /// Steps of pickup.
    lead: usize,
    slots: Vec<Slot>,
    elements: Vec<Element>,
}

impl Grid {
    /// The tune in `key` whose grid this is.
    pub fn notate(&self, key: Key) -> Tune {
        let pickup = self.pickup.iter().map(|&onset| Slot { onset, chord: None });
        let slot = |(step, &onset): (usize, &u8)| {
            let is_due = |chord: &Chord| {
                step == 0
                    || self.chords[step - 1] != *chord
                    || step % self.pulse.bar() == 0 && onset != 0
            };
            Slot { onset, chord: self.chords.get(step).copied().filter(is_due) }
        };
        let slots = pickup.chain(self.onsets.iter().enumerate().map(slot)).collect();
        let mut score =
            Score { pulse: self.pulse, key, lead: self.pickup.len(), slots, elements: Vec::new() };
        score.write_sections();
        Tune { elements: score.elements, ..Tune::new(key, Some(self.pulse.meter())) }
    }
}

impl Score {
    fn write_sections(&mut self) {
        let bar = self.pulse.bar();
        let end = self.slots.len();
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

    fn in_bar(&self, step: usize) -> usize {
        (step + self.pulse.bar() - self.lead) % self.pulse.bar()
    }

    /// No note may be held across a repeat sign or into an ending.
    fn can_cut(&self, step: usize) -> bool {
        self.slots.get(step).is_none_or(|slot| slot.onset != 0)
    }

    fn repeat_at(&self, start: usize, period: usize) -> Option<Repeat> {
        let second = self.slots.get(start + period..(start + 2 * period).min(self.slots.len()))?;
        if second.len() + self.pulse.bar() <= period
            || !(0..3).all(|times| self.can_cut(start + times * period))
        {
            return None;
        }
        let alike = second.iter().zip(&self.slots[start..]).take_while(|(a, b)| a == b).count();
        if alike == period {
            return Some(Repeat { start, ending: start + period, period });
        }
        let shortest_body = period - (period / 4).min(2 * self.pulse.bar());
        let can_start_ending =
            |&at: &usize| self.in_bar(at) == 0 && self.can_cut(at) && self.can_cut(at + period);
        let ending = (start + shortest_body..=start + alike.min(second.len() - 1))
            .rev()
            .find(can_start_ending)?;
        Some(Repeat { start, ending, period })
    }

    fn write_notes(&mut self, range: Range<usize>) {
        let mut step = range.start;
        while step < range.end {
            if step > range.start && self.in_bar(step) == 0 {
                self.elements.push(Element::Bar(BarLine::Single));
            }
            if let Some(chord) = self.slots[step].chord {
                let symbol = chord.transposed(-self.key.shift_to_white()).symbol_in(self.key);
                self.elements.push(Element::Chord(symbol));
            }
            if self.is_triplet(step, range.end) {
                let third = Beats::QUARTER.scaled(1, 3).expect("thirds are exact");
                for (at, next) in [(0, 1), (1, 3), (3, 4)] {
                    self.write_note(step + at..step + next, third);
                }
                step += 4;
            } else {
                let steps = self.plain_length(step, range.end);
                self.write_note(step..step + steps, Beats::SIXTEENTH * steps as i64);
                step += steps;
            }
        }
    }

    /// The grid rounds a triplet to sixteenth, eighth, sixteenth, which is far the rarer figure.
    fn is_triplet(&self, step: usize, end: usize) -> bool {
        let beat = &self.slots[step..end.min(step + 4)];
        let on_simple_beat = self.pulse.beat() == 4 && self.in_bar(step).is_multiple_of(4);
        on_simple_beat
            && beat.iter().map(|slot| slot.onset != 0).eq([true, true, false, true])
            && beat[1..].iter().all(|slot| slot.chord.is_none())
    }

    /// The steps of the longest single note that can be written here without hiding a beat.
    fn plain_length(&self, step: usize, end: usize) -> usize {
        let place = self.in_bar(step);
        let beat = self.pulse.beat();
        let room =
            if place.is_multiple_of(beat) { self.pulse.bar() - place } else { beat - place % beat };
        let held = self.slots[step + 1..end]
            .iter()
            .take(room - 1)
            .take_while(|slot| slot.onset == 0 && slot.chord.is_none())
            .count();
        let values: &[usize] =
            if beat == 6 { &[24, 12, 6, 4, 3, 2] } else { &[24, 16, 12, 8, 6, 4, 3, 2] };
        values.iter().copied().find(|&value| value <= held + 1).unwrap_or(1)
    }

    fn write_note(&mut self, steps: Range<usize>, length: Beats) {
        let sounding = self.slots[..=steps.start].iter().rev().find(|slot| slot.onset != 0);
        let pitch =
            sounding.and_then(|slot| Pitch::new(i32::from(slot.onset) - self.key.shift_to_white()));
        let tied = !self.can_cut(steps.end);
        self.elements.push(match pitch {
            Some(pitch) => Element::Note { pitch, length, tied },
            None => Element::Rest(length),
        });
    }
}
