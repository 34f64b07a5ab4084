//! Sounds and tunes, as JSON.

use serde::Serialize;
use serde_json::Value;
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::{Profile, Sound};
use tunefinch_evolve::{Content, Entry, EntryId, JobId, Name};
use tunefinch_sound::analysis::{COEFFICIENTS, Descriptors, Motion};
use tunefinch_sound::ctrnn::Network;

use super::styles::characteristics;
use super::values::{Decimal, Object};

/// How one frame sounds.
#[derive(Serialize)]
pub struct DescriptorsJson {
    pitch_hz: Option<Decimal>,
    peak_hz: Decimal,
    brightness_hz: Decimal,
    noisiness: Decimal,
    rms: Decimal,
    timbre: [Decimal; COEFFICIENTS],
}

impl DescriptorsJson {
    /// `pitch_hz` is the fundamental, if there is one.
    pub fn of(descriptors: &Descriptors, pitch_hz: Option<f32>) -> Self {
        Self {
            pitch_hz: pitch_hz.map(Decimal),
            peak_hz: Decimal(descriptors.peak_hz),
            brightness_hz: Decimal(descriptors.brightness_hz),
            noisiness: Decimal(descriptors.noisiness),
            rms: Decimal(descriptors.rms),
            timbre: descriptors.timbre.map(Decimal),
        }
    }
}

/// How a sound changes over time. `N` is the type that its numbers are written as.
#[derive(Serialize)]
pub struct MotionJson<N> {
    envelope_db: N,
    depth_db: N,
    rate_hz: N,
    flux_db: N,
}

impl<N> MotionJson<N> {
    /// Makes each number with `number`.
    pub fn of(motion: Motion, number: impl Fn(f32) -> N) -> Self {
        Self {
            envelope_db: number(motion.envelope_db),
            depth_db: number(motion.depth_db),
            rate_hz: number(motion.rate_hz),
            flux_db: number(motion.flux_db),
        }
    }
}

/// For each probe, the octaves that it moves the peak, the brightness and the noisiness by.
#[derive(Serialize)]
struct ResponsesJson {
    constant: [Decimal; 3],
    ramp: [Decimal; 3],
    sine: [Decimal; 3],
}

/// All of a sound but its id.
#[derive(Serialize)]
struct SoundJson {
    parent: Option<EntryId>,
    #[serde(flatten)]
    descriptors: DescriptorsJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    motion: Option<MotionJson<Decimal>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    responses: Option<ResponsesJson>,
    /// In the format of the paper's authors.
    #[serde(flatten)]
    network: Option<Value>,
}

impl SoundJson {
    fn of(profile: &Profile, network: Option<&Network>) -> Self {
        let dynamics = profile.dynamics.as_deref().copied().unwrap_or_default();
        let responses = dynamics.responses.map(|responses| {
            let [constant, ramp, sine] = responses.map(|octaves| octaves.map(Decimal));
            ResponsesJson { constant, ramp, sine }
        });
        Self {
            parent: profile.parent,
            descriptors: DescriptorsJson::of(&profile.descriptors, profile.pitch_hz),
            motion: dynamics.motion.map(|motion| MotionJson::of(motion, Decimal)),
            responses,
            network: network.map(Network::to_json),
        }
    }
}

/// The `ID.json` that is written beside a sound's audio.
#[derive(Serialize)]
pub struct SoundFileJson {
    id: EntryId,
    #[serde(flatten)]
    sound: SoundJson,
}

impl SoundFileJson {
    /// With the network, so that the file can be rendered.
    pub fn of(sound: &Sound) -> Self {
        Self { id: sound.profile.id, sound: SoundJson::of(&sound.profile, Some(&sound.network)) }
    }
}

/// All of a tune but its id.
#[derive(Serialize)]
struct TuneJson {
    title: String,
    key: Option<String>,
    meter: Option<String>,
    bars: u32,
    characteristics: Option<Object<&'static str, f64>>,
    copied_run: u32,
    seed_fitness: Option<f32>,
    fitness: Option<f32>,
    abc: String,
}

impl TuneJson {
    fn of(tune: &ComposedTune) -> Self {
        Self {
            title: tune.title.clone(),
            key: tune.key.map(|key| key.to_string()),
            meter: tune.meter.map(|meter| meter.to_string()),
            bars: tune.bars,
            characteristics: tune.characteristics.map(characteristics),
            copied_run: tune.copied_run,
            seed_fitness: tune.fitness.map(|fitness| fitness.seed),
            fitness: tune.fitness.map(|fitness| fitness.own),
            abc: tune.numbered(1),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum ContentJson {
    Sound(SoundJson),
    Tune(TuneJson),
}

/// All that an archive knows of a sound or a tune.
#[derive(Serialize)]
pub struct EntryJson {
    id: EntryId,
    kind: &'static str,
    archive: Name,
    job: JobId,
    starred: bool,
    #[serde(flatten)]
    content: ContentJson,
}

impl EntryJson {
    /// A sound's network is there if the entry has it.
    pub fn of(entry: &Entry) -> Self {
        let (kind, content) = match &entry.content {
            Content::Sound(profile, network) => {
                ("sound", ContentJson::Sound(SoundJson::of(profile, network.as_ref())))
            }
            Content::Tune(tune) => ("tune", ContentJson::Tune(TuneJson::of(tune))),
        };
        let archive = entry.archive.clone();
        Self { id: entry.id(), kind, archive, job: entry.job, starred: entry.starred, content }
    }
}
