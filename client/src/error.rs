//! Why a call failed, in words that can be shown to a user as they are.

use std::io;
use std::path::{Path, PathBuf};

use tokio::task::JoinError;
use tunefinch_coordinator::backup::BackupError;
use tunefinch_coordinator::{HomeError, ServeError};
use tunefinch_evolve::{EntryId, Inventory, JobId, Name, SpecError};
use tunefinch_proto::ClientError;
use tunefinch_proto::style_file::StyleFileError;
use tunefinch_sound::audio::DecodeError;
use tunefinch_sound::ctrnn::JsonError;
use tunefinch_studio::StudioError;
use tunefinch_trainer::ModelError;
use tunefinch_tune::abc::AbcError;
use tunefinch_tune::midi_notes::NotMidi;
use tunefinch_worker::NodeError;

use crate::books::BookError;
use crate::files::FileError;
use crate::plot::PlotError;
use crate::wording::listed;

/// What this crate's calls return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this platform has no data folder; pass --home")]
    NoHome,
    #[error("no token: {0}")]
    NoTokenInNamedFile(HomeError),
    #[error("no token; pass the coordinator's with --token-file: {0}")]
    NoTokenInHome(HomeError),
    #[error("no coordinator serves this home; start one, or pass --coordinator")]
    HomeNotServed,
    #[error("{url}: {cause}{hint}")]
    FirstCall { url: String, hint: &'static str, cause: ClientError },
    #[error("the coordinator stopped")]
    CoordinatorStopped,
    #[error("the command is stopping")]
    Closed,

    #[error("--detach needs a standing coordinator: start one with `tunefinch coordinator`")]
    CannotDetach,
    #[error("the coordinator is of another release; start it again with this one")]
    OtherProtocol,
    #[error("job {id} failed: {reason}")]
    JobFailed { id: JobId, reason: String },
    #[error("job {0} is stopped")]
    JobStopped(JobId),
    #[error(
        "the request cannot be met: style '{0}' gave no tunes that were new, original and as asked"
    )]
    NoTunes(Name),
    #[error("the tunes of job {0} have been removed")]
    TunesRemoved(JobId),

    #[error("the coordinator sent no entry")]
    NoEntry,
    #[error("the coordinator sent no network")]
    NoNetwork,
    #[error("{0} is a tune, not a sound")]
    NotASound(EntryId),
    #[error("{0} is a sound, not a tune")]
    NotATune(EntryId),
    #[error("{0} is a tune, which can be exported as abc, midi, wav or json")]
    NotATuneFormat(EntryId),
    #[error("this unconstrained sample is not valid ABC, so it cannot be played: {0}")]
    UnplayableSample(AbcError),
    #[error("archive '{0}' has no such favourites; mark some with `archive star`")]
    NoFavourites(Name),
    #[error("archive '{0}' has no such sounds; find some with `discover`")]
    NoSounds(Name),
    #[error("there is no style named '{0}'")]
    NoStyle(Name),
    #[error("no style was trained")]
    NoStyleTrained,

    #[error("{file} holds {networks} networks; add them with `archive import`, and give an id")]
    SeveralNetworks { file: String, networks: usize },
    #[error(
        "{0} has inputs of its own, and an archive plays only the standard ones; \
         remove `inputs` to import it"
    )]
    OwnInputs(PathBuf),
    #[error("the recording is silent")]
    SilentRecording,
    #[error("--chord-sound, --bass-sound and --tune are for ABC")]
    AbcOptionsForMidi,
    #[error("{0} has no notes to play, drums aside")]
    NoNotes(String),
    #[error("{0} already exists; pass --force to overwrite it, or name another folder with --out")]
    AlbumExists(PathBuf),
    #[error("a backup is read back before it is trusted, so name a plain file")]
    BackupToDevice,
    #[error("there is nothing to back up, so the backup that is there is kept")]
    EmptyBackup,
    #[error("{fault}. The rest, {}, is saved in {path}", listed(*held))]
    PartialBackup { fault: String, held: Inventory, path: PathBuf },
    #[error("salvage reads a home's own files, so run it beside them, without --coordinator")]
    SalvageOfCoordinator,
    #[error(transparent)]
    NotUpgraded(#[from] tunefinch_tune::style::NotUpgraded),
    #[error("{0} already exists, and salvage replaces no file; name a new one")]
    SalvageOverFile(PathBuf),
    #[error("nothing in this home can be read")]
    NothingToSalvage,
    #[error("cannot back up to {path}: {cause}")]
    BackingUp { path: PathBuf, cause: Box<Error> },
    #[error("cannot restore {path}: {cause}")]
    Restoring { path: PathBuf, cause: Box<Error> },
    #[error("{path}: {cause}")]
    InFile { path: PathBuf, cause: Box<Error> },

    #[error(transparent)]
    Abc(#[from] AbcError),
    #[error(transparent)]
    Audio(#[from] DecodeError),
    #[error(transparent)]
    Backup(#[from] BackupError),
    #[error(transparent)]
    Book(#[from] BookError),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Home(#[from] HomeError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Midi(#[from] NotMidi),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    NetworkJson(#[from] JsonError),
    #[error(transparent)]
    Node(#[from] NodeError),
    #[error(transparent)]
    NodeCrashed(#[from] JoinError),
    #[error(transparent)]
    Plot(#[from] PlotError),
    #[error(transparent)]
    Serve(#[from] ServeError),
    #[error(transparent)]
    Spec(#[from] SpecError),
    #[error(transparent)]
    Studio(#[from] StudioError),
    #[error(transparent)]
    StyleFile(#[from] StyleFileError),
    #[error(transparent)]
    Survey(#[from] SurveyError),
}

impl Error {
    pub(crate) fn in_file(path: &Path, cause: impl Into<Self>) -> Self {
        Self::InFile { path: path.to_owned(), cause: Box::new(cause.into()) }
    }
}

/// Why the sheets of a listening survey could not be scored.
#[derive(Debug, thiserror::Error)]
pub enum SurveyError {
    #[error("{sheet} has no row of the headings {headings}")]
    NoHeadings { sheet: PathBuf, headings: String },
    #[error("{sheet}, line {line}: there is no track '{track}'")]
    Track { sheet: PathBuf, line: u64, track: String },
    #[error("{sheet}, line {line}: a rating is from 1 to 5, not '{rating}'")]
    Rating { sheet: PathBuf, line: u64, rating: String },
    #[error("{sheet}, line {line}: a guess is human or computer, not '{guess}'")]
    Guess { sheet: PathBuf, line: u64, guess: String },
    #[error("no sheet in {0} has been filled in yet")]
    NoRatings(PathBuf),
}
