//! What this release brings with it.

/// The number of this release.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// The file of the style that every home starts with.
pub static BUILT_IN_STYLE: &[u8] = include_bytes!("../styles/nottingham.style");
