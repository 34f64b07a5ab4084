//! The worker's copies of archives, which fetch only what is new.

use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use tunefinch_evolve::Name;
use tunefinch_evolve::novelty::Library;
use tunefinch_proto::ClientError;

use crate::Assignment;

/// Jobs get tasks by turns, so a copy that was used this lately will be needed again.
const LATELY: Duration = Duration::from_secs(60);
/// Of the other copies that no task is using, this many of the latest are kept.
const KEPT: usize = 4;

#[derive(Default)]
pub struct ArchiveCopy {
    pub library: RwLock<Library>,
    /// The library's length, locked by the one task that is fetching.
    length: tokio::sync::Mutex<u32>,
}

struct Held {
    /// In another run, the archive of that name may hold other sounds.
    run: u64,
    archive: Name,
    used: Instant,
    copy: Arc<ArchiveCopy>,
}

/// The latest used comes first.
#[derive(Default)]
pub struct Libraries(Mutex<Vec<Held>>);

impl Libraries {
    /// A copy that holds all that the task can see.
    pub async fn covering(&self, assignment: &Assignment) -> Result<Arc<ArchiveCopy>, ClientError> {
        let task = &assignment.lease.task;
        let archive = &task.spec.archive;
        let needed = task.start.view.end();
        let copy = self.copy(assignment.lease.id.run, archive, Instant::now());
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

    fn copy(&self, run: u64, archive: &Name, now: Instant) -> Arc<ArchiveCopy> {
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = held.extract_if(.., |own| own.run == run && own.archive == *archive).next();
        let copy = known.map(|own| own.copy).unwrap_or_default();
        held.insert(0, Held { run, archive: archive.clone(), used: now, copy: copy.clone() });
        let mut rank = 0;
        held.retain(|own| {
            rank += 1;
            let may_be_needed = own.run == run && (rank <= KEPT || now - own.used < LATELY);
            may_be_needed || Arc::strong_count(&own.copy) > 1
        });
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
    fn copies_of_jobs_that_take_turns_are_all_kept_and_old_ones_only_up_to_the_limit() {
        let libraries = Libraries::default();
        let now = Instant::now();
        let take = |number| Arc::downgrade(&libraries.copy(1, &name(number), now));
        let copies: Vec<_> = (0..3 * KEPT).map(take).collect();
        for (number, copy) in copies.iter().enumerate() {
            assert!(copy.strong_count() == 1 && copy.ptr_eq(&take(number)), "{number}");
        }

        let _in_use = copies[0].upgrade();
        libraries.copy(1, &name(100), now + LATELY);
        let kept: Vec<_> = (0..3 * KEPT).filter(|&at| copies[at].strong_count() > 0).collect();
        assert_eq!(kept, [0, 9, 10, 11]);
    }

    #[test]
    fn new_run_gets_a_new_copy_and_the_old_one_is_freed() {
        let libraries = Libraries::default();
        let before = Arc::downgrade(&libraries.copy(1, &name(0), Instant::now()));
        assert_eq!(before.strong_count(), 1);
        libraries.copy(2, &name(0), Instant::now());
        assert_eq!(before.strong_count(), 0);
    }
}
