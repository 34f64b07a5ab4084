//! Loads a real coordinator process over gRPC, on Linux, and prints tables of docs/performance.md.
//!
//! `cargo build --release && cargo bench --bench load -- [busy] [saturation] [million]`

mod server;
mod stand_in;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tokio::task::JoinSet;
use tunefinch_evolve::jobs::{Discover, JobReport, JobRequest, Work};
use tunefinch_evolve::novelty::Method;
use tunefinch_evolve::{Filter, JobState, Likeness, Name};

use crate::server::Server;
use crate::stand_in::{Model, stand_in};

/// The least that gets 256 islands by default.
const LARGE_JOB: u64 = 126_000_000;
const MILLION_JOB: u64 = 210_000_000;
const QUERIES: usize = 1000;

fn search(evaluations: u64) -> JobRequest {
    let discover = Discover { evaluations: Some(evaluations), ..Discover::new(Method::Improved) };
    JobRequest { seed: Some(1), ..JobRequest::new(Work::Discover(discover)) }
}

/// A job that stand-ins have run to its end.
struct Finished {
    job: JobReport,
    seconds: f64,
    /// The time that all the stand-ins together spent on tasks.
    worked_seconds: f64,
}

async fn run_job(
    server: &Server,
    request: JobRequest,
    workers: usize,
    model: Model,
) -> Result<Finished> {
    let client = server.client()?;
    let model = Arc::new(model);
    let start = Instant::now();
    let mut job = client.submit(request).await?;
    let mut stand_ins = JoinSet::new();
    for id in 0..workers {
        stand_ins.spawn(stand_in(server.client()?, server.raw_client()?, id as u64, model.clone()));
    }
    while job.state.is_under_way() {
        stand_ins.try_join_next().transpose()?.transpose()?;
        job = client.wait(job.id, Duration::from_secs(1)).await?;
    }
    ensure!(job.state == JobState::Done, "the job is {:?}", job.state);
    Ok(Finished {
        job,
        seconds: start.elapsed().as_secs_f64(),
        worked_seconds: model.worked().as_secs_f64(),
    })
}

/// Returns whether the stand-ins were at least 90% busy.
async fn keep_busy(real: &Model, workers: usize, speed: u32) -> Result<bool> {
    let server = Server::start_fresh()?;
    let model = real.with(real.task_time / speed, true);
    let task_ms = model.task_time.as_millis();
    let Finished { job, seconds, worked_seconds } =
        run_job(&server, search(LARGE_JOB), workers, model).await?;
    ensure!(job.request.islands == Some(256), "the job has {:?} islands", job.request.islands);
    let busy = worked_seconds / seconds / workers as f64;
    let tasks = server.metric("tasks_committed_total")?;
    println!(
        "| {workers} | {task_ms} | {:.1}% | {:.0} | {:.0} | {:.1} | {:.2} |",
        100.0 * busy,
        tasks / seconds,
        job.found as f64 / seconds,
        1000.0 * server.metric("turn_seconds_sum")? / tasks,
        server.cpu_seconds()? / seconds,
    );
    Ok(busy >= 0.9)
}

fn report(name: &str, value: f64, most: f64) -> bool {
    println!(
        "| {name} | {value:.2} | under {most}{} |",
        if value < most { "" } else { " (missed)" }
    );
    value < most
}

/// Returns the time, in milliseconds, that 99 calls in 100 are within.
async fn percentile_99<T>(mut call: impl AsyncFnMut() -> Result<T>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..QUERIES {
        let start = Instant::now();
        call().await?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[QUERIES * 99 / 100].as_secs_f64() * 1000.0)
}

async fn million(real: &Model) -> Result<bool> {
    let server = Server::start_fresh()?;
    let Finished { job, .. } =
        run_job(&server, search(MILLION_JOB), 8, real.with(Duration::ZERO, false)).await?;
    ensure!(job.found >= 1_000_000, "only {} sounds were admitted", job.found);
    println!("\n| With {} sounds | Figure | Target |\n|---|---|---|", job.found);
    let mut met = report("Peak memory while storing them, MB", server.peak_megabytes()?, 1500.0);
    let home = server.kill();
    let start = Instant::now();
    let server = Server::start(home)?;
    met &= report("Start-up after `kill -9`, s", start.elapsed().as_secs_f64(), 10.0);
    let home = server.kill();
    let start = Instant::now();
    let server = Server::start(home)?;
    met &= report("The next start-up, s", start.elapsed().as_secs_f64(), 10.0);

    let client = server.client()?;
    let archive = Name::default_archive();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut ids = Vec::new();
    let mut tokens = Vec::new();
    let mut next = Some(String::new());
    while let Some(token) = next {
        let page = client.page(Some(&archive), &Filter::default(), token.clone(), 500).await?;
        if let Some(entry) = page.entries.choose(&mut rng) {
            ids.push(entry.id().to_string());
        }
        tokens.push(token);
        next = page.next;
    }
    let nearest = percentile_99(async || {
        let like = Likeness::Stored(ids[rng.random_range(0..ids.len())].clone());
        Ok(client.nearest(None, &like, 10).await?)
    });
    met &= report("`nearest`, 99th percentile, ms", nearest.await?, 20.0);
    let nothing = Filter { noisiness: Some(0.0..=0.1), ..Filter::default() };
    for (name, filter) in
        [("A page of `list`", Filter::default()), ("With a filter that nothing passes", nothing)]
    {
        let list = percentile_99(async || {
            Ok(client
                .page(
                    Some(&archive),
                    &filter,
                    tokens[rng.random_range(0..tokens.len())].clone(),
                    100,
                )
                .await?)
        });
        met &= report(&format!("{name}, ms"), list.await?, 20.0);
    }
    let start = Instant::now();
    ensure!(client.verify(None).await?.faults.is_empty(), "the store is damaged");
    println!("| `archive verify`, s | {:.2} | |", start.elapsed().as_secs_f64());
    Ok(met & report("Peak memory while serving, MB", server.peak_megabytes()?, 1500.0))
}

#[tokio::main]
async fn main() -> Result<()> {
    let named: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wants = |section: &str| named.is_empty() || named.iter().any(|name| name == section);
    let real = Model::measure(search(LARGE_JOB)).await?;
    let mut met = true;
    if wants("busy") || wants("saturation") {
        println!(
            "| Stand-ins | Task, ms | Busy | Tasks/s | Sounds/s | Serial ms a task \
             | Coordinator's cores |"
        );
        println!("|---|---|---|---|---|---|---|");
    }
    if wants("busy") {
        met &= keep_busy(&real, 64, 1).await?;
    }
    if wants("saturation") {
        for (workers, speed) in [(96, 1), (128, 1), (16, 8), (8, 32)] {
            keep_busy(&real, workers, speed).await?;
        }
    }
    if wants("million") {
        met &= million(&real).await?;
    }
    ensure!(met, "a target was missed");
    Ok(())
}
