//! The thesis's experiments on a corpus: Table 1, the EA beside the four LSTMs, and Figure 4.

use std::path::Path;

use anyhow::{Context, Result};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde_json::{Value, json};
use tunefinch_evolve::jobs::{
    Choices, Compose, FitnessKind, JobReport, JobRequest, Sample, Train, Variant, Work,
};
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::{ContentHash, Name, Training};
use tunefinch_tune::measure::{Characteristic, Characteristics, Grid, Summary};
use tunefinch_tune::{Tune, abc};

use super::{Table, survey};
use crate::corpus::Corpus;
use crate::delivery::tunes_found_by;
use crate::files::Writer;
use crate::follow::Follower;
use crate::plot::{Plot, Series, loss_series};
use crate::styles;

pub struct Experiment<'a> {
    pub follower: &'a Follower<'a>,
    pub corpus: &'a Corpus,
    pub choices: Choices,
    pub cells: &'a [u32],
    pub count: u64,
    pub survey_tunes: usize,
    pub seed: u64,
    pub out: &'a Path,
    pub writer: Writer,
}

/// A way of writing tunes, and what it wrote.
struct Technique {
    name: String,
    tunes: Vec<ComposedTune>,
    loss: Option<f64>,
    /// Of its unconstrained samples, those that read with every bar full.
    valid_share: Option<f64>,
}

