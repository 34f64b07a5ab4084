//! `tunefinch analyze`.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use rayon::prelude::*;
use serde::Serialize;
use tunefinch_client::books::{Book, BookError, BookReader, expand};
use tunefinch_client::counted;
use tunefinch_client::json::{self, Decimal, DescriptorsJson, Object, SummaryJson};
use tunefinch_client::recordings::{Analysis, is_audio};
use tunefinch_sound::analysis::COEFFICIENTS;
use tunefinch_tune::abc::Entry;
use tunefinch_tune::measure::{Characteristics, Summary};
use tunefinch_tune::{Performance, PlayedNote};

use crate::options::Globals;
use crate::output::{Output, notice, one_line};
use crate::present::{descriptors_text, summary_table};

#[derive(Args)]
pub struct Analyze {
    /// ABC files or folders of them, and WAV, AIFF, FLAC, Ogg or MP3 files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print only the spread of each characteristic over the tunes, as in the thesis's Table 1
    #[arg(long)]
    summary: bool,
}

/// A tune's characteristics, or why it has none.
type Measured = Result<Characteristics, String>;

impl Analyze {
    /// A bad file does not stop the others, but does fail the command. All books share one budget.
    pub fn run(self, globals: &Globals) -> Result<()> {
        let mut output = globals.output();
        let mut measured = Vec::new();
        let mut tunes_read = 0;
        let mut failures = Vec::new();
        let mut reader = BookReader::new(notice);
        for path in &expand(&self.files)? {
            if is_audio(path) {
                match Analysis::of_file(path) {
                    Ok(_) if self.summary => failures
                        .push(anyhow!("--summary is for tunes, and {} is audio", path.display())),
                    Ok(audio) => {
                        output.emit(&AudioJson::of(path, &audio), audio_text(path, &audio))?
                    }
                    Err(error) => failures.push(error.into()),
                }
                continue;
            }
            let measure = |entries| self.measure(path, entries, &mut measured, &mut output);
            let book = Book::read(path).map_err(anyhow::Error::from);
            match book.and_then(|book| reader.read(&book, measure)) {
                Ok(tunes) => tunes_read += tunes,
                Err(error) => match error.downcast_ref() {
                    Some(BookError::OverBudget { .. }) | None => return Err(error),
                    Some(_) => failures.push(error),
                },
            }
        }
        if self.summary && tunes_read > 0 {
            print_summary(&measured, tunes_read, &mut output)?;
        }
        output.finish()?;
        let Some(last) = failures.pop() else { return Ok(()) };
        for error in failures {
            notice(format_args!("error: {error:#}"));
        }
        Err(last)
    }

    /// Prints a line for each tune, unless only a summary is wanted.
    fn measure(
        &self,
        path: &Path,
        entries: Vec<Entry>,
        measured: &mut Vec<Characteristics>,
        output: &mut Output,
    ) -> Result<()> {
        let is_json = output.is_json();
        let measure = |entry: &Entry| {
            let values = match &entry.tune {
                Ok(tune) => Characteristics::of(tune).map_err(|reason| reason.to_string()),
                Err(error) => Err(error.to_string()),
            };
            let line = if self.summary {
                None
            } else if is_json {
                Some(json::line(&TuneJson::of(path, entry, &values)))
            } else {
                Some(tune_text(path, entry, &values))
            };
            (values.ok(), line)
        };
        let results: Vec<_> = entries.par_iter().map(measure).collect();
        for (values, line) in results {
            measured.extend(values);
            if let Some(line) = line {
                output.line(&line)?;
            }
        }
        Ok(())
    }
}

#[derive(Serialize)]
struct SummaryOfReadJson {
    #[serde(flatten)]
    summary: SummaryJson,
    tunes_read: usize,
}

