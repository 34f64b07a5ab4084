//! The JSON that holds a model's card in its ONNX file.
//!
//! The names and order of the fields and variants here are the format of every stored style, so
//! they must not change. No type from another file is serialised, so those may change freely.

use serde::{Deserialize, Serialize};
use tunefinch_evolve::jobs::Variant;
use tunefinch_lstm::{Architecture, CellKind};
use tunefinch_tune::Meter;

use super::card::Card;
use crate::text::Dialect;

// These bounds only keep a damaged card from overflowing a sum or exhausting memory. They lie far
// beyond the limits of a training job, and may rise but never fall.
const MOST_LAYERS: u32 = 64;
const MOST_WIDTH: u32 = 16_384;

/// Why text is not a card.
#[derive(Debug, thiserror::Error)]
pub enum CardError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("its number of {what} is {count}, outside 1 to {most}")]
    Count { what: &'static str, count: u32, most: u32 },
    #[error("{0}/{1} is not a meter")]
    Meter(u32, u32),
}

pub fn write(card: &Card) -> String {
    serde_json::to_string(&StoredCard::from(card)).expect("plain data always encodes")
}

pub fn read(json: &str) -> Result<Card, CardError> {
    serde_json::from_str::<StoredCard>(json)?.try_into()
}

fn checked_count(what: &'static str, count: u32, most: u32) -> Result<u32, CardError> {
    if (1..=most).contains(&count) {
        Ok(count)
    } else {
        Err(CardError::Count { what, count, most })
    }
}

#[derive(Serialize, Deserialize)]
struct StoredCard {
    architecture: StoredArchitecture,
    variant: StoredVariant,
    dialect: StoredDialect,
    validation_loss: Option<f64>,
}

impl From<&Card> for StoredCard {
    fn from(card: &Card) -> Self {
        Self {
            architecture: card.architecture.into(),
            variant: card.variant.into(),
            dialect: StoredDialect::from(&card.dialect),
            validation_loss: card.validation_loss,
        }
    }
}

impl TryFrom<StoredCard> for Card {
    type Error = CardError;

    fn try_from(stored: StoredCard) -> Result<Self, CardError> {
        Ok(Self {
            architecture: stored.architecture.try_into()?,
            variant: stored.variant.into(),
            dialect: stored.dialect.try_into()?,
            validation_loss: stored.validation_loss,
        })
    }
}

#[derive(Serialize, Deserialize)]
struct StoredArchitecture {
    cell: StoredCell,
    layers: u32,
    cells: u32,
    embedding: u32,
}

impl From<Architecture> for StoredArchitecture {
    fn from(Architecture { cell, layers, cells, embedding }: Architecture) -> Self {
        Self { cell: cell.into(), layers, cells, embedding }
    }
}

impl TryFrom<StoredArchitecture> for Architecture {
    type Error = CardError;

    fn try_from(stored: StoredArchitecture) -> Result<Self, CardError> {
        Ok(Self {
            cell: stored.cell.into(),
            layers: checked_count("layers", stored.layers, MOST_LAYERS)?,
            cells: checked_count("cells", stored.cells, MOST_WIDTH)?,
            embedding: checked_count("embedding dimensions", stored.embedding, MOST_WIDTH)?,
        })
    }
}

#[derive(Serialize, Deserialize)]
enum StoredCell {
    Lstm,
    Gru,
    Rnn,
}

impl From<CellKind> for StoredCell {
    fn from(cell: CellKind) -> Self {
        match cell {
            CellKind::Lstm => Self::Lstm,
            CellKind::Gru => Self::Gru,
            CellKind::Rnn => Self::Rnn,
        }
    }
}

impl From<StoredCell> for CellKind {
    fn from(stored: StoredCell) -> Self {
        match stored {
            StoredCell::Lstm => Self::Lstm,
            StoredCell::Gru => Self::Gru,
            StoredCell::Rnn => Self::Rnn,
        }
    }
}

#[derive(Serialize, Deserialize)]
enum StoredVariant {
    Original,
    Regularized,
    Reversed,
    ReversedRegularized,
}

impl From<Variant> for StoredVariant {
    fn from(variant: Variant) -> Self {
        match variant {
            Variant::Original => Self::Original,
            Variant::Regularized => Self::Regularized,
            Variant::Reversed => Self::Reversed,
            Variant::ReversedRegularized => Self::ReversedRegularized,
        }
    }
}

impl From<StoredVariant> for Variant {
    fn from(stored: StoredVariant) -> Self {
        match stored {
            StoredVariant::Original => Self::Original,
            StoredVariant::Regularized => Self::Regularized,
            StoredVariant::Reversed => Self::Reversed,
            StoredVariant::ReversedRegularized => Self::ReversedRegularized,
        }
    }
}

