//! The logarithmic scale on which pitch, brightness and noisiness are compared.

use tunefinch_sound::analysis::Descriptors;

/// Pitch, brightness and noisiness, in octaves.
pub(crate) fn octaves(descriptors: &Descriptors) -> [f32; 3] {
    [descriptors.peak_hz, descriptors.brightness_hz, descriptors.noisiness]
        .map(|value| libm::log2f(value.max(1.0)))
}
