//! The coordinator: a scheduler that does no I/O, the store that it commits to, and the gRPC
//! service in front of both.

pub mod backup;
mod catalog;
mod durable;
mod home;
mod metrics;
mod refusal;
mod release;
mod routes;
pub mod scheduler;
mod scheduler_thread;
pub mod secrets;
mod server;
mod service;
pub mod store;
pub mod wording;

pub use catalog::{Archive, Catalog};
pub use durable::sync_folder;
pub use home::{Home, HomeError};
pub use refusal::Refusal;
pub use release::{BUILT_IN_STYLES, RELEASE};
pub use secrets::Tls;
pub use server::{Config, Coordinator, ServeError, from_here};
pub use store::StoreError;
