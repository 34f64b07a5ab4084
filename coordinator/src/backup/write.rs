//! Writes a snapshot as a backup.

use std::io::{self, BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use tunefinch_proto::records::{BackupLine, Counts, FORMAT};

use super::{BackupError, Snapshot};
use crate::StoreError;
use crate::store::{Store, StoredEntry};

struct Lines<W: Write> {
    text: BufWriter<GzEncoder<W>>,
    written: Counts,
}

impl<W: Write> Lines<W> {
    fn add(&mut self, line: BackupLine) -> Result<(), BackupError> {
        self.written.add(&line);
        let written = serde_json::to_writer(&mut self.text, &line).map_err(io::Error::from);
        written.and_then(|()| self.text.write_all(b"\n")).map_err(BackupError::Write)
    }

    fn finish(mut self) -> Result<(), BackupError> {
        self.add(BackupLine::End(self.written))?;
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
    let mut lines = Lines { text, written: Counts::default() };
    lines.add(BackupLine::TunefinchBackup { format: FORMAT })?;
    for job in &snapshot.jobs {
        lines.add(BackupLine::Job(Box::new(job.into())))?;
    }
    for (name, hash) in snapshot.styles {
        let file = store.blobs.get(hash).map_err(StoreError::from)?;
        lines.add(BackupLine::Style { name: name.to_string(), hash: hash.to_string(), file })?;
    }
    for size in &snapshot.archives {
        store.read_entries(size, |job, entry| {
            let archive = size.name.as_str().to_owned();
            let starred = snapshot.stars.contains(&entry.id());
            lines.add(match entry {
                StoredEntry::Sound(sound) => {
                    let profile = (&sound.profile).into();
                    let network = (&sound.network).into();
                    BackupLine::Sound { archive, job, starred, profile, network }
                }
                StoredEntry::Tune(tune) => {
                    BackupLine::Tune { archive, job, starred, tune: tune.into() }
                }
            })
        })?;
    }
    lines.finish()
}
