//! How jobs, entries, styles and tables are shown as text.

use tunefinch_client::counted;
use tunefinch_client::experiment::Table;
use tunefinch_client::json::job_kind;
use tunefinch_client::styles::Description;
use tunefinch_evolve::jobs::JobReport;
use tunefinch_evolve::melody::Fitness;
use tunefinch_evolve::{Content, Entry, Name};
use tunefinch_sound::analysis::Descriptors;
use tunefinch_tune::measure::{Characteristic, Summary};

use crate::output::one_line;

pub const JOB_HEADING: &str = "  Job  Kind      State        Done  Evaluations    Found  Seed";

pub fn job_row(job: &JobReport) -> String {
    let mut row = format!(
        "{:>5}  {:<8}  {:<11} {:>4}% {:>12} {:>8}  {}",
        job.id,
        job_kind(job),
        job.state.name(),
        (100.0 * job.share_done).floor(),
        job.evaluations,
        job.found,
        job.request.seed.unwrap_or_default()
    );
    if let Some(remark) = job.state.reason().or(job.advice.as_deref()) {
        row += &format!("  {remark}");
    }
    row
}

pub fn descriptors_text(descriptors: &Descriptors, pitch_hz: Option<f32>) -> String {
    let pitch = pitch_hz.map_or("unpitched".to_owned(), |hz| format!("{hz:.1} Hz"));
    format!(
        "{pitch:>10}  brightness {:>5.0} Hz  noisiness {:>6.1}",
        descriptors.brightness_hz, descriptors.noisiness
    )
}

pub fn entry_row(entry: &Entry) -> String {
    let row = match &entry.content {
        Content::Sound(profile, _) => format!(
            "{}  sound {}",
            profile.id,
            descriptors_text(&profile.descriptors, profile.pitch_hz)
        ),
        Content::Tune(tune) => format!(
            "{}  tune  {:>5} {:<5} {}",
            tune.id,
            tune.meter.map_or("?".into(), |meter| meter.to_string()),
            tune.key.map_or("?".into(), |key| key.to_string()),
            one_line(&tune.title)
        ),
    };
    if entry.starred { row + "  starred" } else { row }
}

pub fn entry_details(entry: &Entry) -> String {
    let mut lines = vec![
        entry_row(entry),
        format!("Found by job {} in archive '{}'", entry.job, entry.archive),
    ];
    match &entry.content {
        Content::Sound(profile, network) => {
            if let Some(parent) = profile.parent {
                lines.push(format!("Descended from {parent}"));
            }
            lines.push(format!(
                "Strongest partial {:.1} Hz, level {:.1} dBFS",
                profile.descriptors.peak_hz,
                20.0 * profile.descriptors.rms.log10()
            ));
            if let Some(network) = network {
                lines.push(format!(
                    "{} input and {} hidden neurons, dt {:.4}; \
                     --json gives the network, which `render` plays",
                    network.shape().inputs(),
                    network.shape().hidden(),
                    network.dt()
                ));
            }
        }
        Content::Tune(tune) => {
            if let Some(values) = tune.characteristics {
                lines
                    .extend(values.named().map(|(name, value)| format!("  {name:<22} {value:.3}")));
            }
            lines.push(format!(
                "Its longest passage that the corpus has too is {} notes",
                tune.copied_run
            ));
            if let Some(Fitness { seed, own }) = tune.fitness {
                lines.push(format!(
                    "Evolution took its fitness from {seed:.3} to {own:.3} nats a note"
                ));
            }
            lines.push(format!("\n{}", tune.numbered(1).trim_end()));
        }
    }
    lines.join("\n")
}

/// The thesis's Table 1.
pub fn summary_table(summary: &Summary) -> String {
    let mut table = format!(
        "{:<22} {:>9} {:>9} {:>9} {:>9}",
        "Characteristic", "Average", "Std. dev.", "Minimum", "Maximum"
    );
    for (which, spread) in Characteristic::ALL.iter().zip(&summary.spreads) {
        table += &format!(
            "\n{:<22} {:>9.3} {:>9.3} {:>9.3} {:>9.3}",
            which.name(),
            spread.mean,
            spread.deviation,
            spread.min,
            spread.max
        );
    }
    table
}

pub fn style_details(name: &Name, style: &Description) -> String {
    let listed = |counts: &[(String, usize)]| {
        let items: Vec<_> =
            counts.iter().map(|(what, count)| format!("{what} ({count})")).collect();
        items.join(", ")
    };
    let shape = style.architecture;
    let mut model = format!(
        "{} x {} {} cells, recipe {}, ",
        shape.layers, shape.cells, shape.cell, style.recipe
    );
    model += style.variant.map_or("forward and reversed", Into::into);
    if let Some(loss) = style.validation_loss {
        model += &format!(", held-out loss {loss:.3}");
    }
    format!(
        "Style '{name}', from {}\nModel: {model}\nMeters: {}\nKeys: {}\n\n{}",
        counted(style.targets.tunes, "tune"),
        listed(&style.meters),
        listed(&style.keys),
        summary_table(&style.targets)
    )
}

/// The first column is aligned on the left, and the others on the right.
pub fn table_text(table: &Table) -> String {
    let rows = table.cells();
    let padded = |(column, cell): (usize, &String)| {
        let width = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        if column == 0 { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
    };
    let line =
        |row: &Vec<String>| row.iter().enumerate().map(padded).collect::<Vec<_>>().join("  ");
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
