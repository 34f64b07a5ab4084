//! A melody on a grid of sixteenth notes, moved onto the white keys.

use serde::{Deserialize, Serialize};

use crate::{Beats, Chord, Element, Meter, Performance, TooLong, Tune};

/// The sixteenth notes in the longest bar that is supported.
pub const MAX_STEPS_PER_BAR: usize = 24;
pub(crate) const MAX_BARS: usize = 1024;
const METERS: [(u8, u8); 8] = [(4, 4), (3, 4), (6, 8), (2, 4), (2, 2), (9, 8), (12, 8), (3, 2)];

/// Why a tune has no characteristics.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Undefined {
    #[error("it has no meter")]
    FreeMeter,
    #[error("its meter, {0}, is not one of 4/4, 3/4, 6/8, 2/4, 2/2, 9/8, 12/8 and 3/2")]
    Meter(Meter),
    #[error("its meter changes")]
    MeterChange,
    #[error("its key changes")]
    KeyChange,
    #[error("it has no chord symbols")]
    NoChords,
    #[error("played bar {0} is too long or too short for the meter")]
    IrregularBar(usize),
    #[error("it has no note after its pickup")]
    NoNotes,
    #[error("a note is too near the end of MIDI's range")]
    Extreme,
    #[error("it plays for over {MAX_BARS} bars")]
    TooManyBars,
    #[error(transparent)]
    TooLong(#[from] TooLong),
}

/// A meter that the grid can hold, measured in steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Meter", into = "Meter")]
pub struct Pulse(Meter);

impl Pulse {
    /// Every meter that the grid can hold.
    pub fn all() -> impl Iterator<Item = Self> {
        METERS
            .into_iter()
            .filter_map(|(count, unit)| Meter::new(count.into(), unit.into()))
            .map(Self)
    }

    /// The meter that it was made from.
    pub fn meter(self) -> Meter {
        self.0
    }

    /// The sixteenth-note steps in a bar.
    pub fn bar(self) -> usize {
        16 * usize::from(self.0.count()) / usize::from(self.0.unit())
    }

    /// A quarter note, or a dotted one in compound time. Reels are written in 2/2 and 4/4 alike,
    /// so half-note meters are counted in quarters too.
    pub fn beat(self) -> usize {
        if self.0.is_compound() { 6 } else { 4 }
    }

    /// From one strong beat to the next: what a chord or a rhythmic figure usually fills.
    pub fn span(self) -> usize {
        match (self.0.count(), self.0.unit()) {
            _ if self.0.is_compound() => 6,
            (3, 4) => 12,
            (2, 4) => 4,
            _ => 8,
        }
    }

    /// The ticks in a step. Ticks hold triplets exactly. 2/4 is mostly written in notes of half the
    /// usual length, so it has twice as many, and a figure is the same in it as in 4/4.
    pub fn step_ticks(self) -> usize {
        if self.bar() == 8 { 6 } else { 3 }
    }

    /// The length of a tick.
    pub fn tick(self) -> Beats {
        Beats::SIXTEENTH.scaled(1, self.step_ticks() as u32).expect("thirds are exact")
    }

    /// The ticks in a bar.
    pub fn bar_ticks(self) -> usize {
        self.bar() * self.step_ticks()
    }

    /// The ticks in a [beat](Self::beat).
    pub fn beat_ticks(self) -> usize {
        self.beat() * self.step_ticks()
    }

    /// The ticks in a [span](Self::span).
    pub fn span_ticks(self) -> usize {
        self.span() * self.step_ticks()
    }
}

impl TryFrom<Meter> for Pulse {
    type Error = Undefined;

    fn try_from(meter: Meter) -> Result<Self, Undefined> {
        if METERS.contains(&(meter.count(), meter.unit())) {
            Ok(Self(meter))
        } else {
            Err(Undefined::Meter(meter))
        }
    }
}

impl From<Pulse> for Meter {
    fn from(pulse: Pulse) -> Self {
        pulse.0
    }
}

