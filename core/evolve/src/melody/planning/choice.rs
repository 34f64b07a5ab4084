//! Finds the style's plans that best suit a setting.

use std::collections::BTreeSet;

use rand::Rng;
use rand::seq::IndexedRandom;
use tunefinch_tune::melody::{Plan, Scale};
use tunefinch_tune::style::{Exemplar, Setting, Style};
use tunefinch_tune::{Chord, Mode, Quality};

/// A wish that fewer plans than this meet is met by changing a plan instead, since tunes on so few
/// would be much alike.
const ENOUGH: usize = 6;
const PLANS_PER_DRAW: usize = 3;

/// A real tune's plan.
#[derive(Clone, Copy)]
pub(super) struct Model<'a> {
    pub plan: &'a Plan,
    pub characteristics: [f32; 8],
    is_own: bool,
}

/// Plans to choose among. There is always one.
#[derive(Clone)]
pub(super) struct Choice<'a>(Vec<Model<'a>>);

impl<'a> Choice<'a> {
    /// All the style's plans; `None` if it has none.
    pub fn of(style: &'a Style) -> Option<Self> {
        let models = |exemplars: &'a [Exemplar], is_own| {
            exemplars.iter().filter_map(move |Exemplar { plan, characteristics, .. }| {
                Some(Model { plan: plan.as_ref()?, characteristics: *characteristics, is_own })
            })
        };
        let mut all: Vec<_> = models(&style.exemplars, true).collect();
        let mark = |model: &Model<'_>| model.characteristics.map(f32::to_bits);
        let own: BTreeSet<_> = all.iter().map(mark).collect();
        all.extend(models(&style.borrowed, false).filter(|model| !own.contains(&mark(model))));
        (!all.is_empty()).then_some(Self(all))
    }

    /// Those in the meter and dance of `setting`, and the style's own, as far as there are any.
    pub fn in_time(&self, setting: Setting) -> Self {
        let mut choice = self.clone();
        let is_compound = |setting: Setting| setting.pulse.meter().is_compound();
        choice.insist(|plan| is_compound(plan.setting) == is_compound(setting));
        choice.insist(|plan| plan.setting.pulse.span_ticks() == setting.pulse.span_ticks());
        choice.insist(|plan| plan.setting.pulse.bar_ticks() == setting.pulse.bar_ticks());
        choice.insist(|plan| plan.setting.dance == setting.dance);
        choice.narrow(ENOUGH, |model| model.is_own);
        choice.prefer(|plan| plan.setting.pulse == setting.pulse);
        choice
    }

    /// Keeps to those that are near the key of `setting`.
    pub fn near_key(&mut self, Setting { key, .. }: Setting) {
        self.narrow(2, |model| model.plan.setting.key.mode.is_major() == key.mode.is_major());
        self.prefer(|plan| plan.setting.key.mode == key.mode);
    }

    /// Keeps to those that suit, unless none does.
    pub fn insist(&mut self, suits: impl Fn(&Plan) -> bool) {
        self.narrow(1, |model| suits(model.plan));
    }

    /// Keeps to those that suit, if enough do.
    pub fn prefer(&mut self, suits: impl Fn(&Plan) -> bool) {
        self.narrow(ENOUGH, |model| suits(model.plan));
    }

    fn narrow(&mut self, least: usize, suits: impl Fn(&Model<'_>) -> bool) {
        if self.0.iter().filter(|model| suits(model)).count() >= least {
            self.0.retain(suits);
        }
    }

    pub fn plans(&self) -> impl Iterator<Item = &'a Plan> {
        self.0.iter().map(|model| model.plan)
    }

    /// `most` draws, or fewer among few plans, where the same one or two would always win.
    pub fn fair_draws(&self, most: usize) -> usize {
        most.min(self.0.len().div_ceil(PLANS_PER_DRAW))
    }

    /// Of so many `draws`, the one at the least `distance`.
    pub fn draw(
        &self,
        draws: usize,
        distance: impl Fn(&Model<'_>) -> f64,
        rng: &mut impl Rng,
    ) -> Model<'a> {
        let drawn = self.0.sample(rng, draws);
        *drawn.min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("there is always one")
    }
}

/// `plan` in `mode`, with each chord that the mode lacks changed for one that it has.
pub(super) fn in_mode(plan: &Plan, mode: Mode) -> Plan {
    let mut moved = plan.clone();
    let from = Scale::of(plan.setting.key.mode);
    if plan.setting.key.mode == mode {
        return moved;
    }
    moved.setting.key.mode = mode;
    let white = mode.white_key();
    let down = -i32::from(white.tonic.class());
    let on_degree =
        |degree: i8| white.triad_on((white.tonic.letter() + degree as usize) % 7).transposed(down);
    for slot in &mut moved.slots {
        let own = on_degree(from.step(slot.chord.root() as i8));
        // Where the dominant is minor, modal tunes take the chord a step below the tonic.
        let is_weak = own == Chord::new(7, Quality::Minor) && mode != Mode::Minor;
        slot.chord = if is_weak { on_degree(6) } else { own };
    }
    moved
}
