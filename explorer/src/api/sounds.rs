//! Answers the page's requests about sounds.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use tunefinch_client::entries::network_of;
use tunefinch_client::json::MotionJson;
use tunefinch_client::{Error, recordings};
use tunefinch_evolve::{Content, Entry, EntryId, JobId, Kind, Likeness, Name};
use tunefinch_proto::ClientError;
use tunefinch_sound::analysis::{SPECTROGRAM_HZ, spectrogram};
use tunefinch_sound::audio::Take;
use tunefinch_studio::exports::instrument_of;
use tunefinch_studio::formats::mono_wav;

use super::entries::{ListQuery, PageJson, cached_wav};
use crate::backend::{Backend, compute};
use crate::failure::{Failure, Reply};

const NEIGHBOURS: u32 = 8;
const ANCESTORS: usize = 12;
const HIGHEST_KEY: u8 = 108;

/// What the map needs of a sound. `N` is `f32` in listings, whose size matters, and else `f64`.
#[derive(Serialize)]
pub struct RowJson<N> {
    id: EntryId,
    job: JobId,
    pitch: Option<N>,
    peak: N,
    brightness: N,
    noisiness: N,
    rms: N,
    timbre: [N; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    motion: Option<MotionJson<N>>,
}

impl<N: From<f32>> RowJson<N> {
    fn of(entry: &Entry) -> Option<Self> {
        let Content::Sound(profile, _) = &entry.content else { return None };
        let descriptors = &profile.descriptors;
        let motion = profile.dynamics.as_ref().and_then(|dynamics| dynamics.motion);
        Some(Self {
            id: profile.id,
            job: entry.job,
            pitch: profile.pitch_hz.map(N::from),
            peak: descriptors.peak_hz.into(),
            brightness: descriptors.brightness_hz.into(),
            noisiness: descriptors.noisiness.into(),
            rms: descriptors.rms.into(),
            timbre: [descriptors.timbre[0].into(), descriptors.timbre[1].into()],
            motion: motion.map(|motion| MotionJson::of(motion, N::from)),
        })
    }
}

#[derive(Serialize)]
pub struct DetailsJson {
    spectrogram: SpectrogramJson,
    neighbours: Vec<RowJson<f64>>,
    ancestors: Vec<RowJson<f64>>,
}

#[derive(Serialize)]
struct SpectrogramJson {
    /// The ends of its bands, in Hz.
    low: f64,
    high: f64,
    levels: Vec<Vec<u8>>,
}

#[derive(Deserialize)]
pub struct ArchiveQuery {
    archive: Name,
}

pub async fn list(
    State(backend): State<Backend>,
    Query(query): Query<ListQuery>,
) -> Reply<Json<PageJson<RowJson<f32>>>> {
    query.page(&backend, Kind::Sound, RowJson::of).await
}

async fn neighbours<N: From<f32>>(
    backend: &Backend,
    archive: &Name,
    like: &Likeness,
) -> Reply<Vec<RowJson<N>>> {
    let nearest =
        backend.call(|client| async move { client.nearest(Some(archive), like, NEIGHBOURS).await });
    Ok(nearest.await?.iter().filter_map(|(entry, _)| RowJson::of(entry)).collect())
}

/// The parent comes first. The line ends at one that was put forward but not admitted.
async fn ancestors(backend: &Backend, mut entry: Entry) -> Reply<Vec<RowJson<f64>>> {
    let mut line = Vec::new();
    while let Content::Sound(profile, _) = &entry.content
        && let Some(parent) = profile.parent
        && line.len() < ANCESTORS
    {
        entry = match backend.entry(&parent.to_string()).await {
            Err(Failure::Client(Error::Client(ClientError::Refused(_)))) => break,
            found => found?,
        };
        line.extend(RowJson::of(&entry));
    }
    Ok(line)
}

pub async fn details(
    State(backend): State<Backend>,
    Path(id): Path<String>,
    Query(ArchiveQuery { archive }): Query<ArchiveQuery>,
) -> Reply<Json<DetailsJson>> {
    let entry = backend.entry(&id).await?;
    let network = network_of(&entry)?.clone();
    let like = Likeness::Stored(id);
    let (levels, neighbours, ancestors) = tokio::try_join!(
        compute(move || Ok(spectrogram(&Take::of(&network).at_full_level()))),
        neighbours(&backend, &archive, &like),
        ancestors(&backend, entry),
    )?;
    let low = SPECTROGRAM_HZ.start.into();
    let spectrogram = SpectrogramJson { low, high: SPECTROGRAM_HZ.end.into(), levels };
    Ok(Json(DetailsJson { spectrogram, neighbours, ancestors }))
}

pub async fn nearest(
    State(backend): State<Backend>,
    Query(ArchiveQuery { archive }): Query<ArchiveQuery>,
    recording: Bytes,
) -> Reply<Json<Vec<RowJson<f32>>>> {
    let descriptors = compute(move || Ok(recordings::describe_bytes(recording)?)).await?;
    Ok(Json(neighbours(&backend, &archive, &Likeness::Heard(descriptors)).await?))
}

pub async fn take(
    State(backend): State<Backend>,
    Path(id): Path<String>,
) -> Reply<impl IntoResponse> {
    let entry = backend.entry(&id).await?;
    let render = move || Ok(mono_wav(&Take::of(network_of(&entry)?).at_full_level())?);
    Ok(cached_wav(compute(render).await?))
}

/// One seamless loop, in tune with a MIDI key.
pub async fn looped(
    State(backend): State<Backend>,
    Path((id, key)): Path<(String, u8)>,
) -> Reply<impl IntoResponse> {
    let entry = backend.entry(&id).await?;
    if key > HIGHEST_KEY {
        return Err(Failure::KeyTooHigh { highest: HIGHEST_KEY });
    }
    let render = move || Ok(mono_wav(&instrument_of(network_of(&entry)?)?.even_loop(key))?);
    Ok(cached_wav(compute(render).await?))
}
