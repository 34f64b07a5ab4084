use std::collections::BTreeSet;

use serde_json::Value;

use crate::sandbox::{Sandbox, json_lines};

const TINY: &str = "--layers 1 --cells 24 --seed 1";

/// A book of jigs in D and E minor.
fn sandbox_with_book(tunes: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let half = |key: &str| {
        sandbox.json(&format!("sample --count {} --type jig --key {key} --seed 1", tunes / 2))["abc"].as_str().unwrap().to_owned()
    };
    sandbox.write("book.abc", [half("D"), half("Em")].join("\n"));
    sandbox
}

fn pitches(tune: &Value) -> Vec<u64> {
    tune["notes"].as_array().unwrap().iter().map(|note| note[2].as_u64().unwrap()).collect()
}

#[test]
fn samples_follow_key_meter_bars_and_prime() {
    let sandbox = Sandbox::new();
    for (key, meter, bars) in
        [("Bb", "3/4", 16), ("Ador", "6/8", 32), ("F#m", "9/8", 8), ("Dmix", "3/2", 6)]
    {
        let job = sandbox
            .json(&format!("sample --count 5 --seed 1 --key {key} --meter {meter} --bars {bars}"));
        assert!(job["backend"] == "tract" || job["backend"] == "onnxruntime");
        let tunes = sandbox.lines(&format!("archive list --job {}", job["job"]));
        assert!(
            tunes.len() == 5
                && tunes.iter().all(|tune| tune["key"] == key
                    && tune["meter"] == meter
                    && tune["bars"] == bars),
            "{tunes:?}"
        );
        assert!(
            tunes.iter().all(|tune| tune["characteristics"].is_object()
                && tune["copied_run"].as_u64() <= Some(16))
        );
    }
    for key in ["G", "Dmix"] {
        sandbox.json(&format!(
            "sample --count 5 --seed 1 --key {key} --prime D|G2^GAFD|e --out {key}.abc --meter 6/8"
        ));
        assert!(
            sandbox
                .lines(&format!("analyze {key}.abc"))
                .iter()
                .all(|tune| pitches(tune).starts_with(&[62, 67, 68, 69, 66, 62, 76]))
        );
    }
    let refusal = sandbox.command("sample --meter 2/4 --prime GABcde|").output().unwrap();
    assert!(
        String::from_utf8_lossy(&refusal.stderr).contains("the prime does not fit bars of 2/4")
    );
}

#[test]
fn one_seed_gives_the_same_samples_on_any_threads() {
    let digest = |options: &str| {
        Sandbox::new().json(&format!("sample --count 70 --seed 3 {options}"))["digest"].clone()
    };
    assert_eq!(digest("--threads 1"), digest("--threads 2"));
    assert_ne!(digest("--threads 2"), digest("--temperature 0.5"));
}

#[test]
fn every_cell_and_optimiser_learns_and_can_be_sampled() {
    let sandbox = sandbox_with_book(20);
    for (index, options) in [
        "--cell lstm --f32",
        "--cell gru --optimiser adadelta",
        "--cell rnn --optimiser sgd --learning-rate 0.3",
        "--recipe thesis --learning-rate 0.01",
    ]
    .iter()
    .enumerate()
    {
        let job =
            sandbox.json(&format!("train book.abc --name s{index} --epochs 6 {TINY} {options}"));
        assert!(
            job["validation_loss"].as_f64() < Some(3.6)
                && job["characters_per_second"].as_f64() > Some(0.0),
            "{options}: {job}"
        );
        assert!(sandbox.read(&format!("s{index}-loss.svg")).contains("Held out"));
        assert_eq!(
            sandbox.json(&format!("sample --style s{index} --count 2 --seed 1"))["found"],
            2
        );
    }
    let raw = sandbox.json("sample --style s3 --count 3 --seed 1 --unconstrained");
    assert!(raw["archive"] == "unconstrained" && raw["abc"].as_str().unwrap().contains("X:3\n"));
}

#[test]
fn reversed_models_keep_only_valid_tunes() {
    let sandbox = Sandbox::new();
    let tune = |n: usize| {
        format!(
            "X:{n}\nM:2/4\nL:1/4\nK:G\n|:\"G\"GB|\"C\"c{0}|\"D\"AF|\"G\"G2:|\n\n",
            ["e", "E", "g"][n % 3]
        )
    };
    sandbox.write("book.abc", (1..=90).map(tune).collect::<String>());
    for variant in ["reversed", "reversed-regularized"] {
        sandbox.json(&format!("train book.abc --name {variant} --variant {variant} --recipe thesis --epochs 30 --learning-rate 0.02 {TINY}"));
        sandbox.json(&format!("sample --style {variant} --archive {variant} --count 2 --seed 1 --max-copied 99 --key A --out {variant}.abc"));
        assert!(
            sandbox
                .lines(&format!("analyze {variant}.abc"))
                .iter()
                .all(|tune| tune["key"] == "A" && tune["characteristics"].is_object())
        );
    }
}

