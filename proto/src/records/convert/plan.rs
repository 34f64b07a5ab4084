//! A tune's plan to and from its record.

use tunefinch_tune::measure::Pulse;
use tunefinch_tune::melody::{Likeness, Link, Plan, Rhythm, Shape, Slot, Texture};
use tunefinch_tune::style::Setting;

use super::words::Word;
use crate::invalid::exactly;
use crate::{Invalid, records};

const NO_HEIGHT: i8 = i8::MIN;

impl From<&Plan> for records::TunePlan {
    fn from(plan: &Plan) -> Self {
        let slot =
            |slot: &Slot| [slot.chord.into(), slot.height.unwrap_or(NO_HEIGHT).cast_unsigned()];
        let shape = |&Shape { offset, ticks, rhythm }: &Shape| {
            let manner = |own: Rhythm| 2 * own.texture as u8 + u8::from(own.is_held);
            [offset, ticks, rhythm.map_or(0, |own| own.notes), rhythm.map_or(0, manner)]
        };
        let link = |&Link { figures: [one, other], likeness }: &Link| {
            [one.into(), other.into(), likeness as u32]
        };
        Self {
            key: plan.setting.key.into(),
            dance: plan.setting.dance.map(Word::word),
            kind: plan.kind.clone(),
            tonic: plan.tonic.into(),
            compass: plan.compass.map(i32::from).into(),
            pickup: plan.pickup.into(),
            figures: plan.slots.iter().map(|slot| slot.figure.into()).collect(),
            slots: plan.slots.iter().flat_map(slot).collect(),
            shapes: plan.shapes.iter().flat_map(shape).collect(),
            links: plan.links.iter().flat_map(link).collect(),
        }
    }
}

pub(super) fn plan_of(record: records::TunePlan, pulse: Pulse) -> Result<Plan, Invalid> {
    let malformed = || Invalid("a tune's plan is malformed".into());
    let slot = |(&figure, &[chord, height]): (&u32, &[u8; 2])| {
        let height = Some(height.cast_signed()).filter(|&height| height != NO_HEIGHT);
        Ok(Slot {
            figure: figure.try_into()?,
            chord: chord.into(),
            later_chords: Vec::new(),
            height,
        })
    };
    let shape = |&[offset, ticks, notes, manner]: &[u8; 4]| {
        let texture = *Texture::ALL.get(usize::from(manner / 2)).ok_or_else(malformed)?;
        let rhythm = (notes > 0).then_some(Rhythm { notes, is_held: manner % 2 == 1, texture });
        Ok(Shape { offset, ticks, rhythm })
    };
    let link = |&[one, other, likeness]: &[u32; 3]| {
        let likeness = *Likeness::ALL.get(likeness as usize).ok_or_else(malformed)?;
        Ok(Link { figures: [one.try_into()?, other.try_into()?], likeness })
    };
    let [low, high] = exactly(record.compass, "ends of a compass")?;
    let slots = record.figures.iter().zip(record.slots.as_chunks().0);
    let dance = Word::from_optional_word(record.dance)?;
    let plan = Plan {
        setting: Setting { pulse, key: record.key.try_into()?, dance },
        kind: record.kind,
        tonic: record.tonic.try_into()?,
        compass: [low.try_into()?, high.try_into()?],
        pickup: record.pickup.try_into()?,
        slots: slots.map(slot).collect::<Result<_, Invalid>>()?,
        shapes: record.shapes.as_chunks().0.iter().map(shape).collect::<Result<_, Invalid>>()?,
        links: record.links.as_chunks().0.iter().map(link).collect::<Result<_, Invalid>>()?,
    };
    if plan.is_well_formed() && plan.is_of_usual_length() { Ok(plan) } else { Err(malformed()) }
}
