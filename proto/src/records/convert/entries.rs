//! Sounds and tunes to and from their records.

use tunefinch_evolve::EntryId;
use tunefinch_evolve::melody::{ComposedTune, Fitness};
use tunefinch_evolve::novelty::{Dynamics, Profile, Sound};
use tunefinch_sound::analysis::{Descriptors, Motion, PaperFeatures};
use tunefinch_sound::ctrnn::{Network, Shape};
use tunefinch_tune::measure::Characteristics;
use tunefinch_tune::style::Sketch;
use tunefinch_tune::{Key, Meter, NoteName};

use super::words::Word;
use crate::invalid::exactly;
use crate::{Invalid, records};

impl records::ProfilePack {
    /// The pack's sounds, given their `networks`.
    pub fn into_sounds(self, networks: records::NetworkPack) -> Result<Vec<Sound>, Invalid> {
        if self.profiles.len() != networks.networks.len() {
            return Err(Invalid("a pack has more or fewer networks than sounds".into()));
        }
        let sound = |(profile, network): (records::Profile, records::Network)| {
            Ok(Sound { profile: profile.try_into()?, network: network.try_into()? })
        };
        self.profiles.into_iter().zip(networks.networks).map(sound).collect()
    }
}

impl From<&Profile> for records::Profile {
    fn from(profile: &Profile) -> Self {
        Self {
            id: profile.id.bits(),
            parent: profile.parent.map(EntryId::bits),
            descriptors: profile.descriptors.into(),
            pitch_hz: profile.pitch_hz,
            paper: profile.paper.as_deref().map(|&paper| Box::new(paper.into())),
            character: profile.dynamics.as_deref().map(|&dynamics| Box::new(dynamics.into())),
        }
    }
}

impl TryFrom<records::Profile> for Profile {
    type Error = Invalid;

    fn try_from(profile: records::Profile) -> Result<Self, Invalid> {
        let paper = profile.paper.map(|paper| PaperFeatures::try_from(*paper)).transpose()?;
        Ok(Self {
            id: EntryId::from_bits(profile.id),
            parent: profile.parent.map(EntryId::from_bits),
            descriptors: profile.descriptors.try_into()?,
            pitch_hz: profile.pitch_hz,
            paper: paper.map(Box::new),
            dynamics: profile.character.map(|character| Box::new((*character).into())),
        })
    }
}

impl From<Descriptors> for records::Descriptors {
    fn from(Descriptors { peak_hz, brightness_hz, noisiness, timbre, rms }: Descriptors) -> Self {
        Self { peak_hz, brightness_hz, noisiness, timbre: timbre.into(), rms }
    }
}

impl TryFrom<records::Descriptors> for Descriptors {
    type Error = Invalid;

    fn try_from(record: records::Descriptors) -> Result<Self, Invalid> {
        let records::Descriptors { peak_hz, brightness_hz, noisiness, timbre, rms } = record;
        let timbre = exactly(timbre, "coefficients")?;
        Ok(Self { peak_hz, brightness_hz, noisiness, timbre, rms })
    }
}

impl From<PaperFeatures> for records::PaperFeatures {
    fn from(paper: PaperFeatures) -> Self {
        let PaperFeatures { mfcc, dominant_hz, centroid_hz, power_centroid_hz } = paper;
        Self { mfcc: mfcc.into(), dominant_hz, centroid_hz, power_centroid_hz }
    }
}

impl TryFrom<records::PaperFeatures> for PaperFeatures {
    type Error = Invalid;

    fn try_from(record: records::PaperFeatures) -> Result<Self, Invalid> {
        let records::PaperFeatures { mfcc, dominant_hz, centroid_hz, power_centroid_hz } = record;
        let mfcc = exactly(mfcc, "coefficients")?;
        Ok(Self { mfcc, dominant_hz, centroid_hz, power_centroid_hz })
    }
}

impl From<Dynamics> for records::Character {
    fn from(Dynamics { motion, responses }: Dynamics) -> Self {
        let motion = motion.map(|Motion { envelope_db, depth_db, rate_hz, flux_db }| {
            records::Motion { envelope_db, depth_db, rate_hz, flux_db }
        });
        Self { motion, responses: responses.map(Into::into) }
    }
}

