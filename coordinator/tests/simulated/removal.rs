//! What removals take and spare, and that the store and later jobs agree with them.

use std::collections::{BTreeMap, BTreeSet};

use tunefinch_coordinator::Refusal;
use tunefinch_evolve::jobs::{Init, JobRequest};
use tunefinch_evolve::novelty::Sound;
use tunefinch_evolve::{EntryId, JobId, Name, Removal, Removed};

use crate::cluster::{Cluster, compose_request, discover_request, in_archive};

impl Cluster {
    fn run(&mut self, request: JobRequest) -> JobId {
        let job = self.submit(request);
        self.run_tasks(10_000);
        job
    }

    /// Also checks that the preview was right, and that a restart finds the same.
    fn remove(&mut self, removal: Removal) -> Removed {
        let preview = self.scheduler.preview(&removal).unwrap();
        assert_eq!(self.scheduler.remove(&removal).unwrap(), preview);
        self.sync();
        let (catalog, jobs) = self.store.load().unwrap();
        assert!(jobs.iter().eq(self.scheduler.records()));
        let own = self.scheduler.catalog();
        assert_eq!((&catalog.stars, &catalog.ancestors), (&own.stars, &own.ancestors));
        assert_eq!(catalog.sizes(), own.sizes());
        preview
    }

    /// Each sound of the default archive as the store gives it by its position, with its job.
    fn sounds(&self) -> Vec<(JobId, Sound)> {
        let name = Name::default_archive();
        let mut sounds = Vec::new();
        let Some(archive) = self.scheduler.catalog().archive(&name) else { return sounds };
        for (place, profile) in archive.places().zip(archive.sounds().profiles()) {
            let network = self.store.network(&name, sounds.len() as u32).unwrap();
            let sound = Sound { profile: profile.clone(), network };
            assert!(sound.is_well_formed());
            sounds.push((archive.job_at(place), sound));
        }
        sounds
    }

    fn ids(&self) -> BTreeSet<EntryId> {
        self.entries().concat().into_iter().collect()
    }
}

fn named(ids: impl IntoIterator<Item = EntryId>) -> Removal {
    Removal::Entries { ids: ids.into_iter().map(|id| id.to_string()).collect(), archive: None }
}

/// Three searches, each of which breeds from the sounds before it.
fn after_three_searches() -> Cluster {
    let mut cluster = Cluster::new();
    for seed in 1..=3 {
        cluster.run(discover_request(seed, 1));
    }
    cluster
}

#[test]
fn jobs_entries_go_but_for_favourites_and_every_ancestor_of_what_stays() {
    let mut cluster = after_three_searches();
    let before = cluster.sounds();
    let parents: BTreeMap<_, _> =
        before.iter().map(|(_, sound)| (sound.profile.id, sound.profile.parent)).collect();
    let favourite = before.iter().rfind(|(job, _)| *job == 1).unwrap().1.profile.id;
    cluster.scheduler.star(favourite, true);
    let mut expected = BTreeSet::new();
    for (job, sound) in &before {
        let mut line = (*job != 1 || sound.profile.id == favourite).then_some(sound.profile.id);
        while let Some((&id, &parent)) = line.and_then(|id| parents.get_key_value(&id)) {
            expected.insert(id);
            line = parent;
        }
    }

    let removed = cluster.remove(Removal::FoundBy(vec![1]));

    assert!(removed.sounds > 0 && removed.ancestors_kept > 0, "{removed:?}");
    let found = cluster.record(1).progress.found;
    assert_eq!(removed.sounds + removed.ancestors_kept + 1, found);
    assert_eq!(cluster.record(1).stored().count, found - removed.sounds);
    let stays = |(_, sound): &&(JobId, Sound)| expected.contains(&sound.profile.id);
    assert!(cluster.sounds().iter().eq(before.iter().filter(stays)));
}

#[test]
fn ancestors_go_with_their_last_descendant_unless_starred_meanwhile() {
    let mut cluster = after_three_searches();
    assert!(cluster.remove(Removal::FoundBy(vec![1])).ancestors_kept > 0);
    let oldest = cluster.sounds()[0].1.profile.id;
    cluster.scheduler.star(oldest, true);
    cluster.scheduler.star(oldest, false);
    for job in [2, 3] {
        cluster.remove(Removal::FoundBy(vec![job]));
    }
    assert_eq!(cluster.ids(), [oldest].into());
}

#[test]
fn named_entry_goes_from_every_archive_with_its_star() {
    let mut cluster = Cluster::new();
    cluster.run(discover_request(1, 1));
    cluster.run(in_archive("twin", discover_request(1, 1)));
    cluster.run(compose_request(1, Init::Random));
    let all = cluster.entries().remove(0);
    let [sound, tune] = [all[0], all[all.len() - 2]];
    cluster.scheduler.star(sound, true);

    let removed = cluster.remove(named([sound, tune]));

    assert_eq!((removed.sounds, removed.tunes), (2, 1));
    assert_eq!(cluster.ids().len(), all.len() - 2);
    assert!(cluster.scheduler.catalog().stars.is_empty());
}

