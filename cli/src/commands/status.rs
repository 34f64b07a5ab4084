//! `tunefinch status` and `health`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use indicatif::HumanCount;
use serde::Serialize;
use tokio::time::timeout;
use tunefinch_client::json::{JobJson, StatusJson};
use tunefinch_client::node::host_prefix;
use tunefinch_client::{Cluster, counted};
use tunefinch_evolve::ClusterStatus;
use tunefinch_evolve::jobs::JobReport;
use tunefinch_proto::Client;

use crate::options::Globals;
use crate::present::{JOB_HEADING, job_row};

const HEALTH_PATIENCE: Duration = Duration::from_secs(4);

#[derive(Serialize)]
struct OverviewJson {
    #[serde(flatten)]
    status: StatusJson,
    served: bool,
    jobs: Vec<JobJson>,
}

#[derive(Serialize)]
struct HealthJson {
    healthy: bool,
}

pub async fn status(globals: &Globals) -> Result<()> {
    let (mut status, jobs, served) = Cluster::with(&globals.cluster(), async |cluster| {
        let ask = |client: Client| async move {
            Ok((client.status().await?, client.jobs(0, true).await?))
        };
        let (status, jobs) = cluster.call(ask).await?;
        anyhow::Ok((status, jobs, !cluster.is_embedded().await))
    })
    .await?;
    if !served {
        // The nodes that were started only to ask this are no news.
        status.nodes.clear();
    }
    let json = OverviewJson {
        status: StatusJson::of(&status),
        served,
        jobs: jobs.iter().map(JobJson::of).collect(),
    };
    globals.output().print(&json, describe(&status, &jobs, served))
}

fn describe(status: &ClusterStatus, jobs: &[JobReport], is_served: bool) -> String {
    let mut lines = vec![match (is_served, status.standing) {
        (false, _) => "No coordinator is running; each command starts its own.".to_owned(),
        (true, true) => format!("A standing coordinator, release {}.", status.version),
        (true, false) => format!("Another command's coordinator, release {}.", status.version),
    }];
    let width = status.nodes.iter().map(|own| own.node.name.chars().count()).fold(4, usize::max);
    if !status.nodes.is_empty() {
        lines.push(format!(
            "\n{:width$}  Role     Threads  In hand     Done  Evaluations/s",
            "Node"
        ));
    } else if is_served {
        lines.push("No nodes: start `tunefinch worker` and `tunefinch trainer`.".into());
    }
    lines.extend(status.nodes.iter().map(|own| {
        let node = &own.node;
        let rate = own.evaluations_per_second;
        let rate =
            if rate < 100.0 { format!("{rate:.1}") } else { HumanCount(rate as u64).to_string() };
        format!(
            "{:width$}  {:<7}  {:>7}  {:>7}  {:>7}  {rate:>13}",
            node.name,
            node.role.name(),
            node.threads,
            own.tasks_in_hand,
            own.tasks_done
        )
    }));
    lines.push(format!("\n{}", if jobs.is_empty() { "No job is under way." } else { JOB_HEADING }));
    lines.extend(jobs.iter().map(job_row));
    lines.push(String::new());
    lines.extend(status.archives.iter().map(|size| {
        format!(
            "Archive '{}' holds {} and {}.",
            size.name,
            counted(size.sounds, "sound"),
            counted(size.tunes, "tune")
        )
    }));
    lines.join("\n").trim_end().to_owned()
}

#[derive(Args)]
pub struct Health {
    /// Also fail unless the coordinator has lately heard from the node of this --name, or from an
    /// unnamed one on this host
    #[arg(long, value_name = "NAME")]
    node: Option<Option<String>>,
}

impl Health {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let answer = timeout(HEALTH_PATIENCE, globals.cluster().reach()).await;
        let status = answer.context("the coordinator does not answer")??;
        let names = || status.nodes.iter().map(|own| &own.node.name);
        match self.node {
            Some(Some(name)) => ensure!(
                names().any(|own| *own == name),
                "the coordinator has not heard from '{name}'"
            ),
            Some(None) => ensure!(
                names().any(|own| own.starts_with(&host_prefix())),
                "the coordinator has not heard from an unnamed node on this host"
            ),
            None => {}
        }
        globals.output().print(&HealthJson { healthy: true }, "Healthy.")
    }
}
