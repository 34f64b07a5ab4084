//! Commits one task: admits its candidates, and fixes what its island's next task starts from.

use std::sync::Arc;

use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::{Method, Sound};
use tunefinch_evolve::{
    Candidates, Checkpoint, JobId, JobRecord, Opaque, Outcome, Product, Sampled, Training,
};

use super::Change;
use super::removal::unmark_ancestor;
use super::window::Window;
use crate::Catalog;
use crate::catalog::Place;

pub(super) struct Commit<'a> {
    pub record: &'a mut JobRecord,
    pub window: &'a mut Window,
    pub catalog: &'a mut Catalog,
    pub changes: &'a mut Vec<Change>,
}

impl Commit<'_> {
    /// `outcome` is that of the task at the job's cursor, and has been checked against its plan.
    pub fn apply(&mut self, outcome: Outcome) {
        let spec = self.record.spec.clone();
        let island = spec.plan.island(self.record.progress.cursor);
        self.record.progress.evaluations += outcome.evaluations;
        self.record.progress.since_last_find += spec.plan.task_size;
        if let Some(sampled) = outcome.sampled {
            self.note_sampled(sampled);
        }
        if let Some(training) = outcome.training {
            self.note_training(training);
        }
        match (outcome.candidates, &spec.plan.product) {
            (Candidates::Sounds(sounds), Product::Sounds { method, admits_twins, .. }) => {
                self.admit_sounds(sounds, method, *admits_twins, island);
            }
            (Candidates::Tunes(tunes), Product::Tunes { admits_twins, .. }) => {
                for tune in tunes {
                    self.admit_tune(tune, *admits_twins);
                }
            }
            (Candidates::Style { blob }, Product::Style { name, .. }) => {
                self.record.progress.digest = blob;
                self.catalog.styles.insert(name.clone(), blob);
                self.changes.push(Change::Style { name: name.clone(), hash: Some(blob) });
            }
            _ => {}
        }
        let progress = &mut self.record.progress;
        progress.cursor += 1;
        progress.leader = outcome.leader.or(progress.leader.take());
        if spec.plan.is_finished(progress) {
            progress.leader = None;
        }

        let checkpoint = Arc::new(Checkpoint {
            island: outcome.island,
            migrants: self.migrants_to(island),
            emigrants: outcome.emigrants,
            view: self.record.view.clone(),
        });
        self.window.checkpoints.insert(island, checkpoint.clone());
        self.changes.push(Change::Checkpoint { job: self.record.id, island, checkpoint });
    }

    /// Islands form a ring, and the one before `island` committed just before it.
    fn migrants_to(&self, island: u64) -> Opaque {
        let islands = self.record.spec.plan.islands.get();
        match self.window.checkpoints.get(&((island + islands - 1) % islands)) {
            Some(neighbour) if islands > 1 => neighbour.emigrants.clone(),
            _ => Opaque::default(),
        }
    }

    fn note_sampled(&mut self, sampled: Sampled) {
        let total = self.record.progress.sampled.get_or_insert_default();
        total.backend = sampled.backend;
        total.characters += sampled.characters;
    }

    fn note_training(&mut self, training: Training) {
        if let Some(before) = self.record.progress.training.replace(training) {
            self.changes.push(Change::DropBlob(before.blob));
        }
    }

    fn admit_sounds(
        &mut self,
        candidates: Vec<Sound>,
        method: &Method,
        admits_twins: bool,
        island: u64,
    ) {
        let record = &mut *self.record;
        let seen = match self.window.checkpoints.get(&island) {
            Some(start) => start.view.end(),
            None => record.held_before.unwrap_or(0),
        };
        // The worker has checked each against what it saw and against the others. Only what
        // other islands have added since is left, where two may have found near twins.
        let unseen = record.view.since(seen);
        let archive = self.catalog.archive_mut(&record.spec.archive);
        let first = archive.sounds().len();
        let can_see =
            |place| matches!(place, Place::Sound(at) if at >= first || record.view.contains(at));
        let ids: Vec<_> = candidates.iter().map(|sound| sound.profile.id).collect();
        let mut sounds = Vec::new();
        for sound in candidates {
            let profile = &sound.profile;
            let is_new = if admits_twins {
                !archive.places_of(profile.id).any(can_see)
            } else {
                archive.sounds().is_novel(method, &profile.features(), &unseen)
            };
            if is_new && record.spec.plan.has_room(&record.progress) {
                archive.push_sound(record.id, profile.clone());
                record.progress.admit(profile.id, "");
                sounds.push(sound);
            }
        }
        record.view.extend(first..first + sounds.len() as u32);
        let archive = record.spec.archive.clone();
        self.changes.push(Change::Sounds { archive, job: record.id, sounds });
        // A sound that is imported or matched again is wanted for its own sake.
        for id in ids {
            unmark_ancestor(self.catalog, self.changes, id);
        }
    }

    fn admit_tune(&mut self, tune: ComposedTune, admits_twins: bool) {
        let record = &mut *self.record;
        let archive = self.catalog.archive_mut(&record.spec.archive);
        let held_before = record.held_before.unwrap_or(0);
        let can_see = |at: u32, found_by: JobId| at < held_before || found_by == record.id;
        let is_repeat = archive
            .places_of(tune.id)
            .any(|place| matches!(place, Place::Tune(at) if can_see(at, archive.job_at(place))));
        if is_repeat {
            // A seed that was used before must first pass the tunes that it gave then.
            if record.progress.repeats < held_before {
                record.progress.repeats += 1;
                record.progress.since_last_find = 0;
            }
        } else if record.spec.plan.has_room(&record.progress)
            && (admits_twins || !archive.has_twin(&tune.sketch, can_see))
        {
            archive.push_tune(record.id, tune.clone());
            record.progress.admit(tune.id, &tune.abc);
            let archive = record.spec.archive.clone();
            self.changes.push(Change::Tune { archive, job: record.id, tune: Box::new(tune) });
        }
    }
}
