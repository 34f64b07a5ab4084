//! Small inputs that stand for a great deal finish, or are refused, under a cap on memory.

use std::process::{Command, Output};

use serde_json::json;
use tunefinch_evolve::jobs::{JobRequest, Train, Work};

use crate::sandbox::{Sandbox, http};

const CAP_KIB: u32 = 500_000;
const HOUSE_BAND: &str = include_str!("../../../../core/studio/src/house-band.json");
const OVER_BUDGET: &str = "passes the limit of 2000000 notes, signs and beats";

fn tune(header: &str, body: &str) -> String {
    format!("X:1\nM:4/4\nL:1/8\n{header}K:C\n{body}\n\n")
}

fn long_rests() -> String {
    tune("", &format!("C8|{}", "Z1000|".repeat(49)))
}

fn long_part_order() -> String {
    tune("P:A999\n", &format!("P:A\n\"C\"{}", "CDEFGABc|".repeat(16)))
}

/// Each thread's stack counts towards the cap, so their number is fixed.
fn capped(sandbox: &Sandbox, line: &str) -> Command {
    let plain = sandbox.command(&format!("{line} --threads 2"));
    let mut command = Command::new("sh");
    command.args(["-c", &format!("ulimit -v {CAP_KIB} && exec \"$@\""), "sh"]);
    command.arg(plain.get_program()).args(plain.get_args()).current_dir(sandbox.path(""));
    for (name, value) in plain.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.stdout(std::process::Stdio::piped());
    command
}

/// What it wrote to standard error, once it has ended with `code`.
#[track_caller]
fn said(sandbox: &Sandbox, line: &str, code: i32) -> String {
    let Output { status, stderr, .. } = capped(sandbox, line).output().unwrap();
    let said = String::from_utf8(stderr).unwrap();
    assert_eq!(status.code(), Some(code), "{line}: {said}");
    said
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, line: &str, cause: &str) {
    let said = said(sandbox, line, 1);
    assert!(said.contains(cause), "{line}: {said}");
}

#[test]
fn books_that_play_out_too_far_are_refused_by_every_command_as_one_file_or_many() {
    let sandbox = Sandbox::new();
    sandbox.write("net.json", super::NETWORK);
    for (name, tune) in [("rests", long_rests()), ("parts", long_part_order())] {
        sandbox.write(&format!("{name}.abc"), tune.repeat(1600));
        std::fs::create_dir(sandbox.path(name)).unwrap();
        for number in 0..100 {
            sandbox.write(&format!("{name}/{number}.abc"), &tune);
        }
        for command in
            ["analyze", "analyze --summary", "train --name x", "experiment tunes --out x"]
        {
            assert_refused(&sandbox, &format!("{command} {name}.abc"), OVER_BUDGET);
            assert_refused(&sandbox, &format!("{command} {name}"), OVER_BUDGET);
        }
        for command in ["harmonize", "compose --vary", "play --sound net.json"] {
            assert_refused(&sandbox, &format!("{command} {name}.abc"), OVER_BUDGET);
        }
    }
    assert!(sandbox.lines("jobs list").is_empty());
}

#[test]
fn long_rests_count_against_a_tune_of_your_own_and_a_prime() {
    let sandbox = Sandbox::new();
    let part = "CDEFGABc|".repeat(8);
    sandbox.write("own.abc", tune("", &format!("{part}|{part}Z1000|")));
    assert_refused(&sandbox, "compose --from own.abc --keep A", "limit of 128 bars");
    let prime = format!("sample --prime C8|{}", "Z1000|".repeat(49));
    assert_refused(&sandbox, &prime, "limit of 2000 notes and signs");
}

#[test]
fn warnings_end_at_a_thousand_for_the_whole_input() {
    let sandbox = Sandbox::new();
    sandbox.write("wordy.abc", tune("", &format!("C8|\n{}", "hi jo\n".repeat(600))));
    let said = said(&sandbox, "analyze wordy.abc wordy.abc wordy.abc", 0);
    assert_eq!(said.lines().count(), 1001);
    assert!(said.ends_with("any more are not shown.\n"));
}

#[test]
fn the_coordinator_refuses_a_costly_corpus_however_its_base_is_chosen() {
    let sandbox = Sandbox::new();
    let (_coordinator, url) =
        sandbox.serve(&mut capped(&sandbox, "coordinator --json --listen 127.0.0.1:0"));
    let (runtime, client) = sandbox.client(&url);
    for tune in [long_rests(), long_part_order()] {
        let corpus = runtime.block_on(client.put_blob(tune.repeat(1600).as_bytes())).unwrap();
        for from_scratch in [false, true] {
            let train = Train { from_scratch, ..Train::new("x".parse().unwrap(), corpus) };
            let submitted = runtime.block_on(client.submit(JobRequest::new(Work::Train(train))));
            assert!(submitted.unwrap_err().to_string().contains(OVER_BUDGET));
        }
    }
    assert!(sandbox.lines("jobs list").is_empty());
}

