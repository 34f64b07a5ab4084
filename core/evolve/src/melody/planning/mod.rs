//! Draws the plan of each new tune from the style, and cuts it to the request.

mod choice;
mod drawbacks;
mod forms;
mod original;
mod planner;
mod prime;
mod register;

pub(crate) use original::Original;
pub use planner::Planner;
pub use prime::Prime;
