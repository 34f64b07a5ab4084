//! Scores a survey's filled-in sheets into the thesis's Table 2.

use std::collections::BTreeMap;
use std::path::Path;

use csv::{Position, ReaderBuilder, StringRecord, Trim};
use tunefinch_tune::abc;
use tunefinch_tune::measure::Spread;

use super::results::ResultsFolder;
use super::survey::{FOLDER, KEY_FILE, KEY_HEADINGS, SHEET_HEADINGS};
use super::table::Table;
use crate::error::{Result, SurveyError};
use crate::files::{self, FileError, has_extension};

const MAX_SHEET_BYTES: u64 = 1 << 20;
/// Spreadsheets part cells as their locale does. The right mark is the one that finds the headings.
const DELIMITERS: &[u8] = b",;\t|";

/// A row of a sheet, with the cells under the wanted headings.
struct Row<const N: usize> {
    line: u64,
    cells: [String; N],
}

/// What listeners said of one technique's tracks.
#[derive(Default)]
struct Answers {
    ratings: Vec<f64>,
    human_guesses: usize,
    computer_guesses: usize,
}

/// Writes `table2.csv` from every sheet in the survey's folder, and returns the table.
pub fn score_survey(out: &ResultsFolder) -> Result<Table> {
    let key = read_sheet(&out.path.join(KEY_FILE), KEY_HEADINGS)?;
    let mut answers = BTreeMap::new();
    let mut technique_of = BTreeMap::new();
    for Row { cells: [track, technique], .. } in &key {
        technique_of.entry(track_key(track)).or_insert(technique.as_str());
        answers.insert(technique.as_str(), Answers::default());
    }
    let folder = out.path.join(FOLDER);
    for file in folder.read_dir().map_err(FileError::reading(&folder))? {
        let file = file?;
        let is_hidden = file.file_name().as_encoded_bytes().starts_with(b".");
        if has_extension(&file.path(), &["csv", "tsv"]) && !is_hidden {
            add_sheet(&file.path(), &technique_of, &mut answers)?;
        }
    }
    if answers.values().all(|answers| answers.ratings.is_empty()) {
        return Err(SurveyError::NoRatings(folder).into());
    }
    let table = table_2(&answers);
    out.write_table("table2.csv", &table)?;
    Ok(table)
}

fn add_sheet<'a>(
    path: &Path,
    technique_of: &BTreeMap<Option<u64>, &'a str>,
    by_technique: &mut BTreeMap<&'a str, Answers>,
) -> Result<()> {
    for Row { line, cells: [track, rating, guess] } in read_sheet(path, SHEET_HEADINGS)? {
        if rating.is_empty() && guess.is_empty() {
            continue;
        }
        let sheet = path.to_owned();
        let Some(technique) = technique_of.get(&track_key(&track)) else {
            return Err(SurveyError::Track { sheet, line, track }.into());
        };
        let answers = by_technique.entry(technique).or_default();
        match number(&rating) {
            Some(value @ 1.0..=5.0) => answers.ratings.push(value),
            _ if rating.is_empty() => {}
            _ => return Err(SurveyError::Rating { sheet, line, rating }.into()),
        }
        match guess.to_lowercase().as_str() {
            "human" | "h" => answers.human_guesses += 1,
            "computer" | "c" => answers.computer_guesses += 1,
            "" => {}
            _ => return Err(SurveyError::Guess { sheet, line, guess }.into()),
        }
    }
    Ok(())
}

/// A figure that nobody's answer bears on is NaN, which the table leaves empty.
fn table_2(by_technique: &BTreeMap<&str, Answers>) -> Table {
    let mut table =
        Table::new(["technique", "ratings", "average", "sd", "percent_human", "percent_computer"]);
    for (&technique, answers) in by_technique {
        let Spread { mean, deviation, .. } = Spread::of(answers.ratings.iter().copied());
        let guesses = answers.human_guesses + answers.computer_guesses;
        let percent_human = 100.0 * answers.human_guesses as f64 / guesses as f64;
        table.push([
            technique.into(),
            answers.ratings.len().into(),
            mean.into(),
            deviation.into(),
            percent_human.into(),
            (100.0 - percent_human).into(),
        ]);
    }
    table
}

/// What is the same however a track's number is written.
fn track_key(track: &str) -> Option<u64> {
    number(track).map(f64::to_bits)
}

/// A listener may write a track as its file's name, and a rating with a decimal comma.
fn number(text: &str) -> Option<f64> {
    text.trim_end_matches(".wav").replace(',', ".").parse().ok()
}

/// The rows below the row of `headings`, but for empty ones.
fn read_sheet<const N: usize>(path: &Path, headings: [&str; N]) -> Result<Vec<Row<N>>> {
    let text = files::read_text(path, MAX_SHEET_BYTES)?;
    let text = abc::lines(&text).collect::<Vec<_>>().join("\n");
    for &delimiter in DELIMITERS {
        let mut reader = ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .trim(Trim::All)
            .from_reader(text.as_bytes());
        let mut records = reader.records().map_while(Result::ok);
        let Some(columns) = records.find_map(|record| columns_of(&record, &headings)) else {
            continue;
        };
        let row = |record: StringRecord| {
            let cell = |index: usize| unquoted(record.get(columns[index]).unwrap_or_default());
            let cells = std::array::from_fn(|index| cell(index).to_owned());
            Row { line: record.position().map_or(0, Position::line), cells }
        };
        let is_filled = |row: &Row<N>| row.cells.iter().any(|cell| !cell.is_empty());
        return Ok(records.map(row).filter(is_filled).collect());
    }
    Err(SurveyError::NoHeadings { sheet: path.to_owned(), headings: headings.join(", ") }.into())
}

/// Where each heading is, if the record has them all.
fn columns_of(record: &StringRecord, headings: &[&str]) -> Option<Vec<usize>> {
    let column_of =
        |heading| record.iter().position(|cell| unquoted(cell).eq_ignore_ascii_case(heading));
    headings.iter().copied().map(column_of).collect()
}

fn unquoted(cell: &str) -> &str {
    cell.trim_matches('"')
}
