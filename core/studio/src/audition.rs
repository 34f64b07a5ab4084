//! Renders sounds for longer than the search listened to them, to learn whether they last.

use rayon::prelude::*;
use tunefinch_evolve::novelty::Sound;
use tunefinch_sound::analysis::Analyser;
use tunefinch_sound::audio::{Steadiness, TAKE_SECONDS, Take, samples_in};
use tunefinch_sound::ctrnn::Voice;

/// Sounds that one thread renders at once: a whole group of SIMD lanes.
pub(crate) const GROUP: usize = 32;
/// In dB. A sound that moves further from how it was analysed has turned into another.
const MAX_TIMBRE_DRIFT: f32 = 6.0;

/// A sound, rendered for longer than the search listened to it.
pub struct Audition {
    pub sound: Sound,
    pub take: Take,
    /// `None` if it dies away or turns into something else.
    pub steadiness: Option<Steadiness>,
}

/// Renders each sound, on all threads, and keeps their order.
pub fn audition(sounds: &[Sound]) -> Vec<Audition> {
    sounds.par_chunks(GROUP).flat_map_iter(audition_group).collect()
}

fn audition_group(sounds: &[Sound]) -> Vec<Audition> {
    let voices = sounds.iter().map(|sound| Voice::standard(&sound.network)).collect();
    let takes = Take::record(voices, samples_in(TAKE_SECONDS));
    let mut analyser = Analyser::default();
    let measure = |(sound, take): (&Sound, Take)| {
        let steadiness = take
            .steadiness(&mut analyser)
            .filter(|steadiness| steadiness.timbre_drift <= MAX_TIMBRE_DRIFT);
        Audition { sound: sound.clone(), take, steadiness }
    };
    sounds.iter().zip(takes).map(measure).collect()
}
