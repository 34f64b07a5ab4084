//! The CTRNN paper's experiment (section 4): random search against three sets of metrics.

use std::path::Path;

use anyhow::Result;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde_json::{Value, json};
use tunefinch_evolve::Name;
use tunefinch_evolve::ainet::random_network;
use tunefinch_evolve::jobs::{Discover, JobRequest, Work};
use tunefinch_evolve::novelty::{Method, Metric};
use tunefinch_sound::Evaluator;
use tunefinch_sound::analysis::{Analyser, COEFFICIENTS, Descriptors, PaperFeatures, Window};
use tunefinch_sound::ctrnn::Network;

use super::Table;
use crate::files::Writer;
use crate::follow::Follower;
use crate::plot::{Plot, Series};
use crate::sounds::{Audition, Varied, profiles_of};

const METHODS: [&str; 5] = ["random", "mfcc", "mfcc-dominant", "mfcc-dominant-centroid", "default"];
const MEASURES: [&str; 6] =
    ["sounds", "evaluations", "audible_share", "distinct", "dominant_sd_hz", "centroid_sd_hz"];
/// Timbres this many dB apart can be told from each other.
const DISTINCT_DB: f32 = 3.0;

pub struct Experiment<'a> {
    pub follower: &'a Follower<'a>,
    pub count: u64,
    pub seeds: Vec<u64>,
    pub out: &'a Path,
    pub writer: Writer,
}

/// What one method found from one seed.
struct Population {
    evaluations: u64,
    /// The descriptors are those of an audible sound.
    sounds: Vec<(PaperFeatures, Option<Descriptors>)>,
}

impl Population {
    fn of(networks: &[Network], evaluations: u64) -> Self {
        let mut analyser = Analyser::default();
        let hear = |frame: &[f32]| {
            let paper = analyser.spectrum(frame, Window::Hamming).paper_features();
            (paper, analyser.spectrum(frame, Window::Hann).audible_descriptors().ok())
        };
        Self { evaluations, sounds: Evaluator::default().evaluate(networks, hear) }
    }

