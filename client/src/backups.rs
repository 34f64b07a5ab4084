//! Writes, checks and restores backup files, and salvages a damaged home as one.

use std::fs::File;
use std::path::Path;

use tempfile::NamedTempFile;
pub use tunefinch_coordinator::backup::Salvaged;
use tunefinch_coordinator::backup::{self, inspect};
use tunefinch_coordinator::sync_folder;
use tunefinch_evolve::{Inventory, Name, Verdict};
use tunefinch_proto::{ClientError, MAX_BACKUP_BYTES};

use crate::cluster::Cluster;
use crate::error::{Error, Result};
use crate::files::{FileError, Writer, folder_of, is_device, is_taken, staged, unused_path};
use crate::options::ClusterOptions;

/// Reads a whole backup, and says what it holds.
pub fn verify(path: &Path) -> Result<Inventory> {
    inspect(open(path)?).map_err(|cause| Error::in_file(path, cause))
}

/// Reads back all that a home holds, or one archive of it. It never makes a home.
pub async fn verify_home(options: &ClusterOptions, archive: Option<&Name>) -> Result<Verdict> {
    options.check_home_exists()?;
    Cluster::call_once(options, |client| async move { client.verify(archive).await }).await
}

/// Backs up one archive or all of them. The file appears only once it has been read back whole.
pub async fn write(
    options: &ClusterOptions,
    archive: Option<&Name>,
    path: &Path,
    writer: Writer,
) -> Result<Inventory> {
    check_target(path, writer)?;
    options.check_home_exists()?;
    let downloaded = Cluster::call_once(options, |client| async move {
        let mut file = staged(path)?;
        match client.backup(archive, file.as_file_mut()).await {
            Err(ClientError::Refused(fault)) => Ok((file, Some(fault))),
            written => written.map(|()| (file, None)),
        }
    });
    match downloaded.await {
        Ok((file, None)) => keep(file, path, writer),
        Ok((file, Some(fault))) => Err(keep_partial(file, fault, path)),
        Err(cause) => Err(cause),
    }
    .map_err(|cause| Error::BackingUp { path: path.to_owned(), cause: Box::new(cause) })
}

/// Writes all that can still be read of a home's store as a backup, and changes nothing there.
pub fn salvage(options: &ClusterOptions, path: &Path) -> Result<Salvaged> {
    // The file that is there may be the only copy of what the home has lost.
    if is_taken(path) {
        return Err(Error::SalvageOverFile(path.to_owned()));
    }
    let writer = Writer { overwrite: false };
    check_target(path, writer)?;
    if options.coordinator.is_some() {
        return Err(Error::SalvageOfCoordinator);
    }
    options.check_home_exists()?;
    let mut file = staged(path)?;
    let salvaged = backup::salvage(&options.home()?, file.as_file_mut())?;
    if salvaged.held == Inventory::default() {
        return Err(Error::NothingToSalvage);
    }
    Ok(Salvaged { held: keep(file, path, writer)?, ..salvaged })
}

fn check_target(path: &Path, writer: Writer) -> Result<()> {
    writer.check_file(path)?;
    if is_device(path) { Err(Error::BackupToDevice) } else { Ok(()) }
}

fn keep(file: NamedTempFile, path: &Path, writer: Writer) -> Result<Inventory> {
    file.as_file().sync_all()?;
    let held = inspect(open(file.path())?)?;
    if held == Inventory::default() && verify(path).is_ok_and(|old| old != held) {
        return Err(Error::EmptyBackup);
    }
    writer.put_in_place(file, path)?;
    sync_folder(folder_of(path))?;
    Ok(held)
}

/// A backup that is whole but for some styles is worth keeping, though not in place of an earlier
/// one, which may have them.
fn keep_partial(file: NamedTempFile, fault: String, path: &Path) -> Error {
    let path = if is_taken(path) {
        unused_path(&format!("{}.partial", path.display()), "")
    } else {
        path.to_owned()
    };
    match keep(file, &path, Writer::default()) {
        Ok(held) => Error::PartialBackup { fault, held, path },
        Err(_) => ClientError::Refused(fault).into(),
    }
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
