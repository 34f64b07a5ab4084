//! Reads an audio file as a stream, and keeps only its loudest frame.

use std::ops::RangeInclusive;

use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::packet::Packet;

use super::resample::StreamResampler;
use crate::SAMPLE_RATE;
use crate::analysis::FRAME;

const MAX_MINUTES: u64 = 20;
/// At a higher rate, a recording must be shorter in proportion, since resampling takes the time.
const FULL_LENGTH_RATE: u64 = 192_000;
/// Over all channels: the longest recording at that rate, in stereo.
const MAX_SAMPLES: u64 = 2 * FULL_LENGTH_RATE * 60 * MAX_MINUTES;
/// Packets are counted this far ahead of being decoded, so that a small file that stands for too
/// much audio is refused at once. The length in a header cannot be trusted.
const BYTES_AHEAD: usize = 8 << 20;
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
    #[error("{channels}-channel audio at {rate} Hz is over the limit of {seconds} seconds")]
    TooManySamples { seconds: u64, channels: u64, rate: u64 },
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

/// The frame that stands for the recording in a `File` or a `Cursor`: its loudest, so that leading
/// silence does not. Channels are averaged, and converted to [`SAMPLE_RATE`].
pub fn loudest_frame(file: impl MediaSource + 'static) -> Result<Vec<f32>, DecodeError> {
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
    let stated_channels = parameters.channels.as_ref().map_or(1, |channels| channels.count());

    let ratio = f64::from(SAMPLE_RATE) / f64::from(rate);
    let mut resampler = (rate != SAMPLE_RATE).then(|| StreamResampler::new(ratio));
    let mut search = FrameSearch::default();
    let mut interleaved = Vec::new();
    let mut mono = Vec::new();
    let mut frames = 0;
    loop {
        let packets = next_packets(&mut *format, track_id)?;
        if packets.is_empty() {
            break;
        }
        let ahead = packets.iter().map(|packet| packet.dur.get()).fold(frames, u64::saturating_add);
        check_length(ahead, stated_channels, rate)?;
        for packet in packets {
            let audio = decoder.decode(&packet)?;
            let channels = audio.spec().channels().count().max(1);
            frames += audio.frames() as u64;
            check_length(frames, channels, rate)?;
            audio.copy_to_vec_interleaved(&mut interleaved);
            average_channels(&interleaved, channels, &mut mono)?;
            match &mut resampler {
                Some(resampler) => resampler.push(&mono, &mut search.unheard),
                None => search.unheard.extend_from_slice(&mono),
            }
            search.go_on();
        }
    }
    if let Some(resampler) = resampler {
        resampler.finish(&mut search.unheard);
    }
    search.finish()
}

/// The track's next [`BYTES_AHEAD`] or so, which are none at its end.
fn next_packets(format: &mut dyn FormatReader, track_id: u32) -> Result<Vec<Packet>, DecodeError> {
    let mut packets = Vec::new();
    let mut bytes = 0;
    while bytes < BYTES_AHEAD
        && let Some(packet) = format.next_packet()?
    {
        if packet.track_id == track_id {
            bytes += size_of::<Packet>() + packet.data.len();
            packets.push(packet);
        }
    }
    Ok(packets)
}

fn check_length(frames: u64, channels: usize, rate: u32) -> Result<(), DecodeError> {
    let rate = u64::from(rate);
    let channels = channels as u64;
    let most_frames = MAX_SAMPLES / channels.max(2);
    let longest = MAX_MINUTES * 60 * rate;
    if frames <= most_frames.min(longest) {
        Ok(())
    } else if longest <= most_frames {
        Err(DecodeError::TooLong)
    } else {
        Err(DecodeError::TooManySamples { seconds: most_frames / rate, channels, rate })
    }
}

fn average_channels(
    interleaved: &[f32],
    channels: usize,
    mono: &mut Vec<f32>,
) -> Result<(), DecodeError> {
    let mean = |frame: &[f32]| frame.iter().sum::<f32>() / frame.len() as f32;
    mono.clear();
    // The usual counts are spelt out, so that their loops are vectorised.
    match channels {
        1 => mono.extend_from_slice(interleaved),
        2 => mono.extend(interleaved.as_chunks::<2>().0.iter().map(|frame| mean(frame))),
        _ => mono.extend(interleaved.chunks_exact(channels).map(mean)),
    }
    // A fold does not stop early, so it too is vectorised.
    if mono.iter().fold(true, |are_sane, sample| are_sane & (sample.abs() <= 1e6)) {
        return Ok(());
    }
    Err(DecodeError::Damaged("it holds samples that are not numbers, or are absurdly large".into()))
}

/// Looks for the loudest of the frames that overlap by half. Of equals, it keeps the last.
#[derive(Default)]
struct FrameSearch {
    /// The audio from the start of the next frame.
    unheard: Vec<f32>,
    loudest: Vec<f32>,
    variance: f32,
}

impl FrameSearch {
    /// Looks at each frame that is now whole.
    fn go_on(&mut self) {
        let mut heard = 0;
        while let Some(frame) = self.unheard.get(heard..heard + FRAME) {
            let mean = frame.iter().sum::<f32>() / FRAME as f32;
            let variance = frame.iter().map(|sample| (sample - mean).powi(2)).sum::<f32>();
            if variance >= self.variance {
                self.variance = variance;
                frame.clone_into(&mut self.loudest);
            }
            heard += FRAME / 2;
        }
        self.unheard.drain(..heard);
    }

    fn finish(mut self) -> Result<Vec<f32>, DecodeError> {
        self.go_on();
        if self.loudest.is_empty() {
            return Err(DecodeError::TooShort(self.unheard.len() * 1000 / SAMPLE_RATE as usize));
        }
        Ok(self.loudest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_high_rate_or_many_channels_shorten_the_longest_recording() {
        for (channels, rate, seconds) in [
            (2, 44_100, 1200),
            (8, 48_000, 1200),
            (2, 192_000, 1200),
            (1, 768_000, 300),
            (8, 192_000, 300),
        ] {
            let frames = seconds * u64::from(rate);
            assert!(check_length(frames, channels, rate).is_ok());
            let refusal = check_length(frames + 1, channels, rate).unwrap_err().to_string();
            let limit = if seconds == 1200 { "20 minutes" } else { "300 seconds" };
            assert!(refusal.contains(limit), "{refusal}");
        }
    }

    #[test]
    fn the_loudest_frame_is_found_among_pieces_and_little_else_is_held() {
        let mut samples = vec![0.0; 20 * FRAME];
        let start = 7 * FRAME / 2;
        for (index, sample) in samples[start..start + FRAME].iter_mut().enumerate() {
            *sample = (index as f32).sin();
        }
        let mut search = FrameSearch::default();
        for piece in samples.chunks(1000) {
            search.unheard.extend_from_slice(piece);
            search.go_on();
            assert!(search.unheard.len() < FRAME);
        }
        assert!(search.finish().unwrap() == samples[start..start + FRAME]);
    }
}
