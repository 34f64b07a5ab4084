//! The calls that remove things, and give their space back. Without `force`, each only says what
//! it would do.

use tunefinch_evolve::{Compaction, Removal, Removed};

use super::{Client, ClientError, service};
use crate::convert::text_or_empty;
use crate::wire;

impl Client {
    /// Removes all that it reports, or nothing.
    pub async fn remove(&self, removal: &Removal, force: bool) -> Result<Removed, ClientError> {
        let mut request = wire::RemoveRequest { force, ..Default::default() };
        match removal {
            Removal::Entries { ids, archive } => {
                request.ids = ids.clone();
                request.archive = text_or_empty(archive.as_ref());
            }
            Removal::FoundBy(jobs) => request.jobs = jobs.clone(),
            Removal::Archive(archive) => request.archive = archive.to_string(),
            Removal::Jobs(ids) => {
                let request = wire::RemoveJobsRequest { ids: ids.clone(), force };
                let reply = service!(self, jobs_client::JobsClient).remove(request).await?;
                return Ok(reply.into_inner().into());
            }
        }
        let reply = service!(self, archive_client::ArchiveClient).remove(request).await?;
        Ok(reply.into_inner().into())
    }

    /// Writes the store anew without what has been removed, and deletes the unused blobs.
    pub async fn compact(&self, force: bool) -> Result<Compaction, ClientError> {
        let request = wire::CompactRequest { force };
        let reply = service!(self, archive_client::ArchiveClient).compact(request).await?;
        Ok(reply.into_inner().into())
    }
}
