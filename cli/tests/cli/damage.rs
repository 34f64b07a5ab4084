//! Files that are cut, changed or removed give the whole data or a clear refusal, and lose no more.

use std::collections::BTreeSet;
use std::fs;
use std::io::read_to_string;
use std::path::PathBuf;
use std::time::SystemTime;

use flate2::read::GzDecoder;
use rand::rngs::ChaCha8Rng;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

use crate::sandbox::{Sandbox, Tree, count};

/// What each of the damages starts from.
struct Originals {
    /// A home that was closed, and the same one as a killed coordinator left it.
    homes: [Tree; 2],
    backup: Vec<u8>,
    style: Vec<u8>,
}

impl Originals {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.train_tiny("mine");
        sandbox.json("discover --evaluations 2000 --seed 1");
        sandbox.train_tiny("other");
        let (coordinator, _) = sandbox.coordinator("127.0.0.1:0");
        let nodes = ["worker", "trainer"].map(|node| sandbox.spawn(node));
        sandbox.json("discover --evaluations 3000 --seed 2 --archive second");
        sandbox.json("sample --count 2 --style mine --unconstrained --seed 1");
        let first = sandbox.json("archive list --limit 1");
        sandbox.json(&format!("archive star {}", first["id"].as_str().unwrap()));
        drop((nodes, coordinator));
        let killed = sandbox.tree("home");
        sandbox.json("archive backup whole.gz");
        sandbox.json("style export mine --out mine.style");
        let read = |name| fs::read(sandbox.path(name)).unwrap();
        Self {
            homes: [sandbox.tree("home"), killed],
            backup: read("whole.gz"),
            style: read("mine.style"),
        }
    }
}

fn lines_of(backup: &[u8]) -> Vec<String> {
    read_to_string(GzDecoder::new(backup)).unwrap().lines().map(str::to_owned).collect()
}

/// Cuts `bytes`, or changes one of them.
fn damage(bytes: &mut Vec<u8>, rng: &mut impl RngExt) -> String {
    let at = rng.random_range(0..bytes.len());
    if rng.random_bool(0.4) {
        bytes.truncate(at);
        format!("cut at {at}")
    } else {
        bytes[at] ^= rng.random_range(1..=255);
        format!("changed at {at}")
    }
}

/// What a command said if it refused. A panic or a signal fails the test.
fn refusal(sandbox: &Sandbox, line: &str, what: &str) -> Option<String> {
    let output = sandbox.command(line).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{what}: {line}: {said}");
    assert!(!said.contains("panicked"), "{what}: {line}: {said}");
    (!output.status.success()).then_some(said)
}

/// Returns whether the home was refused.
fn check_home(originals: &Originals, rng: &mut impl RngExt, part: &str) -> bool {
    let mut home = originals.homes[rng.random_range(0..2)].clone();
    let is_in_part = |path: &&PathBuf| path.to_str().unwrap().starts_with(part);
    let file = home.keys().filter(is_in_part).choose(rng).unwrap().clone();
    let how = if rng.random_bool(0.15) {
        home.remove(&file);
        "removed".into()
    } else {
        damage(home.get_mut(&file).unwrap(), rng)
    };
    let what = format!("{} {how}", file.display());
    let sandbox = Sandbox::new();
    sandbox.write_tree("home", &home);
    let styles: BTreeSet<_> = lines_of(&originals.backup)
        .iter()
        .filter_map(|line| {
            serde_json::from_str::<serde_json::Value>(line).unwrap()["style"]["hash"]
                .as_str()
                .map(|hash| PathBuf::from("blobs").join(hash))
        })
        .filter(|path| home.contains_key(path))
        .collect();
    // A sweep takes only old blobs.
    for style in &styles {
        let file = fs::File::options().write(true).open(sandbox.path("home").join(style));
        file.unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }

    let Some(said) = refusal(&sandbox, "archive verify", &what) else {
        sandbox.json("archive backup now.gz");
        assert!(fs::read(sandbox.path("now.gz")).unwrap() == originals.backup, "{what}");
        return false;
    };
    let mut after = sandbox.tree("home");
    if part == "blobs" {
        assert!(said.contains("fault: style '") && said.contains(file.to_str().unwrap()), "{said}");
        assert!(styles.iter().all(|style| after[style] == home[style]), "{what}");
    } else {
        assert!(said.contains("untouched"), "{what}: {said}");
        for tree in [&mut home, &mut after] {
            tree.remove(&PathBuf::from("address"));
        }
        assert!(after == home, "{what}: the home was changed");
    }
    check_salvage(&sandbox, originals, &what, how.starts_with("changed"));
    true
}

