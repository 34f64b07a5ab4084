//! A tune of the user's own, to be varied or to have some of its parts written anew.

use std::ops::Range;

use tunefinch_tune::abc;
use tunefinch_tune::measure::{Characteristics, Grid, Pulse};
use tunefinch_tune::melody::{Figure, Melody, PART_BARS, Plan, Renumbering, Scale};
use tunefinch_tune::style::Harmoniser;
use tunefinch_tune::{BarLine, Beats, Dance, Element, PlayedNote, Tune};

use super::forms::{close_at_home, go_on_as, turn_of};
use crate::jobs::Wishes;
use crate::melody::{Compass, Source};

const MAX_ABC_BYTES: usize = 16 << 10;
const MAX_BARS: usize = 128;
/// Every evaluation may play the whole tune, and notes can be far shorter than a sixteenth.
const MAX_NOTES: usize = 32 * MAX_BARS;
/// Every letter, each with a comma and a space.
const MAX_KEEP_BYTES: usize = 3 * 26;

struct Part {
    /// Its ticks, counted from the start of the pickup.
    ticks: Range<usize>,
    /// The part as the user wrote it, if it is kept.
    kept: Option<Vec<Element>>,
}

pub(crate) struct Original {
    source: Source,
    tune: Tune,
    pub(super) melody: Melody,
    /// There are none if the whole tune is to be varied.
    parts: Vec<Part>,
    /// The user's notes that stay, at the times that they have in a finished tune.
    pub notes: Vec<PlayedNote>,
}

impl Original {
    pub fn read(source: &Source) -> Result<Self, String> {
        if source.abc.len() > MAX_ABC_BYTES {
            return Err("your tune, with its rests written out, is over the limit of 16 KiB".into());
        }
        if source.keep.len() > MAX_KEEP_BYTES {
            return Err(format!("the parts to keep are over the limit of {MAX_KEEP_BYTES} bytes"));
        }
        let tune = abc::read_tune(&source.abc)
            .map_err(|error| format!("your tune cannot be read: {error}"))?;
        Self::of(source, tune)
    }

    /// The same tune, given chords if it had none.
    pub fn harmonised(mut self, harmoniser: &Harmoniser) -> Result<Self, String> {
        harmoniser.harmonise(&mut self.tune);
        Self::of(&self.source, self.tune)
    }

    fn of(source: &Source, tune: Tune) -> Result<Self, String> {
        let unfit = |reason| format!("your tune cannot be built on: {reason}");
        let pulse = Grid::of(&tune).map_err(unfit)?.pulse;
        let played = tune.perform_as_written().map_err(|error| error.to_string())?;
        let pickup = played.first_downbeat();
        if played.end - pickup > pulse.meter().bar_length() * MAX_BARS as i64 {
            return Err(format!("your tune plays for over the limit of {MAX_BARS} bars"));
        }
        if played.notes.len() > MAX_NOTES {
            return Err(format!("your tune plays over the limit of {MAX_NOTES} notes"));
        }
        let source = source.clone();
        if source.keep.is_empty() {
            let melody = Melody::of(&tune).map_err(unfit)?;
            return Ok(Self { source, tune, melody, parts: Vec::new(), notes: played.notes });
        }
        // The parts start at any rest before the first note, and go on through any after the last.
        let melody = Melody::of_performance(&tune, &played, pulse, pickup, Some(played.end));
        let parts = divide(&tune, &source.keep, played.end, pulse)?;
        let is_kept = |note: &PlayedNote| {
            let tick = note.onset.round_to(pulse.tick()) as usize;
            parts.iter().any(|part| part.kept.is_some() && part.ticks.contains(&tick))
        };
        let notes = played.notes.iter().copied().filter(is_kept).collect();
        Ok(Self { source, tune, melody, parts, notes })
    }

    pub fn is_varied(&self) -> bool {
        self.parts.is_empty()
    }

    /// Whether the tune ends as the user ended it.
    pub fn keeps_ending(&self) -> bool {
        self.parts.last().is_none_or(|part| part.kept.is_some())
    }

    /// Whether none of its notes needs an accidental.
    pub fn keeps_to_scale(&self) -> bool {
        let Melody { plan, figures } = &self.melody;
        let scale = Scale::of(plan.setting.key.mode);
        plan.onsets(figures).all(|onset| scale.has(onset.pitch))
    }

    /// It must have been given chords.
    pub fn characteristics(&self) -> [f32; 8] {
        Characteristics::of(&self.tune).map_or([0.0; 8], |own| own.0.map(|value| value as f32))
    }

    pub fn wishes(&self) -> Wishes {
        Wishes { dance: Dance::of(&self.tune), key: Some(self.tune.key), meter: self.tune.meter }
    }

    pub fn fits(&self, Compass(low, high): Compass) -> bool {
        self.notes.iter().all(|note| (low..=high).contains(&note.pitch.number()))
    }

    /// The figures a variation leaves alone: those of the opening, the last note and the last bar.
    pub(super) fn frame(&self) -> Vec<bool> {
        let plan = &self.melody.plan;
        let pickup = usize::from(plan.pickup);
        let last_bar = pickup + (plan.bars() - 1) * plan.setting.pulse.bar_ticks();
        let mut is_fixed = vec![false; plan.shapes.len()];
        for (ticks, slot) in plan.timed_slots() {
            if ticks.start <= pickup || ticks.start >= last_bar {
                is_fixed[usize::from(slot.figure)] = true;
            }
        }
        if let Some(slot) = plan.closing_slot() {
            is_fixed[usize::from(slot.figure)] = true;
        }
        is_fixed
    }

