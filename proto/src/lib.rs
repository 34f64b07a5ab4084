//! The `tunefinch.v1` gRPC protocol and the stored records, their conversion to and from domain
//! types, and a typed client.

mod client;
mod convert;
mod dates;
mod invalid;
pub mod records;
pub mod style_bundle;
pub mod style_file;
mod submission;
mod token;

pub use client::{Client, ClientError, Trust};
pub use convert::optional_name;
pub use invalid::Invalid;
pub use submission::{report, submission};
pub use token::Token;

/// The generated wire types.
#[allow(missing_docs, reason = "the .proto files comment on what needs it")]
pub mod wire {
    tonic::include_proto!("tunefinch.v1");

    /// For gRPC reflection.
    pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");
}

/// Rises whenever a request or a task would be read, or would come out, differently than before.
pub const PROTOCOL: u32 = 3;
/// The largest gRPC message, either way.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// The largest style, corpus or training checkpoint.
pub const MAX_BLOB_BYTES: usize = 256 << 20;
/// The largest backup that can be restored.
pub const MAX_BACKUP_BYTES: u64 = 16 << 30;
/// Blobs and backups are streamed in pieces of this size.
pub const CHUNK_BYTES: usize = 1 << 20;
/// The most entries in a page of a listing.
pub const MAX_PAGE: u32 = 10_000;
/// The most ids in one call.
pub const MAX_IDS: usize = 100;
/// Both ends ping this often, and give up on a peer that has not answered in as long again.
pub const KEEPALIVE: std::time::Duration = std::time::Duration::from_secs(5);
