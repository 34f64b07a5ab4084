//! Holds a tune being written to the plan of a real one.

use crate::text::{Cues, Echoes, is_echo};

/// How much likelier the plan makes the way that it opens a span. It does not insist, because the
/// model knows better whether a repeat fits the notes before it.
const PLANNED_WEIGHT: f32 = 100.0;

pub(super) struct FormPlan {
    /// The plans that the tune may still follow. The model chooses its pickup, which leaves one.
    plans: Vec<Cues>,
}

impl FormPlan {
    /// `plans` must agree on any sign before the first note.
    pub fn new(plans: Vec<Cues>) -> Option<Self> {
        (!plans.is_empty()).then_some(Self { plans })
    }

    /// Gives `follower` the sign that is due, if one is, and fences off the next. A pickup ends
    /// only where the model `offers_sign`.
    pub fn due_sign(&mut self, follower: &mut Echoes, offers_sign: bool) -> Option<String> {
        let now = follower.strict().written_steps()?;
        let is_due = |plan: &Cues| {
            let fits = |sign: &str| follower.strict().after_all(sign).is_some();
            plan.signs.front().is_some_and(|(step, sign)| *step == now && fits(sign))
        };
        let due =
            self.plans.iter().position(is_due).filter(|_| offers_sign || self.plans.len() == 1)?;
        if now > 0 {
            self.plans = vec![self.plans.swap_remove(due)];
        }
        let (_, sign) = self.plans.iter_mut().filter_map(|plan| plan.signs.pop_front()).last()?;
        if let [Cues { signs, .. }] = self.plans.as_slice()
            && let Some((step, next)) = signs.front()
        {
            follower.fence(*step, next.trim_end() == "|");
        }
        sign.chars().all(|c| follower.take(c)).then_some(sign)
    }

    /// What the chance of opening the next span with `c` is multiplied by.
    pub fn weight(&self, follower: &Echoes) -> impl Fn(char) -> f32 + use<> {
        let now = follower.strict().written_steps();
        let planned = self.plans[0].echoes.iter().find(|(step, _)| Some(*step) == now);
        let planned = planned.map_or(' ', |&(_, mark)| mark);

        move |c| if c == planned { PLANNED_WEIGHT } else { f32::from(opens_span(c)) }
    }
}

pub(super) fn opens_span(c: char) -> bool {
    c == ' ' || is_echo(c)
}
