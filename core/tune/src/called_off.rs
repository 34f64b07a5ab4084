//! The error of long work that was stopped because nobody wants its result any more.

/// The work stopped early, since its caller called it off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the work was called off")]
pub struct CalledOff;

impl CalledOff {
    /// Fails if `is_called_off` says so.
    pub fn check(is_called_off: impl Fn() -> bool) -> Result<(), Self> {
        if is_called_off() { Err(Self) } else { Ok(()) }
    }
}
