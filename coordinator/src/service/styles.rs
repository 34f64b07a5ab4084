//! The Styles and Blobs services.

use std::borrow::Cow;

use tonic::{Code, Request, Response, Status, Streaming};
use tunefinch_evolve::{ContentHash, Name, NamedStyle};
use tunefinch_proto::style_file::StyleFileError;
use tunefinch_proto::wire::blobs_server::Blobs;
use tunefinch_proto::wire::styles_server::Styles;
use tunefinch_proto::{CHUNK_BYTES, Invalid, MAX_BLOB_BYTES, style_file, wire};

use super::{Reply, Service};
use crate::StoreError;
use crate::store::Store;

#[tonic::async_trait]
impl Styles for Service {
    async fn list(&self, _: Request<wire::ListStylesRequest>) -> Reply<wire::ListStylesReply> {
        let styles = self.scheduler.durably(|scheduler| scheduler.catalog().named_styles()).await?;
        Ok(Response::new(wire::ListStylesReply {
            styles: styles.into_iter().map(Into::into).collect(),
        }))
    }

    async fn import(&self, request: Request<wire::ImportStyleRequest>) -> Reply<wire::NamedStyle> {
        let wire::ImportStyleRequest { name, hash, replace } = request.into_inner();
        let name = Name::try_from(name).map_err(Invalid::from)?;
        let sent = hash.parse().map_err(Invalid::from)?;
        let file = self.blob(sent).await?;
        let hash = self.on_disk(move |store| Ok(store_style(store, sent, &file))).await??;
        let named = NamedStyle { name: name.clone(), hash, built_in: false };
        self.scheduler
            .durably(move |scheduler| scheduler.name_style(name, hash, replace))
            .await??;
        Ok(Response::new(named.into()))
    }

    async fn remove(
        &self,
        request: Request<wire::RemoveStyleRequest>,
    ) -> Reply<wire::RemoveStyleReply> {
        let name = Name::try_from(request.into_inner().name).map_err(Invalid::from)?;
        self.scheduler.durably(move |scheduler| scheduler.remove_style(name)).await??;
        Ok(Response::new(wire::RemoveStyleReply {}))
    }
}

/// Checks the style in blob `sent`, and returns the blob that holds it in today's format.
fn store_style(store: &Store, sent: ContentHash, file: &[u8]) -> Result<ContentHash, Status> {
    style_file::read(file).map_err(|error| match error {
        StyleFileError::Foreign(why) => Invalid(format!("this is not a tunefinch style: {why}")),
        other => other.into(),
    })?;
    match style_file::upgrade(file).map_err(Invalid::from)? {
        Cow::Borrowed(_) if store.blobs.contains(sent) => Ok(sent),
        upgraded => Ok(store.blobs.put(&upgraded).map_err(StoreError::from)?),
    }
}

impl Service {
    pub(super) async fn blob(&self, hash: ContentHash) -> Result<Vec<u8>, Status> {
        match self.on_disk(move |store| Ok(store.blobs.get(hash))).await? {
            Err(fault @ StoreError::Blob { is_missing, .. }) => {
                let code = if is_missing { Code::NotFound } else { Code::DataLoss };
                Err(Status::new(code, self.explain(hash, fault).await?))
            }
            bytes => Ok(bytes?),
        }
    }

    /// Names the style that a bad blob holds, if it holds one.
    async fn explain(&self, hash: ContentHash, fault: StoreError) -> Result<String, Status> {
        let styles = self.scheduler.durably(|scheduler| scheduler.catalog().named_styles()).await?;
        Ok(match styles.iter().find(|style| style.hash == hash) {
            Some(NamedStyle { name, .. }) => format!(
                "style '{name}' cannot be read, since {fault}; restore a backup, import it again, \
                 or remove it"
            ),
            None => fault.to_string(),
        })
    }
}

#[tonic::async_trait]
impl Blobs for Service {
    type GetStream = tokio_stream::Iter<std::vec::IntoIter<Result<wire::Chunk, Status>>>;

    async fn put(&self, request: Request<Streaming<wire::Chunk>>) -> Reply<wire::BlobHash> {
        let mut chunks = request.into_inner();
        let mut bytes = Vec::new();
        while let Some(chunk) = chunks.message().await? {
            bytes.extend(chunk.data);
            if bytes.len() > MAX_BLOB_BYTES {
                return Err(Status::resource_exhausted(format!(
                    "a blob holds at most {} MiB",
                    MAX_BLOB_BYTES >> 20
                )));
            }
        }
        let hash = self.on_disk(move |store| Ok(store.blobs.put(&bytes)?)).await?;
        Ok(Response::new(wire::BlobHash { hash: hash.to_string() }))
    }

    async fn get(&self, request: Request<wire::BlobHash>) -> Reply<Self::GetStream> {
        let bytes = self.blob(request.into_inner().hash.parse().map_err(Invalid::from)?).await?;
        let chunks: Vec<_> =
            bytes.chunks(CHUNK_BYTES).map(|data| Ok(wire::Chunk { data: data.to_vec() })).collect();
        Ok(Response::new(tokio_stream::iter(chunks)))
    }
}
