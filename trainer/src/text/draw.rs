//! Draws tunes from a style's model of text, a batch at a time.

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use tunefinch_tune::CalledOff;

use super::decoder::ConstrainedDecoder;
use super::prompt::{Drawn, Prompt};
use super::sampler::Sampler;
use crate::onnx::{Backend, Batch, Sessions};
use crate::sample_error::SampleError;

/// A task gives up after this many tries for each tune wanted. Reversed models need many.
const TRIES_PER_TUNE: usize = 40;
/// A task gives up after this many characters for each tune, since poor models run on and on.
const CHARACTERS_PER_TUNE: u64 = 150_000;

/// A tune that is being written in one row of the batch.
struct Row {
    /// How many tunes were begun before it.
    number: usize,
    prompt: Prompt,
    decoder: ConstrainedDecoder,
}

impl Sampler<'_> {
    /// Up to `wanted` tunes, of those that `keep` takes. Each has its own stream of chance, and
    /// they come in the order that they were begun. It also returns the characters that it drew.
    pub fn draw<T>(
        &self,
        wanted: usize,
        sessions: &mut Sessions,
        rng: &mut impl Rng,
        is_called_off: impl Fn() -> bool,
        mut keep: impl FnMut(Drawn) -> Option<T>,
    ) -> Result<(Vec<T>, u64), SampleError> {
        let backend = Backend::get()?;
        let most_rows = Batch::best_rows(backend);
        let mut batch = Batch::new(&self.model.network, sessions, most_rows)?;
        let mut rows: Vec<Row> = Vec::new();
        let mut kept = Vec::new();
        let mut begun = 0;
        let mut characters = 0;
        let mut scratch = Vec::new();
        while kept.len() < wanted && characters < CHARACTERS_PER_TUNE * (kept.len() as u64 + 1) {
            // Where many are discarded, more are kept under way than are still wanted.
            let tries_each = (begun - rows.len() + 1) / (kept.len() + 1);
            while rows.len() < most_rows.min((wanted - kept.len()) * tries_each)
                && begun < TRIES_PER_TUNE * wanted.max(8)
            {
                CalledOff::check(&is_called_off)?;
                let mut own = ChaCha8Rng::from_rng(rng);
                let prompt = Prompt::draw(self, &mut own)?;
                batch.add_row(rows.len());
                let decoder = ConstrainedDecoder::new(&prompt, own);
                rows.push(Row { number: begun, prompt, decoder });
                begun += 1;
            }
            if rows.is_empty() {
                break;
            }
            CalledOff::check(&is_called_off)?;
            let vocabulary = &self.model.vocabulary;
            let last_written = |row: &Row| vocabulary.number(row.decoder.last()).unwrap_or(0);
            batch.step(&rows.iter().map(last_written).collect::<Vec<_>>())?;
            for row in (0..rows.len()).rev() {
                let decoder = &mut rows[row].decoder;
                decoder.write(batch.logits(row), self.sample.temperature, vocabulary, &mut scratch);
                if decoder.is_done() {
                    batch.move_row(rows.len() - 1, row);
                    let Row { number, prompt, decoder } = rows.swap_remove(row);
                    characters += decoder.characters();
                    if let Some(tune) = prompt.read(self, decoder.text()).and_then(&mut keep) {
                        kept.push((number, tune));
                    }
                }
            }
        }
        kept.sort_by_key(|&(number, _)| number);
        Ok((kept.into_iter().take(wanted).map(|(_, tune)| tune).collect(), characters))
    }
}
