//! The calls on jobs, and on the cluster that runs them.

use std::time::Duration;

use tunefinch_evolve::jobs::{JobReport, JobRequest};
use tunefinch_evolve::{ClusterStatus, JobId};

use super::{Client, ClientError, service};
use crate::invalid::convert_all;
use crate::wire;

impl Client {
    /// The nodes and the archives' sizes.
    pub async fn status(&self) -> Result<ClusterStatus, ClientError> {
        let reply =
            service!(self, cluster_client::ClusterClient).status(wire::StatusRequest {}).await?;
        Ok(reply.into_inner().try_into()?)
    }

    /// The link that lets a browser into the explorer that the coordinator serves.
    pub async fn explorer_link(&self) -> Result<String, ClientError> {
        let request = wire::ExplorerLinkRequest {};
        let reply = service!(self, cluster_client::ClusterClient).explorer_link(request).await?;
        Ok(reply.into_inner().url)
    }

    /// Returns once the job is stored, not once it is done.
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

    /// Stops a job and its group, so that they can be resumed. One that has ended is left as it is.
    pub async fn cancel(&self, id: JobId) -> Result<JobReport, ClientError> {
        Ok(service!(self, jobs_client::JobsClient)
            .cancel(wire::JobId { id })
            .await?
            .into_inner()
            .try_into()?)
    }

    /// Goes on with a job and its group. One that is under way or done is left as it is.
    pub async fn resume(&self, id: JobId) -> Result<JobReport, ClientError> {
        Ok(service!(self, jobs_client::JobsClient)
            .resume(wire::JobId { id })
            .await?
            .into_inner()
            .try_into()?)
    }

    /// The jobs after job `after`, oldest first; perhaps only those `under_way`.
    pub async fn jobs(&self, after: JobId, under_way: bool) -> Result<Vec<JobReport>, ClientError> {
        let mut jobs: Vec<JobReport> = Vec::new();
        loop {
            let request =
                wire::ListJobsRequest { after: jobs.last().map_or(after, |job| job.id), under_way };
            let page =
                service!(self, jobs_client::JobsClient).list(request).await?.into_inner().jobs;
            if page.is_empty() {
                return Ok(jobs);
            }
            jobs.extend(convert_all::<_, JobReport>(page)?);
        }
    }
}
