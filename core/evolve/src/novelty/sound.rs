//! A sound as the archive keeps it.

use serde::{Deserialize, Serialize};
use tunefinch_sound::analysis::{Descriptors, PaperFeatures};
use tunefinch_sound::ctrnn::Network;

use super::features::point;
use super::index::Point;
use super::{Dynamics, FeatureSet, Features};
use crate::EntryId;

/// All that is known of a sound but its network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub id: EntryId,
    /// Its nearest ancestor that was put forward for the archive.
    pub parent: Option<EntryId>,
    pub descriptors: Descriptors,
    /// The fundamental; `None` if it is unpitched.
    pub pitch_hz: Option<f32>,
    /// Only a sound found by the paper's method has these.
    pub paper: Option<Box<PaperFeatures>>,
    /// Only a sound found by its motion or its responses has these.
    pub dynamics: Option<Box<Dynamics>>,
}

impl Profile {
    /// What the method that found it measures novelty by.
    pub fn features(&self) -> Features {
        match (&self.paper, &self.dynamics) {
            (Some(paper), _) => Features::Paper(**paper),
            (None, Some(dynamics)) => Features::Extended(self.descriptors, **dynamics),
            (None, None) => Features::Audible(self.descriptors),
        }
    }

    /// The space that the sound was measured in when it was found.
    pub fn kind(&self) -> FeatureSet {
        if self.paper.is_some() {
            return FeatureSet::Paper;
        }
        let extra = self.dynamics.as_deref().map(Dynamics::extra_descriptors);
        FeatureSet::Improved(extra.unwrap_or_default())
    }

    pub(super) fn point(&self) -> Point {
        point(&self.descriptors, self.dynamics.as_deref())
    }
}

/// A whole entry: a network, and what was measured in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sound {
    pub profile: Profile,
    pub network: Network,
}

impl Sound {
    /// The id of the sound that has this network: a hash of its shape, genes and dt.
    pub fn id_of(network: &Network) -> EntryId {
        let shape = network.shape();
        let mut bytes = Vec::with_capacity(4 * (network.genes().len() + 2));
        bytes.extend([shape.inputs() as u8, shape.hidden() as u8, shape.transfer() as u8]);
        bytes.extend(network.genes().iter().flat_map(|gene| gene.to_le_bytes()));
        bytes.extend(network.dt().to_le_bytes());
        EntryId::of(&bytes)
    }

    /// Whether its id is its network's, its numbers are finite, and its features are of one set.
    pub fn is_well_formed(&self) -> bool {
        let profile = &self.profile;
        profile.id == Self::id_of(&self.network)
            && (profile.paper.is_none() || profile.dynamics.is_none())
            && profile.descriptors.is_finite()
            && profile.features().is_finite()
            && profile.pitch_hz.is_none_or(|pitch| pitch.is_finite() && pitch > 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::novelty::fixtures::{along, sound};

    #[test]
    fn a_sound_with_a_wrong_id_a_bad_number_or_two_sets_of_features_is_malformed() {
        assert!(sound(along(0.0)).is_well_formed());
        let faults: [fn(&mut Sound); 4] = [
            |sound| sound.network = sound.network.clone().with_dt(0.2).unwrap(),
            |sound| sound.profile.descriptors.rms = f32::NAN,
            |sound| sound.profile.pitch_hz = Some(0.0),
            |sound| {
                sound.profile.paper = Some(Box::default());
                sound.profile.dynamics = Some(Box::default());
            },
        ];
        for fault in faults {
            let mut sound = sound(along(0.0));
            fault(&mut sound);
            assert!(!sound.is_well_formed());
        }
    }
}
