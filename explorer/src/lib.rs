//! The explorer: a page, and the HTTP layer through which it makes the command line's own calls.

mod api;
mod backend;
mod failure;
mod gate;
mod page;
mod server;

pub use backend::StartedJobs;
pub use server::{Explorer, ListenError};
