//! Turns the page's forms into jobs.

use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;

use axum::Json;
use axum::extract::State;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use tunefinch_client::books::Book;
use tunefinch_client::corpus::Corpus;
use tunefinch_client::entries::network_of;
use tunefinch_evolve::ainet::Steering;
use tunefinch_evolve::jobs::{
    Compose, Discover, FitnessKind, JobRequest, Sample, Train, Wishes, Work,
};
use tunefinch_evolve::novelty::{FeatureSet, Method, Metric};
use tunefinch_evolve::{Content, Entry, Filter, JobId, Name};
use tunefinch_proto::Client;
use tunefinch_tune::abc::parse_key;

use crate::backend::{Backend, compute, in_time};
use crate::failure::Reply;

/// The most books or favourites in a form. Even an empty one takes room once it is read.
const MAX_LISTED: usize = 200_000;

/// A form is read twice, first for its kind. An enum with a tag would be read through a tree, which
/// takes many times the room of the request.
#[derive(Deserialize)]
struct Tag {
    kind: FormKind,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum FormKind {
    Discover,
    Compose,
    Sample,
    Train,
}

/// Names are text here, so that a bad one is refused in the words that the CLI would use.
pub enum JobForm {
    Discover(DiscoverForm),
    Compose(TuneForm),
    Sample(TuneForm),
    Train(TrainForm),
}

impl<'de> Deserialize<'de> for JobForm {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(from)?;
        let read = || match Tag::deserialize(text)?.kind {
            FormKind::Discover => DiscoverForm::deserialize(text).map(Self::Discover),
            FormKind::Compose => TuneForm::deserialize(text).map(Self::Compose),
            FormKind::Sample => TuneForm::deserialize(text).map(Self::Sample),
            FormKind::Train => TrainForm::deserialize(text).map(Self::Train),
        };
        read().map_err(de::Error::custom)
    }
}

fn bounded_list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    from.deserialize_seq(BoundedList(PhantomData))
}

struct BoundedList<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for BoundedList<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<T>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            if items.len() == MAX_LISTED {
                return Err(de::Error::custom(format!("a list is over the limit of {MAX_LISTED}")));
            }
            items.push(item);
        }
        Ok(items)
    }
}

#[derive(Deserialize)]
pub struct DiscoverForm {
    archive: String,
    evaluations: u64,
    /// The ids of favourites to search around.
    #[serde(deserialize_with = "bounded_list")]
    like: Vec<String>,
}

#[derive(Deserialize)]
pub struct TuneForm {
    archive: String,
    style: String,
    count: u64,
    dance: Option<String>,
    key: Option<String>,
}

#[derive(Deserialize)]
pub struct TrainForm {
    name: String,
    replace: bool,
    #[serde(deserialize_with = "bounded_list")]
    books: Vec<UploadedBook>,
}

#[derive(Deserialize)]
struct UploadedBook {
    name: PathBuf,
    text: String,
}

#[derive(Serialize)]
pub struct SubmittedJson {
    job: JobId,
    /// Whatever the user should be told of it.
    notes: Vec<String>,
}

pub async fn submit(
    State(backend): State<Backend>,
    Json(form): Json<JobForm>,
) -> Reply<Json<SubmittedJson>> {
    let mut notes = Vec::new();
    let request = match form {
        JobForm::Discover(form) => form.request(&backend).await?,
        JobForm::Compose(form) => form.compose_request()?,
        JobForm::Sample(form) => form.sample_request()?,
        JobForm::Train(form) => form.request(&backend, &mut notes).await?,
    };
    let job = in_time(backend.cluster.submit(request)).await?;
    backend.started.add(job.id).await;
    Ok(Json(SubmittedJson { job: job.id, notes }))
}

fn in_archive(archive: Name, work: Work) -> JobRequest {
    JobRequest { archive: Some(archive), ..JobRequest::new(work) }
}

impl DiscoverForm {
    async fn request(self, backend: &Backend) -> Reply<JobRequest> {
        let mut favourites = Vec::new();
        for entry in in_time(backend.cluster.get(None, &self.like)).await? {
            favourites.push(network_of(&entry)?.clone());
        }
        let steering =
            if favourites.is_empty() { Steering::Free } else { Steering::Like(favourites) };
        let archive = self.archive.parse()?;
        let usual = Discover::new(method_of(backend, &archive).await?).steered(steering);
        let discover = Discover { evaluations: Some(self.evaluations), ..usual };
        Ok(in_archive(archive, Work::Discover(discover)))
    }
}

/// The method that found an archive's sounds, or the default if it has none.
async fn method_of(backend: &Backend, archive: &Name) -> Reply<Method> {
    let first_sound = |client: Client| async move {
        let archives = client.status().await?.archives;
        let has_sounds = archives.iter().any(|size| size.name == *archive && size.sounds > 0);
        let limit = if has_sounds { 1 } else { 0 };
        Ok(client.list(archive, &Filter::default(), limit).await?.pop())
    };
    let Some(Entry { content: Content::Sound(profile, _), .. }) = backend.call(first_sound).await?
    else {
        return Ok(Method::Improved);
    };
    Ok(match profile.kind() {
        FeatureSet::Paper => Method::Paper(Metric::ALL.to_vec()),
        FeatureSet::Improved(extra) => Method::chosen(Vec::new(), extra)?,
    })
}

impl TuneForm {
    fn compose_request(self) -> Reply<JobRequest> {
        let usual = Compose::new(self.style.parse()?, FitnessKind::Style);
        let compose = Compose { count: self.count, wishes: self.wishes()?, ..usual };
        Ok(in_archive(self.archive.parse()?, Work::Compose(compose)))
    }

    fn sample_request(self) -> Reply<JobRequest> {
        let usual = Sample::new(self.style.parse()?);
        let sample = Sample { count: self.count, wishes: self.wishes()?, ..usual };
        Ok(in_archive(self.archive.parse()?, Work::Sample(sample)))
    }

    fn wishes(&self) -> Reply<Wishes> {
        let dance = self.dance.as_deref().map(str::parse).transpose()?;
        let key = self.key.as_deref().map(parse_key).transpose()?;
        Ok(Wishes { dance, key, meter: None })
    }
}

impl TrainForm {
    async fn request(self, backend: &Backend, notes: &mut Vec<String>) -> Reply<JobRequest> {
        let name = self.name.parse()?;
        let (corpus, left_out) = compute(move || read_corpus(self.books)).await?;
        notes.extend(left_out);
        let hash = in_time(corpus.upload(&backend.cluster)).await?;
        let train = Train { replace: self.replace, ..Train::new(name, hash) };
        Ok(JobRequest::new(Work::Train(train)))
    }
}

/// The corpus, and what was left out of it.
fn read_corpus(uploads: Vec<UploadedBook>) -> Reply<(Corpus, Vec<String>)> {
    let mut books = Vec::new();
    for upload in uploads {
        books.push(Book::of(&upload.name, upload.text)?);
    }
    let mut notes = Vec::new();
    let corpus = Corpus::of(books, |note| notes.push(note))?;
    Ok((corpus, notes))
}
