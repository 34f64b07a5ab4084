//! Takes a job from its request to its results: the same steps whether it is new or resumed.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;
use tunefinch_evolve::ainet::Steering;
use tunefinch_evolve::jobs::{Compose, Discover, JobReport, JobRequest, Sample, Work};
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::{Content, Filter, Kind, Name};

use crate::cluster::Cluster;
use crate::files::{Writer, unused_path};
use crate::follow::Follower;
use crate::options::Globals;
use crate::output::{Output, counted, tell};
use crate::present::{decimal, job_json, merged};
use crate::{album, plot, sounds};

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
            (Some(out), _) => self.writer.check_file(out),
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
        let folder = destination.out.clone().unwrap_or_else(|| unused_path("album", ""));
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
        Work::Discover(discover) => {
            deliver_sounds(cluster, &job, discover, destination, &mut output).await?
        }
        Work::Compose(_) | Work::Sample(_) => {
            deliver_tunes(cluster, &job, destination, &mut output).await?
        }
        Work::Train(train) => deliver_style(&job, &train.name, destination, &mut output)?,
    }
    output.finish()
}

/// The style is already stored, so a plot that was not asked for by name may fail without harm.
fn deliver_style(
    job: &JobReport,
    name: &Name,
    destination: &Destination,
    output: &mut Output,
) -> Result<()> {
    let trainee = job.training.clone().unwrap_or_default();
    let path =
        destination.out.clone().unwrap_or_else(|| unused_path(&format!("{name}-loss"), ".svg"));
    let plot =
        match destination.writer.write(&path, plot::losses(name, &trainee.epochs)?.as_bytes()) {
            Err(error) if destination.out.is_none() => {
                tell(format_args!("warning: {error:#}"));
                None
            }
            written => written.map(|()| Some(path.to_string_lossy()))?,
        };
    let mut text = format!("Learned style '{name}' from {}.", counted(trainee.tunes_used, "tune"));
    text.extend(trainee.validation_loss().zip(trainee.best_epoch()).map(|(loss, index)| {
        format!(" Kept epoch {}, with a held-out loss of {loss:.3} nats a character.", index + 1)
    }));
    text.extend(plot.as_ref().map(|path| format!("\nThe losses are plotted in {path}.")));
    output.emit(
        || merged(job_json(job), json!({"plot": plot})),
        || format!("{text}\nUse it with: tunefinch compose --style {name}"),
    )
}

async fn deliver_sounds(
    cluster: &Cluster,
    job: &JobReport,
    discover: &Discover,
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
    let is_needed = destination.out.is_some() || matches!(discover.steering, Steering::Match(_));
    let profiles =
        if is_needed { sounds::offered(cluster, job, discover).await? } else { Vec::new() };
    if let Some(folder) = &destination.out {
        let written = sounds::write_best(
            cluster,
            &job.request.archive(),
            discover,
            &profiles,
            folder,
            destination.writer,
        )
        .await?;
        text += &format!("Wrote {} to {}.\n", counted(written, "sound"), folder.display());
        extra = json!({"written": written, "out": folder.to_string_lossy()});
    }
    if let Steering::Match(target) = &discover.steering
        && let Some(closest) = profiles.first()
    {
        let distance = target.timbre_distance(&closest.descriptors);
        text += &format!(
            "The closest is {}, {distance:.1} dB from the recording's timbre.\n",
            closest.id
        );
        extra = merged(
            extra,
            json!({"closest": closest.id.to_string(), "mfcc_distance": decimal(distance)}),
        );
    }
    output.emit(|| merged(job_json(job), extra), || format!("{text}Digest {}", job.digest))
}

async fn deliver_tunes(
    cluster: &Cluster,
    job: &JobReport,
    destination: &Destination,
    output: &mut Output,
) -> Result<()> {
    let tunes = tunes_of(cluster, job).await?;
    let book = tunes
        .iter()
        .zip(1..)
        .map(|(tune, number)| tune.numbered(number))
        .collect::<Vec<_>>()
        .join("\n");
    let mut text = match (&job.request.work, &job.sampled) {
        (Work::Sample(_), Some(sampled)) => format!(
            "Sampled {} in {} on {}",
            counted(job.found, "tune"),
            counted(sampled.characters, "character"),
            sampled.backend
        ),
        _ => format!(
            "Composed {} in {}",
            counted(job.found, "tune"),
            counted(job.evaluations, "evaluation")
        ),
    };
    let summary = |tune: &ComposedTune| json!({"id": tune.id.to_string(), "title": tune.title, "copied_run": tune.copied_run});
    let mut extra = json!({"tunes": tunes.iter().map(summary).collect::<Vec<_>>()});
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
pub async fn tunes_of(cluster: &Cluster, job: &JobReport) -> Result<Vec<ComposedTune>> {
    if let Work::Compose(Compose { count, style, .. }) | Work::Sample(Sample { count, style, .. }) =
        &job.request.work
    {
        let why = format!("style '{}' gave no more that were new, original and as asked", style);
        ensure!(job.found > 0, "the request cannot be met: {}", why.replace("no more", "no tunes"));
        if job.found < *count {
            tell(format_args!("warning: only {} of {}: {why}", job.found, counted(*count, "tune")));
        }
    }
    tunes_found_by(cluster, job).await
}

pub async fn tunes_found_by(cluster: &Cluster, job: &JobReport) -> Result<Vec<ComposedTune>> {
    if job.found == 0 {
        return Ok(Vec::new());
    }
    let filter = Filter { kind: Some(Kind::Tune), job: Some(job.id), ..Filter::default() };
    let entries = cluster.list(&job.request.archive(), &filter).await?;
    let tune = |content| if let Content::Tune(tune) = content { Some(tune) } else { None };
    Ok(entries.into_iter().filter_map(|entry| tune(entry.content)).collect())
}
