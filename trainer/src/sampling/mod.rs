//! Draws tunes from a style's model, a batch at a time.

mod brief;
mod figures;
mod guide;
mod pen;

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use tunefinch_evolve::sampling::{Sample, Sampled};
use tunefinch_tune::style::Style;

pub use brief::Drawn;

use self::brief::Brief;
use self::pen::Pen;
use crate::onnx::{Backend, Batch, Model, ModelError, Sessions};

/// A task gives up after this many tries for each tune wanted. Reversed models need many.
const TRIES_PER_TUNE: usize = 40;
/// Or after this many characters without one, since a poor model's texts run on and on.
const BARREN_CHARACTERS: u64 = 150_000;

#[derive(Debug, thiserror::Error)]
pub enum SampleError {
    #[error("{0}")]
    Unmet(String),
    #[error("sampling was called off")]
    CalledOff,
    #[error(transparent)]
    Model(#[from] ModelError),
}

pub struct Sampler<'a> {
    pub style: &'a Style,
    pub model: &'a Model,
    pub sample: &'a Sample,
}

impl Sampler<'_> {
    /// Up to `wanted` tunes, of those that `keep` takes. Each has its own stream of chance, and
    /// they come in the order that they were begun.
    pub fn draw<T>(
        &self,
        wanted: usize,
        sessions: &mut Sessions,
        rng: &mut impl Rng,
        is_called_off: impl Fn() -> bool,
        mut keep: impl FnMut(Drawn) -> Option<T>,
    ) -> Result<(Vec<T>, Sampled), SampleError> {
        let backend = Backend::get()?;
        let most_rows = Batch::best_rows(backend);
        let mut batch = Batch::new(self.model, sessions, most_rows)?;
        let (mut rows, mut kept) = (Vec::<(usize, Brief, Pen)>::new(), Vec::new());
        let (mut begun, mut characters, mut scratch) = (0, 0, Vec::new());
        while kept.len() < wanted && characters < BARREN_CHARACTERS * (kept.len() as u64 + 1) {
            // Where many are discarded, more are kept under way than are still wanted.
            let tries_each = (begun - rows.len() + 1) / (kept.len() + 1);
            while rows.len() < most_rows.min((wanted - kept.len()) * tries_each)
                && begun < TRIES_PER_TUNE * wanted.max(8)
            {
                let mut own = ChaCha8Rng::from_rng(rng);
                let mut brief = Brief::draw(self, &mut own)?;
                batch.add_row(rows.len());
                let pen = Pen::new(&mut brief, own);
                rows.push((begun, brief, pen));
                begun += 1;
            }
            if rows.is_empty() {
                break;
            }
            if is_called_off() {
                return Err(SampleError::CalledOff);
            }
            let vocabulary = &self.model.vocabulary;
            batch.step(
                &rows
                    .iter()
                    .map(|(_, _, pen)| vocabulary.number(pen.last()).unwrap_or(0))
                    .collect::<Vec<_>>(),
            )?;
            for row in (0..rows.len()).rev() {
                rows[row].2.write(
                    batch.logits(row),
                    self.sample.temperature,
                    vocabulary,
                    &mut scratch,
                );
                if rows[row].2.is_done() {
                    batch.move_row(rows.len() - 1, row);
                    let (number, brief, pen) = rows.swap_remove(row);
                    characters += pen.characters();
                    kept.extend(
                        brief.read(self, pen.text()).and_then(&mut keep).map(|tune| (number, tune)),
                    );
                }
            }
        }
        kept.sort_by_key(|&(number, _)| number);
        Ok((
            kept.into_iter().take(wanted).map(|(_, tune)| tune).collect(),
            Sampled { backend: backend.name().into(), characters },
        ))
    }
}
