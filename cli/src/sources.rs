//! The sounds and networks that a command is pointed at: by an id, or in a file.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tunefinch_proto::Content;
use tunefinch_sound::analysis::{Analyser, Descriptors, Window};
use tunefinch_sound::audio::{decode, loudest_frame};
use tunefinch_sound::ctrnn::{Network, Patch, read_json};
use tunefinch_tune::abc;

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
    read_json(&abc::decode(&files::read(path, MAX_JSON_BYTES)?))
        .map_err(|error| anyhow!("{}: {error}", path.display()))
}

pub async fn stored(globals: &Globals, id: &str) -> Result<Content> {
    let ids = &[id.to_owned()];
    let found =
        Cluster::call_once(globals, |client| async move { client.get(None, ids).await }).await?;
    Ok(found.into_iter().next().context("the coordinator sent no entry")?.content)
}

/// That of a stored sound, or the only one in a JSON file.
pub async fn network(globals: &Globals, name: &str) -> Result<Network> {
    if is_id(name) {
        let Content::Sound(_, Some(network)) = stored(globals, name).await? else {
            bail!("{name} is a tune, not a sound")
        };
        return Ok(network);
    }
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
    let heard = Analyser::default().spectrum(&read_frame(path)?, Window::Hann).descriptors();
    ensure!(heard.rms >= SILENT_RMS, "{} is silent", path.display());
    Ok(heard)
}
