//! Marks that tell a model where it is in a tune, and that a half bar repeats an earlier one.
//!
//! Folk tunes are built from eight-bar phrases and repeats, and a small LSTM counts and copies
//! poorly. So in the canonical spelling each bar opens with a sign for its place, which the sampler
//! supplies. Each span opens with a space if it is new, or a letter for how many bars back it was
//! heard: the model learns when to repeat, and the sampler does the copying.

use std::collections::BTreeMap;
use std::ops::Range;

use tunefinch_tune::abc::{BarPlace, Strict};
use tunefinch_tune::measure::Pulse;

const NEW: char = ' ';
/// Each mark and its distance in written bars. Of several that are true, the first is used.
pub(super) const ECHOES: [(char, u32); 12] = [
    ('h', 4),
    ('j', 2),
    ('k', 8),
    ('l', 1),
    ('n', 9),
    ('o', 6),
    ('p', 12),
    ('q', 16),
    ('r', 3),
    ('s', 5),
    ('t', 10),
    ('w', 7),
];

/// The usual pickups, in steps.
const PICKUPS: [usize; 7] = [0, 1, 2, 3, 4, 6, 8];
/// A sign for the first bar of each of 8 phrases, for each of the 6 bars after, for an eighth bar
/// and for a tune's last by the pickup that they leave room for, and for the 3 bars before the
/// last; and all those again for inside a repeat.
const BAR_SIGNS: Range<char> = '①'..'⒢';

pub(super) fn marks() -> impl Iterator<Item = char> {
    ECHOES.map(|(mark, _)| mark).into_iter().chain(BAR_SIGNS)
}

/// A written bar, and a step in it.
type Place = (u32, usize);

fn lag_of(c: char) -> Option<u32> {
    ECHOES.iter().find(|&&(mark, _)| mark == c).map(|&(_, lag)| lag)
}

pub fn is_echo(c: char) -> bool {
    lag_of(c).is_some()
}

pub fn is_bar_sign(c: char) -> bool {
    BAR_SIGNS.contains(&c)
}

/// Takes the marks out of the lines of music in `text`.
pub fn strip_marks(text: &str) -> String {
    let strip = |line: &str| {
        if line.get(1..2) == Some(":") && line.starts_with(['M', 'K', 'R']) {
            line.to_owned()
        } else {
            line.replace(is_echo, " ").replace(is_bar_sign, "")
        }
    };
    text.split_inclusive('\n').map(strip).collect()
}

/// Follows a tune's body, and remembers the text of each span.
#[derive(Clone)]
pub struct Echoes {
    strict: Strict,
    span: usize,
    spans: BTreeMap<Place, String>,
    /// The span being written. A sign ends it, even in its middle.
    current: Option<Place>,
}

impl Echoes {
    pub fn new(strict: Strict, pulse: Pulse) -> Self {
        Self { strict, span: pulse.span(), spans: BTreeMap::new(), current: None }
    }

    pub fn strict(&self) -> Strict {
        self.strict
    }

    /// See [`Strict::fenced`].
    pub fn fence(&mut self, step: u32, may_tie: bool) {
        self.strict = self.strict.fenced(step, may_tie);
    }

    /// The sign of the bar that a chord or note written next would open.
    pub fn bar_sign(&self) -> Option<char> {
        let BarPlace { played_bars, in_repeat, short_by, bars_left } = self.strict.opens_bar()?;
        let pickup = PICKUPS.iter().position(|&usual| usual == short_by).unwrap_or(PICKUPS.len());
        let sign = match (bars_left, played_bars % 8) {
            (1, _) => 22 + pickup,
            (2..=4, _) => 28 + bars_left,
            (_, 0) => (played_bars / 8).min(7),
            (_, 7) => 14 + pickup,
            (_, bar) => 7 + bar,
        };
        BAR_SIGNS.clone().nth(2 * sign + usize::from(in_repeat))
    }

    /// The text that `mark` would stand for here, if it is a mark that may come next.
    pub fn echo(&self, mark: char) -> Option<&str> {
        let lag = lag_of(mark)?;
        let before = self.strict.after(NEW)?;
        let (bar, step) = before.after('"')?.event_place()?;
        let text = self.spans.get(&(bar.checked_sub(lag)?, step))?;
        before.after_all(text).map(|_| text.as_str())
    }

    /// Takes a character that is not a mark, or returns false and changes nothing if it is illegal.
    pub fn take(&mut self, c: char) -> bool {
        let Some(next) = self.strict.after(c) else { return false };
        match next.event_place() {
            Some(place) if place.1 % self.span == 0 && self.current != Some(place) => {
                self.current = Some(place)
            }
            None if "|:[".contains(c) => self.current = None,
            _ => {}
        }
        if c != NEW
            && let Some(place) = self.current
        {
            self.spans.entry(place).or_default().push(c);
        }
        self.strict = next;
        true
    }

    /// `body`, which has no spaces, with its marks. `None` if it is not strict ABC.
    pub fn mark(mut self, body: &str) -> Option<String> {
        let mut starts = Vec::new();
        for (at, c) in body.char_indices() {
            let before = self.current;
            let bar_sign = self.bar_sign();
            if !self.take(c) {
                return None;
            }
            if self.current != before
                && let Some(place) = self.current
            {
                starts.push((at, place, bar_sign));
            }
        }
        let mut marked = body.to_owned();
        for (at, (bar, step), bar_sign) in starts.into_iter().rev() {
            let is_true = |&(_, lag): &(char, u32)| {
                bar.checked_sub(lag).and_then(|earlier| self.spans.get(&(earlier, step)))
                    == self.spans.get(&(bar, step))
            };
            marked.insert(at, ECHOES.into_iter().find(is_true).map_or(NEW, |(mark, _)| mark));
            if let Some(bar_sign) = bar_sign {
                marked.insert(at, bar_sign);
            }
        }
        Some(marked)
    }
}

#[cfg(test)]
mod tests {
    use tunefinch_tune::abc::Limits;
    use tunefinch_tune::{Beats, Meter};

    use super::*;

    #[test]
    fn repeated_half_bars_are_marked_and_can_be_copied_again() {
        let pulse = Pulse::try_from(Meter::new(6, 8).unwrap()).unwrap();
        let start = Echoes::new(Strict::new(pulse, Beats::EIGHTH, Limits::LOOSE).unwrap(), pulse);
        let marked =
            start.clone().mark("\"G\"GABd2-d|\"D\"A3FED|\"G\"GABd2B|\"D\"A3FED|]\n\n").unwrap();
        let expected = "① \"G\"GAB d2-d|⑰ \"D\"A3 FED|⑲j\"G\"GAB d2B|⑴j\"D\"A3jFED|]\n\n";
        assert_eq!(marked, expected);

        let mut echoes = start;
        assert!(" \"G\"GAB d2-d| \"D\"A3 FED|".chars().all(|c| echoes.take(c)));
        assert_eq!(
            ['j', 'l', 'h'].map(|mark| echoes.echo(mark)),
            [Some("\"G\"GAB"), Some("\"D\"A3"), None]
        );
        assert!(echoes.take('A'));
        assert_eq!(echoes.echo('j'), None);
    }
}
