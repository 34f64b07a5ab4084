//! Cuts a written tune into the spans that each take one chord.

use crate::{BarLine, Beats, Chord, Element, Key, Meter, Tune};

const PHRASE_BARS: u8 = 8;

/// From one strong beat on which a note starts, to the next.
pub(super) struct Span {
    /// The note or rest that opens it, as an index into the tune's elements.
    pub element: usize,
    pub key: Key,
    /// Twice its bar in the phrase, plus one if it does not open that bar.
    pub place: u8,
    pub notes: Vec<SpanNote>,
    /// The chord that the tune has there, if any.
    pub written: Option<Chord>,
}

pub(super) struct SpanNote {
    pub class: u8,
    pub length: Beats,
    pub on_beat: bool,
}

fn span_length(meter: Meter) -> Beats {
    match meter.count() {
        _ if meter.is_compound() => meter.beat_length(),
        count if count.is_multiple_of(2) => {
            meter.bar_length().scaled(1, 2).unwrap_or(meter.bar_length())
        }
        _ if meter.unit() <= 2 => meter.unit_length(),
        _ => meter.bar_length(),
    }
}

/// The spans of `tune`, in written order. Pickups are in no span.
pub(super) fn spans_of(tune: &Tune) -> Vec<Span> {
    let mut key = tune.key;
    let mut meter = tune.meter.unwrap_or(Meter::COMMON);
    let mut written = None;
    let mut spans = Vec::<Span>::new();
    let mut index = 0;
    let mut bar = 0u8;
    let mut ending_bar = None;
    let mut opens_section = true;
    for elements in tune.elements.split_inclusive(|element| matches!(element, Element::Bar(_))) {
        let length = elements
            .iter()
            .filter_map(Element::length)
            .fold(Beats::ZERO, |sum, length| sum + length);
        let mut position = Beats::ZERO;
        let mut is_pickup = false;
        for element in elements {
            match element {
                Element::Key(changed) => key = *changed,
                Element::Meter(changed) => meter = changed.unwrap_or(Meter::COMMON),
                Element::Chord(symbol) => written = Some(symbol.chord()),
                Element::Ending(passes) => {
                    bar = *if passes.contains(1) {
                        ending_bar.insert(bar)
                    } else {
                        ending_bar.get_or_insert(bar)
                    };
                    opens_section = false;
                }
                _ => {}
            }
            if let Some(own) = element.length() {
                is_pickup = opens_section
                    && length * 2 <= meter.bar_length()
                    && index + elements.len() < tune.elements.len();
                if !is_pickup && position % span_length(meter) == Beats::ZERO {
                    let place = 2 * (bar % PHRASE_BARS) + u8::from(position > Beats::ZERO);
                    spans.push(Span { element: index, key, place, notes: Vec::new(), written });
                }
                if !is_pickup
                    && let Element::Note { pitch, .. } = element
                    && let Some(span) = spans.last_mut()
                {
                    let beat =
                        if meter.is_compound() { meter.beat_length() } else { Beats::QUARTER };
                    let on_beat = position % beat == Beats::ZERO;
                    span.notes.push(SpanNote { class: pitch.number() % 12, length: own, on_beat });
                }
                position += own;
            }
            index += 1;
        }
        if length > Beats::ZERO {
            bar = bar.wrapping_add(u8::from(!is_pickup));
            opens_section = false;
        }
        if matches!(elements.last(), Some(Element::Bar(line)) if *line != BarLine::Single) {
            bar = 0;
            opens_section = true;
        }
    }
    spans
}
