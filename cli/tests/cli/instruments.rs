//! Sounds as instruments: exported, played and morphed.

use std::f64::consts::TAU;
use std::fs;
use std::path::Path;

use crate::sandbox::{Sandbox, number};

fn samples(path: &Path) -> Vec<f64> {
    let mut reader = hound::WavReader::open(path).unwrap();
    match reader.spec().sample_format {
        hound::SampleFormat::Int => {
            reader.samples::<i16>().map(|x| f64::from(x.unwrap()) / 32768.0).collect()
        }
        hound::SampleFormat::Float => reader.samples::<f32>().map(|x| x.unwrap().into()).collect(),
    }
}

/// The words of a chunk that follows the samples.
fn sampler_chunk(path: &Path) -> Vec<usize> {
    let bytes = fs::read(path).unwrap();
    assert_eq!(&bytes[bytes.len() - 68..][..4], b"smpl");
    assert_eq!(u32::from_le_bytes(bytes[4..8].try_into().unwrap()) as usize, bytes.len() - 8);
    bytes[bytes.len() - 60..]
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word) as usize)
        .collect()
}

fn strength(samples: &[f64], hz: f64) -> f64 {
    let length = samples.len() as f64;
    let part = |wave: fn(f64) -> f64| {
        let windowed = |(at, x): (usize, &f64)| {
            x * (1.0 - (TAU * at as f64 / length).cos()) * wave(TAU * hz * at as f64 / 44_100.0)
        };
        samples.iter().enumerate().map(windowed).sum::<f64>()
    };
    part(f64::sin).hypot(part(f64::cos)) / length
}

/// The share of the power that lies on harmonics of `key`.
fn in_tune_share(samples: &[f64], key: usize) -> f64 {
    let hz = 440.0 * ((key as f64 - 69.0) / 12.0).exp2();
    let harmonics = (1..=(20_000.0 / hz).min(60.0) as usize)
        .map(|harmonic| 2.0 * strength(samples, hz * harmonic as f64).powi(2));
    harmonics.sum::<f64>() / (samples.iter().map(|x| x * x).sum::<f64>() / samples.len() as f64)
}

/// A sandbox with an archive, and the ids of its two plainest pitched sounds.
fn with_sounds() -> (Sandbox, [String; 2]) {
    let sandbox = Sandbox::new();
    sandbox.json("discover --seed 1 --evaluations 4000");
    let plain =
        sandbox.lines("archive list --pitch 100..900 --noisiness 4..30 --sort noisiness --limit 2");
    (sandbox, [0, 1].map(|at| plain[at]["id"].as_str().unwrap().to_owned()))
}

#[test]
fn every_zone_of_an_sfz_is_in_tune_and_even_and_loops_without_a_click() {
    let (sandbox, _) = with_sounds();
    let pack = sandbox
        .lines("export --count 3 --pitch 60..2000 --noisiness 0..20 --format sfz --out pack");
    assert_eq!(pack.len(), 3);
    for entry in pack {
        let text = sandbox.read(&format!("pack/{}.sfz", entry["id"].as_str().unwrap()));
        let mut next_key = 0;
        for region in text.lines().skip(1) {
            let field = |name: &str| {
                region
                    .split(' ')
                    .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
                    .unwrap()
            };
            let [low, high, key, first, last] =
                ["lokey", "hikey", "pitch_keycenter", "loop_start", "loop_end"]
                    .map(|name| field(name).parse::<usize>().unwrap());
            assert_eq!(low, next_key);
            next_key = high + 1;
            let path = sandbox.path(&format!("pack/{}", field("sample")));
            let all = samples(&path);
            let chunk = sampler_chunk(&path);
            assert_eq!([chunk[3], chunk[11], chunk[12]], [key, first, last]);
            assert_eq!(all[last + 1..][..64], all[first..][..64]);
            let body = &all[first..=last];
            let rms = (body.iter().map(|x| x * x).sum::<f64>() / body.len() as f64).sqrt();
            assert!((0.12..0.16).contains(&rms), "{region}: {rms}");
            if (36..=96).contains(&key) {
                assert!(in_tune_share(body, key) > 0.9, "{region}: {}", in_tune_share(body, key));
            }
        }
        assert_eq!(next_key, 110);
    }
}

