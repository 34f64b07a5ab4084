//! The list of the kinds of job.

use super::{Compose, Discover, JobKind, Sample, Train};
use crate::{Algorithm, ContentHash, Name, Plan, SpecError};

/// A kind of job, with its options.
#[derive(Clone, Debug, PartialEq)]
pub enum Work {
    Discover(Discover),
    Compose(Compose),
    Sample(Sample),
    Train(Train),
}

impl Work {
    /// The algorithm of each kind of job that this release runs.
    pub const ALGORITHMS: [Algorithm; 4] =
        [Discover::ALGORITHM, Compose::ALGORITHM, Sample::ALGORITHM, Train::ALGORITHM];

    /// The code that runs its tasks.
    pub fn algorithm(&self) -> Algorithm {
        match self {
            Self::Discover(_) => Discover::ALGORITHM,
            Self::Compose(_) => Compose::ALGORITHM,
            Self::Sample(_) => Sample::ALGORITHM,
            Self::Train(_) => Train::ALGORITHM,
        }
    }

    /// The command that asks for it.
    pub fn name(&self) -> &'static str {
        self.algorithm().kind
    }

    /// See [`JobKind::plan`].
    pub fn plan(&self, islands: Option<u64>) -> Result<Plan, SpecError> {
        match self {
            Self::Discover(discover) => discover.plan(islands),
            Self::Compose(compose) => compose.plan(islands),
            Self::Sample(sample) => sample.plan(islands),
            Self::Train(train) => train.plan(islands),
        }
    }

    /// See [`JobKind::usual_archive`].
    pub fn usual_archive(&self) -> Name {
        match self {
            Self::Discover(discover) => discover.usual_archive(),
            Self::Compose(compose) => compose.usual_archive(),
            Self::Sample(sample) => sample.usual_archive(),
            Self::Train(train) => train.usual_archive(),
        }
    }

    /// Checks any blob that the job names, and fills in the defaults that depend on it. It comes
    /// before planning. The outer error is that of `read_blob`, and the inner one refuses the job.
    pub fn fill_defaults<E>(
        &mut self,
        read_blob: impl FnOnce(ContentHash) -> Result<Vec<u8>, E>,
    ) -> Result<Result<(), SpecError>, E> {
        Ok(match self {
            Self::Train(train) => train.fill_defaults(read_blob(train.corpus)?),
            Self::Discover(_) | Self::Compose(_) | Self::Sample(_) => Ok(()),
        })
    }
}
