//! The calls that remove entries and jobs, and that compact the store.

use std::time::{Duration, SystemTime};

use tokio::sync::OwnedRwLockWriteGuard;
use tokio::time::timeout;
use tonic::{Response, Status};
use tunefinch_evolve::{Compaction, IdPrefix, Removal};
use tunefinch_proto::{Invalid, wire};

use super::{Reply, Service, bounded};
use crate::scheduler::Scheduler;
use crate::{Refusal, StoreError};

const MAX_NAMED: u32 = 10_000;
/// Workers' fetches queue behind a removal that waits for a backup, so it soon gives up.
const PATIENCE: Duration = Duration::from_secs(3);
/// A blob that was sent this lately is on its way to a job.
const JUST_SENT: Duration = Duration::from_secs(60);

impl Service {
    /// Waits until nothing is reading entries from the store, and lets nothing start.
    async fn take_positions(&self) -> Result<OwnedRwLockWriteGuard<()>, Refusal> {
        let taken = timeout(PATIENCE, self.positions.clone().write_owned());
        taken.await.map_err(|_| Refusal::StoreInUse)
    }

    pub(super) async fn apply_removal(
        &self,
        removal: Removal,
        force: bool,
    ) -> Reply<wire::Removed> {
        check(&removal)?;
        let removed = if force {
            let positions = self.take_positions().await?;
            // The call owns the lock, so that it outlasts the commit even if the client leaves.
            let remove = move |scheduler: &mut Scheduler| (scheduler.remove(&removal), positions);
            let removed = self.scheduler.durably(remove).await?.0?;
            tracing::info!(removed.sounds, removed.tunes, ?removed.jobs, "removed");
            removed
        } else {
            self.scheduler.durably(move |scheduler| scheduler.preview(&removal)).await??
        };
        Ok(Response::new(removed.into()))
    }

    pub(super) async fn compact_store(&self, force: bool) -> Reply<wire::CompactReply> {
        let positions = if force { Some(self.take_positions().await?) } else { None };
        let store = self.store.clone();
        let cutoff = self.started.max(SystemTime::now() - JUST_SENT);
        let compact = move |scheduler: &Scheduler| {
            let in_use = scheduler.blobs_in_use();
            let mut compaction = Compaction {
                unused_blobs: store.blobs.unused(&in_use, cutoff)?.len() as u64,
                bytes_before: store.bytes()?,
                bytes_after: None,
            };
            if positions.is_some() {
                store.compact()?;
                store.blobs.sweep(&in_use, cutoff)?;
                compaction.bytes_after = Some(store.bytes()?);
            }
            Ok::<_, StoreError>(compaction)
        };
        Ok(Response::new(self.scheduler.between_commits(compact).await??.into()))
    }
}

fn check(removal: &Removal) -> Result<(), Status> {
    let named = match removal {
        Removal::Entries { ids, .. } => {
            for id in ids {
                id.parse::<IdPrefix>().map_err(Invalid::from)?;
            }
            ids.len()
        }
        Removal::FoundBy(jobs) | Removal::Jobs(jobs) => jobs.len(),
        Removal::Archive(_) => 1,
    };
    bounded("the number of ids", named as u32, 0, MAX_NAMED).map(drop)
}
