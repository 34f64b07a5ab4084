//! Shows the client's events on standard error, as progress bars and notices.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use tunefinch_client::{Event, Observer, counted};
use tunefinch_evolve::jobs::{JobReport, Work};
use tunefinch_evolve::{JobState, Leader, Training};

use crate::output::notice;

/// Nodes take a moment to report in, which is no reason to say that a job is waiting.
const QUIET_WAIT: Duration = Duration::from_millis(1500);
const LEADER_EVERY: Duration = Duration::from_secs(30);
const BAR_STEPS: u64 = 1000;
const JOB_TEMPLATE: &str = "{prefix:9} {wide_bar} {percent:>3}%  {msg}  {eta} left";
const MIX_TEMPLATE: &str = "mix       {wide_bar} {pos}/{len} tracks";

/// The bar that is on show. Dropping it clears its line.
enum Stage {
    Idle,
    Job(JobBar),
    Mix(ProgressBar),
}

pub fn observer() -> Observer {
    let stage = Mutex::new(Stage::Idle);
    Observer::new(move |event| stage.lock().unwrap_or_else(PoisonError::into_inner).show(event))
}

impl Stage {
    fn show(&mut self, event: Event<'_>) {
        match (event, &mut *self) {
            (Event::Notice(sentence), _) => notice(sentence),
            (Event::Submitted(job), _) => {
                let seed = job.request.seed.unwrap_or_default();
                notice(format_args!("Job {}: {}, seed {seed}", job.id, job.request.work.name()));
            }
            (Event::WaitStarted, _) => *self = Self::Job(JobBar::new()),
            (Event::Progress(job), Self::Job(bar)) => bar.update(job),
            (Event::MixStarted { tracks }, _) => {
                *self = Self::Mix(new_bar(tracks as u64, MIX_TEMPLATE));
            }
            (Event::TrackMixed, Self::Mix(bar)) => bar.inc(1),
            (Event::StageEnded, _) => *self = Self::Idle,
            (Event::Progress(_) | Event::TrackMixed, _) => {}
        }
    }
}

fn new_bar(steps: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is our own");
    ProgressBar::new(steps).with_style(style).with_finish(ProgressFinish::AndClear)
}

struct JobBar {
    bar: ProgressBar,
    start: Instant,
    /// How much of the job was done when the wait began.
    first_share: Option<f64>,
    last_ran: Instant,
    /// The reason for waiting that was shown last.
    reason_shown: Option<String>,
    leader_shown: Instant,
}

impl JobBar {
    fn new() -> Self {
        let now = Instant::now();
        let bar = new_bar(BAR_STEPS, JOB_TEMPLATE);
        Self {
            bar,
            start: now,
            first_share: None,
            last_ran: now,
            reason_shown: None,
            leader_shown: now,
        }
    }

    fn update(&mut self, job: &JobReport) {
        match &job.state {
            JobState::Waiting(reason) => self.explain_wait(job, reason),
            JobState::Running => self.last_ran = Instant::now(),
            _ => {}
        }
        self.bar.set_prefix(job.request.work.name());
        let message = progress_text(job);
        let gained = job.share_done - *self.first_share.get_or_insert(job.share_done);
        // Training is long, so its log gets each epoch where there is no bar to show it.
        let is_new_epoch = job.training.is_some() && gained > 0.0 && self.bar.message() != message;
        if is_new_epoch && self.bar.is_hidden() {
            let left = self.start.elapsed().mul_f64((1.0 - job.share_done) / gained.max(1e-3));
            notice(format_args!("{message}; {} left", HumanDuration(left)));
        }
        self.bar.set_message(message);
        self.show_leader(job);
        self.bar.set_position((job.share_done * BAR_STEPS as f64) as u64);
    }

    /// A long job prints the tune that it is at work on, now and then.
    fn show_leader(&mut self, job: &JobReport) {
        if let Some(Leader { abc, fitness, .. }) = &job.leader
            && self.leader_shown.elapsed() > LEADER_EVERY
        {
            let text = format!(
                "{:.0}% done. The best so far has fitness {:.3}, from {:.3}:\n{abc}",
                100.0 * job.share_done,
                fitness.own,
                fitness.seed
            );
            self.bar.suspend(|| notice(text));
            self.leader_shown = Instant::now();
        }
    }

    fn explain_wait(&mut self, job: &JobReport, reason: &str) {
        if self.last_ran.elapsed() > QUIET_WAIT && self.reason_shown.as_deref() != Some(reason) {
            self.bar.suspend(|| notice(format_args!("Job {} is {reason}", job.id)));
            self.reason_shown = Some(reason.to_owned());
        }
    }
}

fn progress_text(job: &JobReport) -> String {
    let found_in_evaluations = |noun| {
        format!("{} in {} evaluations", counted(job.found, noun), HumanCount(job.evaluations))
    };
    match job.request.work {
        Work::Discover(_) => found_in_evaluations("sound"),
        Work::Compose(_) => match &job.leader {
            Some(Leader { fitness, .. }) => {
                format!("{}, best so far {:.3}", found_in_evaluations("tune"), fitness.own)
            }
            None => found_in_evaluations("tune"),
        },
        Work::Sample(_) => counted(job.found, "tune"),
        Work::Train(_) => job.training.as_ref().and_then(last_epoch_text).unwrap_or_default(),
    }
}

fn last_epoch_text(training: &Training) -> Option<String> {
    let epoch = training.epochs.last()?;
    let mut text = format!("epoch {}, loss {:.3}", training.epochs.len(), epoch.training_loss);
    if let Some(loss) = epoch.validation_loss {
        text += &format!(", held out {loss:.3}");
    }
    Some(text)
}
