//! Records to and from domain types.
//!
//! Reading checks only what a type needs in order to be used, never today's limits on new jobs.

mod backup;
mod entries;
mod job;
mod options;
mod plan;
mod style;
mod words;

pub use options::{decode_options, encode_options};
