//! Keeps what a node has lately made of blobs, such as decoded styles.

use std::sync::Arc;

use quick_cache::sync::Cache;
use tunefinch_evolve::ContentHash;
use tunefinch_proto::Client;

use crate::TaskError;

const KEPT: usize = 4;

/// A few values made from blobs, by hash.
pub struct BlobCache<T>(Cache<ContentHash, Arc<T>>);

impl<T> Default for BlobCache<T> {
    fn default() -> Self {
        Self(Cache::new(KEPT))
    }
}

impl<T> BlobCache<T> {
    /// Fetches the blob and has `make` read it, unless its value is kept or being made.
    pub async fn get<E: ToString>(
        &self,
        client: &Client,
        hash: ContentHash,
        make: impl FnOnce(&[u8]) -> Result<T, E>,
    ) -> Result<Arc<T>, TaskError> {
        let fetch = async {
            let bytes = client.get_blob(hash).await?;
            make(&bytes).map(Arc::new).map_err(TaskError::failed)
        };
        self.0.get_or_insert_async(&hash, fetch).await
    }
}
