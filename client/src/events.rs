//! What a program is told while it waits for a call to return.

use std::fmt;
use std::sync::Arc;

use tunefinch_evolve::jobs::JobReport;

/// News of work under way.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A sentence for the user, such as a warning. The work goes on.
    Notice(&'a str),
    /// A [`JobTracker`](crate::JobTracker) has submitted this job.
    Submitted(&'a JobReport),
    /// The wait for a job begins. It ends with [`Event::StageEnded`].
    WaitStarted,
    /// How that job stands, several times a second.
    Progress(&'a JobReport),
    /// The mixing of an album begins. It ends with [`Event::StageEnded`].
    MixStarted { tracks: usize },
    /// One more track has been written. This may come from any thread.
    TrackMixed,
    /// The wait or the mixing is over, whether or not it went well.
    StageEnded,
}

/// Where events go. The default drops them.
#[derive(Clone)]
pub struct Observer(Arc<dyn Fn(Event<'_>) + Send + Sync>);

impl Observer {
    /// The work waits for `on_event`, so that should be quick.
    pub fn new(on_event: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self(Arc::new(on_event))
    }

    pub(crate) fn send(&self, event: Event<'_>) {
        (self.0)(event);
    }

    pub(crate) fn notice(&self, sentence: String) {
        self.send(Event::Notice(&sentence));
    }
}

impl Default for Observer {
    fn default() -> Self {
        Self::new(|_| {})
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Observer(..)")
    }
}
