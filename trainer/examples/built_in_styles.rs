//! Trains the built-in styles, and writes them as one bundle.
//!
//! Its arguments are the file to write, and then `NAME=FOLDER` for each book of ABC files. The
//! first book must have chords. docs/lstm.md has the whole command.

use std::error::Error;
use std::{env, fs};

use tunefinch_evolve::{Name, Training};
use tunefinch_proto::style_bundle;
use tunefinch_tune::{Tune, abc};

fn read_book(folder: &str) -> Result<Vec<Tune>, Box<dyn Error>> {
    let files = fs::read_dir(folder)?.map(|entry| entry.map(|entry| entry.path()));
    let mut files = files.collect::<Result<Vec<_>, _>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "abc"));
    files.sort();
    let mut tunes = Vec::new();
    for file in files {
        let entries = abc::read_book(&abc::decode(&fs::read(file)?));
        tunes.extend(entries.into_iter().filter_map(|entry| entry.tune.ok()));
    }
    Ok(tunes)
}

fn main() -> Result<(), Box<dyn Error>> {
    const USAGE: &str = "usage: built_in_styles FILE NAME=FOLDER...";
    let mut arguments = env::args().skip(1);
    let out = arguments.next().ok_or(USAGE)?;
    let mut names: Vec<Name> = Vec::new();
    let mut books = Vec::new();
    for argument in arguments {
        let (name, folder) = argument.split_once('=').ok_or(USAGE)?;
        names.push(name.parse()?);
        books.push(read_book(folder)?);
    }
    let report = |training: &Training| {
        eprintln!("epoch {}: {:?}", training.epochs.len(), training.epochs.last());
    };
    let styles: Vec<_> =
        names.into_iter().zip(tunefinch_trainer::pretrain(books, report)?).collect();
    Ok(fs::write(out, style_bundle::write(&styles))?)
}
