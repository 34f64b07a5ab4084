//! Answers the page's requests about tunes.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use tunefinch_client::entries::{network_of, tune_of};
use tunefinch_client::json::EntryJson;
use tunefinch_evolve::{Content, Entry, EntryId, JobId, Kind};
use tunefinch_studio::band::{self, Band, TrackLength};
use tunefinch_studio::exports::instrument_of;
use tunefinch_studio::house_band;
use tunefinch_tune::{Beats, PlayedNote, Tune};

use super::entries::{ListQuery, PageJson, cached_wav};
use crate::backend::{Backend, compute};
use crate::failure::Reply;

#[derive(Serialize)]
pub struct RowJson {
    id: EntryId,
    job: JobId,
    title: String,
    key: Option<String>,
    meter: Option<String>,
}

impl RowJson {
    fn of(entry: &Entry) -> Option<Self> {
        let Content::Tune(tune) = &entry.content else { return None };
        Some(Self {
            id: tune.id,
            job: entry.job,
            title: tune.title.clone(),
            key: tune.key.map(|key| key.to_string()),
            meter: tune.meter.map(|meter| meter.to_string()),
        })
    }
}

#[derive(Serialize)]
pub struct DetailsJson {
    #[serde(flatten)]
    entry: EntryJson,
    /// An unconstrained sample may be no more than text, and then has none.
    roll: Option<RollJson>,
}

/// A piano roll. Times are in seconds of the tune's audio.
#[derive(Serialize)]
struct RollJson {
    notes: Vec<NoteJson>,
    chords: Vec<ChordJson>,
    bars: Vec<f64>,
    end: f64,
}

/// A note's start, its end and its MIDI key.
#[derive(Serialize)]
struct NoteJson(f64, f64, u8);

/// A chord's start and its symbol.
#[derive(Serialize)]
struct ChordJson(f64, String);

impl RollJson {
    fn of(tune: &Tune) -> Option<Self> {
        let played = tune.perform().ok()?;
        let at = |time: Beats| f64::from(band::LEAD_IN_SECONDS + band::seconds(time, tune.pace()));
        let note = |note: &PlayedNote| {
            NoteJson(at(note.onset), at(note.onset + note.length), note.pitch.number())
        };
        let chords = played.chords.iter();
        Some(Self {
            notes: played.notes.iter().map(note).collect(),
            chords: chords.map(|(time, chord)| ChordJson(at(*time), chord.to_string())).collect(),
            bars: played.bars.iter().map(|&(time, _)| at(time)).collect(),
            end: at(played.end),
        })
    }
}

#[derive(Deserialize)]
pub struct AudioQuery {
    /// The id of the sound for every part. The house band plays if there is none.
    sound: Option<String>,
}

pub async fn list(
    State(backend): State<Backend>,
    Query(query): Query<ListQuery>,
) -> Reply<Json<PageJson<RowJson>>> {
    query.page(&backend, Kind::Tune, RowJson::of).await
}

pub async fn details(
    State(backend): State<Backend>,
    Path(id): Path<String>,
) -> Reply<Json<DetailsJson>> {
    let entry = backend.entry(&id).await?;
    let roll = tune_of(&entry).ok().and_then(|tune| RollJson::of(&tune));
    Ok(Json(DetailsJson { entry: EntryJson::of(&entry), roll }))
}

pub async fn audio(
    State(backend): State<Backend>,
    Path(id): Path<String>,
    Query(AudioQuery { sound }): Query<AudioQuery>,
) -> Reply<impl IntoResponse> {
    let tune = tune_of(&backend.entry(&id).await?)?;
    let sound = match sound {
        Some(id) => Some(backend.entry(&id).await?),
        None => None,
    };
    let render = move || match sound {
        Some(sound) => {
            let instrument = instrument_of(network_of(&sound)?)?;
            Ok(Band::new(|_| instrument.sampler()).wav(&tune, TrackLength::OnePass)?)
        }
        None => Ok(house_band::band().wav(&tune, TrackLength::OnePass)?),
    };
    Ok(cached_wav(compute(render).await?))
}
