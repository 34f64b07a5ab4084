//! Records hold all that their types do, and format 2 stays as it is.

use prost::Message;
use serde_json::{Value, json};
use tunefinch_evolve::jobs::{Compose, FitnessKind, JobReport, Sample, Work};
use tunefinch_evolve::melody::{ComposedTune, Controls};
use tunefinch_evolve::novelty::Profile;
use tunefinch_evolve::{ContentHash, JobRecord, JobSnapshot, JobState};
use tunefinch_proto::records::{self, BackupLine, decode_options, encode_options};
use tunefinch_proto::{report, style_file, wire};
use tunefinch_sound::ctrnn::{Network, Transfer};

use crate::examples::{job, name, network, profile, style, tune, works};

fn stored<R: Message + Default>(record: R) -> R {
    R::decode(&*record.encode_to_vec()).unwrap()
}

fn sound_line() -> BackupLine {
    let profile = (&profile()).into();
    let network = (&network(1, 1, Transfer::Tanh)).into();
    BackupLine::Sound { archive: "default".into(), job: 2, starred: true, profile, network }
}

fn tune_line() -> BackupLine {
    BackupLine::Tune { archive: "default".into(), job: 3, starred: false, tune: tune().into() }
}

fn lines() -> Vec<BackupLine> {
    let jobs = works().into_iter().map(|work| BackupLine::Job(Box::new((&job(work)).into())));
    jobs.chain([sound_line(), tune_line()]).collect()
}

#[test]
fn entries_come_back_from_their_records() {
    assert_eq!(Profile::try_from(stored(records::Profile::from(&profile()))).unwrap(), profile());
    assert_eq!(ComposedTune::try_from(stored(records::Tune::from(tune()))).unwrap(), tune());
    let largest = network(16, 64, Transfer::TanhSine);
    assert_eq!(Network::try_from(stored(records::Network::from(&largest))).unwrap(), largest);
}

#[test]
fn every_kind_of_job_comes_back_from_its_record_with_every_option() {
    for work in works() {
        let job = job(work.clone());
        let read = JobRecord::try_from(stored(records::Job::from(&job))).unwrap();
        assert_eq!(read, job);
        assert_eq!(decode_options(&read.spec.options).unwrap(), work);
    }
}

#[test]
fn backup_lines_come_back_from_their_json() {
    for line in lines() {
        let text = serde_json::to_string(&line).unwrap();
        assert_eq!(serde_json::from_str::<BackupLine>(&text).unwrap(), line);
    }
}

#[test]
fn backup_has_the_keys_that_the_manual_names() {
    let [job, .., sound, tune] = &Vec::from_iter(lines().iter().map(|line| json!(line)))[..] else {
        unreachable!()
    };
    for (line, path, expected) in [
        (job, "/job/id", json!(5)),
        (job, "/job/status", json!("Failed")),
        (job, "/job/spec/seed", json!(u64::MAX)),
        (job, "/job/spec/archive", json!("default")),
        (job, "/job/spec/islands", json!(3)),
        (job, "/job/spec/task_size", json!(83)),
        (job, "/job/spec/work/Discover/evaluations", json!(5000)),
        (job, "/job/progress/found", json!(3)),
        (job, "/job/progress/digest", json!(ContentHash::of(b"digest"))),
        (sound, "/sound/profile/id", json!("fedcba9876543210")),
        (sound, "/sound/profile/parent", json!("0000000000000abc")),
        (sound, "/sound/profile/descriptors/brightness_hz", json!(660.5)),
        (sound, "/sound/profile/character/responses/1", json!([4.0, 5.0, 6.0])),
        (sound, "/sound/network/shape", json!([1, 1, "Tanh"])),
        (tune, "/tune/tune/abc", json!("T:x\nK:C\nC")),
    ] {
        assert_eq!(Value::pointer(line, path), Some(&expected), "{path}");
    }
}

/// If this fails, what users have stored may no longer open. See `records` for what may change.
#[test]
fn stored_bytes_are_those_of_format_2() {
    let mut protobuf = ContentHash::default();
    let mut json = ContentHash::default();
    for line in lines() {
        json = json.followed_by(&serde_json::to_vec(&line).unwrap());
        protobuf = protobuf.followed_by(&match line {
            BackupLine::Job(job) => job.encode_to_vec(),
            BackupLine::Sound { profile, network, .. } => {
                [profile.encode_to_vec(), network.encode_to_vec()].concat()
            }
            BackupLine::Tune { tune, .. } => tune.encode_to_vec(),
            _ => unreachable!(),
        });
    }
    let style = ContentHash::of(&style_file::write(&style()));
    assert_eq!(
        [protobuf, json, style].map(|hash| hash.to_string()[..16].to_owned()),
        ["b733d13e853670f9", "9de8b473db351ecf", "04cfecd3e9c27559"]
    );
}

#[test]
fn job_that_would_be_refused_today_is_still_reported() {
    let compose = Compose::new(name("mine"), FitnessKind::Style);
    let with = |controls| Work::Compose(Compose { controls, ..compose.clone() });
    let none = Controls::default;
    for lavish in [
        Work::Sample(Sample { count: 1 << 40, temperature: 99.0, ..Sample::new(name("mine")) }),
        with(Controls { form: "ABCDEFABCDEFA".parse().ok(), ..none() }),
        with(Controls { range: "1..2".parse().ok(), ..none() }),
        with(Controls { chords: "G C D |".repeat(200).parse().ok(), ..none() }),
        with(Controls { targets: vec!["rhythmic=5..9".parse().unwrap()], ..none() }),
    ] {
        assert!(lavish.plan(None).is_err(), "{lavish:?}");
        let mut record = records::Job::from(&job(Work::Compose(compose.clone())));
        record.spec.work = encode_options(&lavish);
        record.spec.islands = 1 << 20;

        let record = stored(record).try_into().unwrap();
        let sent = report(JobSnapshot { record, state: JobState::Done, advice: None }).unwrap();
        let request = JobReport::try_from(wire::Job::from(sent)).unwrap().request;
        assert_eq!((request.work, request.islands), (lavish, Some(1 << 20)));
    }
}

#[test]
fn job_whose_plan_could_not_be_followed_is_refused() {
    let spoilers: [(fn(&mut records::Job), _); 5] = [
        (|job| job.spec.islands = 0, "no islands"),
        (|job| job.spec.plan.roles.clear(), "no roles"),
        (|job| job.spec.plan.roles[0] = "Cook".into(), "'Cook' is not one of"),
        (|job| job.spec.plan.product = None, "no product"),
        (|job| job.status = "Lost".into(), "'Lost' is not a job's status"),
    ];
    for (spoil, reason) in spoilers {
        let mut record = records::Job::from(&job(works().remove(0)));
        spoil(&mut record);
        let said = JobRecord::try_from(record).unwrap_err().to_string();
        assert!(said.contains(reason), "{said}");
    }
}
