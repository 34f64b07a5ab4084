//! The time and repeat structure of a tune being written, in sixteenth-note steps.
//!
//! Sections are whole phrases long, so they start and end on a bar line or a pickup before one.
//! Nothing is allowed from which the tune could not be finished.

use super::limits::Limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Plain,
    Double,
    Open,
    Close,
    FirstEnding,
    SecondEnding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Section {
    Plain,
    /// The first section need not be `marked`, and then need not repeat.
    Repeat {
        start: i32,
        marked: bool,
    },
    FirstEnding {
        start: i32,
        body: i32,
        period: i32,
    },
    BetweenEndings {
        resume_at: i32,
    },
    SecondEnding {
        until: i32,
    },
}

/// Where a bar stands in its tune.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BarPlace {
    /// The bars that are played before this one.
    pub played_bars: usize,
    /// Whether a repeat is waiting to be closed.
    pub in_repeat: bool,
    /// The steps that the section's last bar leaves for a pickup.
    pub short_by: usize,
    /// Written bars, this one included, before the tune has reached its greatest length.
    pub bars_left: usize,
}

/// A written step that no note may pass.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fence {
    pub step: u32,
    /// Whether the note that ends there may be tied to the next.
    pub may_tie: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Form {
    bar: i32,
    phrase: i32,
    /// The tune ends at or after `least`, and by `most`, but for a pickup's length.
    least: i32,
    most: i32,
    /// Played time since the first full bar.
    time: i32,
    /// The steps of the pickup, which are unknown until the first bar line.
    pickup: Option<i32>,
    section: Section,
    /// The last sign, unless a note has come since.
    last: Option<Sign>,
    pub written_bars: u32,
    pub written_steps: u32,
    pub fence: Fence,
}

impl Form {
    pub fn new(bar: usize, limits: Limits) -> Self {
        let [phrase, least, most] = [limits.phrase_bars, limits.least_bars, limits.most_bars]
            .map(|bars| bar as i32 * bars as i32);
        let section = Section::Repeat { start: 0, marked: false };
        Self {
            bar: bar as i32,
            phrase,
            least,
            most,
            time: 0,
            pickup: None,
            section,
            last: None,
            written_bars: 0,
            written_steps: 0,
            fence: Fence { step: u32::MAX, may_tie: true },
        }
    }

    pub fn in_bar(&self) -> usize {
        self.time.rem_euclid(self.bar) as usize
    }

    pub fn bar_place(&self) -> BarPlace {
        let start = match self.section {
            Section::Repeat { start, marked: true } | Section::FirstEnding { start, .. } => {
                Some(start)
            }
            _ => None,
        };
        let short_by =
            start.map_or(self.pickup.unwrap_or(0), |start| (-start).rem_euclid(self.bar));
        let end = start
            .map_or(self.most, |start| start + (self.most - start) / (2 * self.bar) * self.bar);
        BarPlace {
            played_bars: (self.time.max(0) / self.bar) as usize,
            in_repeat: start.is_some(),
            short_by: short_by as usize,
            bars_left: ((end - self.time).max(0) as usize).div_ceil(self.bar as usize),
        }
    }

    pub fn follows_sign(&self) -> bool {
        self.last.is_some()
    }

    fn is_untouched(&self) -> bool {
        self.time == 0 && self.pickup.is_none()
    }

    /// When the section must close.
    fn deadline(&self) -> i32 {
        match self.section {
            Section::Plain | Section::Repeat { marked: false, .. } => self.most,
            Section::Repeat { start, .. } => {
                start + (self.most - start) / (2 * self.phrase) * self.phrase
            }
            Section::FirstEnding { start, period, .. } => start + period,
            Section::BetweenEndings { .. } => self.time,
            Section::SecondEnding { until } => until,
        }
    }

    /// The steps that the next note may take.
    pub fn room(&self) -> usize {
        let needs_bar_line = self.in_bar() == 0 && self.last.is_none() && !self.is_untouched();
        let is_over = self.is_closed() && self.time >= self.most - self.pickup.unwrap_or(0);
        if needs_bar_line || is_over {
            0
        } else {
            let to_fence = self.fence.step.saturating_sub(self.written_steps) as usize;
            to_fence
                .min((self.bar - self.in_bar() as i32).min(self.deadline() - self.time) as usize)
        }
    }

