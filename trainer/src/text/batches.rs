//! Text as rows that run on from one batch to the next, so that the state can be carried.

use tunefinch_lstm::IGNORED;

use crate::learner::Batch;

/// A small corpus gets fewer rows, so that an epoch still has this many updates.
const LEAST_BATCHES: usize = 8;

/// A character, and the one that should follow it.
#[derive(Clone, Copy)]
struct Example {
    input: u16,
    target: u16,
}

/// What fills a row that has run out of text.
const PADDING: Example = Example { input: 0, target: IGNORED };

/// An even number of rows of text, which each batch takes `steps` characters further along.
pub struct Batches {
    rows: Vec<Vec<Example>>,
    steps: usize,
}

fn examples(text: &[u16]) -> impl ExactSizeIterator<Item = Example> {
    text.windows(2).map(|pair| Example { input: pair[0], target: pair[1] })
}

impl Batches {
    /// One text cut into equal rows, wherever the cuts fall.
    pub fn cut(text: &[u16], most_rows: usize, steps: usize) -> Self {
        let mut all = examples(text);
        let count = (all.len() / (steps * LEAST_BATCHES)).clamp(1, most_rows).next_multiple_of(2);
        let length = all.len().div_ceil(count);
        let rows = (0..count).map(|_| all.by_ref().take(length).collect()).collect();
        Self { rows, steps }
    }

    /// Whole texts, so that none is scored from its middle.
    pub fn whole(texts: &[Vec<u16>], most_rows: usize, steps: usize) -> Self {
        let count = texts.len().div_ceil(4).min(most_rows).next_multiple_of(2);
        let mut rows = vec![Vec::new(); count];
        for text in texts {
            if let Some(shortest) = rows.iter_mut().min_by_key(|row| row.len()) {
                shortest.extend(examples(text));
            }
        }
        Self { rows, steps }
    }

    /// How many batches it takes to reach the end of the longest row.
    fn count(&self) -> usize {
        self.rows.iter().map(Vec::len).max().unwrap_or(0).div_ceil(self.steps)
    }

    pub fn iter(&self) -> impl Iterator<Item = Batch> {
        (0..self.count()).map(|index| self.batch_from(index * self.steps))
    }

    fn batch_from(&self, start: usize) -> Batch {
        let size = self.rows.len() * self.steps;
        let mut batch = Batch {
            inputs: Vec::with_capacity(size),
            targets: Vec::with_capacity(size),
            share_before: (start / self.steps) as f32 / self.count() as f32,
        };
        for row in &self.rows {
            for at in start..start + self.steps {
                let example = row.get(at).unwrap_or(&PADDING);
                batch.inputs.push(example.input);
                batch.targets.push(example.target);
            }
        }
        batch
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_runs_on_from_one_batch_to_the_next() {
        let text: Vec<u16> = (0..=9).collect();
        let batches: Vec<_> = Batches::cut(&text, 32, 3).iter().collect();

        assert_eq!(batches.len(), 2);
        assert_eq!(batches[0].inputs, [0, 1, 2, 5, 6, 7]);
        assert_eq!(batches[0].targets, [1, 2, 3, 6, 7, 8]);
        assert_eq!(batches[1].inputs, [3, 4, 0, 8, 0, 0]);
        assert_eq!(batches[1].targets, [4, 5, IGNORED, 9, IGNORED, IGNORED]);
    }

    #[test]
    fn whole_texts_go_uncut_to_the_shortest_row() {
        let batches = Batches::whole(&[vec![1, 2, 3, 4], vec![5, 6], vec![7, 8, 9]], 32, 3);

        assert_eq!(batches.count(), 1);
        let batch = batches.iter().next().unwrap();
        assert_eq!(batch.inputs, [1, 2, 3, 5, 7, 8]);
        assert_eq!(batch.targets, [2, 3, 4, 6, 8, 9]);
    }
}
