//! Each kind of job's defaults, checks and plan.

use std::convert::Infallible;

use tunefinch_evolve::jobs::{
    BOOK_BREAK, Choices, Compose, Discover, FitnessKind, Init, JobKind, Optimiser, Recipe, Sample,
    Train, Variant, Work,
};
use tunefinch_evolve::melody::{Controls, Source};
use tunefinch_evolve::novelty::{ExtraDescriptors, Method, Metric};
use tunefinch_evolve::{ContentHash, Name, Role, SpecError};
use tunefinch_tune::abc::OverBudget;

const TUNE: &str = "X:1\nM:6/8\nL:1/8\nK:G\n|:GAB d2B|cde dBG|ABc e2c|BAF G3:|\n\n";

fn search(evaluations: u64) -> Discover {
    Discover { evaluations: Some(evaluations), ..Discover::new(Method::Improved) }
}

fn compose() -> Compose {
    Compose::new(Name::built_in_style(), FitnessKind::Style)
}

fn train() -> Train {
    Train::new("mine".parse().unwrap(), ContentHash::of(b"corpus"))
}

fn with_defaults(train: Train, corpus: &str) -> Train {
    let mut work = Work::Train(train);
    assert_eq!(work.fill_defaults(|_| Ok::<_, Infallible>(corpus.into())), Ok(Ok(())));
    let Work::Train(train) = work else { unreachable!() };
    train
}

#[test]
fn search_gains_islands_with_its_budget_and_its_tasks_spend_it_exactly() {
    for (evaluations, islands) in [(1, 1), (100_000, 4), (2_000_000, 32), (126_000_000, 256)] {
        let plan = search(evaluations).plan(None).unwrap();
        assert_eq!(plan.islands.get(), islands, "{evaluations}");
        assert!(plan.task_size <= 24_576);
        let tasks = (0..).map(|task| plan.evaluations_for(task)).take_while(|&size| size > 0);
        assert_eq!(tasks.sum::<u64>(), evaluations);
    }
}

#[test]
fn papers_method_has_one_island_and_stops_at_its_count() {
    let plan = Discover::new(Method::Paper(Metric::ALL.to_vec())).plan(None).unwrap();
    assert_eq!((plan.islands.get(), plan.wanted), (1, Some(100)));
    assert_eq!(search(1000).plan(None).unwrap().wanted, None);
}

#[test]
fn each_way_of_measuring_has_an_archive_of_its_own() {
    let archive = |metrics: &[Metric], temporal, probe| {
        let method = Method::chosen(metrics.to_vec(), ExtraDescriptors { temporal, probe });
        Discover::new(method.unwrap()).usual_archive().to_string()
    };
    assert_eq!(archive(&[], false, false), "default");
    assert_eq!(archive(&[], true, false), "temporal");
    assert_eq!(archive(&[], false, true), "probed");
    assert_eq!(archive(&[], true, true), "temporal-probed");
    assert_eq!(archive(&[Metric::Mfcc], false, false), "paper");
}

#[test]
fn composing_needs_a_sampler_only_if_its_tunes_start_as_samples() {
    let roles = |compose: Compose| compose.plan(None).unwrap().roles;
    assert_eq!(roles(compose()), [Role::Sampler, Role::Worker, Role::Worker]);
    assert_eq!(roles(Compose { init: Init::Random, ..compose() }), [Role::Worker; 2]);
    assert_eq!(roles(Compose::new(Name::built_in_style(), FitnessKind::Thesis)), [Role::Worker]);
    let source = Some(Source { abc: TUNE.into(), keep: String::new() });
    let varied = Compose { controls: Controls { source, ..Controls::default() }, ..compose() };
    assert_eq!(roles(varied), [Role::Worker; 2]);
}

#[test]
fn first_round_of_sampling_can_fill_the_count() {
    for count in [1, 63, 64, 257, 65_536] {
        let plan = Sample { count, ..Sample::new(Name::built_in_style()) }.plan(None).unwrap();
        let drawn = plan.islands.get() * plan.task_size;
        assert!((count..count + plan.islands.get()).contains(&drawn), "{count}");
    }
}

