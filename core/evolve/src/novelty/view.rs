//! Which of an archive's sounds a job may see.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Positions in an archive, as ascending runs.
///
/// A job sees what its archive held when it started, and its own sounds. Those are one run,
/// unless other searches wrote to the archive while the job was stopped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct View(Vec<Range<u32>>);

impl View {
    /// The `count` oldest sounds.
    pub fn first(count: u32) -> Self {
        let mut view = Self::default();
        view.extend(0..count);
        view
    }

    /// Adds `positions`, which must lie past all that are already in view.
    pub fn extend(&mut self, positions: Range<u32>) {
        if positions.is_empty() {
            return;
        }
        match self.0.last_mut() {
            Some(last) if last.end == positions.start => last.end = positions.end,
            _ => self.0.push(positions),
        }
    }

    /// Its runs, in ascending order.
    pub fn runs(&self) -> &[Range<u32>] {
        &self.0
    }

    /// The part from `position` on.
    pub fn since(&self, position: u32) -> Self {
        let clipped = self.0.iter().map(|run| run.start.max(position)..run.end);
        Self(clipped.filter(|run| !run.is_empty()).collect())
    }

    /// The first position, or 0 if there is none.
    pub fn start(&self) -> u32 {
        self.0.first().map_or(0, |run| run.start)
    }

    /// One past the last position.
    pub fn end(&self) -> u32 {
        self.0.last().map_or(0, |run| run.end)
    }

    /// How many positions it holds.
    pub fn len(&self) -> u32 {
        self.0.iter().map(|run| run.len() as u32).sum()
    }

    /// Whether it holds no position.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the job may see that sound.
    pub fn contains(&self, position: u32) -> bool {
        self.0.iter().any(|run| run.contains(&position))
    }

    /// Every position, in ascending order.
    pub fn positions(&self) -> impl Iterator<Item = u32> {
        self.0.iter().cloned().flatten()
    }

    /// Those of the ascending `positions` that are in view, run by run.
    pub(super) fn among<'a>(&self, positions: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
        let before = |position: u32| positions.partition_point(|&other| other < position);
        self.0.iter().map(move |run| &positions[before(run.start)..before(run.end)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gapped() -> View {
        let mut view = View::first(3);
        view.extend(6..8);
        view
    }

    #[test]
    fn a_view_holds_its_runs_and_not_the_gap_between_them() {
        let view = gapped();
        assert_eq!(view.positions().collect::<Vec<_>>(), [0, 1, 2, 6, 7]);
        assert_eq!((0..10).filter(|&at| view.contains(at)).collect::<Vec<_>>(), [0, 1, 2, 6, 7]);
        assert_eq!((view.start(), view.end(), view.len()), (0, 8, 5));
    }

    #[test]
    fn runs_that_touch_join_and_an_empty_one_adds_nothing() {
        let mut view = View::first(3);
        view.extend(3..5);
        view.extend(9..9);
        assert_eq!(view, View::first(5));
        assert!(View::first(0).is_empty());
    }

    #[test]
    fn since_cuts_off_the_older_positions() {
        assert_eq!(gapped().since(2).positions().collect::<Vec<_>>(), [2, 6, 7]);
        assert_eq!(gapped().since(3).start(), 6);
        assert!(gapped().since(8).is_empty());
    }

    #[test]
    fn among_keeps_the_positions_in_view() {
        assert_eq!(gapped().among(&[1, 2, 3, 5, 6, 8]).collect::<Vec<_>>(), [&[1, 2][..], &[6]]);
    }
}
