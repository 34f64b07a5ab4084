//! Compiles the .proto files with protox, so that no `protoc` is needed.

use std::path::PathBuf;
use std::{env, fs};

use prost::Message;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=tunefinch");
    let files = ["archive", "backups", "cluster", "jobs", "nodes", "styles"]
        .map(|name| format!("tunefinch/v1/{name}.proto"));
    let descriptors = protox::compile(files, ["."])?;
    fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("descriptors.bin"),
        descriptors.encode_to_vec(),
    )?;
    tonic_prost_build::configure().compile_fds(descriptors)?;
    Ok(())
}
