//! The choices in which the paper's method, the improved one and a match differ, as plain data.

use tunefinch_sound::analysis::Descriptors;
use tunefinch_sound::ctrnn::Network;

use super::Steering;
use super::mutation::{Genome, TimeStep};
use super::population::MOST_CELLS;
use crate::jobs::Discover;
use crate::novelty::Method;

/// All that a task needs of its job's options.
pub(super) struct Policy<'a> {
    /// What is measured in a network, and how far apart two of them are.
    pub method: &'a Method,
    pub genome: Genome,
    pub objective: Objective,
    /// If there are any, new cells are their mutants, and only sounds near them count as novel.
    pub favourites: &'a [Network],
    pub variation: Variation,
    /// How many sounds a task may find, to choose its candidates from.
    pub most_finds: usize,
    pub rules: Rules,
}

/// How each step of opt-aiNet is taken.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub first_cells: usize,
    pub most_cells: usize,
    pub cloning: Cloning,
    pub step_size: StepSize,
    pub admission: Admission,
    pub success: Success,
    pub retirement: Retirement,
    /// In thresholds: suppression drops a cell that is nearer than this to a fitter one.
    pub spacing: f32,
    /// Random cells added on stagnation, for each cell that suppression left.
    pub random_share: f32,
    pub refill: Refill,
}

/// What makes a cell fit.
#[derive(Clone, Copy)]
pub(super) enum Objective {
    /// Distance from the persistent population.
    Novelty,
    /// Closeness to a recording with these descriptors.
    Closeness(Descriptors),
}

/// What a clone is made from.
#[derive(Clone, Copy)]
pub(super) enum Variation {
    Mutation,
    /// A random network stands in for each clone, as a baseline.
    Random,
}

/// How many clones a generation has.
#[derive(Clone, Copy)]
pub(super) enum Cloning {
    /// This many for each cell.
    PerCell(usize),
    /// This many less the newcomers, whatever the population's size, so no SIMD lane runs empty.
    PerGeneration(usize),
}

/// How a clone comes by the scale of its mutation's steps.
#[derive(Clone, Copy)]
pub(super) enum StepSize {
    Inherited,
    /// The parent's scale is itself mutated, so that selection tunes it.
    SelfAdapting,
}

/// Which cells are put forward for the archive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Admission {
    /// The fittest cell that passes the threshold, after which the search starts anew.
    FittestThenRestart,
    /// Each clone that passes the threshold, as soon as it is evaluated.
    EveryNovelClone,
    /// This many of the fittest cells at the end of each task, however like others they are.
    FittestOfTask(usize),
}

/// What keeps a cell from counting as idle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Success {
    /// One of its clones was put forward.
    Admission,
    /// One of its clones was fitter than it, or it is the fittest cell of all.
    Improvement,
}

/// Which cells suppression drops even though no other is like them.
#[derive(Clone, Copy)]
pub(super) enum Retirement {
    Never,
    /// Cells that are inaudible, or have been idle for this many generations.
    IdleFor(u32),
}

/// What fills the room that is left once the random cells have been added.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Refill {
    Nothing,
    /// Archived sounds from where there are fewest, or while there are none, the task's finds.
    ScarceRegions,
    /// The task's finds alone, since the archive's sounds lie away from where it is steered.
    OwnFinds,
}

impl Rules {
    /// The paper gives the first cells and the clones; the random share is de Castro's.
    const PAPER: Self = Self {
        first_cells: 10,
        most_cells: 20,
        cloning: Cloning::PerCell(5),
        step_size: StepSize::Inherited,
        admission: Admission::FittestThenRestart,
        success: Success::Admission,
        retirement: Retirement::Never,
        spacing: 1.0,
        random_share: 0.4,
        refill: Refill::Nothing,
    };

    /// A restart wastes most finds, and most random networks are silent or noise.
    const IMPROVED: Self = Self {
        first_cells: MOST_CELLS,
        most_cells: MOST_CELLS,
        cloning: Cloning::PerGeneration(8 * MOST_CELLS),
        admission: Admission::EveryNovelClone,
        retirement: Retirement::IdleFor(2),
        random_share: 0.03,
        refill: Refill::ScarceRegions,
        ..Self::PAPER
    };

    const LIKE: Self = Self { refill: Refill::OwnFinds, ..Self::IMPROVED };

    /// A match closes in by many small steps, so its cells get longer, and may be more alike.
    const MATCH: Self = Self {
        step_size: StepSize::SelfAdapting,
        admission: Admission::FittestOfTask(4),
        success: Success::Improvement,
        retirement: Retirement::IdleFor(15),
        spacing: 0.2,
        random_share: 0.25,
        ..Self::LIKE
    };
}

impl<'a> Policy<'a> {
    pub fn of(discover: &'a Discover) -> Self {
        let (rules, time_step) = match (&discover.method, &discover.steering) {
            (Method::Paper(_), _) => (Rules::PAPER, TimeStep::Fixed),
            (_, Steering::Free) => (Rules::IMPROVED, TimeStep::Evolved),
            (_, Steering::Like(_) | Steering::Import(_)) => (Rules::LIKE, TimeStep::Evolved),
            (_, Steering::Match(_)) => (Rules::MATCH, TimeStep::Evolved),
        };
        Self {
            method: &discover.method,
            genome: Genome { shape: discover.shape, time_step },
            objective: match discover.steering {
                Steering::Match(target) => Objective::Closeness(target),
                _ => Objective::Novelty,
            },
            favourites: discover.steering.networks(),
            variation: if discover.random { Variation::Random } else { Variation::Mutation },
            most_finds: discover.max_finds(),
            rules,
        }
    }
}
