//! Audio files in, as mono at our rate.

use std::ops::RangeInclusive;

use symphonia::core::errors::Error;
use symphonia::core::formats::TrackType;
use symphonia::core::io::{MediaSource, MediaSourceStream};

use super::resample::resample;
use crate::SAMPLE_RATE;
use crate::analysis::FRAME;

const MAX_MINUTES: usize = 20;
const RATES: RangeInclusive<u32> = 4_000..=768_000;

/// Why audio could not be read.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("not WAV, AIFF, FLAC, Ogg Vorbis or MP3 audio")]
    Unsupported,
    #[error("the audio is damaged ({0})")]
    Damaged(String),
    #[error("a sample rate of {0} Hz is outside 4 to 768 kHz")]
    Rate(u32),
    #[error("the audio is over the limit of {MAX_MINUTES} minutes")]
    TooLong,
    #[error("the audio is too short: it lasts {0} ms, and analysis needs 186 ms")]
    TooShort(usize),
}

impl From<Error> for DecodeError {
    fn from(error: Error) -> Self {
        match error {
            Error::Unsupported(_) => Self::Unsupported,
            other => Self::Damaged(other.to_string()),
        }
    }
}

/// Decodes a `File` or a `Cursor`, averages its channels and converts it to [`SAMPLE_RATE`].
pub fn decode(file: impl MediaSource + 'static) -> Result<Vec<f32>, DecodeError> {
    let stream = MediaSourceStream::new(Box::new(file), Default::default());
    let mut format = symphonia::default::get_probe().probe(
        &Default::default(),
        stream,
        Default::default(),
        Default::default(),
    )?;
    let no_audio = || DecodeError::Unsupported;
    let track = format.default_track(TrackType::Audio).ok_or_else(no_audio)?;
    let parameters =
        track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or_else(no_audio)?;
    let rate = parameters.sample_rate.unwrap_or_default();
    if !RATES.contains(&rate) {
        return Err(DecodeError::Rate(rate));
    }
    let mut decoder =
        symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default())?;
    let track_id = track.id;

    let mut mono = Vec::new();
    let mut interleaved = Vec::<f32>::new();
    while let Some(packet) = format.next_packet()? {
        if packet.track_id != track_id {
            continue;
        }
        let audio = decoder.decode(&packet)?;
        let channels = audio.spec().channels().count().max(1);
        audio.copy_to_vec_interleaved(&mut interleaved);
        mono.extend(
            interleaved
                .chunks_exact(channels)
                .map(|frame| frame.iter().sum::<f32>() / channels as f32),
        );
        if mono.len() > MAX_MINUTES * 60 * rate as usize {
            return Err(DecodeError::TooLong);
        }
    }
    if mono.iter().any(|sample| !(-1e6..=1e6).contains(sample)) {
        return Err(DecodeError::Damaged(
            "it holds samples that are not numbers, or are absurdly large".into(),
        ));
    }
    Ok(if rate == SAMPLE_RATE {
        mono
    } else {
        resample(&mono, f64::from(SAMPLE_RATE) / f64::from(rate))
    })
}

/// The frame that stands for a recording: its loudest, so that leading silence does not.
pub fn loudest_frame(samples: &[f32]) -> Result<&[f32], DecodeError> {
    let variance = |frame: &[f32]| {
        let mean = frame.iter().sum::<f32>() / FRAME as f32;
        frame.iter().map(|sample| (sample - mean).powi(2)).sum::<f32>()
    };
    let frames = samples.windows(FRAME).step_by(FRAME / 2).map(|frame| (variance(frame), frame));
    let loudest = frames.max_by(|a, b| a.0.total_cmp(&b.0));
    loudest
        .map(|(_, frame)| frame)
        .ok_or(DecodeError::TooShort(samples.len() * 1000 / SAMPLE_RATE as usize))
}
