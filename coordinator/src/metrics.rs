//! The coordinator's state as Prometheus metrics.

use std::sync::atomic::AtomicU64;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::scheduler::Scheduler;
use crate::scheduler_thread::{SchedulerThread, Stopping};

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Gauges = Family<Vec<(&'static str, String)>, Gauge<f64, AtomicU64>>;

pub async fn text(scheduler: &SchedulerThread) -> Result<String, Stopping> {
    let mut registry = scheduler.promptly(|scheduler| measure(scheduler)).await?;
    registry.register(
        "turn_seconds",
        "Turns of the one thread that schedules and stores",
        scheduler.turns.clone(),
    );
    let mut text = String::new();
    encode(&mut text, &registry).expect("a string can always be written to");
    Ok(text)
}

fn measure(scheduler: &Scheduler) -> Registry {
    let mut registry = Registry::with_prefix("tunefinch");
    let totals = scheduler.totals();
    for (name, help, count) in [
        ("leases", "Tasks handed to nodes", totals.leased),
        ("leases_copied", "Slow tasks handed to a second node", totals.copied),
        ("leases_expired", "Leases whose node went silent", totals.expired),
        ("tasks_failed", "Tasks that failed or whose result was refused", totals.failed),
        ("tasks_committed", "Tasks whose result was stored", totals.committed),
        ("evaluations", "Evaluations in those tasks", totals.evaluations),
    ] {
        registry.register(name, help, ConstCounter::new(count));
    }
    let mut gauges = |name: &str, help: &str| {
        let family = Gauges::default();
        registry.register(name, help, family.clone());
        move |labels: &[(&'static str, &str)], value: f64| {
            let labels = labels.iter().map(|&(label, text)| (label, text.to_owned())).collect();
            family.get_or_create(&labels).inc_by(value);
        }
    };

    let add = gauges("jobs", "Jobs in each state");
    for job in scheduler.records() {
        add(&[("state", scheduler.state(job).name())], 1.0);
    }
    let add = gauges("entries", "Sounds and tunes in each archive");
    for size in scheduler.catalog().sizes() {
        add(&[("archive", size.name.as_str()), ("kind", "sound")], size.sounds.into());
        add(&[("archive", size.name.as_str()), ("kind", "tune")], size.tunes.into());
    }
    let threads = gauges("node_threads", "Threads of each node that has been heard from lately");
    let tasks = gauges("node_tasks", "Tasks that each node has in hand");
    let rate = gauges("node_evaluations_per_second", "Each node's rate over the last 10 s");
    for status in scheduler.nodes() {
        let labels = [("node", status.node.name.as_str()), ("role", status.node.role.name())];
        threads(&labels, status.node.threads.into());
        tasks(&labels, status.tasks_in_hand as f64);
        rate(&labels, status.evaluations_per_second);
    }
    registry
}
