//! Made-up sounds for tests, whose distances from one another are known.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tunefinch_sound::analysis::Descriptors;
use tunefinch_sound::ctrnn::{Network, Shape, Transfer};

use super::method::THRESHOLD;
use super::{Profile, Sound};

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Descriptors that lie `thresholds` along one axis of timbre, and are otherwise all alike.
pub fn along(thresholds: f32) -> Descriptors {
    let mut descriptors = Descriptors {
        peak_hz: 256.0,
        brightness_hz: 1024.0,
        noisiness: 4.0,
        rms: 0.1,
        ..Descriptors::default()
    };
    descriptors.timbre[0] = THRESHOLD * thresholds;
    descriptors
}

pub fn pitched(peak_hz: f32) -> Descriptors {
    Descriptors { peak_hz, ..along(0.0) }
}

/// Descriptors that are spread over a few thresholds.
pub fn scattered(rng: &mut ChaCha8Rng) -> Descriptors {
    let mut descriptors = pitched(rng.random_range(100.0..800.0));
    descriptors.timbre[..4].fill_with(|| rng.random_range(-10.0..10.0));
    descriptors
}

/// A sound with these descriptors, which were not measured from its network.
pub fn sound(descriptors: Descriptors) -> Sound {
    let shape = Shape::new(4, 6, Transfer::TanhSine).unwrap();
    let network = Network::new(shape, vec![0.5; shape.gene_count()], 0.1).unwrap();
    let profile = Profile {
        id: Sound::id_of(&network),
        parent: None,
        descriptors,
        pitch_hz: None,
        paper: None,
        dynamics: None,
    };
    Sound { profile, network }
}
