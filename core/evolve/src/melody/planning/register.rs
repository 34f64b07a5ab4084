//! Places a plan in the compass that its tune must keep to.

use tunefinch_tune::Key;
use tunefinch_tune::melody::Plan;

use crate::melody::Compass;

/// The share of a book's tunes that may go beyond its usual compass, at either end.
const UNUSUAL_SHARE: f64 = 0.05;

/// The notes that nearly all of `plans` keep to, of which there must be one.
pub(super) fn usual_compass<'a>(plans: impl Iterator<Item = &'a Plan>) -> Compass {
    let ends = |plan: &Plan| (plan.midi(plan.compass[0]), plan.midi(plan.compass[1]));
    let (mut lows, mut highs): (Vec<u8>, Vec<u8>) = plans.map(ends).unzip();
    lows.sort_unstable();
    highs.sort_unstable();
    let unusual = (UNUSUAL_SHARE * lows.len() as f64) as usize;
    let low = lows[unusual];
    // Even a book of one narrow tune leaves room for any tonic.
    Compass(low, highs[highs.len() - 1 - unusual].max(low.saturating_add(12)))
}

/// Where a plan's tonic might go.
#[derive(Clone, Copy)]
pub(super) struct Placing {
    pub key: Key,
    pub tonic: u8,
    /// The semitones by which the plan's own tune would then stray. A compass without the tonic in
    /// it counts as an octave more.
    pub misfit: u32,
}

/// The best octave of `key` for `plan`. Of two as good, it takes the nearer to the plan's own.
pub(super) fn place(plan: &Plan, key: Key, Compass(low, high): Compass) -> Placing {
    let class = key.tonic.class();
    let lacks_tonic = (low..=high).all(|pitch| pitch % 12 != class);
    let placing = |tonic: u8| {
        let [bottom, top] = plan.compass.map(|pitch| i32::from(tonic) + i32::from(pitch));
        let strays = (i32::from(low) - bottom).max(0) + (top - i32::from(high)).max(0);
        Placing { key, tonic, misfit: strays as u32 + 12 * u32::from(lacks_tonic) }
    };
    let octaves = (class + 12..116).step_by(12).map(placing);
    octaves.min_by_key(|own| (own.misfit, own.tonic.abs_diff(plan.tonic))).expect("there are eight")
}
