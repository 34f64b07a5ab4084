//! Puts numbers into messages.

use indicatif::HumanCount;

/// "1 tune", "1,037 tunes".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}
