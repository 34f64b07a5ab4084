//! Puts an album's files in their folder all at once, and never among another album's.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::files::{FileError, Writer, is_taken, unused_path};
use crate::staging;

pub(super) const PAGE: &str = "index.html";
pub(super) const BOOK: &str = "tunes.abc";
const SUBFOLDERS: [&str; 3] = ["tracks", "midi", "sounds"];

/// Fails now, before the work is done, if an album could not be written in `folder`.
pub fn check_folder(folder: &Path, writer: Writer) -> Result<()> {
    for name in [PAGE, BOOK].into_iter().chain(SUBFOLDERS) {
        let path = folder.join(name);
        if is_taken(&path) && !writer.overwrite {
            return Err(Error::AlbumExists(path));
        }
    }
    Ok(writer.check_folder(folder)?)
}

fn writing(path: &Path) -> impl Fn(io::Error) -> FileError {
    move |cause| FileError::Write { path: path.to_owned(), cause }
}

/// An album that is being written aside, and is removed unless it is put in place.
pub(super) struct StagedAlbum {
    files: TempDir,
    folder: Option<PathBuf>,
}

impl StagedAlbum {
    /// With no `folder`, it will go in `album`, or in `album-2` and so on if that is taken.
    pub fn new(folder: Option<&Path>) -> Result<Self> {
        let parent = folder.unwrap_or(Path::new("."));
        let files = staging::track(|| {
            fs::create_dir_all(parent)?;
            TempDir::new_in(parent)
        });
        Ok(Self { files: files.map_err(writing(parent))?, folder: folder.map(Path::to_owned) })
    }

    pub fn path(&self) -> &Path {
        self.files.path()
    }

    /// Returns its folder.
    pub fn put_in_place(self, writer: Writer) -> Result<PathBuf> {
        staging::uninterrupted(|| {
            let folder = match &self.folder {
                Some(folder) => claim(folder, writer)?,
                None => claim_unused()?,
            };
            self.move_to(&folder).map_err(writing(&folder))?;
            Ok(folder)
        })
    }

    fn move_to(&self, folder: &Path) -> io::Result<()> {
        for name in SUBFOLDERS {
            fs::create_dir_all(folder.join(name))?;
            for file in fs::read_dir(self.path().join(name))? {
                let file = file?;
                fs::rename(file.path(), folder.join(name).join(file.file_name()))?;
            }
        }
        for name in [BOOK, PAGE] {
            fs::rename(self.path().join(name), folder.join(name))?;
        }
        Ok(())
    }
}

/// Only one of two processes can make a folder, and that one has it.
fn claim_unused() -> Result<PathBuf> {
    loop {
        let folder = unused_path("album", "");
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => return Ok(made.map_err(writing(&folder)).map(|()| folder.clone())?),
        }
    }
}

fn claim(folder: &Path, writer: Writer) -> Result<PathBuf> {
    check_folder(folder, writer)?;
    let first = folder.join(SUBFOLDERS[0]);
    if writer.overwrite {
        let old_page = fs::read_to_string(folder.join(PAGE)).unwrap_or_default();
        for file in files_of(&old_page) {
            let _ = fs::remove_file(folder.join(file));
        }
    } else if fs::create_dir(&first).is_err() {
        return Err(Error::AlbumExists(first));
    }
    Ok(folder.to_owned())
}

/// The files that an album's page links to, with each sound's JSON. Any others are the user's.
fn files_of(page: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if !page.contains("<title>tunefinch album") {
        return files;
    }
    for link in page.split("href=\"").skip(1).filter_map(|rest| rest.split('"').next()) {
        let Some((subfolder, name)) = link.split_once('/') else { continue };
        if SUBFOLDERS.contains(&subfolder) && !name.contains(['/', '\\']) {
            files.push(link.into());
            if subfolder == "sounds" {
                files.push(Path::new(link).with_extension("json"));
            }
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_albums_own_links_into_its_own_folders_are_its_files() {
        let links = r#"<a href="tracks/01-a.wav"><a href="sounds/1f.wav"><a href="notes/a.txt">
            <a href="tracks/../../a.wav">"#;
        let files = files_of(&format!("<title>tunefinch album 1</title>{links}"));
        assert_eq!(files, ["tracks/01-a.wav", "sounds/1f.wav", "sounds/1f.json"].map(Path::new));
        assert!(files_of(links).is_empty());
    }
}
