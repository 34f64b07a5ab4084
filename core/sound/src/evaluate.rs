//! Renders a batch of networks and hands over the frame that each is judged by.

use aligned_vec::{AVec, avec};
use fearless_simd::Level;

use crate::analysis::FRAME;
use crate::ctrnn::{BLOCK, Network, Voice, record};

/// Samples discarded before a sound is judged or played, so that start-up transients are not.
pub const WARM_UP: usize = 4096;
/// Voices recorded at once: a whole number of the kernel's groups at any vector width.
const GROUP: usize = 32;
/// Rows a power of two apart would compete for the same cache sets.
const ROW_STRIDE: usize = FRAME + BLOCK;

/// Holds the buffer that batches are rendered through.
pub struct Evaluator {
    level: Level,
    /// Aligned, so that no vector straddles two cache lines.
    audio: AVec<f32>,
}

impl Default for Evaluator {
    fn default() -> Self {
        Self { level: Level::new(), audio: avec![0.0; GROUP * ROW_STRIDE] }
    }
}

impl Evaluator {
    /// Gives `judge` each network's [`FRAME`] samples after the warm-up. Calls come in any order;
    /// the results are in the networks' order.
    pub fn evaluate<T>(&mut self, networks: &[Network], judge: impl FnMut(&[f32]) -> T) -> Vec<T> {
        self.evaluate_until(networks, || false, judge).expect("it is never called off")
    }

    /// As [`Self::evaluate`], or `None` if `is_called_off` says so before any group of networks.
    pub fn evaluate_until<T>(
        &mut self,
        networks: &[Network],
        is_called_off: impl Fn() -> bool,
        mut judge: impl FnMut(&[f32]) -> T,
    ) -> Option<Vec<T>> {
        let mut numbered: Vec<_> = networks.iter().map(Voice::standard).enumerate().collect();
        numbered.sort_by_cached_key(|(_, voice)| voice.lane_order());
        let (numbers, mut voices): (Vec<_>, Vec<_>) = numbered.into_iter().unzip();

        let mut verdicts = Vec::with_capacity(networks.len());
        for (voices, numbers) in voices.chunks_mut(GROUP).zip(numbers.chunks(GROUP)) {
            if is_called_off() {
                return None;
            }
            let rows = self.audio.chunks_mut(ROW_STRIDE).take(voices.len());
            let mut rows: Vec<_> = rows.map(|row| &mut row[..FRAME]).collect();
            record(self.level, voices, WARM_UP, &mut rows);
            verdicts.extend(numbers.iter().zip(rows).map(|(&number, row)| (number, judge(row))));
        }
        verdicts.sort_by_cached_key(|&(number, _)| number);
        Some(verdicts.into_iter().map(|(_, verdict)| verdict).collect())
    }
}
