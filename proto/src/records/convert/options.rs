//! Each kind of job's options to and from their record.

use std::str::FromStr;

use tunefinch_evolve::SpecError;
use tunefinch_evolve::ainet::Steering;
use tunefinch_evolve::jobs::{Choices, Compose, Discover, Sample, Train, Wishes, Work};
use tunefinch_evolve::melody::{Controls, Source, Target};
use tunefinch_evolve::novelty::{ExtraDescriptors, Method};

use super::words::Word;
use crate::invalid::convert_all;
use crate::{Invalid, records};

/// The bytes that stand for `work` in a job's spec.
pub fn encode_options(work: &Work) -> Vec<u8> {
    let record = match work {
        Work::Discover(discover) => records::Work::Discover(discover.into()),
        Work::Compose(compose) => records::Work::Compose(compose.into()),
        Work::Sample(sample) => records::Work::Sample(sample.into()),
        Work::Train(train) => records::Work::Train(train.into()),
    };
    record.into_bytes()
}

/// The work that those bytes stand for.
pub fn decode_options(bytes: &[u8]) -> Result<Work, Invalid> {
    Ok(match records::Work::from_bytes(bytes).map_err(Invalid)? {
        records::Work::Discover(discover) => Work::Discover(discover.try_into()?),
        records::Work::Compose(compose) => Work::Compose(compose.try_into()?),
        records::Work::Sample(sample) => Work::Sample(sample.try_into()?),
        records::Work::Train(train) => Work::Train(train.try_into()?),
    })
}

fn parsed<T: FromStr<Err = SpecError>>(text: Option<String>) -> Result<Option<T>, SpecError> {
    text.as_deref().map(str::parse).transpose()
}

impl From<&Method> for records::Method {
    fn from(method: &Method) -> Self {
        let ExtraDescriptors { temporal, probe } = method.extra_descriptors();
        let paper_metrics = match method {
            Method::Paper(metrics) => metrics.iter().map(|metric| metric.word()).collect(),
            _ => Vec::new(),
        };
        Self { paper_metrics, temporal, probe }
    }
}

impl TryFrom<records::Method> for Method {
    type Error = Invalid;

    fn try_from(method: records::Method) -> Result<Self, Invalid> {
        let records::Method { paper_metrics, temporal, probe } = method;
        let metrics = paper_metrics.iter().map(|metric| Word::from_word(metric));
        Ok(Self::chosen(metrics.collect::<Result<_, _>>()?, ExtraDescriptors { temporal, probe })?)
    }
}

impl From<&Discover> for records::Discover {
    fn from(discover: &Discover) -> Self {
        let mut record = Self {
            method: (&discover.method).into(),
            shape: discover.shape.into(),
            evaluations: discover.evaluations,
            count: discover.count,
            random: discover.random,
            ..Self::default()
        };
        let networks = discover.steering.networks().iter().map(Into::into).collect();
        match discover.steering {
            Steering::Free => {}
            Steering::Like(_) => record.favourites = networks,
            Steering::Match(target) => record.target = Some(target.into()),
            Steering::Import(_) => record.imports = networks,
        }
        record
    }
}

impl TryFrom<records::Discover> for Discover {
    type Error = Invalid;

    fn try_from(discover: records::Discover) -> Result<Self, Invalid> {
        let steering = Steering::of(
            convert_all(discover.favourites)?,
            discover.target.map(TryInto::try_into).transpose()?,
            convert_all(discover.imports)?,
        )?;
        Ok(Self {
            method: discover.method.try_into()?,
            shape: discover.shape.try_into()?,
            evaluations: discover.evaluations,
            count: discover.count,
            steering,
            random: discover.random,
        })
    }
}

impl From<Wishes> for records::Wishes {
    fn from(Wishes { dance, key, meter }: Wishes) -> Self {
        Self {
            dance: dance.map(Word::word),
            key: key.map(Into::into),
            meter: meter.map(Into::into),
        }
    }
}

impl TryFrom<records::Wishes> for Wishes {
    type Error = Invalid;

    fn try_from(records::Wishes { dance, key, meter }: records::Wishes) -> Result<Self, Invalid> {
        Ok(Self {
            dance: Word::from_optional_word(dance)?,
            key: key.map(TryInto::try_into).transpose()?,
            meter: meter.map(TryInto::try_into).transpose()?,
        })
    }
}

impl From<Target> for records::Target {
    fn from(Target(characteristic, bounds): Target) -> Self {
        Self { characteristic: characteristic.word(), low: *bounds.start(), high: *bounds.end() }
    }
}

impl TryFrom<records::Target> for Target {
    type Error = Invalid;

