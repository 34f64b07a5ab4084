//! What a musician may demand of composed tunes, beside their type, key and meter.
//!
//! Each control reads and writes the text that the command line and gRPC share. Its limits are
//! checked apart from that, since a stored job is read whatever today's limits are.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use tunefinch_tune::measure::Characteristic;
use tunefinch_tune::{Chord, ChordSymbol, Key, NoteName, abc};

use crate::SpecError;

const NOT_A_FORM: &str = "a form is up to 12 letters for up to 4 parts, such as AABB or ABAC";
const NOT_A_RANGE: &str = "a range is LOW..HIGH between C1 and C8, such as D4..B5, 62..83 or D..b";

/// A control that is written as text.
pub trait Control: FromStr<Err = SpecError> {
    /// Checks that a new job may ask for it.
    fn check(&self) -> Result<(), SpecError>;
}

fn unmet(reason: impl ToString) -> SpecError {
    SpecError::Unmet(reason.to_string())
}

/// What a musician fixes of a composed tune, beyond its type, key and meter.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Controls {
    pub form: Option<Form>,
    pub range: Option<Compass>,
    pub chords: Option<Progression>,
    pub targets: Vec<Target>,
    pub source: Option<Source>,
}

impl Controls {
    /// Checks each control by itself.
    pub(crate) fn check(&self) -> Result<(), SpecError> {
        self.form.iter().try_for_each(Control::check)?;
        self.range.iter().try_for_each(Control::check)?;
        self.chords.iter().try_for_each(Control::check)?;
        self.targets.iter().try_for_each(Control::check)
    }
}

/// A tune of the user's own to build on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub abc: String,
    /// The letters of the parts to keep. With none, the whole tune is varied.
    pub keep: String,
}

/// Parts of eight bars, such as AABB. Each is a number from 0, in order of first hearing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Form(pub(crate) Vec<u8>);

impl Form {
    pub(crate) fn parts(&self) -> usize {
        self.0.iter().max().map_or(0, |&last| usize::from(last) + 1)
    }
}

impl FromStr for Form {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let mut heard = Vec::new();
        let mut parts = Vec::new();
        for letter in text.trim().to_ascii_uppercase().chars() {
            if !letter.is_ascii_uppercase() {
                return Err(unmet(NOT_A_FORM));
            }
            let part = heard.iter().position(|&own| own == letter).unwrap_or(heard.len());
            if part == heard.len() {
                heard.push(letter);
            }
            parts.push(part as u8);
        }
        Ok(Self(parts))
    }
}

impl Control for Form {
    fn check(&self) -> Result<(), SpecError> {
        let fits = self.parts() <= 4 && (1..=12).contains(&self.0.len());
        if fits { Ok(()) } else { Err(unmet(NOT_A_FORM)) }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|&part| write!(f, "{}", char::from(b'A' + part)))
    }
}

/// The lowest and highest MIDI pitch allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compass(pub(crate) u8, pub(crate) u8);

impl Compass {
    /// The least compass that holds both.
    pub(crate) fn joined(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }
}

/// A MIDI number, a name with its octave such as `F#4`, or an ABC note such as `G,`.
fn parse_pitch(text: &str) -> Option<u8> {
    let named = || {
        NoteName::split_from(text).and_then(|(name, octave)| {
            Some(12 * (i32::from(octave.parse::<u8>().ok()?) + 1) + name.semitones())
        })
    };
    let in_abc = || {
        let mut tune = abc::read_tune(&format!("X:1\nK:C\n{text}")).ok().filter(|tune| {
            tune.elements.len() == 1 && !text.contains(|c: char| c.is_ascii_digit() || c == '#')
        })?;
        tune.pitches_mut().next().map(|pitch| pitch.number().into())
    };
    u8::try_from(text.parse().ok().or_else(named).or_else(in_abc)?).ok()
}

impl FromStr for Compass {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let ends = text
            .split_once("..")
            .and_then(|(low, high)| parse_pitch(low.trim()).zip(parse_pitch(high.trim())));
        let (low, high) = ends.ok_or_else(|| unmet(NOT_A_RANGE))?;
        Ok(Self(low, high))
    }
}

impl Control for Compass {
    fn check(&self) -> Result<(), SpecError> {
        let Self(low, high) = *self;
        if ![low, high].iter().all(|pitch| (24..=108).contains(pitch)) {
            return Err(unmet(NOT_A_RANGE));
        }
        if high < low + 4 {
            return Err(unmet("a range must rise by four semitones or more"));
        }
        Ok(())
    }
}

