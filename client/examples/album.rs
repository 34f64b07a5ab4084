//! Makes an album in the folder `album`, with the usual home and no command line.

use std::path::Path;

use tunefinch_client::files::Writer;
use tunefinch_client::{Cluster, ClusterOptions, Error, Event, JobTracker, Observer, album};
use tunefinch_evolve::jobs::Album;

#[tokio::main]
async fn main() -> Result<(), Error> {
    let observer = Observer::new(|event| match event {
        Event::Submitted(job) => eprintln!("Job {}: {}", job.id, job.request.work.name()),
        Event::Notice(sentence) => eprintln!("{sentence}"),
        _ => {}
    });
    let options = ClusterOptions { observer, ..ClusterOptions::default() };
    let request = Album { tracks: 4, ..Album::default() };
    let folder = Path::new("album");
    let written = Cluster::with(&options, async |cluster| {
        album::make(&JobTracker::new(cluster), &request, folder, Writer::default()).await
    })
    .await?;
    println!("Wrote {} tracks. Open {}.", written.tracks, folder.join("index.html").display());
    Ok(())
}