    /// The kept parts, among new ones that are yet to be written. Each of those follows a plan that
    /// `draw` gives: its start if it opens the tune, and otherwise its end.
    pub(super) fn with_new_parts(&self, mut draw: impl FnMut() -> Plan) -> Melody {
        let own = &self.melody.plan;
        let bar = own.setting.pulse.bar_ticks();
        let mut plan = own.emptied();
        let mut numbers = Renumbering::default();
        for Part { ticks, kept } in &self.parts {
            if kept.is_some() {
                plan.follow(own, 0, ticks.end, &mut numbers);
                continue;
            }
            let last_bar = (ticks.end - usize::from(own.pickup)).div_ceil(bar);
            while plan.ticks() < ticks.end {
                let source = draw();
                let first_bar = plan.ticks() / bar;
                let until = last_bar.min(first_bar + source.bars());
                let is_opening = first_bar == 0 && until == last_bar && self.parts.len() > 1;
                let bars_ahead = if is_opening { 0 } else { source.bars() as i64 - until as i64 };
                let end = if until == last_bar { ticks.end } else { until * bar };
                if first_bar as i64 + bars_ahead == turn_of(&source) as i64 {
                    go_on_as(&mut plan, &source, bars_ahead, end);
                } else {
                    plan.follow(&source, bars_ahead, end, &mut Renumbering::default());
                }
            }
        }
        if !self.keeps_ending() {
            // The last figure may be one of the user's, which need not close the tune.
            let closing = plan.closing_slot().map(|slot| slot.figure);
            let kept_end = self
                .parts
                .iter()
                .filter(|part| part.kept.is_some())
                .map(|part| part.ticks.end)
                .max();
            let timed: Vec<_> = plan.timed_slots().map(|(ticks, _)| ticks.start).collect();
            plan.split_figures(|index, slot, _| {
                Some(slot.figure) == closing && Some(timed[index]) >= kept_end
            });
            close_at_home(&mut plan);
        }
        let onsets: Vec<_> = own.onsets(&self.melody.figures).collect();
        let mut melody = Melody::blank(plan);
        for part in self.parts.iter().filter(|part| part.kept.is_some()) {
            melody.write_in(&onsets, part.ticks.clone());
        }
        melody
    }

    /// The kept parts just as they were written, among those that `figures` make.
    pub fn tune(&self, plan: &Plan, figures: &[Figure]) -> Tune {
        let mut tune = Tune {
            tempo: self.tune.tempo,
            rhythm: self.tune.rhythm.clone(),
            ..plan.notate(figures)
        };
        if !self.is_varied() {
            let written = |Part { ticks, kept }: &Part| {
                kept.clone().unwrap_or_else(|| plan.notate_ticks(figures, ticks.clone()).elements)
            };
            tune.elements = self.parts.iter().flat_map(written).collect();
        }
        tune
    }
}

/// The tune's parts, with a new one at the end if all of its own are kept.
fn divide(tune: &Tune, keep: &str, end: Beats, pulse: Pulse) -> Result<Vec<Part>, String> {
    let bar = pulse.bar_ticks();
    let tick = |time: Beats| 3 * time.round_to(pulse.tick() * 3) as usize;
    let sections = tune.sections();
    let keep = keep.to_ascii_uppercase().replace([',', ' '], "");
    if let Some(missing) = keep.chars().find(|letter| sections.iter().all(|(own, _)| own != letter))
    {
        let labels: Vec<_> = sections.iter().map(|(label, _)| label.to_string()).collect();
        return Err(format!(
            "your tune has no part {}; its parts are {}",
            missing.escape_debug(),
            labels.join(", ")
        ));
    }
    let mut parts = Vec::new();
    let mut time = Beats::ZERO;
    for (label, section) in sections {
        let start = tick(time);
        time += section.perform_as_written().map_err(|error| error.to_string())?.end;
        // A part may play for far longer alone than it does among the others.
        if time > end {
            break;
        }
        parts.push(Part {
            ticks: start..tick(time),
            kept: keep.contains(label).then(|| closed(section.elements)),
        });
    }
    if time != end || parts.iter().any(|part| part.ticks.len() < bar) {
        return Err(
            "your tune's parts cannot be told apart; end each with a double bar or a repeat sign"
                .into(),
        );
    }
    if let Some(last) = parts.last()
        && parts.iter().all(|part| part.kept.is_some())
    {
        let start = last.ticks.end;
        parts.push(Part { ticks: start..start + 2 * PART_BARS * bar, kept: None });
    }
    Ok(parts)
}

/// A part that plays the same whatever stands before and after it.
fn closed(mut elements: Vec<Element>) -> Vec<Element> {
    elements.retain(|element| !matches!(element, Element::Part(_)));
    let first_sign = elements.iter().find(|element| {
        matches!(element, Element::Bar(BarLine::RepeatStart | BarLine::RepeatEnd(_)))
    });
    if matches!(first_sign, Some(Element::Bar(BarLine::RepeatEnd(_)))) {
        elements.insert(0, Element::Bar(BarLine::RepeatStart));
    }
    elements.pop_if(|last| *last == Element::Bar(BarLine::Single));
    if !matches!(elements.last(), Some(Element::Bar(_))) {
        elements.push(Element::Bar(BarLine::Double));
    }
    if let Some(Element::Note { tied, .. }) =
        elements.iter_mut().rfind(|element| element.length().is_some())
    {
        *tied = false;
    }
    elements
}
