//! Answers the signals that ask a process to stop.

use std::time::Duration;

use anyhow::Result;
use tokio::time::timeout;
use tunefinch_client::{Cluster, JobTracker};

use crate::output::notice;

const STOP_PATIENCE: Duration = Duration::from_secs(5);
/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// A tracker whose jobs Ctrl-C stops before it ends the process. `resume_options` are those that
/// would resume the last job with its output.
pub fn interruptible_tracker(cluster: &Cluster, resume_options: String) -> Result<JobTracker> {
    let tracker = JobTracker::new(cluster);
    tokio::spawn(exit_on(stop_requested()?, tracker.clone(), resume_options));
    Ok(tracker)
}

async fn exit_on(signal: impl Future<Output = ()>, tracker: JobTracker, resume_options: String) {
    signal.await;
    // The jobs stay held until the process ends, or the command would report them as stopped.
    let mut held = None;
    let stop_jobs = async {
        let jobs = held.insert(tracker.hold().await);
        jobs.cancel_all().await?;
        if let Some(id) = jobs.latest() {
            notice(format_args!(
                "Stopped. What was found is kept; \
                 go on with: tunefinch jobs resume {id}{resume_options}"
            ));
        }
        tracker.cluster().close().await
    };
    match timeout(STOP_PATIENCE, stop_jobs).await {
        Ok(Ok(())) => {}
        Ok(Err(error)) => notice(format_args!("error: {:#}", anyhow::Error::new(error))),
        Err(_) => notice("error: the coordinator did not answer, so the job may still be running"),
    }
    std::process::exit(INTERRUPTED);
}

/// Listens from the call on, and resolves at the first Ctrl-C or SIGTERM.
#[cfg(unix)]
pub fn stop_requested() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Resolves at the first Ctrl-C.
#[cfg(not(unix))]
pub fn stop_requested() -> Result<impl Future<Output = ()>> {
    Ok(async {
        let _ = tokio::signal::ctrl_c().await;
    })
}
