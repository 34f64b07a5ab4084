//! Takes a job from its request to its printed result, by the same steps if it is resumed.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::Serialize;
use tunefinch_client::files::{Writer, unused_path};
use tunefinch_client::json::{Decimal, JobJson};
use tunefinch_client::{Cluster, Error, JobTracker, album, counted, plot, sounds, tunes};
use tunefinch_evolve::jobs::{Discover, JobReport, JobRequest, Work};
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::{ContentHash, EntryId, JobId, Name};

use crate::options::{ForceOption, Globals, as_option, options_for};
use crate::output::{Output, notice};
use crate::signals::interruptible_tracker;

/// What becomes of a job once it is submitted.
pub struct Delivery {
    /// Where its files go, if anywhere.
    out: Option<PathBuf>,
    writer: Writer,
    /// Whether it is left to run, with only a word on how to collect it.
    detach: bool,
}

/// A job, followed by what its kind has to add.
#[derive(Serialize)]
struct ResultJson<T> {
    #[serde(flatten)]
    job: JobJson,
    #[serde(flatten)]
    result: T,
}

#[derive(Serialize)]
struct AlbumJson<'a> {
    sound_job: JobId,
    sound_digest: ContentHash,
    tracks: usize,
    out: Cow<'a, str>,
}

#[derive(Serialize)]
struct PlotJson<'a> {
    plot: Option<Cow<'a, str>>,
}

#[derive(Default, Serialize)]
struct SoundsJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    written: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    out: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    closest: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mfcc_distance: Option<Decimal>,
}

#[derive(Serialize)]
struct TunesJson<'a> {
    tunes: Vec<TuneJson<'a>>,
    #[serde(flatten)]
    book: BookJson<'a>,
}

#[derive(Serialize)]
struct TuneJson<'a> {
    id: EntryId,
    title: &'a str,
    copied_run: u32,
    seed_fitness: Option<f32>,
    fitness: Option<f32>,
}

