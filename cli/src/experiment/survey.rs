//! The thesis's survey (section 4): a blind set of audio, and its Table 2 from filled-in sheets.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use serde_json::{Value, json};
use tunefinch_tune::{Tune, abc};

use super::Table;
use crate::album::house;
use crate::files::{self, Writer, has_extension};

/// What listeners get. The key lies outside it.
const FOLDER: &str = "survey";
const KEY: &str = "survey-key.csv";
const SHEET: [&str; 3] = ["track", "rating", "guess"];
const MAX_SHEET_BYTES: u64 = 1 << 20;
const INSTRUCTIONS: &str = "Listen to each track, and fill in your own copy of ratings.csv.\n\n\
    rating: from 1 (poor) to 5 (excellent)\n\
    guess:  human or computer, for who you think wrote it\n\n\
    Leave a row empty if you skip its track.\n";

/// Writes up to `each` tunes of every technique, shuffled, all on one band at their meter's pace.
pub fn write(
    techniques: &[(String, Vec<Tune>)],
    each: usize,
    out: &Path,
    writer: Writer,
    rng: &mut impl Rng,
) -> Result<usize> {
    let mut tracks: Vec<_> = techniques
        .iter()
        .flat_map(|(name, tunes)| {
            tunes.sample(rng, each).map(move |tune| (name, tune)).collect::<Vec<_>>()
        })
        .collect();
    tracks.shuffle(rng);
    tracks.par_iter().enumerate().by_uniform_blocks(4).try_for_each(|(index, (_, tune))| {
        let plain = Tune { tempo: None, part_order: Vec::new(), ..(*tune).clone() };
        writer.write(&out.join(format!("{FOLDER}/{:02}.wav", index + 1)), &house::play(&plain)?)
    })?;
    let (mut sheet, mut key) = (Table::new(SHEET), Table::new(["track", "technique"]));
    for ((technique, _), number) in tracks.iter().zip(1..) {
        sheet.rows.push(vec![number.into(), Value::Null, Value::Null]);
        key.rows.push(vec![number.into(), json!(technique)]);
    }
    writer.write(&out.join(FOLDER).join("ratings.csv"), &sheet.csv()?)?;
    writer.write(&out.join(FOLDER).join("README.txt"), INSTRUCTIONS.as_bytes())?;
    writer.write(&out.join(KEY), &key.csv()?)?;
    Ok(tracks.len())
}

/// Each row's line and its cells under `columns`, from the heading row on.
fn read_sheet<const N: usize>(path: &Path, columns: [&str; N]) -> Result<Vec<(u64, [String; N])>> {
    let text = abc::lines(&files::read_text(path, MAX_SHEET_BYTES)?).collect::<Vec<_>>().join("\n");
    // Spreadsheets part cells as their locale does; the right mark is the one that finds the headings.
    for delimiter in *b",;\t|" {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(text.as_bytes());
        let mut records = reader.records().map_while(Result::ok);
        let places = |record: csv::StringRecord| {
            columns
                .map(|name| {
                    record.iter().position(|cell| cell.trim_matches('"').eq_ignore_ascii_case(name))
                })
                .into_iter()
                .collect::<Option<Vec<_>>>()
        };
        if let Some(places) = records.find_map(places) {
            let row = |record: csv::StringRecord| {
                let cell = |column: usize| {
                    record.get(places[column]).unwrap_or_default().trim_matches('"').to_owned()
                };
                (record.position().map_or(0, csv::Position::line), std::array::from_fn(cell))
            };
            return Ok(records
                .map(row)
                .filter(|(_, cells): &(_, [String; N])| cells.iter().any(|cell| !cell.is_empty()))
                .collect());
        }
    }
    bail!("{} has no row of the headings {}", path.display(), columns.join(", "))
}

#[derive(Default)]
struct Tally {
    ratings: Vec<f64>,
    /// Whether each guess was "human".
    guesses: Vec<bool>,
}

fn number(text: &str) -> Option<f64> {
    text.trim_end_matches(".wav").replace(',', ".").parse().ok()
}

/// Table 2, from every sheet in the survey's folder.
pub fn score(out: &Path) -> Result<Table> {
    let key = read_sheet(&out.join(KEY), ["track", "technique"])?;
    let mut tallies: BTreeMap<&str, Tally> =
        key.iter().map(|(_, [_, technique])| (technique.as_str(), Tally::default())).collect();
    let folder = out.join(FOLDER);
    for file in folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))? {
        let path = file?.path();
        let is_sheet = has_extension(&path, &["csv", "tsv"])
            && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."));
        let rows = if is_sheet { read_sheet(&path, SHEET)? } else { Vec::new() };
        for (line, [track, rating, guess]) in rows
            .into_iter()
            .filter(|(_, [_, rating, guess])| !rating.is_empty() || !guess.is_empty())
        {
            let at = format!("{}, line {line}", path.display());
            let listed = key
                .iter()
                .find(|(_, [own, _])| number(own) == number(&track))
                .with_context(|| format!("{at}: there is no track '{track}'"))?;
            let tally = tallies.entry(&listed.1[1]).or_default();
            if !rating.is_empty() {
                tally.ratings.push(
                    number(&rating).filter(|rating| (1.0..=5.0).contains(rating)).with_context(
                        || format!("{at}: a rating is from 1 to 5, not '{rating}'"),
                    )?,
                );
            }
            match guess.to_lowercase().as_str() {
                "" => {}
                said @ ("human" | "h" | "computer" | "c") => {
                    tally.guesses.push(said.starts_with('h'))
                }
                _ => bail!("{at}: a guess is human or computer, not '{guess}'"),
            }
        }
    }
    ensure!(
        tallies.values().any(|tally| !tally.ratings.is_empty()),
        "no sheet in {} has been filled in yet",
        folder.display()
    );

    let mut table =
        Table::new(["technique", "ratings", "average", "sd", "percent_human", "percent_computer"]);
    for (technique, Tally { ratings, guesses }) in tallies {
        let mean = ratings.iter().sum::<f64>() / ratings.len() as f64;
        let deviation = (ratings.iter().map(|rating| (rating - mean).powi(2)).sum::<f64>()
            / ratings.len() as f64)
            .sqrt();
        let human = 100.0 * guesses.iter().filter(|&&is_human| is_human).count() as f64
            / guesses.len() as f64;
        // What nobody answered is not a number, which JSON makes null.
        table.rows.push(vec![
            technique.into(),
            ratings.len().into(),
            mean.into(),
            deviation.into(),
            human.into(),
            (100.0 - human).into(),
        ]);
    }
    Ok(table)
}
