//! `tunefinch train`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use rayon::prelude::*;
use tunefinch_evolve::training::{BOOK_BREAK, Train};
use tunefinch_evolve::{Name, Work};
use tunefinch_proto::JobRequest;
use tunefinch_tune::measure::{Characteristics, Undefined};

use crate::books::{Book, expand};
use crate::cluster::Cluster;
use crate::delivery::{Destination, conclude};
use crate::files::Writer;
use crate::follow::Follower;
use crate::options::{Globals, JobOptions};
use crate::output::{counted, tell};

#[derive(Args)]
#[command(mut_arg("force", |force| force.help("Replace a style of that name")))]
pub struct TrainCommand {
    /// ABC files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What to call the style
    #[arg(long)]
    name: Name,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    writer: Writer,
}

impl TrainCommand {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let corpus = &read_corpus(&self.paths)?;
        Cluster::with(globals, async |cluster| {
            let corpus = cluster
                .call(|client| async move { client.put_blob(corpus.as_bytes()).await })
                .await?;
            let train = Train { name: self.name, corpus, replace: self.writer.is_forced() };
            let follower = Follower::new(cluster, String::new())?;
            let job = follower
                .submit(
                    JobRequest { seed: self.job.seed, ..JobRequest::new(Work::Train(train)) },
                    self.job.detach,
                )
                .await?;
            conclude(
                globals,
                &follower,
                &job,
                self.job.detach,
                &Destination { out: None, writer: self.writer },
            )
            .await
        })
        .await
    }
}

/// Only the client knows the files' names, so it is the one to say what will be left out.
fn read_corpus(paths: &[PathBuf]) -> Result<String> {
    let files = expand(paths)?;
    let mut books = Vec::new();
    for (path, book) in
        files.iter().zip(files.par_iter().map(|path| Book::read(path)).collect::<Vec<_>>())
    {
        match book.and_then(|book| book.report_faults().map(|()| book)) {
            Ok(book) => books.push(book),
            Err(error) if files.len() == 1 || !path.is_file() => return Err(error),
            Err(error) => tell(format_args!("warning: {error:#}; the file is skipped")),
        }
    }
    let (mut usable, mut left_out) = (0, BTreeMap::<String, Vec<String>>::new());
    for (book, entry) in
        books.iter().flat_map(|book| book.entries.iter().map(move |entry| (book, entry)))
    {
        let reason = match entry.tune.as_ref().map(Characteristics::of) {
            Ok(Err(Undefined::IrregularBar(_))) => {
                "a bar is too long or too short for the meter".to_owned()
            }
            Ok(Err(reason)) => reason.to_string(),
            read => {
                usable += usize::from(read.is_ok());
                continue;
            }
        };
        left_out.entry(reason).or_default().push(format!(
            "{}, line {}",
            book.path.display(),
            entry.line
        ));
    }
    let reasons = left_out.iter().map(|(reason, places)| {
        format!("{} where {reason} (first at {})", counted(places.len(), "tune"), places[0])
    });
    let reasons: Vec<_> = reasons.collect();
    ensure!(
        usable > 0,
        "no tune can be learned from: {}",
        if reasons.is_empty() { "none could be read".into() } else { reasons.join("; ") }
    );
    reasons.iter().for_each(|reason| tell(format_args!("Leaving out {reason}")));
    let texts: Vec<_> = books.iter().map(|book| book.text.replace(BOOK_BREAK, " ")).collect();
    Ok(texts.join(&BOOK_BREAK.to_string()))
}
