//! The sampler and the mix.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tunefinch_sound::analysis::{Analyser, FRAME, Window};
use tunefinch_sound::audio::{Take, samples_in};
use tunefinch_sound::ctrnn::{Network, Shape, Transfer, Voice};
use tunefinch_studio::{Envelope, NoteEvent, Sampler, Stem, mix};

const FLAT: Envelope = Envelope { attack: 0.01, decay: 1.0, sustain: 1.0, release: 0.05 };

/// Random networks that hold a clean pitch, with that pitch.
fn pitched_takes() -> Vec<(Take, f32)> {
    let shape = Shape::new(4, 6, Transfer::TanhSine).unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(7);
    let mut voice = || {
        Voice::standard(
            &Network::new(shape, (0..shape.gene_count()).map(|_| rng.random()).collect(), 0.02)
                .unwrap(),
        )
    };
    let pitched = |take: Take| {
        let steady =
            take.steadiness(&mut Analyser::default()).filter(|steady| steady.periodicity > 0.99)?;
        Some((take, steady.pitch_hz.filter(|pitch| steady.descriptors.peak_hz < 1.5 * pitch)?))
    };
    let takes: Vec<_> = Take::record((0..384).map(|_| voice()).collect(), samples_in(1.5))
        .into_iter()
        .filter_map(pitched)
        .take(4)
        .collect();
    assert_eq!(takes.len(), 4);
    takes
}

fn peak_hz(frame: &[f32]) -> f32 {
    Analyser::default().spectrum(frame, Window::Hann).descriptors().peak_hz
}

#[test]
fn sampler_plays_in_tune_and_holds_a_note_past_its_take() {
    for (take, pitch_hz) in pitched_takes() {
        for key in [36, 55, 69, 96] {
            let note = NoteEvent { start: 0.0, length: 3.0, key, level: 1.0 };
            let samples = Sampler::new(take.samples(), pitch_hz).play(&[note], FLAT);
            for frame in samples[2000..samples_in(3.0)].chunks_exact(FRAME) {
                let cents =
                    1200.0 * (peak_hz(frame) / 440.0).log2() - 100.0 * (f32::from(key) - 69.0);
                assert!(cents.abs() < 3.0, "key {key} on {pitch_hz} Hz is {cents} cents out");
            }
        }
    }
}

#[test]
fn notes_start_and_end_without_a_step() {
    let (take, pitch_hz) = pitched_takes().remove(0);
    let samples = Sampler::new(take.samples(), pitch_hz)
        .play(&[NoteEvent { start: 0.0, length: 0.2, key: 60, level: 1.0 }], FLAT);
    assert_eq!(samples.len(), samples_in(0.25));
    assert!(
        samples[..4].iter().chain(&samples[samples.len() - 4..]).all(|sample| sample.abs() < 1e-3)
    );
}

#[test]
fn mix_sets_levels_whatever_the_stems_gain_and_never_clips() {
    let tone = |hz: f32, gain: f32| {
        (0..88_200)
            .map(|n| gain * (n as f32 * hz * std::f32::consts::TAU / 44_100.0).sin())
            .collect()
    };
    let stereo = mix(&[
        Stem { samples: tone(1000.0, 0.01), level_db: Some(0.0), pan: -1.0 },
        Stem { samples: tone(1000.0, 9.0), level_db: Some(-6.0), pan: 1.0 },
    ]);
    let [left, right] = [0, 1].map(|side| {
        stereo.iter().skip(side).step_by(2).fold(0.0f32, |peak, sample| peak.max(sample.abs()))
    });
    assert!((left / right - 2.0).abs() < 0.02 && (0.15..0.25).contains(&left), "{left} {right}");

    let mut spiky: Vec<f32> = tone(1000.0, 0.01);
    spiky[500] = 1.0;
    assert!(
        mix(&[Stem { samples: spiky, level_db: Some(0.0), pan: 0.0 }])
            .iter()
            .all(|sample| sample.abs() < 0.85)
    );
}
