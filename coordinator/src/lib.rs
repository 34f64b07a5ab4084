//! The coordinator: a scheduler that does no I/O, the store that it commits to, and the gRPC
//! service in front of both.

mod catalog;
mod home;
mod keeper;
mod refusal;
pub mod scheduler;
mod server;
mod service;
mod store;

pub use catalog::Catalog;
pub use home::{Home, HomeError};
pub use refusal::Refusal;
pub use server::{Config, Coordinator, ServeError};
pub use store::StoreError;
