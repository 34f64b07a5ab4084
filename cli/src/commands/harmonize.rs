//! `tunefinch harmonize`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rayon::prelude::*;
use serde_json::json;
use tunefinch_evolve::Name;
use tunefinch_tune::abc::Entry;
use tunefinch_tune::style::Harmoniser;

use crate::books::Book;
use crate::cluster::Cluster;
use crate::files::Writer;
use crate::options::Globals;
use crate::output::{counted, tell};

#[derive(Args)]
pub struct Harmonize {
    /// A tunebook; tunes that already have chords are left alone
    #[arg(value_name = "FILE.abc")]
    file: PathBuf,
    /// The style whose way with chords to follow
    #[arg(long, value_name = "NAME", default_value_t = Name::built_in_style())]
    style: Name,
    /// The tunebook to write, in UTF-8 [default: standard output]
    #[arg(long, value_name = "FILE.abc")]
    out: Option<PathBuf>,
    #[command(flatten)]
    writer: Writer,
}

/// Each symbol, with where in the book's text it goes.
fn symbols_for(entry: &Entry, harmoniser: &Harmoniser) -> Vec<(usize, String)> {
    let (tune, offsets) =
        (entry.tune.as_ref().ok().filter(|tune| !tune.has_chords()), entry.chord_offsets());
    let chords = tune.into_iter().flat_map(|tune| harmoniser.chords_for(tune));
    let mut symbols: Vec<_> = chords
        .filter_map(|(element, symbol)| Some((offsets[element]?, format!("\"{symbol}\""))))
        .collect();
    // A rest of several bars is one sign.
    symbols.dedup_by_key(|(offset, _)| *offset);
    symbols
}

impl Harmonize {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let book = Book::read(&self.file)?;
        book.report_faults(tell)?;
        self.out.as_ref().map_or(Ok(()), |out| self.writer.check_file(out))?;
        let style =
            Cluster::with(globals, async |cluster| crate::styles::load(cluster, &self.style).await)
                .await?;
        let symbols: Vec<_> =
            book.entries.par_iter().map(|entry| symbols_for(entry, &style.harmoniser)).collect();

        let (mut text, mut copied) = (String::new(), 0);
        for (offset, symbol) in symbols.iter().flatten() {
            text.extend([&book.text[copied..*offset], symbol]);
            copied = *offset;
        }
        text += &book.text[copied..];

        let harmonised = symbols.iter().filter(|symbols| !symbols.is_empty()).count();
        let (said, mut output) = (
            format!("Added chords to {harmonised} of {}", counted(book.entries.len(), "tune")),
            globals.output(),
        );
        let mut json = json!({"tunes": book.entries.len(), "harmonized": harmonised});
        if let Some(out) = &self.out {
            self.writer.write(out, text.as_bytes())?;
            json["out"] = out.to_string_lossy().into();
            output.emit(|| json, || format!("{said}, and wrote them to {}.", out.display()))?;
        } else {
            tell(format_args!("{said}."));
            json["abc"] = text.as_str().into();
            output.emit(|| json, || text.strip_suffix('\n').unwrap_or(&text))?;
        }
        output.finish()
    }
}
