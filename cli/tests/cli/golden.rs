//! Seeds give what they gave when they were recorded, and networks sound as they did.
//!
//! Each line of `data/golden/*.txt` is a value and the command that gave it. The value is the start
//! of a job's digest, or else of the BLAKE3 of the file written; `-` checks nothing. Each paragraph
//! has a new home. The tunes in the books beside them were composed by tunefinch.

use std::path::Path;

use crate::sandbox::Sandbox;

const INPUTS: [&str; 3] = ["book.abc", "chordless.abc", "chaotic.json"];
const SAMPLES: usize = 44_100;

/// What one network of `chaotic.json` sounds like.
struct Recording {
    /// The start of the BLAKE3 of the samples, as little-endian floats.
    hash: &'static str,
    /// The first sample, the one at index 100, and the last.
    samples: [f32; 3],
    /// The network's inputs, with the first moved by a millionth.
    nudged_inputs: &'static str,
}

const RECORDINGS: [Recording; 3] = [
    Recording {
        hash: "b3ce046b2d93b1b4",
        samples: [0.438_912_54, -0.257_283_24, -0.904_512],
        nudged_inputs: "0.500001,-0.5,1,-1",
    },
    Recording {
        hash: "fbf0e93c15df2861",
        samples: [-0.271_949_8, -0.826_419_7, -0.974_896_9],
        nudged_inputs: "0.500001,-0.5",
    },
    Recording {
        hash: "24732dabf9566cae",
        samples: [1.0, 0.994_204_8, 0.980_511_7],
        nudged_inputs: "0.500001,-0.5,1,-1",
    },
];

/// Whether this CPU rounds searches and training as the recorded one did. Both fuse their
/// multiplications and additions only where the CPU can.
///
/// Nothing that ort samples is recorded, since its last bits follow the CPU and the back end.
pub fn rounds_as_recorded() -> bool {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        return true;
    }
    eprintln!("skipped: these values were recorded on x86-64 with AVX2 and FMA");
    false
}

fn sandbox_with_inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/golden");
    for name in INPUTS {
        std::fs::copy(folder.join(name), sandbox.path(name)).unwrap();
    }
    sandbox
}

fn short_hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..16].to_owned()
}

fn value_of(sandbox: &Sandbox, command: &str) -> String {
    let printed = sandbox.json(command);
    if let Some(digest) = printed["digest"].as_str() {
        digest[..16].to_owned()
    } else if let Some(file) = printed["out"].as_str() {
        short_hash(&std::fs::read(sandbox.path(file)).unwrap())
    } else {
        "-".to_owned()
    }
}

/// Runs every command before it fails, to show how far a change reaches.
fn assert_gives_its_values(list: &str) {
    let mut changed = Vec::new();
    let paragraphs: Vec<_> = list.split("\n\n").filter(|text| !text.starts_with('#')).collect();
    assert!(!paragraphs.is_empty());
    for paragraph in paragraphs {
        let sandbox = sandbox_with_inputs();
        for line in paragraph.lines() {
            let (expected, command) = line.split_once(' ').unwrap();
            let found = value_of(&sandbox, command);
            if found != expected {
                changed.push(format!("{found} {command}"));
            }
        }
    }
    assert!(changed.is_empty(), "these now give:\n{}", changed.join("\n"));
}

#[test]
fn searches_keep_their_digests() {
    if rounds_as_recorded() {
        assert_gives_its_values(include_str!("../data/golden/searches.txt"));
    }
}

#[test]
fn composing_from_drafts_keeps_its_digests() {
    assert_gives_its_values(include_str!("../data/golden/drafts.txt"));
}

#[test]
fn training_keeps_its_digests_and_models() {
    if rounds_as_recorded() {
        assert_gives_its_values(include_str!("../data/golden/training.txt"));
    }
}

fn raw_samples(sandbox: &Sandbox, index: usize, options: &str) -> Vec<f32> {
    sandbox.json(&format!(
        "render chaotic.json --index {index} --raw --samples {SAMPLES} --out raw.wav --force \
         {options}"
    ));
    let file = hound::WavReader::open(sandbox.path("raw.wav")).unwrap();
    file.into_samples().map(Result::unwrap).collect()
}

fn deviation(samples: &[f32]) -> f32 {
    let count = samples.len() as f32;
    let mean = samples.iter().sum::<f32>() / count;
    (samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f32>() / count).sqrt()
}

#[test]
fn stored_networks_keep_their_exact_samples() {
    let sandbox = sandbox_with_inputs();
    for (index, recording) in RECORDINGS.iter().enumerate() {
        let samples = raw_samples(&sandbox, index, "");
        let bytes: Vec<_> = samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
        assert_eq!([samples[0], samples[100], samples[SAMPLES - 1]], recording.samples, "{index}");
        assert_eq!(short_hash(&bytes), recording.hash, "{index}");
    }
}

/// This is why their samples would show a change of one rounding anywhere in the kernel.
#[test]
fn stored_networks_are_chaotic() {
    let sandbox = sandbox_with_inputs();
    for (index, recording) in RECORDINGS.iter().enumerate() {
        let samples = raw_samples(&sandbox, index, "");
        let nudged = raw_samples(&sandbox, index, &format!("--inputs={}", recording.nudged_inputs));
        let gaps: Vec<_> = samples.iter().zip(&nudged).map(|(own, other)| own - other).collect();
        assert!(gaps[..8].iter().all(|gap| gap.abs() < 1e-4), "{index} starts apart");

        // Two unrelated signals differ by the square root of 2 times their own deviation.
        let late = SAMPLES / 2;
        assert!(deviation(&samples[late..]) > 0.1, "{index} falls silent");
        assert!(deviation(&gaps[late..]) > deviation(&samples[late..]), "{index} stays in step");
    }
}
