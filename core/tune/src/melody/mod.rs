//! A tune as the models and the EA see it: a plan, and the figures that fill its slots.
//!
//! The played tune is cut into slots of about half a bar. Slots that sound the same share one
//! figure, so a change to a figure is heard wherever it comes round again.

mod extract;
mod figure;
mod hints;
mod notate;
mod plan;
mod scale;
mod splice;

use serde::{Deserialize, Serialize};

pub use extract::KINDS;
pub use figure::{Figure, LENGTHS, Note, Onset, fits_after};
pub use hints::{Likeness, Rhythm, Texture};
pub use plan::{Link, PART_BARS, Plan, Shape, Slot};
pub use scale::Scale;
pub use splice::Renumbering;

/// A plan with its notes, or with some of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Melody {
    pub plan: Plan,
    /// One for each of the plan's shapes. One that is shorter than its shape is yet to be finished.
    pub figures: Vec<Figure>,
}

impl Melody {
    /// A melody that is yet to be written, but for the figures that only hold a note on.
    pub fn blank(plan: Plan) -> Self {
        let figure = |shape: &Shape| match shape.rhythm {
            Some(Rhythm { notes: 1, is_held: true, .. }) => {
                Figure::from_iter([Note { pitch: None, ticks: shape.ticks }])
            }
            _ => Figure::new(),
        };
        Self { figures: plan.shapes.iter().map(figure).collect(), plan }
    }
}
