//! The descriptors that sounds are searched and filed by, and the audibility gate.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::mel::{COEFFICIENTS, FLOOR};
use super::spectrum::{BIN_HZ, Spectrum};

/// The bins from 20 Hz to 16 kHz.
pub(super) const HEARD_BINS: Range<usize> = 4..2973;
/// Where the strongest partial of a usable sound lies.
const USABLE_HZ: Range<f32> = 31.25..8000.0;
/// The least level of a usable sound: -40 dBFS.
const MIN_RMS: f32 = 0.01;
/// The greatest ratio between the powers of a steady frame's halves: 6 dB.
const MAX_POWER_DRIFT: f32 = 4.0;
/// Under our Hann window, a signal's mean square over the sum of its squared magnitudes.
const POWER_TO_MEAN_SQUARE: f32 = 4.0 / 3.0;

/// Why a frame is of no use as a steady sound.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Inaudible {
    #[error("it is silent, or under -40 dBFS between 20 Hz and 16 kHz")]
    Quiet,
    #[error("its level changes by over 6 dB within the frame")]
    Unsteady,
    #[error("its strongest partial, at {0:.0} Hz, is outside 31 Hz to 8 kHz")]
    OutOfRange(f32),
}

/// A sound under a Hann window. The default is the descriptors of silence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Descriptors {
    /// The strongest partial, which need not be the fundamental.
    pub peak_hz: f32,
    /// The spectral centroid of what lies within 60 dB of the peak.
    pub brightness_hz: f32,
    /// Spectral density in effective bins: about 2.5 for a sine and 2,300 for white noise.
    pub noisiness: f32,
    /// Level-free MFCCs, in dB.
    pub timbre: [f32; COEFFICIENTS],
    /// The level between 20 Hz and 16 kHz.
    pub rms: f32,
}

impl Descriptors {
    /// Whether the sound is loud enough and in range, steady or not.
    pub fn is_usable(&self) -> bool {
        self.rms >= MIN_RMS && USABLE_HZ.contains(&self.peak_hz)
    }

    /// The Euclidean distance between the two timbres, in dB.
    pub fn timbre_distance(&self, other: &Self) -> f32 {
        self.timbre.iter().zip(other.timbre).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
    }

    /// Whether every value is a finite number.
    pub fn is_finite(&self) -> bool {
        [self.peak_hz, self.brightness_hz, self.noisiness, self.rms]
            .iter()
            .chain(&self.timbre)
            .all(|value| value.is_finite())
    }
}

impl Spectrum {
    /// The part of the gate that needs only the power of the frame's halves.
    pub(super) fn check_level(&self, most_drift: f32) -> Result<(), Inaudible> {
        let [early, late] = self.half_powers;
        if early.max(late) < MIN_RMS * MIN_RMS {
            return Err(Inaudible::Quiet);
        }
        if early.max(late) / early.min(late).max(f32::MIN_POSITIVE) > most_drift {
            return Err(Inaudible::Unsteady);
        }
        Ok(())
    }

    /// The descriptors of a sound that passes the gate. It fails before the costly ones are taken.
    pub fn audible_descriptors(&self) -> Result<Descriptors, Inaudible> {
        self.check_level(MAX_POWER_DRIFT)?;
        let descriptors = self.descriptors();
        if !USABLE_HZ.contains(&descriptors.peak_hz) {
            return Err(Inaudible::OutOfRange(descriptors.peak_hz));
        }
        if descriptors.rms < MIN_RMS {
            return Err(Inaudible::Quiet);
        }
        Ok(descriptors)
    }

    /// The descriptors of any frame, audible or not.
    pub fn descriptors(&self) -> Descriptors {
        let peak = self.dominant_bin();
        let heard = self.moments(HEARD_BINS, FLOOR * self.magnitudes[peak]);
        if self.magnitudes[peak] == 0.0 {
            return Descriptors::default();
        }
        let peak_hz = self.interpolate_peak(peak) * BIN_HZ;
        let nothing_heard = heard.power < f32::MIN_POSITIVE;
        Descriptors {
            peak_hz,
            brightness_hz: if nothing_heard {
                peak_hz
            } else {
                heard.weighted / heard.sum * BIN_HZ
            },
            noisiness: if nothing_heard { 1.0 } else { heard.sum * heard.sum / heard.power },
            timbre: self.mfcc_level_free(),
            rms: (heard.power * POWER_TO_MEAN_SQUARE).sqrt(),
        }
    }

    /// A peak's place between bins. The formula is exact for a lone sine under a Hann window.
    fn interpolate_peak(&self, bin: usize) -> f32 {
        let [below, peak, above] = [bin - 1, bin, bin + 1].map(|at| self.magnitudes[at]);
        bin as f32 + (2.0 * (above - below) / (below + 2.0 * peak + above)).clamp(-0.5, 0.5)
    }
}
