//! A kind of job that only these tests know: each island walks a scale, and writes where it goes.

use std::num::NonZero;

use rand::RngExt;
use tunefinch_evolve::jobs::JobKind;
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::{
    Algorithm, Candidates, JobSpec, Name, Opaque, Outcome, Plan, Product, Role, SpecError,
    Submission, Task,
};

use crate::nodes::STYLE;

const NOTES: &str = "CDEFGAB";

pub struct Scales {
    pub tunes: u64,
    /// The most steps of the scale between two notes.
    pub widest_leap: u8,
}

impl JobKind for Scales {
    const ALGORITHM: Algorithm = Algorithm {
        kind: "scales",
        version: 7,
        is_well_formed: |island, _| matches!(island.read::<String>(), Ok(Some(_))),
    };

    fn plan(&self, islands: Option<u64>) -> Result<Plan, SpecError> {
        Ok(Plan {
            islands: NonZero::new(islands.unwrap_or(2)).unwrap(),
            task_size: 1,
            budget: None,
            wanted: Some(self.tunes),
            patience: None,
            may_underspend: false,
            // No real kind has these turns.
            roles: vec![Role::Trainer, Role::Worker, Role::Worker],
            product: Product::Tunes { admits_twins: true, most_per_task: 1 },
            styles: Vec::new(),
            blobs: Vec::new(),
        })
    }

    fn usual_archive(&self) -> Name {
        "scales".parse().unwrap()
    }
}

impl Scales {
    pub fn submission(&self, seed: u64) -> Submission {
        let spec = JobSpec {
            seed,
            archive: self.usual_archive(),
            kind: Self::ALGORITHM.kind.into(),
            version: Self::ALGORITHM.version,
            options: vec![self.widest_leap],
            plan: self.plan(None).unwrap(),
            styles: Default::default(),
        };
        Submission { spec, idempotency_key: 0, given: Default::default(), joins: None }
    }

    /// Adds the neighbour's last note to the island's walk, and then a note of its own.
    pub fn run_task(task: &Task) -> Outcome {
        let mut walk: String = task.start.island.read().unwrap().unwrap_or_default();
        walk.extend(task.start.migrants.read::<char>().unwrap());
        let last = walk.chars().last().map_or(0, |note| NOTES.find(note).unwrap());
        let leap = task.rng().random_range(1..=task.spec.options[0]);
        let note = NOTES.chars().cycle().nth(last + usize::from(leap)).unwrap();
        walk.push(note);
        let text = format!("N:{}\nK:C\n{walk}\n", task.spec.plan.island(task.number));
        Outcome {
            evaluations: 1,
            island: Opaque::of(&walk),
            emigrants: Opaque::of(&note),
            candidates: Candidates::Tunes(vec![ComposedTune::of_text(&text, &STYLE)]),
            ..Outcome::default()
        }
    }
}