impl Experiment<'_> {
    /// Returns the comparison's table.
    pub async fn run(&self) -> Result<Table> {
        let corpus = self
            .follower
            .cluster
            .call(|client| async move { client.put_blob(self.corpus.text.as_bytes()).await })
            .await?;
        // Names of this run's own, so that it neither meets an earlier run's tunes nor a user's styles.
        let name: Name = format!("experiment-{:08x}", rand::random::<u32>()).parse()?;
        let (mut techniques, mut curves, mut style) = (Vec::new(), Vec::new(), None);
        for &variant in <Variant as strum::VariantArray>::VARIANTS {
            let label = variant.into();
            let trainee = self
                .train(&name, corpus, Choices { variant: Some(variant), ..self.choices })
                .await?;
            curves.push(loss_series(label, &trainee.epochs, |epoch| epoch.validation_loss));
            techniques.push(self.sample(&name, label, &trainee).await?);
            if variant == Variant::Regularized {
                style = Some(styles::load(self.follower.cluster, &name).await?);
                for (label, fitness) in
                    [("EA (thesis)", FitnessKind::Thesis), ("EA (default)", FitnessKind::Style)]
                {
                    let tunes = self
                        .tunes(
                            &name,
                            Work::Compose(Compose {
                                count: self.count,
                                ..Compose::new(name.clone(), fitness)
                            }),
                        )
                        .await?;
                    techniques.insert(
                        0,
                        Technique { name: label.into(), tunes, loss: None, valid_share: None },
                    );
                }
            }
        }
        self.plot_losses("variants.svg", "Held-out loss of the four variants", &curves)?;
        self.sweep_cells(&name, corpus).await?;
        let name = &name;
        self.follower.cluster.call(|client| async move { client.remove_style(name).await }).await?;

        let style = style.context("no style was trained")?;
        self.write("table1.csv", &table_1(&style.targets).csv()?)?;
        let mut real = self.corpus.tunes.clone();
        real.iter_mut().for_each(|tune| style.harmoniser.harmonise(tune));
        real.retain(|tune| Characteristics::of(tune).is_ok());
        let mut heard = vec![("Human-composed".to_owned(), real)];
        heard.extend(techniques.iter().map(|technique| {
            (technique.name.clone(), technique.tunes.iter().filter_map(read).collect())
        }));
        survey::write(
            &heard,
            self.survey_tunes,
            self.out,
            self.writer,
            &mut ChaCha8Rng::seed_from_u64(self.seed),
        )?;
        self.compare(&style.targets, &techniques, &heard)
    }

    async fn job(&self, archive: &Name, work: Work) -> Result<JobReport> {
        let request = JobRequest {
            seed: Some(self.seed),
            archive: Some(archive.clone()),
            ..JobRequest::new(work)
        };
        self.follower.finish(self.follower.submit(request, false).await?.id).await
    }

    async fn train(&self, name: &Name, corpus: ContentHash, choices: Choices) -> Result<Training> {
        Ok(self
            .job(
                name,
                Work::Train(Train {
                    replace: true,
                    from_scratch: true,
                    choices,
                    ..Train::new(name.clone(), corpus)
                }),
            )
            .await?
            .training
            .unwrap_or_default())
    }

    async fn tunes(&self, archive: &Name, work: Work) -> Result<Vec<ComposedTune>> {
        let job = self.job(archive, work).await?;
        tunes_found_by(self.follower.cluster, &job).await
    }

    async fn sample(&self, name: &Name, label: &str, trainee: &Training) -> Result<Technique> {
        let sample = Sample { count: self.count, ..Sample::new(name.clone()) };
        let free = self
            .tunes(
                &format!("{name}-free").parse()?,
                Work::Sample(Sample { constrained: false, temperature: 1.0, ..sample.clone() }),
            )
            .await?;
        let valid = free.iter().filter_map(read).filter(|tune| Grid::of(tune).is_ok()).count();
        let tunes = self.tunes(name, Work::Sample(sample)).await?;
        Ok(Technique {
            name: format!("LSTM ({label})"),
            tunes,
            loss: trainee.validation_loss(),
            valid_share: Some(valid as f64 / free.len() as f64),
        })
    }

    /// Figure 4.
    async fn sweep_cells(&self, name: &Name, corpus: ContentHash) -> Result<()> {
        let (mut curves, mut table) =
            (Vec::new(), Table::new(["cells", "epoch", "training_loss", "validation_loss"]));
        for &cells in self.cells {
            let epochs = self
                .train(name, corpus, Choices { cells: Some(cells), ..self.choices })
                .await?
                .epochs;
            curves.push(loss_series(&format!("{cells} cells"), &epochs, |epoch| {
                epoch.validation_loss
            }));
            table.rows.extend(epochs.iter().zip(1..).map(|(epoch, number)| {
                vec![
                    cells.into(),
                    json!(number),
                    epoch.training_loss.into(),
                    epoch.validation_loss.into(),
                ]
            }));
        }
        self.write("cells.csv", &table.csv()?)?;
        self.plot_losses("cells.svg", "Held-out loss by cells in a layer", &curves)
    }

    /// `heard` is the corpus and then each technique.
    fn compare(
        &self,
        targets: &Summary,
        techniques: &[Technique],
        heard: &[(String, Vec<Tune>)],
    ) -> Result<Table> {
        let headings = [
            "technique",
            "tunes",
            "held_out_loss",
            "valid_unconstrained",
            "median_copied_run",
            "inside_all_ranges",
        ];
        let (mut table, mut profiles) = (
            Table::new(headings.into_iter().chain(Characteristic::ALL.map(Characteristic::name))),
            Vec::new(),
        );
        for ((name, tunes), technique) in
            heard.iter().zip([None].into_iter().chain(techniques.iter().map(Some)))
        {
            let measured: Vec<_> =
                tunes.iter().filter_map(|tune| Characteristics::of(tune).ok()).collect();
            let deviations = |which: Characteristic, value: f64| {
                (value - targets.spreads[which as usize].mean) / targets.deviation(which)
            };
            let inside = measured
                .iter()
                .filter(|values| {
                    Characteristic::ALL
                        .iter()
                        .all(|&which| deviations(which, values[which]).abs() <= 1.0)
                })
                .count();
            let mut copied: Vec<_> = technique
                .iter()
                .flat_map(|technique| &technique.tunes)
                .map(|tune| tune.copied_run)
                .collect();
            copied.sort_unstable();
            let means =
                Summary::of(&measured).map(|summary| summary.spreads.map(|spread| spread.mean));
            let mut row = vec![
                json!(name),
                tunes.len().into(),
                technique.and_then(|own| own.loss).into(),
                technique.and_then(|own| own.valid_share).into(),
            ];
            row.extend([
                json!(copied.get(copied.len() / 2)),
                (inside as f64 / measured.len() as f64).into(),
            ]);
            table.rows.push(
                row.into_iter()
                    .chain((0..8).map(|index| Value::from(means.map(|means| means[index]))))
                    .collect(),
            );
            let points = means.iter().flat_map(|means| {
                Characteristic::ALL
                    .into_iter()
                    .zip(means)
                    .map(|(which, &mean)| (f64::from(which as u8), deviations(which, mean)))
            });
            profiles.push(Series { name: name.clone(), points: points.collect() });
            if technique.is_some() {
                let file = name.to_lowercase().replace(['(', ')'], "").replace(' ', "-");
                self.write(&format!("tunes/{file}.abc"), abc::write_book(tunes).as_bytes())?;
            }
        }
        self.write("techniques.csv", &table.csv()?)?;
        let categories = [
            "energy",
            "off chord",
            "off key",
            "rhythmic",
            "rhythm theme",
            "tonal theme",
            "range",
            "center",
        ];
        let plot = Plot {
            title: "Mean characteristics",
            x_label: "",
            y_label: "Deviations from the corpus's mean",
            categories: &categories,
        };
        self.write("techniques.svg", plot.lines(&profiles)?.as_bytes())?;
        Ok(table)
    }

    fn plot_losses(&self, file: &str, title: &str, curves: &[Series]) -> Result<()> {
        self.write(file, Plot::of_losses(title).lines(curves)?.as_bytes())
    }

    fn write(&self, file: &str, bytes: &[u8]) -> Result<()> {
        self.writer.write(&self.out.join(file), bytes)
    }
}

fn read(tune: &ComposedTune) -> Option<Tune> {
    abc::read_tune(&tune.numbered(1)).ok()
}

fn table_1(summary: &Summary) -> Table {
    let mut table = Table::new(["characteristic", "average", "sd", "min", "max"]);
    let spreads = Characteristic::ALL.iter().zip(&summary.spreads);
    table.rows.extend(spreads.map(|(which, spread)| {
        vec![
            which.name().into(),
            spread.mean.into(),
            spread.deviation.into(),
            spread.min.into(),
            spread.max.into(),
        ]
    }));
    table
}