/// A played tune, step by step from its first full bar to the end of its last note.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grid {
    pub pulse: Pulse,
    /// The steps before the first full bar, which the characteristics leave out.
    pub pickup: Vec<u8>,
    /// The pitch that starts on each step, or 0 where the last goes on.
    #[serde(with = "serde_bytes")]
    pub onsets: Vec<u8>,
    /// The chord at each step; empty if the tune has none.
    pub chords: Vec<Chord>,
}

// By hand, so that `clone_from` reuses the buffers: the EA copies a grid for every evaluation.
impl Clone for Grid {
    fn clone(&self) -> Self {
        let mut copy = Self::empty(self.pulse);
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.pulse = source.pulse;
        self.pickup.clone_from(&source.pickup);
        self.onsets.clone_from(&source.onsets);
        self.chords.clone_from(&source.chords);
    }
}

impl Grid {
    /// A grid with no bars.
    pub fn empty(pulse: Pulse) -> Self {
        Self { pulse, pickup: Vec::new(), onsets: Vec::new(), chords: Vec::new() }
    }

    /// Fails, with the reason, for a tune that does not fit a grid.
    pub fn of(tune: &Tune) -> Result<Self, Undefined> {
        let pulse = Pulse::try_from(tune.meter.ok_or(Undefined::FreeMeter)?)?;
        let last_note =
            tune.elements.iter().rposition(|element| element.length().is_some()).unwrap_or(0);
        for element in &tune.elements[..last_note] {
            match element {
                Element::Key(_) => return Err(Undefined::KeyChange),
                Element::Meter(_) => return Err(Undefined::MeterChange),
                _ => {}
            }
        }
        Self::of_performance(&tune.perform_as_written()?, pulse, tune.key.shift_to_white())
    }

    fn of_performance(
        performance: &Performance,
        pulse: Pulse,
        shift: i32,
    ) -> Result<Self, Undefined> {
        let origin = performance.first_downbeat();
        let step = |time: Beats| (time - origin).round_to(Beats::SIXTEENTH);
        let full_bars = performance.bars.iter().filter(|&&(start, _)| start >= origin);
        if let Some(bar) = full_bars
            .map(|&(start, _)| step(start))
            .position(|start| start % pulse.bar() as i64 != 0)
        {
            return Err(Undefined::IrregularBar(bar));
        }
        let last = performance
            .notes
            .last()
            .filter(|note| note.onset >= origin)
            .ok_or(Undefined::NoNotes)?;
        let end = step(last.onset + last.length).max(step(last.onset) + 1) as usize;
        if end > MAX_BARS * pulse.bar() {
            return Err(Undefined::TooManyBars);
        }

        let lead = (-step(performance.notes[0].onset)).max(0) as usize;
        let mut steps = vec![0; lead + end];
        for note in performance.notes.iter().rev() {
            let pitch = note
                .pitch
                .transposed(shift)
                .filter(|pitch| pitch.number() > 0)
                .ok_or(Undefined::Extreme)?;
            let mut at = step(note.onset);
            if note.onset < origin {
                at = at.min(-1);
            }
            at += lead as i64;
            // Going backwards, the earlier of two notes on one step is the one kept.
            if let Some(slot) = usize::try_from(at).ok().and_then(|at| steps.get_mut(at)) {
                *slot = pitch.number();
            }
        }
        let onsets = steps.split_off(lead);

        let mut chords = Vec::new();
        let changes = performance
            .chords
            .iter()
            .skip(1)
            .map(|&(time, _)| step(time).clamp(0, end as i64) as usize);
        for ((_, symbol), until) in performance.chords.iter().zip(changes.chain([end])) {
            chords.resize(until, symbol.chord().transposed(shift));
        }
        Ok(Self { pulse, pickup: steps, onsets, chords })
    }

    /// Holds the last note until the bar is full, counting the pickup.
    pub fn rounded_off(mut self) -> Self {
        let bar = self.pulse.bar();
        let steps = self.onsets.len();
        let end = steps
            .next_multiple_of(bar)
            .min((steps + self.pickup.len()).next_multiple_of(bar) - self.pickup.len());
        self.onsets.resize(end, 0);
        if let Some(&last) = self.chords.last() {
            self.chords.resize(end, last);
        }
        self
    }

    /// The number of bars, counting a partial last one.
    pub fn bars(&self) -> usize {
        self.onsets.len().div_ceil(self.pulse.bar())
    }
}
