//! How jobs of any kind are submitted, stopped and resumed, and what they record.

use tunefinch_coordinator::{RELEASE, Refusal};
use tunefinch_evolve::jobs::{Discover, Init, JobRequest, Work};
use tunefinch_evolve::novelty::{Method, Metric};
use tunefinch_evolve::{ContentHash, JobId, JobState, Name, Provenance, Role};
use tunefinch_proto::{style_file, submission};

use crate::cluster::{Cluster, compose_request, date, discover_request, in_archive};
use crate::nodes::node;
use crate::scales::Scales;

fn submit_album(cluster: &mut Cluster) -> [JobId; 2] {
    let sounds = cluster.submit(discover_request(1, 2));
    let tunes = JobRequest { album_sounds: Some(sounds), ..compose_request(1, Init::Random) };
    [sounds, cluster.submit(tunes)]
}

#[test]
fn kind_that_the_coordinator_has_never_heard_of_runs_and_survives_a_restart() {
    let mut cluster = Cluster::new();
    let job = cluster.submit_planned(Scales { tunes: 6, widest_leap: 1 }.submission(1));
    cluster.run_tasks(3);
    cluster.restart();
    assert_eq!(cluster.state(job), JobState::Interrupted);
    cluster.resume(job).unwrap();
    cluster.run_tasks(100);

    assert_eq!(cluster.state(job), JobState::Done);
    let archive = cluster.scheduler.catalog().archive(&"scales".parse().unwrap()).unwrap();
    let walks = archive.tunes().iter().map(|(_, tune)| tune.abc.lines().last().unwrap());
    // Each walk has its island's own notes, and the note that its neighbour had last played.
    assert_eq!(Vec::from_iter(walks), ["D", "D", "DE", "DDE", "DEDE", "DDEEF"]);
}

#[test]
fn repeated_key_gives_the_first_job_and_is_refused_with_another_request() {
    let mut cluster = Cluster::new();
    let keyed = JobRequest { idempotency_key: 7, ..in_archive("mine", discover_request(1, 1)) };
    let job = cluster.submit(keyed.clone());
    assert_eq!(cluster.submit(keyed.clone()), job);
    for other in [
        JobRequest { seed: Some(2), ..keyed.clone() },
        JobRequest { seed: None, ..keyed.clone() },
        JobRequest { archive: None, ..keyed.clone() },
        JobRequest { islands: Some(2), ..keyed.clone() },
        JobRequest { work: compose_request(1, Init::Random).work, ..keyed },
    ] {
        assert_eq!(cluster.try_submit(other), Err(Refusal::KeyReused(job)));
    }
    assert_ne!(cluster.submit(discover_request(1, 1)), cluster.submit(discover_request(1, 1)));

    let unseeded = JobRequest { idempotency_key: 8, seed: None, ..discover_request(0, 1) };
    let [first, second] = [5, 6].map(|spare_seed| submission(&unseeded, spare_seed).unwrap());
    assert_eq!(cluster.submit_planned(first), cluster.submit_planned(second));
}

#[test]
fn search_that_names_no_archive_passes_over_those_of_other_methods() {
    let mut cluster = Cluster::new();
    for archive in ["default", "default-2"] {
        let paper = Work::Discover(Discover::new(Method::Paper(Metric::ALL.to_vec())));
        cluster.submit(in_archive(archive, JobRequest::new(paper)));
    }
    let job = cluster.submit(discover_request(1, 1));
    assert_eq!(cluster.record(job).spec.archive.as_str(), "default-3");
}

#[test]
fn training_never_replaces_a_style_that_took_its_name_meanwhile() {
    let name: Name = "mine".parse().unwrap();
    let other = ContentHash::of(b"other");
    let mut cluster = Cluster::new();
    let job = cluster.submit(cluster.train_request("mine"));
    cluster.run_tasks(2);
    let last_epoch = cluster.scheduler.lease(&node(1, Role::Trainer), cluster.now).unwrap();
    let refusal = Refusal::StyleInTraining { name: name.clone(), job };
    assert_eq!(cluster.scheduler.name_style(name.clone(), other, false), Err(refusal));

    cluster.scheduler.name_style(name.clone(), other, true).unwrap();
    cluster.complete(&last_epoch);
    let refusal = Refusal::StyleNameTaken(name.clone());
    assert_eq!(cluster.state(job), JobState::Failed(refusal.to_string()));
    assert_eq!(cluster.resume(job), Err(refusal));
    assert_eq!(cluster.scheduler.catalog().style(&name), Ok(other));

    cluster.scheduler.remove_style(name.clone()).unwrap();
    cluster.resume(job).unwrap();
    cluster.run_tasks(1);
    assert_eq!(cluster.state(job), JobState::Done);
    assert_ne!(cluster.scheduler.catalog().style(&name).unwrap(), other);
}

#[test]
fn job_that_clashes_with_another_or_finds_no_room_is_refused() {
    let mut cluster = Cluster::new();
    cluster.submit(discover_request(1, 1));
    let paper = Work::Discover(Discover::new(Method::Paper(Metric::ALL.to_vec())));
    let paper = in_archive("default", JobRequest::new(paper));
    assert_eq!(cluster.try_submit(paper), Err(Refusal::OtherMethod(Name::default_archive())));

    let train = cluster.train_request("mine");
    let job = cluster.submit(train.clone());
    let refusal = Refusal::StyleInTraining { name: "mine".parse().unwrap(), job };
    assert_eq!(cluster.try_submit(train), Err(refusal));

    let orphan = JobRequest { album_sounds: Some(9), ..compose_request(1, Init::Random) };
    assert_eq!(cluster.try_submit(orphan), Err(Refusal::NoJob(9)));

    for seed in 2..256 {
        cluster.try_submit(discover_request(seed, 1)).unwrap();
    }
    assert_eq!(cluster.try_submit(discover_request(0, 1)), Err(Refusal::TooManyJobs(256)));
}

