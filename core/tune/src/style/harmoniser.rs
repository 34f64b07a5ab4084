//! Finds chords for a melody: a chain over its spans, learned by an averaged perceptron.
//!
//! Everything is measured from the tonic, taken as C in modes with a major third and as A in the
//! others, so that all keys and modes learn from one another.

use std::collections::BTreeMap;

use super::spans::{Span, spans_of};
use crate::{Beats, CalledOff, Chord, ChordSymbol, Element, Key, Quality, Tune};

const PASSES: usize = 6;
const CHORDS: usize = Chord::COUNT as usize;
/// A chord that the book has on fewer spans is never offered.
const LEAST_USES: usize = 15;

/// A kind of fact, and up to three numbers, packed.
type Clue = u32;

/// What each clue says for each of `chords`. Whole numbers keep it the same on every machine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Harmoniser {
    pub chords: Vec<Chord>,
    pub weights: BTreeMap<Clue, Vec<i16>>,
}

fn clue(kind: u8, facts: [u8; 3]) -> Clue {
    u32::from_be_bytes([kind, facts[0], facts[1], facts[2]])
}

/// Semitones from a key's own pitches to those that the weights speak of.
fn shift(key: Key) -> i32 {
    (if key.mode.is_major() { 0 } else { 9 }) - i32::from(key.tonic.class())
}

/// A span, as the model sees it.
struct Observed {
    clues: Vec<Clue>,
    opens_bar: bool,
    written: Option<Chord>,
}

fn observe(spans: &[Span]) -> Vec<Observed> {
    let degree = |span: &Span, class: u8| (i32::from(class) + shift(span.key)).rem_euclid(12) as u8;
    let first_of = |span: Option<&Span>| {
        span.and_then(|span| Some(degree(span, span.notes.first()?.class))).unwrap_or(12)
    };
    let home = spans
        .iter()
        .rev()
        .find_map(|span| Some(degree(span, span.notes.last()?.class)))
        .unwrap_or(12);
    let observe_span = |(index, span): (usize, &Span)| {
        let major = u8::from(span.key.mode.is_major());
        let first = first_of(Some(span));
        let half = span.place % 2;
        let before = index.checked_sub(1).map(|index| &spans[index]);
        let after = spans.get(index + 1);
        let mut clues = vec![
            clue(1, [major, home, 0]),
            clue(2, [major, span.place, 0]),
            clue(3, [span.place % 8, first, 0]),
            clue(4, [first, first_of(after), 0]),
            clue(5, [major, first, 0]),
            clue(6, [major, u8::from(after.is_none()), 0]),
        ];
        let sounded =
            span.notes.iter().fold(0u16, |classes, note| classes | 1 << degree(span, note.class));
        clues.push(clue(7, [(sounded >> 8) as u8, sounded as u8, 0]));
        for note in &span.notes {
            let long =
                u8::from(note.length >= Beats::QUARTER) + u8::from(note.length > Beats::SIXTEENTH);
            clues.extend([
                clue(8, [degree(span, note.class), note.on_beat.into(), long]),
                clue(9, [degree(span, note.class), 0, 0]),
            ]);
        }
        for (kind, neighbour) in [(10, before), (11, after)] {
            clues.extend(neighbour.iter().flat_map(|other| {
                other.notes.iter().map(|note| clue(kind, [degree(other, note.class), half, 0]))
            }));
        }
        Observed {
            clues,
            opens_bar: half == 0,
            written: span.written.map(|chord| chord.transposed(shift(span.key))),
        }
    };
    spans.iter().enumerate().map(observe_span).collect()
}

fn follows(before: Chord, opens_bar: bool) -> Clue {
    clue(0, [before.into(), opens_bar.into(), 0])
}

/// The best path, as indices into `chords`, by Viterbi's algorithm.
fn best_path<'w, W: Copy + Into<i64> + 'w>(
    chords: &[Chord],
    spans: &[Observed],
    weights: impl Fn(Clue) -> Option<&'w [W]>,
    is_allowed: impl Fn(usize, Chord) -> bool,
) -> Vec<usize> {
    let mut scores = vec![0i64; chords.len()];
    let mut came_from = Vec::<[u8; CHORDS]>::new();
    for (index, span) in spans.iter().enumerate() {
        let mut next = vec![0; chords.len()];
        let mut from = [0; CHORDS];
        if index > 0 {
            next.fill(i64::MIN / 2);
            for (before, (&score, &chord)) in scores.iter().zip(chords).enumerate() {
                let moves = weights(follows(chord, span.opens_bar)).unwrap_or_default();
                for (to, best) in next.iter_mut().enumerate() {
                    let reached = score + moves.get(to).map_or(0, |&weight| weight.into());
                    if reached > *best {
                        *best = reached;
                        from[to] = before as u8;
                    }
                }
            }
        }
        for row in span.clues.iter().filter_map(|&clue| weights(clue)) {
            for (score, &weight) in next.iter_mut().zip(row) {
                *score += weight.into();
            }
        }
        for (score, &chord) in next.iter_mut().zip(chords) {
            if !is_allowed(index, chord) {
                *score -= 1 << 32;
            }
        }
        scores = next;
        came_from.push(from);
    }
    let mut at = (0..chords.len()).max_by_key(|&chord| scores[chord]).unwrap_or(0);
    let mut path: Vec<usize> = came_from
        .iter()
        .rev()
        .map(|from| {
            let before = usize::from(from[at]);
            std::mem::replace(&mut at, before)
        })
        .collect();
    path.reverse();
    path
}

