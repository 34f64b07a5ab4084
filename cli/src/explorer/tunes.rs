//! The explorer's requests about tunes, tunebooks and styles.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::IntoResponse;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::process::Command;
use tunefinch_evolve::{Content, Entry, Kind, Name};
use tunefinch_tune::{Beats, Tune, abc};

use super::entries::{Listed, Listing, lasting_wav};
use super::{Backend, Reply, compute, in_time};
use crate::album::{band, house};
use crate::books::Book;
use crate::present::{entry_json, merged};
use crate::sources::{instrument_of, network_of, tune_of};
use crate::styles;

const ENGRAVER: &str = "abcm2ps";
const ENGRAVING_PATIENCE: Duration = Duration::from_secs(5);

pub async fn list(
    State(backend): State<Backend>,
    Query(listing): Query<Listing>,
) -> Reply<Json<Listed<Value>>> {
    let row = |entry: Entry| {
        let Content::Tune(tune) = entry.content else { return None };
        let (key, meter) =
            (tune.key.map(|key| key.to_string()), tune.meter.map(|meter| meter.to_string()));
        Some(
            json!({"id": tune.id, "job": entry.job, "title": tune.title, "key": key, "meter": meter}),
        )
    };
    listing.page(&backend, Kind::Tune, row).await
}

/// Times are in seconds of the audio.
fn roll(tune: &Tune) -> Result<Value> {
    let played = tune.perform()?;
    let at = |time: Beats| band::LEAD_IN_SECONDS + band::seconds(time, tune.pace());
    let notes = played
        .notes
        .iter()
        .map(|note| json!([at(note.onset), at(note.onset + note.length), note.pitch.number()]));
    Ok(json!({
        "notes": Value::from_iter(notes),
        "chords": Value::from_iter(played.chords.iter().map(|(time, chord)| json!([at(*time), chord.to_string()]))),
        "bars": Value::from_iter(played.bars.iter().map(|&(time, _)| at(time))),
        "end": at(played.end),
    }))
}

pub async fn details(State(backend): State<Backend>, Path(id): Path<String>) -> Reply<Json<Value>> {
    let entry = backend.entry(id).await?;
    // An unconstrained sample may be no more than text.
    let roll = tune_of(&entry).and_then(|tune| roll(&tune)).ok();
    Ok(Json(merged(entry_json(&entry), json!({"roll": roll}))))
}

#[derive(Deserialize)]
pub struct Player {
    /// The house band plays if there is none.
    sound: Option<String>,
}

pub async fn audio(
    State(backend): State<Backend>,
    Path(id): Path<String>,
    Query(Player { sound }): Query<Player>,
) -> Reply<impl IntoResponse> {
    let tune = tune_of(&backend.entry(id).await?)?;
    let sound = match sound {
        Some(id) => Some(backend.entry(id).await?),
        None => None,
    };
    let render = move || {
        let instrument = sound.map(|sound| instrument_of(network_of(&sound)?)).transpose()?;
        let samplers = match &instrument {
            Some(own) => std::array::from_fn(|_| own.sampler()),
            None => house::samplers(),
        };
        band::perform(&tune, &samplers, 0.0)
    };
    Ok(lasting_wav(compute(render).await?))
}

pub async fn can_engrave() -> bool {
    Command::new(ENGRAVER).arg("-V").output().await.is_ok()
}

pub async fn score(
    State(backend): State<Backend>,
    Path(id): Path<String>,
) -> Reply<impl IntoResponse> {
    let tune = tune_of(&backend.entry(id).await?)?;
    // The SVG styles itself, and may do nothing else.
    let policy = "default-src 'none'; style-src 'unsafe-inline'; font-src data:; sandbox";
    Ok(([(CONTENT_TYPE, "image/svg+xml"), (CONTENT_SECURITY_POLICY, policy)], engrave(tune).await?))
}

/// The tune is written anew, so that no directive in its text reaches the engraver. The page
/// shows the title itself.
async fn engrave(tune: Tune) -> Result<Vec<u8>> {
    let mut file = tempfile::Builder::new().suffix(".abc").tempfile()?;
    file.write_all(abc::write_tune(&Tune { title: String::new(), ..tune }, 1).as_bytes())?;
    let mut command = Command::new(ENGRAVER);
    command
        .args(["-g", "-q", "-S", "--leftmargin", "0.2cm", "--rightmargin", "0.2cm", "-O", "-"])
        .arg(file.path())
        .kill_on_drop(true);
    let output = tokio::time::timeout(ENGRAVING_PATIENCE, command.output())
        .await
        .context("abcm2ps took too long")??;
    ensure!(!output.stdout.is_empty(), "abcm2ps could not engrave this tune");
    Ok(output.stdout)
}

#[derive(Deserialize)]
pub struct Upload {
    name: PathBuf,
}

/// A tunebook's text and titles, for the page to show before it trains on it.
pub async fn read_book(Query(Upload { name }): Query<Upload>, bytes: Bytes) -> Reply<Json<Value>> {
    let read = move || {
        let (book, mut notes) = (Book::of(&name, abc::decode(&bytes).into_owned())?, Vec::new());
        book.report_faults(|note| notes.push(note))?;
        let titles = book
            .entries
            .iter()
            .filter(|entry| entry.tune.is_ok())
            .map(|entry| entry.title.as_str());
        Ok(
            json!({"name": name, "titles": Value::from_iter(titles), "notes": notes, "text": book.text}),
        )
    };
    Ok(Json(compute(read).await?))
}

pub async fn style(State(backend): State<Backend>, Path(name): Path<Name>) -> Reply<Json<Value>> {
    let file = in_time(styles::fetch(&backend.cluster, &name)).await?;
    Ok(Json(compute(move || Ok(styles::describe(&name, &file)?.0)).await?))
}
