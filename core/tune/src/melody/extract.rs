//! Takes a written tune apart into its plan and its figures.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::figure::{GRAIN, starts_triplet};
use super::{Figure, Likeness, Link, Melody, Note, Onset, PART_BARS, Plan, Rhythm};
use super::{Scale, Shape, Slot};
use crate::measure::{Grid, Pulse, Undefined};
use crate::style::Setting;
use crate::{Beats, Dance, Performance, Tune};

/// The types of tune that the models tell apart. A name comes before any that it contains.
pub const KINDS: [&str; 14] = [
    "slip jig",
    "jig",
    "reel",
    "hornpipe",
    "strathspey",
    "waltz",
    "polka",
    "march",
    "air",
    "slide",
    "mazurka",
    "polska",
    "fling",
    "clog",
];

/// How many bars back a figure's source is looked for. Of two as close, the first is taken.
const LINK_LAGS: [usize; 5] = [4, 2, 1, 8, 16];

impl Melody {
    /// Fails, with the reason, for a tune that fits no [`Grid`]. Triplets and dotted pairs are
    /// kept, and anything finer than a sixteenth is rounded.
    pub fn of(tune: &Tune) -> Result<Self, Undefined> {
        let pulse = Grid::of(tune)?.pulse;
        let played = tune.perform_as_written()?;
        let first = played.notes.first().ok_or(Undefined::NoNotes)?.onset;
        let pickup = (played.first_downbeat() - first).max(Beats::ZERO);
        Ok(Self::of_performance(tune, &played, pulse, pickup, None))
    }

    /// The notes of `played`, from `pickup` before its first bar line, and for `length` if that is
    /// given. They are those of `tune`, which gives the key and the type.
    pub fn of_performance(
        tune: &Tune,
        played: &Performance,
        pulse: Pulse,
        pickup: Beats,
        length: Option<Beats>,
    ) -> Self {
        let ticks = |length: Beats| length.round_to(pulse.tick()).max(0) as usize;
        let bar = pulse.bar_ticks();
        let pickup = ticks(pickup).next_multiple_of(GRAIN).min(bar - GRAIN);
        let origin = played.first_downbeat() - pulse.tick() * pickup as i64;
        let tonic = tonic_under(played, tune.key.tonic.class());
        let onset = |note: &crate::PlayedNote| Onset {
            tick: ticks(note.onset - origin),
            pitch: (i16::from(note.pitch.number()) - i16::from(tonic)).clamp(-127, 127) as i8,
        };
        let onsets: Vec<_> = played.notes.iter().map(onset).collect();
        let end = match (length, played.notes.last()) {
            (Some(length), _) => ticks(length).next_multiple_of(GRAIN),
            (None, None) => bar,
            (None, Some(last)) => {
                let last_onset = ticks(last.onset - origin);
                let sound_end = ticks(last.onset + last.length - origin).max(last_onset + 1);
                // The last bar leaves room for the pickup, unless a note starts there.
                let early = sound_end.saturating_sub(pickup).max(1).next_multiple_of(bar);
                if last_onset < early { early } else { early + pickup }
            }
        };
        let kind = kind_of(tune);
        let dance = match kind {
            Some(kind) => kind.parse().ok(),
            None => Dance::of(tune),
        };
        let pitches = || onsets.iter().map(|onset| onset.pitch);
        let plan = Plan {
            setting: Setting { pulse, key: tune.key, dance },
            kind: kind.map(str::to_owned),
            tonic,
            compass: [pitches().min().unwrap_or(0), pitches().max().unwrap_or(0)],
            pickup: pickup as u8,
            slots: Vec::new(),
            shapes: Vec::new(),
            links: Vec::new(),
        };
        let mut melody = Self { plan, figures: Vec::new() };
        melody.fill_slots(&onsets, end);
        melody.set_chords(played, origin);
        melody.find_links();
        melody
    }