    fn try_from(target: records::Target) -> Result<Self, Invalid> {
        Ok(Self(Word::from_word(&target.characteristic)?, target.low..=target.high))
    }
}

impl From<&Compose> for records::Compose {
    fn from(compose: &Compose) -> Self {
        let Controls { form, range, chords, targets, source } = compose.controls.clone();
        let (source, keep) = source.map(|source| (source.abc, source.keep)).unzip();
        Self {
            count: compose.count,
            style: compose.style.to_string(),
            fitness: compose.fitness.word(),
            init: compose.init.word(),
            wishes: compose.wishes.into(),
            form: form.map(|form| form.to_string()),
            range: range.map(|range| range.to_string()),
            chords: chords.map(|chords| chords.to_string()),
            targets: targets.into_iter().map(Into::into).collect(),
            source,
            keep: keep.unwrap_or_default(),
            most_copied: compose.most_copied,
            migration: compose.migration,
            effort: Some(compose.effort.word()),
            population: Some(compose.population),
        }
    }
}

impl TryFrom<records::Compose> for Compose {
    type Error = Invalid;

    fn try_from(compose: records::Compose) -> Result<Self, Invalid> {
        let controls = Controls {
            form: parsed(compose.form)?,
            range: parsed(compose.range)?,
            chords: parsed(compose.chords)?,
            targets: convert_all(compose.targets)?,
            source: compose.source.map(|abc| Source { abc, keep: compose.keep }),
        };
        Ok(Self {
            count: compose.count,
            style: compose.style.try_into()?,
            fitness: Word::from_word(&compose.fitness)?,
            init: Word::from_word(&compose.init)?,
            wishes: compose.wishes.try_into()?,
            controls,
            most_copied: compose.most_copied,
            migration: compose.migration,
            effort: Word::from_optional_word(compose.effort)?.unwrap_or_default(),
            population: compose.population.unwrap_or(Self::DEFAULT_POPULATION),
        })
    }
}

impl From<&Sample> for records::Sample {
    fn from(sample: &Sample) -> Self {
        Self {
            count: sample.count,
            style: sample.style.to_string(),
            temperature: sample.temperature,
            constrained: sample.constrained,
            wishes: sample.wishes.into(),
            bars: sample.bars,
            prime: sample.prime.clone(),
            most_copied: sample.most_copied,
        }
    }
}

impl TryFrom<records::Sample> for Sample {
    type Error = Invalid;

    fn try_from(sample: records::Sample) -> Result<Self, Invalid> {
        Ok(Self {
            count: sample.count,
            style: sample.style.try_into()?,
            temperature: sample.temperature,
            constrained: sample.constrained,
            wishes: sample.wishes.try_into()?,
            bars: sample.bars,
            prime: sample.prime,
            most_copied: sample.most_copied,
        })
    }
}

impl From<&Train> for records::Train {
    fn from(train: &Train) -> Self {
        let choices = train.choices;
        Self {
            name: train.name.to_string(),
            corpus: train.corpus.to_string(),
            replace: train.replace,
            from: train.from.as_ref().map(ToString::to_string),
            recipe: choices.recipe.word(),
            variant: choices.variant.map(Word::word),
            cell: choices.cell.map(Word::word),
            layers: choices.layers,
            cells: choices.cells,
            optimiser: choices.optimiser.map(Word::word),
            epochs: choices.epochs,
            learning_rate: choices.learning_rate,
            schedule: choices.schedule.map(Word::word),
            dropout: choices.dropout,
            weight_decay: choices.weight_decay,
            transposition: choices.transposition,
            exact: choices.exact,
        }
    }
}

impl TryFrom<records::Train> for Train {
    type Error = Invalid;

    fn try_from(train: records::Train) -> Result<Self, Invalid> {
        let choices = Choices {
            recipe: Word::from_word(&train.recipe)?,
            variant: Word::from_optional_word(train.variant)?,
            cell: Word::from_optional_word(train.cell)?,
            layers: train.layers,
            cells: train.cells,
            optimiser: Word::from_optional_word(train.optimiser)?,
            epochs: train.epochs,
            learning_rate: train.learning_rate,
            schedule: Word::from_optional_word(train.schedule)?,
            dropout: train.dropout,
            weight_decay: train.weight_decay,
            transposition: train.transposition,
            exact: train.exact,
        };
        Ok(Self {
            name: train.name.try_into()?,
            corpus: train.corpus.parse()?,
            replace: train.replace,
            from_scratch: train.from.is_none(),
            from: parsed(train.from)?,
            choices,
        })
    }
}
