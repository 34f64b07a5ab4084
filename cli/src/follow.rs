//! Starts jobs and follows them with progress bars. Ctrl-C stops those that the command started.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressStyle};
use tokio::sync::Mutex;
use tokio::time::timeout;
use tunefinch_evolve::jobs::{JobReport, JobRequest, Work};
use tunefinch_evolve::{JobId, JobState};

use crate::cluster::Cluster;
use crate::output::{counted, tell};
use crate::signals::stop_requested;

const REFRESH: Duration = Duration::from_millis(200);
/// Nodes take a moment to report in, which is no reason to say that a job is waiting.
const QUIET_WAIT: Duration = Duration::from_millis(1500);
const BAR_STEPS: u64 = 1000;

/// The jobs that Ctrl-C stops, and the options that would resume the last with its output.
#[derive(Default)]
struct Owned {
    jobs: Vec<JobId>,
    resume_options: String,
}

pub struct Follower<'a> {
    pub cluster: &'a Cluster,
    /// Locked while a job is being started, so that none escapes, and for good after Ctrl-C.
    owned: Arc<Mutex<Owned>>,
}

impl<'a> Follower<'a> {
    pub fn new(cluster: &'a Cluster, resume_options: String) -> Result<Self> {
        let owned = Arc::new(Mutex::new(Owned { jobs: Vec::new(), resume_options }));
        tokio::spawn(stop_on(stop_requested()?, cluster.clone(), owned.clone()));
        Ok(Self { cluster, owned })
    }

    pub async fn check_detach(&self, detach: bool) -> Result<()> {
        let may_go = !detach
            || self.cluster.call(|client| async move { client.status().await }).await?.standing;
        ensure!(
            may_go,
            "--detach needs a standing coordinator: start one with `tunefinch coordinator`"
        );
        Ok(())
    }

    pub async fn submit(&self, request: JobRequest, detach: bool) -> Result<JobReport> {
        self.check_detach(detach).await?;
        let request = &JobRequest { idempotency_key: rand::random(), ..request };
        let mut owned = self.owned.lock().await;
        let job =
            self.cluster.call(|client| async move { client.submit(request.clone()).await }).await?;
        owned.jobs.push(job.id);
        tell(format_args!(
            "Job {}: {}, seed {}",
            job.id,
            job.request.work.name(),
            job.request.seed.unwrap_or_default()
        ));
        Ok(job)
    }

    pub async fn resume(&self, id: JobId) -> Result<JobReport> {
        let mut owned = self.owned.lock().await;
        let job = self.cluster.call(|client| async move { client.resume(id).await }).await?;
        owned.jobs.retain(|&other| other != id);
        owned.jobs.push(id);
        Ok(job)
    }

    pub async fn look(&self, id: JobId, patience: Duration) -> Result<JobReport> {
        let job = self.cluster.call(|client| async move { client.wait(id, patience).await }).await;
        drop(self.owned.lock().await);
        job
    }

    /// The job once it is done.
    pub async fn finish(&self, id: JobId) -> Result<JobReport> {
        let style =
            ProgressStyle::with_template("{prefix:9} {wide_bar} {percent:>3}%  {msg}  {eta} left")?;
        let bar = ProgressBar::new(BAR_STEPS)
            .with_style(style)
            .with_finish(indicatif::ProgressFinish::AndClear);
        let (start, mut last_ran, mut told, mut first_share) =
            (Instant::now(), Instant::now(), None, None);
        loop {
            let job = self.look(id, REFRESH).await?;
            let first_share = first_share.get_or_insert(job.share_done);
            match &job.state {
                JobState::Done => return Ok(job),
                JobState::Failed(reason) => bail!("job {id} failed: {reason}"),
                JobState::Stopped => {
                    bail!("job {id} is stopped; go on with `tunefinch jobs resume {id}`")
                }
                JobState::Interrupted => drop(self.resume(id).await?),
                JobState::Waiting(reason)
                    if last_ran.elapsed() > QUIET_WAIT && told.as_ref() != Some(reason) =>
                {
                    bar.suspend(|| tell(format_args!("Job {id} is {reason}")));
                    told = Some(reason.clone());
                }
                JobState::Waiting(_) => {}
                JobState::Running => last_ran = Instant::now(),
            }
            bar.set_prefix(job.request.work.name());
            let standing = standing_of(&job);
            // Training is long, so its log gets each epoch where there is no bar to show it.
            if bar.is_hidden()
                && job.training.is_some()
                && bar.message() != standing
                && job.share_done > *first_share
            {
                tell(format_args!(
                    "{standing}; {} left",
                    HumanDuration(start.elapsed().mul_f64(
                        (1.0 - job.share_done) / (job.share_done - *first_share).max(1e-3)
                    ))
                ));
            }
            bar.set_message(standing);
            bar.set_position((job.share_done * BAR_STEPS as f64) as u64);
        }
    }
}

fn standing_of(job: &JobReport) -> String {
    let evaluations = HumanCount(job.evaluations);
    match job.request.work {
        Work::Discover(_) => {
            format!("{} in {evaluations} evaluations", counted(job.found, "sound"))
        }
        Work::Compose(_) => format!("{} in {evaluations} evaluations", counted(job.found, "tune")),
        Work::Sample(_) => counted(job.found, "tune"),
        Work::Train(_) => job
            .training
            .as_ref()
            .and_then(|trainee| {
                trainee.epochs.last().map(|epoch| {
                    let held_out = epoch
                        .validation_loss
                        .map_or(String::new(), |loss| format!(", held out {loss:.3}"));
                    format!(
                        "epoch {}, loss {:.3}{held_out}",
                        trainee.epochs.len(),
                        epoch.training_loss
                    )
                })
            })
            .unwrap_or_default(),
    }
}

async fn stop_on(signal: impl Future<Output = ()>, cluster: Cluster, owned: Arc<Mutex<Owned>>) {
    signal.await;
    let mut held = None;
    let stop_jobs = async {
        let owned = held.insert(owned.lock().await);
        for &id in &owned.jobs {
            cluster.call(|client| async move { client.cancel(id).await }).await?;
        }
        if let Some(id) = owned.jobs.last() {
            tell(format_args!(
                "Stopped. What was found is kept; go on with: tunefinch jobs resume {id}{}",
                owned.resume_options
            ));
        }
        cluster.close().await
    };
    match timeout(Duration::from_secs(5), stop_jobs).await {
        Ok(Ok(())) => {}
        Ok(Err(error)) => tell(format_args!("error: {error:#}")),
        Err(_) => tell("error: the coordinator did not answer, so the job may still be running"),
    }
    std::process::exit(130);
}
