//! The sounds and networks that a command is pointed at: by an id, or in a file.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tunefinch_evolve::novelty::Sound;
use tunefinch_evolve::{Content, Entry};
use tunefinch_sound::analysis::{Analyser, Descriptors, Window};
use tunefinch_sound::audio::{decode, loudest_frame};
use tunefinch_sound::ctrnn::{Network, Patch, read_json};
use tunefinch_studio::Instrument;
use tunefinch_tune::{Tune, abc};

use crate::cluster::Cluster;
use crate::files;
use crate::options::Globals;

const MAX_JSON_BYTES: u64 = 64 << 20;
/// -80 dBFS.
const SILENT_RMS: f32 = 1e-4;

/// Ids are hexadecimal, and a file's name has a dot or a slash.
pub fn is_id(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_hexdigit())
}

pub fn read_patches(path: &Path) -> Result<Vec<Patch>> {
    read_json(&files::read_text(path, MAX_JSON_BYTES)?)
        .map_err(|error| anyhow!("{}: {error}", path.display()))
}

/// Whole entries. The home is opened only if there are any to get.
pub async fn stored(globals: &Globals, ids: &[String]) -> Result<Vec<Entry>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    Cluster::call_once(globals, |client| async move { client.get(None, ids).await }).await
}

pub fn network_of(entry: &Entry) -> Result<&Network> {
    match &entry.content {
        Content::Sound(_, network) => network.as_ref().context("the coordinator sent no network"),
        Content::Tune(_) => bail!("{} is a tune, not a sound", entry.id()),
    }
}

pub fn tune_of(entry: &Entry) -> Result<Tune> {
    let Content::Tune(tune) = &entry.content else {
        bail!("{} is a sound, not a tune", entry.id())
    };
    abc::read_tune(&tune.numbered(1))
        .context("this unconstrained sample is not valid ABC, so it cannot be played")
}

pub fn instrument_of(network: &Network) -> Result<Instrument> {
    Instrument::of(network).with_context(|| format!("{} is silent", Sound::id_of(network)))
}

/// For each name, that of a stored sound or the only one in a JSON file.
pub async fn networks(globals: &Globals, names: &[String]) -> Result<Vec<Network>> {
    let ids: Vec<_> = names.iter().filter(|name| is_id(name)).cloned().collect();
    let mut entries = stored(globals, &ids).await?.into_iter();
    let network = |name: &String| match is_id(name).then(|| entries.next()).flatten() {
        Some(entry) => network_of(&entry).cloned(),
        None => only_network(name),
    };
    names.iter().map(network).collect()
}

fn only_network(name: &str) -> Result<Network> {
    let mut patches = read_patches(Path::new(name))?;
    ensure!(
        patches.len() == 1,
        "{name} holds {} networks; add them with `archive import`, and give an id",
        patches.len()
    );
    Ok(patches.remove(0).network)
}

/// The frame that stands for a recording.
pub fn read_frame(path: &Path) -> Result<Vec<f32>> {
    let read = || anyhow::Ok(loudest_frame(&decode(File::open(path)?)?)?.to_vec());
    read().with_context(|| path.display().to_string())
}

pub fn hear(path: &Path) -> Result<Descriptors> {
    describe_frame(&read_frame(path)?).with_context(|| path.display().to_string())
}

pub fn describe_frame(frame: &[f32]) -> Result<Descriptors> {
    let heard = Analyser::default().spectrum(frame, Window::Hann).descriptors();
    ensure!(heard.rms >= SILENT_RMS, "the recording is silent");
    Ok(heard)
}
