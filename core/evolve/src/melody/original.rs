//! A tune of the user's own, to be varied or to have some of its parts written anew.

use std::ops::Range;

use tunefinch_tune::abc::{self, Limits, Strict};
use tunefinch_tune::measure::Grid;
use tunefinch_tune::style::Harmoniser;
use tunefinch_tune::{BarLine, Beats, Dance, Element, PlayedNote, Tune};

use super::controls::{Compass, Source};
use super::{Draft, PART_BARS};
use crate::jobs::Wishes;

const MAX_ABC_BYTES: usize = 16 << 10;
const MAX_BARS: usize = 128;
/// Every evaluation may play the whole tune, and notes can be far shorter than a step of the grid.
const MAX_NOTES: usize = 32 * MAX_BARS;
/// Every letter, each with a comma and a space.
const MAX_KEEP_BYTES: usize = 3 * 26;

struct Part {
    /// Its steps, counted from the start of the pickup.
    steps: Range<usize>,
    /// The part as the user wrote it, if it is kept.
    kept: Option<Vec<Element>>,
}

pub(crate) struct Original {
    source: Source,
    tune: Tune,
    /// The grid is long enough for every part, new ones included.
    grid: Grid,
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
        let mut grid = Grid::of(&tune)
            .map_err(|reason| format!("your tune cannot be built on: {reason}"))?
            .rounded_off();
        let played = tune.perform_as_written().map_err(|error| error.to_string())?;
        // The grid ends at the last note, but the parts go on through any rests after it.
        let steps = (played.end - played.first_downbeat()).round_to(Beats::SIXTEENTH) as usize;
        if grid.bars() > MAX_BARS || steps > MAX_BARS * grid.pulse.bar() {
            return Err(format!("your tune plays for over the limit of {MAX_BARS} bars"));
        }
        if played.notes.len() > MAX_NOTES {
            return Err(format!("your tune plays over the limit of {MAX_NOTES} notes"));
        }
        let mut parts = Vec::new();
        let mut notes = played.notes;
        if !source.keep.is_empty() {
            // The grid's pickup starts at the first note, and the parts at any rest before it.
            let lead = played
                .bars
                .iter()
                .map(|&(start, _)| start)
                .find(|&start| start >= Beats::ZERO)
                .unwrap_or_default()
                .round_to(Beats::SIXTEENTH) as usize;
            grid.pickup.splice(..0, vec![0; lead.saturating_sub(grid.pickup.len())]);
            parts = divide(&tune, &source.keep, played.end, grid.pulse.bar())?;
            let is_kept = |note: &PlayedNote| {
                parts.iter().any(|part| {
                    part.kept.is_some()
                        && part.steps.contains(&(note.onset.round_to(Beats::SIXTEENTH) as usize))
                })
            };
            notes.retain(is_kept);
            let end = parts.last().map_or(0, |part| part.steps.end).saturating_sub(lead);
            grid.onsets.resize(end, 0);
            if let Some(&last) = grid.chords.last() {
                grid.chords.resize(end, last);
            }
        }
        Ok(Self { source: source.clone(), tune, grid, parts, notes })
    }

    pub fn is_varied(&self) -> bool {
        self.parts.is_empty()
    }

    /// Whether the tune ends as the user ended it.
    pub fn keeps_ending(&self) -> bool {
        self.parts.last().is_none_or(|part| part.kept.is_some())
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    pub fn wishes(&self) -> Wishes {
        Wishes { dance: Dance::of(&self.tune), key: Some(self.tune.key), meter: self.tune.meter }
    }

    pub fn fits(&self, Compass(low, high): Compass) -> bool {
        self.notes.iter().all(|note| (low..=high).contains(&note.pitch.number()))
    }

    /// A prime and a length for seeds, so that the model goes on from the user's first part.
    pub fn lead_in(&self) -> (Option<String>, Option<u32>) {
        let pulse = self.grid.pulse;
        let bars = self.grid.bars().next_multiple_of(4).max(32) as u32;
        let first = self.parts.first().filter(|part| part.kept.is_some());
        let prime = first.map(|part| {
            abc::write_body(&self.cut(&self.grid, &part.steps).notate(self.tune.key), Beats::EIGHTH)
        });
        let is_strict = |text: &String| {
            Strict::new(pulse, Beats::EIGHTH, Limits::exactly(bars))
                .and_then(|start| start.after_all(&text.replace([' ', '\n'], "")))
                .is_some()
        };
        (prime.filter(is_strict), Some(bars))
    }

    /// The user's tune as a draft, with `seed`'s bars in the parts that are not kept. A long part
    /// is one period played twice.
    pub fn draft(&self, seed: Option<&Draft>) -> Draft {
        let mut grid = self.grid.clone();
        let lead = grid.pickup.len();
        let bar = grid.pulse.bar();
        let mut steps = [grid.pickup.clone(), grid.onsets].concat();
        for (part, seed) in self
            .parts
            .iter()
            .filter(|part| part.kept.is_none())
            .filter_map(|part| Some((&part.steps, &seed?.grid)))
        {
            let period = if part.len() >= PART_BARS * bar && part.len().is_multiple_of(2 * bar) {
                part.len() / 2
            } else {
                part.len()
            };
            let round = seed.bars() * bar;
            for step in part.clone() {
                // A first pickup is the one that leads back into the repeat.
                let first_time = part.start + (step - part.start) % period;
                let from = (if first_time < lead { first_time + period } else { first_time })
                    .saturating_sub(lead)
                    % round;
                steps[step] = seed.onsets.get(from).copied().unwrap_or(0);
                if let Some(chord) =
                    step.checked_sub(lead).and_then(|step| grid.chords.get_mut(step))
                {
                    *chord = seed.chords[from.min(seed.chords.len() - 1)];
                }
            }
            let opening =
                steps[part.clone()].iter().copied().find(|&pitch| pitch != 0).unwrap_or(72);
            for start in part.clone().step_by(period) {
                steps[start] = opening;
            }
        }
        grid.onsets = steps.split_off(lead);
        grid.pickup = steps;
        Draft::new(grid, self.tune.key, Dance::of(&self.tune))
    }

    /// Undoes any change to what must stay: kept parts; or a varied tune's opening and last bar.
    /// A new part keeps a note on its first step, so that none of the user's is held into it.
    pub fn restore(&self, child: &mut Grid, parent: &Grid) {
        let lead = self.grid.pickup.len();
        let length = child.onsets.len();
        let opening = 0..child.pulse.span().min(length);
        let last_bar = (child.bars() - 1) * child.pulse.bar()..length;
        let mut restore = |steps: Range<usize>| {
            child.onsets[steps.clone()].copy_from_slice(&parent.onsets[steps.clone()]);
            child.chords[steps.clone()].copy_from_slice(&parent.chords[steps]);
        };
        for Part { steps, kept } in &self.parts {
            let end = if kept.is_some() { steps.end } else { steps.start + 1 };
            restore(steps.start.saturating_sub(lead)..end.saturating_sub(lead));
        }
        if self.is_varied() {
            restore(opening);
            restore(last_bar);
        }
    }

    /// One part of `grid`, as a grid of its own.
    fn cut(&self, grid: &Grid, steps: &Range<usize>) -> Grid {
        let lead = grid.pickup.len();
        let bar = grid.pulse.bar();
        let downbeat =
            (lead + steps.start.saturating_sub(lead).next_multiple_of(bar)).min(steps.end);
        let all = [grid.pickup.as_slice(), &grid.onsets].concat();
        let chords = grid
            .chords
            .get(downbeat.saturating_sub(lead)..steps.end.saturating_sub(lead))
            .unwrap_or_default()
            .to_vec();
        Grid {
            pulse: grid.pulse,
            pickup: all[steps.start..downbeat].to_vec(),
            onsets: all[downbeat..steps.end].to_vec(),
            chords,
        }
    }

    /// The kept parts just as they were written, among the draft's.
    pub fn tune(&self, draft: &Draft) -> Tune {
        let mut tune =
            Tune { tempo: self.tune.tempo, rhythm: self.tune.rhythm.clone(), ..draft.tune() };
        if !self.is_varied() {
            tune.elements = self
                .parts
                .iter()
                .flat_map(|part| {
                    part.kept.clone().unwrap_or_else(|| {
                        self.cut(&draft.grid, &part.steps).notate(tune.key).elements
                    })
                })
                .collect();
        }
        tune
    }
}

/// The tune's parts, with a new one at the end if all of its own are kept.
fn divide(tune: &Tune, keep: &str, end: Beats, bar: usize) -> Result<Vec<Part>, String> {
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
        let start = time.round_to(Beats::SIXTEENTH) as usize;
        time += section.perform_as_written().map_err(|error| error.to_string())?.end;
        // A part may play for far longer alone than it does among the others.
        if time > end {
            break;
        }
        parts.push(Part {
            steps: start..time.round_to(Beats::SIXTEENTH) as usize,
            kept: keep.contains(label).then(|| closed(section.elements)),
        });
    }
    if time != end || parts.iter().any(|part| part.steps.len() < bar) {
        return Err(
            "your tune's parts cannot be told apart; end each with a double bar or a repeat sign"
                .into(),
        );
    }
    if let Some(last) = parts.last()
        && parts.iter().all(|part| part.kept.is_some())
    {
        let start = last.steps.end;
        parts.push(Part { steps: start..start + 2 * PART_BARS * bar, kept: None });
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
