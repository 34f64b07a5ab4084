//! Writes a snapshot as a backup.

use std::io::{self, BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use tunefinch_evolve::novelty::Sound;
use tunefinch_proto::Inventory;

use super::format::{FORMAT, Line};
use super::{BackupError, Snapshot};
use crate::StoreError;
use crate::store::{Store, Stored};

struct Lines<W: Write> {
    text: BufWriter<GzEncoder<W>>,
    written: Inventory,
}

impl<W: Write> Lines<W> {
    fn add(&mut self, line: Line) -> Result<(), BackupError> {
        line.count_in(&mut self.written);
        let written = serde_json::to_writer(&mut self.text, &line).map_err(io::Error::from);
        written.and_then(|()| self.text.write_all(b"\n")).map_err(BackupError::Write)
    }

    fn finish(mut self) -> Result<(), BackupError> {
        self.add(Line::End(self.written))?;
        let gzip = self.text.into_inner().map_err(io::IntoInnerError::into_error);
        gzip.and_then(|gzip| gzip.finish()?.flush()).map_err(BackupError::Write)
    }
}

pub(crate) fn write(
    snapshot: Snapshot,
    store: &Store,
    file: impl Write,
) -> Result<(), BackupError> {
    let text = BufWriter::with_capacity(1 << 16, GzEncoder::new(file, Compression::new(2)));
    let mut lines = Lines { text, written: Inventory::default() };
    lines.add(Line::TunefinchBackup { format: FORMAT })?;
    snapshot.jobs.into_iter().try_for_each(|job| lines.add(Line::Job(Box::new(job))))?;
    for (name, hash) in snapshot.styles {
        lines.add(Line::Style {
            name,
            hash,
            file: store.blobs.get(hash).map_err(StoreError::from)?,
        })?;
    }
    for size in &snapshot.archives {
        store.read_entries(size, |job, entry| {
            let (archive, starred) = (size.name.clone(), snapshot.stars.contains(&entry.id()));
            lines.add(match entry {
                Stored::Sound(Sound { profile, network }) => {
                    Line::Sound { archive, job, starred, profile, network }
                }
                Stored::Tune(tune) => Line::Tune { archive, job, starred, tune },
            })
        })?;
    }
    lines.finish()
}
