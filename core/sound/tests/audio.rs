//! Decoding audio files.

use std::fs::File;

use tunefinch_sound::analysis::{Analyser, Window};
use tunefinch_sound::audio::{DecodeError, loudest_frame};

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
        for _ in 0..channels {
            writer.write_sample(sample as i32).unwrap();
        }
    }
    writer.finalize().unwrap();
    loudest_frame(File::open(path).unwrap())
}

#[test]
fn any_rate_depth_and_channel_count_gives_the_same_descriptors() {
    let describe =
        |samples: Vec<f32>| Analyser::default().spectrum(&samples, Window::Hann).descriptors();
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
    assert!(matches!(decoded(8000, 1, 16, 0.1), Err(DecodeError::TooShort(100))));
}
