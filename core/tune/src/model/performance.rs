//! A tune as it sounds: notes, chords and bars in time.

use super::{BarLine, Beats, ChordSymbol, Element, Meter, Pitch, TooLong, Tune};

/// A note in time, counted from the start of the performance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlayedNote {
    pub onset: Beats,
    pub length: Beats,
    pub pitch: Pitch,
}

/// A tune with its repeats played out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Performance {
    /// In order, with tied notes joined.
    pub notes: Vec<PlayedNote>,
    pub chords: Vec<(Beats, ChordSymbol)>,
    /// When each bar starts, with its meter. A pickup's bar starts before zero.
    pub bars: Vec<(Beats, Option<Meter>)>,
    pub end: Beats,
}

impl Tune {
    /// Plays the parts in their stated order, with their repeats.
    pub fn perform(&self) -> Result<Performance, TooLong> {
        Ok(self.perform_elements(&self.playing_order(true)?))
    }

    /// Plays from top to bottom, with repeats but whatever the part order.
    pub fn perform_as_written(&self) -> Result<Performance, TooLong> {
        Ok(self.perform_elements(&self.playing_order(false)?))
    }

    fn perform_elements(&self, order: &[usize]) -> Performance {
        // A jump back must find the meter that was written there.
        let mut meters = Vec::with_capacity(self.elements.len());
        let mut meter = self.meter;
        for element in &self.elements {
            if let Element::Meter(changed) = element {
                meter = *changed;
            }
            meters.push(meter);
        }

        let mut played = Performance::default();
        let mut tie_open = false;
        let mut bar_open = false;
        for &index in order {
            let element = &self.elements[index];
            if element.length().is_some() && !bar_open {
                played.bars.push((played.end, meters[index]));
                bar_open = true;
            }
            match *element {
                Element::Note { pitch, length, tied } => {
                    match played.notes.last_mut() {
                        Some(last) if tie_open && last.pitch == pitch => last.length += length,
                        _ => played.notes.push(PlayedNote { onset: played.end, length, pitch }),
                    }
                    tie_open = tied;
                }
                Element::Rest(_) => tie_open = false,
                Element::Chord(ref symbol) => {
                    played.chords.pop_if(|(time, _)| *time == played.end);
                    played.chords.push((played.end, symbol.clone()));
                }
                Element::Bar(line) if bar_open => bar_open = !played.close_bar(line),
                _ => {}
            }
            played.end += element.length().unwrap_or_default();
        }
        played
    }
}

impl Performance {
    /// Whether `line` ends the open bar. Repeat signs and double bars may stand inside one.
    fn close_bar(&mut self, line: BarLine) -> bool {
        let is_first = self.bars.len() == 1;
        let Some((start, Some(meter))) = self.bars.last_mut() else { return true };
        let short = self.end - *start < meter.bar_length();
        if short && is_first {
            *start = self.end - meter.bar_length();
        }
        !short || is_first || line == BarLine::Single
    }

    /// When the first full bar starts.
    pub fn first_downbeat(&self) -> Beats {
        self.bars
            .iter()
            .map(|&(start, _)| start)
            .find(|&start| start >= Beats::ZERO)
            .unwrap_or(self.end)
    }

    /// The chord that sounds at `time`, if one has begun.
    pub fn chord_at(&self, time: Beats) -> Option<&ChordSymbol> {
        let begun = self.chords.partition_point(|&(start, _)| start <= time);
        self.chords[..begun].last().map(|(_, symbol)| symbol)
    }
}
