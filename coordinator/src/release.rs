//! What this release brings with it.

use std::sync::LazyLock;

use tunefinch_evolve::ContentHash;

/// The number of this release.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// The file of the style that every home starts with.
pub static BUILT_IN_STYLE: &[u8] = include_bytes!("../styles/nottingham.style");

/// The file has some megabytes, so it is hashed once.
pub static BUILT_IN_STYLE_HASH: LazyLock<ContentHash> =
    LazyLock::new(|| ContentHash::of(BUILT_IN_STYLE));
