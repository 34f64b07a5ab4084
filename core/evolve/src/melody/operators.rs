//! The melody EA's operators, and how often each is chosen.

use rand::{Rng, RngExt};

use crate::jobs::{Compose, FitnessKind};

/// A way to make a child from a draft.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    /// Takes bars from another tune.
    Crossover,
    /// Edits one to three single notes.
    Edit,
    /// Makes one span a sequence of another.
    Sequence,
    /// Draws one span again from the style's habits.
    Redraw,
    /// Mends the ending, or redraws a span if the ending is sound.
    Cadence,
}

/// How often each operator is chosen.
pub(super) struct Operators {
    /// Each weight is in hundredths. The rows' order decides which roll means which operator.
    weights: &'static [(Operator, u32)],
    /// What stands in for crossover while there is no tune to cross with.
    pub without_donor: Operator,
}

impl Operators {
    const THESIS: Self = Self {
        weights: &[(Operator::Crossover, 4), (Operator::Edit, 96)],
        without_donor: Operator::Edit,
    };

    const STYLE: Self = Self {
        weights: &[
            (Operator::Crossover, 20),
            (Operator::Redraw, 25),
            (Operator::Sequence, 30),
            (Operator::Redraw, 5),
            (Operator::Cadence, 20),
        ],
        without_donor: Operator::Redraw,
    };

    /// The style's habits may never reach a user's target, so single notes are edited too.
    const STYLE_WITH_TARGETS: Self = Self {
        weights: &[
            (Operator::Crossover, 20),
            (Operator::Edit, 25),
            (Operator::Sequence, 30),
            (Operator::Redraw, 5),
            (Operator::Cadence, 20),
        ],
        without_donor: Operator::Edit,
    };

    pub fn of(compose: &Compose) -> Self {
        match compose.fitness {
            FitnessKind::Thesis => Self::THESIS,
            FitnessKind::Style if compose.controls.targets.is_empty() => Self::STYLE,
            FitnessKind::Style => Self::STYLE_WITH_TARGETS,
        }
    }

    pub fn draw(&self, rng: &mut impl Rng) -> Operator {
        self.at(rng.random_range(0..100))
    }

    fn at(&self, mut roll: u32) -> Operator {
        for &(operator, weight) in self.weights {
            if roll < weight {
                return operator;
            }
            roll -= weight;
        }
        unreachable!("the weights add up to 100")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operator_gets_its_weight_of_the_hundred_rolls() {
        for table in [Operators::THESIS, Operators::STYLE, Operators::STYLE_WITH_TARGETS] {
            let rolled: Vec<_> = (0..100).map(|roll| table.at(roll)).collect();
            let repeated = |&(operator, weight)| std::iter::repeat_n(operator, weight as usize);
            assert_eq!(rolled, table.weights.iter().flat_map(repeated).collect::<Vec<_>>());
        }
    }
}
