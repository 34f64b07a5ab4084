//! Describes a user's recording by its loudest frame.

use std::fs::File;
use std::io::Cursor;
use std::path::Path;

use tunefinch_sound::analysis::{
    Analyser, COEFFICIENTS, Descriptors, Inaudible, PaperFeatures, Window,
};
use tunefinch_sound::audio::loudest_frame;

use crate::error::{Error, Result};
use crate::files::has_extension;

const EXTENSIONS: [&str; 8] = ["wav", "wave", "aif", "aiff", "flac", "ogg", "oga", "mp3"];
/// -80 dBFS.
const SILENT_RMS: f32 = 1e-4;

/// Whether a file is named as audio of a kind that can be read.
pub fn is_audio(path: &Path) -> bool {
    has_extension(path, &EXTENSIONS)
}

/// The descriptors of an audio file, to search by. Fails if it is silent.
pub fn describe_file(path: &Path) -> Result<Descriptors> {
    describe_frame(&read_frame(path)?).map_err(|cause| Error::in_file(path, cause))
}

/// As [`describe_file`], from the file's bytes.
pub fn describe_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Descriptors> {
    describe_frame(&loudest_frame(Cursor::new(bytes))?)
}

fn describe_frame(frame: &[f32]) -> Result<Descriptors> {
    let descriptors = Analyser::default().spectrum(frame, Window::Hann).descriptors();
    if descriptors.rms >= SILENT_RMS { Ok(descriptors) } else { Err(Error::SilentRecording) }
}

fn read_frame(path: &Path) -> Result<Vec<f32>> {
    let read = || -> Result<_> { Ok(loudest_frame(File::open(path)?)?) };
    read().map_err(|cause| Error::in_file(path, cause))
}

/// The search's descriptors and the paper's features, both of a recording's loudest frame.
pub struct Analysis {
    pub descriptors: Descriptors,
    pub pitch_hz: Option<f32>,
    /// Why a search would not admit it, if it would not.
    pub inaudible: Option<Inaudible>,
    pub paper: PaperFeatures,
    pub mfcc_level_free: [f32; COEFFICIENTS],
}

impl Analysis {
    /// A silent file has one too.
    pub fn of_file(path: &Path) -> Result<Self> {
        let frame = read_frame(path)?;
        let mut analyser = Analyser::default();
        let spectrum = analyser.spectrum(&frame, Window::Hann);
        let descriptors = spectrum.descriptors();
        let inaudible = spectrum.audible_descriptors().err();
        let pitch_hz = spectrum.fundamental_hz(&descriptors);
        let spectrum = analyser.spectrum(&frame, Window::Hamming);
        let paper = spectrum.paper_features();
        let mfcc_level_free = spectrum.mfcc_level_free();
        Ok(Self { descriptors, pitch_hz, inaudible, paper, mfcc_level_free })
    }
}
