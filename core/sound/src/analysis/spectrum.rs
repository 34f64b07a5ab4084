//! The magnitude spectrum of one frame.
//!
//! Its buffers are aligned, so that no vector straddles two cache lines.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use aligned_vec::{AVec, CACHELINE_ALIGN, avec};
use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

use crate::SAMPLE_RATE;

/// Samples in an analysed frame.
pub const FRAME: usize = 8192;
/// The distance between two bins of a spectrum.
pub const BIN_HZ: f32 = SAMPLE_RATE as f32 / FRAME as f32;
const HALF: usize = FRAME / 2;
pub(super) const BINS: usize = HALF + 1;
pub(super) const LANES: usize = 16;

/// What a frame is tapered by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    /// The default: under Hamming, a low sine's centroid moves with its phase.
    Hann,
    /// The window that the paper uses.
    Hamming,
}

/// Windows carry the factor 2 / N, so that magnitudes are amplitudes times the window's mean.
fn raised_cosine(height: f64, period: usize) -> AVec<f32> {
    let value = |n: usize| height - (1.0 - height) * libm::cos(TAU * n as f64 / period as f64);
    AVec::from_iter(CACHELINE_ALIGN, (0..FRAME).map(|n| (value(n) * 2.0 / FRAME as f64) as f32))
}

static HANN: LazyLock<AVec<f32>> = LazyLock::new(|| raised_cosine(0.5, FRAME));
static HAMMING: LazyLock<AVec<f32>> = LazyLock::new(|| raised_cosine(0.54, FRAME - 1));
/// Real samples go in as pairs, to a complex transform of half the length.
static FFT: LazyLock<Arc<dyn Fft<f32>>> =
    LazyLock::new(|| FftPlanner::new().plan_fft_forward(HALF));
/// The cosine and the sine of `2 pi k / FRAME`, from k = 1.
static TWIDDLES: LazyLock<[AVec<f32>; 2]> = LazyLock::new(|| {
    [libm::cos, libm::sin].map(|wave| {
        let values = (1..=HALF / 2).map(|k| wave(TAU * k as f64 / FRAME as f64) as f32);
        AVec::from_iter(CACHELINE_ALIGN, values)
    })
});

/// A frame's magnitudes, with its mean removed.
pub struct Spectrum {
    pub(super) level: Level,
    /// Padded with zeros, so that a vector may start at any bin.
    pub(super) magnitudes: AVec<f32>,
    /// The mean square of each half of the frame.
    pub(super) half_powers: [f32; 2],
}

/// Holds the buffers that spectra are computed in.
pub struct Analyser {
    pairs: AVec<Complex32>,
    scratch: AVec<Complex32>,
    spectrum: Spectrum,
}

impl Default for Analyser {
    fn default() -> Self {
        Self::at_level(Level::new())
    }
}

impl Analyser {
    /// One that uses those SIMD instructions and not the CPU's best, so they can be compared.
    pub fn at_level(level: Level) -> Self {
        Self {
            pairs: avec![Complex32::ZERO; HALF],
            scratch: avec![Complex32::ZERO; FFT.get_inplace_scratch_len()],
            spectrum: Spectrum {
                level,
                magnitudes: avec![0.0; BINS + LANES],
                half_powers: [0.0; 2],
            },
        }
    }

    /// The spectrum of `frame` under `window`.
    ///
    /// # Panics
    /// If `frame` is not [`FRAME`] samples long.
    pub fn spectrum(&mut self, frame: &[f32], window: Window) -> &Spectrum {
        self.prepare(frame, window);
        self.transform()
    }

    /// The spectrum under a Hann window, unless the frame is too quiet, or the power of its louder
    /// half is over `most_drift` times its quieter's. Those are spared the transform.
    pub fn steady_spectrum(&mut self, frame: &[f32], most_drift: f32) -> Option<&Spectrum> {
        self.prepare(frame, Window::Hann);
        self.spectrum.check_level(most_drift).ok()?;
        Some(self.transform())
    }

    fn prepare(&mut self, frame: &[f32], window: Window) {
        assert_eq!(frame.len(), FRAME);
        let window: &[f32] = match window {
            Window::Hann => &HANN,
            Window::Hamming => &HAMMING,
        };
        let level = self.spectrum.level;
        let pairs = &mut self.pairs;
        self.spectrum.half_powers =
            dispatch!(level, simd => centre_and_window(simd, frame, window, pairs));
    }