    /// In the order of [`MEASURES`]. The deviations are over the audible sounds.
    fn measures(&self) -> [f64; 6] {
        let audible: Vec<_> =
            self.sounds.iter().filter_map(|(paper, heard)| Some((paper, (*heard)?))).collect();
        let mut distinct: Vec<Descriptors> = Vec::new();
        for (_, heard) in &audible {
            if distinct.iter().all(|kept| kept.timbre_distance(heard) >= DISTINCT_DB) {
                distinct.push(*heard);
            }
        }
        let deviation = |of: fn(&PaperFeatures) -> f32| {
            let (values, count) = (
                || audible.iter().map(|(paper, _)| f64::from(of(paper))),
                audible.len().max(1) as f64,
            );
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

impl Experiment<'_> {
    /// Returns each method's means over the seeds.
    pub async fn run(&self) -> Result<Table> {
        let coefficients: Vec<_> =
            (0..COEFFICIENTS).map(|number| format!("mfcc_{number}")).collect();
        let columns = ["method", "seed", "audible", "dominant_hz", "centroid_hz"];
        let mut sounds =
            Table::new(columns.into_iter().chain(coefficients.iter().map(String::as_str)));
        let (mut runs, mut sums) =
            (Table::new(["method", "seed"].into_iter().chain(MEASURES)), [[0.0; 6]; 5]);
        for &seed in &self.seeds {
            for ((method, population), sums) in
                METHODS.into_iter().zip(self.populations(seed).await?).zip(&mut sums)
            {
                let measures = population.measures();
                sums.iter_mut().zip(measures).for_each(|(sum, value)| *sum += value);
                runs.rows.push(
                    [json!(method), json!(seed)]
                        .into_iter()
                        .chain(measures.map(Value::from))
                        .collect(),
                );
                sounds.rows.extend(population.sounds.iter().map(|(paper, heard)| {
                    let values = [paper.dominant_hz, paper.centroid_hz]
                        .into_iter()
                        .chain(paper.mfcc)
                        .map(Value::from);
                    [json!(method), json!(seed), json!(heard.is_some())]
                        .into_iter()
                        .chain(values)
                        .collect()
                }));
                if seed == self.seeds[0] {
                    self.plot(method, &population)?;
                }
            }
        }
        let mut means = Table::new(["method"].into_iter().chain(MEASURES));
        for (method, sums) in METHODS.into_iter().zip(sums) {
            means.rows.push(
                [json!(method)]
                    .into_iter()
                    .chain(sums.map(|sum| json!(sum / self.seeds.len() as f64)))
                    .collect(),
            );
        }
        for (name, table) in [("sounds.csv", &sounds), ("runs.csv", &runs), ("means.csv", &means)] {
            self.writer.write(&self.out.join(name), &table.csv()?)?;
        }
        Ok(means)
    }

    /// In the order of [`METHODS`]. Ours gets the evaluations that all three metrics took.
    async fn populations(&self, seed: u64) -> Result<Vec<Population>> {
        let with = |method| Discover { count: self.count, ..Discover::new(method) };
        let paper = |metrics: usize| with(Method::Paper(Metric::ALL[..metrics].to_vec()));
        let (rng, follower) = (&mut ChaCha8Rng::seed_from_u64(seed), self.follower);
        let random: Vec<_> = (0..self.count).map(|_| random_network(&paper(1), rng)).collect();
        let (mut populations, mut jobs) = (vec![Population::of(&random, self.count)], Vec::new());
        // Each search has an archive of its own, so that none meets another's sounds.
        let request = |discover| {
            let archive: Name = format!("experiment-{:08x}", rand::random::<u32>()).parse()?;
            anyhow::Ok(JobRequest {
                seed: Some(seed),
                archive: Some(archive),
                ..JobRequest::new(Work::Discover(discover))
            })
        };
        for metrics in 1..=Metric::ALL.len() {
            jobs.push(follower.submit(request(paper(metrics))?, false).await?.id);
        }
        let evaluations = Some(follower.finish(jobs[jobs.len() - 1]).await?.evaluations);
        jobs.push(
            follower
                .submit(request(Discover { evaluations, ..with(Method::Improved) })?, false)
                .await?
                .id,
        );
        for id in jobs {
            let job = follower.finish(id).await?;
            let (profiles, mut networks) =
                (profiles_of(follower.cluster, &job, Some(id)).await?, Vec::new());
            let take = |auditions: Vec<Audition>| {
                networks.extend(auditions.into_iter().map(|audition| audition.sound.network));
                Ok(())
            };
            Varied::new(follower.cluster, &job.request.archive(), &profiles)
                .hand_over(self.count as usize, take)
                .await?;
            populations.push(Population::of(&networks, job.evaluations));
        }
        Ok(populations)
    }

    /// The paper's two figures for a population.
    fn plot(&self, method: &str, population: &Population) -> Result<()> {
        let unnamed = |points| Series { name: String::new(), points };
        let papers = || population.sounds.iter().map(|(paper, _)| paper);
        let lines = papers()
            .map(|paper| unnamed((0..).map(f64::from).zip(paper.mfcc.map(f64::from)).collect()));
        let dots = papers()
            .map(|paper| unnamed(vec![(paper.dominant_hz.into(), paper.centroid_hz.into())]));
        let figures = [
            ("mfcc", "Coefficient", "MFCC", lines.collect::<Vec<_>>()),
            ("frequencies", "Dominant frequency, Hz", "Spectral centroid, Hz", dots.collect()),
        ];
        figures.into_iter().try_for_each(|(name, x_label, y_label, series)| {
            let svg = Plot { title: method, x_label, y_label, categories: &[] }.lines(&series)?;
            self.writer.write(&self.out.join(format!("{method}-{name}.svg")), svg.as_bytes())
        })
    }
}
