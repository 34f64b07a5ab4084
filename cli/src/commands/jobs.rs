//! `tunefinch jobs`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};
use tunefinch_evolve::JobId;

use crate::cluster::Cluster;
use crate::delivery::{Destination, conclude};
use crate::files::Writer;
use crate::follow::Follower;
use crate::options::Globals;
use crate::present::{JOB_HEADING, job_json, job_row};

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
}

#[derive(Args)]
struct Collect {
    id: JobId,
    /// Where to write the job's files, as for the command that started it
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    #[command(flatten)]
    writer: Writer,
}

impl Jobs {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let jobs = match self.action.unwrap_or(Action::List) {
            Action::Wait(collect) => return collect.run(globals, false, false).await,
            Action::Resume { collect, detach } => return collect.run(globals, true, detach).await,
            Action::List => {
                Cluster::call_once(globals, |client| async move { client.jobs(0, false).await })
                    .await?
            }
            Action::Cancel { id } => {
                vec![
                    Cluster::call_once(globals, |client| async move { client.cancel(id).await })
                        .await?,
                ]
            }
        };
        let mut output = globals.output();
        output.text(JOB_HEADING)?;
        jobs.iter().try_for_each(|job| output.emit(|| job_json(job), || job_row(job)))?;
        output.finish()
    }
}

impl Collect {
    async fn run(self, globals: &Globals, resume: bool, detach: bool) -> Result<()> {
        let destination = Destination { out: self.out, writer: self.writer };
        Cluster::with(globals, async |cluster| {
            let follower = Follower::new(cluster, destination.as_options())?;
            let mut job = follower.look(self.id, Duration::ZERO).await?;
            destination.check(&job.request)?;
            follower.check_detach(detach).await?;
            if resume {
                job = follower.resume(self.id).await?;
            }
            conclude(globals, &follower, &job, detach, &destination).await
        })
        .await
    }
}
