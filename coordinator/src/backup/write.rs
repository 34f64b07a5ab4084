//! Writes a backup, and a snapshot as one.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use tunefinch_evolve::{ContentHash, Inventory, JobId, JobRecord, Name};
use tunefinch_proto::records::{BackupLine, Counts, FORMAT};

use super::{BackupError, Snapshot};
use crate::catalog::Stars;
use crate::store::{Blobs, Store, StoredEntry};

/// A backup that has all but its entries and its last line.
pub(super) struct Lines<W: Write> {
    text: BufWriter<GzEncoder<W>>,
    written: Counts,
    stars: Stars,
    /// The styles that could not be read, each with the reason.
    lacking: Vec<String>,
}

impl<W: Write> Lines<W> {
    pub fn start(
        file: W,
        jobs: &[JobRecord],
        styles: &BTreeMap<Name, ContentHash>,
        blobs: &Blobs,
        stars: Stars,
    ) -> Result<Self, BackupError> {
        let text = BufWriter::with_capacity(1 << 16, GzEncoder::new(file, Compression::new(2)));
        let mut lines = Self { text, written: Counts::default(), stars, lacking: Vec::new() };
        lines.add(BackupLine::TunefinchBackup { format: FORMAT })?;
        for job in jobs {
            lines.add(BackupLine::Job(Box::new(job.into())))?;
        }
        for (name, &hash) in styles {
            match blobs.get(hash) {
                Ok(file) => {
                    let name = name.to_string();
                    lines.add(BackupLine::Style { name, hash: hash.to_string(), file })?;
                }
                Err(fault) => lines.lacking.push(format!("style '{name}', since {fault}")),
            }
        }
        Ok(lines)
    }

    pub fn add_entry(
        &mut self,
        archive: &Name,
        job: JobId,
        entry: StoredEntry,
    ) -> Result<(), BackupError> {
        let archive = archive.as_str().to_owned();
        let starred = self.stars.contains(&entry.id());
        self.add(match entry {
            StoredEntry::Sound(sound) => {
                let profile = (&sound.profile).into();
                let network = (&sound.network).into();
                BackupLine::Sound { archive, job, starred, profile, network }
            }
            StoredEntry::Tune(tune) => {
                BackupLine::Tune { archive, job, starred, tune: tune.into() }
            }
        })
    }

    fn add(&mut self, line: BackupLine) -> Result<(), BackupError> {
        self.written.add(&line);
        let written = serde_json::to_writer(&mut self.text, &line).map_err(io::Error::from);
        written.and_then(|()| self.text.write_all(b"\n")).map_err(BackupError::Write)
    }

    /// A backup that lacks a style is finished all the same, and then reported.
    pub fn finish(mut self) -> Result<Inventory, BackupError> {
        self.add(BackupLine::End(self.written))?;
        let gzip = self.text.into_inner().map_err(io::IntoInnerError::into_error);
        gzip.and_then(|gzip| gzip.finish()?.flush()).map_err(BackupError::Write)?;
        if self.lacking.is_empty() {
            Ok(self.written.into())
        } else {
            Err(BackupError::Lacking(self.lacking))
        }
    }
}

pub(crate) fn write(
    snapshot: Snapshot,
    store: &Store,
    file: impl Write,
) -> Result<Inventory, BackupError> {
    let Snapshot { jobs, styles, archives, stars, .. } = snapshot;
    let mut lines = Lines::start(file, &jobs, &styles, &store.blobs, stars)?;
    for size in &archives {
        store.read_entries(size, |job, entry| lines.add_entry(&size.name, job, entry))?;
    }
    lines.finish()
}
