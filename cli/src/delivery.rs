//! Takes a job from its request to its results: the same steps whether it is new or resumed.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::{JobId, Work};
use tunefinch_proto::{Content, Filter, JobReport, JobRequest, Kind};
use tunefinch_tune::{Tune, abc};

use crate::cluster::Cluster;
use crate::files::{Writer, unused_path};
use crate::follow::Follower;
use crate::options::Globals;
use crate::output::{Output, counted, tell};
use crate::present::job_json;
use crate::{album, sounds};

/// Where a job's files go, if anywhere.
pub struct Destination {
    pub out: Option<PathBuf>,
    pub writer: Writer,
}

impl Destination {
    /// Fails before the job runs if its files could not be written.
    pub fn check(&self, request: &JobRequest) -> Result<()> {
        match (&self.out, &request.work) {
            (Some(out), _) if request.album_sounds.is_some() => {
                album::check_folder(out, self.writer)
            }
            (None, _) if request.album_sounds.is_some() => self.writer.check_folder(Path::new(".")),
            (Some(out), Work::Discover(_)) => self.writer.check_folder(out),
            (Some(out), Work::Compose(_)) => self.writer.check_file(out),
            (Some(_), Work::Train(_)) => {
                bail!("a training job writes no files, so it takes no --out")
            }
            (None, _) => Ok(()),
        }
    }

    /// As options for `jobs wait` or `jobs resume`, quoted for a shell.
    pub fn as_options(&self) -> String {
        let Some(out) = self.out.as_ref().map(|out| out.to_string_lossy()) else {
            return String::new();
        };
        let is_plain = out.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
        let out =
            if is_plain { out.into_owned() } else { format!("'{}'", out.replace('\'', r"'\''")) };
        format!(" --out={out}{}", if self.writer.is_forced() { " --force" } else { "" })
    }
}

/// Submits one job, and delivers its results unless it is detached.
pub async fn run_job(
    globals: &Globals,
    request: JobRequest,
    detach: bool,
    destination: Destination,
) -> Result<()> {
    destination.check(&request)?;
    Cluster::with(globals, async |cluster| {
        let follower = Follower::new(cluster, destination.as_options())?;
        let job = follower.submit(request, detach).await?;
        conclude(globals, &follower, &job, detach, &destination).await
    })
    .await
}

/// Waits for `job`, writes its files and prints its result; if detached, only says how to.
pub async fn conclude(
    globals: &Globals,
    follower: &Follower<'_>,
    job: &JobReport,
    detach: bool,
    destination: &Destination,
) -> Result<()> {
    let mut output = globals.output();
    if detach {
        output.emit(
            || job_json(job),
            || {
                format!(
                    "Collect it with: tunefinch jobs wait {}{}",
                    job.id,
                    destination.as_options()
                )
            },
        )?;
        return output.finish();
    }
    let cluster = follower.cluster;
    if let Some(sound_job) = job.request.album_sounds {
        let (sound_job, job) = (follower.finish(sound_job).await?, follower.finish(job.id).await?);
        let folder = destination.out.clone().unwrap_or_else(|| unused_path("album"));
        let tracks = album::make(cluster, &sound_job, &job, &folder, destination.writer).await?;
        let extra = json!({"sound_job": sound_job.id, "sound_digest": sound_job.digest.to_string(), "tracks": tracks, "out": folder.to_string_lossy()});
        let text = format!(
            "Wrote {}. Open {} to listen.",
            counted(tracks, "track"),
            folder.join("index.html").display()
        );
        output.emit(|| merged(job_json(&job), extra), || text)?;
        return output.finish();
    }
    let job = follower.finish(job.id).await?;
    match &job.request.work {
        Work::Discover(_) => deliver_sounds(cluster, &job, destination, &mut output).await?,
        Work::Compose(_) => deliver_tunes(cluster, &job, destination, &mut output).await?,
        Work::Train(train) => {
            let tunes =
                counted(job.trained.as_ref().map_or(0, |trained| trained.tunes_used), "tune");
            output.emit(|| job_json(&job), || format!("Learned style '{0}' from {tunes}. Use it with: tunefinch compose --style {0}", train.name))?;
        }
    }
    output.finish()
}

