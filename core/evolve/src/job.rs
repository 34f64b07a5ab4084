//! What a job is asked to do, how it is cut into tasks, and when it is done.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::ainet::Discover;
use crate::melody::Compose;
use crate::novelty::ExtraDescriptors;
use crate::sampling::{Sample, Sampled};
use crate::training::Train;
use crate::{ContentHash, EntryId};

const MAX_ISLANDS: u64 = 1024;
const MAX_DEFAULT_ISLANDS: u64 = 256;
/// Fewer would leave too little time for migrants to spread and the archive to be shared.
pub(crate) const TASKS_PER_ISLAND: u64 = 20;
/// Enough to keep a laptop busy, for any job big enough to share out.
const LAPTOP_ISLANDS: u64 = 4;

/// Counts from 1 within a home.
pub type JobId = u64;

/// Why a job cannot be done as asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpecError {
    #[error("{what} must be from {} to {}, not {value}", range.start(), range.end())]
    OutOfRange { what: &'static str, value: u64, range: RangeInclusive<u64> },
    #[error(
        "'{0}' is not a name: use 1 to 64 letters, digits, '-', '_' and '.', starting with a letter or digit"
    )]
    Name(String),
    #[error("{0}")]
    Unmet(String),
}

pub(crate) fn check_range(
    what: &'static str,
    value: u64,
    range: RangeInclusive<u64>,
) -> Result<(), SpecError> {
    if range.contains(&value) { Ok(()) } else { Err(SpecError::OutOfRange { what, value, range }) }
}

pub(crate) fn check_share(
    what: &str,
    value: f32,
    range: RangeInclusive<f32>,
) -> Result<(), SpecError> {
    let out_of_range = || {
        SpecError::Unmet(format!(
            "{what} must be from {} to {}, not {value}",
            range.start(),
            range.end()
        ))
    };
    if range.contains(&value) { Ok(()) } else { Err(out_of_range()) }
}

/// The name of an archive or a style.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    /// The archive used unless another is named.
    pub fn default_archive() -> Self {
        Self("default".into())
    }

    /// The usual archive for the paper's method.
    pub fn paper_archive() -> Self {
        Self("paper".into())
    }

    /// The usual archive for a search with these senses.
    pub fn lively_archive(senses: ExtraDescriptors) -> Self {
        let names = [senses.temporal.then_some("temporal"), senses.probe.then_some("probed")];
        Self(names.into_iter().flatten().collect::<Vec<_>>().join("-"))
    }

    /// The usual archive for unconstrained samples.
    pub fn unconstrained_archive() -> Self {
        Self("unconstrained".into())
    }

    /// The style that is built into the binary.
    pub fn built_in_style() -> Self {
        Self("nottingham".into())
    }

    /// As it was typed.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Name {
    type Error = SpecError;

    fn try_from(text: String) -> Result<Self, SpecError> {
        let plain = text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if plain && text.starts_with(char::is_alphanumeric) && text.chars().count() <= 64 {
            Ok(Self(text))
        } else {
            Err(SpecError::Name(text.chars().take(80).flat_map(char::escape_debug).collect()))
        }
    }
}

impl FromStr for Name {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A style by its name, and by what that name meant when the job was submitted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StyleRef {
    pub name: Name,
    pub hash: ContentHash,
}

impl StyleRef {
    /// The coordinator fills in the hash.
    pub fn named(name: Name) -> Self {
        Self { name, hash: ContentHash::default() }
    }
}

/// The kind of node that runs a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    Worker,
    Trainer,
    /// A trainer's other half.
    Sampler,
}

impl Role {
    /// As `status` and the metrics show it.
    pub fn name(self) -> &'static str {
        if self == Self::Sampler { "sampler" } else { self.node_name() }
    }

    /// The command that starts such a node.
    pub fn node_name(self) -> &'static str {
        match self {
            Self::Worker => "worker",
            Self::Trainer | Self::Sampler => "trainer",
        }
    }
}

/// The four kinds of job, each with its options.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Work {
    Discover(Discover),
    Compose(Compose),
    Sample(Sample),
    Train(Train),
}

impl Work {
    /// The command that asks for it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Discover(_) => "discover",
            Self::Compose(_) => "compose",
            Self::Sample(_) => "sample",
            Self::Train(_) => "train",
        }
    }

    /// Every style that it names, so that their hashes can be filled in.
    pub fn styles_mut(&mut self) -> Vec<&mut StyleRef> {
        match self {
            Self::Compose(Compose { style, .. }) | Self::Sample(Sample { style, .. }) => {
                vec![style]
            }
            Self::Train(train) => train.from.iter_mut().chain([&mut train.chords_from]).collect(),
            Self::Discover(_) => Vec::new(),
        }
    }
}

/// All that decides a job's result, apart from the archive it starts on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobSpec {
    pub seed: u64,
    pub archive: Name,
    pub islands: u64,
    /// Evaluations in a task: networks or melodies tried, tunes sampled, or epochs.
    pub task_size: u64,
    pub work: Work,
}

