//! Archive entries and filters on the wire.

use std::ops::RangeInclusive;

use tunefinch_evolve::melody::{ComposedTune, Fitness};
use tunefinch_evolve::novelty::{Dynamics, Profile};
use tunefinch_evolve::{Content, Entry, EntryId, Filter, Kind};
use tunefinch_sound::analysis::{Descriptors, Motion, PaperFeatures};
use tunefinch_sound::ctrnn::{Network, Shape, Transfer};
use tunefinch_tune::abc::{parse_key, parse_meter};
use tunefinch_tune::measure::{Characteristic, Characteristics};

use super::{required, text_or_empty, unless_empty};
use crate::invalid::exactly;
use crate::{Invalid, wire};

impl From<Entry> for wire::Entry {
    fn from(entry: Entry) -> Self {
        let id = entry.id().to_string();
        let content = match entry.content {
            Content::Sound(profile, network) => {
                let network = network.as_ref().map(Into::into);
                wire::entry::Content::Sound(wire::Sound { network, ..profile.into() })
            }
            Content::Tune(tune) => wire::entry::Content::Tune(tune.into()),
        };
        Self {
            id,
            archive: entry.archive.into(),
            job: entry.job,
            content: Some(content),
            starred: entry.starred,
        }
    }
}

impl TryFrom<wire::Entry> for Entry {
    type Error = Invalid;

    fn try_from(entry: wire::Entry) -> Result<Self, Invalid> {
        let id = entry.id.parse()?;
        let content = match required(entry.content, "sound or tune")? {
            wire::entry::Content::Sound(sound) => sound_of(id, sound)?,
            wire::entry::Content::Tune(tune) => Content::Tune(tune_of(id, tune)?),
        };
        Ok(Self {
            archive: entry.archive.try_into()?,
            job: entry.job,
            content,
            starred: entry.starred,
        })
    }
}

impl From<Profile> for wire::Sound {
    fn from(profile: Profile) -> Self {
        let dynamics = profile.dynamics.map(|dynamics| *dynamics).unwrap_or_default();
        let motion = dynamics.motion.map(|Motion { envelope_db, depth_db, rate_hz, flux_db }| {
            wire::Motion { envelope_db, depth_db, rate_hz, flux_db }
        });
        Self {
            descriptors: Some(profile.descriptors.into()),
            pitch_hz: profile.pitch_hz,
            parent: profile.parent.map(|parent| parent.to_string()),
            network: None,
            paper: profile.paper.map(|paper| (*paper).into()),
            motion,
            responses: dynamics.responses.map(|responses| responses.concat()).unwrap_or_default(),
        }
    }
}

fn sound_of(id: EntryId, sound: wire::Sound) -> Result<Content, Invalid> {
    let motion = sound.motion.map(|wire::Motion { envelope_db, depth_db, rate_hz, flux_db }| {
        Motion { envelope_db, depth_db, rate_hz, flux_db }
    });
    let dynamics = Dynamics { motion, responses: sound.responses.as_chunks().0.try_into().ok() };
    let profile = Profile {
        id,
        dynamics: (dynamics != Dynamics::default()).then(|| Box::new(dynamics)),
        parent: sound.parent.map(|parent| parent.parse()).transpose()?,
        descriptors: required(sound.descriptors, "descriptors")?.try_into()?,
        pitch_hz: sound.pitch_hz,
        paper: sound.paper.map(PaperFeatures::try_from).transpose()?.map(Box::new),
    };
    Ok(Content::Sound(profile, sound.network.map(Network::try_from).transpose()?))
}

impl From<ComposedTune> for wire::Tune {
    fn from(tune: ComposedTune) -> Self {
        let named = tune.characteristics.into_iter().flat_map(Characteristics::named);
        Self {
            abc: tune.numbered(1),
            title: tune.title,
            key: text_or_empty(tune.key),
            meter: text_or_empty(tune.meter),
            copied_run: tune.copied_run,
            seed_fitness: tune.fitness.map(|fitness| fitness.seed),
            fitness: tune.fitness.map(|fitness| fitness.own),
            bars: tune.bars,
            characteristics: named.map(|(name, value)| (name.to_owned(), value)).collect(),
        }
    }
}

/// The sketch stays with the coordinator.
fn tune_of(id: EntryId, tune: wire::Tune) -> Result<ComposedTune, Invalid> {
    let value =
        |which: Characteristic| tune.characteristics.get(which.name()).copied().unwrap_or(f64::NAN);
    Ok(ComposedTune {
        id,
        key: unless_empty(&tune.key, parse_key)?,
        meter: parse_meter(&tune.meter)?,
        copied_run: tune.copied_run,
        fitness: tune.seed_fitness.zip(tune.fitness).map(|(seed, own)| Fitness { seed, own }),
        sketch: Default::default(),
        bars: tune.bars,
        characteristics: (!tune.characteristics.is_empty())
            .then(|| Characteristics(Characteristic::ALL.map(value))),
        title: tune.title,
        abc: tune.abc.split_once('\n').unwrap_or_default().1.to_owned(),
    })
}

