//! The CTRNN paper's experiment (section 4): random search against three sets of metrics.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde_json::Value;
use tunefinch_evolve::JobId;
use tunefinch_evolve::ainet::random_network;
use tunefinch_evolve::jobs::{Discover, JobReport, JobRequest, Work};
use tunefinch_evolve::novelty::{Method, Metric};
use tunefinch_sound::Evaluator;
use tunefinch_sound::analysis::{Analyser, COEFFICIENTS, Descriptors, PaperFeatures, Window};
use tunefinch_sound::ctrnn::Network;
use tunefinch_studio::audition::Audition;

use super::results::ResultsFolder;
use super::table::Table;
use crate::cluster::Cluster;
use crate::error::Result;
use crate::plot::{Plot, Series};
use crate::sounds::{Which, pick_varied, profiles_of};
use crate::tracker::JobTracker;

const METHODS: [&str; 5] = ["random", "mfcc", "mfcc-dominant", "mfcc-dominant-centroid", "default"];
const MEASURES: [&str; 6] =
    ["sounds", "evaluations", "audible_share", "distinct", "dominant_sd_hz", "centroid_sd_hz"];
/// Timbres this many dB apart can be told from each other.
const DISTINCT_DB: f32 = 3.0;

/// The paper's comparison of ways to search, with the default method beside them.
#[derive(Clone, Debug)]
pub struct SoundExperiment {
    /// Sounds from each method.
    pub count: u64,
    /// Each is one run of every method. The plots show the first.
    pub seeds: Vec<u64>,
    pub out: ResultsFolder,
}

/// What one method found from one seed.
struct Population {
    evaluations: u64,
    sounds: Vec<MeasuredSound>,
}

struct MeasuredSound {
    paper: PaperFeatures,
    /// `None` unless it is audible.
    descriptors: Option<Descriptors>,
}

impl MeasuredSound {
    fn row(&self, method: &str, seed: u64) -> impl Iterator<Item = Value> {
        let labels = [method.into(), seed.into(), self.descriptors.is_some().into()];
        let frequencies = [self.paper.dominant_hz, self.paper.centroid_hz];
        labels.into_iter().chain(frequencies.into_iter().chain(self.paper.mfcc).map(Value::from))
    }
}

impl Population {
    fn of(networks: &[Network], evaluations: u64) -> Self {
        let mut analyser = Analyser::default();
        let measure = |frame: &[f32]| MeasuredSound {
            paper: analyser.spectrum(frame, Window::Hamming).paper_features(),
            descriptors: analyser.spectrum(frame, Window::Hann).audible_descriptors().ok(),
        };
        Self { evaluations, sounds: Evaluator::default().evaluate(networks, measure) }
    }

    /// In the order of [`MEASURES`]. The deviations are over the audible sounds.
    fn measures(&self) -> [f64; 6] {
        let mut audible = Vec::new();
        let mut distinct: Vec<Descriptors> = Vec::new();
        for sound in &self.sounds {
            let Some(descriptors) = sound.descriptors else { continue };
            audible.push(&sound.paper);
            if distinct.iter().all(|kept| kept.timbre_distance(&descriptors) >= DISTINCT_DB) {
                distinct.push(descriptors);
            }
        }
        let deviation = |of: fn(&PaperFeatures) -> f32| {
            let values = || audible.iter().map(|paper| f64::from(of(paper)));
            let count = audible.len().max(1) as f64;
            let mean = values().sum::<f64>() / count;
            (values().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt()
        };
        let count = self.sounds.len() as f64;
        [
            count,
            self.evaluations as f64,
            audible.len() as f64 / count.max(1.0),
            distinct.len() as f64,
            deviation(|paper| paper.dominant_hz),
            deviation(|paper| paper.centroid_hz),
        ]
    }
}

impl SoundExperiment {
    /// Writes the files, and returns each method's means over the seeds.
    pub async fn run(&self, tracker: &JobTracker) -> Result<Table> {
        let mfccs: Vec<_> = (0..COEFFICIENTS).map(|number| format!("mfcc_{number}")).collect();
        let columns = ["method", "seed", "audible", "dominant_hz", "centroid_hz"];
        let mut sounds = Table::new(columns.into_iter().chain(mfccs.iter().map(String::as_str)));
        let mut runs = Table::new(["method", "seed"].into_iter().chain(MEASURES));
        let mut sums = [[0.0; MEASURES.len()]; METHODS.len()];
        for &seed in &self.seeds {
            let populations = tracker.then_clean_up(self.populations(tracker, seed)).await?;
            for ((method, population), sums) in METHODS.into_iter().zip(populations).zip(&mut sums)
            {
                let measures = population.measures();
                for (sum, value) in sums.iter_mut().zip(measures) {
                    *sum += value;
                }
                runs.push(
                    [method.into(), seed.into()].into_iter().chain(measures.map(Value::from)),
                );
                for sound in &population.sounds {
                    sounds.push(sound.row(method, seed));
                }
                if seed == self.seeds[0] {
                    self.plot(method, &population)?;
                }
            }
        }
        let mut means = Table::new(["method"].into_iter().chain(MEASURES));
        for (method, sums) in METHODS.into_iter().zip(sums) {
            let values = sums.map(|sum| Value::from(sum / self.seeds.len() as f64));
            means.push([method.into()].into_iter().chain(values));
        }
        self.out.write_table("sounds.csv", &sounds)?;
        self.out.write_table("runs.csv", &runs)?;
        self.out.write_table("means.csv", &means)?;
        Ok(means)
    }

