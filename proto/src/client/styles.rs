//! The calls on styles and blobs.

use tunefinch_evolve::{ContentHash, Name, NamedStyle};

use super::{Client, ClientError, service};
use crate::invalid::convert_all;
use crate::{CHUNK_BYTES, Invalid, wire};

impl Client {
    /// The user's styles by name, and then the built-in one.
    pub async fn styles(&self) -> Result<Vec<NamedStyle>, ClientError> {
        let reply =
            service!(self, styles_client::StylesClient).list(wire::ListStylesRequest {}).await?;
        Ok(convert_all(reply.into_inner().styles)?)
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

    /// Takes the name away; tunes made with the style stay.
    pub async fn remove_style(&self, name: &Name) -> Result<(), ClientError> {
        service!(self, styles_client::StylesClient)
            .remove(wire::RemoveStyleRequest { name: name.to_string() })
            .await?;
        Ok(())
    }

    /// Returns once it is on the coordinator's disk.
    pub async fn put_blob(&self, bytes: &[u8]) -> Result<ContentHash, ClientError> {
        let chunks: Vec<_> =
            bytes.chunks(CHUNK_BYTES).map(|data| wire::Chunk { data: data.to_vec() }).collect();
        let reply = service!(self, blobs_client::BlobsClient)
            .put(tokio_stream::iter(chunks))
            .await?
            .into_inner();
        Ok(reply.hash.parse().map_err(Invalid::from)?)
    }

    /// Fails unless the bytes have that hash.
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
