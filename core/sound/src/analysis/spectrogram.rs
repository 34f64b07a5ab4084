//! How a sound's spectrum changes over time, coarse enough to draw.

use std::ops::Range;

use super::spectrum::{Analyser, BIN_HZ, BINS, FRAME, Window};

const HOP: usize = FRAME / 8;
const BANDS: usize = 120;
const DEPTH_DB: f32 = 80.0;

/// The frequencies that the bands cover, in equal steps of pitch.
pub const SPECTROGRAM_HZ: Range<f32> = 20.0..20_480.0;

/// Shape `[time][band]`, from 0 at 80 dB under the strongest to 255 at the strongest.
pub fn spectrogram(samples: &[f32]) -> Vec<Vec<u8>> {
    let Range { start: low, end: high } = SPECTROGRAM_HZ;
    let edge = |band: usize| {
        (low * (high / low).powf(band as f32 / BANDS as f32) / BIN_HZ).round() as usize
    };
    let bands: Vec<_> =
        (0..BANDS).map(|band| edge(band)..edge(band + 1).clamp(edge(band) + 1, BINS)).collect();
    let strongest = |values: &[f32]| values.iter().copied().fold(0.0, f32::max);
    let mut analyser = Analyser::default();
    let column = |frame: &[f32]| {
        let magnitudes = &analyser.spectrum(frame, Window::Hann).magnitudes;
        bands.iter().map(|bins| strongest(&magnitudes[bins.clone()])).collect::<Vec<_>>()
    };
    let columns: Vec<_> = samples.windows(FRAME).step_by(HOP).map(column).collect();
    let top = strongest(&columns.concat());
    let level =
        |magnitude: &f32| (255.0 * (1.0 + 20.0 * (magnitude / top).log10() / DEPTH_DB)) as u8;
    columns.iter().map(|column| column.iter().map(level).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sine_lights_the_band_of_its_frequency() {
        // 650 Hz lies just over five octaves, of twelve bands each, above 20 Hz.
        let sine = |n: usize| (std::f32::consts::TAU * 650.0 * n as f32 / 44_100.0).sin();
        for column in spectrogram(&(0..2 * FRAME).map(sine).collect::<Vec<_>>()) {
            assert!(column[60] > 250 && column[48] == 0 && column[72] == 0, "{column:?}");
        }
    }
}
