//! `tunefinch album`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};
use tunefinch_evolve::Name;
use tunefinch_evolve::jobs::{Compose, Discover, FitnessKind, JobRequest, Work};
use tunefinch_evolve::novelty::Method;

use crate::cluster::Cluster;
use crate::delivery::{Destination, conclude};
use crate::files::Writer;
use crate::follow::Follower;
use crate::options::{Globals, SearchOptions};

#[derive(Args)]
pub struct Album {
    /// The folder to write [default: album, or album-2 and so on if that exists]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Tunes to compose and play
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u64).range(1..=99))]
    tracks: u64,
    /// Networks to try in the search for sounds
    #[arg(long, value_name = "N", default_value_t = 60_000)]
    evaluations: u64,
    /// The style to compose in
    #[arg(long, value_name = "NAME", default_value_t = Name::built_in_style())]
    style: Name,
    #[command(flatten)]
    init: super::compose::InitOption,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    writer: Writer,
}

impl Album {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let sounds = self.search.request(Work::Discover(Discover {
            evaluations: Some(self.evaluations),
            ..Discover::new(Method::Improved)
        }));
        let compose = self.init.applied(Compose {
            count: self.tracks,
            ..Compose::new(self.style.clone(), FitnessKind::Style)
        });
        let tunes =
            JobRequest { album_sounds: Some(0), ..self.search.request(Work::Compose(compose)) };
        let (destination, detach) =
            (Destination { out: self.out, writer: self.writer }, self.search.job.detach);
        destination.check(&tunes)?;
        Cluster::with(globals, async |cluster| {
            // An unknown style must be found out before the first job starts.
            crate::styles::named(cluster, &self.style).await?;
            let follower = Follower::new(cluster, destination.as_options())?;
            let sounds = follower.submit(sounds, detach).await?;
            let tunes = follower
                .submit(
                    JobRequest {
                        album_sounds: Some(sounds.id),
                        seed: sounds.request.seed,
                        ..tunes
                    },
                    detach,
                )
                .await?;
            conclude(globals, &follower, &tunes, detach, &destination).await
        })
        .await
    }
}
