//! Answers the page's requests about styles, and the tunebooks that they are learned from.

use std::path::PathBuf;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use serde::{Deserialize, Serialize};
use tunefinch_client::books::{Book, BookError, BookReader};
use tunefinch_client::json::StyleJson;
use tunefinch_client::styles::{self, Description};
use tunefinch_evolve::Name;
use tunefinch_tune::abc;

use crate::backend::{Backend, compute, in_time};
use crate::failure::Reply;

#[derive(Deserialize)]
pub struct BookQuery {
    name: PathBuf,
}

#[derive(Serialize)]
pub struct BookJson {
    name: PathBuf,
    titles: Vec<String>,
    notes: Vec<String>,
    text: String,
}

/// A tunebook's text and titles, for the page to show before it trains on it.
pub async fn read_book(
    Query(BookQuery { name }): Query<BookQuery>,
    bytes: Bytes,
) -> Reply<Json<BookJson>> {
    let read = move || {
        let mut notes = Vec::new();
        let book = Book::of(&name, abc::decode(&bytes).into_owned())?;
        let mut titles = Vec::new();
        BookReader::new(|note| notes.push(note)).read(&book, |entries| {
            let readable = entries.into_iter().filter(|entry| entry.tune.is_ok());
            titles.extend(readable.map(|entry| entry.title));
            Ok::<_, BookError>(())
        })?;
        Ok(BookJson { name, titles, notes, text: book.text })
    };
    Ok(Json(compute(read).await?))
}

pub async fn details(
    State(backend): State<Backend>,
    Path(name): Path<Name>,
) -> Reply<Json<StyleJson>> {
    let file = in_time(styles::fetch(&backend.cluster, &name)).await?;
    let description = compute(move || Ok(Description::of_file(&file)?)).await?;
    Ok(Json(StyleJson::of(&name, &description)))
}
