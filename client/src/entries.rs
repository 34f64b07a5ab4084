//! Takes the sound or the tune out of an archive's entry, and sorts entries.

use tunefinch_evolve::novelty::Profile;
use tunefinch_evolve::{Content, Entry};
use tunefinch_sound::ctrnn::Network;
use tunefinch_tune::Tune;

use crate::error::{Error, Result};

/// Tells an id from a file's name: ids are hexadecimal, and a name has a dot or a slash.
pub fn is_id(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_hexdigit())
}

/// Fails for a tune, and for a sound from a listing, which has no network.
pub fn network_of(entry: &Entry) -> Result<&Network> {
    match &entry.content {
        Content::Sound(_, network) => network.as_ref().ok_or(Error::NoNetwork),
        Content::Tune(_) => Err(Error::NotASound(entry.id())),
    }
}

/// Fails for a sound, and for an unconstrained sample that is no more than text.
pub fn tune_of(entry: &Entry) -> Result<Tune> {
    match &entry.content {
        Content::Tune(tune) => tune.read().map_err(Error::UnplayableSample),
        Content::Sound(..) => Err(Error::NotATune(entry.id())),
    }
}

/// What sounds can be sorted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum SortKey {
    Pitch,
    Brightness,
    Noisiness,
}

impl SortKey {
    fn of(self, profile: &Profile) -> Option<f32> {
        match self {
            Self::Pitch => profile.pitch_hz,
            Self::Brightness => Some(profile.descriptors.brightness_hz),
            Self::Noisiness => Some(profile.descriptors.noisiness),
        }
    }
}

/// The sounds among `entries`, in order. By pitch, the unpitched come last either way.
pub fn sorted_sounds(entries: Vec<Entry>, key: SortKey, descending: bool) -> Vec<Entry> {
    let mut ranked = Vec::new();
    for entry in entries {
        if let Content::Sound(profile, _) = &entry.content {
            let rank = match key.of(profile) {
                Some(value) if descending => -value,
                Some(value) => value,
                None => f32::INFINITY,
            };
            ranked.push((rank, entry));
        }
    }
    ranked.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    ranked.into_iter().map(|(_, entry)| entry).collect()
}
