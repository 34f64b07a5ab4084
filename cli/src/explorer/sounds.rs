//! The explorer's requests about sounds.

use std::io::Cursor;

use anyhow::Result;
use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tunefinch_evolve::{Content, Entry, EntryId, JobId, Kind, Likeness, Name};
use tunefinch_proto::ClientError;
use tunefinch_sound::analysis::{Motion, SPECTROGRAM_HZ, spectrogram};
use tunefinch_sound::audio::{Encoding, Take, decode, loudest_frame, wav_bytes};

use super::entries::{Listed, Listing, lasting_wav};
use super::{Backend, Reply, compute};
use crate::sources::{describe_frame, instrument_of, network_of};

const NEIGHBOURS: u32 = 8;
const ANCESTORS: usize = 12;
const HIGHEST_KEY: u8 = 108;

/// What the map needs of a sound.
#[derive(Serialize)]
pub struct Row {
    id: EntryId,
    job: JobId,
    pitch: Option<f32>,
    peak: f32,
    brightness: f32,
    noisiness: f32,
    rms: f32,
    timbre: [f32; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    motion: Option<Motion>,
}

fn row(entry: &Entry) -> Option<Row> {
    let Content::Sound(profile, _) = &entry.content else { return None };
    let heard = &profile.descriptors;
    Some(Row {
        id: profile.id,
        job: entry.job,
        pitch: profile.pitch_hz,
        peak: heard.peak_hz,
        brightness: heard.brightness_hz,
        noisiness: heard.noisiness,
        rms: heard.rms,
        timbre: [heard.timbre[0], heard.timbre[1]],
        motion: profile.character.as_ref().and_then(|character| character.motion),
    })
}

#[derive(Deserialize)]
pub struct Within {
    archive: Name,
}

pub async fn list(
    State(backend): State<Backend>,
    Query(listing): Query<Listing>,
) -> Reply<Json<Listed<Row>>> {
    listing.page(&backend, Kind::Sound, |entry| row(&entry)).await
}

async fn neighbours(backend: &Backend, archive: &Name, like: &Likeness) -> Result<Vec<Row>> {
    let nearest =
        backend.call(|client| async move { client.nearest(Some(archive), like, NEIGHBOURS).await });
    Ok(nearest.await?.iter().filter_map(|(entry, _)| row(entry)).collect())
}

/// The parent first. The line ends at one that was put forward but not admitted.
async fn ancestors(backend: &Backend, mut entry: Entry) -> Result<Vec<Row>> {
    let mut line = Vec::new();
    while let Content::Sound(profile, _) = &entry.content
        && let Some(parent) = profile.parent
        && line.len() < ANCESTORS
    {
        entry = match backend.entry(parent.to_string()).await {
            Err(error) if matches!(error.downcast_ref(), Some(ClientError::Refused(_))) => break,
            found => found?,
        };
        line.extend(row(&entry));
    }
    Ok(line)
}

pub async fn details(
    State(backend): State<Backend>,
    Path(id): Path<String>,
    Query(Within { archive }): Query<Within>,
) -> Reply<Json<Value>> {
    let (entry, like) = (backend.entry(id.clone()).await?, Likeness::Stored(id));
    let network = network_of(&entry)?.clone();
    let (levels, neighbours, ancestors) = tokio::try_join!(
        compute(move || Ok(spectrogram(&Take::of(&network).at_full_level()))),
        neighbours(&backend, &archive, &like),
        ancestors(&backend, entry),
    )?;
    let spectrogram =
        json!({"low": SPECTROGRAM_HZ.start, "high": SPECTROGRAM_HZ.end, "levels": levels});
    Ok(Json(json!({"spectrogram": spectrogram, "neighbours": neighbours, "ancestors": ancestors})))
}

pub async fn nearest(
    State(backend): State<Backend>,
    Query(Within { archive }): Query<Within>,
    recording: Bytes,
) -> Reply<Json<Vec<Row>>> {
    let heard =
        compute(move || describe_frame(loudest_frame(&decode(Cursor::new(recording))?)?)).await?;
    Ok(Json(neighbours(&backend, &archive, &Likeness::Heard(heard)).await?))
}

pub async fn take(
    State(backend): State<Backend>,
    Path(id): Path<String>,
) -> Reply<impl IntoResponse> {
    let entry = backend.entry(id).await?;
    let render =
        move || Ok(wav_bytes(&Take::of(network_of(&entry)?).at_full_level(), 1, Encoding::Pcm16)?);
    Ok(lasting_wav(compute(render).await?))
}

/// One seamless loop, in tune with a MIDI key.
pub async fn looped(
    State(backend): State<Backend>,
    Path((id, key)): Path<(String, u8)>,
) -> Reply<impl IntoResponse> {
    let entry = backend.entry(id).await?;
    let render = move || {
        anyhow::ensure!(key <= HIGHEST_KEY, "the highest key is {HIGHEST_KEY}");
        Ok(wav_bytes(&instrument_of(network_of(&entry)?)?.even_loop(key), 1, Encoding::Pcm16)?)
    };
    Ok(lasting_wav(compute(render).await?))
}