#[test]
fn either_job_of_a_group_stops_and_resumes_both_and_no_other() {
    for named in 0..2 {
        let mut cluster = Cluster::new();
        let album = submit_album(&mut cluster);
        let other = cluster.submit(in_archive("other", discover_request(2, 1)));

        cluster.scheduler.cancel(album[named]).unwrap();
        assert_eq!(album.map(|job| cluster.state(job)), [JobState::Stopped, JobState::Stopped]);
        assert!(cluster.state(other).is_under_way());

        cluster.scheduler.cancel(other).unwrap();
        cluster.resume(album[named]).unwrap();
        cluster.run_tasks(10_000);
        assert_eq!(album.map(|job| cluster.state(job)), [JobState::Done, JobState::Done]);
        assert_eq!(cluster.state(other), JobState::Stopped);
    }
}

#[test]
fn job_that_joins_any_member_of_a_group_is_in_that_group() {
    for named in 0..3 {
        let mut cluster = Cluster::new();
        let [first, second] = submit_album(&mut cluster);
        let third = JobRequest { album_sounds: Some(second), ..compose_request(2, Init::Random) };
        let group = [first, second, cluster.submit(third)];
        cluster.scheduler.cancel(group[named]).unwrap();
        assert!(group.iter().all(|&job| cluster.state(job) == JobState::Stopped), "{named}");
    }
}

#[test]
fn group_is_resumed_whole_or_not_at_all() {
    let mut cluster = Cluster::new();
    let album = submit_album(&mut cluster);
    cluster.scheduler.cancel(album[1]).unwrap();
    for seed in 0..255 {
        cluster.try_submit(discover_request(seed, 1)).unwrap();
    }
    assert_eq!(cluster.resume(album[1]), Err(Refusal::TooManyJobs(256)));
    assert_eq!(album.map(|job| cluster.state(job)), [JobState::Stopped, JobState::Stopped]);
}

#[test]
fn job_records_its_release_and_when_it_started_and_ended() {
    let mut cluster = Cluster::new();
    let dates = |cluster: &Cluster, job| {
        let Provenance { started, ended, .. } = cluster.record(job).provenance;
        (started, ended)
    };
    let first = cluster.submit(discover_request(1, 1));
    let waiting = cluster.submit(discover_request(2, 1));
    assert_eq!(dates(&cluster, first), (Some(date(0)), None));
    assert_eq!(dates(&cluster, waiting), (None, None));

    cluster.scheduler.set_date(date(10));
    cluster.scheduler.cancel(first).unwrap();
    assert_eq!(dates(&cluster, first), (Some(date(0)), Some(date(10))));
    cluster.resume(first).unwrap();
    assert_eq!(dates(&cluster, first), (Some(date(0)), None));

    cluster.scheduler.set_date(date(20));
    cluster.run_tasks(100);
    cluster.restart();
    assert_eq!(dates(&cluster, first), (Some(date(0)), Some(date(20))));
    assert_eq!(dates(&cluster, waiting), (Some(date(10)), Some(date(20))));
    assert_eq!(cluster.record(first).provenance.release, RELEASE);
}

#[test]
fn job_of_another_version_keeps_its_entries_and_says_that_it_cannot_go_on() {
    let mut cluster = Cluster::new();
    let done = cluster.submit(discover_request(1, 1));
    cluster.run_tasks(100);
    let interrupted = cluster.submit(discover_request(2, 1));
    cluster.run_tasks(3);
    let entries = cluster.entries();

    cluster.algorithms[0].version += 1;
    cluster.restart();
    let refusal = Refusal::OtherAlgorithm { job: interrupted, release: RELEASE.into() };
    assert_eq!(cluster.resume_interrupted(), [(interrupted, Some(refusal.clone()))]);
    assert_eq!(cluster.resume(interrupted), Err(refusal.clone()));
    assert_eq!(cluster.state(interrupted), JobState::Failed(refusal.to_string()));
    assert_eq!(cluster.state(done), JobState::Done);
    assert!(cluster.lease(1).is_none());
    assert_eq!(cluster.entries(), entries);

    cluster.algorithms[0].version -= 1;
    cluster.restart();
    assert_eq!(cluster.resume_interrupted(), [(interrupted, None)]);
}

#[test]
fn training_holds_only_its_latest_weights_and_names_its_style_at_the_end() {
    let mut cluster = Cluster::new();
    let job = cluster.submit(cluster.train_request("mine"));
    let name = "mine".parse().unwrap();
    let mut blobs: Vec<ContentHash> = Vec::new();
    for _ in 0..3 {
        assert!(cluster.scheduler.catalog().style(&name).is_err());
        cluster.run_tasks(1);
        let latest = cluster.record(job).progress.training.unwrap().blob;
        assert!(cluster.scheduler.blobs_in_use().contains(&latest));
        assert!(blobs.iter().all(|&earlier| !cluster.store.blobs.contains(earlier)));
        blobs.push(latest);
    }

    cluster.restart();
    assert_eq!(cluster.state(job), JobState::Done);
    assert_eq!(cluster.scheduler.catalog().style(&name), Ok(blobs[2]));
    assert!(cluster.store.checkpoints(job).unwrap().is_empty());
    let style = style_file::read(&cluster.store.blobs.get(blobs[2]).unwrap()).unwrap();
    assert_eq!(
        cluster.record(job).progress.digest,
        tunefinch_evolve::ContentHash::of(&style_file::write(&style))
    );
}
