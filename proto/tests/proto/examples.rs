//! One of everything, with every option set.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use tunefinch_evolve::ainet::Steering;
use tunefinch_evolve::jobs::{
    CellKind, Choices, Compose, Discover, Effort, FitnessKind, Init, JobRequest, Optimiser, Recipe,
    Sample, Schedule, Train, Variant, Wishes, Work,
};
use tunefinch_evolve::melody::{ComposedTune, Controls, Fitness, Source, Target};
use tunefinch_evolve::novelty::{Dynamics, ExtraDescriptors, Method, Metric, Profile, View};
use tunefinch_evolve::{
    ContentHash, EntryId, Epoch, Given, JobRecord, Leader, Name, Progress, Provenance, Sampled,
    Status, Tally, Training,
};
use tunefinch_lstm::{Architecture, Layout, Quantised, Weights};
use tunefinch_proto::submission;
use tunefinch_sound::analysis::{Descriptors, Motion, PaperFeatures};
use tunefinch_sound::ctrnn::{Network, Shape, Transfer};
use tunefinch_tune::abc::{parse_key, read_tune};
use tunefinch_tune::measure::{Characteristic, Characteristics};
use tunefinch_tune::note_model::{CODING, NoteModels};
use tunefinch_tune::style::{Harmoniser, Sketch, Style};
use tunefinch_tune::{Chord, Dance, Meter};

const JIG: &str = "X:1\nR:jig\nM:6/8\nL:1/8\nK:G\n\
    |:\"G\"GAB d2B|\"C\"cde \"G\"dBG|\"Am\"ABc e2c|\"D\"BAF \"G\"G3:|\n";

pub fn name(text: &str) -> Name {
    text.parse().unwrap()
}

pub fn network(inputs: usize, hidden: usize, transfer: Transfer) -> Network {
    let shape = Shape::new(inputs, hidden, transfer).unwrap();
    let genes = (0..shape.gene_count()).map(|index| (index % 9) as f32 / 8.0);
    Network::new(shape, genes.collect(), 0.25).unwrap()
}

pub fn descriptors() -> Descriptors {
    let timbre = std::array::from_fn(|index| index as f32 - 2.0);
    Descriptors { peak_hz: 220.0, brightness_hz: 660.5, noisiness: 3.5, timbre, rms: 0.125 }
}

pub fn profile() -> Profile {
    let paper = PaperFeatures {
        mfcc: [0.5; 12],
        dominant_hz: 215.0,
        centroid_hz: 700.0,
        power_centroid_hz: 300.0,
    };
    let dynamics = Dynamics {
        motion: Some(Motion { envelope_db: -1.0, depth_db: 2.0, rate_hz: 3.0, flux_db: 4.0 }),
        responses: Some([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, -0.0]]),
    };
    Profile {
        id: EntryId::from_bits(0xfedc_ba98_7654_3210),
        parent: Some(EntryId::from_bits(0x0abc)),
        descriptors: descriptors(),
        pitch_hz: Some(110.0),
        paper: Some(Box::new(paper)),
        dynamics: Some(Box::new(dynamics)),
    }
}

pub fn tune() -> ComposedTune {
    ComposedTune {
        id: EntryId::from_bits(0x1234),
        title: "The \"Émigré\"".into(),
        key: Some(parse_key("Bbmix").unwrap()),
        meter: Meter::new(9, 8),
        bars: 16,
        characteristics: Some(Characteristics([1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.5])),
        copied_run: 7,
        fitness: Some(Fitness { seed: 1.5, own: 0.75 }),
        sketch: Sketch(vec![0, 65_535]),
        abc: "T:x\nK:C\nC".into(),
    }
}

/// A tune whose plan has a pickup, a link, a held note and a triplet.
const PLANNED: &str = "X:1\nR:Reel\nM:4/4\nL:1/8\nK:D\n\
    |:A2|\"D\"defd efge|\"G\"g8|\"A7\"(3efg e2 c>de2|\"D\"d6:|\n\
    |:A2|\"D\"defd efge|\"G\"b8|\"A7\"(3efg e2 c>de2|\"D\"d6:|\n";

pub fn style() -> Style {
    let harmoniser = Harmoniser {
        chords: vec![Chord::from(0), Chord::from(47)],
        weights: [(7, vec![i16::MIN, i16::MAX]), (u32::MAX, vec![0, -1])].into(),
    };
    let tunes = [JIG, PLANNED].map(|text| read_tune(text).unwrap());
    let learned = Style::learn(&tunes, harmoniser, || false).unwrap().unwrap();
    assert!(learned.exemplars.iter().any(|exemplar| exemplar.plan.is_some()));
    let tiny = Architecture { cell: CellKind::Gru, layers: 1, cells: 1, embedding: 1 };
    let layout = Layout::new(tiny, CODING);
    let model = |step: usize| {
        Quantised::of(
            &layout,
            &Weights((0..layout.len()).map(|at| (at * step % 9) as f32 - 4.0).collect()),
        )
    };
    let models =
        NoteModels { forward: model(1), reversed: model(2), book: 3, validation_loss: Some(0.5) };
    Style {
        borrowed: learned.exemplars.clone(),
        note_models: Some(models),
        text_model: Some(b"a model".to_vec()),
        ..learned
    }
}

