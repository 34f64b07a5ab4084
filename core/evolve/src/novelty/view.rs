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
