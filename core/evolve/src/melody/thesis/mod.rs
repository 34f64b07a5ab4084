//! The thesis's EA (section 3): random notes on a grid of sixteenths, edited until all eight
//! characteristics lie within the corpus's ranges.

mod edits;
mod island;
mod layout;
mod search;

pub(super) use island::ThesisIsland;
pub(super) use search::Search;
