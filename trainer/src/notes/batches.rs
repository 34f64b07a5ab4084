//! Melodies as rows that run on from one batch to the next. Each is coded only when a row needs it,
//! since a note's features take a hundred times the room of the note.

use tunefinch_lstm::IGNORED;
use tunefinch_tune::note_model::{CODING, Examples};

use crate::learner::Batch;

/// A small corpus gets fewer rows, so that an epoch still has several updates.
const LEAST_MELODIES_PER_ROW: usize = 4;

/// Batches of `steps`, in at most `most_rows` rows, until the `melodies` run out.
pub fn batches(
    mut melodies: impl ExactSizeIterator<Item = Examples>,
    most_rows: usize,
    steps: usize,
) -> impl Iterator<Item = Batch> {
    let count = melodies.len();
    let mut rows: Vec<Examples> = Vec::new();
    let wanted = (count / LEAST_MELODIES_PER_ROW).clamp(1, most_rows).next_multiple_of(2);
    rows.resize_with(wanted, Examples::default);
    let inputs = steps * CODING.input_len();
    let targets = steps * CODING.heads().len();
    std::iter::from_fn(move || {
        let share_before = 1.0 - melodies.len() as f32 / count as f32;
        for row in &mut rows {
            while row.inputs.len() < inputs
                && let Some(next) = melodies.next()
            {
                row.inputs.extend(next.inputs);
                row.targets.extend(next.targets);
            }
        }
        if rows.iter().all(|row| row.inputs.is_empty()) {
            return None;
        }
        let mut batch = Batch { inputs: Vec::new(), targets: Vec::new(), share_before };
        for row in &mut rows {
            row.inputs.resize(row.inputs.len().max(inputs), IGNORED);
            row.targets.resize(row.targets.len().max(targets), IGNORED);
            batch.inputs.extend(row.inputs.drain(..inputs));
            batch.targets.extend(row.targets.drain(..targets));
        }
        Some(batch)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_step_is_in_one_batch_and_runs_on_in_its_row() {
        let melody = |steps: std::ops::Range<u16>| Examples {
            inputs: steps.clone().flat_map(|step| vec![step; CODING.input_len()]).collect(),
            targets: steps.flat_map(|step| [step; 2]).collect(),
        };
        let all = batches([0..5, 5..6, 6..9].map(melody).into_iter(), 32, 3);

        let steps = |batch: Batch| batch.targets.into_iter().step_by(2).collect::<Vec<_>>();
        let expected = [[0, 1, 2, 5, 6, 7], [3, 4, IGNORED, 8, IGNORED, IGNORED]];
        assert_eq!(all.map(steps).collect::<Vec<_>>(), expected);
    }
}
