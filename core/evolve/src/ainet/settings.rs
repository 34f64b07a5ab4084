//! What a sound search is asked for, and the numbers that each method runs on.

use serde::{Deserialize, Serialize};
use tunefinch_sound::ctrnn::{Network, NetworkError, Shape, Transfer};

use super::Steering;
use crate::SpecError;
use crate::job::{TASKS_PER_ISLAND, check_range};
use crate::novelty::Method;

const MAX_EVALUATIONS: u64 = 10_000_000_000;
const MAX_COUNT: u64 = 100_000;
/// Under the paper's method, novelty has run out after this many evaluations without a find.
const PATIENCE: u64 = 30_000;
/// Bounds a task's result at a few megabytes, whatever the size of network.
const MAX_CANDIDATE_GENES: usize = 400_000;
/// Shared among the islands. Every worker fetches every sound, so without this bound a cluster's
/// traffic would grow with the square of its size.
const MAX_CANDIDATES_PER_ROUND: u64 = 32_768;
/// A large job's tasks grow with its islands, by this many evaluations for each. With all islands
/// busy, the coordinator then sees the same number of tasks a second whatever the job's size.
const TASK_SIZE_PER_ISLAND: u64 = 96;

/// What a sound search is asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Discover {
    pub method: Method,
    pub shape: Shape,
    /// `None` is the default budget, or for the paper's method no limit.
    pub evaluations: Option<u64>,
    /// How many sounds are handed over. The paper's method stops at this many.
    pub count: u64,
    pub steering: Steering,
    /// Every network tried is a random one, as a baseline.
    pub random: bool,
}

impl Discover {
    /// The budget unless one is given.
    pub const DEFAULT_EVALUATIONS: u64 = 100_000;

    /// A search with the method's usual settings: the paper has no sine in its transfer.
    pub fn new(method: Method) -> Self {
        let transfer = if method.is_paper() { Transfer::Tanh } else { Transfer::TanhSine };
        let shape = Shape::new(4, 6, transfer).expect("the authors' size is within the limits");
        Self {
            method,
            shape,
            evaluations: None,
            count: 100,
            steering: Steering::Free,
            random: false,
        }
    }

    /// With whichever of these are given in place of its own.
    pub fn reshaped(
        self,
        inputs: Option<usize>,
        hidden: Option<usize>,
        transfer: Option<Transfer>,
    ) -> Result<Self, NetworkError> {
        let own = self.shape;
        let shape = Shape::new(
            inputs.unwrap_or(own.inputs()),
            hidden.unwrap_or(own.hidden()),
            transfer.unwrap_or(own.transfer()),
        )?;
        Ok(Self { shape, ..self })
    }

    /// A search around favourites takes the shape of the first.
    pub fn steered(self, steering: Steering) -> Self {
        let shape = if let Steering::Like(favourites) = &steering {
            favourites.first().map(Network::shape)
        } else {
            None
        };
        Self { shape: shape.unwrap_or(self.shape), steering, ..self }
    }

    /// The most evaluations that it may spend.
    pub fn budget(&self) -> u64 {
        if let Steering::Import(networks) = &self.steering {
            return networks.len() as u64;
        }
        self.evaluations.unwrap_or(if self.method.is_paper() {
            MAX_EVALUATIONS
        } else {
            Self::DEFAULT_EVALUATIONS
        })
    }

    pub(crate) fn patience(&self) -> Option<u64> {
        self.method.is_paper().then_some(PATIENCE)
    }

    /// How many sounds a task may hand in.
    pub fn max_candidates(&self, islands: u64) -> usize {
        match &self.steering {
            Steering::Import(networks) => networks.len(),
            _ => self.max_finds().min((MAX_CANDIDATES_PER_ROUND / islands) as usize),
        }
    }

    /// How many sounds a task may find, to choose its candidates from.
    pub(super) fn max_finds(&self) -> usize {
        let shapes = self.steering.networks().iter().map(Network::shape).chain([self.shape]);
        MAX_CANDIDATE_GENES / shapes.map(Shape::gene_count).fold(100, usize::max)
    }

    pub(crate) fn sizing(&self) -> Result<(u64, [u64; 3]), SpecError> {
        check_range("evaluations", self.budget(), 1..=MAX_EVALUATIONS)?;
        check_range("count", self.count, 1..=MAX_COUNT)?;
        self.steering.check()?;
        match &self.method {
            method if *method != Method::Improved && self.steering != Steering::Free => {
                Err(SpecError::Unmet(
                    "only the default method, with its default descriptors, can be steered".into(),
                ))
            }
            Method::Paper(metrics) if metrics.is_empty() || !metrics.is_sorted_by(|a, b| a < b) => {
                Err(SpecError::Unmet(
                    "the paper's method needs one or more of its metrics, each once".into(),
                ))
            }
            Method::Paper(_) => Ok((self.budget(), [50, 1000, 1000])),
            Method::Improved => {
                let balanced = (self.budget() / TASKS_PER_ISLAND * TASK_SIZE_PER_ISLAND).isqrt();
                Ok((self.budget(), [256, balanced.max(1280), 24_576]))
            }
            Method::Lively(_) => Ok((self.budget(), [256, 512, 1024])),
        }
    }
}
