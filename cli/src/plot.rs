//! Plots, as SVG.

use anyhow::Result;
use plotters::prelude::*;
use tunefinch_evolve::{Epoch, Name};

/// Okabe and Ito's palette, which most colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

pub struct Series {
    pub name: String,
    pub points: Vec<(f64, f64)>,
}

pub struct Plot<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    pub y_label: &'a str,
    /// Names for x = 0, 1, 2 and so on; empty if x is a number.
    pub categories: &'a [&'a str],
}

impl<'a> Plot<'a> {
    pub fn of_losses(title: &'a str) -> Self {
        Self { title, x_label: "Epoch", y_label: "Nats a character", categories: &[] }
    }

    pub fn lines(&self, series: &[Series]) -> Result<String> {
        let range = |of: fn(&(f64, f64)) -> f64| {
            let values = || series.iter().flat_map(|series| &series.points).map(of);
            let (low, high) = (
                values().reduce(f64::min).unwrap_or(0.0),
                values().reduce(f64::max).unwrap_or(1.0),
            );
            let margin = if high > low { 0.03 * (high - low) } else { 0.5 };
            low - margin..high + margin
        };
        let mut svg = String::new();
        {
            let area = SVGBackend::with_string(&mut svg, (800, 480)).into_drawing_area();
            area.fill(&WHITE)?;
            let mut chart = ChartBuilder::on(&area)
                .caption(self.title, ("sans-serif", 22))
                .margin(16)
                .x_label_area_size(44)
                .y_label_area_size(64)
                .build_cartesian_2d(range(|point| point.0), range(|point| point.1))?;
            let x_text = |x: &f64| match self.categories.get(x.round() as usize) {
                _ if x.fract() != 0.0 => String::new(),
                Some(name) => (*name).to_owned(),
                None => x.to_string(),
            };
            chart
                .configure_mesh()
                .x_label_formatter(&x_text)
                .max_light_lines(0)
                .label_style(("sans-serif", 15))
                .x_desc(self.x_label)
                .y_desc(self.y_label)
                .draw()?;
            for (series, colour) in series
                .iter()
                .filter(|series| !series.points.is_empty())
                .zip(COLOURS.into_iter().cycle())
            {
                let line =
                    LineSeries::new(series.points.iter().copied(), colour.stroke_width(2).filled())
                        .point_size(2);
                let drawn = chart.draw_series(line)?;
                if !series.name.is_empty() {
                    drawn.label(&series.name).legend(move |(x, y)| {
                        PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2))
                    });
                }
            }
            if series.iter().any(|series| !series.name.is_empty()) {
                chart
                    .configure_series_labels()
                    .position(SeriesLabelPosition::UpperRight)
                    .label_font(("sans-serif", 15))
                    .background_style(WHITE)
                    .border_style(BLACK.mix(0.3))
                    .draw()?;
            }
            area.present()?;
        }
        Ok(svg)
    }
}

/// One loss of each epoch, against its number.
pub fn loss_series(name: &str, epochs: &[Epoch], loss: impl Fn(&Epoch) -> Option<f64>) -> Series {
    Series {
        name: name.to_owned(),
        points: epochs
            .iter()
            .zip(1..)
            .filter_map(|(epoch, number)| Some((f64::from(number), loss(epoch)?)))
            .collect(),
    }
}

pub fn losses(style: &Name, epochs: &[Epoch]) -> Result<String> {
    let series = [
        loss_series("Training", epochs, |epoch| Some(epoch.training_loss)),
        loss_series("Held out", epochs, |epoch| epoch.validation_loss),
    ];
    Plot::of_losses(&format!("Loss of style {style}")).lines(&series)
}
