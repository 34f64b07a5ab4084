//! Draws melodies from a style's forward model, through ort.

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use tunefinch_evolve::melody::Draft;
use tunefinch_tune::CalledOff;
use tunefinch_tune::melody::Figure;
use tunefinch_tune::note_model::{CODING, Decoder, Direction, NoteModels, Reading};

use crate::onnx::{Backend, Batch, Network, Sessions};
use crate::sample_error::SampleError;

/// A forward model that is ready to be sampled.
pub struct NoteSampler {
    network: Network,
    book: u8,
}

/// A melody that is being written in one row of the batch.
struct Row<'a> {
    number: usize,
    decoder: Decoder<'a>,
    rng: ChaCha8Rng,
}

impl NoteSampler {
    pub fn new(models: &NoteModels) -> Self {
        Self { network: Network::of_notes(&models.forward), book: models.book }
    }

    /// Finishes each of `drafts` so many `times`, and returns the results in that order. Each has
    /// its own stream of chance.
    pub fn finish(
        &self,
        drafts: &[&Draft],
        times: usize,
        temperature: f32,
        sessions: &mut Sessions,
        rng: &mut impl Rng,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Vec<Vec<Figure>>, SampleError> {
        let reading =
            |draft: &&Draft| Reading::new(&draft.melody.plan, self.book, Direction::Forward);
        let readings: Vec<_> = drafts.iter().map(reading).collect();
        let most_rows = Batch::best_rows(Backend::get()?);
        let mut batch = Batch::new(&self.network, sessions, most_rows)?;
        let mut finished = vec![Vec::new(); drafts.len() * times];
        let mut waiting = 0..finished.len();
        let mut rows: Vec<Row<'_>> = Vec::new();
        let mut symbols = Vec::new();
        loop {
            for number in waiting.by_ref().take(most_rows - rows.len()) {
                let given = drafts[number / times].melody.figures.clone();
                batch.add_row(rows.len());
                let decoder = Decoder::new(&readings[number / times], 0, given);
                rows.push(Row { number, decoder, rng: ChaCha8Rng::from_rng(rng) });
            }
            if rows.is_empty() {
                return Ok(finished);
            }
            CalledOff::check(&is_called_off)?;
            symbols.clear();
            for row in &rows {
                symbols.extend(&row.decoder.input()[..CODING.per_step()]);
            }
            batch.step(&symbols)?;
            for row in (0..rows.len()).rev() {
                let Row { number, decoder, rng } = &mut rows[row];
                decoder.step(
                    batch.logits(row),
                    &drafts[*number / times].constraints,
                    temperature,
                    rng,
                );
                if decoder.is_done() {
                    batch.move_row(rows.len() - 1, row);
                    let Row { number, decoder, .. } = rows.swap_remove(row);
                    finished[number] = decoder.figures;
                }
            }
        }
    }
}