#[test]
fn a_small_book_is_fine_tuned_and_its_style_travels_as_a_file() {
    let sandbox = sandbox_with_book(20);
    assert_eq!(sandbox.json("train book.abc --name mine --epochs 2")["tunes_used"], 20);
    assert!(sandbox.error("train book.abc --name mine --from-scratch").contains("already exists"));
    sandbox.json("style export mine");
    sandbox.json("style remove mine");
    assert_eq!(sandbox.json("style list")["name"], "nottingham");
    assert!(sandbox.error("style remove nottingham").contains("built-in"));
    assert!(sandbox.error("style import book.abc").contains("not a whole style"));

    sandbox.json("style import mine.style --name again");
    let shown = sandbox.json("style show again");
    assert!(
        shown["cells"] == sandbox.json("style show nottingham")["cells"]
            && shown["meters"]["6/8"] == 20,
        "{shown}"
    );
    for command in ["sample", "compose", "compose --init random"] {
        sandbox.json(&format!("{command} --style again --count 12 --seed 2 --out new.abc --force"));
        let settings: BTreeSet<_> = sandbox
            .lines("analyze new.abc")
            .iter()
            .map(|tune| format!("{} {}", tune["meter"], tune["key"]).replace('"', ""))
            .collect();
        assert_eq!(Vec::from_iter(settings), ["6/8 D", "6/8 Em"], "{command}");
    }
}

#[test]
fn killed_training_resumes_to_the_same_style_and_leaves_no_checkpoints() {
    let train = format!("train book.abc --name mine --epochs 150 {TINY}");
    let undisturbed = sandbox_with_book(10).json(&format!("{train} --threads 2"));
    let sandbox = sandbox_with_book(10);
    let training = sandbox.spawn(&format!("{train} --threads 1"));
    sandbox.wait_for(3, "epochs", 0);
    drop(training);
    assert_eq!(sandbox.lines("jobs list")[2]["state"], "interrupted");
    assert_eq!(sandbox.json("jobs resume 3")["digest"], undisturbed["digest"]);
    assert!(std::fs::read_dir(sandbox.path("home/blobs")).unwrap().count() < 8);
}

#[test]
fn composing_waits_for_a_trainer_and_sampling_goes_on_beside_training() {
    let sandbox = sandbox_with_book(10);
    let (_coordinator, _) = sandbox.coordinator("127.0.0.1:0");
    let _worker = sandbox.spawn("worker --threads 1");
    assert_eq!(sandbox.json("compose --init random --count 1")["found"], 1);
    let waiting = sandbox.json("compose --count 2 --detach");
    assert!(waiting["reason"].as_str().unwrap().contains("waiting for a trainer"), "{waiting}");

    let training = sandbox.json("train book.abc --name slow --epochs 1000 --detach");
    let _trainer = sandbox.spawn("trainer --threads 1");
    assert_eq!(sandbox.json(&format!("jobs wait {}", waiting["job"]))["found"], 2);
    assert_eq!(sandbox.json(&format!("jobs cancel {}", training["job"]))["state"], "stopped");
}

#[test]
fn a_runtime_that_does_not_load_is_an_error_that_says_why() {
    let sandbox = Sandbox::new();
    sandbox.write("fake.so", "not a library");
    for command in ["sample", "trainer"] {
        let output = sandbox.command(command).env("ORT_DYLIB_PATH", "fake.so").output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success()
                && said.contains("ORT_DYLIB_PATH does not load")
                && said.contains("fake.so"),
            "{said}"
        );
    }
}

#[test]
#[ignore = "needs ONNX Runtime at ORT_DYLIB_PATH, and Python's onnx"]
fn models_pass_the_onnx_checker_and_run_on_onnx_runtime() {
    let (sandbox, library) = (sandbox_with_book(10), std::env::var("ORT_DYLIB_PATH").unwrap());
    for cell in ["lstm", "gru", "rnn"] {
        sandbox.json(&format!("train book.abc --name {cell} --cell {cell} --epochs 1 --cells 20"));
        sandbox.json(&format!("style export {cell} --out {cell}.onnx"));
        let check = "import onnx, sys; m = onnx.load(sys.argv[1]); onnx.checker.check_model(m, full_check=True); print([p.key for p in m.metadata_props])";
        let (passed, said) = crate::outside::run(
            std::process::Command::new("python3")
                .args(["-c", check])
                .arg(sandbox.path(&format!("{cell}.onnx"))),
        );
        assert!(passed && said.contains("vocabulary"), "{said}");
    }
    let job = json_lines(
        sandbox
            .command("sample --count 200 --seed 1 --out new.abc --json")
            .env("ORT_DYLIB_PATH", library)
            .output()
            .unwrap(),
    )
    .remove(0);
    assert_eq!(job["backend"], "onnxruntime");
    crate::outside::assert_abc2midi_is_content(&sandbox, "new.abc", 200);
}