/// What a job's committed tasks add up to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// Tasks committed, which is also the number of the next.
    pub cursor: u64,
    pub evaluations: u64,
    /// Entries admitted.
    pub found: u64,
    /// The evaluations allowed to tasks since the last admission.
    pub barren: u64,
    /// Tunes found that the archive already held.
    pub repeats: u32,
    /// A hash chain over the entries admitted, in order.
    pub digest: ContentHash,
    /// Once a model has been run for it.
    pub sampled: Option<Sampled>,
}

impl Progress {
    /// Counts an entry. `text` is a tune's ABC, which its id does not cover, and empty for a sound.
    pub fn admit(&mut self, id: EntryId, text: &str) {
        self.digest =
            self.digest.followed_by(&[&id.bits().to_be_bytes(), text.as_bytes()].concat());
        (self.found, self.barren) = (self.found + 1, 0);
    }
}

impl JobSpec {
    /// Islands and task size follow the budget alone, never the number of workers.
    pub fn new(
        work: Work,
        seed: u64,
        archive: Name,
        islands: Option<u64>,
    ) -> Result<Self, SpecError> {
        let (islands, task_size) = match &work {
            Work::Discover(discover) => {
                share_out(discover.sizing()?, islands.or(discover.method.is_paper().then_some(1)))?
            }
            Work::Compose(compose) => share_out(compose.sizing()?, islands)?,
            Work::Sample(sample) => {
                sample.sizing().map(|(tasks, size)| (tasks.min(MAX_DEFAULT_ISLANDS), size))?
            }
            Work::Train(train) => train.check().map(|()| (1, 1))?,
        };
        Ok(Self { seed, archive, islands, task_size, work })
    }

    /// The evaluations that task `number` may spend; zero if the budget ends before it.
    pub fn evaluations_for(&self, number: u64) -> u64 {
        let budget = match &self.work {
            Work::Discover(discover) => discover.budget(),
            Work::Compose(_) | Work::Sample(_) => u64::MAX,
            Work::Train(train) => train.settings().epochs.into(),
        };
        budget.saturating_sub(number.saturating_mul(self.task_size)).min(self.task_size)
    }

    /// How many entries end the job, if any number does.
    pub fn wanted(&self) -> Option<u64> {
        match &self.work {
            Work::Discover(discover) => discover.method.is_paper().then_some(discover.count),
            Work::Compose(Compose { count, .. }) | Work::Sample(Sample { count, .. }) => {
                Some(*count)
            }
            Work::Train(_) => None,
        }
    }

    /// Who runs task `number`.
    pub fn role(&self, number: u64) -> Role {
        match &self.work {
            Work::Compose(compose)
                if compose.is_seeded() && (number / self.islands).is_multiple_of(2) =>
            {
                Role::Sampler
            }
            Work::Discover(_) | Work::Compose(_) => Role::Worker,
            Work::Sample(_) => Role::Sampler,
            Work::Train(_) => Role::Trainer,
        }
    }

    /// Whether it has spent its budget, found enough, or gone too long without a find.
    pub fn is_finished(&self, progress: &Progress) -> bool {
        let patience = match &self.work {
            Work::Discover(discover) => discover.patience(),
            Work::Compose(compose) => Some(compose.patience(self.islands, self.task_size)),
            Work::Sample(_) => Some(2 * self.task_size.max(4)),
            Work::Train(_) => None,
        };
        self.evaluations_for(progress.cursor) == 0
            || self.wanted().is_some_and(|wanted| progress.found >= wanted)
            || patience.is_some_and(|patience| progress.barren >= patience)
    }

    /// The share of the job that is done, from 0 to 1.
    pub fn share_done(&self, progress: &Progress) -> f64 {
        match (&self.work, self.wanted()) {
            _ if self.is_finished(progress) => 1.0,
            (_, Some(wanted)) => progress.found as f64 / wanted as f64,
            (Work::Discover(discover), _) => progress.evaluations as f64 / discover.budget() as f64,
            (Work::Train(train), _) => progress.cursor as f64 / f64::from(train.settings().epochs),
            _ => 0.0,
        }
    }
}

/// Islands and task size, from the evaluations expected and a task's least, best and largest size.
fn share_out(
    (budget, [least, best, most]): (u64, [u64; 3]),
    islands: Option<u64>,
) -> Result<(u64, u64), SpecError> {
    let few = (budget / (TASKS_PER_ISLAND * least)).clamp(1, LAPTOP_ISLANDS);
    let islands =
        islands.unwrap_or((budget / (TASKS_PER_ISLAND * best)).clamp(few, MAX_DEFAULT_ISLANDS));
    check_range("islands", islands, 1..=MAX_ISLANDS)?;
    let share = (budget / (TASKS_PER_ISLAND * islands)).clamp(1, most);
    Ok((islands, if share > least { share - share % least } else { share }))
}
