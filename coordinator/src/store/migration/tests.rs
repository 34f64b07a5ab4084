use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use flate2::read::GzDecoder;
use tempfile::TempDir;
use tunefinch_evolve::ainet::{Cell, Population};
use tunefinch_evolve::jobs::Work;
use tunefinch_evolve::{Checkpoint, ContentHash, Opaque};
use tunefinch_proto::records::{decode_options, encode_options};

use super::*;
use crate::store::keys::key;
use crate::store::{Opened, Salvage, open};

/// The home that release 0.1 left, with every kind of job both finished and stopped.
fn released_home() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let packed = fs::File::open("../cli/tests/data/format-1-full.tar.gz").unwrap();
    tar::Archive::new(GzDecoder::new(packed)).unpack(&folder).unwrap();
    let home = folder.path().join("home");
    (folder, home)
}

fn blobs_of(home: &Path) -> Blobs {
    Blobs::open(home).unwrap()
}

/// A hash of every record, and of the name of every blob.
fn contents(home: &Path) -> ContentHash {
    let blobs = blobs_of(home).hashes().unwrap();
    let records = Pages::open(&home.join(STORE)).unwrap().all().map(Result::unwrap);
    let records = records.fold(ContentHash::default(), |hash, (key, value)| {
        hash.followed_by(&key).followed_by(&value)
    });
    blobs.iter().fold(records, |hash, blob| hash.followed_by(blob.to_string().as_bytes()))
}

fn migrated_contents(home: &Path) -> ContentHash {
    open(home).unwrap();
    assert_eq!(check_format(home).unwrap(), Some(FORMAT));
    assert!(!home.join(NEW_STORE).exists());
    contents(home)
}

/// The reader is frozen, so no later change may show here.
#[test]
fn released_home_always_becomes_the_same_bytes() {
    let (_folder, home) = released_home();
    assert_eq!(migrated_contents(&home).to_string()[..16], *"16a4b5d950877f05");
}

#[test]
fn migration_that_died_at_any_step_is_completed_by_the_next_opening() {
    let build = |home: &Path| build_new_store(home, &blobs_of(home)).unwrap();
    let mark = |home: &Path| mark_format(home).unwrap();
    let cut_new_store = |home: &Path| {
        let file = fs::File::options().write(true).open(home.join(NEW_STORE).join("db")).unwrap();
        file.set_len(file.metadata().unwrap().len() / 2).unwrap();
    };
    let start_removing = |home: &Path| fs::remove_file(home.join(STORE).join("db")).unwrap();
    let remove = |home: &Path| folder::remove(&home.join(STORE)).unwrap();
    let deaths: [&[fn(&Path)]; 5] = [
        &[build, cut_new_store],
        &[build],
        &[build, mark],
        &[build, mark, start_removing],
        &[build, mark, remove],
    ];
    let (_folder, home) = released_home();
    let undisturbed = migrated_contents(&home);
    for (number, steps) in deaths.into_iter().enumerate() {
        let (_folder, home) = released_home();
        for step in steps {
            step(&home);
        }
        assert_eq!(migrated_contents(&home), undisturbed, "death {number}");
    }
}

#[test]
fn home_with_a_record_that_cannot_be_read_is_refused_and_stays_as_it_was() {
    let (_folder, home) = released_home();
    let mut rot = sled::Batch::default();
    rot.insert([key(JOB, None, &[999]), vec![0, 0]].concat(), "rot");
    Database::open(&home.join(STORE)).unwrap().apply(rot).unwrap();
    let before = folder::checksum(&home).unwrap();

    assert!(matches!(open(&home), Err(StoreError::Refused { .. })));
    assert_eq!(folder::checksum(&home).unwrap(), before);
    let salvaged = Salvage::of(&home).unwrap().inventory();
    assert!(salvaged.sounds > 100 && salvaged.jobs > 30 && salvaged.styles >= 3, "{salvaged:?}");
}

