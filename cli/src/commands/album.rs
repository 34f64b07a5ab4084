//! `tunefinch album`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};
use tunefinch_client::{Cluster, album};
use tunefinch_evolve::Name;
use tunefinch_evolve::jobs::Album;

use crate::delivery::Delivery;
use crate::options::{EvolutionOptions, ForceOption, Globals, SearchOptions};

#[derive(Args)]
pub struct AlbumCommand {
    /// The folder to write [default: album, or album-2 and so on if that exists]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Tunes to compose and play
    #[arg(long, value_name = "N", default_value_t = Album::DEFAULT_TRACKS)]
    #[arg(value_parser = value_parser!(u64).range(1..=Album::MAX_TRACKS))]
    tracks: u64,
    /// Networks to try in the search for sounds
    #[arg(long, value_name = "N", default_value_t = Album::DEFAULT_EVALUATIONS)]
    evaluations: u64,
    /// The style to compose in
    #[arg(long, value_name = "NAME", default_value_t = Name::built_in_style())]
    style: Name,
    #[command(flatten)]
    evolution: EvolutionOptions,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    force: ForceOption,
}

impl AlbumCommand {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let album = Album {
            tracks: self.tracks,
            evaluations: self.evaluations,
            style: self.style,
            init: self.evolution.init,
            effort: self.evolution.effort,
            seed: self.search.job.seed,
            archive: self.search.archive,
            islands: self.search.islands,
        };
        let delivery = Delivery::new(self.out, self.force, self.search.job.detach);
        delivery.check_album()?;
        Cluster::with(&globals.cluster(), async |cluster| {
            let tracker = delivery.tracker(cluster);
            let jobs = album::submit(&tracker, &album).await?;
            delivery.deliver(&tracker, &jobs.tunes, globals.output()).await
        })
        .await
    }
}