/// Nothing is made up, and one changed byte costs no more than a pack of sounds or a style.
fn check_salvage(sandbox: &Sandbox, originals: &Originals, what: &str, is_one_byte: bool) {
    sandbox.json("archive salvage rest.gz");
    let entries = |backup: &[u8]| {
        let is_entry =
            |line: &String| !line.starts_with(r#"{"job""#) && !line.starts_with(r#"{"end""#);
        let unstarred = |line: String| line.replace(r#""starred":true"#, r#""starred":false"#);
        lines_of(backup).into_iter().filter(is_entry).map(unstarred).collect::<BTreeSet<_>>()
    };
    let whole = entries(&originals.backup);
    let rest = entries(&fs::read(sandbox.path("rest.gz")).unwrap());
    assert!(rest.is_subset(&whole), "{what}");
    assert!(!is_one_byte || whole.len() - rest.len() <= 32, "{what}");
    let added = sandbox.json("archive restore rest.gz --home new");
    assert_eq!(sandbox.json("archive verify --home new")["sounds"], added["sounds"], "{what}");
}

/// Returns whether the file was refused. `then` gives back what `take` took in.
fn check_file(original: &[u8], rng: &mut impl RngExt, take: &str, then: &str) -> bool {
    let mut bytes = original.to_vec();
    let what = damage(&mut bytes, rng);
    let sandbox = Sandbox::new();
    sandbox.write("file", bytes);
    if refusal(&sandbox, take, &what).is_some() {
        assert!(sandbox.lines("style list").iter().all(|own| own["built_in"] == true), "{what}");
        assert!(sandbox.lines("jobs list").is_empty(), "{what}");
        return true;
    }
    sandbox.json(then);
    assert!(fs::read(sandbox.path("again")).unwrap() == original, "{what}");
    false
}

fn check_damages(seeds: std::ops::Range<u64>) {
    let originals = &Originals::new();
    let mut refused = 0;
    for seed in seeds.clone() {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        refused += u64::from(match seed % 10 {
            0..4 => check_home(originals, rng, "store/db"),
            4 | 5 => check_home(originals, rng, "store"),
            6 => check_home(originals, rng, ["acknowledged", "format"][seed as usize / 10 % 2]),
            7 => check_home(originals, rng, "blobs"),
            8 => check_file(&originals.backup, rng, "archive restore file", "archive backup again"),
            _ => {
                let take = "style import file --name mine";
                check_file(&originals.style, rng, take, "style export mine --out again")
            }
        });
    }
    let damages = seeds.end - seeds.start;
    println!("{refused} of {damages} damages were refused, and the rest left the data whole");
    assert!(refused > damages / 3);
}

#[test]
fn forty_damages_each_end_in_the_whole_data_or_a_refusal() {
    check_damages(0..40);
}

#[test]
#[ignore = "takes a minute"]
fn four_hundred_more_damages_do_too() {
    check_damages(40..440);
}

#[test]
fn store_that_is_cut_in_half_or_removed_says_what_is_lost_and_keeps_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.train_tiny("mine");
    let found = count(&sandbox.json("discover --evaluations 8000 --seed 1")["found"]);
    let file = fs::File::options().write(true).open(sandbox.path("home/store/db")).unwrap();
    file.set_len(file.metadata().unwrap().len() / 2).unwrap();

    let saved = sandbox.json("archive salvage half.gz");
    let lost = found - count(&saved["sounds"]);
    assert!((1..found).contains(&lost) && saved["styles"] == 1, "{saved}");
    let said = sandbox.error("discover").replace(',', "");
    assert!(said.contains(&format!("It has lost {lost} sounds")), "{said}");

    fs::remove_dir_all(sandbox.path("home/store")).unwrap();
    assert!(sandbox.error("archive verify").contains("2 jobs. What can still be read: 1 style."));
    sandbox.json("archive salvage styles.gz");
    sandbox.json("archive restore styles.gz --home new");
    assert_eq!(sandbox.lines("style list --home new")[0]["name"], "mine");
}

#[cfg(unix)]
#[test]
fn damage_under_a_standing_coordinator_is_not_sealed_in_when_it_stops() {
    use std::os::unix::fs::FileExt;

    let sandbox = Sandbox::new();
    let (coordinator, _) = sandbox.coordinator("127.0.0.1:0");
    let worker = sandbox.spawn("worker");
    sandbox.json("discover --evaluations 8000 --seed 1");
    drop(worker);
    let file = fs::File::options().write(true).open(sandbox.path("home/store/db")).unwrap();
    for start in (100_000..file.metadata().unwrap().len()).step_by(300_000) {
        file.write_all_at(b"rot", start).unwrap();
    }
    coordinator.signal("TERM");
    coordinator.finish();

    let before = sandbox.tree("home");
    assert!(sandbox.error("jobs list").contains("untouched"));
    assert!(sandbox.tree("home") == before);
}

#[test]
fn salvage_brings_back_nothing_that_was_removed() {
    let sandbox = Sandbox::new();
    sandbox.json("discover --evaluations 1000 --seed 1");
    sandbox.json("discover --evaluations 1000 --seed 2 --archive other");
    let id = sandbox.lines("archive list")[5]["id"].as_str().unwrap().to_owned();
    sandbox.json(&format!("archive remove {id} --force"));
    sandbox.json("archive remove --archive other --force");
    sandbox.json("archive backup backup.gz");
    sandbox.json("archive salvage salvage.gz");
    let [backup, salvage] = ["backup.gz", "salvage.gz"].map(|name| fs::read(sandbox.path(name)));
    assert_eq!(lines_of(&salvage.unwrap()), lines_of(&backup.unwrap()));
}

#[test]
fn damaged_copy_of_the_built_in_style_does_no_harm() {
    let sandbox = Sandbox::new();
    sandbox.json("compose --count 1 --init random --effort quick");
    let hash = sandbox.lines("style list")[0]["hash"].as_str().unwrap().to_owned();
    sandbox.write(&format!("home/blobs/{hash}"), "rot");
    assert_eq!(sandbox.json("compose --count 1 --init random --effort quick")["found"], 1);
}

#[test]
fn backup_names_a_missing_style_and_saves_the_rest_beside_the_last_one() {
    let sandbox = Sandbox::new();
    sandbox.train_tiny("mine");
    let found = sandbox.json("discover --evaluations 500")["found"].clone();
    sandbox.json("archive backup mine.gz");
    let good = fs::read(sandbox.path("mine.gz")).unwrap();
    let hash = sandbox.lines("style list")[0]["hash"].as_str().unwrap().to_owned();
    fs::remove_file(sandbox.path(&format!("home/blobs/{hash}"))).unwrap();

    let said = sandbox.error("archive backup mine.gz --force");
    assert!(said.contains(&format!("style 'mine', since blobs/{hash} is missing")), "{said}");
    assert!(fs::read(sandbox.path("mine.gz")).unwrap() == good);
    assert_eq!(sandbox.json("archive verify mine.gz.partial")["sounds"], found);
    assert!(sandbox.error("style show mine").contains("style 'mine' cannot be read"));

    sandbox.json("archive restore mine.gz");
    assert_eq!(sandbox.json("archive verify")["styles"], 1);
}
