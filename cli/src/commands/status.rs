//! `tunefinch status` and `health`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use indicatif::HumanCount;
use serde_json::{Value, json};
use tokio::time::timeout;
use tunefinch_evolve::ClusterStatus;
use tunefinch_evolve::jobs::JobReport;

use super::nodes::host_prefix;
use crate::cluster::Cluster;
use crate::options::Globals;
use crate::output::counted;
use crate::present::{JOB_HEADING, job_json, job_row, merged, status_json};

const HEALTH_PATIENCE: Duration = Duration::from_secs(4);

pub async fn status(globals: &Globals) -> Result<()> {
    let (status, jobs, is_served) = Cluster::with(globals, async |cluster| {
        let ask = |client: tunefinch_proto::Client| async move {
            Ok((client.status().await?, client.jobs(0, true).await?))
        };
        let (mut status, jobs) = cluster.call(ask).await?;
        // The nodes that were started only to ask this are no news.
        let is_served = !cluster.is_host().await;
        status.nodes.retain(|_| is_served);
        Ok((status, jobs, is_served))
    })
    .await?;
    let extra = json!({"served": is_served, "jobs": Value::from_iter(jobs.iter().map(job_json))});
    let mut output = globals.output();
    output.emit(|| merged(status_json(&status), extra), || describe(&status, &jobs, is_served))?;
    output.finish()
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
        let (node, rate) = (&own.node, own.evaluations_per_second);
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
    /// Also fail unless the coordinator has lately heard from the node of this --name, or from an unnamed one on this host
    #[arg(long, value_name = "NAME")]
    node: Option<Option<String>>,
}

impl Health {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let answer = timeout(HEALTH_PATIENCE, globals.reach()).await;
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
        let mut output = globals.output();
        output.emit(|| json!({"healthy": true}), || "Healthy.")?;
        output.finish()
    }
}
