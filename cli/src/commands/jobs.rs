//! `tunefinch jobs`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};
use tunefinch_client::Cluster;
use tunefinch_client::json::JobJson;
use tunefinch_evolve::jobs::JobReport;
use tunefinch_evolve::{JobId, Removal};

use super::archive::remove;
use crate::delivery::Delivery;
use crate::options::{ForceOption, Globals};
use crate::present::{JOB_HEADING, job_row};

#[derive(Args)]
pub struct Jobs {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List every job (the default)
    List,
    /// Wait for a job, and print its result
    Wait(Collect),
    /// Stop a job; its work is kept, and it can be resumed
    Cancel { id: JobId },
    /// Go on with a job that was stopped, failed or lost its coordinator
    Resume {
        #[command(flatten)]
        collect: Collect,
        /// Leave the job to a standing coordinator and return at once
        #[arg(long)]
        detach: bool,
    },
    /// Forget jobs that are not under way; what they found stays in the archive
    Remove {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<JobId>,
        /// Remove them, and not only say what would go
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
struct Collect {
    id: JobId,
    /// Where to write the job's files, as for the command that started it
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    #[command(flatten)]
    force: ForceOption,
}

impl Jobs {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let options = globals.cluster();
        match self.action.unwrap_or(Action::List) {
            Action::List => {
                let jobs =
                    Cluster::call_once(
                        &options,
                        |client| async move { client.jobs(0, false).await },
                    );
                print_jobs(globals, &jobs.await?)
            }
            Action::Cancel { id } => {
                let job = Cluster::with(&options, async |cluster| cluster.cancel(id).await).await?;
                print_jobs(globals, &[job])
            }
            Action::Remove { ids, force } => remove(globals, &Removal::Jobs(ids), force).await,
            Action::Wait(collect) => collect.run(globals, Wanted::Wait).await,
            Action::Resume { collect, detach } => {
                collect.run(globals, Wanted::Resume { detach }).await
            }
        }
    }
}

fn print_jobs(globals: &Globals, jobs: &[JobReport]) -> Result<()> {
    let mut output = globals.output();
    output.text(JOB_HEADING)?;
    output.emit_all(jobs, JobJson::of, job_row)?;
    output.finish()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Wait,
    Resume { detach: bool },
}

impl Collect {
    async fn run(self, globals: &Globals, wanted: Wanted) -> Result<()> {
        let detach = wanted == Wanted::Resume { detach: true };
        let delivery = Delivery::new(self.out, self.force, detach);
        Cluster::with(&globals.cluster(), async |cluster| {
            let tracker = delivery.tracker(cluster);
            let mut job = tracker.report(self.id, Duration::ZERO).await?;
            delivery.check(&job.request)?;
            tracker.check_detach().await?;
            if wanted != Wanted::Wait {
                job = tracker.resume(self.id).await?;
            }
            delivery.deliver(&tracker, &job, globals.output()).await?;
            Ok(tracker.finish_group(self.id).await?)
        })
        .await
    }
}
