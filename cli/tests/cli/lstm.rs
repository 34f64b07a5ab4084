//! Training styles, and sampling their models.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::sandbox::{Sandbox, count, digest, json_lines, number};

const TINY: &str = "--layers 1 --cells 24 --seed 1";

/// A book of jigs in D and E minor.
fn sandbox_with_book(tunes: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let half = |key: &str| {
        let sample = format!("sample --count {} --type jig --key {key} --seed 1", tunes / 2);
        sandbox.json(&sample)["abc"].as_str().unwrap().to_owned()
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
        let tunes = sandbox.lines(&format!("archive list --job {}", job["job"]));
        assert_eq!(tunes.len(), 5);
        for tune in tunes {
            assert!(tune["key"] == key && tune["meter"] == meter && tune["bars"] == bars, "{tune}");
            assert!(tune["characteristics"].is_object(), "{tune}");
            assert!(count(&tune["copied_run"]) <= 16, "{tune}");
        }
    }
    for key in ["G", "Dmix"] {
        sandbox.json(&format!(
            "sample --count 5 --seed 1 --key {key} --prime D|G2^GAFD|e --out {key}.abc --meter 6/8"
        ));
        let tunes = sandbox.lines(&format!("analyze {key}.abc"));
        assert_eq!(tunes.len(), 5);
        for tune in &tunes {
            assert_eq!(pitches(tune)[..7], [62, 67, 68, 69, 66, 62, 76]);
        }
    }
    let slip = "GABcdefga|gfedcBAGF|G3B3d3|gdBGBdg3|fedcBAGFE|";
    let job = sandbox.json(&format!("sample --seed 1 --key G --bars 32 --prime {slip}"));
    assert_eq!(job["abc"].as_str().unwrap().matches("M:9/8").count(), 8);
    let refusal = sandbox.command("sample --meter 2/4 --prime GABcde|").output().unwrap();
    assert!(
        String::from_utf8_lossy(&refusal.stderr).contains("the prime does not fit bars of 2/4")
    );
}

#[test]
fn sampling_runs_on_tract_unless_the_system_has_onnx_runtime() {
    // Without LD_LIBRARY_PATH, the loader finds libraries by the names in this file.
    let libraries = std::fs::read("/etc/ld.so.cache").unwrap_or_default();
    let has_runtime = String::from_utf8_lossy(&libraries).contains("libonnxruntime.so");
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("sample --count 1 --seed 1 --json");
    let job = json_lines(command.env_remove("LD_LIBRARY_PATH").output().unwrap()).remove(0);
    assert_eq!(job["backend"], if has_runtime { "onnxruntime" } else { "tract" });
}

#[test]
fn one_seed_gives_the_same_samples_on_any_threads() {
    let sample = |options: &str| {
        digest(&Sandbox::new().json(&format!("sample --count 70 --seed 3 {options}")))
    };
    let on_two_threads = sample("--threads 2");
    assert_eq!(sample("--threads 1"), on_two_threads);
    assert_ne!(sample("--temperature 0.5"), on_two_threads);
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
        assert!(number(&job["validation_loss"]) < 3.6, "{options}: {job}");
        assert!(number(&job["characters_per_second"]) > 0.0, "{options}: {job}");
        assert!(sandbox.read(&format!("s{index}-loss.svg")).contains("Held out"));
        assert_eq!(
            sandbox.json(&format!("sample --style s{index} --count 2 --seed 1"))["found"],
            2
        );
        let compose = format!("compose --style s{index} --count 2 --seed 1 --effort quick");
        assert_eq!(sandbox.json(&compose)["found"], 2);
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
        sandbox.json(&format!(
            "train book.abc --name {variant} --variant {variant} --recipe thesis --epochs 30 \
             --learning-rate 0.02 {TINY}"
        ));
        sandbox.json(&format!(
            "sample --style {variant} --archive {variant} --count 2 --seed 1 --max-copied 99 \
             --key A --out {variant}.abc"
        ));
        let tunes = sandbox.lines(&format!("analyze {variant}.abc"));
        assert!(!tunes.is_empty());
        for tune in tunes {
            assert!(tune["key"] == "A" && tune["characteristics"].is_object(), "{tune}");
        }
    }
}

#[test]
fn a_small_book_is_fine_tuned_and_its_style_travels_as_a_file() {
    let sandbox = sandbox_with_book(20);
    assert_eq!(sandbox.json("train book.abc --name mine --epochs 2")["tunes_used"], 20);
    assert!(sandbox.error("train book.abc --name mine --from-scratch").contains("already exists"));
    sandbox.json("style export mine");
    sandbox.json("style remove mine");
    assert_eq!(sandbox.lines("style list")[0]["name"], "nottingham");
    assert!(sandbox.error("style remove nottingham").contains("built-in"));
    assert!(sandbox.error("style import book.abc").contains("not a whole style"));

    sandbox.json("style import mine.style --name again");
    let shown = sandbox.json("style show again");
    assert_eq!(count(&shown["cells"]), count(&sandbox.json("style show nottingham")["cells"]));
    assert_eq!(shown["meters"]["6/8"], 20);
    for command in ["sample", "compose --effort quick", "compose --effort quick --init random"] {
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
    assert_eq!(digest(&sandbox.json("jobs resume 3")), digest(&undisturbed));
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
    let sandbox = sandbox_with_book(10);
    let library = std::env::var("ORT_DYLIB_PATH").unwrap();
    for cell in ["lstm", "gru", "rnn"] {
        sandbox.json(&format!("train book.abc --name {cell} --cell {cell} --epochs 1 --cells 20"));
        sandbox.json(&format!("style export {cell} --out {cell}.onnx"));
        let check = "import onnx, sys; m = onnx.load(sys.argv[1]); \
                     onnx.checker.check_model(m, full_check=True); \
                     print([p.key for p in m.metadata_props])";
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
