//! The magnitude spectrum of one frame.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use realfft::num_complex::Complex32;
use realfft::{RealFftPlanner, RealToComplex};

use crate::SAMPLE_RATE;

/// Samples in an analysed frame.
pub const FRAME: usize = 8192;
pub const BIN_HZ: f32 = SAMPLE_RATE as f32 / FRAME as f32;
pub(super) const BINS: usize = FRAME / 2 + 1;
pub(super) const LANES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    /// The default: under Hamming, a low sine's centroid moves with its phase.
    Hann,
    /// The paper's.
    Hamming,
}

/// Windows carry the factor 2 / N, so that magnitudes are amplitudes times the window's mean.
fn raised_cosine(height: f64, period: usize) -> Vec<f32> {
    let value = |n: usize| height - (1.0 - height) * libm::cos(TAU * n as f64 / period as f64);
    (0..FRAME).map(|n| (value(n) * 2.0 / FRAME as f64) as f32).collect()
}

static HANN: LazyLock<Vec<f32>> = LazyLock::new(|| raised_cosine(0.5, FRAME));
static HAMMING: LazyLock<Vec<f32>> = LazyLock::new(|| raised_cosine(0.54, FRAME - 1));
static FFT: LazyLock<Arc<dyn RealToComplex<f32>>> =
    LazyLock::new(|| RealFftPlanner::new().plan_fft_forward(FRAME));

/// A frame's magnitudes, with its mean removed.
pub struct Spectrum {
    pub(super) level: Level,
    /// Padded with zeros, so that a vector may start at any bin.
    pub(super) magnitudes: Vec<f32>,
    /// The mean square of each half of the frame.
    pub(super) half_powers: [f32; 2],
}

/// Holds the buffers that spectra are computed in.
pub struct Analyser {
    windowed: Vec<f32>,
    bins: Vec<Complex32>,
    scratch: Vec<Complex32>,
    spectrum: Spectrum,
}

impl Default for Analyser {
    fn default() -> Self {
        Self::at_level(Level::new())
    }
}

impl Analyser {
    pub fn at_level(level: Level) -> Self {
        Self {
            windowed: FFT.make_input_vec(),
            bins: FFT.make_output_vec(),
            scratch: FFT.make_scratch_vec(),
            spectrum: Spectrum {
                level,
                magnitudes: vec![0.0; BINS + LANES],
                half_powers: [0.0; 2],
            },
        }
    }

    /// # Panics
    /// If `frame` is not [`FRAME`] samples long.
    pub fn spectrum(&mut self, frame: &[f32], window: Window) -> &Spectrum {
        assert_eq!(frame.len(), FRAME);
        let window: &[f32] = match window {
            Window::Hann => &HANN,
            Window::Hamming => &HAMMING,
        };
        let (level, windowed) = (self.spectrum.level, &mut self.windowed);
        self.spectrum.half_powers =
            dispatch!(level, simd => centre_and_window(simd, frame, window, windowed));
        FFT.process_with_scratch(windowed, &mut self.bins, &mut self.scratch)
            .expect("the plan made these buffers");
        dispatch!(level, simd => magnitudes(simd, &self.bins, &mut self.spectrum.magnitudes));
        &self.spectrum
    }
}

#[inline(always)]
fn centre_and_window<S: Simd>(
    simd: S,
    frame: &[f32],
    window: &[f32],
    windowed: &mut [f32],
) -> [f32; 2] {
    const HALF: usize = FRAME / 2;
    let load = |samples: &[f32], at: usize| f32x16::from_slice(simd, &samples[at..at + LANES]);
    let (frame, window, windowed) = (&frame[..FRAME], &window[..FRAME], &mut windowed[..FRAME]);
    // Summing differences from one sample keeps a large offset from swamping a quiet sound.
    let mut sums = [f32x16::splat(simd, 0.0); 2];
    for at in (0..HALF).step_by(LANES) {
        sums[0] += load(frame, at) - frame[0];
        sums[1] += load(frame, at + HALF) - frame[0];
    }
    let mean = frame[0] + (sums[0] + sums[1]).reduce_sum() / FRAME as f32;
    let mut squares = [f32x16::splat(simd, 0.0); 2];
    for first in (0..HALF).step_by(LANES) {
        for (square, at) in squares.iter_mut().zip([first, first + HALF]) {
            let centred = load(frame, at) - mean;
            *square += centred * centred;
            (centred * load(window, at)).store_slice(&mut windowed[at..at + LANES]);
        }
    }
    [squares[0].reduce_sum() / HALF as f32, squares[1].reduce_sum() / HALF as f32]
}

