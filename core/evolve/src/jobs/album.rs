//! An album: a sound search and a composing job, which are stopped and resumed as a group.

use super::{Compose, Discover, Effort, FitnessKind, Init, JobReport, JobRequest, Work};
use crate::limits::check_range;
use crate::novelty::Method;
use crate::{Name, SpecError};

/// What an album is asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Album {
    pub tracks: u64,
    /// Networks to try in the search for sounds.
    pub evaluations: u64,
    pub style: Name,
    /// What the tunes start as; `None` is composing's own default.
    pub init: Option<Init>,
    pub effort: Effort,
    /// The last three are as in a [`JobRequest`], and hold for both jobs.
    pub seed: Option<u64>,
    pub archive: Option<Name>,
    pub islands: Option<u64>,
}

impl Default for Album {
    fn default() -> Self {
        Self {
            tracks: Self::DEFAULT_TRACKS,
            evaluations: Self::DEFAULT_EVALUATIONS,
            style: Name::built_in_style(),
            init: None,
            effort: Effort::default(),
            seed: None,
            archive: None,
            islands: None,
        }
    }
}

impl Album {
    /// Tracks made unless a number is given.
    pub const DEFAULT_TRACKS: u64 = 8;
    /// Enough to find a sound for each part of each track.
    pub const DEFAULT_EVALUATIONS: u64 = 60_000;
    /// Track numbers have two digits.
    pub const MAX_TRACKS: u64 = 99;

    /// Checks what the plans of its two jobs do not.
    pub fn check(&self) -> Result<(), SpecError> {
        check_range("tracks", self.tracks, 1..=Self::MAX_TRACKS)
    }

    /// The search for its sounds, which is submitted first.
    pub fn sounds(&self) -> JobRequest {
        let usual = Discover::new(Method::Improved);
        self.request(Work::Discover(Discover { evaluations: Some(self.evaluations), ..usual }))
    }

    /// The job for its tunes, which joins the group of `sounds` and takes its seed.
    pub fn tunes(&self, sounds: &JobReport) -> JobRequest {
        let usual = Compose::new(self.style.clone(), FitnessKind::Style);
        let compose = Compose {
            count: self.tracks,
            init: self.init.unwrap_or(usual.init),
            effort: self.effort,
            ..usual
        };
        JobRequest {
            seed: sounds.request.seed,
            album_sounds: Some(sounds.id),
            ..self.request(Work::Compose(compose))
        }
    }

    fn request(&self, work: Work) -> JobRequest {
        JobRequest {
            seed: self.seed,
            archive: self.archive.clone(),
            islands: self.islands,
            ..JobRequest::new(work)
        }
    }
}
