//! The album: composed tunes played on discovered sounds, with a page to hear them on.

pub mod band;
mod casting;
pub mod house;
mod page;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use tunefinch_evolve::EntryId;
use tunefinch_evolve::jobs::JobReport;
use tunefinch_studio::Sampler;
use tunefinch_tune::{Tune, abc, midi};

use self::band::Part;
use crate::cluster::Cluster;
use crate::delivery::tunes_of;
use crate::files::Writer;
use crate::sounds::write_sound;

const CONTENTS: [&str; 5] = ["index.html", "tunes.abc", "tracks", "midi", "sounds"];
/// A track takes some 50 MB while it is mixed.
const TRACKS_AT_ONCE: usize = 4;

struct Track<'a> {
    /// Its files' name, without folder or extension.
    stem: String,
    tune: &'a Tune,
    /// In the order of [`Part::ALL`].
    sounds: [EntryId; 3],
}

pub fn check_folder(folder: &Path, writer: Writer) -> Result<()> {
    for path in CONTENTS.map(|name| folder.join(name)) {
        ensure!(
            writer.is_forced() || !path.exists(),
            "{} already exists; pass --force to overwrite it, or name another folder with --out",
            path.display()
        );
    }
    writer.check_folder(folder)
}

/// Returns the number of tracks.
pub async fn make(
    cluster: &Cluster,
    sound_job: &JobReport,
    tune_job: &JobReport,
    folder: &Path,
    writer: Writer,
) -> Result<usize> {
    let tunes: Vec<Tune> = tunes_of(cluster, tune_job)
        .await?
        .iter()
        .map(|tune| abc::read_tune(&tune.numbered(1)))
        .collect::<Result<_, _>>()?;
    let cast = casting::cast(cluster, sound_job, tunes.len()).await?;
    let players = |track: usize| {
        Part::ALL.map(|part| &cast[part as usize][track % cast[part as usize].len()])
    };
    let track = |(index, tune)| Track {
        stem: file_stem(index, tune),
        tune,
        sounds: players(index).map(|player| player.sound.profile.id),
    };
    let tracks: Vec<Track<'_>> = tunes.iter().enumerate().map(track).collect();

    let bar = ProgressBar::new(tracks.len() as u64)
        .with_style(ProgressStyle::with_template("mix       {wide_bar} {pos}/{len} tracks")?);
    tracks.par_iter().enumerate().by_uniform_blocks(TRACKS_AT_ONCE).try_for_each(
        |(index, track)| {
            let samplers =
                players(index).map(|player| Sampler::new(player.take.samples(), player.pitch_hz));
            writer.write(
                &folder.join(format!("tracks/{}.wav", track.stem)),
                &band::perform(track.tune, &samplers, band::SHORTEST_SECONDS)?,
            )?;
            writer.write(
                &folder.join(format!("midi/{}.mid", track.stem)),
                &midi::write(track.tune)?,
            )?;
            bar.inc(1);
            anyhow::Ok(())
        },
    )?;
    bar.finish_and_clear();

    let used: BTreeMap<_, _> = (0..tracks.len())
        .flat_map(players)
        .map(|player| (player.sound.profile.id, player))
        .collect();
    used.par_iter().try_for_each(|(_, player)| {
        write_sound(&player.sound, &player.take, &folder.join("sounds"), writer)
    })?;
    writer.write(&folder.join("tunes.abc"), abc::write_book(&tunes).as_bytes())?;
    writer.write(
        &folder.join("index.html"),
        page::page(&tracks, tune_job.request.seed.unwrap_or_default()).as_bytes(),
    )?;
    Ok(tracks.len())
}

fn file_stem(index: usize, tune: &Tune) -> String {
    let title = tune.title.to_lowercase().replace('\'', "");
    let words: Vec<_> = title
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(8)
        .collect();
    format!("{:02}-{}", index + 1, words.join("-"))
}
