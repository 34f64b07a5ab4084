//! The calls that users' programs make: jobs, the archive, styles and blobs.

use std::time::Duration;

use tunefinch_evolve::{ContentHash, JobId, Name};

use super::{Client, ClientError, convert_all, service};
use crate::convert::text_or_empty;
use crate::{
    CHUNK_BYTES, Entry, Filter, Invalid, JobReport, JobRequest, Likeness, MAX_IDS, MAX_PAGE,
    NamedStyle, wire,
};

impl Client {
    /// Whether the coordinator outlives the command that uses it.
    pub async fn is_standing(&self) -> Result<bool, ClientError> {
        Ok(service!(self, nodes_client::NodesClient)
            .about(wire::AboutRequest {})
            .await?
            .into_inner()
            .standing)
    }

    pub async fn submit(&self, request: JobRequest) -> Result<JobReport, ClientError> {
        Ok(service!(self, jobs_client::JobsClient)
            .submit(wire::JobRequest::from(request))
            .await?
            .into_inner()
            .try_into()?)
    }

    /// The job once it is no longer under way, or as it stands after `timeout`.
    pub async fn wait(&self, id: JobId, timeout: Duration) -> Result<JobReport, ClientError> {
        let request = wire::WaitRequest { id, timeout_ms: timeout.as_millis() as u32 };
        Ok(service!(self, jobs_client::JobsClient).wait(request).await?.into_inner().try_into()?)
    }

    pub async fn cancel(&self, id: JobId) -> Result<JobReport, ClientError> {
        Ok(service!(self, jobs_client::JobsClient)
            .cancel(wire::JobId { id })
            .await?
            .into_inner()
            .try_into()?)
    }

    pub async fn resume(&self, id: JobId) -> Result<JobReport, ClientError> {
        Ok(service!(self, jobs_client::JobsClient)
            .resume(wire::JobId { id })
            .await?
            .into_inner()
            .try_into()?)
    }

    pub async fn jobs(&self) -> Result<Vec<JobReport>, ClientError> {
        let mut jobs: Vec<JobReport> = Vec::new();
        loop {
            let request = wire::ListJobsRequest { after: jobs.last().map_or(0, |job| job.id) };
            let page =
                service!(self, jobs_client::JobsClient).list(request).await?.into_inner().jobs;
            if page.is_empty() {
                return Ok(jobs);
            }
            jobs.extend(convert_all::<_, JobReport>(page)?);
        }
    }

    /// Up to `limit` entries, through as many pages as that takes.
    pub async fn list(
        &self,
        archive: &Name,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Entry>, ClientError> {
        let mut request = wire::ListRequest { archive: archive.to_string(), ..filter.into() };
        let mut entries = Vec::new();
        while entries.len() < limit {
            request.page_size = (limit - entries.len()).min(MAX_PAGE as usize) as u32;
            let page = service!(self, archive_client::ArchiveClient)
                .list(request.clone())
                .await?
                .into_inner();
            entries.extend(convert_all::<_, Entry>(page.entries)?);
            request.page_token = page.next_page_token;
            if request.page_token.is_empty() {
                break;
            }
        }
        Ok(entries)
    }

    /// Whole entries, from any archive unless one is named.
    pub async fn get(
        &self,
        archive: Option<&Name>,
        ids: &[String],
    ) -> Result<Vec<Entry>, ClientError> {
        let mut entries = Vec::new();
        for ids in ids.chunks(MAX_IDS) {
            let request = wire::GetRequest { archive: text_or_empty(archive), ids: ids.to_vec() };
            entries.extend(
                service!(self, archive_client::ArchiveClient)
                    .get(request)
                    .await?
                    .into_inner()
                    .entries,
            );
        }
        convert_all(entries)
    }

    pub async fn nearest(
        &self,
        archive: Option<&Name>,
        like: &Likeness,
        count: u32,
    ) -> Result<Vec<(Entry, f32)>, ClientError> {
        let (id, descriptors) = match like {
            Likeness::Stored(id) => (id.clone(), None),
            Likeness::Heard(heard) => (String::new(), Some((*heard).into())),
        };
        let request =
            wire::NearestRequest { archive: text_or_empty(archive), id, count, descriptors };
        let neighbours = service!(self, archive_client::ArchiveClient)
            .nearest(request)
            .await?
            .into_inner()
            .neighbours;
        let convert = |neighbour: wire::Neighbour| {
            Ok((neighbour.entry.unwrap_or_default().try_into()?, neighbour.distance))
        };
        neighbours.into_iter().map(convert).collect()
    }

    pub async fn styles(&self) -> Result<Vec<NamedStyle>, ClientError> {
        convert_all(
            service!(self, styles_client::StylesClient)
                .list(wire::ListStylesRequest {})
                .await?
                .into_inner()
                .styles,
        )
    }

    /// Names a style that was sent with [`Self::put_blob`].
    pub async fn import_style(
        &self,
        name: &Name,
        hash: ContentHash,
        replace: bool,
    ) -> Result<(), ClientError> {
        service!(self, styles_client::StylesClient)
            .import(wire::ImportStyleRequest {
                name: name.to_string(),
                hash: hash.to_string(),
                replace,
            })
            .await?;
        Ok(())
    }

    pub async fn remove_style(&self, name: &Name) -> Result<(), ClientError> {
        service!(self, styles_client::StylesClient)
            .remove(wire::RemoveStyleRequest { name: name.to_string() })
            .await?;
        Ok(())
    }

    pub async fn put_blob(&self, bytes: &[u8]) -> Result<ContentHash, ClientError> {
        let chunks: Vec<_> =
            bytes.chunks(CHUNK_BYTES).map(|data| wire::Chunk { data: data.to_vec() }).collect();
        let reply = service!(self, blobs_client::BlobsClient)
            .put(tokio_stream::iter(chunks))
            .await?
            .into_inner();
        Ok(reply.hash.parse().map_err(Invalid::from)?)
    }

    pub async fn get_blob(&self, hash: ContentHash) -> Result<Vec<u8>, ClientError> {
        let mut chunks = service!(self, blobs_client::BlobsClient)
            .get(wire::BlobHash { hash: hash.to_string() })
            .await?
            .into_inner();
        let mut bytes = Vec::new();
        while let Some(chunk) = chunks.message().await? {
            bytes.extend(chunk.data);
        }
        if ContentHash::of(&bytes) == hash {
            Ok(bytes)
        } else {
            Err(ClientError::Malformed(format!("blob {hash} is damaged")))
        }
    }
}