#[derive(Serialize, Deserialize)]
enum StoredDialect {
    Canonical,
    Typed(Vec<(StoredMeter, Option<u32>)>),
}

impl From<&Option<Dialect>> for StoredDialect {
    fn from(dialect: &Option<Dialect>) -> Self {
        match dialect {
            None => Self::Canonical,
            Some(Dialect(units)) => {
                Self::Typed(units.iter().map(|&(meter, unit)| (meter.into(), unit)).collect())
            }
        }
    }
}

impl TryFrom<StoredDialect> for Option<Dialect> {
    type Error = CardError;

    fn try_from(stored: StoredDialect) -> Result<Self, CardError> {
        let StoredDialect::Typed(stored_units) = stored else { return Ok(None) };
        let mut units = Vec::new();
        for (meter, unit) in stored_units {
            units.push((meter.try_into()?, unit));
        }
        Ok(Some(Dialect(units)))
    }
}

/// A time signature's upper number, and then its lower.
#[derive(Serialize, Deserialize)]
struct StoredMeter(u32, u32);

impl From<Meter> for StoredMeter {
    fn from(meter: Meter) -> Self {
        Self(meter.count().into(), meter.unit().into())
    }
}

impl TryFrom<StoredMeter> for Meter {
    type Error = CardError;

    fn try_from(StoredMeter(count, unit): StoredMeter) -> Result<Self, CardError> {
        Self::new(count, unit).ok_or(CardError::Meter(count, unit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TUNED: &str = concat!(
        r#"{"architecture":{"cell":"Lstm","layers":2,"cells":256,"embedding":32},"#,
        r#""variant":"Regularized","dialect":"Canonical","validation_loss":0.7798260171182673}"#,
    );
    const THESIS: &str = concat!(
        r#"{"architecture":{"cell":"Gru","layers":1,"cells":138,"embedding":138},"#,
        r#""variant":"Reversed","dialect":{"Typed":[[[4,4],4],[[5,8],null]]},"#,
        r#""validation_loss":null}"#,
    );

    fn meter(count: u32, unit: u32) -> Meter {
        Meter::new(count, unit).unwrap()
    }

    fn tuned() -> Card {
        Card {
            architecture: Architecture {
                cell: CellKind::Lstm,
                layers: 2,
                cells: 256,
                embedding: 32,
            },
            variant: Variant::Regularized,
            dialect: None,
            validation_loss: Some(0.7798260171182673),
        }
    }

    fn assert_stored_as(card: &Card, json: &str) {
        assert_eq!(write(card), json);
        assert_eq!(read(json).unwrap(), *card);
    }

    #[test]
    fn a_card_of_each_dialect_has_the_released_text() {
        assert_stored_as(&tuned(), TUNED);
        let thesis = Card {
            architecture: Architecture {
                cell: CellKind::Gru,
                layers: 1,
                cells: 138,
                embedding: 138,
            },
            variant: Variant::Reversed,
            dialect: Some(Dialect(vec![(meter(4, 4), Some(4)), (meter(5, 8), None)])),
            validation_loss: None,
        };
        assert_stored_as(&thesis, THESIS);
        assert_eq!(read(&THESIS.replace("null}", r#"null,"plans":[]}"#)).unwrap(), thesis);
    }

    #[test]
    fn every_cell_and_variant_has_its_released_name() {
        for (cell, name) in [(CellKind::Gru, "Gru"), (CellKind::Rnn, "Rnn")] {
            let mut card = tuned();
            card.architecture.cell = cell;
            assert_stored_as(&card, &TUNED.replace("Lstm", name));
        }
        for (variant, name) in [
            (Variant::Original, "Original"),
            (Variant::Reversed, "Reversed"),
            (Variant::ReversedRegularized, "ReversedRegularized"),
        ] {
            assert_stored_as(&Card { variant, ..tuned() }, &TUNED.replace("Regularized", name));
        }
    }

    #[test]
    fn a_damaged_card_names_its_fault() {
        for (sound, damaged, message) in [
            (r#""layers":2"#, r#""layers":0"#, "layers is 0"),
            (r#""layers":2"#, r#""layers":4294967295"#, "layers is 4294967295"),
            (r#""cells":256"#, r#""cells":4294967295"#, "cells is 4294967295"),
            (r#""embedding":32"#, r#""embedding":0"#, "embedding dimensions is 0"),
            ("Lstm", "Transformer", "unknown variant `Transformer`"),
        ] {
            let error = read(&TUNED.replace(sound, damaged)).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
