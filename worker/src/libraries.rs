//! The worker's copies of archives, which fetch only what is new.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use tunefinch_evolve::Name;
use tunefinch_evolve::novelty::Library;
use tunefinch_proto::ClientError;

use crate::Assignment;

/// Copies of archives that no task is using are dropped beyond this many.
const KEPT: usize = 4;

#[derive(Default)]
pub struct Copy {
    pub library: RwLock<Library>,
    /// The library's length, locked by the one task that is fetching.
    length: tokio::sync::Mutex<u32>,
}

/// By the coordinator's run as well as by name: after a restart, the store may be another.
#[derive(Default)]
pub struct Libraries(Mutex<BTreeMap<(u64, Name), Arc<Copy>>>);

impl Libraries {
    /// A copy that holds all that the task can see.
    pub async fn covering(&self, assignment: &Assignment) -> Result<Arc<Copy>, ClientError> {
        let task = &assignment.lease.task;
        let (archive, needed) = (&task.spec.archive, task.start.view.end());
        let copy = self.copy(assignment.lease.id.run, archive);
        let mut length = copy.length.lock().await;
        while *length < needed {
            let sounds = assignment.client.fetch_sounds(archive, *length, needed).await?;
            *length += sounds.len() as u32;
            let mut library = copy.library.write().unwrap_or_else(PoisonError::into_inner);
            sounds.into_iter().for_each(|sound| library.push(sound));
        }
        drop(length);
        Ok(copy)
    }

    fn copy(&self, run: u64, archive: &Name) -> Arc<Copy> {
        let mut copies = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let copy = copies.entry((run, archive.clone())).or_default().clone();
        let has_room = copies.len() <= KEPT;
        copies.retain(|&(own_run, _), copy| {
            Arc::strong_count(copy) > 1 || own_run == run && has_room
        });
        copy
    }
}
