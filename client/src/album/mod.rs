//! Makes an album: composed tunes played on discovered sounds, with a page to hear them on.

mod folder;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tunefinch_evolve::JobId;
use tunefinch_evolve::jobs::{Album, JobReport};
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_studio::StudioError;
use tunefinch_studio::album::{Track, page, sounds_of, tracks};
use tunefinch_studio::band::TRACKS_AT_ONCE;
use tunefinch_studio::casting::{Cast, Casting};
use tunefinch_tune::{Tune, abc, midi};

pub use self::folder::check_folder;
use self::folder::{BOOK, PAGE, StagedAlbum};
use crate::cluster::Cluster;
use crate::error::Result;
use crate::events::{Event, Observer};
use crate::files::Writer;
use crate::removals::warn_of_changes;
use crate::sounds::Which;
use crate::tracker::JobTracker;
use crate::{sounds, styles, tunes};

/// The two jobs of an album.
#[derive(Clone, Debug)]
pub struct AlbumJobs {
    pub sounds: JobReport,
    pub tunes: JobReport,
}

/// An album that has been written.
#[derive(Clone, Debug)]
pub struct WrittenAlbum {
    pub jobs: AlbumJobs,
    pub tracks: usize,
    pub folder: PathBuf,
}

/// Runs both of an album's jobs, and writes it to `folder`, with `index.html` to open.
pub async fn make(
    tracker: &JobTracker,
    album: &Album,
    folder: &Path,
    writer: Writer,
) -> Result<WrittenAlbum> {
    check_folder(folder, writer)?;
    let started = submit(tracker, album).await?;
    let jobs = finish(tracker, started.sounds.id, started.tunes.id).await?;
    write(tracker.cluster(), jobs, Some(folder), writer).await
}

/// Starts the job for the sounds and the job for the tunes.
pub async fn submit(tracker: &JobTracker, album: &Album) -> Result<AlbumJobs> {
    // Whatever would refuse the second job must be found out before the first starts.
    album.check()?;
    styles::named(tracker.cluster(), &album.style).await?;
    let sounds = tracker.submit(album.sounds()).await?;
    let tunes = tracker.submit(album.tunes(&sounds)).await?;
    Ok(AlbumJobs { sounds, tunes })
}

/// Waits for both jobs.
pub async fn finish(tracker: &JobTracker, sound_job: JobId, tune_job: JobId) -> Result<AlbumJobs> {
    let sounds = tracker.finish_for(sound_job, tune_job).await?;
    let tunes = tracker.finish(tune_job).await?;
    Ok(AlbumJobs { sounds, tunes })
}

/// Plays the tunes of one finished job on the sounds of the other, and writes all the files or
/// none. With no `folder`, they go in `album`, or in `album-2` and so on if that is taken.
pub async fn write(
    cluster: &Cluster,
    jobs: AlbumJobs,
    folder: Option<&Path>,
    writer: Writer,
) -> Result<WrittenAlbum> {
    let composed = tunes::collect(cluster, &jobs.tunes).await?;
    let tunes: Vec<Tune> = composed.iter().map(ComposedTune::read).collect::<Result<_, _>>()?;
    let cast = cast(cluster, &jobs.sounds, tunes.len()).await?;
    let tracks = tracks(&tunes, &cast);
    let staged = StagedAlbum::new(folder)?;
    let folder = staged.path();
    write_tracks(&tracks, folder, writer, cluster.observer())?;
    sounds_of(&tracks).par_iter().try_for_each(|cast| {
        sounds::write_sound(&cast.sound, &cast.take, &folder.join("sounds"), writer)
    })?;
    writer.write(&folder.join(BOOK), abc::write_book(&tunes).as_bytes())?;
    let seed = jobs.tunes.request.seed.unwrap_or_default();
    writer.write(&folder.join(PAGE), page(&tracks, seed).as_bytes())?;
    let folder = staged.put_in_place(writer)?;
    Ok(WrittenAlbum { jobs, tracks: tracks.len(), folder })
}

/// The job's own sounds come first, and then those that its archive held before.
async fn cast(cluster: &Cluster, job: &JobReport, tracks: usize) -> Result<Cast> {
    warn_of_changes(cluster, job);
    let archive = job.request.archive();
    let mut casting = Casting::new(tracks);
    for which in [Which::Found, Which::Seen] {
        if casting.is_full() {
            break;
        }
        let profiles = sounds::profiles_of(cluster, job, which).await?;
        for quota in casting.quotas() {
            let mut search = casting.search(quota, &profiles);
            while let Some(ids) = search.next_batch() {
                search.keep(sounds::audition(cluster, &archive, &ids).await?);
            }
        }
    }
    Ok(casting.finish()?)
}

fn write_tracks(
    tracks: &[Track<'_>],
    folder: &Path,
    writer: Writer,
    observer: &Observer,
) -> Result<()> {
    let write = |track: &Track<'_>| {
        writer.write(&folder.join(format!("tracks/{}.wav", track.name)), &track.wav()?)?;
        let midi = midi::write(track.tune).map_err(StudioError::from)?;
        writer.write(&folder.join(format!("midi/{}.mid", track.name)), &midi)?;
        observer.send(Event::TrackMixed);
        Ok(())
    };
    observer.send(Event::MixStarted { tracks: tracks.len() });
    let written = tracks.par_iter().by_uniform_blocks(TRACKS_AT_ONCE).try_for_each(write);
    observer.send(Event::StageEnded);
    written
}
