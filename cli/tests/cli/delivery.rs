//! A job's files are the same whenever they are collected, and never mix with another's.

use std::fs;

use crate::sandbox::{Sandbox, count, eventually, json_lines};

const ALBUM: &str = "album --evaluations 4000 --init random --effort quick";

#[test]
fn finished_jobs_write_the_same_files_after_their_archive_has_grown() {
    let sandbox = Sandbox::new();
    sandbox.json("discover --evaluations 3000 --seed 1");
    let search = sandbox.json("discover --evaluations 300 --count 400 --seed 2 --out sounds");
    assert!(count(&search["found"]) < count(&search["written"]));
    let album =
        sandbox.json("album --evaluations 100 --tracks 2 --init random --effort quick --seed 3");
    sandbox.json("discover --evaluations 20000 --seed 4");

    for (job, folder) in [(search, "sounds"), (album, "album")] {
        sandbox.json(&format!("jobs wait {} --out {folder}-again", job["job"]));
        assert!(sandbox.tree(folder) == sandbox.tree(&format!("{folder}-again")), "{folder}");
    }
}

#[test]
fn repeated_match_writes_the_closest_sounds_again() {
    let sandbox = Sandbox::new();
    sandbox.json("discover --evaluations 500 --count 1 --seed 1 --archive other --out target");
    let target = sandbox.files("target", "wav").remove(0);
    let line =
        format!("discover --match {} --evaluations 600 --count 3 --seed 1", target.display());
    let [first, second] =
        ["first", "second"].map(|out| sandbox.json(&format!("{line} --out {out}")));
    assert_eq!([&first["written"], &second["written"]], [3, 3]);
    let distance = |job: &serde_json::Value| job["mfcc_distance"].as_f64().unwrap();
    assert!(distance(&second) <= distance(&first));
}

#[test]
fn albums_made_at_once_get_a_folder_each() {
    let sandbox = Sandbox::new();
    let _coordinator = sandbox.coordinator("127.0.0.1:0");
    let _worker = sandbox.spawn("worker");
    let job = sandbox.json(&format!("{ALBUM} --tracks 2"))["job"].clone();
    let both = [(); 2].map(|()| sandbox.spawn(&format!("jobs wait {job}")));
    let mut folders =
        both.map(|own| json_lines(own.finish())[0]["out"].as_str().unwrap().to_owned());
    folders.sort();
    assert_eq!(folders, ["album-2", "album-3"]);
    assert!(folders.iter().all(|folder| sandbox.tree(folder) == sandbox.tree("album")));
}

#[test]
fn forced_album_replaces_all_of_the_old_one_and_nothing_of_the_users() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("{ALBUM} --tracks 3 --seed 1"));
    let own = "tracks/01-my-remix.wav";
    sandbox.write(&format!("album/{own}"), "mine");
    let job = sandbox.json(&format!("{ALBUM} --tracks 1 --seed 2 --out album --force"));

    sandbox.json(&format!("jobs wait {} --out alone", job["job"]));
    sandbox.write(&format!("alone/{own}"), "mine");
    assert!(sandbox.tree("album") == sandbox.tree("alone"));
}

#[cfg(unix)]
#[test]
fn album_stopped_while_mixing_leaves_nothing_and_its_printed_command_finishes_it() {
    let sandbox = Sandbox::new();
    let album = sandbox.spawn(&format!("{ALBUM} --tracks 24 --threads 1 --out mine --home own"));
    let files = || fs::read_dir(sandbox.path("mine")).map_or(0, Iterator::count);
    eventually("the mixing", || files() > 0);
    album.signal("INT");
    let said = String::from_utf8(album.finish().stderr).unwrap();
    assert_eq!(files(), 0, "{said}");

    let (_, command) = said.split_once("go on with: tunefinch").unwrap();
    assert_eq!(sandbox.json(command)["tracks"], 24);
    assert_eq!(sandbox.files("mine/tracks", "wav").len(), 24);
}

#[test]
fn another_method_in_the_default_archive_stops_no_album_and_hides_no_job() {
    let sandbox = Sandbox::new();
    sandbox.json("discover --probe --archive default --evaluations 256");
    let job = sandbox.json(&format!("{ALBUM} --tracks 1"))["sound_job"].clone();
    let listed = sandbox.lines(&format!("archive list --job {job}"));
    assert!(!listed.is_empty() && listed.iter().all(|sound| sound["archive"] == "default-2"));
    assert_eq!(sandbox.lines(&format!("export --count 2 --job {job} --out pack")).len(), 2);
}
