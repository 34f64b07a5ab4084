//! Fetches the sounds that a search found, picks among them, and writes them as files.

use std::path::Path;

use rayon::prelude::*;
use tunefinch_evolve::ainet::Steering;
use tunefinch_evolve::jobs::{Discover, JobReport};
use tunefinch_evolve::novelty::{Profile, Sound};
use tunefinch_evolve::{Content, EntryId, Filter, Kind, Name};
use tunefinch_sound::audio::Take;
use tunefinch_studio::audition::{self, Audition};
use tunefinch_studio::formats::mono_wav;
use tunefinch_studio::picking::{BATCH, VariedPicks, sort_by_likeness};

use crate::cluster::Cluster;
use crate::error::Result;
use crate::files::Writer;
use crate::json::{self, SoundFileJson};
use crate::removals::warn_of_changes;
use crate::wording::counted;

/// Which sounds of a job's archive. Neither takes in what other jobs have added since it started.
#[derive(Clone, Copy, Debug)]
pub enum Which {
    Found,
    /// Those that it found, and those that were there before.
    Seen,
}

/// Some of the sounds in a job's archive.
pub async fn profiles_of(cluster: &Cluster, job: &JobReport, which: Which) -> Result<Vec<Profile>> {
    if job.archive_size == 0 {
        return Ok(Vec::new());
    }
    let filter = match which {
        Which::Found => Filter { job: Some(job.id), ..Filter::default() },
        Which::Seen => Filter { seen_by: Some(job.id), ..Filter::default() },
    };
    profiles_in(cluster, &job.request.archive(), filter).await
}

/// The sounds in an archive that pass `filter`.
pub async fn profiles_in(
    cluster: &Cluster,
    archive: &Name,
    filter: Filter,
) -> Result<Vec<Profile>> {
    let entries = cluster.list(archive, &Filter { kind: Some(Kind::Sound), ..filter }).await?;
    let profiles = entries.into_iter().filter_map(|entry| match entry.content {
        Content::Sound(profile, _) => Some(profile),
        Content::Tune(_) => None,
    });
    Ok(profiles.collect())
}

/// Fetches the networks of some sounds, and renders them.
pub async fn audition(cluster: &Cluster, archive: &Name, ids: &[EntryId]) -> Result<Vec<Audition>> {
    let ids: Vec<_> = ids.iter().map(EntryId::to_string).collect();
    let mut sounds = Vec::new();
    for entry in cluster.get(Some(archive), &ids).await? {
        if let Content::Sound(profile, Some(network)) = entry.content {
            sounds.push(Sound { profile, network });
        }
    }
    Ok(audition::audition(&sounds))
}

/// Gives `on_batch` up to `count` of the most varied sounds, and returns how many there were.
pub async fn pick_varied(
    cluster: &Cluster,
    archive: &Name,
    profiles: &[Profile],
    count: usize,
    mut on_batch: impl FnMut(Vec<Audition>) -> Result<()>,
) -> Result<usize> {
    let mut picks = VariedPicks::new(profiles, count);
    while let Some(ids) = picks.next_batch() {
        on_batch(picks.keep(audition(cluster, archive, &ids).await?))?;
    }
    if picks.kept() < count {
        let kept = counted(picks.kept(), "sound");
        cluster.observer().notice(format!("warning: only {kept} could be had, not {count}"));
    }
    Ok(picks.kept())
}

/// Writes `ID.wav` to hear, and `ID.json` to render again.
pub fn write_sound(sound: &Sound, take: &Take, folder: &Path, writer: Writer) -> Result<()> {
    let path = folder.join(sound.profile.id.to_string());
    writer.write(&path.with_extension("wav"), &mono_wav(&take.at_full_level())?)?;
    Ok(writer.write(&path.with_extension("json"), &json::file(&SoundFileJson::of(sound)))?)
}

/// The sound that a match came closest with.
#[derive(Clone, Copy, Debug)]
pub struct Closest {
    pub id: EntryId,
    /// From the recording's timbre.
    pub distance_db: f32,
}

/// What came of collecting a search's sounds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Collected {
    pub written: usize,
    /// Only for a match that found any.
    pub closest: Option<Closest>,
}

/// Writes a finished search's count of sounds to `folder`, if there is one: the closest of a
/// match, and otherwise the most varied.
pub async fn collect(
    cluster: &Cluster,
    job: &JobReport,
    discover: &Discover,
    folder: Option<&Path>,
    writer: Writer,
) -> Result<Collected> {
    if folder.is_some() {
        warn_of_changes(cluster, job);
    }
    let archive = job.request.archive();
    let count = discover.count as usize;
    let write = |auditions: Vec<Audition>, folder| {
        auditions.par_iter().try_for_each(|own| write_sound(&own.sound, &own.take, folder, writer))
    };
    let mut collected = Collected::default();
    if let Steering::Match(target) = &discover.steering {
        // A match adds no sound that is already stored, however close that one is.
        let mut profiles = profiles_of(cluster, job, Which::Seen).await?;
        sort_by_likeness(&mut profiles, target);
        collected.closest = profiles.first().map(|profile| Closest {
            id: profile.id,
            distance_db: target.timbre_distance(&profile.descriptors),
        });
        if let Some(folder) = folder {
            let ids: Vec<_> = profiles.iter().take(count).map(|profile| profile.id).collect();
            for batch in ids.chunks(BATCH) {
                write(audition(cluster, &archive, batch).await?, folder)?;
            }
            collected.written = ids.len();
        }
    } else if let Some(folder) = folder {
        // A free search that found too few is made up from what its archive held before.
        let is_free = !discover.method.is_paper() && discover.steering == Steering::Free;
        let has_too_few = job.found - job.removed < discover.count;
        let which = if is_free && has_too_few { Which::Seen } else { Which::Found };
        let profiles = profiles_of(cluster, job, which).await?;
        let on_batch = |auditions| write(auditions, folder);
        collected.written = pick_varied(cluster, &archive, &profiles, count, on_batch).await?;
    }
    Ok(collected)
}
