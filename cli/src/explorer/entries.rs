//! What sounds and tunes share: listing, stars and downloads.

use std::io::{Cursor, Write};

use anyhow::{Result, anyhow};
use axum::Json;
use axum::extract::{Path, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use tunefinch_evolve::{Entry, Filter, Kind, Name};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{Backend, Reply, compute};
use crate::exports::{Files, Format, files_of};

#[derive(Deserialize)]
pub struct Listing {
    archive: Name,
    /// The `next` of an earlier reply.
    #[serde(default)]
    from: String,
    #[serde(default)]
    starred: bool,
}

#[derive(Serialize)]
pub struct Listed<T> {
    rows: Vec<T>,
    /// Where to ask from: at once if there are `more`, and otherwise when the archive has grown.
    next: String,
    more: bool,
}

impl Listing {
    pub async fn page<T>(
        &self,
        backend: &Backend,
        kind: Kind,
        row: impl Fn(Entry) -> Option<T>,
    ) -> Reply<Json<Listed<T>>> {
        let filter = &Filter { kind: Some(kind), starred: self.starred, ..Filter::default() };
        let page = backend
            .call(|client| async move {
                client.page(&self.archive, filter, self.from.clone(), usize::MAX).await
            })
            .await?;
        let rows = page.entries.into_iter().filter_map(row).collect();
        Ok(Json(Listed { rows, more: page.next.is_some(), next: page.next.unwrap_or(page.later) }))
    }
}

/// An id is a hash, so what is rendered from one does not change.
pub fn lasting_wav(bytes: Vec<u8>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "audio/wav"), (CACHE_CONTROL, "private, max-age=3600")], bytes)
}

pub async fn star(
    State(backend): State<Backend>,
    Path(id): Path<String>,
    Json(starred): Json<bool>,
) -> Reply<Json<bool>> {
    let ids = &[id];
    backend.call(|client| async move { client.star(ids, starred).await }).await?;
    Ok(Json(starred))
}

pub async fn download(
    State(backend): State<Backend>,
    Path((id, format)): Path<(String, String)>,
) -> Reply<impl IntoResponse> {
    let format = Format::from_str(&format, false).map_err(|reason| anyhow!(reason))?;
    let entry = backend.entry(id).await?;
    let (name, bytes) = compute(move || as_one_file(files_of(&entry, Some(format))?)).await?;
    Ok(([(CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\""))], bytes))
}

fn as_one_file(files: Files) -> Result<(String, Vec<u8>)> {
    let files = match <[_; 1]>::try_from(files) {
        Ok([only]) => return Ok(only),
        Err(files) => files,
    };
    let (mut zip, mut last) = (ZipWriter::new(Cursor::new(Vec::new())), String::new());
    for (name, bytes) in files {
        zip.start_file(&name, SimpleFileOptions::default())?;
        zip.write_all(&bytes)?;
        last = name;
    }
    Ok((last + ".zip", zip.finish()?.into_inner()))
}
