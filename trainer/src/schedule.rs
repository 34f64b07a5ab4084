//! The learning rate at each point of a training job.

use std::f32::consts::PI;

use tunefinch_evolve::jobs::{Schedule, Settings};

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

#[cfg(test)]
mod tests {
    use tunefinch_lstm::{Architecture, CellKind, Optimiser};

    use super::*;

    /// Checks the rate, as a share of the one asked for, in a job of 20 epochs.
    fn assert_share(schedule: Schedule, epoch: usize, progress: f32, expected: f64) {
        let settings = Settings {
            architecture: Architecture { cell: CellKind::Lstm, layers: 1, cells: 1, embedding: 1 },
            variant: None,
            optimiser: Optimiser::Adam,
            epochs: 20,
            learning_rate: 0.004,
            schedule,
            dropout: 0.0,
            weight_decay: 0.0,
            transposition: 0.0,
            rows: 2,
            steps: 1,
        };
        let found = f64::from(learning_rate(&settings, epoch, progress)) / 0.004;
        assert!((found - expected).abs() < 1e-5, "{epoch} + {progress}: {found} is not {expected}");
    }

    #[test]
    fn an_exponential_rate_falls_by_three_percent_between_epochs_and_holds_within_one() {
        for progress in [0.0, 0.9] {
            assert_share(Schedule::Exponential, 0, progress, 1.0);
            assert_share(Schedule::Exponential, 1, progress, 0.97);
            assert_share(Schedule::Exponential, 19, progress, 0.560613);
        }
    }

    #[test]
    fn a_cosine_rate_warms_up_from_a_tenth_within_half_an_epoch() {
        assert_share(Schedule::Cosine, 0, 0.0, 0.1);
        assert_share(Schedule::Cosine, 0, 0.2, 0.5 * 0.999753);
        assert_share(Schedule::Cosine, 0, 0.5, 0.998459);
    }

    #[test]
    fn a_cosine_rate_falls_along_half_a_cosine_to_nothing() {
        // The cosines of 60, 90, 120 and 180 degrees are 1/2, 0, -1/2 and -1.
        assert_share(Schedule::Cosine, 6, 2.0 / 3.0, 0.75);
        assert_share(Schedule::Cosine, 10, 0.0, 0.5);
        assert_share(Schedule::Cosine, 13, 1.0 / 3.0, 0.25);
        assert_share(Schedule::Cosine, 19, 1.0, 0.0);
    }
}
