//! The learning rate at each point of a training job.

use std::f32::consts::PI;

use tunefinch_evolve::training::{Schedule, Settings};

const DECAY_PER_EPOCH: f32 = 0.97;

/// The rate when the share `progress` of an epoch is done. Epochs count from 0.
pub fn learning_rate(settings: &Settings, epoch: usize, progress: f32) -> f32 {
    let share = match settings.schedule {
        Schedule::Exponential => DECAY_PER_EPOCH.powi(epoch as i32),
        Schedule::Cosine => {
            let epochs = epoch as f32 + progress;
            // The first half epoch warms up, while Adam's moments are still rough.
            let warm_up = (0.1 + 2.0 * epochs).min(1.0);
            warm_up * (0.5 + 0.5 * libm::cosf(PI * epochs / settings.epochs as f32))
        }
    };
    share * settings.learning_rate
}
