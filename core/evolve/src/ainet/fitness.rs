//! Fitness as the sum of a novelty rank for each metric (section 3.1).

use crate::novelty::Novelty;

/// Each individual's summed ranks among the others, scaled to [0, 1]. Equals share a rank.
pub(super) fn summed_ranks(novelties: &[Novelty]) -> Vec<f32> {
    let rank_sum = |own: &Novelty| {
        let wins_over = |other: &Novelty| {
            own.distances().iter().zip(other.distances()).filter(|(own, other)| own > other).count()
        };
        let wins: usize = novelties.iter().map(wins_over).sum();
        let contests = own.distances().len() * (novelties.len() - 1);
        wins as f32 / contests.max(1) as f32
    };
    novelties.iter().map(rank_sum).collect()
}

/// Indices from the fittest down; of equals, the later comes first.
pub(super) fn fittest_first(novelties: &[Novelty]) -> Vec<usize> {
    let fitness = summed_ranks(novelties);
    let mut order: Vec<_> = (0..novelties.len()).rev().collect();
    order.sort_by(|&a, &b| fitness[b].total_cmp(&fitness[a]));
    order
}

#[cfg(test)]
mod tests {
    use tunefinch_sound::analysis::PaperFeatures;

    use super::*;
    use crate::novelty::{Features, Method, Metric};

    #[test]
    fn ranks_not_distances_are_summed() {
        let method = Method::Paper(vec![Metric::Dominant, Metric::Centroid]);
        let novelty = |(dominant_hz, centroid_hz)| {
            let features = PaperFeatures { dominant_hz, centroid_hz, ..Default::default() };
            method.distance(&Features::Paper(features), &Features::Paper(PaperFeatures::default()))
        };
        let novelties = [(9000.0, 1.0), (20.0, 30.0), (10.0, 20.0)].map(novelty);
        assert_eq!(summed_ranks(&novelties), [0.5, 0.75, 0.25]);
        assert_eq!(fittest_first(&novelties), [1, 0, 2]);
    }

    #[test]
    fn equals_share_a_rank_and_the_later_leads() {
        let novelties = [1.0, 1.0, 0.5].map(Novelty::single);
        assert_eq!(summed_ranks(&novelties), [0.5, 0.5, 0.0]);
        assert_eq!(fittest_first(&novelties), [1, 0, 2]);
    }

    #[test]
    fn a_lone_cell_has_a_finite_fitness() {
        assert_eq!(summed_ranks(&[Novelty::single(1.0)]), [0.0]);
    }
}
