//! The two ways that a model's tunes may be spelled.

use tunefinch_tune::abc::{Limits, Strict, write_body};
use tunefinch_tune::measure::{Grid, Pulse};
use tunefinch_tune::style::Setting;
use tunefinch_tune::{Beats, Dance, Key, Meter};

use super::echoes::Echoes;
use super::plan::Plan;

/// How tunes are spelt for a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// One spelling for each melody, as our own writer gives it.
    Canonical,
    /// As the book was typed, with the `L:` field's denominator that is usual in each meter.
    Typed(Vec<(Meter, Option<u32>)>),
}

impl Dialect {
    fn stated_unit(&self, meter: Meter) -> Option<u32> {
        let Self::Typed(units) = self else { return None };
        let usual = units.iter().find(|(own, _)| *own == meter).map_or(Some(8), |&(_, unit)| unit);
        // The automaton cannot write a sixteenth in halves, or a whole note in thirty-seconds.
        usual.map(|denominator| if [4, 8, 16].contains(&denominator) { denominator } else { 8 })
    }

    /// The note length that this text has as its unit in `meter`.
    pub fn unit(&self, meter: Meter) -> Beats {
        match (self, self.stated_unit(meter)) {
            (Self::Canonical, _) => Beats::EIGHTH,
            (_, stated) => stated
                .and_then(|unit| Beats::WHOLE.scaled(1, unit))
                .unwrap_or_else(|| tunefinch_tune::abc::default_unit(Some(meter))),
        }
    }

    /// The lines before a tune's music.
    pub fn header(&self, Setting { pulse, key, dance }: Setting) -> String {
        let meter = pulse.meter();
        let is_hornpipe = dance == Some(Dance::Hornpipe);
        let unit = self.stated_unit(meter).map_or(String::new(), |unit| format!("L:1/{unit}\n"));
        match self {
            Self::Canonical => {
                format!("{}M:{meter}\nK:{key}\n", if is_hornpipe { "R:hornpipe\n" } else { "" })
            }
            Self::Typed(_) => format!(
                "X: 1\nM:{meter}\n{unit}{}K:{key}\n",
                if is_hornpipe { "R:Hornpipe\n" } else { "" }
            ),
        }
    }

    /// The automaton that says which characters may come next.
    pub fn follower(&self, pulse: Pulse, limits: Limits) -> Echoes {
        Echoes::new(
            Strict::new(pulse, self.unit(pulse.meter()), limits)
                .expect("the unit is a quarter, eighth or sixteenth"),
            pulse,
        )
    }

    /// A whole tune in the canonical dialect, ending with its blank line.
    pub fn spell(grid: &Grid, setting: Setting, with_marks: bool) -> String {
        let body = canonical_body(grid, setting.key);
        let mark = |limits| Self::Canonical.follower(grid.pulse, limits).mark(&body);
        let marked = if with_marks {
            mark(Limits::up_to(grid.bars() as u32)).or_else(|| mark(Limits::LOOSE))
        } else {
            None
        };
        Self::Canonical.header(setting) + &marked.unwrap_or(body)
    }

    /// A tune's form; `None` if it is not of a usual length, in whole phrases.
    pub fn plan(grid: &Grid, Setting { pulse, key, dance }: Setting) -> Option<Plan> {
        let bars = grid.bars() as u32;
        if !(16..=64).contains(&bars) || !bars.is_multiple_of(4) {
            return None;
        }
        let follower = Self::Canonical.follower(pulse, Limits::exactly(bars));
        Plan::of(&canonical_body(grid, key), &follower, pulse, dance, bars)
    }
}

fn canonical_body(grid: &Grid, key: Key) -> String {
    write_body(&grid.notate(key), Beats::EIGHTH).replace(' ', "") + "\n"
}
