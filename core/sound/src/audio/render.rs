//! Renders voices into new buffers, either steady or changing as they run.

use fearless_simd::Level;

use crate::SAMPLE_RATE;
use crate::ctrnn::{BLOCK, Voice, record};

/// Each voice's `samples` outputs after the next `skip`, which must be whole blocks, untouched.
pub fn render_raw(voices: &mut [Voice], skip: usize, samples: usize) -> Vec<Vec<f32>> {
    let mut outputs = vec![vec![0.0; samples.next_multiple_of(BLOCK)]; voices.len()];
    let mut rows: Vec<_> = outputs.iter_mut().map(Vec::as_mut_slice).collect();
    record(Level::new(), voices, skip, &mut rows);
    for output in &mut outputs {
        output.truncate(samples);
    }
    outputs
}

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
        for (voice, earlier) in voices.iter_mut().zip(&earlier) {
            voice.carry_on_from(earlier);
        }
        let pieces = render_raw(&mut voices, 0, step.min(samples - start));
        for (output, piece) in outputs.iter_mut().zip(pieces) {
            output.extend(piece);
        }
    }
    outputs
}
