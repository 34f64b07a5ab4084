//! How long to wait for a coordinator that is out of reach.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

/// Endless waits that double from at most 20 ms to at most 2 s. Each is jittered, so that nodes
/// which lost their coordinator together do not all return together.
pub fn backoff() -> impl Iterator<Item = Duration> + Send + Sync + Unpin {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(10))
        .with_max_delay(Duration::from_secs(1))
        .with_jitter()
        .without_max_times()
        .build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_start_short_and_level_off_without_ending() {
        let waits: Vec<_> = backoff().take(1000).map(|wait| wait.as_millis()).collect();
        assert_eq!(waits.len(), 1000);
        assert!((10..=20).contains(&waits[0]), "{}", waits[0]);
        assert!(waits[7..].iter().all(|wait| (1000..=2000).contains(wait)));
        assert!(waits[8..].iter().any(|&wait| wait != waits[7]));
    }
}