    /// In the order of [`METHODS`]. The default gets the evaluations that all three metrics took.
    async fn populations(&self, tracker: &JobTracker, seed: u64) -> Result<Vec<Population>> {
        let search = |method| Discover { count: self.count, ..Discover::new(method) };
        let paper_search = |metrics: usize| search(Method::Paper(Metric::ALL[..metrics].to_vec()));
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let random: Vec<_> =
            (0..self.count).map(|_| random_network(&paper_search(1), &mut rng)).collect();
        let mut populations = vec![Population::of(&random, self.count)];

        let mut jobs = Vec::new();
        for metrics in 1..=Metric::ALL.len() {
            jobs.push(submit(tracker, paper_search(metrics), seed).await?);
        }
        let evaluations = Some(tracker.finish(jobs[jobs.len() - 1]).await?.evaluations);
        let default_search = Discover { evaluations, ..search(Method::Improved) };
        jobs.push(submit(tracker, default_search, seed).await?);
        for id in jobs {
            let job = tracker.finish(id).await?;
            populations.push(self.most_varied(tracker.cluster(), &job).await?);
        }
        Ok(populations)
    }

    async fn most_varied(&self, cluster: &Cluster, job: &JobReport) -> Result<Population> {
        let profiles = profiles_of(cluster, job, Which::Found).await?;
        let mut networks = Vec::new();
        let on_batch = |auditions: Vec<Audition>| {
            networks.extend(auditions.into_iter().map(|audition| audition.sound.network));
            Ok(())
        };
        let archive = job.request.archive();
        pick_varied(cluster, &archive, &profiles, self.count as usize, on_batch).await?;
        Ok(Population::of(&networks, job.evaluations))
    }

    /// The paper's two figures for a population.
    fn plot(&self, method: &str, population: &Population) -> Result<()> {
        let unnamed = |points| Series { name: String::new(), points };
        let mut lines = Vec::new();
        let mut dots = Vec::new();
        for MeasuredSound { paper, .. } in &population.sounds {
            lines.push(unnamed((0..).map(f64::from).zip(paper.mfcc.map(f64::from)).collect()));
            dots.push(unnamed(vec![(paper.dominant_hz.into(), paper.centroid_hz.into())]));
        }
        let plot = |x_label, y_label| Plot { title: method, x_label, y_label, categories: &[] };
        let mfccs = plot("Coefficient", "MFCC");
        self.out.write_plot(&format!("{method}-mfcc.svg"), &mfccs, &lines)?;
        let frequencies = plot("Dominant frequency, Hz", "Spectral centroid, Hz");
        self.out.write_plot(&format!("{method}-frequencies.svg"), &frequencies, &dots)
    }
}

/// Each search has an archive of its own, so that none meets another's sounds.
async fn submit(tracker: &JobTracker, discover: Discover, seed: u64) -> Result<JobId> {
    let archive = Some(tracker.scratch_name().await?);
    let usual = JobRequest::new(Work::Discover(discover));
    Ok(tracker.submit(JobRequest { seed: Some(seed), archive, ..usual }).await?.id)
}
