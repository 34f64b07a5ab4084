//! Composing and sampling requests on the wire.

use tunefinch_evolve::Name;
use tunefinch_evolve::jobs::{Compose, Effort, FitnessKind, Init, Sample, Wishes};
use tunefinch_evolve::melody::{Controls, Source, Target};
use tunefinch_tune::abc::{parse_key, parse_meter};

use super::{number_of, optional_name, text_or_empty, unless_empty, variant_of};
use crate::{Invalid, wire};

const FITNESSES: [FitnessKind; 2] = [FitnessKind::Style, FitnessKind::Thesis];
const EFFORTS: [Effort; 3] = [Effort::Usual, Effort::Quick, Effort::Deep];
const INITS: [Option<Init>; 3] = [None, Some(Init::Lstm), Some(Init::Random)];

fn style_named(name: String) -> Result<Name, Invalid> {
    Ok(optional_name(name)?.unwrap_or_else(Name::built_in_style))
}

impl From<Wishes> for wire::Wishes {
    fn from(Wishes { dance, key, meter }: Wishes) -> Self {
        Self { r#type: text_or_empty(dance), key: text_or_empty(key), meter: text_or_empty(meter) }
    }
}

fn wishes(wishes: Option<wire::Wishes>) -> Result<Wishes, Invalid> {
    let wire::Wishes { r#type, key, meter } = wishes.unwrap_or_default();
    Ok(Wishes {
        dance: unless_empty(&r#type, str::parse)?,
        key: unless_empty(&key, parse_key)?,
        meter: parse_meter(&meter)?,
    })
}

impl From<Compose> for wire::Compose {
    fn from(compose: Compose) -> Self {
        let Controls { form, range, chords, targets, source } = compose.controls;
        let (source, keep) = source.map(|source| (source.abc, source.keep)).unwrap_or_default();
        Self {
            form: text_or_empty(form),
            range: text_or_empty(range),
            chords: text_or_empty(chords),
            targets: targets.iter().map(Target::to_string).collect(),
            source,
            keep,
            most_copied: Some(compose.most_copied),
            no_migration: !compose.migration,
            effort: number_of(&EFFORTS, compose.effort),
            population: Some(compose.population),
            count: Some(compose.count),
            style: compose.style.to_string(),
            fitness: number_of(&FITNESSES, compose.fitness),
            init: number_of(&INITS, Some(compose.init)),
            wishes: Some(compose.wishes.into()),
        }
    }
}

impl TryFrom<wire::Compose> for Compose {
    type Error = Invalid;

    fn try_from(compose: wire::Compose) -> Result<Self, Invalid> {
        let usual =
            Self::new(style_named(compose.style)?, variant_of(&FITNESSES, compose.fitness)?);
        let controls = Controls {
            form: unless_empty(&compose.form, str::parse)?,
            range: unless_empty(&compose.range, str::parse)?,
            chords: unless_empty(&compose.chords, str::parse)?,
            targets: compose
                .targets
                .iter()
                .map(|target| target.parse())
                .collect::<Result<_, _>>()?,
            source: (!compose.source.is_empty())
                .then_some(Source { abc: compose.source, keep: compose.keep }),
        };
        Ok(Self {
            controls,
            most_copied: compose.most_copied.unwrap_or(usual.most_copied),
            migration: !compose.no_migration,
            effort: variant_of(&EFFORTS, compose.effort)?,
            population: compose.population.unwrap_or(usual.population),
            count: compose.count.unwrap_or(usual.count),
            init: variant_of(&INITS, compose.init)?.unwrap_or(usual.init),
            wishes: wishes(compose.wishes)?,
            ..usual
        })
    }
}

impl From<Sample> for wire::Sample {
    fn from(sample: Sample) -> Self {
        Self {
            count: Some(sample.count),
            style: sample.style.to_string(),
            temperature: Some(sample.temperature),
            unconstrained: !sample.constrained,
            wishes: Some(sample.wishes.into()),
            bars: sample.bars,
            prime: sample.prime,
            most_copied: Some(sample.most_copied),
        }
    }
}

impl TryFrom<wire::Sample> for Sample {
    type Error = Invalid;

    fn try_from(sample: wire::Sample) -> Result<Self, Invalid> {
        Ok(Self {
            count: sample.count.unwrap_or(Self::DEFAULT_COUNT),
            style: style_named(sample.style)?,
            temperature: sample.temperature.unwrap_or(Self::DEFAULT_TEMPERATURE),
            constrained: !sample.unconstrained,
            wishes: wishes(sample.wishes)?,
            bars: sample.bars,
            prime: sample.prime,
            most_copied: sample.most_copied.unwrap_or(Self::DEFAULT_MOST_COPIED),
        })
    }
}
