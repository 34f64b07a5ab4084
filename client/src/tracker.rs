//! Starts jobs, waits for them, and remembers them so that they can all be stopped.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, MutexGuard};
use tunefinch_evolve::jobs::{JobReport, JobRequest};
use tunefinch_evolve::{JobId, JobState, Name, Removal};

use crate::cluster::Cluster;
use crate::error::{Error, Result};
use crate::events::Event;
use crate::styles;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// The jobs that a program has submitted or resumed. Clones share them.
#[derive(Clone)]
pub struct JobTracker {
    cluster: Cluster,
    detached: bool,
    /// Locked while a job is being started, so that none escapes [`JobTracker::hold`].
    started: Arc<Mutex<Started>>,
}

#[derive(Default)]
struct Started {
    jobs: Vec<JobId>,
    /// The names of archives and styles that are not to be kept.
    scratch_names: Vec<Name>,
    /// The jobs in those archives.
    scratch_jobs: Vec<JobId>,
}

impl JobTracker {
    /// For jobs that the program will wait for.
    pub fn new(cluster: &Cluster) -> Self {
        Self { cluster: cluster.clone(), detached: false, started: Arc::default() }
    }

    /// Says whether its jobs will be left to go on after the program has ended.
    pub fn detached(self, detached: bool) -> Self {
        Self { detached, ..self }
    }

    /// Where its jobs run.
    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// Fails if its jobs are detached, and the coordinator would not outlive the program.
    pub async fn check_detach(&self) -> Result<()> {
        if self.detached && !self.cluster.status().await?.standing {
            return Err(Error::CannotDetach);
        }
        Ok(())
    }

    /// Returns once the job is stored, not once it is done.
    pub async fn submit(&self, request: JobRequest) -> Result<JobReport> {
        self.check_detach().await?;
        let mut started = self.started.lock().await;
        let job = self.cluster.submit(request).await?;
        if started.scratch_names.contains(&job.request.archive()) {
            started.scratch_jobs.push(job.id);
        } else {
            started.jobs.push(job.id);
        }
        self.cluster.observer().send(Event::Submitted(&job));
        Ok(job)
    }

    /// Goes on with a job, whoever submitted it.
    pub async fn resume(&self, id: JobId) -> Result<JobReport> {
        let mut started = self.started.lock().await;
        let job = self.cluster.resume(id).await?;
        if !started.scratch_jobs.contains(&id) {
            started.jobs.retain(|&other| other != id);
            started.jobs.push(id);
        }
        Ok(job)
    }

    /// How a job stands once it has ended, or `patience` has run out.
    pub async fn report(&self, id: JobId, patience: Duration) -> Result<JobReport> {
        let job = self.cluster.call(|client| async move { client.wait(id, patience).await }).await;
        // Whoever holds the jobs may have stopped this one, and has the first word on that.
        let _turn = self.started.lock().await;
        job
    }

    /// The job once it is done. One that lost its coordinator is resumed.
    pub async fn finish(&self, id: JobId) -> Result<JobReport> {
        self.finish_for(id, id).await
    }

    /// As [`Self::finish`], for a job that another of its group, `wanted`, needs. The group is
    /// resumed in that one's name, so that [`HeldJobs::latest`] is the job whose result is wanted.
    pub(crate) async fn finish_for(&self, id: JobId, wanted: JobId) -> Result<JobReport> {
        self.cluster.observer().send(Event::WaitStarted);
        let job = self.wait_until_done(id, wanted).await;
        self.cluster.observer().send(Event::StageEnded);
        job
    }

    /// Waits for the jobs that joined the group of job `id`, if they would stop with this program.
    /// Resuming that job has resumed them too.
    pub async fn finish_group(&self, id: JobId) -> Result<()> {
        if !self.cluster.is_embedded().await {
            return Ok(());
        }
        let later = self.cluster.call(|client| async move { client.jobs(id, true).await }).await?;
        for job in later.iter().filter(|job| job.request.album_sounds == Some(id)) {
            self.finish(job.id).await?;
        }
        Ok(())
    }

    /// Submits a job, and returns it once it is done.
    pub async fn run(&self, request: JobRequest) -> Result<JobReport> {
        self.finish(self.submit(request).await?.id).await
    }

    /// A new name for an archive and a style that are not to be kept, nor that archive's jobs.
    pub(crate) async fn scratch_name(&self) -> Result<Name> {
        let name: Name = format!("experiment-{:08x}", rand::random::<u32>()).parse()?;
        self.started.lock().await.scratch_names.push(name.clone());
        Ok(name)
    }

    /// Runs `work`, and then removes all that has a scratch name, whether or not it went well.
    pub(crate) async fn then_clean_up<T>(
        &self,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let result = work.await;
        if let Err(error) = self.hold().await.clean_up().await {
            let warning = format!("warning: the experiment's archives remain, since {error}");
            self.cluster.observer().notice(warning);
        }
        result
    }

    /// Keeps jobs from being started or reported on, until the result is dropped.
    pub async fn hold(&self) -> HeldJobs<'_> {
        HeldJobs { cluster: &self.cluster, started: self.started.lock().await }
    }

    async fn wait_until_done(&self, id: JobId, wanted: JobId) -> Result<JobReport> {
        loop {
            let job = self.report(id, PROGRESS_INTERVAL).await?;
            match job.state {
                JobState::Done => return Ok(job),
                JobState::Failed(reason) => return Err(Error::JobFailed { id, reason }),
                JobState::Stopped => return Err(Error::JobStopped(id)),
                JobState::Interrupted => {
                    self.resume(wanted).await?;
                }
                JobState::Waiting(_) | JobState::Running => {}
            }
            self.cluster.observer().send(Event::Progress(&job));
        }
    }
}

/// A tracker's jobs, while no more can be started.
pub struct HeldJobs<'a> {
    cluster: &'a Cluster,
    started: MutexGuard<'a, Started>,
}

impl HeldJobs<'_> {
    /// Stops those that are under way. Their work is kept.
    pub async fn cancel_all(&self) -> Result<()> {
        for &id in &self.started.jobs {
            self.cluster.cancel(id).await?;
        }
        Ok(())
    }

    /// Stops the jobs of an experiment, and removes them with all that they made.
    pub async fn clean_up(&mut self) -> Result<()> {
        let cluster = self.cluster;
        let remove = async |removal: &Removal| {
            cluster.call(|client| async move { client.remove(removal, true).await }).await
        };
        let names = std::mem::take(&mut self.started.scratch_names);
        let jobs = std::mem::take(&mut self.started.scratch_jobs);
        if jobs.is_empty() {
            return Ok(());
        }
        for &id in &jobs {
            cluster.cancel(id).await?;
        }
        remove(&Removal::Jobs(jobs)).await?;
        for archive in cluster.status().await?.archives {
            if names.contains(&archive.name) {
                remove(&Removal::Archive(archive.name)).await?;
            }
        }
        for style in cluster.call(|client| async move { client.styles().await }).await? {
            if names.contains(&style.name) {
                styles::remove(cluster, &style.name).await?;
            }
        }
        Ok(())
    }

    /// The one that was submitted or resumed last, experiments aside.
    pub fn latest(&self) -> Option<JobId> {
        self.started.jobs.last().copied()
    }
}