impl From<Descriptors> for wire::Descriptors {
    fn from(Descriptors { peak_hz, brightness_hz, noisiness, timbre, rms }: Descriptors) -> Self {
        Self { peak_hz, brightness_hz, noisiness, timbre: timbre.to_vec(), rms }
    }
}

impl TryFrom<wire::Descriptors> for Descriptors {
    type Error = Invalid;

    fn try_from(message: wire::Descriptors) -> Result<Self, Invalid> {
        let wire::Descriptors { peak_hz, brightness_hz, noisiness, timbre, rms } = message;
        let timbre = exactly(timbre, "coefficients")?;
        let descriptors = Self { peak_hz, brightness_hz, noisiness, timbre, rms };
        if !descriptors.is_finite() {
            return Err(Invalid("the descriptors are not finite".into()));
        }
        Ok(descriptors)
    }
}

impl From<PaperFeatures> for wire::PaperFeatures {
    fn from(
        PaperFeatures { mfcc, dominant_hz, centroid_hz, power_centroid_hz }: PaperFeatures,
    ) -> Self {
        Self { mfcc: mfcc.to_vec(), dominant_hz, centroid_hz, power_centroid_hz }
    }
}

impl TryFrom<wire::PaperFeatures> for PaperFeatures {
    type Error = Invalid;

    fn try_from(message: wire::PaperFeatures) -> Result<Self, Invalid> {
        let wire::PaperFeatures { mfcc, dominant_hz, centroid_hz, power_centroid_hz } = message;
        let mfcc = exactly(mfcc, "coefficients")?;
        Ok(Self { mfcc, dominant_hz, centroid_hz, power_centroid_hz })
    }
}

impl From<Transfer> for wire::Transfer {
    fn from(transfer: Transfer) -> Self {
        match transfer {
            Transfer::Tanh => Self::Tanh,
            Transfer::TanhSine => Self::TanhSine,
        }
    }
}

pub(super) fn transfer(number: i32) -> Result<Option<Transfer>, Invalid> {
    Ok(match wire::Transfer::try_from(number)? {
        wire::Transfer::Default => None,
        wire::Transfer::Tanh => Some(Transfer::Tanh),
        wire::Transfer::TanhSine => Some(Transfer::TanhSine),
    })
}

impl From<&Network> for wire::Network {
    fn from(network: &Network) -> Self {
        let shape = network.shape();
        Self {
            inputs: shape.inputs() as u32,
            hidden: shape.hidden() as u32,
            transfer: wire::Transfer::from(shape.transfer()).into(),
            dt: network.dt(),
            genes: network.genes().to_vec(),
        }
    }
}

impl TryFrom<wire::Network> for Network {
    type Error = Invalid;

    fn try_from(network: wire::Network) -> Result<Self, Invalid> {
        let shape = Shape::new(
            network.inputs as usize,
            network.hidden as usize,
            required(transfer(network.transfer)?, "transfer")?,
        )?;
        Ok(Self::new(shape, network.genes, network.dt)?)
    }
}

impl From<&Filter> for wire::ListRequest {
    fn from(filter: &Filter) -> Self {
        let bounds = |range: &Option<RangeInclusive<f32>>| {
            range
                .as_ref()
                .map(|range| wire::Bounds { low: Some(*range.start()), high: Some(*range.end()) })
        };
        let kind = match filter.kind {
            None => wire::EntryKind::Any,
            Some(Kind::Sound) => wire::EntryKind::Sound,
            Some(Kind::Tune) => wire::EntryKind::Tune,
        };
        Self {
            kind: kind.into(),
            job: filter.job,
            seen_by: filter.seen_by,
            starred: filter.starred,
            pitched: filter.pitched,
            pitch_hz: bounds(&filter.pitch_hz),
            brightness_hz: bounds(&filter.brightness_hz),
            noisiness: bounds(&filter.noisiness),
            ..Self::default()
        }
    }
}

impl TryFrom<&wire::ListRequest> for Filter {
    type Error = Invalid;

    fn try_from(request: &wire::ListRequest) -> Result<Self, Invalid> {
        let range = |bounds: Option<wire::Bounds>| {
            bounds.map(|bounds| bounds.low.unwrap_or(f32::MIN)..=bounds.high.unwrap_or(f32::MAX))
        };
        let kind = match wire::EntryKind::try_from(request.kind)? {
            wire::EntryKind::Any => None,
            wire::EntryKind::Sound => Some(Kind::Sound),
            wire::EntryKind::Tune => Some(Kind::Tune),
        };
        Ok(Self {
            kind,
            job: request.job,
            seen_by: request.seen_by,
            starred: request.starred,
            pitched: request.pitched,
            pitch_hz: range(request.pitch_hz),
            brightness_hz: range(request.brightness_hz),
            noisiness: range(request.noisiness),
        })
    }
}
