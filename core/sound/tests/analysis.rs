//! Descriptors, pitch and motion of signals whose answers are known.

use std::f64::consts::TAU;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use tunefinch_sound::analysis::{Analyser, FRAME, Inaudible, Motion, Window};

fn frame(mut signal: impl FnMut(usize, f64) -> f64) -> Vec<f32> {
    (0..FRAME).map(|n| signal(n, n as f64 / 44_100.0) as f32).collect()
}

fn sine(hz: f64, t: f64) -> f64 {
    (TAU * hz * t).sin()
}

fn named_signal(name: &str) -> Vec<f32> {
    frame(|n, t| match name {
        "sine_440" => 0.5 * sine(440.0, t),
        "sine_55" => 0.5 * sine(55.0, t),
        "sine_5000" => 0.9 * sine(5000.0, t),
        "saw_220" => 0.5 * (2.0 * (220 * n % 44_100) as f64 / 44_100.0 - 1.0),
        "square_330" => 0.5 - f64::from(330 * n % 44_100 >= 22_050),
        "two_tone" => 0.5 * sine(300.0, t) + 0.25 * sine(2500.0, t),
        "chirp_200_4000" => 0.5 * sine(200.0 + 1900.0 * t * 44_100.0 / 8192.0, t),
        "quiet_sine_440" => 0.02 * sine(440.0, t),
        "sine_440_dc" => 0.4 + 0.5 * sine(440.0, t),
        "silence" => 0.0,
        other => panic!("no formula for {other}"),
    })
}

fn pitch(samples: &[f32]) -> Option<f32> {
    let mut analyser = Analyser::default();
    let spectrum = analyser.spectrum(samples, Window::Hann);
    spectrum.fundamental_hz(&spectrum.descriptors())
}

#[test]
fn features_match_numpy_and_librosa() {
    let expected: Value = serde_json::from_str(include_str!("data/sound-features.json")).unwrap();
    let mut analyser = Analyser::default();
    for case in expected["signals"].as_array().unwrap() {
        let name = case["name"].as_str().unwrap();
        let spectrum = analyser.spectrum(&named_signal(name), Window::Hamming);
        let features = spectrum.paper_features();
        let check = |found: f32, expected: &Value, tolerance: f64| {
            let expected = expected.as_f64().unwrap();
            assert!(
                (f64::from(found) - expected).abs() <= tolerance,
                "{name}: {found} is not {expected}"
            );
        };
        let near_tie = case["runner_up_ratio"].as_f64().is_some_and(|ratio| ratio > 0.999);
        check(features.dominant_hz, &case["dominant_hz"], if near_tie { 5.4 } else { 1e-3 });
        check(features.centroid_hz, &case["centroid_hz"], 0.1);
        check(features.power_centroid_hz, &case["power_centroid_hz"], 0.01);
        for (j, level_free) in spectrum.mfcc_level_free().into_iter().enumerate() {
            check(features.mfcc[j], &case["mfcc"][j], 1e-4);
            check(level_free, &case["mfcc_level_free"][j], 1e-3);
        }
    }
}

#[test]
fn gate_says_why_a_sound_is_unusable() {
    let gate = |samples: Vec<f32>| {
        Analyser::default().spectrum(&samples, Window::Hann).audible_descriptors()
    };
    assert!((gate(named_signal("sine_440_dc")).unwrap().rms - 0.3536).abs() < 1e-3);
    assert_eq!(gate(frame(|_, t| 0.9 + 0.005 * sine(440.0, t))), Err(Inaudible::Quiet));
    assert_eq!(gate(frame(|_, t| (-30.0 * t).exp() * sine(440.0, t))), Err(Inaudible::Unsteady));
    assert!(matches!(gate(frame(|_, t| sine(18.0, t))), Err(Inaudible::OutOfRange(_))));
    assert!(matches!(gate(frame(|_, t| sine(12_000.0, t))), Err(Inaudible::OutOfRange(_))));
}

#[test]
fn fundamental_is_found_under_a_stronger_harmonic() {
    for hz in [41.2, 110.0, 261.63, 987.8] {
        let found = pitch(&frame(|_, t| {
            0.1 * sine(hz, t) + 0.2 * sine(2.0 * hz, t) + 0.6 * sine(3.0 * hz, t)
        }))
        .unwrap();
        assert!((1200.0 * (f64::from(found) / hz).log2()).abs() < 1.0, "{found} is not {hz}");
    }
}

#[test]
fn noise_has_no_pitch_even_when_it_is_resonant() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    assert_eq!(pitch(&frame(|_, _| rng.random_range(-0.5..0.5))), None);
    let mut past = [0.0; 2];
    let resonant = frame(|_, _| {
        past = [1.97 * past[0] - 0.99 * past[1] + rng.random_range(-0.01..0.01), past[0]];
        past[0]
    });
    assert_eq!(pitch(&resonant), None);
}

#[test]
fn motion_measures_a_fade_and_a_tremolo() {
    let motion = |level_db: &dyn Fn(f32) -> f32| {
        let sample = |at: usize| {
            0.1 * 10f32.powf(level_db(at as f32 / 44_100.0) / 20.0) * (at as f32 / 150.0).sin()
        };
        Motion::of(&(0..Motion::SAMPLES).map(sample).collect::<Vec<_>>(), &mut Analyser::default())
    };
    let fade = motion(&|time| -10.0 * time);
    let tremolo = motion(&|time| 3.0 * (25.0 * time).sin());
    assert!((fade.envelope_db + 14.9).abs() < 0.3 && fade.depth_db < 0.3, "{fade:?}");
    assert!(
        (tremolo.rate_hz - 4.0).abs() < 0.4 && (tremolo.depth_db - 2.1).abs() < 0.2,
        "{tremolo:?}"
    );
}
