//! Writes what is left of a damaged store as a backup.

use std::collections::BTreeMap;
use std::io::Write;

use tunefinch_evolve::{Inventory, JobId, Name, Tally};

use super::BackupError;
use super::write::Lines;
use crate::Home;
use crate::store::Salvage;

/// What a salvage saved, and what it could not.
pub struct Salvaged {
    pub held: Inventory,
    /// The styles whose files are missing or damaged.
    pub lost_styles: Vec<Name>,
}

/// Returns what it saved. It needs no coordinator, and changes nothing in `home`.
pub fn salvage(home: &Home, file: impl Write) -> Result<Salvaged, BackupError> {
    let salvage = Salvage::of(home.path())?;
    let mut tallies = BTreeMap::<JobId, Tally>::new();
    for (_, job, entry) in salvage.entries() {
        tallies.entry(job).or_default().add(entry.id(), entry.text());
    }
    let mut jobs: Vec<_> = salvage.jobs().collect();
    for job in &mut jobs {
        job.set_stored(tallies.remove(&job.id).unwrap_or_default());
    }
    let mut lines = Lines::start(file, &jobs, &salvage.styles, &salvage.blobs, salvage.stars())?;
    for (archive, job, entry) in salvage.entries() {
        lines.add_entry(&archive, job, entry)?;
    }
    Ok(Salvaged { held: lines.finish()?, lost_styles: salvage.lost_styles })
}
