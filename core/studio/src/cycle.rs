//! Single cycles of a pitched sound, and wavetables of them.

use tunefinch_sound::analysis::{Analyser, FRAME, Window};
use tunefinch_sound::audio::{FULL_LEVEL, centred, peak, render_gliding, resample, smooth_rise};
use tunefinch_sound::ctrnn::{Network, Voice};
use tunefinch_sound::{SAMPLE_RATE, WARM_UP};

/// Samples in a cycle, as wavetable synthesisers expect.
pub const CYCLE: usize = 2048;
/// Samples either side, for the resampling filter to run up.
const MARGIN: usize = 64;
const WAVETABLE_FRAMES: usize = 64;

/// The fundamental of `frame`, and one cycle from its middle that joins up with itself.
pub(crate) fn cycle_of(frame: &[f32], analyser: &mut Analyser) -> Option<(f32, Vec<f32>)> {
    let spectrum = analyser.spectrum(frame, Window::Hann);
    let descriptors = spectrum.descriptors();
    if !descriptors.is_usable() {
        return None;
    }
    let pitch_hz = spectrum.fundamental_hz(&descriptors)?;
    let period = f64::from(SAMPLE_RATE) / f64::from(pitch_hz);
    let reach = period.ceil() as usize + MARGIN;
    let stretched = resample(&frame[FRAME / 2 - reach..FRAME / 2 + reach], CYCLE as f64 / period);
    let (first, second) = stretched[stretched.len() / 2 - CYCLE..].split_at(CYCLE);
    // It starts as the second cycle does and ends as the first, which led into that start.
    let blend =
        |at: usize| second[at] + smooth_rise(at as f32 / CYCLE as f32) * (first[at] - second[at]);
    Some((pitch_hz, centred((0..CYCLE).map(blend).collect())))
}

/// Cycles at full level, from the sound itself on, as its inputs sweep to their opposites. Those
/// with no pitch are left out, and the table is empty if the first has none.
pub fn wavetable(network: &Network) -> Vec<f32> {
    let length = WAVETABLE_FRAMES * FRAME;
    let voice_at = |seconds: f32| {
        vec![Voice::scaled(network, 1.0 - 2.0 * seconds * SAMPLE_RATE as f32 / length as f32)]
    };
    let samples = render_gliding(voice_at, WARM_UP, length, FRAME).remove(0);
    let mut analyser = Analyser::default();
    let mut table: Vec<f32> = Vec::new();
    for frame in samples.chunks_exact(FRAME) {
        match cycle_of(frame, &mut analyser) {
            Some((_, mut cycle)) => {
                let turn = best_turn(&cycle, table.last_chunk::<CYCLE>());
                cycle.rotate_left(turn);
                let gain = FULL_LEVEL / peak(&cycle);
                table.extend(cycle.iter().map(|sample| sample * gain));
            }
            None if table.is_empty() => break,
            None => {}
        }
    }
    table
}

/// Where `cycle` should start: in step with the one `before`, so that a blend of the two does not
/// cancel, or else at a crossing of zero.
fn best_turn(cycle: &[f32], before: Option<&[f32; CYCLE]>) -> usize {
    let twice = cycle.repeat(2);
    let fit = |turn: usize| match before {
        Some(before) => before.iter().zip(&twice[turn..]).step_by(8).map(|(a, b)| a * b).sum(),
        None => -twice[turn].abs(),
    };
    (0..CYCLE)
        .map(|turn| (fit(turn), turn))
        .max_by(|a: &(f32, _), b| a.0.total_cmp(&b.0))
        .map_or(0, |(_, turn)| turn)
}
