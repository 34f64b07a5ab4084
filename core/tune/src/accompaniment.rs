//! A dance band's bass and chords, from a tune's chord symbols.

use crate::model::MAX_PLAYED;
use crate::{Beats, ChordSymbol, Meter, Performance, Pitch, PlayedNote, TooLong};

/// The lowest note of the octave that each part keeps to: G2, and G3.
const BASS_FLOOR: u8 = 43;
const CHORD_FLOOR: u8 = 55;

/// Chords and a bass line for a performance.
#[derive(Debug, Default)]
pub struct Accompaniment {
    pub bass: Vec<PlayedNote>,
    pub chords: Vec<PlayedNote>,
}

#[derive(Clone, Copy)]
enum Stroke {
    Bass,
    Chord,
}

/// Each stroke of a bar, with its length: oom-pah, oom-pah-pah, or a jig's long and short.
fn pattern(meter: Meter) -> Vec<(Stroke, Beats)> {
    let unit = meter.unit_length();
    match meter.count() {
        count if meter.is_compound() => {
            [(Stroke::Bass, unit * 2), (Stroke::Chord, unit)].repeat(usize::from(count / 3))
        }
        2 => {
            let half = unit.scaled(1, 2).unwrap_or(unit);
            [(Stroke::Bass, half), (Stroke::Chord, half)].repeat(2)
        }
        count if count.is_multiple_of(2) => {
            [(Stroke::Bass, unit), (Stroke::Chord, unit)].repeat(usize::from(count / 2))
        }
        count => {
            let mut strokes = vec![(Stroke::Chord, unit); count.into()];
            strokes[0] = (Stroke::Bass, unit);
            strokes
        }
    }
}

impl Accompaniment {
    /// It is silent until the first chord and the first full bar, and holds the last chord.
    /// Fails if that takes more strokes than a tune may have notes, as a few long ones can.
    pub fn of(performance: &Performance) -> Result<Self, TooLong> {
        let mut band = Self::default();
        if performance.chords.is_empty() {
            return Ok(band);
        }
        let mut strokes = 0;
        let Some(last_note) = performance.notes.last() else { return Ok(band) };
        let ends =
            performance.bars.iter().skip(1).map(|&(start, _)| start).chain([performance.end]);
        for (&(start, meter), end) in performance.bars.iter().zip(ends) {
            if start < Beats::ZERO {
                continue;
            }
            let end = end.min(last_note.onset);
            let mut time = start;
            let mut last_bass = None;
            for (stroke, length) in pattern(meter.unwrap_or(Meter::COMMON)).into_iter().cycle() {
                if time >= end {
                    break;
                }
                strokes += 1;
                if strokes > MAX_PLAYED {
                    return Err(TooLong);
                }
                let heard = length.min(end - time);
                match (stroke, performance.chord_at(time)) {
                    (Stroke::Bass, Some(symbol)) => {
                        // Under an unchanged chord, the bass rocks to the fifth.
                        let fifth =
                            (symbol.chord().root() + symbol.chord().quality().intervals()[2]) % 12;
                        let class = if last_bass == Some((symbol, symbol.bass())) {
                            fifth
                        } else {
                            symbol.bass()
                        };
                        band.bass.push(in_octave(class, BASS_FLOOR, time, heard));
                        last_bass = Some((symbol, class));
                    }
                    (Stroke::Chord, Some(symbol)) => {
                        band.strum(symbol, time, heard.scaled(3, 4).unwrap_or(heard))
                    }
                    (_, None) => {}
                }
                time += length;
            }
        }
        if let Some(symbol) = performance.chord_at(last_note.onset) {
            band.bass.push(in_octave(symbol.bass(), BASS_FLOOR, last_note.onset, last_note.length));
            band.strum(symbol, last_note.onset, last_note.length);
        }
        Ok(band)
    }

    fn strum(&mut self, symbol: &ChordSymbol, onset: Beats, length: Beats) {
        let chord = symbol.chord();
        let classes =
            chord.quality().intervals().iter().map(|interval| (chord.root() + interval) % 12);
        self.chords.extend(classes.map(|class| in_octave(class, CHORD_FLOOR, onset, length)));
    }
}

fn in_octave(class: u8, floor: u8, onset: Beats, length: Beats) -> PlayedNote {
    let number = floor + (class + 12 - floor % 12) % 12;
    PlayedNote {
        onset,
        length,
        pitch: Pitch::new(number.into()).expect("both octaves are within MIDI's range"),
    }
}