#[test]
fn a_sound_exports_as_a_looped_wav_and_a_wavetable() {
    let (sandbox, [id, _]) = with_sounds();
    sandbox.json(&format!("export {id}"));
    let path = sandbox.path(&format!("{id}.wav"));
    let pitch = number(&sandbox.json(&format!("archive show {id}"))["pitch_hz"]);
    let root = sampler_chunk(&path)[3];
    assert!((69.0 + 12.0 * (pitch / 440.0).log2() - root as f64).abs() < 0.55);
    assert!(in_tune_share(&samples(&path)[..22_050], root) > 0.9);

    sandbox.json(&format!("export {id} --format wavetable"));
    let path = sandbox.path(&format!("{id}-wavetable.wav"));
    let bytes = fs::read(&path).unwrap();
    let table = samples(&path);
    assert!(bytes[20] == 3 && &bytes[36..40] == b"clm " && bytes[40].is_multiple_of(2));
    assert!(bytes[44..].starts_with(b"<!>2048 10000000 wavetable"));
    assert!(!table.is_empty() && table.len().is_multiple_of(2048));
    for cycle in table.chunks(2048) {
        let steepest = cycle.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f64::max);
        assert!(
            (cycle[0] - cycle[2047]).abs() <= 1.1 * steepest
                && cycle.iter().any(|x| x.abs() > 0.89)
        );
    }
    let noise = &sandbox.lines("archive list --unpitched --sort noisiness --reverse --limit 1")[0];
    assert!(
        sandbox
            .error(&format!("export {} --format wavetable", noise["id"].as_str().unwrap()))
            .contains("no pitch")
    );
}

#[test]
fn abc_and_midi_play_on_a_sound_and_stems_add_up() {
    let (sandbox, [id, other]) = with_sounds();
    sandbox.write("a.abc", "X:1\nM:4/4\nL:1/4\nQ:1/4=120\nK:C\n\"F\"A2 \"C\"e2|]\n");
    let played = sandbox.json(&format!("play a.abc --sound {id} --bass-sound {other} --stems"));
    let files: Vec<_> = played["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|name| samples(&sandbox.path(name.as_str().unwrap())))
        .collect();
    assert_eq!(played["files"][1], "a-melody.wav");
    assert!(
        (0..files[0].len())
            .all(|at| (files[0][at] - files[1][at] - files[2][at] - files[3][at]).abs() < 1e-4)
    );
    let left = |stereo: &[f64], from: usize| {
        stereo[2 * from..].iter().step_by(2).take(11_025).copied().collect::<Vec<_>>()
    };
    assert!(
        in_tune_share(&left(&files[1], 26_000), 69) > 0.9
            && in_tune_share(&left(&files[1], 70_000), 76) > 0.9
    );

    // At 60 beats a minute: D4 for a beat, by running status, and a drum.
    let track = b"\0\xff\x51\x03\x0f\x42\x40\0\x99\x24\x64\0\x92\x3e\x64\x60\x3e\0\0\xff\x2f\0";
    sandbox.write(
        "b.mid",
        [b"MThd\0\0\0\x06\0\0\0\x01\0\x60MTrk\0\0\0".as_slice(), &[track.len() as u8], track]
            .concat(),
    );
    assert_eq!(
        sandbox.json(&format!("play b.mid --sound {id} --stems"))["files"],
        serde_json::json!(["b.wav", "b-channel-3.wav"])
    );
    let stereo = samples(&sandbox.path("b.wav"));
    assert!(
        (88_200..98_000).contains(&stereo.len()) && in_tune_share(&left(&stereo, 26_000), 62) > 0.9
    );
    sandbox.write("c.mid", "MThd");
    assert!(
        sandbox.error(&format!("play c.mid --sound {id}")).contains("not a standard MIDI file")
    );
}

#[test]
fn a_morph_leaves_its_first_network_and_a_sweep_moves() {
    let (sandbox, [from, to]) = with_sounds();
    sandbox.json(&format!("morph {from} {to} --out m.wav --seconds 6"));
    let peak = sandbox.json(&format!("archive show {from}"))["peak_hz"].as_f64().unwrap();
    let morph = samples(&sandbox.path("m.wav"));
    assert!(strength(&morph[..8192], peak) > 5.0 * strength(&morph[morph.len() - 8192..], peak));

    sandbox.json(&format!("export {from} --format json"));
    let [still, hardly, swept] = ["0.5", "0.5..0.50000006", "0.5..-2@3"].map(|first| {
        sandbox.json(&format!(
            "render {from}.json --raw --samples 500 --inputs={first},-0.5,1,-1 --out r.wav --force"
        ));
        samples(&sandbox.path("r.wav"))
    });
    let gap =
        |other: &[f64]| still.iter().zip(other).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    assert!(
        gap(&hardly) < 1e-3 && gap(&swept) > 10.0 * gap(&hardly),
        "{} {}",
        gap(&hardly),
        gap(&swept)
    );
    assert!(
        sandbox
            .error(&format!("render {from}.json --inputs=0..5000,0,0,0 --out s.wav"))
            .contains("5000")
    );
}
