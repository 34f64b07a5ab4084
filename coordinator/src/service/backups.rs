//! The Backups service.

use std::io::{self, BufWriter, Write};

use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};
use tunefinch_proto::wire::backups_server::Backups;
use tunefinch_proto::{CHUNK_BYTES, MAX_BACKUP_BYTES, optional_name, wire};

use super::{Reply, Service};
use crate::StoreError;
use crate::backup::{self, BackupError, Snapshot};
use crate::scheduler_thread::Stopping;

/// Sends what is written to it down a reply's stream, no faster than the client reads.
struct ChunkWriter(mpsc::Sender<Result<wire::Chunk, Status>>);

impl Write for ChunkWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let data = &bytes[..bytes.len().min(CHUNK_BYTES)];
        self.0
            .blocking_send(Ok(wire::Chunk { data: data.to_vec() }))
            .map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Service {
    async fn snapshot(&self, scope: wire::Scope) -> Result<Snapshot, Status> {
        let only = optional_name(scope.archive)?;
        Ok(self
            .scheduler
            .durably(move |scheduler| Snapshot::of(scheduler, only.as_ref()))
            .await??)
    }
}

#[tonic::async_trait]
impl Backups for Service {
    type BackupStream = ReceiverStream<Result<wire::Chunk, Status>>;

    async fn verify(&self, request: Request<wire::Scope>) -> Reply<wire::VerifyReply> {
        let positions = self.hold_positions().await;
        let snapshot = self.snapshot(request.into_inner()).await?;
        // An embedded coordinator checked its files a moment ago, as it started.
        let mut trial = None;
        if self.standing {
            let store = self.store.clone();
            trial = Some(self.scheduler.between_commits(move |_| store.copy_for_trial()).await?);
        }
        let verdict = self.on_disk(move |store| {
            let _held = positions;
            let mut verdict = backup::verify(&snapshot, store);
            match trial.map_or(Ok(()), |trial| trial?.check()) {
                Err(damage @ StoreError::Damaged(_)) => verdict.faults.push(damage.to_string()),
                checked => checked?,
            }
            Ok(verdict)
        });
        Ok(Response::new(verdict.await?.into()))
    }

    async fn backup(&self, request: Request<wire::Scope>) -> Reply<Self::BackupStream> {
        let positions = self.hold_positions().await;
        let snapshot = self.snapshot(request.into_inner()).await?;
        let store = self.store.clone();
        let (chunks, stream) = mpsc::channel(4);
        spawn_blocking(move || {
            let _held = positions;
            let file = BufWriter::with_capacity(CHUNK_BYTES, ChunkWriter(chunks.clone()));
            if let Err(error) = backup::write(snapshot, &store, file) {
                let _ = chunks.blocking_send(Err(error.into()));
            }
        });
        Ok(Response::new(stream.into()))
    }

    async fn restore(
        &self,
        request: Request<Streaming<wire::RestoreRequest>>,
    ) -> Reply<wire::Inventory> {
        let mut requests = request.into_inner();
        let wire::RestoreRequest { scope, replace_styles, data } =
            requests.message().await?.unwrap_or_default();
        let only = optional_name(scope.unwrap_or_default().archive)?;
        let mut file =
            tokio::fs::File::from(self.on_disk(|store| Ok(store.blobs.scratch_file()?)).await?);
        let mut next = Some(data);
        let mut length = 0;
        while let Some(data) = next {
            length += data.len() as u64;
            if length > MAX_BACKUP_BYTES {
                return Err(Status::resource_exhausted(format!(
                    "a backup holds at most {} GiB",
                    MAX_BACKUP_BYTES >> 30
                )));
            }
            file.write_all(&data).await.map_err(StoreError::from)?;
            next = requests.message().await?.map(|request| request.data);
        }
        file.flush().await.map_err(StoreError::from)?;
        let file = file.into_std().await;
        let Self { scheduler, store, .. } = self.clone();
        let positions = self.hold_positions().await;
        let added = spawn_blocking(move || {
            let _held = positions;
            backup::restore(file, only.as_ref(), replace_styles, &scheduler, &store)
        });
        let added = added.await.map_err(|_| Stopping)??;
        tracing::info!(added.sounds, added.tunes, added.styles, added.jobs, "backup restored");
        Ok(Response::new(added.into()))
    }
}

impl From<BackupError> for Status {
    fn from(error: BackupError) -> Self {
        match error {
            BackupError::Refused(refusal) => refusal.into(),
            BackupError::Store(error) => error.into(),
            BackupError::Stopping(stopping) => stopping.into(),
            BackupError::Lacking(_) => Self::data_loss(error.to_string()),
            BackupError::Write(_) => Self::internal(error.to_string()),
            _ => Self::invalid_argument(error.to_string()),
        }
    }
}
