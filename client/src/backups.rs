//! Writes, checks and restores backup files.

use std::fs::File;
use std::path::Path;

use tunefinch_coordinator::backup::inspect;
use tunefinch_coordinator::sync_folder;
use tunefinch_evolve::{Inventory, Name};
use tunefinch_proto::MAX_BACKUP_BYTES;

use crate::cluster::Cluster;
use crate::error::{Error, Result};
use crate::files::{FileError, Writer, folder_of, is_device, staged};
use crate::options::ClusterOptions;

/// Reads a whole backup, and says what it holds.
pub fn verify(path: &Path) -> Result<Inventory> {
    inspect(open(path)?).map_err(|cause| Error::in_file(path, cause))
}

/// Backs up one archive or all of them. The file appears only once it has been read back whole.
pub async fn write(
    options: &ClusterOptions,
    archive: Option<&Name>,
    path: &Path,
    writer: Writer,
) -> Result<Inventory> {
    writer.check_file(path)?;
    if is_device(path) {
        return Err(Error::BackupToDevice);
    }
    let written = download(options, archive, path, writer).await;
    written.map_err(|cause| Error::BackingUp { path: path.to_owned(), cause: Box::new(cause) })
}

async fn download(
    options: &ClusterOptions,
    archive: Option<&Name>,
    path: &Path,
    writer: Writer,
) -> Result<Inventory> {
    let file = Cluster::call_once(options, |client| async move {
        let mut file = staged(path)?;
        client.backup(archive, file.as_file_mut()).await?;
        Ok(file)
    })
    .await?;
    file.as_file().sync_all()?;
    let held = inspect(open(file.path())?)?;
    writer.put_in_place(file, path)?;
    sync_folder(folder_of(path))?;
    Ok(held)
}

/// Adds what a backup holds and the cluster lacks, and says what that was.
pub async fn restore(
    options: &ClusterOptions,
    archive: Option<&Name>,
    path: &Path,
    replace_styles: bool,
) -> Result<Inventory> {
    // A file that cannot be read should fail before a home is made for it.
    open(path)?;
    let added = Cluster::call_once(options, |client| async move {
        client.restore(archive, replace_styles, File::open(path)?).await
    });
    added.await.map_err(|cause| Error::Restoring { path: path.to_owned(), cause: Box::new(cause) })
}

fn open(path: &Path) -> Result<File, FileError> {
    let file = File::open(path).map_err(FileError::reading(path))?;
    let metadata = file.metadata().map_err(FileError::reading(path))?;
    if !metadata.is_file() {
        return Err(FileError::NotAFile(path.to_owned()));
    }
    if metadata.len() > MAX_BACKUP_BYTES {
        return Err(FileError::TooLarge { path: path.to_owned(), limit_bytes: MAX_BACKUP_BYTES });
    }
    Ok(file)
}
