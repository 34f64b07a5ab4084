//! Requests for sound searches on the wire.

use tunefinch_evolve::ainet::Steering;
use tunefinch_evolve::jobs::Discover;
use tunefinch_evolve::novelty::{ExtraDescriptors, Method, Metric};

use super::entries::transfer;
use super::{number_of, variant_of};
use crate::invalid::convert_all;
use crate::{Invalid, wire};

const METRICS: [Metric; 3] = [Metric::Mfcc, Metric::Dominant, Metric::Centroid];

impl From<Discover> for wire::Discover {
    fn from(discover: Discover) -> Self {
        let ExtraDescriptors { temporal, probe } = discover.method.extra_descriptors();
        let mut message = Self {
            temporal,
            probe,
            random: discover.random,
            evaluations: discover.evaluations,
            count: Some(discover.count),
            inputs: Some(discover.shape.inputs() as u32),
            hidden: Some(discover.shape.hidden() as u32),
            transfer: wire::Transfer::from(discover.shape.transfer()).into(),
            ..Self::default()
        };
        if let Method::Paper(metrics) = discover.method {
            message.paper_metrics = metrics.iter().map(|&own| number_of(&METRICS, own)).collect();
        }
        let networks = discover.steering.networks().iter().map(Into::into).collect();
        match discover.steering {
            Steering::Free => {}
            Steering::Like(_) => message.favourites = networks,
            Steering::Match(target) => message.target = Some(target.into()),
            Steering::Import(_) => message.imports = networks,
        }
        message
    }
}

impl TryFrom<wire::Discover> for Discover {
    type Error = Invalid;

    fn try_from(discover: wire::Discover) -> Result<Self, Invalid> {
        let metrics = discover.paper_metrics.iter().map(|&number| variant_of(&METRICS, number));
        let mut metrics = metrics.collect::<Result<Vec<_>, _>>()?;
        metrics.sort();
        metrics.dedup();
        let extra = ExtraDescriptors { temporal: discover.temporal, probe: discover.probe };
        let steering = Steering::of(
            convert_all(discover.favourites)?,
            discover.target.map(TryInto::try_into).transpose()?,
            convert_all(discover.imports)?,
        )?;
        let usual = Self::new(Method::chosen(metrics, extra)?).steered(steering).reshaped(
            discover.inputs.map(|count| count as usize),
            discover.hidden.map(|count| count as usize),
            transfer(discover.transfer)?,
        )?;
        Ok(Self {
            evaluations: discover.evaluations,
            count: discover.count.unwrap_or(usual.count),
            random: discover.random,
            ..usual
        })
    }
}
