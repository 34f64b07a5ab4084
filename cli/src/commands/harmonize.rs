//! `tunefinch harmonize`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use tunefinch_client::books::{Book, Harmonised};
use tunefinch_client::{Cluster, counted, styles};
use tunefinch_evolve::Name;

use crate::delivery::BookJson;
use crate::options::{ForceOption, Globals};
use crate::output::notice;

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
    force: ForceOption,
}

#[derive(Serialize)]
struct HarmonizedJson<'a> {
    tunes: usize,
    harmonized: usize,
    #[serde(flatten)]
    book: BookJson<'a>,
}

impl Harmonize {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let book = Book::read(&self.file)?;
        let writer = self.force.writer();
        if let Some(out) = &self.out {
            writer.check_file(out)?;
        }
        let load = async |cluster: &Cluster| styles::load(cluster, &self.style).await;
        let style = Cluster::with(&globals.cluster(), load).await?;
        let Harmonised { text: abc, tunes, given_chords: harmonized } =
            book.harmonised(&style.harmoniser, notice)?;

        let summary = format!("Added chords to {harmonized} of {}", counted(tunes, "tune"));
        let json = |book| HarmonizedJson { tunes, harmonized, book };
        if let Some(out) = &self.out {
            writer.write(out, abc.as_bytes())?;
            let text = format!("{summary}, and wrote them to {}.", out.display());
            globals.output().print(&json(BookJson::Out(out.to_string_lossy())), text)
        } else {
            notice(format_args!("{summary}."));
            let text = abc.strip_suffix('\n').unwrap_or(&abc);
            globals.output().print(&json(BookJson::Abc(&abc)), text)
        }
    }
}
