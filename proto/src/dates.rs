//! Dates as records and messages hold them: milliseconds since 1970 began, in UTC.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub(crate) fn to_unix_ms(date: Option<SystemTime>) -> Option<u64> {
    Some(date?.duration_since(UNIX_EPOCH).ok()?.as_millis() as u64)
}

pub(crate) fn from_unix_ms(milliseconds: Option<u64>) -> Option<SystemTime> {
    UNIX_EPOCH.checked_add(Duration::from_millis(milliseconds?))
}
