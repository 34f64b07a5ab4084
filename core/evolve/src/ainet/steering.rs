//! What a sound search heads for, other than novelty alone.

use tunefinch_sound::analysis::Descriptors;
use tunefinch_sound::ctrnn::Network;

use crate::SpecError;
use crate::limits::check_range;
use crate::novelty::octaves;

const MAX_FAVOURITES: u64 = 16;
/// What an octave of peak, brightness or noisiness counts for in a match, beside a dB of timbre.
const MATCH_OCTAVE_WEIGHT: f32 = 0.1;

/// Where a search is pointed.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Steering {
    #[default]
    Free,
    /// Novel sounds near these.
    Like(Vec<Network>),
    /// Ever closer likenesses of a recording.
    Match(Descriptors),
    /// No search: these are filed as they are.
    Import(Vec<Network>),
}

impl Steering {
    /// The genes that one request may carry.
    pub const MAX_GENES: usize = 200_000;

    /// The steering that these ask for, of which at most one may be given.
    pub fn of(
        favourites: Vec<Network>,
        target: Option<Descriptors>,
        imports: Vec<Network>,
    ) -> Result<Self, SpecError> {
        match (favourites.is_empty(), target, imports.is_empty()) {
            (true, None, true) => Ok(Self::Free),
            (false, None, true) => Ok(Self::Like(favourites)),
            (true, Some(target), true) => Ok(Self::Match(target)),
            (true, None, false) => Ok(Self::Import(imports)),
            _ => Err(SpecError::Unmet("give only one of favourites, target and imports".into())),
        }
    }

    /// The favourites, or the networks to import.
    pub fn networks(&self) -> &[Network] {
        match self {
            Self::Like(networks) | Self::Import(networks) => networks,
            _ => &[],
        }
    }

    /// Whether its sounds are admitted however like others they are.
    pub fn admits_twins(&self) -> bool {
        matches!(self, Self::Match(_) | Self::Import(_))
    }

    pub(crate) fn check(&self) -> Result<(), SpecError> {
        let genes = self.networks().iter().map(|network| network.genes().len() as u64).sum();
        match self {
            Self::Like(favourites) => {
                check_range("the number of favourites", favourites.len() as u64, 1..=MAX_FAVOURITES)
            }
            Self::Import(_) => {
                check_range("the number of genes to import", genes, 1..=Self::MAX_GENES as u64)
            }
            Self::Match(target) if !target.is_finite() => {
                Err(SpecError::Unmet("the sound to match is not finite".into()))
            }
            _ => Ok(()),
        }
    }
}

/// Timbre leads. The rest tells between sounds of about the same colour.
pub fn mismatch(target: &Descriptors, heard: &Descriptors) -> f32 {
    let gaps =
        octaves(target).into_iter().zip(octaves(heard)).map(|(a, b)| MATCH_OCTAVE_WEIGHT * (a - b));
    gaps.chain([target.timbre_distance(heard)]).map(|gap| gap * gap).sum::<f32>().sqrt()
}
