//! Answers the signals that ask a process to stop.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use tokio::time::timeout;
use tunefinch_client::{Cluster, HeldJobs, JobTracker, staging};

use crate::output::notice;

const STOP_PATIENCE: Duration = Duration::from_secs(5);
/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// The command's one tracker, and the options that would resume its last job with its output.
static TRACKED: OnceLock<(JobTracker, String)> = OnceLock::new();

/// Has Ctrl-C stop the command's jobs and remove its half-written files, and end the process.
pub fn exit_cleanly_when_asked() -> Result<()> {
    let signal = stop_requested()?;
    tokio::spawn(async {
        signal.await;
        // The jobs stay held until the process ends, or the command would report them as stopped.
        let mut held = None;
        if let Some((tracker, resume_options)) = TRACKED.get() {
            let stop = async {
                stop_jobs(tracker, held.insert(tracker.hold().await), resume_options).await
            };
            match timeout(STOP_PATIENCE, stop).await {
                Ok(Ok(())) => {}
                Ok(Err(error)) => notice(format_args!("error: {error:#}")),
                Err(_) => {
                    notice(
                        "error: the coordinator did not answer, so the job may still be running",
                    );
                }
            }
        }
        staging::discard_all();
        std::process::exit(INTERRUPTED);
    });
    Ok(())
}

/// A tracker whose jobs Ctrl-C stops.
pub fn interruptible_tracker(cluster: &Cluster, resume_options: String) -> JobTracker {
    TRACKED.get_or_init(|| (JobTracker::new(cluster), resume_options)).0.clone()
}

async fn stop_jobs(
    tracker: &JobTracker,
    jobs: &mut HeldJobs<'_>,
    resume_options: &str,
) -> Result<()> {
    jobs.cancel_all().await?;
    jobs.clean_up().await?;
    if let Some(id) = jobs.latest() {
        notice(format_args!(
            "Stopped. What was found is kept; go on with: \
             tunefinch jobs resume {id}{resume_options}"
        ));
    }
    Ok(tracker.cluster().close().await?)
}

/// Listens from the call on, and resolves at the first Ctrl-C, SIGTERM or closing of the terminal.
#[cfg(unix)]
pub fn stop_requested() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = if ignores_hangup() { None } else { Some(signal(SignalKind::hangup())?) };
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            Some(()) = async { hangup.as_mut()?.recv().await } => {}
            _ = terminate.recv() => {}
        }
    })
}

/// `nohup` asks for this, and listening for the signal would undo it.
#[cfg(unix)]
#[allow(unsafe_code, reason = "the standard library cannot ask")]
fn ignores_hangup() -> bool {
    // SAFETY: zeros are a valid action, and with no new one the call only writes the current one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// Resolves at the first Ctrl-C.
#[cfg(not(unix))]
pub fn stop_requested() -> Result<impl Future<Output = ()>> {
    Ok(async {
        let _ = tokio::signal::ctrl_c().await;
    })
}
