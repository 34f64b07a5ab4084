//! What a whole task of the sound search promises.

use std::sync::RwLock;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use tunefinch_evolve::ainet::{self, Cell, Population, Start, Steering, mismatch};
use tunefinch_evolve::jobs::Discover;
use tunefinch_evolve::novelty::{ExtraDescriptors, Library, Method, Metric, Sound, View};

/// A task's inputs, apart from its job.
#[derive(Clone)]
struct Task {
    population: Population,
    migrants: Option<Vec<Cell>>,
    library: Vec<Sound>,
    view: View,
    evaluations: u64,
    most_candidates: usize,
    seed: u64,
}

impl Task {
    fn first(seed: u64, evaluations: u64) -> Self {
        Self {
            population: Population::default(),
            migrants: None,
            library: Vec::new(),
            view: View::default(),
            evaluations,
            most_candidates: usize::MAX,
            seed,
        }
    }

    fn seeing(self, sounds: &[Sound]) -> Self {
        Self { library: sounds.to_vec(), view: View::first(sounds.len() as u32), ..self }
    }

    fn run(&self, discover: &Discover) -> (Population, Vec<Sound>) {
        let mut library = Library::default();
        for sound in &self.library {
            library.push(sound.clone());
        }
        let start = Start {
            population: self.population.clone(),
            migrants: self.migrants.as_deref(),
            view: &self.view,
            evaluations: self.evaluations,
            most_candidates: self.most_candidates,
            rng: ChaCha8Rng::seed_from_u64(self.seed),
        };
        ainet::advance(discover, start, &RwLock::new(library), &|| false).unwrap()
    }

    fn finds(&self, discover: &Discover) -> Vec<Sound> {
        self.run(discover).1
    }
}

fn improved() -> Discover {
    Discover::new(Method::Improved)
}

fn paper() -> Discover {
    Discover::new(Method::Paper(Metric::ALL.to_vec()))
}

fn some_sounds() -> Vec<Sound> {
    Task::first(99, 300).finds(&improved())
}

/// One search for each policy and each set of features, with a budget that keeps it quick.
fn every_search() -> Vec<(Discover, u64)> {
    let sounds = some_sounds();
    let extra = ExtraDescriptors { temporal: true, probe: true };
    vec![
        (improved(), 600),
        (paper(), 300),
        (improved().steered(Steering::Like(vec![sounds[0].network.clone()])), 600),
        (improved().steered(Steering::Match(sounds[0].profile.descriptors)), 600),
        (Discover::new(Method::chosen(Vec::new(), extra).unwrap()), 60),
    ]
}

fn distance(a: &Sound, b: &Sound) -> f32 {
    Method::Improved.distance(&a.profile.features(), &b.profile.features()).distances()[0]
}

#[test]
fn a_task_depends_on_its_seed_and_not_on_what_its_thread_ran_before() {
    for (discover, evaluations) in every_search() {
        let task = Task::first(1, evaluations);
        let on_new_thread =
            std::thread::scope(|scope| scope.spawn(|| task.run(&discover)).join().unwrap());
        assert_ne!(Task::first(2, evaluations).run(&discover), on_new_thread);
        assert_eq!(task.run(&discover), on_new_thread);
    }
}

#[test]
fn every_search_returns_well_formed_sounds_of_its_own_kind() {
    for (discover, evaluations) in every_search() {
        let (population, sounds) = Task::first(1, evaluations).run(&discover);
        assert!(population.is_well_formed());
        assert!(!sounds.is_empty(), "{discover:?}");
        for sound in sounds {
            assert!(sound.is_well_formed());
            assert_eq!(sound.profile.kind(), discover.method.kind());
        }
    }
}

#[test]
fn sounds_outside_the_view_change_nothing() {
    for discover in [improved(), paper()] {
        let seen = Task::first(1, 300).finds(&discover);
        let task = Task::first(2, 900).seeing(&seen);
        let expected = task.run(&discover);

        // The task's own finds are the sounds that would change it most.
        let library = [seen, expected.1.clone()].concat();
        assert_eq!(Task { library: library.clone(), ..task.clone() }.run(&discover), expected);
        assert_ne!(task.seeing(&library).run(&discover), expected);
    }
}

#[test]
fn finds_are_a_threshold_from_the_archive_and_from_each_other() {
    let archived = some_sounds();
    let finds = Task::first(1, 900).seeing(&archived).finds(&improved());
    assert!(finds.len() > 50, "{}", finds.len());
    for (index, find) in finds.iter().enumerate() {
        assert!(archived.iter().chain(&finds[..index]).all(|other| distance(find, other) > 0.9999));
    }
}

#[test]
fn a_task_returns_no_more_candidates_than_it_may_and_keeps_their_order() {
    let task = Task::first(1, 600);
    let mut all = task.finds(&improved()).into_iter();
    let few = Task { most_candidates: 5, ..task }.finds(&improved());
    assert_eq!(few.len(), 5);
    assert!(few.iter().all(|kept| all.any(|sound| sound == *kept)));
}

#[test]
fn a_search_around_a_favourite_finds_its_descendants_near_it() {
    let favourite = some_sounds().pop().unwrap();
    let like = improved().steered(Steering::Like(vec![favourite.network.clone()]));
    let finds = Task::first(1, 900).finds(&like);
    assert_eq!(finds[0].profile.parent, Some(favourite.profile.id));
    for find in &finds {
        assert!(distance(find, &favourite) <= 3.0);
        assert!(find.profile.parent.is_some());
    }
}

#[test]
fn a_match_closes_in_on_its_target() {
    let target = some_sounds()[0].profile.descriptors;
    let matching = improved().steered(Steering::Match(target));
    let closest = |evaluations| {
        let finds = Task::first(1, evaluations).finds(&matching);
        mismatch(&target, &finds[0].profile.descriptors)
    };
    assert!(closest(3000) < 0.5 * closest(32));
}

#[test]
fn migrants_have_descendants_on_the_island_that_they_reach() {
    let (neighbour, found_there) = Task::first(1, 600).run(&improved());
    let (population, _) = Task::first(2, 600).run(&improved());
    let alone = Task { population, ..Task::first(3, 256) };
    let visited = Task { migrants: Some(neighbour.emigrants()), ..alone.clone() };

    let is_descendant = |sound: &Sound| {
        found_there.iter().any(|ancestor| Some(ancestor.profile.id) == sound.profile.parent)
    };
    assert!(visited.finds(&improved()).iter().any(is_descendant));
    assert!(!alone.finds(&improved()).iter().any(is_descendant));
}

#[test]
fn an_import_describes_a_network_as_the_search_did() {
    let found = some_sounds();
    let networks: Vec<_> = found.iter().map(|sound| sound.network.clone()).collect();
    let mut expected = found;
    for sound in &mut expected {
        sound.profile.parent = None;
    }
    assert_eq!(ainet::import(&networks, &|| false).unwrap(), expected);
}
