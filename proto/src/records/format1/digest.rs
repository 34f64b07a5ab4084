//! Writes a style in format 1, only to hash it.

use std::io::BufWriter;

use serde_bytes::ByteBuf;

use super::{Counts, Habits, Harmoniser, Key, Meter, Setting, Spread, Style, Summary, convert_all};
use crate::records;

/// The digest of the training job that made `style`: the hash of its file in format 1. A seed
/// thus keeps its digest, whichever format the style is stored in.
pub fn style_digest(style: records::Style) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    let mut file = BufWriter::with_capacity(1 << 16, &mut hasher);
    rmp_serde::encode::write_named(&mut file, &Style::from(style))
        .expect("a hasher takes anything");
    drop(file);
    hasher.finalize().into()
}

impl From<records::Style> for Style {
    fn from(style: records::Style) -> Self {
        let spread =
            |records::Spread { mean, deviation, min, max }| Spread { mean, deviation, min, max };
        let exemplar = |records::Exemplar { meter, key, dance, characteristics }| {
            let key = Key { tonic: key.tonic, mode: key.mode };
            (Setting { pulse: Meter(meter.0, meter.1), key, dance }, characteristics)
        };
        let spreads = style.spreads.into_iter().map(spread).collect();
        let weights = style.clues.into_iter().map(|clue| (clue.clue, clue.weights)).collect();
        Self {
            targets: Summary { tunes: style.tunes, spreads },
            exemplars: style.exemplars.into_iter().map(exemplar).collect(),
            habits: Habits {
                chords: Counts::from_tables(style.chord_counts),
                rhythms: Counts::from_tables(style.rhythm_counts),
                pitches: Counts::from_tables(style.pitch_counts),
            },
            harmoniser: Harmoniser { chords: style.chords, weights },
            fingerprints: style.fingerprints.into_iter().map(ByteBuf::from).collect(),
            model: ByteBuf::from(style.model),
        }
    }
}

impl Counts {
    fn from_tables(tables: Vec<records::CountTable>) -> Self {
        Self { orders: convert_all(tables) }
    }
}
