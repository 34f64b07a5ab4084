//! Makes an album through the libraries alone.

use std::fs;
use std::sync::{Arc, Mutex};

use tunefinch_client::files::Writer;
use tunefinch_client::{Cluster, ClusterOptions, Error, Event, JobTracker, Observer, album};
use tunefinch_evolve::jobs::{Album, Init};
use tunefinch_tune::abc;

#[tokio::test(flavor = "multi_thread")]
async fn a_program_makes_an_album_and_hears_of_its_progress() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("album");
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    let observer = Observer::new(move |event| match event {
        Event::Submitted(job) => log.lock().unwrap().push(job.request.work.name()),
        Event::TrackMixed => log.lock().unwrap().push("track"),
        _ => {}
    });
    let home = Some(scratch.path().join("home"));
    let options = ClusterOptions { home, observer, ..ClusterOptions::default() };
    let request = Album {
        tracks: 2,
        evaluations: 4000,
        init: Some(Init::Random),
        seed: Some(1),
        ..Album::default()
    };
    let make = async |cluster: &Cluster| {
        album::make(&JobTracker::new(cluster), &request, &folder, Writer::default()).await
    };

    let written = Cluster::with(&options, make).await.unwrap();

    assert_eq!(written.tracks, 2);
    assert_eq!(abc::read_book(&fs::read_to_string(folder.join("tunes.abc")).unwrap()).len(), 2);
    let page = fs::read_to_string(folder.join("index.html")).unwrap();
    let links = page.split('"').filter(|text| text.ends_with(".wav") || text.ends_with(".mid"));
    let mut tracks_heard = 0;
    for link in links {
        assert!(folder.join(link).is_file(), "{link}");
        if link.starts_with("tracks/") {
            let mut wav = hound::WavReader::open(folder.join(link)).unwrap();
            assert!(wav.spec().channels == 2 && wav.duration() > 25 * 44_100, "{link}");
            assert!(wav.samples::<i16>().any(|sample| sample.unwrap() > 3000), "{link}");
            tracks_heard += 1;
        }
    }
    // The page links each track twice: to play, and to download.
    assert_eq!(tracks_heard, 4);

    let again = Cluster::with(&options, make).await;
    assert!(matches!(again, Err(Error::AlbumExists(_))), "{again:?}");
    assert_eq!(*heard.lock().unwrap(), ["discover", "compose", "track", "track"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_album_that_would_be_refused_starts_no_search() {
    let scratch = tempfile::tempdir().unwrap();
    let options = ClusterOptions { home: Some(scratch.path().into()), ..ClusterOptions::default() };
    let submit = async |cluster: &Cluster| {
        for tracks in [0, Album::MAX_TRACKS + 1] {
            let request = Album { tracks, ..Album::default() };
            let refusal = album::submit(&JobTracker::new(cluster), &request).await.unwrap_err();
            assert_eq!(refusal.to_string(), format!("tracks must be from 1 to 99, not {tracks}"));
        }
        cluster.call(|client| async move { client.jobs(0, false).await }).await
    };
    assert_eq!(Cluster::with(&options, submit).await.unwrap(), []);
}
