//! The thesis's experiments on a corpus: Table 1, the EA beside the four LSTMs, and Figure 4.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use strum::VariantArray;
use tunefinch_evolve::jobs::{
    Choices, Compose, FitnessKind, JobReport, JobRequest, Sample, Train, Variant, Work,
};
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::{Name, Training};
use tunefinch_tune::measure::{Characteristics, Grid};
use tunefinch_tune::style::Style;

use super::comparison::{Technique, compare, readable, table_1};
use super::results::ResultsFolder;
use super::survey::write_survey;
use super::table::Table;
use crate::corpus::Corpus;
use crate::error::{Error, Result};
use crate::plot::{Plot, Series};
use crate::tracker::JobTracker;
use crate::{styles, tunes};

/// The thesis's tables, figures and listening survey, for one corpus.
pub struct TuneExperiment {
    pub corpus: Corpus,
    /// How the LSTMs are trained, but for their variant and their cells.
    pub choices: Choices,
    /// The sizes of layer to compare.
    pub cells: Vec<u32>,
    /// Tunes from each technique.
    pub count: u64,
    /// Tunes from each technique in the survey.
    pub survey_tunes: usize,
    /// For every job, and for the survey's order.
    pub seed: u64,
    pub out: ResultsFolder,
}

impl TuneExperiment {
    /// Writes the files, and returns the table that compares the techniques.
    pub async fn run(&self, tracker: &JobTracker) -> Result<Table> {
        let run = Run { experiment: self, tracker, name: tracker.scratch_name().await? };
        let jobs = async {
            let compared = run.compare_variants().await?;
            run.compare_cells().await?;
            Ok(compared)
        };
        let (style, mut techniques) = tracker.then_clean_up(jobs).await?;

        self.out.write_table("table1.csv", &table_1(&style.targets))?;
        for technique in &techniques {
            technique.write_book(&self.out)?;
        }
        techniques.insert(0, self.human_technique(&style));
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        write_survey(&techniques, self.survey_tunes, &self.out, &mut rng)?;
        compare(&techniques, &style.targets, &self.out)
    }

    /// The corpus's own tunes, with chords found for those that have none.
    fn human_technique(&self, style: &Style) -> Technique {
        let mut tunes = self.corpus.tunes();
        for tune in &mut tunes {
            style.harmoniser.harmonise(tune);
        }
        tunes.retain(|tune| Characteristics::of(tune).is_ok());
        Technique { name: "Human-composed".into(), tunes, ..Technique::default() }
    }
}

/// The jobs of one run of the experiment.
struct Run<'a> {
    experiment: &'a TuneExperiment,
    tracker: &'a JobTracker,
    /// The name of the run's archive, and of whichever style it trained last.
    name: Name,
}

impl Run<'_> {
    /// Trains and samples each variant. The EA composes in the regularized style, which is
    /// returned with the techniques.
    async fn compare_variants(&self) -> Result<(Style, Vec<Technique>)> {
        let mut techniques = Vec::new();
        let mut curves = Vec::new();
        let mut style = None;
        for &variant in Variant::VARIANTS {
            let choices = Choices { variant: Some(variant), ..self.experiment.choices };
            let training = self.train(choices).await?;
            curves.push(held_out_curve(&variant.to_string(), &training));
            techniques.push(self.sample(variant, &training).await?);
            if variant == Variant::Regularized {
                style = Some(styles::load(self.tracker.cluster(), &self.name).await?);
                techniques.insert(0, self.compose("EA (thesis)", FitnessKind::Thesis).await?);
                techniques.insert(0, self.compose("EA (default)", FitnessKind::Style).await?);
            }
        }
        let plot = Plot::of_losses("Held-out loss of the four variants");
        self.experiment.out.write_plot("variants.svg", &plot, &curves)?;
        Ok((style.ok_or(Error::NoStyleTrained)?, techniques))
    }

    /// Figure 4.
    async fn compare_cells(&self) -> Result<()> {
        let mut table = Table::new(["cells", "epoch", "training_loss", "validation_loss"]);
        let mut curves = Vec::new();
        for &cells in &self.experiment.cells {
            let choices = Choices { cells: Some(cells), ..self.experiment.choices };
            let training = self.train(choices).await?;
            curves.push(held_out_curve(&format!("{cells} cells"), &training));
            for (epoch, number) in training.epochs.iter().zip(1..) {
                table.push([
                    cells.into(),
                    number.into(),
                    epoch.training_loss.into(),
                    epoch.validation_loss.into(),
                ]);
            }
        }
        self.experiment.out.write_table("cells.csv", &table)?;
        let plot = Plot::of_losses("Held-out loss by cells in a layer");
        self.experiment.out.write_plot("cells.svg", &plot, &curves)
    }

    async fn train(&self, choices: Choices) -> Result<Training> {
        // No job holds the corpus between two trainings, so a compaction may have deleted it.
        let corpus = self.experiment.corpus.upload(self.tracker.cluster()).await?;
        let usual = Train::new(self.name.clone(), corpus);
        let train = Train { replace: true, from_scratch: true, choices, ..usual };
        Ok(self.job(&self.name, Work::Train(train)).await?.training.unwrap_or_default())
    }

    async fn compose(&self, label: &str, fitness: FitnessKind) -> Result<Technique> {
        let usual = Compose::new(self.name.clone(), fitness);
        let work = Work::Compose(Compose { count: self.experiment.count, ..usual });
        Ok(Technique::of(label.to_owned(), &self.tunes(&self.name, work).await?))
    }

    async fn sample(&self, variant: Variant, training: &Training) -> Result<Technique> {
        let sample = Sample { count: self.experiment.count, ..Sample::new(self.name.clone()) };
        let unconstrained = Sample { constrained: false, temperature: 1.0, ..sample.clone() };
        let archive = self.tracker.scratch_name().await?;
        let texts = self.tunes(&archive, Work::Sample(unconstrained)).await?;
        let valid = readable(&texts).iter().filter(|tune| Grid::of(tune).is_ok()).count();
        let tunes = self.tunes(&self.name, Work::Sample(sample)).await?;
        Ok(Technique {
            held_out_loss: training.validation_loss(),
            valid_share: Some(valid as f64 / texts.len() as f64),
            ..Technique::of(format!("LSTM ({variant})"), &tunes)
        })
    }

    async fn tunes(&self, archive: &Name, work: Work) -> Result<Vec<ComposedTune>> {
        tunes::found_by(self.tracker.cluster(), &self.job(archive, work).await?).await
    }

    async fn job(&self, archive: &Name, work: Work) -> Result<JobReport> {
        let request = JobRequest {
            seed: Some(self.experiment.seed),
            archive: Some(archive.clone()),
            ..JobRequest::new(work)
        };
        self.tracker.run(request).await
    }
}

fn held_out_curve(name: &str, training: &Training) -> Series {
    Series::of_losses(name, &training.epochs, |epoch| epoch.validation_loss)
}