pub fn merged(mut object: Value, extra: Value) -> Value {
    if let (Some(object), Value::Object(extra)) = (object.as_object_mut(), extra) {
        object.extend(extra);
    }
    object
}

async fn deliver_sounds(
    cluster: &Cluster,
    job: &JobReport,
    destination: &Destination,
    output: &mut Output,
) -> Result<()> {
    let (found, spent) = (counted(job.found, "sound"), counted(job.evaluations, "evaluation"));
    let mut text = format!(
        "Found {found} in {spent}; archive '{}' holds {}.\n",
        job.request.archive(),
        counted(job.archive_size, "sound")
    );
    let mut extra = json!({});
    if let Some(folder) = &destination.out {
        let written = sounds::write_most_varied(cluster, job, folder, destination.writer).await?;
        text += &format!("Wrote {} to {}.\n", counted(written, "sound"), folder.display());
        extra = json!({"written": written, "out": folder.to_string_lossy()});
    }
    output.emit(|| merged(job_json(job), extra), || format!("{text}Digest {}", job.digest))
}

async fn deliver_tunes(
    cluster: &Cluster,
    job: &JobReport,
    destination: &Destination,
    output: &mut Output,
) -> Result<()> {
    let (stored, tunes): (Vec<_>, Vec<_>) = tunes_of(cluster, job).await?.into_iter().unzip();
    let book = abc::write_book(&tunes);
    let mut text = format!(
        "Composed {} in {}",
        counted(job.found, "tune"),
        counted(job.evaluations, "evaluation")
    );
    let mut extra =
        json!({"tunes": stored.iter().map(|tune| tune.id.to_string()).collect::<Vec<_>>()});
    if let Some(path) = &destination.out {
        destination.writer.write(path, book.as_bytes())?;
        text += &format!(", and wrote them to {}", path.display());
        extra["out"] = path.to_string_lossy().into();
    } else if output.is_json() {
        extra["abc"] = book.into();
    } else {
        // Standard output is then a tunebook and nothing else.
        tell(format_args!("{text}. Digest {}", job.digest));
        return output.text(book.trim_end());
    }
    output.emit(|| merged(job_json(job), extra), || format!("{text}.\nDigest {}", job.digest))
}

/// Fails if the job found none, and warns if it found too few.
pub async fn tunes_of(cluster: &Cluster, job: &JobReport) -> Result<Vec<(ComposedTune, Tune)>> {
    if let Work::Compose(compose) = &job.request.work {
        ensure!(
            job.found > 0,
            "no new tune met the targets of style '{}' in {}",
            compose.style.name,
            counted(job.evaluations, "evaluation")
        );
        if job.found < compose.count {
            tell(format_args!(
                "warning: only {} of {} met the style's targets before the search ran dry",
                job.found,
                counted(compose.count, "tune")
            ));
        }
    }
    let mut tunes = Vec::new();
    for content in contents_of(cluster, job, Kind::Tune, Some(job.id)).await? {
        if let Content::Tune(stored) = content {
            let tune = abc::read_tune(&stored.abc)?;
            tunes.push((stored, tune));
        }
    }
    Ok(tunes)
}

/// The entries of a kind in `job`'s archive: all of them, or those found by one job.
pub async fn contents_of(
    cluster: &Cluster,
    job: &JobReport,
    kind: Kind,
    found_by: Option<JobId>,
) -> Result<Vec<Content>> {
    if job.archive_size == 0 {
        return Ok(Vec::new());
    }
    let (archive, filter) =
        (&job.request.archive(), &Filter { kind: Some(kind), job: found_by, ..Filter::default() });
    let entries = cluster
        .call(|client| async move { client.list(archive, filter, usize::MAX).await })
        .await?;
    Ok(entries.into_iter().map(|entry| entry.content).collect())
}
