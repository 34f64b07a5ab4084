//! Band-limited resampling, which both converts rates and transposes.

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{
    Async, FixedAsync, Resampler, SincInterpolationParameters, SincInterpolationType,
    WindowFunction,
};

/// The samples that the filter takes at a time.
const CHUNK: usize = 1024;

/// `samples` stretched to `ratio` times their number, with nothing folded back.
pub fn resample(samples: &[f32], ratio: f64) -> Vec<f32> {
    let mut stream = StreamResampler::new(ratio);
    let mut output = Vec::new();
    stream.push(samples, &mut output);
    stream.finish(&mut output);
    output
}

/// Resamples audio that comes in pieces. How it is cut up makes no difference.
pub(super) struct StreamResampler {
    filter: Async<f32>,
    /// Input that does not yet fill a chunk.
    waiting: Vec<f32>,
    filtered: Vec<f32>,
    /// The output still to be dropped, which is the filter's delay.
    delay: usize,
    samples_in: usize,
    samples_out: usize,
}

impl StreamResampler {
    pub fn new(ratio: f64) -> Self {
        // The filter is measured in input samples, so it must grow as the band kept narrows.
        let taps = (64.0 / ratio.min(1.0)).ceil() as usize;
        let shape = SincInterpolationParameters::new(taps, WindowFunction::BlackmanHarris)
            .interpolation(SincInterpolationType::Linear);
        let filter = Async::<f32>::new_sinc(ratio, 1.0, &shape, CHUNK, 1, FixedAsync::Input)
            .expect("the ratio is positive");
        Self {
            waiting: Vec::with_capacity(CHUNK),
            filtered: vec![0.0; filter.output_frames_max()],
            delay: filter.output_delay(),
            filter,
            samples_in: 0,
            samples_out: 0,
        }
    }

    /// Adds to `output` as much as is known so far.
    pub fn push(&mut self, mut samples: &[f32], output: &mut Vec<f32>) {
        self.samples_in += samples.len();
        while let Some(rest_of_chunk) = samples.split_off(..CHUNK - self.waiting.len()) {
            self.waiting.extend_from_slice(rest_of_chunk);
            self.filter_chunk(output);
        }
        self.waiting.extend_from_slice(samples);
    }

    /// Adds the rest to `output`.
    pub fn finish(mut self, output: &mut Vec<f32>) {
        while self.samples_out < self.samples_due() {
            self.waiting.resize(CHUNK, 0.0);
            self.filter_chunk(output);
        }
    }

    fn samples_due(&self) -> usize {
        (self.filter.resample_ratio() * self.samples_in as f64).ceil() as usize
    }

    fn filter_chunk(&mut self, output: &mut Vec<f32>) {
        let room = self.filtered.len();
        let from = InterleavedSlice::new(&self.waiting, 1, CHUNK).expect("the chunk is full");
        let mut to = InterleavedSlice::new_mut(&mut self.filtered, 1, room).expect("it is mono");
        let (_, made) =
            self.filter.process_into_buffer(&from, &mut to, None).expect("there is room for it");
        self.waiting.clear();
        let dropped = self.delay.min(made);
        self.delay -= dropped;
        let kept = (made - dropped).min(self.samples_due() - self.samples_out);
        output.extend_from_slice(&self.filtered[dropped..dropped + kept]);
        self.samples_out += kept;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_of_any_size_give_the_same_bits_as_rubato_does_for_a_whole_clip() {
        for ratio in [0.01, 44_100.0 / 48_000.0, 2.0, 11.025] {
            for length in [0, 1, 700, CHUNK, 3 * CHUNK, 10_000] {
                let samples: Vec<f32> = (0..length).map(|n| (n as f32 * 0.003).sin()).collect();
                let clip = InterleavedSlice::new(&samples, 1, length).unwrap();
                let whole = StreamResampler::new(ratio).filter.process_all(&clip, length, None);
                let expected = whole.unwrap().take_data();

                let mut stream = StreamResampler::new(ratio);
                let mut found = Vec::new();
                for piece in samples.chunks(333) {
                    stream.push(piece, &mut found);
                }
                stream.finish(&mut found);

                assert!(found == expected, "{length} samples by {ratio}");
                assert!(resample(&samples, ratio) == expected, "{length} samples by {ratio}");
            }
        }
    }
}
