//! An archive together with its networks, as a search needs it.

use tunefinch_sound::ctrnn::Network;

use super::regions::Regions;
use super::{NoveltyArchive, Profile, Sound};

/// A worker's copy of an archive, which holds the networks too.
#[derive(Default)]
pub struct Library {
    archive: NoveltyArchive,
    networks: Vec<Network>,
    regions: Regions,
}

impl Library {
    /// Its profiles and their index.
    pub fn archive(&self) -> &NoveltyArchive {
        &self.archive
    }

    pub(crate) fn regions(&self) -> &Regions {
        &self.regions
    }

    /// Adds the sound at the archive's next position.
    pub fn push(&mut self, sound: Sound) {
        self.regions.insert(self.archive.len(), &sound.profile.descriptors);
        self.archive.push(sound.profile);
        self.networks.push(sound.network);
    }

    /// The sound at `position`. Panics if there is none.
    pub fn get(&self, position: u32) -> (&Profile, &Network) {
        (&self.archive.profiles()[position as usize], &self.networks[position as usize])
    }

    /// Its sounds, in order of position.
    pub fn into_sounds(self) -> Vec<Sound> {
        let parts = self.archive.into_profiles().into_iter().zip(self.networks);
        parts.map(|(profile, network)| Sound { profile, network }).collect()
    }
}
