//! Renders voices whose networks or inputs change as they run.

use super::take::render_raw;
use crate::SAMPLE_RATE;
use crate::ctrnn::Voice;

/// Each voice's `samples` outputs after the next `skip`. Every `step` samples it becomes what
/// `voices_at` that many seconds gives, and keeps its state. `skip` and `step` are whole blocks.
pub fn render_gliding(
    voices_at: impl Fn(f32) -> Vec<Voice>,
    skip: usize,
    samples: usize,
    step: usize,
) -> Vec<Vec<f32>> {
    let mut voices = voices_at(0.0);
    let mut outputs = render_raw(&mut voices, skip, step.min(samples));
    for start in (step..samples).step_by(step) {
        let earlier = std::mem::replace(&mut voices, voices_at(start as f32 / SAMPLE_RATE as f32));
        voices.iter_mut().zip(&earlier).for_each(|(voice, earlier)| voice.carry_on_from(earlier));
        let pieces = render_raw(&mut voices, 0, step.min(samples - start));
        outputs.iter_mut().zip(pieces).for_each(|(output, piece)| output.extend(piece));
    }
    outputs
}
