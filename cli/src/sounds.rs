//! Picks sounds from an archive, hears them out, and writes them as files.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use tunefinch_evolve::novelty::{Profile, Sound, most_varied};
use tunefinch_evolve::{JobId, Name, Work};
use tunefinch_proto::{Content, JobReport, Kind};
use tunefinch_sound::analysis::Analyser;
use tunefinch_sound::audio::{Encoding, Steadiness, Take, samples_in, wav_bytes};
use tunefinch_sound::ctrnn::Voice;

use crate::cluster::Cluster;
use crate::delivery::{contents_of, merged};
use crate::files::Writer;
use crate::output::{counted, tell};
use crate::present::profile_json;

pub const TAKE_SECONDS: f32 = 2.5;
/// Sounds that one thread renders at once: a whole group of SIMD lanes.
const GROUP: usize = 32;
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
    let profile =
        |content| if let Content::Sound(profile, _) = content { Some(profile) } else { None };
    Ok(contents_of(cluster, job, Kind::Sound, found_by)
        .await?
        .into_iter()
        .filter_map(profile)
        .collect())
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

/// Writes the job's count of its own sounds, or if it found too few, of all in its archive.
/// The paper's method hands over whatever it found, steady or not.
pub async fn write_most_varied(
    cluster: &Cluster,
    job: &JobReport,
    folder: &Path,
    writer: Writer,
) -> Result<usize> {
    let Work::Discover(discover) = &job.request.work else { return Ok(0) };
    let (count, is_paper) = (discover.count as usize, discover.method.is_paper());
    let profiles =
        profiles_of(cluster, job, (is_paper || job.found >= discover.count).then_some(job.id))
            .await?;
    let (mut order, mut written) = (most_varied(&profiles), 0);
    while written < count {
        let batch = (count - written)
            .next_multiple_of(GROUP)
            .min(2 * GROUP * rayon::current_num_threads().min(8));
        let batch: Vec<_> = order.by_ref().take(batch).collect();
        if batch.is_empty() {
            tell(format_args!(
                "warning: only {} could be had, not {count}",
                counted(written, if is_paper { "novel sound" } else { "steady sound" })
            ));
            break;
        }
        let mut auditions =
            audition(cluster, &job.request.archive(), batch.iter().map(|&index| &profiles[index]))
                .await?;
        auditions.retain(|audition| is_paper || audition.steadiness.is_some());
        auditions.truncate(count - written);
        auditions.par_iter().try_for_each(|audition| {
            write_sound(&audition.sound, &audition.take, folder, writer)
        })?;
        written += auditions.len();
    }
    Ok(written)
}
