//! The job that searches for new sounds.

use tunefinch_sound::ctrnn::{Network, NetworkError, Shape, Transfer};

use super::JobKind;
use super::sizing::{Sizing, TASKS_PER_ISLAND, TaskSizes};
use crate::ainet::{Population, Steering};
use crate::limits::check_range;
use crate::novelty::{ExtraDescriptors, Method};
use crate::{Algorithm, Name, Opaque, Plan, Product, Role, SpecError};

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
#[derive(Clone, Debug, PartialEq)]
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
    /// Sounds handed over unless a count is given.
    pub const DEFAULT_COUNT: u64 = 100;

    /// A search with the method's usual settings: the paper has no sine in its transfer.
    pub fn new(method: Method) -> Self {
        let transfer = if method.is_paper() { Transfer::Tanh } else { Transfer::TanhSine };
        let shape = Shape::new(4, 6, transfer).expect("the authors' size is within the limits");
        Self {
            method,
            shape,
            evaluations: None,
            count: Self::DEFAULT_COUNT,
            steering: Steering::Free,
            random: false,
        }
    }

    /// The search with whichever of these are given in place of its own.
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

    /// The search with this steering. One around favourites takes the shape of the first.
    pub fn steered(mut self, steering: Steering) -> Self {
        if let Steering::Like(favourites) = &steering
            && let Some(first) = favourites.first()
        {
            self.shape = first.shape();
        }
        Self { steering, ..self }
    }

    /// The most evaluations that it may spend.
    pub fn budget(&self) -> u64 {
        if let Steering::Import(networks) = &self.steering {
            return networks.len() as u64;
        }
        let usual =
            if self.method.is_paper() { MAX_EVALUATIONS } else { Self::DEFAULT_EVALUATIONS };
        self.evaluations.unwrap_or(usual)
    }

    /// How many sounds a task may hand in.
    pub fn max_candidates(&self, islands: u64) -> usize {
        match &self.steering {
            Steering::Import(networks) => networks.len(),
            _ => self.max_finds().min((MAX_CANDIDATES_PER_ROUND / islands) as usize),
        }
    }

    /// How many sounds a task may find, to choose its candidates from.
    pub(crate) fn max_finds(&self) -> usize {
        let shapes = self.steering.networks().iter().map(Network::shape).chain([self.shape]);
        MAX_CANDIDATE_GENES / shapes.map(Shape::gene_count).fold(100, usize::max)
    }

    fn check(&self) -> Result<(), SpecError> {
        check_range("evaluations", self.budget(), 1..=MAX_EVALUATIONS)?;
        check_range("count", self.count, 1..=MAX_COUNT)?;
        self.steering.check()?;
        if self.method != Method::Improved && self.steering != Steering::Free {
            return Err(SpecError::Unmet(
                "only the default method, with its default descriptors, can be steered".into(),
            ));
        }
        if let Method::Paper(metrics) = &self.method
            && (metrics.is_empty() || !metrics.is_sorted_by(|a, b| a < b))
        {
            return Err(SpecError::Unmet(
                "the paper's method needs one or more of its metrics, each once".into(),
            ));
        }
        Ok(())
    }

    fn sizing(&self, islands: Option<u64>) -> Result<Sizing, SpecError> {
        let budget = self.budget();
        match self.method {
            Method::Paper(_) => {
                let sizes = TaskSizes { unit: 50, best: 1000, most: 1000 };
                // The paper has one population.
                Sizing::of(budget, sizes, islands.or(Some(1)))
            }
            Method::Improved => {
                let balanced = (budget / TASKS_PER_ISLAND * TASK_SIZE_PER_ISLAND).isqrt();
                let sizes = TaskSizes { unit: 256, best: balanced.max(1280), most: 24_576 };
                Sizing::of(budget, sizes, islands)
            }
            Method::Extended(_) => {
                Sizing::of(budget, TaskSizes { unit: 256, best: 512, most: 1024 }, islands)
            }
        }
    }
}

impl JobKind for Discover {
    const ALGORITHM: Algorithm = Algorithm { kind: "discover", version: 1, is_well_formed };

    fn plan(&self, islands: Option<u64>) -> Result<Plan, SpecError> {
        self.check()?;
        let Sizing { islands, task_size } = self.sizing(islands)?;
        let is_paper = self.method.is_paper();
        Ok(Plan {
            islands,
            task_size,
            budget: Some(self.budget()),
            wanted: is_paper.then_some(self.count),
            patience: is_paper.then_some(PATIENCE),
            may_underspend: false,
            roles: vec![Role::Worker],
            product: Product::Sounds {
                method: self.method.clone(),
                admits_twins: self.steering.admits_twins(),
                most_per_task: self.max_candidates(islands.get()) as u64,
            },
            styles: Vec::new(),
            blobs: Vec::new(),
        })
    }

    /// Sounds that are measured in different ways cannot share an archive.
    fn usual_archive(&self) -> Name {
        if self.method.is_paper() {
            return Name::literal("paper");
        }
        let ExtraDescriptors { temporal, probe } = self.method.extra_descriptors();
        match (temporal, probe) {
            (false, false) => Name::default_archive(),
            (true, false) => Name::literal("temporal"),
            (false, true) => Name::literal("probed"),
            (true, true) => Name::literal("temporal-probed"),
        }
    }
}

fn is_well_formed(island: &Opaque, emigrants: &Opaque) -> bool {
    let Ok(Some(population)) = island.read::<Population>() else { return false };
    population.is_well_formed() && *emigrants == Opaque::of(&population.emigrants())
}