    fn transform(&mut self) -> &Spectrum {
        let level = self.spectrum.level;
        let pairs = &mut self.pairs;
        FFT.process_with_scratch(pairs, &mut self.scratch);
        dispatch!(level, simd => untangle_magnitudes(simd, pairs, &mut self.spectrum.magnitudes));
        &self.spectrum
    }
}

/// Returns the mean square of each half of the centred frame.
#[inline(always)]
fn centre_and_window<S: Simd>(
    simd: S,
    frame: &[f32],
    window: &[f32],
    pairs: &mut [Complex32],
) -> [f32; 2] {
    let load = |samples: &[f32], at: usize| f32x16::from_slice(simd, &samples[at..at + LANES]);
    // Fixed lengths spare the loops their bounds checks.
    let frame = &frame[..FRAME];
    let window = &window[..FRAME];
    let pairs = &mut pairs[..HALF];
    // Summing differences from one sample keeps a large offset from swamping a quiet sound.
    let mut sums = [f32x16::splat(simd, 0.0); 2];
    for at in (0..HALF).step_by(LANES) {
        sums[0] += load(frame, at) - frame[0];
        sums[1] += load(frame, at + HALF) - frame[0];
    }
    let mean = frame[0] + (sums[0] + sums[1]).reduce_sum() / FRAME as f32;
    let mut squares = [f32x16::splat(simd, 0.0); 2];
    for first in (0..HALF).step_by(LANES) {
        for (half, square) in squares.iter_mut().enumerate() {
            let at = first + half * HALF;
            let centred = load(frame, at) - mean;
            *square += centred * centred;
            (centred * load(window, at))
                .store_slice(cast_slice_mut(&mut pairs[at / 2..][..LANES / 2]));
        }
    }
    [squares[0].reduce_sum() / HALF as f32, squares[1].reduce_sum() / HALF as f32]
}

/// The real signal's magnitudes, from the transform of its pairs. Bins `k` and `HALF - k` come
/// from the same two values. The `realfft` crate does this step unvectorised, at the cost of the
/// transform itself.
#[inline(always)]
fn untangle_magnitudes<S: Simd>(simd: S, pairs: &[Complex32], magnitudes: &mut [f32]) {
    let load = |values: &[f32], at: usize| f32x16::from_slice(simd, &values[at..at + LANES]);
    let [cosines, sines] = &*TWIDDLES;
    let parts = cast_slice(pairs);
    for k in (1..=HALF / 2).step_by(LANES) {
        let mirror = HALF - k - (LANES - 1);
        let (re, im) = load(parts, 2 * k).deinterleave(load(parts, 2 * k + LANES));
        let (mirror_re, mirror_im) =
            load(parts, 2 * mirror).deinterleave(load(parts, 2 * mirror + LANES));
        let (mirror_re, mirror_im) = (mirror_re.reverse(), mirror_im.reverse());
        let (even_re, even_im) = (re + mirror_re, im - mirror_im);
        let (odd_re, odd_im) = (im + mirror_im, mirror_re - re);
        let (cosine, sine) = (load(cosines, k - 1), load(sines, k - 1));
        let turned_re = odd_re * cosine + odd_im * sine;
        let turned_im = odd_im * cosine - odd_re * sine;
        let (low_re, low_im) = (even_re + turned_re, even_im + turned_im);
        let (high_re, high_im) = (even_re - turned_re, even_im - turned_im);
        ((high_re * high_re + high_im * high_im).sqrt() * 0.5)
            .reverse()
            .store_slice(&mut magnitudes[mirror..][..LANES]);
        ((low_re * low_re + low_im * low_im).sqrt() * 0.5)
            .store_slice(&mut magnitudes[k..][..LANES]);
    }
    magnitudes[0] = (pairs[0].re + pairs[0].im).abs();
    magnitudes[HALF] = (pairs[0].re - pairs[0].im).abs();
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
        let mut peaks = f32x16::splat(simd, -1.0);
        let mut places = f32x16::splat(simd, 0.0);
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
