//! What is stored, in format 2: protobuf records of their own, apart from the structs that the
//! algorithms use and from the public messages.
//!
//! A field's tag is its name in the store, and its Rust name is its key in a backup's JSON, so
//! neither may change. A new field takes a new tag and `#[serde(default)]`, and its zero value
//! must mean what was done before it existed. Choices are stored as words, which a backup shows.

mod backup;
mod convert;
mod entries;
pub mod format1;
mod home;
mod job;
mod json;
mod options;
mod style;

pub use backup::{BackupLine, Counts};
pub use convert::{decode_options, encode_options};
pub use entries::{
    Ancestor, Character, Characteristics, Descriptors, Fitness, Key, Meter, Motion, Network,
    NetworkPack, PaperFeatures, Profile, ProfilePack, Response, Responses, Shape, Star, Tune,
    TuneEntry,
};
pub use home::{Acknowledged, Counters};
pub use job::{
    Checkpoint, Epoch, Job, Leader, Plan, Product, Progress, Run, Sampled, SoundsMade, Spec,
    StyleMade, Tally, Training, TunesMade,
};
pub use options::{Compose, Discover, Method, Sample, Target, Train, Wishes, Work};
pub use style::{
    BundledStyle, Clue, Exemplar, NoteModels, Spread, Style, StyleBundle, StyleName, TunePlan,
    Weights,
};

/// The format of the store, of backups and of style files.
pub const FORMAT: u32 = 2;