    /// Writes `onsets` into the slots that start in `ticks`, as far as those go. A slot whose
    /// figure has other notes already gets one of its own.
    pub fn write_in(&mut self, onsets: &[Onset], ticks: Range<usize>) {
        let Self { plan, figures } = self;
        let slots: Vec<_> = plan.timed_slots().map(|(own, _)| own).enumerate().collect();
        let mut written = BTreeSet::new();
        for (index, own) in slots.into_iter().filter(|(_, own)| ticks.contains(&own.start)) {
            let mut shape = plan.shape(&plan.slots[index]);
            let given = own.start..own.end.min(ticks.end);
            let is_whole = given == own;
            let offset = shape.offset.into();
            let figure =
                figure_of(plan.setting.pulse, within(onsets, given.clone()), given, offset);
            shape.rhythm = is_whole.then(|| Rhythm::of(&figure));
            let number = usize::from(plan.slots[index].figure);
            if written.insert(number) {
                plan.shapes[number] = shape;
                figures[number] = figure;
            } else if figures[number] != figure {
                plan.slots[index].figure = figures.len() as u16;
                plan.shapes.push(shape);
                figures.push(figure);
            }
        }
    }

    fn fill_slots(&mut self, onsets: &[Onset], end: usize) {
        let Self { plan, figures } = self;
        let pulse = plan.setting.pulse;
        let phrase = 2 * pulse.bar_ticks();
        let mut numbers = BTreeMap::new();
        let cuts = cuts(plan, onsets, end);
        for (&start, &end) in cuts.iter().zip(cuts.iter().skip(1)) {
            let offset = plan.place_in_bar(start) % pulse.span_ticks();
            let figure = figure_of(pulse, within(onsets, start..end), start..end, offset);
            let number = *numbers.entry((offset, figure.clone())).or_insert(figures.len());
            if number == figures.len() {
                plan.shapes.push(Shape {
                    offset: offset as u8,
                    ticks: (end - start) as u8,
                    rhythm: Some(Rhythm::of(&figure)),
                });
                figures.push(figure);
            }
            let from = start - start % phrase;
            let around = within(onsets, from..from + phrase);
            let sum: f32 = around.iter().map(|onset| f32::from(onset.pitch)).sum();
            plan.slots.push(Slot {
                figure: number as u16,
                chord: plan.setting.key.home_chord().transposed(-i32::from(plan.tonic)),
                later_chords: Vec::new(),
                height: (!around.is_empty())
                    .then(|| (sum / around.len() as f32 / 3.0).round() as i8),
            });
        }
    }

    fn set_chords(&mut self, played: &Performance, origin: Beats) {
        let plan = &mut self.plan;
        let Some((_, first)) = played.chords.first() else { return };
        let grain = plan.setting.pulse.tick() * GRAIN as i64;
        let down = -i32::from(plan.tonic);
        let mut changes = played.chords.iter().peekable();
        let mut sounding = first.chord().transposed(down);
        let timed: Vec<_> = plan.timed_slots().map(|(ticks, _)| ticks).collect();
        let tick_of = |time: Beats| GRAIN * (time - origin).round_to(grain).max(0) as usize;
        for (ticks, slot) in timed.into_iter().zip(&mut plan.slots) {
            slot.chord = sounding;
            while let Some((time, symbol)) = changes.next_if(|(time, _)| tick_of(*time) < ticks.end)
            {
                let chord = symbol.chord().transposed(down);
                match tick_of(*time) - ticks.start {
                    0 => slot.chord = chord,
                    after if chord != sounding => slot.later_chords.push((after as u8, chord)),
                    _ => {}
                }
                sounding = chord;
            }
        }
    }

    /// Links each figure to the one most like it, of those that stand in its place in an earlier
    /// bar or just before it.
    fn find_links(&mut self) {
        let Self { plan, figures } = self;
        let pulse = plan.setting.pulse;
        let scale = Scale::of(plan.setting.key.mode);
        let starting: BTreeMap<_, _> =
            plan.timed_slots().map(|(ticks, slot)| (ticks.start, slot.figure)).collect();
        let lags = LINK_LAGS.map(|bars| bars * pulse.bar_ticks());
        let mut heard = BTreeSet::new();
        for (&start, &figure) in starting.iter().filter(|&(_, figure)| heard.insert(figure)) {
            let link = |lag: &usize| {
                let source = *starting.get(&start.checked_sub(*lag)?)?;
                let [one, other] = [source, figure].map(usize::from);
                let is_as_long = plan.shapes[one].ticks == plan.shapes[other].ticks;
                let likeness = Likeness::between(&figures[one], &figures[other], scale)?;
                is_as_long.then_some(Link { figures: [source, figure], likeness })
            };
            let span = pulse.span_ticks();
            let closest =
                lags.iter().chain([&span]).filter_map(link).min_by_key(|link| link.likeness);
            plan.links.extend(closest);
        }
    }
}