impl Harmoniser {
    pub(super) fn learn<'a>(
        tunes: impl Iterator<Item = &'a Tune>,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Self, CalledOff> {
        let mut examples = Vec::new();
        let mut uses = [0; CHORDS];
        for tune in tunes {
            CalledOff::check(&is_called_off)?;
            let spans = observe(&spans_of(tune));
            for chord in spans.iter().filter_map(|span| span.written) {
                uses[usize::from(u8::from(chord))] += 1;
            }
            examples.push(spans);
        }
        // A book is in order of kind, and the last kind must not have the last word.
        let mut order = 0u32;
        examples.sort_by_cached_key(|_| {
            order += 1;
            order.wrapping_mul(0x9e37_79b1)
        });
        let usual = (0..Chord::COUNT).filter(|&chord| uses[usize::from(chord)] >= LEAST_USES);
        let chords: Vec<Chord> = usual.map(Chord::from).collect();
        if chords.is_empty() {
            return Ok(Self::default());
        }
        let index_of =
            |span: &Observed| chords.iter().position(|&chord| Some(chord) == span.written);

        // Each weight, and the sum of its changes times when they were made, which gives its mean.
        let mut weights = BTreeMap::<Clue, (Vec<i32>, Vec<i64>)>::new();
        let mut seen = 1i64;
        for spans in examples.iter().cycle().take(PASSES * examples.len()) {
            CalledOff::check(&is_called_off)?;
            let found = best_path(
                &chords,
                spans,
                |clue| weights.get(&clue).map(|(now, _)| now.as_slice()),
                |_, _| true,
            );
            let right: Vec<usize> = spans
                .iter()
                .zip(&found)
                .map(|(span, &found)| index_of(span).unwrap_or(found))
                .collect();
            for (index, span) in spans.iter().enumerate() {
                let misleading = if right[index] == found[index] { &[][..] } else { &span.clues };
                for (path, change) in [(&right, 1), (&found, -1)] {
                    let link = index
                        .checked_sub(1)
                        .map(|before| follows(chords[path[before]], span.opens_bar));
                    for &clue in misleading.iter().chain(&link) {
                        let (now, timed) = weights
                            .entry(clue)
                            .or_insert_with(|| (vec![0; chords.len()], vec![0; chords.len()]));
                        now[path[index]] += change;
                        timed[path[index]] += i64::from(change) * seen;
                    }
                }
            }
            seen += 1;
        }
        let mean = |(now, timed): (Vec<i32>, Vec<i64>)| {
            now.iter()
                .zip(timed)
                .map(|(&now, timed)| (4 * (i64::from(now) * seen - timed) / seen) as i16)
                .collect()
        };
        let weights = weights.into_iter().map(|(clue, row)| (clue, mean(row))).collect();
        Ok(Self { weights, chords })
    }

    /// A symbol for each bar and each change, with the index of the element that it goes before.
    pub fn chords_for(&self, tune: &Tune) -> Vec<(usize, ChordSymbol)> {
        let spans = spans_of(tune);
        if self.chords.is_empty() || self.chords.len() > CHORDS {
            return Vec::new();
        }
        // Major and minor tunes borrow chords; a mode is heard only if its own are kept to.
        let is_allowed = |index: usize, chord: Chord| {
            let key = spans[index].key;
            !key.mode.is_church()
                || chord.quality() != Quality::Seventh
                    && (0..7).any(|letter| key.triad_on(letter) == chord.transposed(-shift(key)))
        };
        let path = best_path(
            &self.chords,
            &observe(&spans),
            |clue| self.weights.get(&clue).map(Vec::as_slice),
            is_allowed,
        );
        let is_due = |&index: &usize| {
            index == 0 || spans[index].place.is_multiple_of(2) || path[index] != path[index - 1]
        };
        let symbol = |index: usize| {
            (
                spans[index].element,
                self.chords[path[index]]
                    .transposed(-shift(spans[index].key))
                    .symbol_in(spans[index].key),
            )
        };
        (0..spans.len()).filter(is_due).map(symbol).collect()
    }

    /// Adds chords to a tune that has none.
    pub fn harmonise(&self, tune: &mut Tune) {
        if tune.has_chords() {
            return;
        }
        let mut chords = self.chords_for(tune).into_iter().peekable();
        let mut elements = Vec::with_capacity(tune.elements.len() + chords.len());
        for (index, element) in tune.elements.drain(..).enumerate() {
            if let Some((_, symbol)) = chords.next_if(|&(before, _)| before == index) {
                elements.push(Element::Chord(symbol));
            }
            elements.push(element);
        }
        tune.elements = elements;
    }
}
