//! The order in which a tune's elements are played: its parts, repeats and endings.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{BarLine, Beats, Element, Tune};
use crate::measure::{MAX_BARS, MAX_STEPS_PER_BAR};

/// Some fifty times the longest real tune.
pub(crate) const MAX_PLAYED: usize = 200_000;
/// Looking at this many elements takes about as long as all that is done with one that is played.
const LOOKS_PER_ELEMENT: usize = 16;
/// Measuring a tune compares every pair of its notes, and this many pairs cost as much as one note.
const PAIRS_PER_ELEMENT: usize = 2048;
/// The sixteenth notes in the longest grid. No more of a tune than that is ever measured.
const MOST_MEASURED: usize = MAX_BARS * MAX_STEPS_PER_BAR;

/// A tune whose repeats play out past the limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "with its repeats and parts played out, the tune passes the limit of {MAX_PLAYED} notes \
     and signs"
)]
pub struct TooLong;

impl Tune {
    /// Indices into `elements`. Music before the first label is an introduction.
    pub(super) fn playing_order(&self, follow_parts: bool) -> Result<Vec<usize>, TooLong> {
        let mut player = Player::of(self);
        player.play_tune(follow_parts)?;
        Ok(player.played)
    }

    /// Fails as [`Self::perform`] would. Either way, it adds to `cost` the notes, signs and beats
    /// that playing and measuring the tune go through.
    pub(crate) fn check_length(&self, cost: &mut usize) -> Result<(), TooLong> {
        let mut player = Player::of(self);
        let mut result = player.play_tune(true);
        *cost += player.cost();
        result?;
        if !self.part_order.is_empty() {
            player = Player::of(self);
            result = player.play_tune(false);
            *cost += player.cost();
        }
        // A tune is measured as it is written, and not at all if that is too long.
        if result.is_ok() {
            *cost += player.measuring_cost();
        }
        Ok(())
    }

    /// Each label that has music, with the elements from it to the next label.
    pub fn parts(&self) -> Vec<(char, Range<usize>)> {
        let mut parts: Vec<(char, Range<usize>)> = Vec::new();
        for (index, element) in self.elements.iter().enumerate() {
            match (element, parts.last_mut()) {
                (Element::Part(label), _) => parts.push((*label, index..index + 1)),
                (_, Some((_, range))) => range.end = index + 1,
                _ => {}
            }
        }
        parts.retain(|(_, range)| {
            self.elements[range.clone()].iter().any(|element| element.length().is_some())
        });
        parts
    }
}

struct Player<'a> {
    tune: &'a Tune,
    elements: &'a [Element],
    played: Vec<usize>,
    /// Elements played or looked at.
    work: usize,
}

/// The repeatable section being played.
struct Section {
    start: usize,
    /// Whether `|:` opened it. If not, a double bar or a part label starts it afresh.
    marked: bool,
    pass: u32,
    in_ending: bool,
    /// The bars played of the current ending.
    ending_bars: u32,
    /// The bars of the ending before it.
    last_ending_bars: u32,
}

impl Section {
    fn starting_at(start: usize, marked: bool) -> Self {
        Self { start, marked, pass: 1, in_ending: false, ending_bars: 0, last_ending_bars: 0 }
    }
}

impl<'a> Player<'a> {
    fn of(tune: &'a Tune) -> Self {
        Self { tune, elements: &tune.elements, played: Vec::new(), work: 0 }
    }

    fn cost(&self) -> usize {
        self.played.len() + self.work / LOOKS_PER_ELEMENT
    }

    /// The beats that were played, each of which has a place on the grid, and the pairs of notes.
    fn measuring_cost(&self) -> usize {
        let mut notes = 0;
        let mut end = Beats::ZERO;
        for length in self.played.iter().filter_map(|&index| self.elements[index].length()) {
            notes += 1;
            end += length;
        }
        let steps = MOST_MEASURED.min(end.round_to(Beats::SIXTEENTH) as usize);
        steps / 4 + steps.min(notes).pow(2) / PAIRS_PER_ELEMENT
    }

    fn play_tune(&mut self, follow_parts: bool) -> Result<(), TooLong> {
        let tune = self.tune;
        if !follow_parts || tune.part_order.is_empty() {
            return self.play(0..self.elements.len());
        }
        let parts = tune.parts();
        self.play(0..parts.first().map_or(self.elements.len(), |(_, range)| range.start))?;
        // Of several parts with one label, the first is played.
        let mut by_label = BTreeMap::new();
        by_label.extend(parts.into_iter().rev());
        for range in tune.part_order.iter().filter_map(|label| by_label.get(label)) {
            self.play(range.clone())?;
        }
        Ok(())
    }