#[test]
fn store_whose_file_holds_work_that_sled_no_longer_gives_is_refused() {
    let (_folder, home) = released_home();
    let folder = home.join(STORE);
    let jobs = old_records(&folder).unwrap().map(Result::unwrap).filter(|(key, _)| key[0] == JOB);
    let keys: Vec<_> = jobs.map(|(key, _)| key).collect();
    // The removed records stay in the file, as those do that follow damage.
    let mut batch = sled::Batch::default();
    for key in keys {
        batch.remove([key, vec![0, 0]].concat());
    }
    Database::open(&folder).unwrap().apply(batch).unwrap();

    let Err(StoreError::Refused { reason, .. }) = open(&home) else { panic!("not refused") };
    assert!(reason.contains("lost later work"), "{reason}");
}

#[test]
fn home_that_has_lost_its_store_is_refused_and_its_styles_can_be_salvaged() {
    let (_folder, home) = released_home();
    folder::remove(&home.join(STORE)).unwrap();
    let before = folder::checksum(&home).unwrap();
    let Err(StoreError::Refused { loss, .. }) = open(&home) else { panic!("not refused") };
    assert!(loss.readable.styles >= 3, "{loss}");
    assert_eq!(folder::checksum(&home).unwrap(), before);
}

#[test]
fn damaged_style_keeps_its_name_and_does_not_keep_the_rest_from_opening() {
    let (_folder, home) = released_home();
    let hashes = blobs_of(&home).hashes().unwrap();
    for hash in &hashes {
        fs::write(home.join("blobs").join(hash.to_string()), "rot").unwrap();
    }
    let catalog = open(&home).unwrap().catalog;
    assert!(catalog.styles.len() >= 3 && catalog.styles.values().all(|hash| hashes.contains(hash)));
}

#[test]
fn store_without_its_format_file_is_refused_and_not_marked() {
    let (_folder, home) = released_home();
    fs::remove_file(home.join("format")).unwrap();
    assert!(matches!(open(&home), Err(StoreError::Refused { .. })));
    assert!(!home.join("format").exists());
}

#[test]
fn migrated_search_is_stored_as_a_new_one_would_be() {
    let (_folder, home) = released_home();
    let jobs = open(&home).unwrap().jobs;
    assert!(jobs.len() > 30);
    for job in jobs {
        let work = decode_options(&job.spec.options).unwrap();
        // The other kinds have new algorithms, with other plans.
        if matches!(work, Work::Discover(_)) {
            assert_eq!(encode_options(&work), job.spec.options, "{work:?}");
            assert_eq!(work.plan(Some(job.spec.plan.islands.get())).unwrap(), job.spec.plan);
        }
    }
}

/// Reads `bytes` as a `T`, if there are any, and checks that it is written the same.
fn reread<T: serde::Serialize + serde::de::DeserializeOwned>(bytes: &Opaque) -> Option<T> {
    let value = bytes.read().unwrap()?;
    assert_eq!(Opaque::of(&value), *bytes);
    Some(value)
}

/// If this fails, an island's layout has changed, and its algorithm needs a new version.
#[test]
fn migrated_checkpoint_has_the_layout_of_todays_algorithm() {
    let (_folder, home) = released_home();
    let Opened { store, jobs, .. } = open(&home).unwrap();
    let mut kinds_seen = BTreeSet::new();
    for job in jobs {
        let work = decode_options(&job.spec.options).unwrap();
        for checkpoint in store.checkpoints(job.id).unwrap().values() {
            let Checkpoint { island, migrants, emigrants, .. } = &**checkpoint;
            match work {
                Work::Discover(_) => {
                    let population: Population = reread(island).unwrap();
                    assert_eq!(Opaque::of(&population.emigrants()), *emigrants);
                    reread::<Vec<Cell>>(migrants);
                }
                _ => assert_eq!(*island, Opaque::default()),
            }
            kinds_seen.insert(work.name());
        }
    }
    assert_eq!(kinds_seen.len(), 4);
}
