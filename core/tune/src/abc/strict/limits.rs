//! How long the automaton lets a tune and its phrases be.

/// The lengths that a tune may have, in played bars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Every section is a multiple of this, as are the other two.
    pub(super) phrase_bars: u32,
    pub(super) least_bars: u32,
    pub(super) most_bars: u32,
}

impl Limits {
    /// A tune of an ordinary length, in four-bar phrases.
    pub const USUAL: Self = Self { phrase_bars: 4, least_bars: 16, most_bars: 64 };
    /// For following a tune that someone has written.
    pub const LOOSE: Self = Self { phrase_bars: 1, least_bars: 1, most_bars: 4096 };

    /// For following a tune of a known length, whatever its phrases.
    pub fn up_to(bars: u32) -> Self {
        Self { most_bars: bars, ..Self::LOOSE }
    }

    /// For a tune that plays for just that many bars.
    pub fn exactly(bars: u32) -> Self {
        Self {
            phrase_bars: if bars.is_multiple_of(4) { 4 } else { 1 },
            least_bars: bars,
            most_bars: bars,
        }
    }
}
