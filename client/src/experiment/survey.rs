//! Writes the thesis's survey (section 4): a blind set of audio, a sheet to fill in, and a key.

use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use serde_json::Value;
use tunefinch_studio::band::{self, TRACKS_AT_ONCE};
use tunefinch_studio::house_band;
use tunefinch_tune::Tune;

use super::comparison::Technique;
use super::results::ResultsFolder;
use super::table::Table;
use crate::error::Result;

/// What listeners get. The key lies outside it.
pub(super) const FOLDER: &str = "survey";
pub(super) const KEY_FILE: &str = "survey-key.csv";
pub(super) const KEY_HEADINGS: [&str; 2] = ["track", "technique"];
pub(super) const SHEET_HEADINGS: [&str; 3] = ["track", "rating", "guess"];
/// Nobody would sit through a longer track, and the band may refuse to play one.
const LONGEST_SECONDS: f32 = 300.0;
const INSTRUCTIONS: &str = "Listen to each track, and fill in your own copy of ratings.csv.\n\n\
    rating: from 1 (poor) to 5 (excellent)\n\
    guess:  human or computer, for who you think wrote it\n\n\
    Leave a row empty if you skip its track.\n";

/// Writes up to `each` tunes of every technique, shuffled, all on one band at their meter's pace.
pub(super) fn write_survey(
    techniques: &[Technique],
    each: usize,
    out: &ResultsFolder,
    rng: &mut impl Rng,
) -> Result<()> {
    let mut tracks = Vec::new();
    for technique in techniques {
        let short: Vec<_> = technique.tunes.iter().filter(|tune| is_short(&plain(tune))).collect();
        tracks.extend(short.sample(rng, each).map(|&tune| (&technique.name, tune)));
    }
    tracks.shuffle(rng);
    let numbered = tracks.par_iter().enumerate().by_uniform_blocks(TRACKS_AT_ONCE);
    numbered.try_for_each(|(index, &(_, tune))| {
        out.write(&format!("{FOLDER}/{:02}.wav", index + 1), &house_band::wav(&plain(tune))?)
    })?;
    let mut sheet = Table::new(SHEET_HEADINGS);
    let mut key = Table::new(KEY_HEADINGS);
    for ((technique, _), number) in tracks.iter().zip(1..) {
        sheet.push([number.into(), Value::Null, Value::Null]);
        key.push([number.into(), technique.as_str().into()]);
    }
    out.write_table(&format!("{FOLDER}/ratings.csv"), &sheet)?;
    out.write(&format!("{FOLDER}/README.txt"), INSTRUCTIONS.as_bytes())?;
    out.write_table(KEY_FILE, &key)
}

/// The tune from top to bottom, at its meter's pace.
fn plain(tune: &Tune) -> Tune {
    Tune { tempo: None, part_order: Vec::new(), ..tune.clone() }
}

fn is_short(tune: &Tune) -> bool {
    tune.perform().is_ok_and(|played| band::seconds(played.end, tune.pace()) <= LONGEST_SECONDS)
}
