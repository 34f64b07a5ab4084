//! Commits one task: admits its candidates, and fixes what its island's next task starts from.

use std::sync::Arc;

use tunefinch_evolve::ainet::Discover;
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::Sound;
use tunefinch_evolve::sampling::Sampled;
use tunefinch_evolve::training::{Train, Trainee};
use tunefinch_evolve::{Checkpoint, Harvest, Island, JobId, Outcome, Work};

use super::window::Window;
use super::{Change, JobRecord};
use crate::Catalog;
use crate::catalog::Place;

pub(super) struct Commit<'a> {
    pub record: &'a mut JobRecord,
    pub window: &'a mut Window,
    pub catalog: &'a mut Catalog,
    pub changes: &'a mut Vec<Change>,
}

impl Commit<'_> {
    /// `outcome` is that of the task at the job's cursor.
    pub fn apply(&mut self, outcome: Outcome) {
        let spec = self.record.spec.clone();
        let island = self.record.progress.cursor % spec.islands;
        self.record.progress.evaluations += outcome.evaluations;
        self.record.progress.barren += spec.task_size;
        if let Some(sampled) = outcome.sampled {
            let before = self.record.progress.sampled.take().map_or(0, |before| before.characters);
            self.record.progress.sampled =
                Some(Sampled { characters: before + sampled.characters, ..sampled });
        }
        match (outcome.harvest, &spec.work) {
            (Harvest::Sounds(sounds), Work::Discover(discover)) => {
                self.admit_sounds(sounds, discover, island)
            }
            (Harvest::Tunes(tunes), _) => tunes.into_iter().for_each(|tune| self.admit_tune(tune)),
            _ => {}
        }
        if let (Island::Training(trainee), Work::Train(train)) = (&outcome.island, &spec.work) {
            self.note_epoch(trainee, train);
        }
        self.record.progress.cursor += 1;

        // Islands form a ring, and the one before this committed just before it.
        let before = (island + spec.islands - 1) % spec.islands;
        let neighbour = self.window.checkpoints.get(&before).filter(|_| before != island);
        let migrants =
            neighbour.map(|checkpoint| checkpoint.island.emigrants()).unwrap_or_default();
        let checkpoint = Arc::new(Checkpoint {
            island: outcome.island,
            migrants,
            view: self.record.view.clone(),
        });
        self.window.checkpoints.insert(island, checkpoint.clone());
        self.changes.push(Change::Checkpoint { job: self.record.id, island, checkpoint });
    }

    fn note_epoch(&mut self, trainee: &Trainee, train: &Train) {
        self.changes.extend(
            self.record
                .trainee
                .replace(trainee.clone())
                .map(|before| Change::DropBlob(before.blob)),
        );
        if trainee.epochs.len() == train.settings().epochs as usize {
            self.record.progress.digest = trainee.blob;
            self.catalog.styles.insert(train.name.clone(), trainee.blob);
            self.changes.push(Change::Style { name: train.name.clone(), hash: Some(trainee.blob) });
        }
    }

    fn has_room(&self) -> bool {
        self.record.spec.wanted().is_none_or(|wanted| self.record.progress.found < wanted)
    }

    fn admit_sounds(&mut self, candidates: Vec<Sound>, discover: &Discover, island: u64) {
        let (archive, job) = (self.record.spec.archive.clone(), self.record.id);
        let seen = self
            .window
            .checkpoints
            .get(&island)
            .map_or(self.record.held_before.unwrap_or(0), |start| start.view.end());
        // The worker has checked each against what it saw and against the others. Only what
        // other islands have added since is left, where two may have found near twins.
        let unseen = self.record.view.since(seen);
        let first = self.catalog.shelf_mut(&archive).sounds().len();
        let mut sounds = Vec::new();
        for sound in candidates {
            let has_room = self.has_room();
            let shelf = self.catalog.shelf_mut(&archive);
            let (id, view) = (sound.profile.id, &self.record.view);
            let is_new = if discover.steering.admits_twins() {
                !shelf.places_of(id..=id).any(|(_, place)| matches!(place, Place::Sound(at) if at >= first || view.contains(at)))
            } else {
                shelf.sounds().is_novel(&discover.method, &sound.profile.features(), &unseen)
            };
            if has_room && is_new {
                shelf.push_sound(job, sound.profile.clone());
                self.record.progress.admit(sound.profile.id, "");
                sounds.push(sound);
            }
        }
        self.record.view.extend(first..first + sounds.len() as u32);
        self.changes.push(Change::Sounds { archive, first, job, sounds });
    }

    fn admit_tune(&mut self, tune: ComposedTune) {
        let (job, has_room) = (self.record.id, self.has_room());
        let shelf = self.catalog.shelf_mut(&self.record.spec.archive);
        let (held_before, is_composed) =
            (self.record.held_before, matches!(self.record.spec.work, Work::Compose(_)));
        let can_see = |at: u32, found_by: JobId| Some(at) < held_before || found_by == job;
        let is_repeat = shelf
            .places_of(tune.id..=tune.id)
            .any(|(_, place)| matches!(place, Place::Tune(at) if can_see(at, shelf.tunes()[at as usize].0)));
        let progress = &mut self.record.progress;
        if is_repeat && Some(progress.repeats) < held_before {
            // A seed that was used before must first pass the tunes that it gave then.
            (progress.repeats, progress.barren) = (progress.repeats + 1, 0);
        } else if has_room && !is_repeat && !(is_composed && shelf.has_twin(&tune.sketch, can_see))
        {
            self.changes.push(shelve_tune(self.catalog, self.record, tune));
        }
    }
}

/// Adds `tune` to its job's archive and progress, and returns the change to store.
pub(super) fn shelve_tune(
    catalog: &mut Catalog,
    record: &mut JobRecord,
    tune: ComposedTune,
) -> Change {
    let (archive, job) = (record.spec.archive.clone(), record.id);
    let shelf = catalog.shelf_mut(&archive);
    let position = shelf.tunes().len() as u32;
    shelf.push_tune(job, tune.clone());
    record.progress.admit(tune.id, &tune.abc);
    Change::Tune { archive, position, job, tune: Box::new(tune) }
}
