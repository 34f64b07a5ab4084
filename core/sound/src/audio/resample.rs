//! Band-limited resampling, which both converts rates and transposes.

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{
    Async, FixedAsync, Resampler, SincInterpolationParameters, SincInterpolationType,
    WindowFunction,
};

/// `samples` stretched to `ratio` times their number, with nothing folded back.
pub fn resample(samples: &[f32], ratio: f64) -> Vec<f32> {
    // The filter is measured in input samples, so it must grow as the band kept narrows.
    let taps = (64.0 / ratio.min(1.0)).ceil() as usize;
    let filter = SincInterpolationParameters::new(taps, WindowFunction::BlackmanHarris)
        .interpolation(SincInterpolationType::Linear);
    let mut resampler = Async::<f32>::new_sinc(ratio, 1.0, &filter, 1024, 1, FixedAsync::Input)
        .expect("the ratio is positive");
    let input =
        InterleavedSlice::new(samples, 1, samples.len()).expect("one channel fills the slice");
    resampler
        .process_all(&input, samples.len(), None)
        .expect("the input has one channel")
        .take_data()
}
