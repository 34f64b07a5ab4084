//! Where an experiment keeps what it makes.

use std::path::PathBuf;

use super::table::Table;
use crate::error::Result;
use crate::files::Writer;
use crate::plot::{Plot, Series};

/// The folder of an experiment's files.
#[derive(Clone, Debug)]
pub struct ResultsFolder {
    pub path: PathBuf,
    pub writer: Writer,
}

impl ResultsFolder {
    pub(super) fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        Ok(self.writer.write(&self.path.join(name), bytes)?)
    }

    pub(super) fn write_table(&self, name: &str, table: &Table) -> Result<()> {
        self.write(name, &table.csv()?)
    }

    pub(super) fn write_plot(&self, name: &str, plot: &Plot<'_>, series: &[Series]) -> Result<()> {
        self.write(name, plot.lines(series)?.as_bytes())
    }
}
