//! Draws line plots as SVG.

use std::io;
use std::ops::Range;

use plotters::prelude::{
    BLACK, ChartBuilder, Color, DrawingAreaErrorKind, IntoDrawingArea, LineSeries, PathElement,
    RGBColor, SVGBackend, SeriesLabelPosition, WHITE,
};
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

/// Why a plot could not be drawn.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct PlotError(#[from] DrawingAreaErrorKind<io::Error>);

/// One line of a plot.
pub(crate) struct Series {
    /// Empty if it has no place in the legend.
    pub name: String,
    pub points: Vec<(f64, f64)>,
}

impl Series {
    /// One loss of each epoch that has it, against the epoch's number.
    pub fn of_losses(name: &str, epochs: &[Epoch], loss: impl Fn(&Epoch) -> Option<f64>) -> Self {
        let point = |(epoch, number)| Some((f64::from(number), loss(epoch)?));
        Self { name: name.to_owned(), points: epochs.iter().zip(1..).filter_map(point).collect() }
    }
}

/// A plot's words.
pub(crate) struct Plot<'a> {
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

    pub fn lines(&self, series: &[Series]) -> Result<String, PlotError> {
        let mut svg = String::new();
        self.draw(series, &mut svg)?;
        Ok(svg)
    }

    fn draw(&self, series: &[Series], svg: &mut String) -> Result<(), PlotError> {
        let points = series.iter().flat_map(|series| &series.points);
        let x_range = range_around(points.clone().map(|&(x, _)| x));
        let y_range = range_around(points.map(|&(_, y)| y));
        let area = SVGBackend::with_string(svg, (800, 480)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .caption(self.title, ("sans-serif", 22))
            .margin(16)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(x_range, y_range)?;
        chart
            .configure_mesh()
            .x_label_formatter(&|&x| self.x_text(x))
            .max_light_lines(0)
            .label_style(("sans-serif", 15))
            .x_desc(self.x_label)
            .y_desc(self.y_label)
            .draw()?;
        let lines = series.iter().filter(|series| !series.points.is_empty());
        for (series, colour) in lines.zip(COLOURS.into_iter().cycle()) {
            let stroke = colour.stroke_width(2);
            let line = LineSeries::new(series.points.iter().copied(), stroke.filled());
            let drawn = chart.draw_series(line.point_size(2))?;
            if !series.name.is_empty() {
                let swatch = move |(x, y)| PathElement::new([(x, y), (x + 18, y)], stroke);
                drawn.label(&series.name).legend(swatch);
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
        Ok(area.present()?)
    }

    fn x_text(&self, x: f64) -> String {
        if x.fract() != 0.0 {
            return String::new();
        }
        self.categories.get(x as usize).map_or_else(|| x.to_string(), |&name| name.to_owned())
    }
}

fn range_around(values: impl Iterator<Item = f64> + Clone) -> Range<f64> {
    let low = values.clone().reduce(f64::min).unwrap_or(0.0);
    let high = values.reduce(f64::max).unwrap_or(1.0);
    let margin = if high > low { 0.03 * (high - low) } else { 0.5 };
    low - margin..high + margin
}

/// The training and held-out loss of each epoch of a style.
pub fn losses(style: &Name, epochs: &[Epoch]) -> Result<String, PlotError> {
    let series = [
        Series::of_losses("Training", epochs, |epoch| Some(epoch.training_loss)),
        Series::of_losses("Held out", epochs, |epoch| epoch.validation_loss),
    ];
    Plot::of_losses(&format!("Loss of style {style}")).lines(&series)
}
