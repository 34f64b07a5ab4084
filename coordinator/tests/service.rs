//! What a gRPC client gets from a real coordinator, with no help from the command line.

use std::time::{Duration, SystemTime};

use tempfile::TempDir;
use tunefinch_coordinator::scheduler::Change;
use tunefinch_coordinator::{BUILT_IN_STYLES, Config, Coordinator, Home, RELEASE, Refusal, store};
use tunefinch_evolve::jobs::{Album, JobRequest, Train, Work};
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::{Checkpoint, ContentHash, Filter, JobState, Name, Opaque, Removal};
use tunefinch_proto::{Client, Trust, style_file};

const TUNE: &str = "X:1\nM:6/8\nL:1/8\nK:G\n|:GAB d2B|cde dBG|ABc e2c|BAF G3:|\n\n";

fn start(folder: &TempDir) -> (Coordinator, Client) {
    let config = Config { standing: true, ..Config::new(Home::new(folder.path().into())) };
    let coordinator = Coordinator::start(config).unwrap();
    let client = Client::new(coordinator.url(), coordinator.token(), Trust::default()).unwrap();
    (coordinator, client)
}

#[tokio::test]
async fn cancel_and_resume_reach_the_search_of_an_album() {
    let folder = TempDir::new().unwrap();
    let (_coordinator, client) = start(&folder);
    let album = Album::default();
    let sounds = client.submit(album.sounds()).await.unwrap();
    let tunes = client.submit(album.tunes(&sounds)).await.unwrap();
    assert_eq!(tunes.request.seed, sounds.request.seed);

    client.cancel(tunes.id).await.unwrap();
    assert_eq!(client.wait(sounds.id, Duration::ZERO).await.unwrap().state, JobState::Stopped);
    client.resume(tunes.id).await.unwrap();
    assert_eq!(client.jobs(0, true).await.unwrap().len(), 2);
}

#[tokio::test]
async fn book_of_thirty_tunes_fine_tunes_the_built_in_style_unless_told_not_to() {
    let folder = TempDir::new().unwrap();
    let (_coordinator, client) = start(&folder);
    let corpus = client.put_blob(TUNE.repeat(30).as_bytes()).await.unwrap();
    let usual = Train { replace: true, ..Train::new("mine".parse().unwrap(), corpus) };
    let submit = |train| client.submit(JobRequest::new(Work::Train(train)));

    let fine_tuned = Train { from: Some(Name::built_in_style()), ..usual.clone() };
    assert_eq!(submit(usual.clone()).await.unwrap().request.work, Work::Train(fine_tuned));
    let from_scratch = Train { from_scratch: true, ..usual.clone() };
    assert_eq!(submit(from_scratch.clone()).await.unwrap().request.work, Work::Train(from_scratch));
    let unsent = submit(Train { corpus: ContentHash::default(), ..usual }).await.unwrap_err();
    assert_eq!(unsent.to_string(), "the corpus has not been sent with Blobs.Put");
}

#[tokio::test]
async fn job_reports_its_release_and_dates() {
    let folder = TempDir::new().unwrap();
    let (_coordinator, client) = start(&folder);
    // Dates are kept in whole milliseconds.
    let before = SystemTime::now() - Duration::from_millis(1);
    let job = client.submit(Album::default().sounds()).await.unwrap();
    let job = client.cancel(job.id).await.unwrap();

    assert_eq!((job.provenance.release.as_str(), job.algorithm_version), (RELEASE, 1));
    let dates = [Some(before), job.provenance.started, job.provenance.ended];
    assert!(dates.map(Option::unwrap).is_sorted());
}

#[tokio::test]
async fn request_copied_from_a_job_starts_another_with_a_new_seed() {
    let folder = TempDir::new().unwrap();
    let (_coordinator, client) = start(&folder);
    let first = client.submit(Album::default().sounds()).await.unwrap();
    let seed = first.request.seed.map(|seed| seed + 1);
    let second = client.submit(JobRequest { seed, ..first.request }).await.unwrap();
    assert_eq!((second.id, second.request.seed), (first.id + 1, seed));
}

#[tokio::test]
async fn page_token_is_refused_after_a_removal_from_its_own_archive_alone() {
    let folder = TempDir::new().unwrap();
    let archives = ["own", "other"].map(|name| name.parse::<Name>().unwrap());
    let tune = ComposedTune::of_text(TUNE, &style_file::read(&BUILT_IN_STYLES[0].file()).unwrap());
    let add = |archive: &Name| Change::Tune {
        archive: archive.clone(),
        job: 1,
        tune: Box::new(tune.clone()),
    };
    store::open(folder.path()).unwrap().store.write(archives.iter().map(add).collect()).unwrap();
    let (_coordinator, client) = start(&folder);
    let [own, other] = archives;
    let filter = Filter::default();
    let token = client.page(Some(&own), &filter, String::new(), 1).await.unwrap().later;

    client.remove(&Removal::Archive(other), true).await.unwrap();
    client.page(Some(&own), &filter, token.clone(), 1).await.unwrap();
    client.remove(&Removal::Archive(own.clone()), true).await.unwrap();
    let refusal = client.page(Some(&own), &filter, token, 1).await.unwrap_err();
    assert_eq!(refusal.to_string(), Refusal::StaleListing.to_string());
}

#[tokio::test]
async fn verify_finds_a_checkpoint_that_its_algorithm_could_not_read() {
    let folder = TempDir::new().unwrap();
    let (coordinator, client) = start(&folder);
    let job = client.submit(Album::default().sounds()).await.unwrap().id;
    assert!(client.verify(None).await.unwrap().faults.is_empty());
    drop(client);
    coordinator.shut_down().await.unwrap();

    let checkpoint = Checkpoint { island: Opaque::of(&"rot"), ..Checkpoint::default() }.into();
    let rot = Change::Checkpoint { job, island: 2, checkpoint };
    store::open(folder.path()).unwrap().store.write(vec![rot]).unwrap();
    let (_coordinator, client) = start(&folder);
    let faults = client.verify(None).await.unwrap().faults;
    assert_eq!(faults, ["job 1: the checkpoint of island 2 is malformed"]);
}

#[test]
fn built_in_styles_have_their_hashes_and_share_weights_within_8_mb() {
    assert!(include_bytes!("../styles/built-in.styles").len() <= 8_000_000);
    let names: Vec<_> = BUILT_IN_STYLES.iter().map(|style| style.name.as_str()).collect();
    assert_eq!(names, [Name::built_in_style().as_str(), "oneill", "ryan", "aird"]);
    for (book, style) in (0..).zip(BUILT_IN_STYLES.iter()) {
        let file = style.file();
        assert_eq!(ContentHash::of(&file), style.hash);
        assert!(style_file::upgrade(&file).unwrap() == file);
        assert_eq!(style_file::read(&file).unwrap().note_models.unwrap().book, book);
    }
}

#[test]
fn token_file_may_have_been_saved_on_windows() {
    let folder = TempDir::new().unwrap();
    let text = "\u{feff}0123456789abcdef\r\n";
    let utf_16 = |bytes_of: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes_of).collect();
    for bytes in [text.as_bytes().to_vec(), utf_16(u16::to_le_bytes), utf_16(u16::to_be_bytes)] {
        let path = folder.path().join("token");
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(Home::read_token(&path).unwrap().header(), b"Bearer 0123456789abcdef");
    }
}
