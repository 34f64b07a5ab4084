//! The kinds of tune that musicians ask for.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

use super::{Meter, Tune};

/// A type of tune, as in ABC's `R:` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, Display, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Dance {
    Reel,
    Jig,
    Waltz,
    Hornpipe,
    Polka,
    SlipJig,
}

impl Dance {
    /// Reel comes first, as the usual dance in its meters.
    pub const ALL: [Self; 6] =
        [Self::Reel, Self::Jig, Self::Waltz, Self::Hornpipe, Self::Polka, Self::SlipJig];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The meters that it is written in, the usual one first.
    pub fn meters(self) -> impl Iterator<Item = Meter> {
        let meters: &[(u32, u32)] = match self {
            Self::Reel | Self::Hornpipe => &[(4, 4), (2, 2)],
            Self::Jig => &[(6, 8), (12, 8)],
            Self::Waltz => &[(3, 4)],
            Self::Polka => &[(2, 4)],
            Self::SlipJig => &[(9, 8)],
        };
        meters.iter().filter_map(|&(count, unit)| Meter::new(count, unit))
    }

    /// Tells the dance by the meter, and for a hornpipe by the `R:` field too.
    pub fn of(tune: &Tune) -> Option<Self> {
        let is_hornpipe =
            tune.rhythm.as_ref().is_some_and(|rhythm| rhythm.to_lowercase().contains("hornpipe"));
        Self::in_meter(tune.meter?)
            .map(|dance| if is_hornpipe && dance == Self::Reel { Self::Hornpipe } else { dance })
    }

    /// The usual dance in that meter, if any is.
    pub fn in_meter(meter: Meter) -> Option<Self> {
        Self::ALL.into_iter().find(|dance| dance.meters().any(|own| own == meter))
    }

    /// Its name in an `R:` field.
    pub fn label(self) -> String {
        self.name().replace('-', " ")
    }
}

/// Text that names no [`Dance`].
#[derive(Debug, thiserror::Error)]
#[error("a tune's type is reel, jig, waltz, hornpipe, polka or slip-jig")]
pub struct UnknownDance;

impl FromStr for Dance {
    type Err = UnknownDance;

    fn from_str(text: &str) -> Result<Self, UnknownDance> {
        Self::ALL
            .into_iter()
            .find(|dance| dance.name() == text.to_lowercase().replace([' ', '_'], "-"))
            .ok_or(UnknownDance)
    }
}
