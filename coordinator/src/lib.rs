//! The coordinator: a scheduler that does no I/O, the store that it commits to, and the gRPC
//! service in front of both.

pub mod backup;
mod catalog;
mod home;
mod keeper;
mod metrics;
mod refusal;
mod routes;
pub mod scheduler;
mod server;
mod service;
mod store;

pub use catalog::Catalog;
pub use home::{Home, HomeError, sync_folder};
pub use refusal::Refusal;
pub use server::{Config, Coordinator, ServeError, Tls, from_here};
pub use store::StoreError;

/// The file of the style that every home starts with.
pub static BUILT_IN_STYLE: &[u8] = include_bytes!("../styles/nottingham.style");