/// One network has the largest shape of format 2, which therefore may not shrink.
pub fn works() -> Vec<Work> {
    let improved =
        Discover { evaluations: Some(5000), count: 7, ..Discover::new(Method::Improved) };
    let extra = ExtraDescriptors { temporal: true, probe: false };
    let networks = vec![network(16, 64, Transfer::Tanh), network(1, 1, Transfer::TanhSine)];
    let wishes = Wishes {
        dance: Some(Dance::SlipJig),
        key: Some(parse_key("F#dor").unwrap()),
        meter: Meter::new(9, 8),
    };
    let controls = Controls {
        form: Some("AABBCCDDABCD".parse().unwrap()),
        range: Some("24..108".parse().unwrap()),
        chords: Some("G | C#m F7 | Bbdim |".repeat(32).parse().unwrap()),
        targets: Characteristic::ALL.map(|which| Target(which, 0.25..=1.0)).into(),
        source: None,
    };
    let source = Some(Source { abc: JIG.into(), keep: "A".into() });
    let compose = Compose::new(name("mine"), FitnessKind::Style);
    let sample =
        Sample { count: 3, temperature: 1.25, most_copied: 9, ..Sample::new(name("mine")) };
    let train = Train::new(name("new"), ContentHash::of(b"corpus"));
    let choices = Choices {
        recipe: Recipe::Thesis,
        variant: Some(Variant::ReversedRegularized),
        cell: Some(CellKind::Gru),
        layers: Some(3),
        cells: Some(40),
        optimiser: Some(Optimiser::Adadelta),
        epochs: Some(5),
        learning_rate: Some(0.5),
        schedule: Some(Schedule::Cosine),
        dropout: Some(0.125),
        weight_decay: Some(0.25),
        transposition: Some(0.75),
        exact: true,
    };
    vec![
        Work::Discover(Discover { random: true, ..improved.clone() }),
        Work::Discover(Discover::new(Method::Paper(vec![Metric::Mfcc, Metric::Centroid]))),
        Work::Discover(Discover::new(Method::chosen(Vec::new(), extra).unwrap())),
        Work::Discover(improved.clone().steered(Steering::Like(networks.clone()))),
        Work::Discover(improved.clone().steered(Steering::Match(descriptors()))),
        Work::Discover(improved.steered(Steering::Import(networks))),
        Work::Compose(Compose { wishes, controls, migration: false, ..compose.clone() }),
        Work::Compose(Compose {
            fitness: FitnessKind::Thesis,
            init: Init::Random,
            controls: Controls { source, ..Controls::default() },
            most_copied: 11,
            effort: Effort::Deep,
            population: 100,
            ..compose
        }),
        Work::Sample(Sample { wishes, bars: Some(8), prime: Some("FA".into()), ..sample.clone() }),
        Work::Sample(Sample { constrained: false, ..sample }),
        Work::Train(Train { from: Some(name("mine")), replace: true, ..train.clone() }),
        Work::Train(Train { from_scratch: true, choices, ..train }),
    ]
}

pub fn job(work: Work) -> JobRecord {
    let request = JobRequest { seed: Some(u64::MAX), islands: Some(3), ..JobRequest::new(work) };
    let mut spec = submission(&request, 0).unwrap().spec;
    for style in &spec.plan.styles {
        spec.styles.insert(style.clone(), ContentHash::of(b"style"));
    }
    let epoch =
        Epoch { training_loss: 2.5, validation_loss: Some(2.75), characters: 900, seconds: 0.5 };
    let training = Training {
        epochs: vec![epoch],
        blob: ContentHash::of(b"blob"),
        tunes_used: 30,
        bf16: true,
    };
    let mut view = View::first(4);
    view.extend(9..11);
    JobRecord {
        id: 5,
        spec: Arc::new(spec),
        status: Status::Failed("out of cheese".into()),
        progress: Progress {
            cursor: 1,
            evaluations: 2,
            found: 3,
            since_last_find: 4,
            repeats: 5,
            digest: ContentHash::of(b"digest"),
            sampled: Some(Sampled { backend: "tract".into(), characters: 6 }),
            training: Some(training),
            leader: Some(Leader {
                title: "x".into(),
                abc: "K:C\nC".into(),
                fitness: Fitness { seed: 1.5, own: 0.75 },
                share_done: 0.25,
            }),
        },
        remaining: Some(Tally { count: 2, digest: ContentHash::of(b"rest") }),
        held_before: Some(0),
        view,
        has_changed_view: true,
        idempotency_key: u64::MAX - 1,
        given: Given { seed: true, archive: true, key: true },
        joins: Some(4),
        provenance: Provenance {
            release: "9.8.7".into(),
            started: Some(UNIX_EPOCH + Duration::from_millis(1_800_000_000_001)),
            ended: Some(UNIX_EPOCH + Duration::from_millis(1_800_000_060_002)),
        },
    }
}