#[test]
fn the_explorer_refuses_costly_uploads_and_goes_on_serving() {
    let sandbox = Sandbox::new();
    let (_explorer, url) = sandbox.serve(&mut capped(&sandbox, "explore --json"));
    let (host, link) = url.trim_start_matches("http://").split_once('/').unwrap();
    let (_, welcome) = http(&url, &format!("GET /{link}"), &format!("host: {host}\r\n"), b"");
    let welcome = String::from_utf8(welcome).unwrap();
    let cookie = welcome.lines().find_map(|line| line.strip_prefix("set-cookie: ")).unwrap();
    let cookie = cookie.split(';').next().unwrap();
    let headers = format!("host: {host}\r\ncookie: {cookie}\r\ncontent-type: application/json\r\n");
    let folder = link.split_once('/').unwrap().0;
    let post = |path: &str, body: &str| {
        let (_, reply) =
            http(&url, &format!("POST /{folder}/api/{path}"), &headers, body.as_bytes());
        String::from_utf8(reply).unwrap()
    };
    let form = |text: &str, count: usize| {
        let books = vec![json!({"name": "a.abc", "text": text}); count];
        json!({"kind": "train", "name": "x", "replace": false, "books": books}).to_string()
    };

    assert!(post("books?name=a.abc", &long_rests().repeat(1600)).contains(OVER_BUDGET));
    assert!(post("jobs", &form(&long_rests(), 1600)).contains(OVER_BUDGET));
    assert!(post("jobs", &form("", 200_001)).contains("over the limit of 200000"));
    let zeros = format!(r#"{{"x": [{}0], "kind": "train"}}"#, "0,".repeat(16 << 20));
    assert!(post("jobs", &zeros).contains("missing field"));
    assert!(post("books?name=a.abc", &tune("T:Fine\n", "C8|")).contains(r#"["Fine"]"#));
}

/// One second's note on each channel but the drums', which all start at 19:40.
fn late_notes() -> Vec<u8> {
    let mut track = Vec::new();
    // At one tick a beat, a second is two ticks.
    for (wait, kind) in [(&[0x92, 0x38][..], 0x90), (&[2], 0x80)] {
        for channel in (0..16).filter(|&channel| channel != 9) {
            track.extend(if channel == 0 { wait } else { &[0] });
            track.extend([kind + channel, 60, 100]);
        }
    }
    let length = (track.len() as u32).to_be_bytes();
    [b"MThd\0\0\0\x06\0\0\0\x01\0\x01MTrk", &length[..], &track].concat()
}

#[test]
fn late_notes_on_every_channel_are_played_with_their_stems() {
    let sandbox = Sandbox::new();
    let band: serde_json::Value = serde_json::from_str(HOUSE_BAND).unwrap();
    sandbox.write("net.json", band[0].to_string());
    sandbox.write("late.mid", late_notes());
    said(&sandbox, "play late.mid --sound net.json --stems --out out/late.wav", 0);

    let files = sandbox.files("out", "wav");
    assert_eq!(files.len(), 16);
    for file in files {
        let mut wav = hound::WavReader::open(file).unwrap();
        assert_eq!(wav.duration() / 44_100, 1181);
        wav.seek(1179 * 44_100).unwrap();
        let samples: Vec<i16> = wav.into_samples().map(Result::unwrap).collect();
        let (before, during) = samples.split_at(2 * 44_100);
        assert!(before.iter().all(|&sample| sample == 0));
        assert!(during.iter().any(|&sample| sample > 100));
    }
}

/// A FLAC frame's checksum, whose polynomial has `bits`.
fn checksum(bytes: &[u8], polynomial: u32, bits: u32) -> u32 {
    let mut sum = 0;
    for &byte in bytes {
        sum ^= u32::from(byte) << (bits - 8);
        for _ in 0..8 {
            sum = (sum << 1 ^ (polynomial * (sum >> (bits - 1)))) & ((1 << bits) - 1);
        }
    }
    sum
}

/// One channel of silence, in blocks of 32,768 samples, with no length in its header.
fn silent_flac(rate: u32, seconds: u32) -> Vec<u8> {
    let mut file = b"fLaC\x80\0\0\x22\x80\0\x80\0\0\0\0\0\0\0".to_vec();
    file.extend((u64::from(rate) << 44 | 15 << 36).to_be_bytes());
    file.extend([0; 16]);
    for number in 0..rate * seconds / 32_768 {
        let mut frame = vec![0xff, 0xf8, 0xf0, 0x08];
        frame.extend(char::from_u32(number).unwrap().to_string().bytes());
        frame.extend([checksum(&frame, 0x07, 8) as u8, 0, 0, 0]);
        frame.extend((checksum(&frame, 0x8005, 16) as u16).to_be_bytes());
        file.extend(frame);
    }
    file
}

#[test]
fn long_silence_is_streamed_or_else_refused_for_its_rate() {
    let sandbox = Sandbox::new();
    sandbox.write("long.flac", silent_flac(96_000, 19 * 60));
    said(&sandbox, "analyze long.flac", 0);
    sandbox.write("fast.flac", silent_flac(655_350, 19 * 60));
    for command in ["analyze", "discover --match", "archive nearest"] {
        assert_refused(&sandbox, &format!("{command} fast.flac"), "limit of 351 seconds");
    }
}

#[test]
fn a_model_of_one_cell_is_trained_and_sampled() {
    let sandbox = Sandbox::new();
    sandbox.write("book.abc", tune("", &format!("\"C\"{}", "CDEFGABc|".repeat(16))).repeat(12));
    for recipe in ["tuned", "thesis"] {
        let train =
            format!("train book.abc --name {recipe} --recipe {recipe} --cells 1 --epochs 2");
        said(&sandbox, &train, 0);
        said(&sandbox, &format!("sample --style {recipe} --count 1 --unconstrained"), 0);
    }
}
