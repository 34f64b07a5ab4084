//! Text as rows that run on from one batch to the next, so that the state can be carried.

use crate::net::IGNORED;

/// A small corpus gets fewer rows, so that an epoch still has this many updates.
const LEAST_BATCHES: usize = 8;

pub struct Batches {
    /// Each row's characters, with the one that should follow each.
    rows: Vec<Vec<(u16, u16)>>,
    steps: usize,
}

fn with_targets(text: &[u16]) -> impl Iterator<Item = (u16, u16)> {
    text.windows(2).map(|pair| (pair[0], pair[1]))
}

impl Batches {
    /// One text cut into equal rows, wherever the cuts fall.
    pub fn cut(text: &[u16], most_rows: usize, steps: usize) -> Self {
        let pairs: Vec<_> = with_targets(text).collect();
        let count = (pairs.len() / (steps * LEAST_BATCHES)).clamp(1, most_rows).next_multiple_of(2);
        let mut rows: Vec<_> =
            pairs.chunks(pairs.len().div_ceil(count).max(1)).map(<[_]>::to_vec).collect();
        rows.resize(count, Vec::new());
        Self { rows, steps }
    }

    /// Whole texts, so that none is scored from its middle.
    pub fn whole(texts: &[Vec<u16>], most_rows: usize, steps: usize) -> Self {
        let mut rows = vec![Vec::new(); texts.len().div_ceil(4).min(most_rows).next_multiple_of(2)];
        for text in texts {
            rows.iter_mut()
                .min_by_key(|row| row.len())
                .into_iter()
                .for_each(|shortest| shortest.extend(with_targets(text)));
        }
        Self { rows, steps }
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    pub fn targets(&self) -> usize {
        self.rows.iter().map(Vec::len).sum()
    }

    /// Each batch's inputs and targets, `[row][step]`.
    pub fn iter(&self) -> impl Iterator<Item = (Vec<u16>, Vec<u16>)> {
        let longest = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        (0..longest).step_by(self.steps).map(move |start| {
            let window = |row: &Vec<(u16, u16)>| {
                (start..start + self.steps)
                    .map(|at| row.get(at).copied().unwrap_or((0, IGNORED)))
                    .collect::<Vec<_>>()
            };
            self.rows.iter().flat_map(window).unzip()
        })
    }
}
