//! A stored network must sound the same for ever.
//!
//! The data holds chaotic networks that `tunefinch discover` found, with the samples that
//! `tunefinch render --raw` gave for them in release 0.1.0. Never update those samples.

use serde::Deserialize;
use serde_json::Value;
use tunefinch_sound::audio::render_raw;
use tunefinch_sound::ctrnn::{Network, Voice, read_json};

const ONE_SECOND: usize = 44_100;

#[derive(Deserialize)]
struct Case {
    name: String,
    first_samples: Vec<f32>,
    last_samples: Vec<f32>,
    /// The sum of every sample's bits, each read as a whole number.
    sum_of_bits: u64,
    network: Value,
}

impl Case {
    fn all() -> Vec<Self> {
        serde_json::from_str(include_str!("data/chaotic-networks.json")).unwrap()
    }

    fn network(&self) -> Network {
        read_json(&self.network.to_string()).unwrap().remove(0).network
    }

    fn assert_is_played_by(&self, samples: &[f32]) {
        let name = &self.name;
        assert_eq!(samples[..self.first_samples.len()], self.first_samples, "{name}");
        assert_eq!(samples[ONE_SECOND - self.last_samples.len()..], self.last_samples, "{name}");
        let sum: u64 = samples.iter().map(|sample| u64::from(sample.to_bits())).sum();
        assert_eq!(sum, self.sum_of_bits, "{name}");
    }
}

fn first_second(network: &Network) -> Vec<f32> {
    render_raw(&mut [Voice::standard(network)], 0, ONE_SECOND).remove(0)
}

#[test]
fn chaotic_networks_give_their_released_samples() {
    for case in Case::all() {
        case.assert_is_played_by(&first_second(&case.network()));
    }
}

#[test]
fn chaotic_networks_give_their_released_samples_in_every_lane_of_a_full_batch() {
    for case in Case::all() {
        let mut voices = vec![Voice::standard(&case.network()); 32];
        for samples in render_raw(&mut voices, 0, ONE_SECOND) {
            case.assert_is_played_by(&samples);
        }
    }
}

/// Without this, a change of rounding might leave the released samples as they are.
#[test]
fn the_pinned_networks_magnify_a_change_of_a_millionth() {
    for case in Case::all() {
        let network = case.network();
        let nudged = network.clone().with_dt(network.dt() * 0.999_999).unwrap();
        let pairs = first_second(&network).into_iter().zip(first_second(&nudged));
        let gap = pairs.map(|(own, other)| (own - other).abs()).fold(0.0, f32::max);
        assert!(gap > 0.3, "{} moves by only {gap}", case.name);
    }
}
