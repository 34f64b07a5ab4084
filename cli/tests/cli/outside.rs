//! Checks against other people's data and programs. `.ci/run` provides them and runs these.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::sandbox::{Sandbox, count};

pub fn shared(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(name);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// Whether it succeeded, and all that it printed.
pub fn run(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    (
        output.status.success(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

#[track_caller]
pub fn assert_abc2midi_is_content(sandbox: &Sandbox, book: &str, tunes: usize) {
    let (_, said) = run(Command::new("abc2midi").arg(sandbox.path(book)));
    assert!(!said.contains("Warning") && !said.contains("Error"), "{said}\n{}", sandbox.read(book));
    assert_eq!(said.matches("writing MIDI file").count(), tunes);
}

#[test]
#[ignore = "needs ../shared"]
fn raw_renders_match_the_authors_program() {
    let reference: Value =
        serde_json::from_slice(&std::fs::read(shared("data/ctrnn-networks.json")).unwrap())
            .unwrap();
    let sandbox = Sandbox::new();
    let cases = reference["cases"].as_array().unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        sandbox.write("network.json", case["network"].to_string());
        let inputs = case["inputs"].to_string();
        sandbox.json(&format!(
            "render network.json --out raw.wav --force --raw --dt {} --inputs={} --samples 256",
            case["dt"],
            inputs.trim_matches(['[', ']'])
        ));
        let samples: Vec<f32> = hound::WavReader::open(sandbox.path("raw.wav"))
            .unwrap()
            .into_samples()
            .map(Result::unwrap)
            .collect();
        let expected = case["samples"].as_array().unwrap();
        assert_eq!([samples.len(), expected.len()], [256; 2]);
        for (found, expected) in samples.into_iter().zip(expected) {
            assert!(
                (f64::from(found) - expected.as_f64().unwrap()).abs() < 1e-3,
                "{}",
                case["name"]
            );
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn nottingham_reads_whole_and_has_its_known_spread() {
    let sandbox = Sandbox::new();
    let corpus = shared("data/nottingham");
    let tunes = sandbox.lines(&format!("analyze {}", corpus.display()));
    assert_eq!(tunes.iter().filter(|tune| tune["notes"][0].is_array()).count(), 1037);

    let summary = sandbox.json(&format!("analyze --summary {}", corpus.display()));
    assert!(count(&summary["tunes"]) >= 750);
    let known = [
        (1.01, 0.36),
        (0.235, 0.069),
        (0.016, 0.031),
        (0.839, 0.098),
        (5.95, 3.20),
        (10.2, 3.6),
        (17.0, 3.3),
        (73.5, 3.8),
    ];
    let spreads = summary["characteristics"].as_object().unwrap();
    assert_eq!(spreads.len(), known.len());
    for ((name, found), (mean, deviation)) in spreads.iter().zip(known) {
        assert!(
            (found["mean"].as_f64().unwrap() - mean).abs() < 0.3 * deviation,
            "{name}: {found}"
        );
    }
}

#[test]
#[ignore = "needs abc2midi"]
fn abc2midi_reads_composed_tunes_without_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.json("compose --count 200 --seed 1 --effort quick --out style.abc");
    assert_abc2midi_is_content(&sandbox, "style.abc", 200);
    sandbox.json("compose --count 20 --seed 1 --fitness thesis --out thesis.abc");
    assert_abc2midi_is_content(&sandbox, "thesis.abc", 20);
}

#[test]
#[ignore = "needs grpcurl"]
fn grpcurl_finds_health_without_the_token_and_the_rest_with_it() {
    let sandbox = Sandbox::new();
    sandbox.json("discover --evaluations 500 --seed 1");
    let (_coordinator, url) = sandbox.coordinator("127.0.0.1:0");
    let address = url.trim_start_matches("http://");
    let header = format!("authorization: Bearer {}", sandbox.token());
    let grpcurl = |options: &[&str], what: &str| {
        run(Command::new("grpcurl").arg("-plaintext").args(options).args([address, what]))
    };

    assert!(!grpcurl(&[], "list").0);
    assert!(grpcurl(&["-H", &header], "list").1.contains("tunefinch.v1.Archive"));
    assert!(
        grpcurl(&["-reflect-header", &header], "grpc.health.v1.Health/Check").1.contains("SERVING")
    );
    assert!(
        grpcurl(&["-reflect-header", &header], "tunefinch.v1.Archive/List")
            .1
            .contains("Unauthenticated")
    );

    let page = |request: &str| {
        serde_json::from_str::<Value>(
            &grpcurl(&["-H", &header, "-d", request], "tunefinch.v1.Archive/List").1,
        )
        .unwrap()
    };
    let first = page(r#"{"page_size": 2}"#);
    let both = page(r#"{"page_size": 4}"#);
    let second = page(&format!(r#"{{"page_size": 2, "page_token": {}}}"#, first["nextPageToken"]));
    assert_eq!(second["entries"].as_array().unwrap()[..], both["entries"].as_array().unwrap()[2..]);
}

#[test]
#[ignore = "needs grpcurl, jq and Python's grpcio-tools"]
fn examples_on_the_grpc_page_run() {
    let sandbox = Sandbox::new();
    let (_coordinator, url) = sandbox.coordinator("127.0.0.1:0");
    let _worker = sandbox.spawn("worker");
    let mut printed = String::new();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let page = std::fs::read_to_string(source.join("docs/grpc.md")).unwrap();
    for (language, code) in
        page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
    {
        let program: &[&str] =
            if language == "sh" { &["bash", "-euo", "pipefail"] } else { &[language] };
        let mut command = Command::new(program[0]);
        command.args(&program[1..]).args(["-c", code]).current_dir(sandbox.path(""));
        command
            .env("ADDRESS", url.trim_start_matches("http://"))
            .env("TOKEN", sandbox.token())
            .env("SOURCE", &source);
        let (succeeded, said) = run(&mut command);
        assert!(succeeded, "{code}\n{said}");
        printed += &said;
    }
    assert!(printed.contains("JOB_STATE_DONE"), "{printed}");
    assert_eq!(
        [printed.matches("distance").count(), printed.matches("\nM:6/8\n").count()],
        [3, 3],
        "{printed}"
    );
}