fn print_summary(
    measured: &[Characteristics],
    tunes_read: usize,
    output: &mut Output,
) -> Result<()> {
    let summary = Summary::of(measured)
        .context("no tune has characteristics; run without --summary to see why")?;
    let table = summary_table(&summary);
    let text = format!("{table}\nOver {} of {}.", summary.tunes, counted(tunes_read, "tune"));
    output.emit(&SummaryOfReadJson { summary: SummaryJson::of(&summary), tunes_read }, text)
}

#[derive(Serialize)]
struct TuneJson<'a> {
    file: Cow<'a, str>,
    line: usize,
    title: &'a str,
    key: Option<String>,
    meter: Option<String>,
    characteristics: Option<Object<&'static str, f64>>,
    reason: Option<&'a String>,
    notes: Vec<NoteJson>,
    chords: Vec<ChordJson>,
}

/// A note's onset and length, as fractions, and its MIDI key.
#[derive(Serialize)]
struct NoteJson(String, String, u8);

/// A chord's onset, as a fraction, and its symbol.
#[derive(Serialize)]
struct ChordJson(String, String);

impl<'a> TuneJson<'a> {
    fn of(path: &'a Path, entry: &'a Entry, values: &'a Measured) -> Self {
        let tune = entry.tune.as_ref().ok();
        let Performance { notes, chords, .. } =
            tune.and_then(|tune| tune.perform().ok()).unwrap_or_default();
        let note = |note: &PlayedNote| {
            NoteJson(note.onset.to_string(), note.length.to_string(), note.pitch.number())
        };
        let chords =
            chords.iter().map(|(onset, symbol)| ChordJson(onset.to_string(), symbol.to_string()));
        Self {
            file: path.to_string_lossy(),
            line: entry.line,
            title: &entry.title,
            key: tune.map(|tune| tune.key.to_string()),
            meter: tune.and_then(|tune| tune.meter).map(|meter| meter.to_string()),
            characteristics: values.as_ref().ok().copied().map(json::characteristics),
            reason: values.as_ref().err(),
            notes: notes.iter().map(note).collect(),
            chords: chords.collect(),
        }
    }
}

fn tune_text(path: &Path, entry: &Entry, values: &Measured) -> String {
    let values = match values {
        Ok(values) => {
            let named = values.named().map(|(name, value)| format!("{name} {value:.3}"));
            named.collect::<Vec<_>>().join(", ")
        }
        Err(reason) => format!("no values: {reason}"),
    };
    one_line(&format!("{}:{} {}: {values}", path.display(), entry.line, entry.title))
}

#[derive(Serialize)]
struct AudioJson<'a> {
    file: Cow<'a, str>,
    audible: bool,
    reason: Option<String>,
    #[serde(flatten)]
    descriptors: DescriptorsJson,
    dominant_hz: Decimal,
    centroid_hz: Decimal,
    power_centroid_hz: Decimal,
    mfcc: [Decimal; COEFFICIENTS],
    mfcc_level_free: [Decimal; COEFFICIENTS],
}

impl<'a> AudioJson<'a> {
    fn of(path: &'a Path, audio: &Analysis) -> Self {
        Self {
            file: path.to_string_lossy(),
            audible: audio.inaudible.is_none(),
            reason: audio.inaudible.map(|reason| reason.to_string()),
            descriptors: DescriptorsJson::of(&audio.descriptors, audio.pitch_hz),
            dominant_hz: Decimal(audio.paper.dominant_hz),
            centroid_hz: Decimal(audio.paper.centroid_hz),
            power_centroid_hz: Decimal(audio.paper.power_centroid_hz),
            mfcc: audio.paper.mfcc.map(Decimal),
            mfcc_level_free: audio.mfcc_level_free.map(Decimal),
        }
    }
}

fn audio_text(path: &Path, audio: &Analysis) -> String {
    let mut text = format!(
        "{}: {}  dominant {:.0} Hz",
        path.display(),
        descriptors_text(&audio.descriptors, audio.pitch_hz),
        audio.paper.dominant_hz
    );
    if let Some(reason) = audio.inaudible {
        text += &format!("  (not a usable sound: {reason})");
    }
    one_line(&text)
}
