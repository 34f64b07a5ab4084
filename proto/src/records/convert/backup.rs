//! A backup's counts as an inventory.

use tunefinch_evolve::Inventory;

use crate::records::Counts;

impl From<Counts> for Inventory {
    fn from(Counts { sounds, tunes, styles, jobs }: Counts) -> Self {
        Self { sounds, tunes, styles, jobs }
    }
}
