//! How a book's tunes are typed.

use tunefinch_tune::abc::default_unit;
use tunefinch_tune::style::Setting;
use tunefinch_tune::{Beats, Dance, Meter};

/// The `L:` field's denominator that is usual in each meter of a book.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dialect(pub Vec<(Meter, Option<u32>)>);

impl Dialect {
    fn stated_unit(&self, meter: Meter) -> Option<u32> {
        let usual = self.0.iter().find(|(own, _)| *own == meter).map_or(Some(8), |&(_, unit)| unit);
        // The automaton cannot write a sixteenth in halves, or a whole note in thirty-seconds.
        usual.map(|denominator| if [4, 8, 16].contains(&denominator) { denominator } else { 8 })
    }

    /// The note length that this text has as its unit in `meter`.
    pub fn unit(&self, meter: Meter) -> Beats {
        let stated = self.stated_unit(meter).and_then(|unit| Beats::WHOLE.scaled(1, unit));
        stated.unwrap_or_else(|| default_unit(Some(meter)))
    }

    /// The lines before a tune's music.
    pub fn header(&self, Setting { pulse, key, dance }: Setting) -> String {
        let meter = pulse.meter();
        let unit = self.stated_unit(meter).map_or(String::new(), |unit| format!("L:1/{unit}\n"));
        let rhythm = if dance == Some(Dance::Hornpipe) { "R:Hornpipe\n" } else { "" };
        format!("X: 1\nM:{meter}\n{unit}{rhythm}K:{key}\n")
    }
}
