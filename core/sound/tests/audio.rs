use std::fs::File;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tunefinch_sound::analysis::{Analyser, FRAME, Window};
use tunefinch_sound::audio::{
    DecodeError, Envelope, NoteEvent, Sampler, Stem, Take, decode, loudest_frame, mix, samples_in,
};
use tunefinch_sound::ctrnn::{Network, Shape, Transfer, Voice};

const FLAT: Envelope = Envelope { attack: 0.01, decay: 1.0, sustain: 1.0, release: 0.05 };

/// Random networks that hold a clean pitch, with that pitch.
fn pitched_takes() -> Vec<(Take, f32)> {
    let (shape, mut rng) =
        (Shape::new(4, 6, Transfer::TanhSine).unwrap(), ChaCha8Rng::seed_from_u64(7));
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

fn decoded(rate: u32, channels: u16, bits: u16, seconds: f32) -> Result<Vec<f32>, DecodeError> {
    let path = format!("{}/{rate}-{channels}-{bits}.wav", env!("CARGO_TARGET_TMPDIR"));
    let spec = hound::WavSpec {
        channels,
        sample_rate: rate,
        bits_per_sample: bits,
        sample_format: hound::SampleFormat::Int,
    };
    let mut writer = hound::WavWriter::create(&path, spec).unwrap();
    for n in 0..(seconds * rate as f32) as u32 {
        let phase = std::f64::consts::TAU * 330.0 * f64::from(n) / f64::from(rate);
        let sample =
            (0.5 * phase.sin() + 0.2 * (3.0 * phase).sin()) * f64::from(1 << (bits - 2)) * 2.0;
        (0..channels).for_each(|_| writer.write_sample(sample as i32).unwrap());
    }
    writer.finalize().unwrap();
    decode(File::open(path).unwrap())
}

#[test]
fn sampler_plays_in_tune_and_holds_a_note_past_its_take() {
    for (take, pitch_hz) in pitched_takes() {
        for key in [36, 55, 69, 96] {
            let note = NoteEvent { start: 0.0, length: 3.0, key, level: 1.0 };
            let samples = Sampler::new(&take, pitch_hz).play(&[note], FLAT);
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
    let samples = Sampler::new(&take, pitch_hz)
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

#[test]
fn any_rate_depth_and_channel_count_gives_the_same_descriptors() {
    let describe = |samples: Vec<f32>| {
        Analyser::default().spectrum(loudest_frame(&samples).unwrap(), Window::Hann).descriptors()
    };
    let expected = describe(decoded(44_100, 1, 16, 1.0).unwrap());
    for (rate, channels, bits) in [(48_000, 2, 24), (22_050, 1, 16), (96_000, 6, 32)] {
        let found = describe(decoded(rate, channels, bits, 1.0).unwrap());
        assert!(
            (found.peak_hz - 330.0).abs() < 0.1 && (found.rms - expected.rms).abs() < 0.002,
            "{rate}: {found:?}"
        );
        assert!(
            found.timbre.iter().zip(expected.timbre).all(|(a, b)| (a - b).abs() < 0.2),
            "{rate}: {found:?}"
        );
    }
    assert!(matches!(
        loudest_frame(&decoded(8000, 1, 16, 0.1).unwrap()),
        Err(DecodeError::TooShort(100))
    ));
}
