//! Compares the tunes of several techniques with the corpus that they were learned from.

use serde_json::Value;
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_tune::measure::{Characteristic, Characteristics, Spread, Summary};
use tunefinch_tune::{Tune, abc};

use super::results::ResultsFolder;
use super::table::Table;
use crate::error::Result;
use crate::plot::{Plot, Series};

const HEADINGS: [&str; 6] = [
    "technique",
    "tunes",
    "held_out_loss",
    "valid_unconstrained",
    "median_copied_run",
    "inside_all_ranges",
];
const PLOT: Plot<'_> = Plot {
    title: "Mean characteristics",
    x_label: "",
    y_label: "Deviations from the corpus's mean",
    categories: &[
        "energy",
        "off chord",
        "off key",
        "rhythmic",
        "rhythm theme",
        "tonal theme",
        "range",
        "center",
    ],
};

/// A way of writing tunes, and what it wrote.
#[derive(Default)]
pub(super) struct Technique {
    pub name: String,
    pub tunes: Vec<Tune>,
    pub median_copied_run: Option<u32>,
    pub held_out_loss: Option<f64>,
    /// The share of its unconstrained samples that read with every bar full.
    pub valid_share: Option<f64>,
}

impl Technique {
    pub fn of(name: String, composed: &[ComposedTune]) -> Self {
        let mut copied: Vec<_> = composed.iter().map(|tune| tune.copied_run).collect();
        copied.sort_unstable();
        let median_copied_run = copied.get(copied.len() / 2).copied();
        Self { name, tunes: readable(composed), median_copied_run, ..Self::default() }
    }

    pub fn write_book(&self, out: &ResultsFolder) -> Result<()> {
        let name = self.name.to_lowercase().replace(['(', ')'], "").replace(' ', "-");
        out.write(&format!("tunes/{name}.abc"), abc::write_book(&self.tunes).as_bytes())
    }
}

/// The composed tunes that are valid ABC.
pub(super) fn readable(composed: &[ComposedTune]) -> Vec<Tune> {
    composed.iter().filter_map(|tune| tune.read().ok()).collect()
}

/// The thesis's Table 1.
pub(super) fn table_1(summary: &Summary) -> Table {
    let mut table = Table::new(["characteristic", "average", "sd", "min", "max"]);
    for which in Characteristic::ALL {
        let Spread { mean, deviation, min, max } = summary.spreads[which as usize];
        table.push([which.name().into(), mean.into(), deviation.into(), min.into(), max.into()]);
    }
    table
}

/// Writes a table and a plot of how each technique stands to `targets`, and returns the table.
pub(super) fn compare(
    techniques: &[Technique],
    targets: &Summary,
    out: &ResultsFolder,
) -> Result<Table> {
    let deviations = |which: Characteristic, value: f64| {
        (value - targets.spreads[which as usize].mean) / targets.deviation(which)
    };
    let is_inside = |values: &&Characteristics| {
        Characteristic::ALL.into_iter().all(|which| deviations(which, values[which]).abs() <= 1.0)
    };
    let characteristics = Characteristic::ALL.map(Characteristic::name);
    let mut table = Table::new(HEADINGS.into_iter().chain(characteristics));
    let mut lines = Vec::new();
    for technique in techniques {
        let measured: Vec<_> =
            technique.tunes.iter().filter_map(|tune| Characteristics::of(tune).ok()).collect();
        let inside_share = measured.iter().filter(is_inside).count() as f64 / measured.len() as f64;
        let mut row: Vec<Value> = vec![
            technique.name.as_str().into(),
            technique.tunes.len().into(),
            technique.held_out_loss.into(),
            technique.valid_share.into(),
            technique.median_copied_run.into(),
            inside_share.into(),
        ];
        let summary = Summary::of(&measured);
        let mut points = Vec::new();
        for which in Characteristic::ALL {
            let mean = summary.as_ref().map(|summary| summary.spreads[which as usize].mean);
            row.push(mean.into());
            if let Some(mean) = mean {
                points.push((f64::from(which as u8), deviations(which, mean)));
            }
        }
        table.push(row);
        lines.push(Series { name: technique.name.clone(), points });
    }
    out.write_table("techniques.csv", &table)?;
    out.write_plot("techniques.svg", &PLOT, &lines)?;
    Ok(table)
}
