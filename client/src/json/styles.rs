//! Styles and the characteristics of tunes, as JSON.

use serde::Serialize;
use tunefinch_evolve::Name;
use tunefinch_tune::measure::{Characteristic, Characteristics, Spread, Summary};

use super::values::Object;
use crate::styles::Description;

/// One tune's eight characteristics, by name.
pub fn characteristics(values: Characteristics) -> Object<&'static str, f64> {
    Object(values.named().collect())
}

/// How the characteristics spread over many tunes.
#[derive(Serialize)]
pub struct SummaryJson {
    tunes: usize,
    characteristics: Object<&'static str, SpreadJson>,
}

#[derive(Serialize)]
struct SpreadJson {
    mean: f64,
    sd: f64,
    min: f64,
    max: f64,
}

impl SummaryJson {
    /// With the characteristics in the thesis's order.
    pub fn of(summary: &Summary) -> Self {
        let named = |which: Characteristic| {
            let Spread { mean, deviation, min, max } = summary.spreads[which as usize];
            (which.name(), SpreadJson { mean, sd: deviation, min, max })
        };
        let characteristics = Object(Characteristic::ALL.map(named).into());
        Self { tunes: summary.tunes, characteristics }
    }
}

/// A style's model, meters, keys and targets.
#[derive(Serialize)]
pub struct StyleJson {
    name: Name,
    bytes: usize,
    recipe: String,
    variant: Option<String>,
    cell: String,
    layers: u32,
    cells: u32,
    validation_loss: Option<f64>,
    meters: Object<String, usize>,
    keys: Object<String, usize>,
    #[serde(flatten)]
    targets: SummaryJson,
}

impl StyleJson {
    /// A style's file does not hold its name, so that is given too.
    pub fn of(name: &Name, style: &Description) -> Self {
        Self {
            name: name.clone(),
            bytes: style.file_bytes,
            recipe: style.recipe.to_string(),
            variant: style.variant.map(|variant| variant.to_string()),
            cell: style.architecture.cell.to_string(),
            layers: style.architecture.layers,
            cells: style.architecture.cells,
            validation_loss: style.validation_loss,
            meters: Object(style.meters.clone()),
            keys: Object(style.keys.clone()),
            targets: SummaryJson::of(&style.targets),
        }
    }
}