#[test]
fn corpus_of_any_size_fine_tunes_the_built_in_style() {
    for tunes in [1, 400] {
        let train = with_defaults(train(), &TUNE.repeat(tunes));
        assert_eq!((train.from, train.from_scratch), (Some(Name::built_in_style()), false));
    }
}

#[test]
fn base_that_the_user_chose_or_ruled_out_is_kept_but_its_corpus_is_still_checked() {
    let theirs = Some("theirs".parse().unwrap());
    let shaped = Choices { cells: Some(64), ..Choices::default() };
    for (train, from) in [
        (Train { from: theirs.clone(), ..train() }, theirs),
        (Train { from_scratch: true, ..train() }, None),
        (Train { choices: shaped, ..train() }, None),
    ] {
        let mut work = Work::Train(train);
        let mut fill = |corpus: Vec<u8>| work.fill_defaults(|_| Ok::<_, Infallible>(corpus));
        // Each book alone is within the budget.
        let rests = format!("X:1\nK:C\nC8|{}\n{BOOK_BREAK}", "Z1000|".repeat(49));
        let refusal = SpecError::Corpus(OverBudget::Expansion);
        assert_eq!(fill(rests.repeat(100).into()), Ok(Err(refusal)));
        assert!(matches!(fill(vec![0xff]), Ok(Err(SpecError::Unmet(_)))));
        assert_eq!(fill(rests.into()), Ok(Ok(())));
        assert!(matches!(work, Work::Train(train) if train.from == from));
    }
}

#[test]
fn recipe_fills_in_what_is_not_chosen() {
    let settings = |choices| Train { choices, ..train() }.settings();
    let thesis = Choices { recipe: Recipe::Thesis, cells: Some(64), ..Choices::default() };
    assert_eq!(settings(thesis).architecture.embedding, 64);
    assert_eq!((settings(thesis).epochs, settings(thesis).dropout), (20, 0.0));

    let sgd = settings(Choices { optimiser: Some(Optimiser::Sgd), ..Choices::default() });
    assert_eq!((sgd.learning_rate, sgd.weight_decay), (1.0, 0.0));

    let original = Choices { variant: Some(Variant::Original), ..Choices::default() };
    assert_eq!(settings(original).transposition, 0.25);
    assert_eq!(settings(Choices::default()).transposition, 0.0);

    let fine_tuned = Train { from: Some(Name::built_in_style()), ..train() }.settings();
    assert_eq!((fine_tuned.epochs, fine_tuned.learning_rate), (15, 0.001));
}

#[test]
fn job_that_cannot_be_done_has_no_plan_and_says_why() {
    let sample = Sample::new(Name::built_in_style());
    let from = Some(Name::built_in_style());
    let deeper = Choices { layers: Some(3), ..Choices::default() };
    let targets = vec!["range=5..9".parse().unwrap(), "range=6..8".parse().unwrap()];
    let twice = Controls { targets, ..Controls::default() };
    for (work, reason) in [
        (Work::Discover(search(0)), "evaluations must be from 1 to 10000000000, not 0"),
        (Work::Compose(Compose { count: 100_001, ..compose() }), "count must be from 1 to 100000"),
        (Work::Compose(Compose { controls: twice, ..compose() }), "only one target"),
        (Work::Sample(Sample { temperature: f32::NAN, ..sample.clone() }), "the temperature"),
        (Work::Sample(Sample { constrained: false, bars: Some(8), ..sample }), "takes no key"),
        (Work::Train(Train { from: from.clone(), from_scratch: true, ..train() }), "only one of"),
        (Work::Train(Train { from, choices: deeper, ..train() }), "keeps its recipe"),
    ] {
        let refusal = work.plan(None).unwrap_err().to_string();
        assert!(refusal.contains(reason), "{refusal}");
    }
    for islands in [0, 1025] {
        let refusal = search(1000).plan(Some(islands)).unwrap_err().to_string();
        assert_eq!(refusal, format!("islands must be from 1 to 1024, not {islands}"));
    }
}
