//! Renders a batch of networks and hands over the frame that each is judged by.

use fearless_simd::Level;

use crate::analysis::FRAME;
use crate::ctrnn::{BLOCK, Network, Voice, advance, record};

/// Samples discarded before a sound is judged or played, so that start-up transients are not.
pub const WARM_UP: usize = 4096;
/// Voices recorded at once: a whole number of the kernel's groups at any vector width.
const GROUP: usize = 32;
/// Rows a power of two apart would compete for the same cache sets.
const ROW_STRIDE: usize = FRAME + BLOCK;

/// Holds the buffer that batches are rendered through.
pub struct Evaluator {
    level: Level,
    audio: Vec<f32>,
}

impl Default for Evaluator {
    fn default() -> Self {
        Self { level: Level::new(), audio: vec![0.0; GROUP * ROW_STRIDE] }
    }
}

impl Evaluator {
    /// Gives `judge` each network's [`FRAME`] samples after the warm-up, or `None` where they
    /// are provably constant. Calls come in any order; the results are in the networks' order.
    pub fn evaluate<T>(
        &mut self,
        networks: &[Network],
        mut judge: impl FnMut(Option<&[f32]>) -> T,
    ) -> Vec<T> {
        let mut numbered: Vec<_> = networks.iter().map(Voice::standard).enumerate().collect();
        numbered.sort_by_cached_key(|(_, voice)| voice.lane_order());
        let (numbers, mut voices): (Vec<_>, Vec<_>) = numbered.into_iter().unzip();

        let constant = self.warm_up(&mut voices);
        let mut verdicts = Vec::with_capacity(networks.len());
        let (mut live_numbers, mut live) = (Vec::new(), Vec::new());
        for ((number, voice), constant) in numbers.into_iter().zip(voices).zip(constant) {
            if constant {
                verdicts.push((number, judge(None)));
            } else {
                live_numbers.push(number);
                live.push(voice);
            }
        }
        for (voices, numbers) in live.chunks_mut(GROUP).zip(live_numbers.chunks(GROUP)) {
            let rows = self.audio.chunks_mut(ROW_STRIDE).take(voices.len());
            let mut rows: Vec<_> = rows.map(|row| &mut row[..FRAME]).collect();
            record(self.level, voices, &mut rows);
            verdicts
                .extend(numbers.iter().zip(rows).map(|(&number, row)| (number, judge(Some(row)))));
        }
        verdicts.sort_by_key(|&(number, _)| number);
        verdicts.into_iter().map(|(_, verdict)| verdict).collect()
    }

    /// Says of each voice whether its last block held one value and returned it to the state it
    /// began in. The update is deterministic, so such a voice holds that value for ever.
    fn warm_up(&self, voices: &mut [Voice]) -> Vec<bool> {
        advance(self.level, voices, WARM_UP - BLOCK);
        let before = voices.to_vec();
        let mut last_blocks = vec![0.0; voices.len() * BLOCK];
        let mut rows: Vec<_> = last_blocks.chunks_mut(BLOCK).collect();
        record(self.level, voices, &mut rows);
        let states = before.iter().zip(voices.iter());
        states
            .zip(rows)
            .map(|((before, after), row)| before == after && row.iter().all(|&s| s == row[0]))
            .collect()
    }
}
