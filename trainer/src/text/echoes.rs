//! Marks that say a half bar repeats an earlier one.
//!
//! Folk tunes are built from repeats, and a small LSTM copies poorly. So in the canonical spelling
//! each span opens with a mark: a space if it is new, or a letter for how many bars back it was
//! heard. The model learns when to repeat, and the sampler does the copying. ABC leaves these
//! letters free for decorations, so marked text is still ABC.

use std::collections::BTreeMap;

use tunefinch_tune::abc::Strict;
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

/// A written bar, and a step in it.
type Place = (u32, usize);

fn lag_of(c: char) -> Option<u32> {
    ECHOES.iter().find(|&&(mark, _)| mark == c).map(|&(_, lag)| lag)
}

/// Takes the marks out of the lines of music in `text`.
pub fn strip_marks(text: &str) -> String {
    let strip = |line: &str| {
        if line.get(1..2) == Some(":") && line.starts_with(['M', 'K', 'R']) {
            line.to_owned()
        } else {
            line.replace(|c| lag_of(c).is_some(), " ")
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

    /// The text that `mark` would stand for here, if it is a mark that may come next.
    pub fn echo(&self, mark: char) -> Option<&str> {
        let (lag, before) = (lag_of(mark)?, self.strict.after(NEW)?);
        let (bar, step) = before.after('"')?.event_place()?;
        let text = self.spans.get(&(bar.checked_sub(lag)?, step))?;
        before.after_all(text).map(|_| text.as_str())
    }

    /// Takes a character that is not a mark. Returns false, and changes nothing, if it may not come.
    pub fn take(&mut self, c: char) -> bool {
        let Some(next) = self.strict.after(c) else { return false };
        match next.event_place() {
            Some(place) if place.1 % self.span == 0 && self.current != Some(place) => {
                self.current = Some(place)
            }
            None if "|:[".contains(c) => self.current = None,
            _ => {}
        }
        if let Some(place) = self.current.filter(|_| c != NEW) {
            self.spans.entry(place).or_default().push(c);
        }
        self.strict = next;
        true
    }

    /// `body`, which has no spaces, with a mark before each span. `None` if it is not strict ABC.
    pub fn mark(mut self, body: &str) -> Option<String> {
        let mut starts = Vec::new();
        for (at, c) in body.char_indices() {
            let before = self.current;
            self.take(c).then_some(())?;
            starts.extend(self.current.filter(|_| self.current != before).map(|place| (at, place)));
        }
        let mut marked = body.to_owned();
        for (at, (bar, step)) in starts.into_iter().rev() {
            let is_true = |&(_, lag): &(char, u32)| {
                bar.checked_sub(lag).and_then(|earlier| self.spans.get(&(earlier, step)))
                    == self.spans.get(&(bar, step))
            };
            marked.insert(at, ECHOES.into_iter().find(is_true).map_or(NEW, |(mark, _)| mark));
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
        assert_eq!(marked, " \"G\"GAB d2-d| \"D\"A3 FED|j\"G\"GAB d2B|j\"D\"A3jFED|]\n\n");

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
