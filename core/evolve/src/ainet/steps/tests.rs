//! Each step of opt-aiNet alone, on populations that are laid out by hand.

use std::sync::RwLock;

use tunefinch_sound::analysis::PaperFeatures;
use tunefinch_sound::ctrnn::Transfer;

use super::*;
use crate::ainet::Steering;
use crate::ainet::extractor::Description;
use crate::jobs::Discover;
use crate::novelty::fixtures::{along, rng, sound};
use crate::novelty::{ExtraDescriptors, Library, Method, Metric, View};

fn improved() -> Discover {
    Discover::new(Method::Improved)
}

fn paper() -> Discover {
    Discover::new(Method::Paper(vec![Metric::Dominant, Metric::Centroid]))
}

fn matching() -> Discover {
    improved().steered(Steering::Match(along(0.0)))
}

/// Runs `test` on a search whose population is `cells`, and returns the sounds that it found.
fn with_search(
    discover: &Discover,
    archived: &[Sound],
    cells: Vec<Cell>,
    test: impl FnOnce(&mut Search<'_>),
) -> Vec<Sound> {
    let policy = &Policy::of(discover);
    let mut library = Library::default();
    for sound in archived {
        library.push(sound.clone());
    }
    let library = RwLock::new(library);
    let view = View::first(archived.len() as u32);
    let extractor = &mut FeatureExtractor::default();
    let mut search = Search {
        policy,
        population: Population { cells, ..Population::default() },
        persistent: PersistentPopulation::new(policy, &library, &view, extractor),
        extractor,
        rng: rng(1),
        is_called_off: &|| false,
    };
    test(&mut search);
    search.persistent.into_candidates(usize::MAX)
}

fn cell(features: Features) -> Cell {
    Cell {
        network: sound(along(0.0)).network,
        features,
        lineage: None,
        idle_generations: 0,
        step_scale: 1.0,
    }
}

/// Cells that lie these many thresholds along one axis.
fn cells_at(places: impl IntoIterator<Item = f32>) -> Vec<Cell> {
    places.into_iter().map(|place| cell(Features::Audible(along(place)))).collect()
}

fn spread_cells(count: u8) -> Vec<Cell> {
    cells_at((0..count).map(|index| 2.0 * f32::from(index)))
}

fn paper_cell(dominant_hz: f32, centroid_hz: f32) -> Cell {
    cell(Features::Paper(PaperFeatures { dominant_hz, centroid_hz, ..PaperFeatures::default() }))
}

fn novelties<const N: usize>(distances: [f32; N]) -> Vec<Novelty> {
    distances.map(Novelty::single).to_vec()
}

#[test]
fn only_an_empty_population_is_initialised() {
    with_search(&paper(), &[], Vec::new(), |search| {
        search.initialise();
        assert_eq!(search.population.newcomers.len(), 10);
        search.initialise();
        assert_eq!(search.population.newcomers.len(), 10);
    });
    with_search(&improved(), &[], spread_cells(1), |search| {
        search.initialise();
        assert_eq!(search.population.newcomers, []);
    });
}

#[test]
fn novelty_is_the_distance_to_the_nearest_archived_sound_or_find() {
    with_search(&improved(), &[sound(along(0.0))], cells_at([0.5, 1.5, 9.0]), |search| {
        assert_eq!(search.measure_novelty(), novelties([0.5, 1.5, 2.0]));
        let description = Description { descriptors: along(9.25), pitch_hz: None };
        assert!(search.persistent.put_forward(&mut cells_at([9.25])[0], description));
        assert_eq!(search.measure_novelty(), novelties([0.5, 1.5, 0.25]));
    });
}

#[test]
fn a_match_ranks_the_closest_first_and_calls_nothing_novel() {
    with_search(&matching(), &[], cells_at([5.0, 0.0, 1.0]), |search| {
        let closeness = search.measure_novelty();
        assert_eq!(search.rank(&closeness), [1, 2, 0]);
        assert!(!closeness.iter().any(Novelty::is_novel));
    });
}

#[test]
fn the_paper_makes_five_clones_of_each_cell() {
    with_search(&paper(), &[], spread_cells(3), |search| {
        assert_eq!(search.clone_cells(4, 1000), [0, 1, 2].repeat(5));
    });
}

#[test]
fn the_improved_method_fills_a_generation_whatever_the_population() {
    for cells in [1, 7, 32] {
        with_search(&improved(), &[], spread_cells(cells), |search| {
            assert_eq!(search.clone_cells(6, 1000).len(), 250);
        });
    }
}

#[test]
fn a_short_budget_goes_to_newcomers_and_then_to_each_parent_in_turn() {
    with_search(&improved(), &[], spread_cells(3), |search| {
        assert_eq!(search.clone_cells(2, 6), [0, 1, 2, 0]);
    });
}

#[test]
fn the_clones_of_a_fitter_parent_differ_from_it_less() {
    with_search(&improved(), &[], spread_cells(2), |search| {
        let mut change = |parent: usize| -> f32 {
            let batch = search.mutate(&[parent; 50], &[1.0, 0.0]);
            batch.networks.iter().flat_map(Network::genes).map(|gene| (gene - 0.5).abs()).sum()
        };
        // Both the chance and the step shrink by e.
        let ratio = change(1) / change(0);
        assert!((6.5..8.5).contains(&ratio), "{ratio}");
    });
}

#[test]
fn only_a_match_adapts_its_step_scale() {
    for (discover, adapts) in [(improved(), false), (paper(), false), (matching(), true)] {
        with_search(&discover, &[], spread_cells(1), |search| {
            let origins = search.mutate(&[0; 20], &[0.5]).origins;
            assert!(origins.iter().all(|origin| (origin.step_scale != 1.0) == adapts));
        });
    }
}

#[test]
fn the_random_baseline_inherits_no_gene() {
    with_search(&Discover { random: true, ..improved() }, &[], spread_cells(1), |search| {
        assert!(!search.mutate(&[0], &[1.0]).networks[0].genes().contains(&0.5));
    });
}

#[test]
fn the_fittest_of_each_sub_population_replaces_its_parent() {
    with_search(&improved(), &[], Vec::new(), |search| {
        let idle = |cell| Cell { idle_generations: 1, ..cell };
        let sub_population = |places: [f32; 3], has_succeeded| SubPopulation {
            cells: cells_at(places).into_iter().map(idle).collect(),
            novelties: novelties(places),
            has_succeeded,
        };
        let clone_wins = sub_population([0.2, 1.5, 0.7], true);
        let parent_wins = sub_population([0.9, 0.1, 0.3], false);

        assert_eq!(search.select(vec![clone_wins, parent_wins]), novelties([1.5, 0.9]));

        let mut expected = cells_at([1.5, 0.9]);
        expected[1].idle_generations = 2;
        assert_eq!(search.population.cells, expected);
    });
}

#[test]
fn only_a_match_keeps_its_fittest_cell_from_growing_idle() {
    for (discover, expected) in [(matching(), [9, 0]), (improved(), [9, 9])] {
        let cells =
            spread_cells(2).into_iter().map(|cell| Cell { idle_generations: 9, ..cell }).collect();
        with_search(&discover, &[], cells, |search| {
            search.rank(&novelties([0.1, 0.8]));
            let idle: Vec<_> =
                search.population.cells.iter().map(|cell| cell.idle_generations).collect();
            assert_eq!(idle, expected);
        });
    }
}

#[test]
fn the_paper_stops_at_its_fittest_cell_that_passes_the_threshold() {
    with_search(&paper(), &[], Vec::new(), |search| {
        assert_eq!(search.stopping_cell(&[2, 1, 0], &novelties([1.0, 1.0, 0.9])), Some(1));
        assert_eq!(search.stopping_cell(&[1, 0], &novelties([0.5, 0.9])), None);
    });
    with_search(&improved(), &[], Vec::new(), |search| {
        assert_eq!(search.stopping_cell(&[0], &novelties([2.0])), None);
    });
}

#[test]
fn a_generation_of_the_paper_admits_one_sound_and_restarts() {
    // Against an empty archive, every cell passes the threshold.
    let finds = with_search(&paper(), &[], Vec::new(), |search| {
        assert_eq!(search.generation(1000).unwrap(), 10);
        assert_eq!(search.population, Population::default());
    });
    assert_eq!(finds.len(), 1);
}

#[test]
fn the_improved_method_admits_many_clones_each_with_its_parent_and_goes_on() {
    let mut first_cells = Vec::new();
    let finds = with_search(&improved(), &[], Vec::new(), |search| {
        assert_eq!(search.generation(1000).unwrap(), 32);
        first_cells = search.population.cells.iter().filter_map(|cell| cell.lineage).collect();
        assert_eq!(search.generation(1000).unwrap(), 256);
        assert!(!search.population.cells.is_empty());
    });
    let parents: Vec<_> = finds.iter().filter_map(|sound| sound.profile.parent).collect();
    assert!(parents.len() > 10, "{}", parents.len());
    assert!(parents.iter().all(|parent| first_cells.contains(parent)));
}

#[test]
fn a_population_stagnates_when_its_mean_rises_by_under_a_hundredth() {
    with_search(&improved(), &[], Vec::new(), |search| {
        assert!(!search.has_stagnated(&novelties([0.5, 1.5])));
        assert!(search.has_stagnated(&novelties([0.5, 1.51])));
        assert!(!search.has_stagnated(&novelties([0.5, 1.6])));
        assert!(search.has_stagnated(&novelties([0.1, 0.1])));
    });
}

#[test]
fn one_outlier_does_not_hide_stagnation() {
    with_search(&improved(), &[], Vec::new(), |search| {
        search.has_stagnated(&novelties([0.5, 2.0]));
        assert!(search.has_stagnated(&novelties([0.5, 500.0])));
    });
}

#[test]
fn suppression_keeps_the_fitter_of_two_like_cells() {
    with_search(&improved(), &[], cells_at([0.0, 0.5, 1.25, 1.5]), |search| {
        search.suppress(&[1, 0, 2, 3]);
        assert_eq!(search.population.cells, cells_at([0.5, 1.5]));
    });
}

#[test]
fn a_match_lets_its_cells_be_more_alike() {
    with_search(&matching(), &[], cells_at([0.0, 0.125, 0.25]), |search| {
        search.suppress(&[0, 1, 2]);
        assert_eq!(search.population.cells, cells_at([0.0, 0.25]));
    });
}

#[test]
fn the_paper_suppresses_only_cells_that_are_alike_by_every_metric_however_idle() {
    let fittest = paper_cell(100.0, 500.0);
    let brighter = Cell { idle_generations: 99, ..paper_cell(100.0, 600.0) };
    let cells = vec![fittest.clone(), paper_cell(101.0, 501.0), brighter.clone()];
    with_search(&paper(), &[], cells, |search| {
        search.suppress(&[0, 1, 2]);
        assert_eq!(search.population.cells, [fittest, brighter]);
    });
}

#[test]
fn idle_and_inaudible_cells_are_retired() {
    for (discover, limit) in [(improved(), 2), (matching(), 15)] {
        let mut cells = spread_cells(3);
        cells[0].features = Features::Inaudible;
        cells[1].idle_generations = limit;
        cells[2].idle_generations = limit - 1;
        with_search(&discover, &[], cells.clone(), |search| {
            search.suppress(&[0, 1, 2]);
            assert_eq!(search.population.cells, cells[2..]);
        });
    }
}

#[test]
fn the_paper_replenishes_with_random_networks_alone() {
    with_search(&paper(), &[sound(along(50.0))], spread_cells(5), |search| {
        search.replenish();
        assert_eq!(search.population.cells, spread_cells(5));
        assert_eq!(search.population.newcomers.len(), 2);
    });
}

#[test]
fn the_least_fit_of_a_full_population_make_way() {
    with_search(&paper(), &[], spread_cells(20), |search| {
        search.replenish();
        assert_eq!(search.population.cells, spread_cells(12));
        assert_eq!(search.population.newcomers.len(), 8);
    });
}

#[test]
fn the_improved_method_replenishes_from_the_archive() {
    let archived = [sound(along(50.0))];
    with_search(&improved(), &archived, spread_cells(5), |search| {
        search.replenish();
        let Population { cells, newcomers, .. } = &search.population;
        assert_eq!((cells.len(), newcomers.len()), (31, 1));
        for cell in &cells[5..] {
            assert_eq!(cell.features, archived[0].profile.features());
            assert_eq!(cell.lineage, Some(archived[0].profile.id));
        }
    });
}

#[test]
fn a_steered_search_or_one_of_another_shape_takes_no_cell_from_the_archive() {
    let reshaped = improved().reshaped(None, None, Some(Transfer::Tanh)).unwrap();
    let like = improved().steered(Steering::Like(vec![sound(along(0.0)).network]));
    for discover in [matching(), like, reshaped] {
        with_search(&discover, &[sound(along(50.0))], spread_cells(5), |search| {
            search.replenish();
            assert_eq!(search.population.cells, spread_cells(5));
            assert_eq!(search.population.newcomers.len(), 27);
        });
    }
}

#[test]
fn a_match_ends_a_task_by_putting_its_four_closest_cells_forward_once() {
    let mut cells = cells_at([0.5, 9.0, 0.0, 0.25, 8.0, 0.75]);
    for (cell, dt) in cells.iter_mut().zip([0.1, 0.11, 0.12, 0.13, 0.14, 0.15]) {
        cell.network = cell.network.clone().with_dt(dt).unwrap();
    }
    let finds = with_search(&matching(), &[], cells, |search| {
        search.admit_fittest_of_task();
        search.admit_fittest_of_task();
    });
    let found: Vec<_> = finds.iter().map(|sound| sound.network.dt()).collect();
    assert_eq!(found, [0.12, 0.13, 0.1, 0.15]);
}

#[test]
fn a_generation_spends_a_short_budget_exactly_and_keeps_the_newcomers_left_over() {
    with_search(&improved(), &[], Vec::new(), |search| {
        assert_eq!(search.generation(20).unwrap(), 20);
        assert_eq!(search.population.newcomers.len(), 12);
        for budget in [1, 7, 100, 255] {
            assert_eq!(search.generation(budget).unwrap(), budget);
            assert!(search.population.len() <= 32);
        }
    });
}

/// Whether each of two parents succeeds, when each has one clone and both are `network`.
fn successes(discover: &Discover, parents: Vec<Cell>, network: &Network) -> Vec<bool> {
    let mut successes = Vec::new();
    with_search(discover, &[], parents, |search| {
        let origins = [0, 1].map(|parent| Origin { parent: Some(parent), step_scale: 1.0 });
        let batch = Batch { networks: vec![network.clone(); 2], origins: origins.into() };
        let novelties = search.measure_novelty();
        successes = search
            .evaluate(batch, novelties)
            .unwrap()
            .iter()
            .map(|own| own.has_succeeded)
            .collect();
    });
    successes
}

fn audible_sound() -> Sound {
    let finds = with_search(&improved(), &[], Vec::new(), |search| {
        search.generation(32).unwrap();
    });
    finds[0].clone()
}

#[test]
fn of_two_parents_with_the_same_novel_clone_only_the_first_succeeds() {
    assert_eq!(successes(&improved(), spread_cells(2), &audible_sound().network), [true, false]);
}

#[test]
fn in_a_match_a_parent_succeeds_only_if_its_clone_is_closer() {
    let Sound { profile, network } = audible_sound();
    let matching = improved().steered(Steering::Match(profile.descriptors));
    let parents = vec![cell(profile.features()), cell(Features::Audible(along(50.0)))];
    assert_eq!(successes(&matching, parents, &network), [false, true]);
}

#[test]
fn a_task_stops_keeping_finds_once_it_has_its_fill() {
    let largest = improved().reshaped(Some(16), Some(64), None).unwrap();
    let finds = with_search(&largest, &[], spread_cells(100), |search| {
        for index in 0..100 {
            search.put_forward(index);
        }
    });
    assert_eq!(finds.len(), largest.max_finds());
}

#[test]
fn every_method_can_be_called_off_in_the_middle_of_a_generation() {
    let extended = Method::Extended(ExtraDescriptors { temporal: true, probe: true });
    // A generation's 256 networks are rendered in eight groups, and the paper's few in one. The
    // extended method then goes on to measure them, in groups too.
    for (discover, questions) in [(improved(), 3), (paper(), 0), (Discover::new(extended), 8)] {
        let asked = std::cell::Cell::new(0);
        let is_called_off = || asked.replace(asked.get() + 1) >= questions;
        let policy = &Policy::of(&discover);
        let library = RwLock::default();
        let view = View::default();
        let extractor = &mut FeatureExtractor::default();
        let mut search = Search {
            policy,
            population: Population::default(),
            persistent: PersistentPopulation::new(policy, &library, &view, extractor),
            extractor,
            rng: rng(1),
            is_called_off: &|| false,
        };
        search.generation(1000).unwrap();
        search.is_called_off = &is_called_off;
        assert_eq!(search.generation(1000), Err(CalledOff));
        assert_eq!(asked.get(), questions + 1);
    }
}
