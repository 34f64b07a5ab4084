//! What this release brings with it.

use std::sync::LazyLock;

use tunefinch_evolve::{ContentHash, Name};
use tunefinch_proto::style_bundle::{self, Bundled};

/// The number of this release.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// The styles that every home starts with. The default one is the first.
pub static BUILT_IN_STYLES: LazyLock<Vec<Bundled>> = LazyLock::new(|| {
    style_bundle::read(include_bytes!("../styles/built-in.styles")).expect("a test reads it")
});

pub(crate) fn built_in_named(name: &Name) -> Option<&'static Bundled> {
    BUILT_IN_STYLES.iter().find(|style| style.name == *name)
}

pub(crate) fn built_in_with_hash(hash: ContentHash) -> Option<&'static Bundled> {
    BUILT_IN_STYLES.iter().find(|style| style.hash == hash)
}
