//! Keeps what a node has lately made of blobs, such as decoded styles.

use std::collections::VecDeque;
use std::sync::Arc;

use tokio::sync::Mutex;
use tunefinch_evolve::ContentHash;
use tunefinch_proto::Client;

use crate::TaskError;

const KEPT: usize = 4;

/// The last few values made from blobs, by hash.
pub struct BlobCache<T>(Mutex<VecDeque<(ContentHash, Arc<T>)>>);

impl<T> Default for BlobCache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> BlobCache<T> {
    /// Fetches the blob and has `make` read it, unless its value is still kept.
    pub async fn get<E: ToString>(
        &self,
        client: &Client,
        hash: ContentHash,
        make: impl FnOnce(&[u8]) -> Result<T, E>,
    ) -> Result<Arc<T>, TaskError> {
        let mut recent = self.0.lock().await;
        let value = match recent
            .iter()
            .position(|(kept, _)| *kept == hash)
            .and_then(|at| recent.remove(at))
        {
            Some((_, value)) => value,
            None => Arc::new(
                make(&client.get_blob(hash).await?)
                    .map_err(|error| TaskError::Failed(error.to_string()))?,
            ),
        };
        recent.truncate(KEPT - 1);
        recent.push_front((hash, value.clone()));
        Ok(value)
    }
}
