//! Reading and writing users' files: any file, tunebooks, corpora and survey sheets.

use std::fs;
use std::num::NonZero;
use std::path::Path;

use tempfile::{TempDir, tempdir};
use tunefinch_client::books::{Book, BookError, expand};
use tunefinch_client::corpus::Corpus;
use tunefinch_client::experiment::{ResultsFolder, score_survey};
use tunefinch_client::files::{self, FileError, Writer, unused_path};
use tunefinch_client::{Error, SurveyError};

const CAREFUL: Writer = Writer { overwrite: false };
const FORCED: Writer = Writer { overwrite: true };
const GOOD_TUNE: &str = "X:1\nT:Good\nM:4/4\nL:1/4\nK:C\n\"C\"CDEF|GABc|cBAG|FEDC|\n\n";
const LONG_BAR: &str = "X:2\nT:Long\nM:4/4\nL:1/4\nK:C\n\"C\"CDEF|GABcd|cBAG|FEDC|\n\n";

fn folder_of(files: &[(&str, &str)]) -> TempDir {
    let folder = tempdir().unwrap();
    for (name, text) in files {
        CAREFUL.write(&folder.path().join(name), text.as_bytes()).unwrap();
    }
    folder
}

#[test]
fn a_file_is_replaced_only_by_force_and_nothing_is_left_beside_it() {
    let folder = folder_of(&[("file", "first")]);
    let path = folder.path().join("file");
    CAREFUL.write(&path, b"first").unwrap();
    assert!(matches!(CAREFUL.write(&path, b"second"), Err(FileError::Exists(_))));
    assert_eq!(fs::read(&path).unwrap(), b"first");
    FORCED.write(&path, b"second").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"second");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn checks_foresee_what_cannot_be_written_and_leave_no_trace() {
    let folder = folder_of(&[("file", "")]);
    let file = folder.path().join("file");
    assert!(matches!(CAREFUL.check_file(&file), Err(FileError::Exists(_))));
    assert!(matches!(FORCED.check_file(folder.path()), Err(FileError::IsAFolder(_))));
    assert!(matches!(FORCED.check_file(&file.join("a/b")), Err(FileError::NotAFolder { .. })));
    assert!(matches!(CAREFUL.check_empty_folder(folder.path()), Err(FileError::NotEmpty(_))));
    FORCED.check_file(&file).unwrap();
    CAREFUL.check_file(&folder.path().join("new/file")).unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn an_unused_path_takes_the_first_free_number() {
    let folder = folder_of(&[("plot.svg", ""), ("plot-2.svg", "")]);
    let stem = folder.path().join("plot");
    assert_eq!(unused_path(stem.to_str().unwrap(), ".svg"), folder.path().join("plot-3.svg"));
}

#[test]
fn a_file_is_read_up_to_its_limit_and_no_further() {
    let folder = folder_of(&[("file", "four")]);
    let path = folder.path().join("file");
    assert_eq!(files::read(&path, 4).unwrap(), b"four");
    assert!(matches!(files::read(&path, 3), Err(FileError::TooLarge { .. })));
}

#[test]
fn a_folder_gives_its_visible_books_in_name_order() {
    let folder = folder_of(&[("b.ABC", ""), ("a/c.abc", ""), ("._b.abc", ""), ("notes.txt", "")]);
    let found = expand(&[folder.path().to_owned()]).unwrap();
    assert_eq!(found, ["a/c.abc", "b.ABC"].map(|name| folder.path().join(name)));
}

#[test]
fn the_first_of_several_tunes_is_chosen_with_a_notice() {
    let book = Book::of(Path::new("book.abc"), [GOOD_TUNE, LONG_BAR].concat()).unwrap();
    let mut notices = Vec::new();
    let mut title = |number| {
        book.chosen_tune(NonZero::new(number), |text| notices.push(text)).map(|tune| tune.title)
    };
    assert_eq!(title(0).unwrap(), "Good");
    assert_eq!(title(2).unwrap(), "Long");
    assert_eq!(title(3).unwrap_err().to_string(), "book.abc holds only 2 tunes");
    assert_eq!(notices, ["book.abc holds 2 tunes; using the first. Choose another with --tune."]);
}

#[test]
fn a_corpus_skips_a_bad_book_only_among_others_and_says_what_it_leaves_out() {
    let folder = folder_of(&[("a.abc", "eggs"), ("b.abc", GOOD_TUNE), ("c.abc", LONG_BAR)]);
    let mut notices = Vec::new();
    let corpus = Corpus::read(&[folder.path().to_owned()], |text| notices.push(text)).unwrap();
    assert_eq!(corpus.tunes().len(), 1);
    let [skipped, left_out] = notices.as_slice() else { panic!("{notices:?}") };
    assert!(skipped.contains("a.abc holds no ABC tune") && skipped.ends_with("is skipped"));
    assert!(left_out.starts_with("Leaving out 1 tune") && left_out.ends_with("c.abc, line 1)"));

    let alone = |name| Corpus::read(&[folder.path().join(name)], |_| {});
    assert!(matches!(alone("a.abc"), Err(BookError::NoTunes(_))));
    assert!(matches!(alone("c.abc"), Err(BookError::NothingToLearn(_))));
}

#[test]
fn sheets_from_any_locale_are_scored_together_and_a_bad_rating_names_its_line() {
    let folder = folder_of(&[
        ("survey-key.csv", "track,technique\n1,EA\n2,LSTM\n"),
        ("survey/a.csv", "track,rating,guess\n1,4,human\n2,,\n"),
        ("survey/b.csv", "Guess;Track;Rating\r\nC;01.wav;2,0\r\n"),
    ]);
    let out = ResultsFolder { path: folder.path().to_owned(), writer: FORCED };
    let cells = score_survey(&out).unwrap().cells();
    assert_eq!(cells[1], ["EA", "2", "3.000", "1.000", "50.000", "50.000"]);
    assert_eq!(cells[2], ["LSTM", "0", "", "", "", ""]);

    fs::write(folder.path().join("survey/c.csv"), "track,rating,guess\n1,3,\n2,6,\n").unwrap();
    let refused = score_survey(&out);
    assert!(matches!(refused, Err(Error::Survey(SurveyError::Rating { line: 3, .. }))));
}