impl From<records::Character> for Dynamics {
    fn from(records::Character { motion, responses }: records::Character) -> Self {
        let motion = motion.map(|records::Motion { envelope_db, depth_db, rate_hz, flux_db }| {
            Motion { envelope_db, depth_db, rate_hz, flux_db }
        });
        Self { motion, responses: responses.map(Into::into) }
    }
}

impl From<Shape> for records::Shape {
    fn from(shape: Shape) -> Self {
        Self(shape.inputs() as u32, shape.hidden() as u32, shape.transfer().word())
    }
}

impl TryFrom<records::Shape> for Shape {
    type Error = Invalid;

    fn try_from(records::Shape(inputs, hidden, transfer): records::Shape) -> Result<Self, Invalid> {
        Ok(Self::new(inputs as usize, hidden as usize, Word::from_word(&transfer)?)?)
    }
}

impl From<&Network> for records::Network {
    fn from(network: &Network) -> Self {
        Self { shape: network.shape().into(), genes: network.genes().to_vec(), dt: network.dt() }
    }
}

impl TryFrom<records::Network> for Network {
    type Error = Invalid;

    fn try_from(records::Network { shape, genes, dt }: records::Network) -> Result<Self, Invalid> {
        Ok(Self::new(shape.try_into()?, genes, dt)?)
    }
}

impl From<ComposedTune> for records::Tune {
    fn from(tune: ComposedTune) -> Self {
        Self {
            id: tune.id.bits(),
            title: tune.title,
            key: tune.key.map(Into::into),
            meter: tune.meter.map(Into::into),
            bars: tune.bars,
            characteristics: tune.characteristics.map(|own| records::Characteristics(own.0.into())),
            copied_run: tune.copied_run,
            sketch: tune.sketch.0.into_iter().map(u32::from).collect(),
            abc: tune.abc,
            fitness: tune.fitness.map(Into::into),
        }
    }
}

impl TryFrom<records::Tune> for ComposedTune {
    type Error = Invalid;

    fn try_from(tune: records::Tune) -> Result<Self, Invalid> {
        let characteristics = tune.characteristics.map(|own| exactly(own.0, "characteristics"));
        Ok(Self {
            id: EntryId::from_bits(tune.id),
            title: tune.title,
            key: tune.key.map(Key::try_from).transpose()?,
            meter: tune.meter.map(Meter::try_from).transpose()?,
            bars: tune.bars,
            characteristics: characteristics.transpose()?.map(Characteristics),
            copied_run: tune.copied_run,
            sketch: Sketch(tune.sketch.into_iter().map(u16::try_from).collect::<Result<_, _>>()?),
            abc: tune.abc,
            fitness: tune.fitness.map(Into::into),
        })
    }
}

impl From<Fitness> for records::Fitness {
    fn from(Fitness { seed, own }: Fitness) -> Self {
        Self { seed, own }
    }
}

impl From<records::Fitness> for Fitness {
    fn from(records::Fitness { seed, own }: records::Fitness) -> Self {
        Self { seed, own }
    }
}

impl From<Key> for records::Key {
    fn from(key: Key) -> Self {
        Self { tonic: key.tonic.fifths(), mode: key.mode.word() }
    }
}

impl TryFrom<records::Key> for Key {
    type Error = Invalid;

    fn try_from(key: records::Key) -> Result<Self, Invalid> {
        let fifths = i8::try_from(key.tonic)?;
        Ok(Self { tonic: NoteName::from_fifths(fifths.into()), mode: Word::from_word(&key.mode)? })
    }
}

impl From<Meter> for records::Meter {
    fn from(meter: Meter) -> Self {
        Self(meter.count().into(), meter.unit().into())
    }
}

impl TryFrom<records::Meter> for Meter {
    type Error = Invalid;

    fn try_from(records::Meter(count, unit): records::Meter) -> Result<Self, Invalid> {
        Self::new(count, unit).ok_or_else(|| Invalid(format!("{count}/{unit} is not a meter")))
    }
}