    fn play(&mut self, range: Range<usize>) -> Result<(), TooLong> {
        let mut section = Section::starting_at(range.start, false);
        let mut next = range.start;
        while next < range.end {
            self.spend(1)?;
            self.played.push(next);
            let element = &self.elements[next];
            next += 1;
            match *element {
                // A symbol's text is copied each time that it is played, and may be a line long.
                Element::Chord(ref symbol) => self.spend(symbol.suffix_bytes())?,
                Element::Bar(BarLine::RepeatStart) => section = Section::starting_at(next, true),
                Element::Bar(BarLine::RepeatEnd(times)) => {
                    let later_ending = section.in_ending
                        && self.find_ending(section.start..range.end, section.pass + 1)?.is_some();
                    if section.pass < u32::from(times) || later_ending {
                        next = section.start;
                        section = Section {
                            pass: section.pass + 1,
                            in_ending: false,
                            ending_bars: 0,
                            last_ending_bars: section.ending_bars + 1,
                            ..section
                        };
                    } else {
                        section = Section::starting_at(next, false);
                    }
                }
                Element::Bar(BarLine::Double) | Element::Part(_) => {
                    let before_ending = matches!(self.elements.get(next), Some(Element::Ending(_)));
                    let ends_section = if section.pass == 1 {
                        !section.marked
                            && !section.in_ending
                            && !before_ending
                            && !self.is_mid_phrase(section.start..next)?
                    } else {
                        section.in_ending
                    };
                    if ends_section {
                        section = Section::starting_at(next, false);
                    }
                }
                Element::Bar(BarLine::Single) if section.in_ending => {
                    section.ending_bars += 1;
                    // A last ending that nothing closes is taken to be as long as the one before.
                    if section.ending_bars == section.last_ending_bars
                        && self.find_ending(section.start..range.end, section.pass + 1)?.is_none()
                    {
                        section = Section::starting_at(next, false);
                    }
                }
                Element::Ending(passes) if passes.contains(section.pass) => {
                    section.in_ending = true
                }
                // A later ending with no repeat before it is simply played.
                Element::Ending(_)
                    if section.pass == 1 && self.find_ending(next - 1..range.end, 1)?.is_none() => {
                }
                Element::Ending(_) => match self
                    .find_ending(next - 1..range.end, section.pass)?
                    .filter(|&at| at >= next)
                {
                    Some(ending) => next = ending,
                    None => {
                        next = self.skip_ending(next..range.end)?;
                        section = Section::starting_at(next, false);
                    }
                },
                _ => {}
            }
        }
        Ok(())
    }

    /// Returns the index after the first repeat sign or double bar in `range`, or else its end.
    fn skip_ending(&mut self, range: Range<usize>) -> Result<usize, TooLong> {
        let closes =
            |element: &Element| matches!(element, Element::Bar(line) if *line != BarLine::Single);
        let elements = &self.elements[range.clone()];
        let skipped = elements.iter().position(closes).map_or(elements.len(), |at| at + 1);
        self.spend(skipped)?;
        Ok(range.start + skipped)
    }

    /// Whether `range` is more than a pickup but less than a phrase, so that a double bar after
    /// it is a typing error.
    fn is_mid_phrase(&mut self, range: Range<usize>) -> Result<bool, TooLong> {
        self.spend(range.len())?;
        let last = &self.elements[range.end - 1];
        let elements = &self.elements[range];
        let length = elements
            .iter()
            .filter_map(Element::length)
            .fold(Beats::ZERO, |sum, length| sum + length);
        let bar_lines =
            elements.iter().filter(|element| matches!(element, Element::Bar(_))).count();
        Ok(matches!(last, Element::Bar(_))
            && bar_lines < 4
            && (Beats::QUARTER * 3..Beats::QUARTER * 12).contains(&length))
    }

    /// The ending for `pass` in the first group of endings within `range`.
    fn find_ending(&mut self, range: Range<usize>, pass: u32) -> Result<Option<usize>, TooLong> {
        let mut in_group = false;
        for at in range {
            self.spend(1)?;
            match self.elements[at] {
                Element::Ending(passes) if in_group && passes.contains(1) => break,
                Element::Ending(passes) if passes.contains(pass) => return Ok(Some(at)),
                Element::Ending(_) => in_group = true,
                Element::Bar(BarLine::RepeatStart) if in_group => break,
                _ => {}
            }
        }
        Ok(None)
    }

    fn spend(&mut self, work: usize) -> Result<(), TooLong> {
        self.work += work;
        if self.played.len() >= MAX_PLAYED || self.work > 20 * MAX_PLAYED {
            Err(TooLong)
        } else {
            Ok(())
        }
    }
}
