//! The calls that check, back up and restore a store. Each covers all archives unless one is named.

use std::fs::File;
use std::io::{Read, Write};

use tunefinch_evolve::{Inventory, Name, Verdict};

use super::{Client, ClientError, service};
use crate::convert::text_or_empty;
use crate::{CHUNK_BYTES, wire};

fn scope(archive: Option<&Name>) -> wire::Scope {
    wire::Scope { archive: text_or_empty(archive) }
}

impl Client {
    /// Has the coordinator read its store back and check it.
    pub async fn verify(&self, archive: Option<&Name>) -> Result<Verdict, ClientError> {
        Ok(service!(self, backups_client::BackupsClient)
            .verify(scope(archive))
            .await?
            .into_inner()
            .into())
    }

    /// Writes a backup into `file`, without syncing it.
    pub async fn backup(&self, archive: Option<&Name>, file: &mut File) -> Result<(), ClientError> {
        let mut chunks = service!(self, backups_client::BackupsClient)
            .backup(scope(archive))
            .await?
            .into_inner();
        while let Some(chunk) = chunks.message().await? {
            file.write_all(&chunk.data)?;
        }
        Ok(())
    }

    /// Returns what was added.
    pub async fn restore(
        &self,
        archive: Option<&Name>,
        replace_styles: bool,
        file: File,
    ) -> Result<Inventory, ClientError> {
        let scope = Some(scope(archive));
        // A read that fails ends the upload, which the coordinator then refuses as cut short.
        let requests = std::iter::from_fn(move || {
            let mut data = Vec::with_capacity(CHUNK_BYTES);
            (&file)
                .take(CHUNK_BYTES as u64)
                .read_to_end(&mut data)
                .ok()
                .filter(|&read| read > 0)?;
            Some(wire::RestoreRequest { scope: scope.clone(), replace_styles, data })
        });
        let reply = service!(self, backups_client::BackupsClient)
            .restore(tokio_stream::iter(requests))
            .await?;
        Ok(reply.into_inner().into())
    }
}
