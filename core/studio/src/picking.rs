//! Picks the most varied sounds that last, or those closest to a recording.
//!
//! A profile has no network, so the caller fetches and auditions each batch that is proposed.

use tunefinch_evolve::EntryId;
use tunefinch_evolve::ainet::mismatch;
use tunefinch_evolve::novelty::{Method, Picker, Profile};
use tunefinch_sound::analysis::Descriptors;

use crate::audition::{Audition, GROUP};

/// The most sounds auditioned at once. It must not follow the threads, since the picks would.
pub const BATCH: usize = 4 * GROUP;

/// The picking of some number of varied sounds, a batch at a time.
pub struct VariedPicks<'a> {
    profiles: &'a [Profile],
    picker: Picker,
    wanted: usize,
    kept: usize,
}

impl<'a> VariedPicks<'a> {
    /// Will keep up to `wanted` of `profiles`.
    pub fn new(profiles: &'a [Profile], wanted: usize) -> Self {
        Self { profiles, picker: Picker::new(profiles), wanted, kept: 0 }
    }

    /// The sounds to audition next; `None` once enough are kept, or all have been tried.
    pub fn next_batch(&mut self) -> Option<Vec<EntryId>> {
        let size = (self.wanted - self.kept).next_multiple_of(GROUP).min(BATCH);
        propose(&mut self.picker, self.profiles, size)
    }

    /// Returns those of a batch that are kept. Only what the default method found must be
    /// steady: the paper asks no such thing, and motion is the aim of the other methods.
    pub fn keep(&mut self, mut auditions: Vec<Audition>) -> Vec<Audition> {
        auditions.retain(|audition| {
            audition.steadiness.is_some()
                || audition.sound.profile.kind() != Method::Improved.kind()
        });
        auditions.truncate(self.wanted - self.kept);
        for Audition { sound, steadiness, .. } in &auditions {
            // Later picks keep away from what a sound settles into, not from how it starts.
            let descriptors =
                steadiness.map_or(sound.profile.descriptors, |steady| steady.descriptors);
            self.picker.keep(&Profile { descriptors, ..sound.profile.clone() });
        }
        self.kept += auditions.len();
        auditions
    }

    /// How many have been kept so far.
    pub fn kept(&self) -> usize {
        self.kept
    }
}

/// The ids of a picker's next `count` picks among `profiles`, unless there are none.
pub(crate) fn propose(
    picker: &mut Picker,
    profiles: &[Profile],
    count: usize,
) -> Option<Vec<EntryId>> {
    let ids: Vec<_> = picker.propose(count).into_iter().map(|index| profiles[index].id).collect();
    if ids.is_empty() { None } else { Some(ids) }
}

/// Puts the closest match to `target` first.
pub fn sort_by_likeness(profiles: &mut [Profile], target: &Descriptors) {
    profiles.sort_by(|a, b| {
        mismatch(target, &a.descriptors).total_cmp(&mismatch(target, &b.descriptors))
    });
}
