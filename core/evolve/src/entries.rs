//! Archive entries and queries, as clients and the coordinator see them.

use std::ops::RangeInclusive;

use tunefinch_sound::analysis::Descriptors;
use tunefinch_sound::ctrnn::Network;

use crate::melody::ComposedTune;
use crate::novelty::Profile;
use crate::{EntryId, JobId, Name};

/// A stored sound or tune, with where it came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub archive: Name,
    pub job: JobId,
    pub content: Content,
    pub starred: bool,
}

/// Part of a listing.
#[derive(Clone, Debug, Default)]
pub struct Page {
    pub entries: Vec<Entry>,
    /// The token of the next page, unless this is the last.
    pub next: Option<String>,
    /// The token at which later sounds will start; or later tunes, if only tunes are listed.
    pub later: String,
}

/// What an entry is.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// Listings leave the network out.
    Sound(Profile, Option<Network>),
    Tune(ComposedTune),
}

impl Entry {
    /// A hash of its network or melody.
    pub fn id(&self) -> EntryId {
        match &self.content {
            Content::Sound(profile, _) => profile.id,
            Content::Tune(tune) => tune.id,
        }
    }
}

/// Whether an entry is a sound or a tune.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Sound,
    Tune,
}

/// Which entries to list; the default is all of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    pub kind: Option<Kind>,
    pub job: Option<JobId>,
    /// Only what this job found, or its archive held when it started.
    pub seen_by: Option<JobId>,
    pub starred: bool,
    pub pitched: Option<bool>,
    pub pitch_hz: Option<RangeInclusive<f32>>,
    pub brightness_hz: Option<RangeInclusive<f32>>,
    pub noisiness: Option<RangeInclusive<f32>>,
}

impl Filter {
    /// Whether a sound lies within the bounds; its job and star are not looked at.
    #[inline]
    pub fn passes_sound(&self, profile: &Profile) -> bool {
        let within = |bounds: &Option<RangeInclusive<f32>>, value: Option<f32>| {
            bounds.as_ref().is_none_or(|bounds| value.is_some_and(|value| bounds.contains(&value)))
        };
        self.pitched.is_none_or(|pitched| pitched == profile.pitch_hz.is_some())
            && within(&self.pitch_hz, profile.pitch_hz)
            && within(&self.brightness_hz, Some(profile.descriptors.brightness_hz))
            && within(&self.noisiness, Some(profile.descriptors.noisiness))
    }

    /// Whether entries of `kind` may pass. A filter on how an entry sounds leaves out all tunes.
    pub fn wants(&self, kind: Kind) -> bool {
        let on_sound = self.pitched.is_some()
            || [&self.pitch_hz, &self.brightness_hz, &self.noisiness]
                .iter()
                .any(|bounds| bounds.is_some());
        self.kind.is_none_or(|wanted| wanted == kind) && !(on_sound && kind == Kind::Tune)
    }
}

/// What to find the nearest sounds to.
#[derive(Clone, Debug)]
pub enum Likeness {
    /// An id, or its first digits.
    Stored(String),
    Heard(Descriptors),
}
