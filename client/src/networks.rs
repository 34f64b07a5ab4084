//! Reads networks from JSON files or by their ids, and imports them into an archive.

use std::path::{Path, PathBuf};

use tunefinch_evolve::Name;
use tunefinch_evolve::ainet::Steering;
use tunefinch_evolve::jobs::{Discover, JobRequest, Work};
use tunefinch_evolve::novelty::Method;
use tunefinch_sound::ctrnn::{Network, Patch, read_json};

use crate::cluster::Cluster;
use crate::entries::{is_id, network_of};
use crate::error::{Error, Result};
use crate::files;
use crate::options::ClusterOptions;
use crate::tracker::JobTracker;

const MAX_JSON_BYTES: u64 = 64 << 20;

/// Each network in a JSON file, with its inputs.
pub fn read(path: &Path) -> Result<Vec<Patch>> {
    read_json(&files::read_text(path, MAX_JSON_BYTES)?).map_err(|cause| Error::in_file(path, cause))
}

/// For each name, the network of that id or the only one in that JSON file. The cluster is
/// reached only if there is an id.
pub async fn named(options: &ClusterOptions, names: &[String]) -> Result<Vec<Network>> {
    let ids: Vec<_> = names.iter().filter(|name| is_id(name)).cloned().collect();
    let entries = if ids.is_empty() {
        Vec::new()
    } else {
        Cluster::with(options, async |cluster| cluster.get(None, &ids).await).await?
    };
    let mut entries = entries.iter();
    let mut networks = Vec::new();
    for name in names {
        networks.push(if is_id(name) {
            network_of(entries.next().ok_or(Error::NoEntry)?)?.clone()
        } else {
            read_only_one(name)?
        });
    }
    Ok(networks)
}

fn read_only_one(file: &str) -> Result<Network> {
    let mut found = read(Path::new(file))?;
    if found.len() != 1 {
        return Err(Error::SeveralNetworks { file: file.to_owned(), networks: found.len() });
    }
    Ok(found.remove(0).network)
}

/// Every network in the files. Fails if any has inputs that an archive would not keep.
pub fn read_for_import(files: &[PathBuf]) -> Result<Vec<Network>> {
    let mut networks = Vec::new();
    for path in files {
        for Patch { network, inputs } in read(path)? {
            if inputs != network.shape().standard_inputs() {
                return Err(Error::OwnInputs(path.clone()));
            }
            networks.push(network);
        }
    }
    Ok(networks)
}

/// Adds networks to an archive, in as many jobs as their size needs. Returns how many were new.
pub async fn import(tracker: &JobTracker, networks: &[Network], archive: &Name) -> Result<u64> {
    let most_genes = networks.iter().map(|network| network.genes().len()).max().unwrap_or(1);
    let mut added = 0;
    for batch in networks.chunks(Steering::MAX_GENES / most_genes) {
        let steering = Steering::Import(batch.to_vec());
        let work = Work::Discover(Discover { steering, ..Discover::new(Method::Improved) });
        let request = JobRequest { archive: Some(archive.clone()), ..JobRequest::new(work) };
        added += tracker.run(request).await?.found;
    }
    Ok(added)
}
