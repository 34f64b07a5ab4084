//! Answers what sounds and tunes share: listing, stars and downloads.

use std::io::{Cursor, Write};

use axum::Json;
use axum::extract::{Path, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use tunefinch_client::exports::files_of;
use tunefinch_evolve::{Entry, Filter, Kind, Name};
use tunefinch_studio::NamedFile;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::backend::{Backend, compute};
use crate::failure::{Failure, Reply};

#[derive(Deserialize)]
pub struct ListQuery {
    archive: Name,
    /// The `next` of an earlier reply.
    #[serde(default)]
    from: String,
    #[serde(default)]
    starred: bool,
}

#[derive(Serialize)]
pub struct PageJson<T> {
    rows: Vec<T>,
    /// Where to ask from: at once if there are `more`, and otherwise when the archive has grown.
    next: String,
    more: bool,
}

impl ListQuery {
    pub async fn page<T>(
        &self,
        backend: &Backend,
        kind: Kind,
        row: fn(&Entry) -> Option<T>,
    ) -> Reply<Json<PageJson<T>>> {
        let filter = &Filter { kind: Some(kind), starred: self.starred, ..Filter::default() };
        let page = backend
            .call(|client| async move {
                client.page(Some(&self.archive), filter, self.from.clone(), usize::MAX).await
            })
            .await?;
        let rows = page.entries.iter().filter_map(row).collect();
        let more = page.next.is_some();
        Ok(Json(PageJson { rows, next: page.next.unwrap_or(page.later), more }))
    }
}

/// An id is a hash, so what is rendered from one does not change.
pub fn cached_wav(bytes: Vec<u8>) -> impl IntoResponse {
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
    let Ok(format) = format.parse() else { return Err(Failure::UnknownFormat(format)) };
    let entry = backend.entry(&id).await?;
    let file = compute(move || as_one_file(files_of(&entry, Some(format))?)).await?;
    Ok(([(CONTENT_DISPOSITION, format!("attachment; filename=\"{}\"", file.name))], file.bytes))
}

/// Several files are zipped, under the name of the last.
fn as_one_file(mut files: Vec<NamedFile>) -> Reply<NamedFile> {
    if files.len() == 1 {
        return Ok(files.remove(0));
    }
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut last_name = String::new();
    for file in files {
        zip.start_file(&file.name, SimpleFileOptions::default())?;
        zip.write_all(&file.bytes)?;
        last_name = file.name;
    }
    Ok(NamedFile { name: last_name + ".zip", bytes: zip.finish()?.into_inner() })
}
