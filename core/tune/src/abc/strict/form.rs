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
}

impl Form {
    pub fn new(bar: usize, limits: Limits) -> Self {
        let [phrase, least, most] = [limits.phrase_bars, limits.least_bars, limits.most_bars]
            .map(|bars| bar as i32 * bars as i32);
        let section = Section::Repeat { start: 0, marked: false };
        Self { bar: bar as i32, phrase, least, most, time: 0, pickup: None, section, last: None }
    }

    pub fn in_bar(&self) -> usize {
        self.time.rem_euclid(self.bar) as usize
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
            (self.bar - self.in_bar() as i32).min(self.deadline() - self.time) as usize
        }
    }

    pub fn advanced(self, steps: usize) -> Self {
        Self { time: self.time + steps as i32, last: None, ..self }
    }

    /// Whether another note can follow with no more than a plain bar line between.
    pub fn can_hold_over(&self) -> bool {
        self.time < self.deadline()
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