/// The tonic just under the tune's middle, so that like tunes in any key have like pitches.
fn tonic_under(played: &Performance, class: u8) -> u8 {
    let sum: usize = played.notes.iter().map(|note| usize::from(note.pitch.number())).sum();
    let below = (sum / played.notes.len().max(1)).max(13) as u8 - 1;
    below - (below - class) % 12
}

/// The type that the tune's `R:` field names, or else its title.
fn kind_of(tune: &Tune) -> Option<&'static str> {
    let named_in = |text: &str| {
        let words = text.to_lowercase().replace("slipjig", "slip jig");
        let words = format!(" {} ", words.replace(|c: char| !c.is_alphabetic(), " "));
        KINDS.into_iter().find(|kind| words.contains(&format!(" {kind} ")))
    };
    let meter = tune.meter?;
    let kind = named_in(tune.rhythm.as_deref().unwrap_or(&tune.title))?;
    // Old books call much a jig that is none today, and write reels and hornpipes in 2/4.
    let is_in_time = |dance: Dance| match dance {
        Dance::Reel | Dance::Hornpipe | Dance::Polka => {
            meter.count() % 2 == 0 && !meter.is_compound()
        }
        _ => dance.meters().any(|own| own == meter),
    };
    kind.parse().ok().is_none_or(is_in_time).then_some(kind)
}

fn within(onsets: &[Onset], ticks: Range<usize>) -> &[Onset] {
    let before = |tick| onsets.partition_point(|onset| onset.tick < tick);
    &onsets[before(ticks.start)..before(ticks.end)]
}

/// Slots end where spans do, and where a part does. Half a part counts as one if it is repeated.
fn cuts(plan: &Plan, onsets: &[Onset], end: usize) -> BTreeSet<usize> {
    let pulse = plan.setting.pulse;
    let span = pulse.span_ticks();
    let half = PART_BARS / 2 * pulse.bar_ticks();
    let mut cuts: BTreeSet<_> = (usize::from(plan.pickup) % span..end).step_by(span).collect();
    for start in (0..end).step_by(2 * half) {
        let notes = |from: usize| {
            let own = within(onsets, from..from + half).iter();
            own.map(move |onset| (onset.tick - from, onset.pitch))
        };
        cuts.insert(start);
        if start + half < end && notes(start).eq(notes(start + half)) {
            cuts.insert(start + half);
        }
    }
    cuts.insert(end);
    cuts
}

/// The figure of the `onsets` in the slot that lasts for `ticks`, from `offset` in its span.
fn figure_of(pulse: Pulse, onsets: &[Onset], ticks: Range<usize>, offset: usize) -> Figure {
    let length = ticks.len();
    let start_of = |index: usize| onsets.get(index).map_or(length, |own| own.tick - ticks.start);
    let mut starts = Vec::new();
    let mut index = 0;
    while index < onsets.len() {
        let start = start_of(index);
        let each = start_of(index + 1) - start;
        let is_free = starts.last().is_none_or(|&(last, _)| last < start);
        let is_triplet = index + 2 < onsets.len()
            && starts_triplet(pulse, offset + start, each)
            && start_of(index + 2) == start + 2 * each
            && start_of(index + 3) == start + 3 * each;
        if is_triplet && is_free {
            starts.extend((index..index + 3).map(|at| (start_of(at), Some(onsets[at].pitch))));
            index += 3;
            continue;
        }
        let rounded = (start + 1) / GRAIN * GRAIN;
        if rounded < length && starts.last().is_none_or(|&(last, _)| last < rounded) {
            starts.push((rounded, Some(onsets[index].pitch)));
        }
        index += 1;
    }
    if starts.first().is_none_or(|&(start, _)| start > 0) {
        starts.insert(0, (0, None));
    }
    let ends = starts.iter().skip(1).map(|&(start, _)| start).chain([length]);
    let note =
        |(&(start, pitch), end): (&(usize, _), usize)| Note { pitch, ticks: (end - start) as u8 };
    starts.iter().zip(ends).map(note).collect()
}