#[test]
fn search_after_a_removal_is_the_same_after_a_restart_or_a_compaction() {
    let digests = [0, 1, 2].map(|way| {
        let mut cluster = after_three_searches();
        let every_seventh = cluster.entries().remove(0).into_iter().step_by(7);
        cluster.remove(named(every_seventh));
        match way {
            1 => cluster.restart(),
            2 => cluster.store.compact().unwrap(),
            _ => {}
        }
        let job = cluster.run(discover_request(4, 2));
        assert!(cluster.record(job).progress.found > 0);
        (cluster.record(job).progress.digest, cluster.sounds())
    });
    assert!(digests[0] == digests[1] && digests[0] == digests[2]);
}

#[test]
fn stopped_job_keeps_what_it_saw_and_ends_with_its_digest() {
    for request in [discover_request(2, 2), compose_request(2, Init::Random)] {
        let earlier = JobRequest { seed: Some(1), ..request.clone() };
        let later = JobRequest { seed: Some(3), ..request.clone() };
        let mut undisturbed = Cluster::new();
        undisturbed.run(earlier.clone());
        undisturbed.run(request.clone());

        let mut cluster = Cluster::new();
        cluster.run(earlier);
        let job = cluster.submit(request);
        cluster.run_tasks(1);
        let whole = Removal::Archive(Name::default_archive());
        assert_eq!(cluster.scheduler.remove(&whole), Err(Refusal::UnderWay(job)));
        cluster.scheduler.cancel(job).unwrap();
        cluster.run(later);
        let first = named([cluster.entries()[0][0]]);
        assert_eq!(cluster.scheduler.remove(&first), Err(Refusal::NeededByJob(job)));
        let removed = cluster.remove(Removal::FoundBy(vec![3]));
        assert!(removed.sounds + removed.tunes > 0);

        cluster.resume(job).unwrap();
        cluster.run_tasks(10_000);
        assert_eq!(cluster.record(job).progress, undisturbed.record(job).progress);
    }
}

#[test]
fn removed_job_leaves_its_entries_and_its_number_is_not_used_again() {
    let mut cluster = Cluster::new();
    let job = cluster.submit(discover_request(1, 2));
    cluster.run_tasks(1);
    assert_eq!(cluster.scheduler.remove(&Removal::Jobs(vec![job])), Err(Refusal::UnderWay(job)));
    cluster.scheduler.cancel(job).unwrap();
    let ids = cluster.ids();

    assert_eq!(cluster.remove(Removal::Jobs(vec![job])).jobs, [job]);

    cluster.restart();
    assert!(!ids.is_empty() && cluster.ids() == ids);
    assert!(cluster.store.checkpoints(job).unwrap().is_empty());
    assert_eq!(cluster.remove(Removal::FoundBy(vec![job])).sounds, ids.len() as u64);
    assert_eq!(cluster.submit(discover_request(1, 1)), job + 1);
}

#[test]
fn archive_goes_with_its_jobs_but_for_one_that_found_a_favourite() {
    let mut cluster = Cluster::new();
    let train = cluster.train_request("mine");
    let other = in_archive("other", discover_request(1, 1));
    for request in [train, other, compose_request(1, Init::Random), discover_request(1, 1)] {
        cluster.run(request);
    }
    let tune = *cluster.entries()[0].last().unwrap();
    cluster.scheduler.star(tune, true);

    let removed = cluster.remove(Removal::Archive(Name::default_archive()));

    assert_eq!((removed.jobs, removed.starred_kept), (vec![4], 1));
    assert_eq!(cluster.entries()[0], [tune]);
    assert_eq!(cluster.entries()[1].len() as u64, removed.sounds);
}

#[test]
fn albums_search_outlasts_its_archive_while_its_other_job_stays() {
    let mut cluster = Cluster::new();
    let search = cluster.run(in_archive("other", discover_request(1, 1)));
    cluster.run(JobRequest { album_sounds: Some(search), ..compose_request(1, Init::Random) });
    assert!(cluster.remove(Removal::Archive("other".parse().unwrap())).jobs.is_empty());
    assert_eq!(cluster.remove(Removal::Jobs(vec![search])).jobs, [1, 2]);
}

#[test]
fn task_in_hand_during_a_removal_is_run_again_under_a_new_run() {
    let mut cluster = Cluster::new();
    cluster.run(in_archive("other", discover_request(1, 1)));
    let job = cluster.submit(discover_request(2, 1));
    let before = cluster.lease(1).unwrap();
    cluster.remove(Removal::Archive("other".parse().unwrap()));

    cluster.complete(&before);
    assert_eq!(cluster.record(job).progress.cursor, 0);
    let after = cluster.lease(1).unwrap();
    assert!(after.task == before.task && after.id.run != before.id.run);
}
