//! The worker's copies of archives, which fetch only what is new.

use std::convert::Infallible;
use std::sync::{Arc, PoisonError, RwLock};

use quick_cache::sync::Cache;
use quick_cache::{DefaultHashBuilder, Lifecycle, UnitWeighter};
use tunefinch_evolve::Name;
use tunefinch_evolve::novelty::Library;
use tunefinch_proto::ClientError;

use crate::Assignment;

/// Copies of archives that no task is using are dropped beyond this many.
const KEPT: usize = 4;

#[derive(Default)]
pub struct ArchiveCopy {
    pub library: RwLock<Library>,
    /// The library's length, locked by the one task that is fetching.
    length: tokio::sync::Mutex<u32>,
}

/// The coordinator's run as well as the archive's name: after a restart, the store may be another.
type Key = (u64, Name);

#[derive(Clone, Default)]
struct KeepInUse;

impl Lifecycle<Key, Arc<ArchiveCopy>> for KeepInUse {
    type RequestState = ();

    fn is_pinned(&self, _: &Key, copy: &Arc<ArchiveCopy>) -> bool {
        Arc::strong_count(copy) > 1
    }
}

pub struct Libraries(Cache<Key, Arc<ArchiveCopy>, UnitWeighter, DefaultHashBuilder, KeepInUse>);

impl Default for Libraries {
    fn default() -> Self {
        Self(Cache::with(KEPT, KEPT as u64, UnitWeighter, Default::default(), KeepInUse))
    }
}

impl Libraries {
    /// A copy that holds all that the task can see.
    pub async fn covering(&self, assignment: &Assignment) -> Result<Arc<ArchiveCopy>, ClientError> {
        let task = &assignment.lease.task;
        let archive = &task.spec.archive;
        let needed = task.start.view.end();
        let copy = self.copy(assignment.lease.id.run, archive);
        let mut length = copy.length.lock().await;
        while *length < needed {
            let sounds = assignment.client.fetch_sounds(archive, *length, needed).await?;
            *length += sounds.len() as u32;
            let mut library = copy.library.write().unwrap_or_else(PoisonError::into_inner);
            for sound in sounds {
                library.push(sound);
            }
        }
        drop(length);
        Ok(copy)
    }

    fn copy(&self, run: u64, archive: &Name) -> Arc<ArchiveCopy> {
        self.0.retain(|(own_run, _), copy| *own_run == run || Arc::strong_count(copy) > 1);
        let new = || Ok::<_, Infallible>(Arc::default());
        let Ok(copy) = self.0.get_or_insert_with(&(run, archive.clone()), new);
        copy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(number: usize) -> Name {
        number.to_string().parse().unwrap()
    }

    #[test]
    fn copies_in_use_are_all_kept_and_idle_ones_only_up_to_the_limit() {
        let libraries = Libraries::default();
        let in_use: Vec<_> = (0..3 * KEPT).map(|number| libraries.copy(1, &name(number))).collect();
        for (number, copy) in in_use.iter().enumerate() {
            assert!(Arc::ptr_eq(copy, &libraries.copy(1, &name(number))), "{number}");
        }

        let idle: Vec<_> = in_use.into_iter().map(|copy| Arc::downgrade(&copy)).collect();
        libraries.copy(1, &name(100));
        assert_eq!(idle.iter().filter(|copy| copy.strong_count() > 0).count(), KEPT - 1);
    }

    #[test]
    fn restarted_coordinator_gets_a_new_copy_and_the_old_one_is_freed() {
        let libraries = Libraries::default();
        let before = Arc::downgrade(&libraries.copy(1, &name(0)));
        assert_eq!(before.strong_count(), 1);
        libraries.copy(2, &name(0));
        assert_eq!(before.strong_count(), 0);
    }
}