impl fmt::Display for Compass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}..{}", self.0, self.1)
    }
}

/// The chords of each bar, to be gone through again and again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Progression(pub(crate) Vec<Vec<Chord>>);

impl FromStr for Progression {
    type Err = SpecError;

    /// One chord to a bar, unless bar lines group them.
    fn from_str(text: &str) -> Result<Self, SpecError> {
        let chord = |name: &str| {
            let symbol = ChordSymbol::parse(name).filter(|symbol| {
                NoteName::split_from(name)
                    .is_some_and(|(_, suffix)| suffix == symbol.chord().quality().suffix())
            });
            symbol.map(|symbol| symbol.chord()).ok_or_else(|| {
                unmet(format!(
                    "'{}' is not a chord such as G, Em, D7 or F#dim",
                    name.escape_debug()
                ))
            })
        };
        let is_gap = |c: char| c.is_whitespace() || c == ',';
        let groups: Vec<&str> = if text.contains('|') {
            text.split('|').collect()
        } else {
            text.split(is_gap).collect()
        };
        let bars = groups
            .into_iter()
            .map(|bar| bar.split(is_gap).filter(|name| !name.is_empty()).map(chord).collect());
        let mut bars: Vec<Vec<Chord>> = bars.collect::<Result<_, _>>()?;
        bars.retain(|bar| !bar.is_empty());
        Ok(Self(bars))
    }
}

impl Control for Progression {
    fn check(&self) -> Result<(), SpecError> {
        let Self(bars) = self;
        let fits = (1..=96).contains(&bars.len()) && bars.iter().all(|bar| bar.len() <= 2);
        if !fits {
            return Err(unmet(
                "a progression is 1 to 96 bars of one or two chords, such as \"G C D7 G\" or \
                 \"G | C D7\"",
            ));
        }
        Ok(())
    }
}

impl fmt::Display for Progression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for bar in &self.0 {
            bar.iter().try_for_each(|chord| write!(f, "{} ", chord.symbol_in(Key::C_MAJOR)))?;
            f.write_str("|")?;
        }
        Ok(())
    }
}

/// Where one characteristic must lie.
#[derive(Clone, Debug, PartialEq)]
pub struct Target(pub Characteristic, pub RangeInclusive<f64>);

impl Target {
    /// How far `value` lies outside its bounds.
    pub(crate) fn miss(&self, value: f64) -> f64 {
        (self.1.start() - value).max(value - self.1.end()).max(0.0)
    }
}

/// The most that a tune can have of a characteristic.
fn ceiling(which: Characteristic) -> f64 {
    match which {
        Characteristic::ProgressionDissonant
        | Characteristic::KeyDissonant
        | Characteristic::Rhythmic => 1.0,
        Characteristic::TonallyThematic => 24.0,
        _ => 127.0,
    }
}

impl FromStr for Target {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let (name, bounds) = text.split_once('=').unwrap_or((text, ""));
        let name = name.trim().to_lowercase().replace(['-', ' '], "_");
        let names = || Characteristic::ALL.map(Characteristic::name).join(", ");
        let which = Characteristic::ALL.into_iter().find(|which| which.name() == name).ok_or_else(
            || unmet(format!("a target is NAME=LOW..HIGH, where NAME is one of {}", names())),
        )?;
        let end = |text: &str, open: f64| {
            if text.trim().is_empty() {
                Some(open)
            } else {
                text.trim().parse().ok().filter(|end: &f64| end.is_finite())
            }
        };
        let (low, high) = bounds
            .split_once("..")
            .and_then(|(low, high)| end(low, 0.0).zip(end(high, ceiling(which))))
            .ok_or_else(|| unmet(format!("expected {name}=LOW..HIGH")))?;
        Ok(Self(which, low..=high))
    }
}

impl Control for Target {
    fn check(&self) -> Result<(), SpecError> {
        let name = self.0.name();
        let most = ceiling(self.0);
        let (low, high) = self.1.clone().into_inner();
        if low > high.min(most) || high < 0.0 {
            return Err(unmet(format!(
                "no tune has {name} from {low} to {high}: it lies between 0 and {most}"
            )));
        }
        Ok(())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}..{}", self.0.name(), self.1.start(), self.1.end())
    }
}