/// Where a tunebook was written, or else its text.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum BookJson<'a> {
    Out(Cow<'a, str>),
    Abc(&'a str),
}

fn print(output: Output, job: &JobReport, result: impl Serialize, text: &str) -> Result<()> {
    output.print(&ResultJson { job: JobJson::of(job), result }, text)
}

impl Delivery {
    pub fn new(out: Option<PathBuf>, force: ForceOption, detach: bool) -> Self {
        Self { out, writer: force.writer(), detach }
    }

    /// Submits one job, and delivers it.
    pub async fn run(&self, globals: &Globals, request: JobRequest) -> Result<()> {
        self.check(&request)?;
        Cluster::with(&globals.cluster(), async |cluster| {
            let tracker = self.tracker(cluster);
            self.deliver(&tracker, &tracker.submit(request).await?, globals.output()).await
        })
        .await
    }

    /// A tracker whose jobs Ctrl-C stops, saying how to resume them with this delivery.
    pub fn tracker(&self, cluster: &Cluster) -> JobTracker {
        interruptible_tracker(cluster, self.as_options(cluster)).detached(self.detach)
    }

    /// Fails before the job runs if its files could not be written.
    pub fn check(&self, request: &JobRequest) -> Result<()> {
        if request.album_sounds.is_some() {
            return self.check_album();
        }
        match (&self.out, &request.work) {
            (Some(out), Work::Discover(_)) => self.writer.check_folder(out)?,
            (Some(out), _) => self.writer.check_file(out)?,
            (None, _) => {}
        }
        Ok(())
    }

    pub fn check_album(&self) -> Result<()> {
        match &self.out {
            Some(out) => album::check_folder(out, self.writer)?,
            None => self.writer.check_folder(Path::new("."))?,
        }
        Ok(())
    }

    /// Waits for `job`, writes its files and prints its result; if detached, only says how to.
    pub async fn deliver(
        &self,
        tracker: &JobTracker,
        job: &JobReport,
        output: Output,
    ) -> Result<()> {
        if self.detach {
            let options = self.as_options(tracker.cluster());
            let text = format!("Collect it with: tunefinch jobs wait {}{options}", job.id);
            return output.print(&JobJson::of(job), text);
        }
        self.collect(tracker, job, output).await.map_err(|error| match error.downcast_ref() {
            Some(Error::JobStopped(_)) => {
                let options = self.as_options(tracker.cluster());
                anyhow!("{error}; go on with: tunefinch jobs resume {}{options}", job.id)
            }
            _ => error,
        })
    }

    async fn collect(&self, tracker: &JobTracker, job: &JobReport, output: Output) -> Result<()> {
        let cluster = tracker.cluster();
        if let Some(sound_job) = job.request.album_sounds {
            let jobs = album::finish(tracker, sound_job, job.id).await?;
            return self.deliver_album(cluster, jobs, output).await;
        }
        let job = tracker.finish(job.id).await?;
        match &job.request.work {
            Work::Discover(discover) => self.deliver_sounds(cluster, &job, discover, output).await,
            Work::Compose(_) | Work::Sample(_) => self.deliver_tunes(cluster, &job, output).await,
            Work::Train(train) => self.deliver_style(cluster, &job, &train.name, output),
        }
    }

    /// As options for `jobs wait` or `jobs resume`, quoted for a shell.
    fn as_options(&self, cluster: &Cluster) -> String {
        let force = if self.out.is_some() && self.writer.overwrite { " --force" } else { "" };
        format!("{}{force}{}", as_option("out", self.out.as_ref()), options_for(cluster.options()))
    }

    async fn deliver_album(
        &self,
        cluster: &Cluster,
        jobs: album::AlbumJobs,
        output: Output,
    ) -> Result<()> {
        let album = album::write(cluster, jobs, self.out.as_deref(), self.writer).await?;
        let folder = &album.folder;
        let json = AlbumJson {
            sound_job: album.jobs.sounds.id,
            sound_digest: album.jobs.sounds.digest,
            tracks: album.tracks,
            out: folder.to_string_lossy(),
        };
        let text = format!(
            "Wrote {}. Open {} to listen.",
            counted(album.tracks, "track"),
            folder.join("index.html").display()
        );
        print(output, &album.jobs.tunes, json, &text)
    }

    fn deliver_style(
        &self,
        cluster: &Cluster,
        job: &JobReport,
        name: &Name,
        output: Output,
    ) -> Result<()> {
        let training = job.training.clone().unwrap_or_default();
        let path = self.out.clone().unwrap_or_else(|| unused_path(&format!("{name}-loss"), ".svg"));
        let svg = plot::losses(name, &training.epochs)?;
        let plot = match self.writer.write(&path, svg.as_bytes()) {
            Ok(()) => Some(path.to_string_lossy()),
            // The style is already stored, so a plot that was not asked for by name may fail.
            Err(error) if self.out.is_none() => {
                notice(format_args!("warning: {error}"));
                None
            }
            Err(error) => return Err(error.into()),
        };
        let tunes = counted(training.tunes_used, "tune");
        let mut text = format!("Learned style '{name}' from {tunes}.");
        if let Some(loss) = training.validation_loss()
            && let Some(index) = training.best_epoch()
        {
            let epoch = index + 1;
            text += &format!(
                " Kept epoch {epoch}, with a held-out loss of {loss:.3} nats a character."
            );
        }
        if let Some(path) = &plot {
            text += &format!("\nThe losses are plotted in {path}.");
        }
        text += &format!("\nUse it with: tunefinch compose --style {name}");
        text += &options_for(cluster.options());
        print(output, job, PlotJson { plot }, &text)
    }

    async fn deliver_sounds(
        &self,
        cluster: &Cluster,
        job: &JobReport,
        discover: &Discover,
        output: Output,
    ) -> Result<()> {
        let folder = self.out.as_deref();
        let collected = sounds::collect(cluster, job, discover, folder, self.writer).await?;
        let mut json = SoundsJson::default();
        let mut text = format!(
            "Found {} in {}; archive '{}' holds {}.\n",
            counted(job.found, "sound"),
            counted(job.evaluations, "evaluation"),
            job.request.archive(),
            counted(job.archive_size, "sound")
        );
        if let Some(folder) = folder {
            let written = counted(collected.written, "sound");
            text += &format!("Wrote {written} to {}.\n", folder.display());
            json.written = Some(collected.written);
            json.out = Some(folder.to_string_lossy());
        }
        if let Some(sounds::Closest { id, distance_db }) = collected.closest {
            text +=
                &format!("The closest is {id}, {distance_db:.1} dB from the recording's timbre.\n");
            json.closest = Some(id);
            json.mfcc_distance = Some(Decimal(distance_db));
        }
        print(output, job, json, &format!("{text}Digest {}", job.digest))
    }

    async fn deliver_tunes(
        &self,
        cluster: &Cluster,
        job: &JobReport,
        mut output: Output,
    ) -> Result<()> {
        let tunes = tunes::collect(cluster, job).await?;
        let abc = tunes::book(&tunes);
        let found = counted(job.found, "tune");
        let mut text = match (&job.request.work, &job.sampled) {
            (Work::Sample(_), Some(sampled)) => {
                let characters = counted(sampled.characters, "character");
                format!("Sampled {found} in {characters} on {}", sampled.backend)
            }
            _ => format!("Composed {found} in {}", counted(job.evaluations, "evaluation")),
        };
        let book = if let Some(path) = &self.out {
            self.writer.write(path, abc.as_bytes())?;
            text += &format!(", and wrote them to {}", path.display());
            BookJson::Out(path.to_string_lossy())
        } else if output.is_json() {
            BookJson::Abc(&abc)
        } else {
            // Standard output is then a tunebook and nothing else.
            notice(format_args!("{text}. Digest {}", job.digest));
            output.line(abc.trim_end())?;
            return output.finish();
        };
        let json = TunesJson { tunes: tunes.iter().map(TuneJson::of).collect(), book };
        print(output, job, json, &format!("{text}.\nDigest {}", job.digest))
    }
}

impl<'a> TuneJson<'a> {
    fn of(tune: &'a ComposedTune) -> Self {
        Self {
            id: tune.id,
            title: &tune.title,
            copied_run: tune.copied_run,
            seed_fitness: tune.fitness.map(|fitness| fitness.seed),
            fitness: tune.fitness.map(|fitness| fitness.own),
        }
    }
}