#[inline(always)]
fn magnitudes<S: Simd>(_: S, bins: &[Complex32], magnitudes: &mut [f32]) {
    for (magnitude, bin) in magnitudes.iter_mut().zip(bins) {
        *magnitude = (bin.re * bin.re + bin.im * bin.im).sqrt();
    }
}

/// Sums over a run of bins `k` with magnitudes `m`.
pub(super) struct Moments {
    pub sum: f32,
    /// The sum of `k m`.
    pub weighted: f32,
    /// The sum of `m²`.
    pub power: f32,
    /// The sum of `k m²`.
    pub weighted_power: f32,
}

impl Spectrum {
    /// The first of the strongest bins, leaving out 0 Hz and the Nyquist frequency.
    pub(super) fn dominant_bin(&self) -> usize {
        dispatch!(self.level, simd => self.find_dominant_bin(simd))
    }

    /// The moments of those of `bins` whose magnitude reaches `floor`.
    pub(super) fn moments(&self, bins: Range<usize>, floor: f32) -> Moments {
        dispatch!(self.level, simd => self.sum_moments(simd, bins, floor))
    }

    /// Bin numbers and magnitudes, a vector at a time; magnitudes past the end are zero.
    #[inline(always)]
    pub(super) fn for_each_vector<S: Simd>(
        &self,
        simd: S,
        bins: Range<usize>,
        mut visit: impl FnMut(f32x16<S>, f32x16<S>),
    ) {
        let mut numbers = f32x16::from_fn(simd, |lane| (bins.start + lane) as f32);
        let zero = f32x16::splat(simd, 0.0);
        for at in bins.clone().step_by(LANES) {
            let magnitudes = f32x16::from_slice(simd, &self.magnitudes[at..at + LANES]);
            visit(numbers, numbers.simd_lt(bins.end as f32).select(magnitudes, zero));
            numbers += LANES as f32;
        }
    }

    #[inline(always)]
    fn find_dominant_bin<S: Simd>(&self, simd: S) -> usize {
        let (mut peaks, mut places) = (f32x16::splat(simd, -1.0), f32x16::splat(simd, 0.0));
        self.for_each_vector(
            simd,
            1..BINS - 1,
            #[inline(always)]
            |numbers, magnitudes| {
                places = magnitudes.simd_gt(peaks).select(numbers, places);
                peaks = peaks.max(magnitudes);
            },
        );
        let beyond = f32x16::splat(simd, (BINS - 2) as f32);
        peaks.simd_eq(peaks.reduce_max()).select(places, beyond).reduce_min() as usize
    }

    #[inline(always)]
    fn sum_moments<S: Simd>(&self, simd: S, bins: Range<usize>, floor: f32) -> Moments {
        let zero = f32x16::splat(simd, 0.0);
        let [mut sum, mut weighted, mut power, mut weighted_power] = [zero; 4];
        self.for_each_vector(
            simd,
            bins,
            #[inline(always)]
            |numbers, magnitudes| {
                let kept = magnitudes.simd_ge(floor).select(magnitudes, zero);
                let square = kept * kept;
                sum += kept;
                weighted += numbers * kept;
                power += square;
                weighted_power += numbers * square;
            },
        );
        Moments {
            sum: sum.reduce_sum(),
            weighted: weighted.reduce_sum(),
            power: power.reduce_sum(),
            weighted_power: weighted_power.reduce_sum(),
        }
    }
}
