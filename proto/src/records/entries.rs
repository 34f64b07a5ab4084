//! The records of sounds, tunes and stars.

use prost::Message;
use serde::{Deserialize, Serialize};

use super::json;

/// Neighbouring sounds of one job, without their networks.
#[derive(Clone, PartialEq, Message)]
pub struct ProfilePack {
    #[prost(uint64, required, tag = 1)]
    pub job: u64,
    #[prost(message, repeated, tag = 2)]
    pub profiles: Vec<Profile>,
}

/// The networks of a [`ProfilePack`], in its order.
#[derive(Clone, PartialEq, Message)]
pub struct NetworkPack {
    #[prost(message, repeated, tag = 1)]
    pub networks: Vec<Network>,
}

/// All that is known of a sound but its network.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Profile {
    #[prost(fixed64, tag = 1)]
    #[serde(with = "json::id")]
    pub id: u64,
    #[prost(fixed64, optional, tag = 2)]
    #[serde(with = "json::optional_id")]
    pub parent: Option<u64>,
    #[prost(message, required, tag = 3)]
    pub descriptors: Descriptors,
    #[prost(float, optional, tag = 4)]
    pub pitch_hz: Option<f32>,
    #[prost(message, optional, boxed, tag = 5)]
    pub paper: Option<Box<PaperFeatures>>,
    #[prost(message, optional, boxed, tag = 6)]
    pub character: Option<Box<Character>>,
}

/// What is measured of every sound.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Descriptors {
    #[prost(float, required, tag = 1)]
    pub peak_hz: f32,
    #[prost(float, required, tag = 2)]
    pub brightness_hz: f32,
    #[prost(float, required, tag = 3)]
    pub noisiness: f32,
    #[prost(float, repeated, tag = 4)]
    pub timbre: Vec<f32>,
    #[prost(float, required, tag = 5)]
    pub rms: f32,
}

/// What the paper's method measures.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct PaperFeatures {
    #[prost(float, repeated, tag = 1)]
    pub mfcc: Vec<f32>,
    #[prost(float, required, tag = 2)]
    pub dominant_hz: f32,
    #[prost(float, required, tag = 3)]
    pub centroid_hz: f32,
    #[prost(float, required, tag = 4)]
    pub power_centroid_hz: f32,
}

/// What a temporal or probing search measures.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Character {
    #[prost(message, optional, tag = 1)]
    pub motion: Option<Motion>,
    #[prost(message, optional, tag = 2)]
    pub responses: Option<Responses>,
}

/// How a sound changes over time.
#[derive(Clone, Copy, PartialEq, Message, Serialize, Deserialize)]
pub struct Motion {
    #[prost(float, required, tag = 1)]
    pub envelope_db: f32,
    #[prost(float, required, tag = 2)]
    pub depth_db: f32,
    #[prost(float, required, tag = 3)]
    pub rate_hz: f32,
    #[prost(float, required, tag = 4)]
    pub flux_db: f32,
}

/// How a sound answers a constant, a ramp and a sine.
#[derive(Clone, Copy, PartialEq, Message, Serialize, Deserialize)]
pub struct Responses(
    #[prost(message, required, tag = 1)] pub Response,
    #[prost(message, required, tag = 2)] pub Response,
    #[prost(message, required, tag = 3)] pub Response,
);

/// The octaves by which one probe moves the peak, the brightness and the noisiness.
#[derive(Clone, Copy, PartialEq, Message, Serialize, Deserialize)]
pub struct Response(
    #[prost(float, required, tag = 1)] pub f32,
    #[prost(float, required, tag = 2)] pub f32,
    #[prost(float, required, tag = 3)] pub f32,
);

/// A CTRNN, with its genes in the order that archive.proto gives.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Network {
    #[prost(message, required, tag = 1)]
    pub shape: Shape,
    #[prost(float, repeated, tag = 2)]
    pub genes: Vec<f32>,
    #[prost(float, required, tag = 3)]
    pub dt: f32,
}

/// Input neurons, hidden neurons, and the transfer function.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Shape(
    #[prost(uint32, tag = 1)] pub u32,
    #[prost(uint32, tag = 2)] pub u32,
    #[prost(string, tag = 3)] pub String,
);

/// A tune, with the job that found it.
#[derive(Clone, PartialEq, Message)]
pub struct TuneEntry {
    #[prost(uint64, tag = 1)]
    pub job: u64,
    #[prost(message, required, tag = 2)]
    pub tune: Tune,
}

/// A tune's ABC, from the line after `X:`, and the measures taken from it.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Tune {
    #[prost(fixed64, tag = 1)]
    #[serde(with = "json::id")]
    pub id: u64,
    #[prost(string, tag = 2)]
    pub title: String,
    #[prost(message, optional, tag = 3)]
    pub key: Option<Key>,
    #[prost(message, optional, tag = 4)]
    pub meter: Option<Meter>,
    #[prost(uint32, tag = 5)]
    pub bars: u32,
    #[prost(message, optional, tag = 6)]
    pub characteristics: Option<Characteristics>,
    #[prost(uint32, tag = 7)]
    pub copied_run: u32,
    #[prost(uint32, repeated, tag = 8)]
    pub sketch: Vec<u32>,
    #[prost(string, tag = 9)]
    pub abc: String,
    #[prost(message, optional, tag = 10)]
    pub fitness: Option<Fitness>,
}

/// The fitness of a tune's best seed, and its own.
#[derive(Clone, Copy, PartialEq, Message, Serialize, Deserialize)]
pub struct Fitness {
    #[prost(float, required, tag = 1)]
    pub seed: f32,
    #[prost(float, required, tag = 2)]
    pub own: f32,
}

/// The thesis's eight, in its order.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Characteristics(#[prost(double, repeated, tag = 1)] pub Vec<f64>);

/// A key.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Key {
    /// Fifths above C.
    #[prost(sint32, tag = 1)]
    pub tonic: i32,
    #[prost(string, tag = 2)]
    pub mode: String,
}

/// The upper and the lower number of a time signature.
#[derive(Clone, Copy, PartialEq, Message, Serialize, Deserialize)]
pub struct Meter(#[prost(uint32, tag = 1)] pub u32, #[prost(uint32, tag = 2)] pub u32);

/// The mark of a sound whose removal waits for that of its descendants.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Ancestor {
    #[prost(fixed64, required, tag = 1)]
    pub id: u64,
    #[prost(uint64, tag = 2)]
    pub job: u64,
}

/// The mark of a favourite.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Star {
    #[prost(fixed64, required, tag = 1)]
    pub id: u64,
}

impl From<[[f32; 3]; 3]> for Responses {
    fn from(responses: [[f32; 3]; 3]) -> Self {
        let [constant, ramp, sine] =
            responses.map(|[peak, brightness, noisiness]| Response(peak, brightness, noisiness));
        Self(constant, ramp, sine)
    }
}

impl From<Responses> for [[f32; 3]; 3] {
    fn from(Responses(constant, ramp, sine): Responses) -> Self {
        [constant, ramp, sine].map(|response| [response.0, response.1, response.2])
    }
}
