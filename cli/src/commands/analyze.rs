//! `tunefinch analyze`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use rayon::prelude::*;
use serde_json::{Value, json};
use tunefinch_sound::analysis::{Analyser, Window};

use tunefinch_tune::abc::Entry;
use tunefinch_tune::measure::{Characteristics, Summary};
use tunefinch_tune::{Performance, Tune};

use crate::books::{Book, expand};
use crate::files::has_extension;
use crate::options::Globals;
use crate::output::{Output, counted, one_line, tell};
use crate::present::merged;
use crate::present::{
    characteristics_json, decimal, descriptors_json, descriptors_text, summary_json, summary_table,
};

const AUDIO: [&str; 8] = ["wav", "wave", "aif", "aiff", "flac", "ogg", "oga", "mp3"];
/// Bounds the lines that wait in memory to be printed in order.
const TUNES_AT_ONCE: usize = 1024;

#[derive(Args)]
pub struct Analyze {
    /// ABC files or folders of them, and WAV, AIFF, FLAC, Ogg or MP3 files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print only the spread of each characteristic over the tunes, as in the thesis's Table 1
    #[arg(long)]
    summary: bool,
}

impl Analyze {
    /// A bad file does not stop the others, but does fail the command.
    pub fn run(self, globals: &Globals) -> Result<()> {
        let (files, mut output) = (expand(&self.files)?, globals.output());
        let (mut measured, mut tunes, mut failures) = (Vec::new(), 0, Vec::new());
        for path in &files {
            if has_extension(path, &AUDIO) {
                match describe_audio(path) {
                    Ok(_) if self.summary => failures.push(anyhow::anyhow!(
                        "--summary is for tunes, and {} is audio",
                        path.display()
                    )),
                    Ok((json, text)) => output.emit(|| json, || text)?,
                    Err(error) => failures.push(error),
                }
                continue;
            }
            match Book::read(path).and_then(|book| book.report_faults(tell).map(|()| book)) {
                Ok(book) => {
                    tunes += book.entries.len();
                    measured.extend(self.measure_book(&book, &mut output)?);
                }
                Err(error) => failures.push(error),
            }
        }
        if self.summary && tunes > 0 {
            let summary = Summary::of(&measured)
                .context("no tune has characteristics; run without --summary to see why")?;
            let text = format!(
                "{}\nOver {} of {}.",
                summary_table(&summary),
                summary.tunes,
                counted(tunes, "tune")
            );
            output
                .emit(|| merged(summary_json(&summary), json!({"tunes_read": tunes})), || text)?;
        }
        output.finish()?;
        let Some(last) = failures.pop() else { return Ok(()) };
        failures.iter().for_each(|error| tell(format_args!("error: {error:#}")));
        bail!(last)
    }

    fn measure_book(&self, book: &Book, output: &mut Output) -> Result<Vec<Characteristics>> {
        let (is_json, mut measured) = (output.is_json(), Vec::new());
        let measure = |entry: &Entry| {
            let values =
                entry.tune.as_ref().map_err(ToString::to_string).and_then(|tune| {
                    Characteristics::of(tune).map_err(|reason| reason.to_string())
                });
            let line = (!self.summary).then(|| {
                if is_json {
                    tune_json(&book.path, entry, &values).to_string()
                } else {
                    tune_text(&book.path, entry, &values)
                }
            });
            (values.ok(), line)
        };
        for entries in book.entries.chunks(TUNES_AT_ONCE) {
            for (values, line) in entries.par_iter().map(measure).collect::<Vec<_>>() {
                measured.extend(values);
                line.map_or(Ok(()), |line| output.line(&line))?;
            }
        }
        Ok(measured)
    }
}

fn tune_json(path: &Path, entry: &Entry, values: &Result<Characteristics, String>) -> Value {
    let tune = entry.tune.as_ref().ok();
    let Performance { notes, chords, .. } =
        tune.and_then(|tune| tune.perform().ok()).unwrap_or_default();
    let mut line = json!({
        "file": path.to_string_lossy(),
        "line": entry.line,
        "title": entry.title,
        "key": tune.map(|tune| tune.key.to_string()),
        "meter": tune.and_then(|tune: &Tune| tune.meter).map(|meter| meter.to_string()),
        "characteristics": values.as_ref().ok().copied().map(characteristics_json),
        "reason": values.as_ref().err(),
    });
    line["notes"] = notes
        .iter()
        .map(|note| json!([note.onset.to_string(), note.length.to_string(), note.pitch.number()]))
        .collect();
    line["chords"] = chords
        .iter()
        .map(|(onset, symbol)| json!([onset.to_string(), symbol.to_string()]))
        .collect();
    line
}

fn tune_text(path: &Path, entry: &Entry, values: &Result<Characteristics, String>) -> String {
    let values = match values {
        Ok(values) => values
            .named()
            .map(|(name, value)| format!("{name} {value:.3}"))
            .collect::<Vec<_>>()
            .join(", "),
        Err(reason) => format!("no values: {reason}"),
    };
    one_line(&format!("{}:{} {}: {values}", path.display(), entry.line, entry.title))
}

/// The search's descriptors and the paper's features, both of the loudest frame.
fn describe_audio(path: &Path) -> Result<(Value, String)> {
    let (frame, mut analyser) = (&crate::sources::read_frame(path)?, Analyser::default());
    let spectrum = analyser.spectrum(frame, Window::Hann);
    let (descriptors, inaudible) = (spectrum.descriptors(), spectrum.audible_descriptors().err());
    let pitch_hz = spectrum.fundamental_hz(&descriptors);
    let spectrum = analyser.spectrum(frame, Window::Hamming);
    let paper = spectrum.paper_features();
    let verdict = json!({"file": path.to_string_lossy(), "audible": inaudible.is_none(), "reason": inaudible.map(|reason| reason.to_string())});
    let paper_json = json!({
        "dominant_hz": decimal(paper.dominant_hz),
        "centroid_hz": decimal(paper.centroid_hz),
        "power_centroid_hz": decimal(paper.power_centroid_hz),
        "mfcc": paper.mfcc.map(decimal),
        "mfcc_level_free": spectrum.mfcc_level_free().map(decimal),
    });
    let gate =
        inaudible.map_or(String::new(), |reason| format!("  (not a usable sound: {reason})"));
    let text = one_line(&format!(
        "{}: {}  dominant {:.0} Hz{gate}",
        path.display(),
        descriptors_text(&descriptors, pitch_hz),
        paper.dominant_hz
    ));
    Ok((merged(merged(verdict, descriptors_json(&descriptors, pitch_hz)), paper_json), text))
}
