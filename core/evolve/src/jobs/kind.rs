//! What every kind of job must say of itself.

use crate::{Algorithm, Name, Plan, SpecError};

/// The options of one kind of job.
pub trait JobKind {
    /// The code that runs its tasks.
    const ALGORITHM: Algorithm;

    /// Checks the options, and turns them into what the scheduler needs. The plan follows the
    /// options and `islands` alone, never the number of workers.
    fn plan(&self, islands: Option<u64>) -> Result<Plan, SpecError>;

    /// The archive that it uses unless another is named.
    fn usual_archive(&self) -> Name {
        Name::default_archive()
    }
}
