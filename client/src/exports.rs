//! Chooses entries to export, and makes and writes their files.

use std::path::{Path, PathBuf};

use tunefinch_evolve::{Content, Entry, EntryId, Filter, Kind, Name};
use tunefinch_studio::audition::Audition;
use tunefinch_studio::exports::{Format, sound_files};
use tunefinch_studio::{NamedFile, StudioError, house_band};
use tunefinch_tune::midi;

use crate::cluster::Cluster;
use crate::entries::{network_of, tune_of};
use crate::error::{Error, Result};
use crate::files::Writer;
use crate::json::{self, EntryJson};
use crate::sounds::{pick_varied, profiles_in};

/// A whole entry's files, of which the last is the one to open. With no `format`, a sound is a
/// WAV file and a tune is ABC.
pub fn files_of(entry: &Entry, format: Option<Format>) -> Result<Vec<NamedFile>> {
    let (extension, bytes) = match (&entry.content, format) {
        (_, Some(Format::Json)) => ("json", json::file(&EntryJson::of(entry))),
        (Content::Sound(..), _) => {
            return Ok(sound_files(network_of(entry)?, format.unwrap_or(Format::Wav))?);
        }
        (Content::Tune(tune), None | Some(Format::Abc)) => ("abc", tune.numbered(1).into_bytes()),
        (Content::Tune(_), Some(Format::Midi)) => {
            ("mid", midi::write(&tune_of(entry)?).map_err(StudioError::from)?)
        }
        (Content::Tune(_), Some(Format::Wav)) => ("wav", house_band::wav(&tune_of(entry)?)?),
        (Content::Tune(_), Some(Format::Sfz | Format::Wavetable)) => {
            return Err(Error::NotATuneFormat(entry.id()));
        }
    };
    Ok(vec![NamedFile { name: format!("{}.{extension}", entry.id()), bytes }])
}

/// Writes [`files_of`] the entry in `folder`, and returns their paths.
pub fn write(
    entry: &Entry,
    format: Option<Format>,
    folder: &Path,
    writer: Writer,
) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for file in files_of(entry, format)? {
        let path = folder.join(file.name);
        writer.write(&path, &file.bytes)?;
        paths.push(path);
    }
    Ok(paths)
}

/// All the favourites that pass `filter` and can be exported as `format`.
pub async fn favourites(
    cluster: &Cluster,
    archive: &Name,
    filter: Filter,
    format: Option<Format>,
) -> Result<Vec<EntryId>> {
    let kind = match format {
        Some(Format::Sfz | Format::Wavetable) => Some(Kind::Sound),
        Some(Format::Abc | Format::Midi) => Some(Kind::Tune),
        Some(Format::Wav | Format::Json) | None => None,
    };
    let mut filter = Filter { kind, starred: true, ..filter };
    if format == Some(Format::Wavetable) && filter.pitched.is_none() {
        filter.pitched = Some(true);
    }
    let entries = cluster.list(archive, &filter).await?;
    if entries.is_empty() {
        return Err(Error::NoFavourites(archive.clone()));
    }
    Ok(entries.iter().map(Entry::id).collect())
}

/// Up to `count` steady sounds, the most varied of those that pass `filter`.
pub async fn pack(
    cluster: &Cluster,
    archive: &Name,
    filter: Filter,
    format: Option<Format>,
    count: usize,
) -> Result<Vec<EntryId>> {
    // An instrument that is to be played from a keyboard needs a pitch, unless none was wanted.
    let needs_pitch =
        matches!(format, Some(Format::Sfz | Format::Wavetable)) && filter.pitched != Some(false);
    let mut profiles = profiles_in(cluster, archive, filter).await?;
    if needs_pitch {
        profiles.retain(|profile| profile.pitch_hz.is_some());
    }
    if profiles.is_empty() {
        return Err(Error::NoSounds(archive.clone()));
    }
    let mut ids = Vec::new();
    let on_batch = |auditions: Vec<Audition>| {
        ids.extend(auditions.iter().map(|audition| audition.sound.profile.id));
        Ok(())
    };
    pick_varied(cluster, archive, &profiles, count, on_batch).await?;
    Ok(ids)
}
