//! Picks sounds from an archive, hears them out, and writes them as files.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use tunefinch_evolve::ainet::{Steering, mismatch};
use tunefinch_evolve::jobs::{Discover, JobReport};
use tunefinch_evolve::novelty::{Method, Picker, Profile, Sound};
use tunefinch_evolve::{Content, Filter, JobId, Kind, Name};
use tunefinch_sound::analysis::Analyser;
use tunefinch_sound::audio::{Encoding, Steadiness, TAKE_SECONDS, Take, samples_in, wav_bytes};
use tunefinch_sound::ctrnn::Voice;

use crate::cluster::Cluster;
use crate::files::Writer;
use crate::output::{counted, tell};
use crate::present::merged;
use crate::present::profile_json;

/// Sounds that one thread renders at once: a whole group of SIMD lanes.
const GROUP: usize = 32;
/// Sounds picked before any is heard. It must not follow the threads, since the picks would.
const BATCH: usize = 4 * GROUP;
/// In dB. A sound that moves further from how it was analysed has turned into another.
const MAX_TIMBRE_DRIFT: f32 = 6.0;

/// A sound, rendered for longer than the search listened to it.
pub struct Audition {
    pub sound: Sound,
    pub take: Take,
    /// `None` if it dies away or turns into something else.
    pub steadiness: Option<Steadiness>,
}

pub async fn profiles_of(
    cluster: &Cluster,
    job: &JobReport,
    found_by: Option<JobId>,
) -> Result<Vec<Profile>> {
    if job.archive_size == 0 {
        return Ok(Vec::new());
    }
    profiles_in(
        cluster,
        &job.request.archive(),
        &Filter { kind: Some(Kind::Sound), job: found_by, ..Filter::default() },
    )
    .await
}

pub async fn profiles_in(
    cluster: &Cluster,
    archive: &Name,
    filter: &Filter,
) -> Result<Vec<Profile>> {
    let entries = cluster.list(archive, filter).await?;
    let profile =
        |content| if let Content::Sound(profile, _) = content { Some(profile) } else { None };
    Ok(entries.into_iter().filter_map(|entry| profile(entry.content)).collect())
}

pub async fn audition(
    cluster: &Cluster,
    archive: &Name,
    profiles: impl Iterator<Item = &Profile>,
) -> Result<Vec<Audition>> {
    let ids: &Vec<_> = &profiles.map(|profile| profile.id.to_string()).collect();
    let entries =
        cluster.call(|client| async move { client.get(Some(archive), ids).await }).await?;
    let whole = |content| {
        if let Content::Sound(profile, Some(network)) = content {
            Some(Sound { profile, network })
        } else {
            None
        }
    };
    let sounds: Vec<Sound> = entries.into_iter().filter_map(|entry| whole(entry.content)).collect();
    let hear_group = |sounds: &[Sound]| {
        let takes = Take::record(
            sounds.iter().map(|sound| Voice::standard(&sound.network)).collect(),
            samples_in(TAKE_SECONDS),
        );
        let mut analyser = Analyser::default();
        let hear = |(sound, take): (&Sound, Take)| {
            let steadiness = take
                .steadiness(&mut analyser)
                .filter(|steadiness| steadiness.timbre_drift <= MAX_TIMBRE_DRIFT);
            Audition { sound: sound.clone(), take, steadiness }
        };
        sounds.iter().zip(takes).map(hear).collect::<Vec<_>>()
    };
    Ok(sounds.par_chunks(GROUP).flat_map_iter(hear_group).collect())
}

/// `ID.wav` to hear, and `ID.json` for `render`.
pub fn write_sound(sound: &Sound, take: &Take, folder: &Path, writer: Writer) -> Result<()> {
    let path = folder.join(sound.profile.id.to_string());
    let json = merged(profile_json(&sound.profile), sound.network.to_json());
    writer.write(
        &path.with_extension("wav"),
        &wav_bytes(&take.at_full_level(), 1, Encoding::Pcm16)?,
    )?;
    writer.write(&path.with_extension("json"), format!("{json}\n").as_bytes())
}

/// Hears out the most varied of some sounds.
pub struct Varied<'a> {
    cluster: &'a Cluster,
    archive: &'a Name,
    profiles: &'a [Profile],
}

impl<'a> Varied<'a> {
    pub fn new(cluster: &'a Cluster, archive: &'a Name, profiles: &'a [Profile]) -> Self {
        Self { cluster, archive, profiles }
    }

    /// Gives `take` up to `count`, a batch at a time, and returns how many. Only what the default
    /// method found must be steady: the paper asks no such thing, and motion is the others' aim.
    pub async fn hand_over(
        self,
        count: usize,
        mut take: impl FnMut(Vec<Audition>) -> Result<()>,
    ) -> Result<usize> {
        let (mut picker, mut taken) = (Picker::new(self.profiles), 0);
        while taken < count {
            let batch = picker.propose((count - taken).next_multiple_of(GROUP).min(BATCH));
            if batch.is_empty() {
                tell(format_args!(
                    "warning: only {} could be had, not {count}",
                    counted(taken, "sound")
                ));
                break;
            }
            let mut auditions = audition(
                self.cluster,
                self.archive,
                batch.iter().map(|&index| &self.profiles[index]),
            )
            .await?;
            auditions.retain(|audition| {
                audition.steadiness.is_some()
                    || audition.sound.profile.kind() != Method::Improved.kind()
            });
            auditions.truncate(count - taken);
            for Audition { sound, steadiness, .. } in &auditions {
                // It counts as what it settles into.
                let descriptors =
                    steadiness.map_or(sound.profile.descriptors, |steady| steady.descriptors);
                picker.keep(&Profile { descriptors, ..sound.profile.clone() });
            }
            taken += auditions.len();
            take(auditions)?;
        }
        Ok(taken)
    }
}

/// The job's own sounds; or if a free search found too few, all in its archive. Those of a match
/// come closest first.
pub async fn offered(
    cluster: &Cluster,
    job: &JobReport,
    discover: &Discover,
) -> Result<Vec<Profile>> {
    let keeps_to_own = discover.method.is_paper()
        || discover.steering != Steering::Free
        || job.found >= discover.count;
    let mut profiles = profiles_of(cluster, job, keeps_to_own.then_some(job.id)).await?;
    if let Steering::Match(target) = &discover.steering {
        profiles.sort_by(|a, b| {
            mismatch(target, &a.descriptors).total_cmp(&mismatch(target, &b.descriptors))
        });
    }
    Ok(profiles)
}

/// Writes the search's count of those [`offered`]: the closest of a match, and otherwise the most varied.
pub async fn write_best(
    cluster: &Cluster,
    archive: &Name,
    discover: &Discover,
    profiles: &[Profile],
    folder: &Path,
    writer: Writer,
) -> Result<usize> {
    let count = discover.count as usize;
    let write = |auditions: Vec<Audition>| {
        auditions
            .par_iter()
            .try_for_each(|audition| write_sound(&audition.sound, &audition.take, folder, writer))
    };
    if !matches!(discover.steering, Steering::Match(_)) {
        return Varied::new(cluster, archive, profiles).hand_over(count, write).await;
    }
    let closest = &profiles[..count.min(profiles.len())];
    for batch in closest.chunks(BATCH) {
        write(audition(cluster, archive, batch.iter()).await?)?;
    }
    Ok(closest.len())
}