    pub fn advanced(self, steps: usize) -> Self {
        Self {
            time: self.time + steps as i32,
            written_steps: self.written_steps + steps as u32,
            last: None,
            ..self
        }
    }

    /// Whether another note can follow with no more than a plain bar line between.
    fn can_hold_over(&self) -> bool {
        self.time < self.deadline()
    }

    pub fn can_tie(&self) -> bool {
        self.can_hold_over() && (self.written_steps < self.fence.step || self.fence.may_tie)
    }

    fn is_closed(&self) -> bool {
        self.section == Section::Plain && matches!(self.last, Some(Sign::Double | Sign::Close))
    }

    pub fn can_end(&self) -> bool {
        self.is_closed() && self.time >= self.least - self.pickup.unwrap_or(0)
    }

    fn is_between_phrases(&self) -> bool {
        self.time % self.phrase == 0 || (self.time + self.pickup.unwrap_or(0)) % self.phrase == 0
    }

    /// The first bar line settles whether what came before it was a pickup.
    fn settle_pickup(&mut self, sign: Sign) -> Option<()> {
        if self.pickup.is_none() && self.time > 0 {
            let pickup = if self.time == self.bar { 0 } else { self.time };
            let may_end_pickup = sign == Sign::Plain
                || sign == Sign::Open
                    && self.section == Section::Repeat { start: 0, marked: false };
            if pickup > 0 && (!may_end_pickup || 2 * pickup > self.bar) {
                return None;
            }
            self.pickup = Some(pickup);
            self.time -= pickup;
            if let Section::Repeat { start, .. } = &mut self.section {
                *start = -pickup;
            }
        }
        Some(())
    }

    pub fn signed(mut self, sign: Sign) -> Option<Self> {
        let after_note = self.last.is_none() && !self.is_untouched();
        self.settle_pickup(sign)?;
        let on_bar_line = self.in_bar() == 0;
        self.written_bars += u32::from(after_note && on_bar_line);
        self.section = match (sign, self.section) {
            (Sign::Plain, section) if after_note && on_bar_line && self.can_hold_over() => section,
            (
                Sign::Double,
                Section::Plain
                | Section::Repeat { marked: false, .. }
                | Section::SecondEnding { .. },
            ) if after_note && self.is_between_phrases() => Section::Plain,
            (Sign::Open, Section::Plain | Section::Repeat { marked: false, .. })
                if self.last != Some(Sign::Plain) && self.is_between_phrases() =>
            {
                // In the middle of a bar, only a closed section may come before it.
                ((on_bar_line || !after_note) && self.time + 2 * self.phrase <= self.most)
                    .then_some(Section::Repeat { start: self.time, marked: true })?
            }
            (Sign::Close, Section::Repeat { start, .. })
                if after_note
                    && (self.time - start) % self.phrase == 0
                    && 2 * self.time - start <= self.most =>
            {
                self.time += self.time - start;
                Section::Plain
            }
            (Sign::Close, Section::FirstEnding { start, body, period })
                if after_note && self.time == start + period =>
            {
                self.written_bars += u32::from(!on_bar_line);
                Section::BetweenEndings { resume_at: self.time + body }
            }
            (Sign::FirstEnding, Section::Repeat { start, .. })
                if self.last == Some(Sign::Plain) =>
            {
                let body = self.time - start;
                let period = (body / self.phrase + 1) * self.phrase;
                (self.time > 0 && period - body <= 2 * self.bar && start + 2 * period <= self.most)
                    .then_some(Section::FirstEnding { start, body, period })?
            }
            (Sign::SecondEnding, Section::BetweenEndings { resume_at }) => {
                self.time = resume_at;
                Section::SecondEnding { until: (resume_at / self.phrase + 1) * self.phrase }
            }
            _ => return None,
        };
        self.last = Some(sign);
        Some(self)
    }
}
