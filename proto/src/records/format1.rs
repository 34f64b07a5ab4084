//! The frozen reader of format 1, which turns what release 0.1 stored into records of format 2.
//!
//! Format 1 was that release's own structs: MessagePack with named fields in the store and in
//! styles, and JSON in backups. They are copied here, with the few rules that a stopped job needs
//! in order to go on. Nothing here may come from `core`, which is free to change.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::de::{self, DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};
use serde_bytes::{ByteArray, ByteBuf};

use crate::{Invalid, records};

/// The only release that wrote format 1.
const RELEASE: &str = "0.1.0";
/// The version of each algorithm whose checkpoints this file writes.
const ALGORITHM_VERSION: u32 = 1;

/// The hash that each upgraded blob has now, by the hash that it had. Both are in hexadecimal.
pub type NewHashes = BTreeMap<String, String>;

/// A job in the store.
pub fn job(bytes: &[u8], hashes: &NewHashes) -> Result<records::Job, Invalid> {
    Ok(read::<Job>(bytes)?.upgraded(hashes))
}

/// Every job that lies whole anywhere in `bytes`, as in a part of the store's file.
pub fn jobs_within(bytes: &[u8]) -> impl Iterator<Item = records::Job> {
    // A job is a map of nine fields, of which the first is its id.
    let starts = memchr::memmem::find_iter(bytes, b"\x89\xa2id");
    starts.filter_map(|start| job(&bytes[start..], &NewHashes::new()).ok())
}

/// An island's checkpoint in the store.
pub fn checkpoint(bytes: &[u8]) -> Result<records::Checkpoint, Invalid> {
    read::<Checkpoint>(bytes)?.upgraded()
}

/// A pack of sounds' profiles in the store.
pub fn profiles(bytes: &[u8]) -> Result<records::ProfilePack, Invalid> {
    let ProfilePack { job, profiles } = read(bytes)?;
    Ok(records::ProfilePack { job, profiles: convert_all(profiles) })
}

/// A pack of networks in the store.
pub fn networks(bytes: &[u8]) -> Result<records::NetworkPack, Invalid> {
    Ok(records::NetworkPack { networks: convert_all(read::<Vec<Network>>(bytes)?) })
}

/// A tune in the store.
pub fn tune(bytes: &[u8]) -> Result<records::TuneEntry, Invalid> {
    let (job, tune) = read::<(u64, Tune)>(bytes)?;
    Ok(records::TuneEntry { job, tune: tune.into() })
}

/// A star in the store.
pub fn star(bytes: &[u8]) -> Result<records::Star, Invalid> {
    Ok(records::Star { id: read(bytes)? })
}

/// What a style's name stood for in the store.
pub fn style_name(bytes: &[u8], hashes: &NewHashes) -> Result<records::StyleName, Invalid> {
    Ok(records::StyleName { blob: read::<Hash>(bytes)?.upgraded(hashes) })
}

/// A style's file.
pub fn style(bytes: &[u8]) -> Result<records::Style, Invalid> {
    Ok(read::<Style>(bytes)?.into())
}

/// Any line of a backup but the first. A style's file is left as it is, to match its hash.
pub fn backup_line(text: &[u8]) -> Result<records::BackupLine, Invalid> {
    use records::BackupLine as New;
    Ok(match serde_json::from_slice(text)? {
        Line::TunefinchBackup { format } => New::TunefinchBackup { format },
        Line::Job(job) => New::Job(Box::new(job.upgraded(&NewHashes::new()))),
        Line::Style { name, hash, file } => New::Style { name, hash, file: BASE64.decode(file)? },
        Line::Sound { archive, job, starred, profile, network } => {
            New::Sound { archive, job, starred, profile: profile.into(), network: network.into() }
        }
        Line::Tune { archive, job, starred, tune } => {
            New::Tune { archive, job, starred, tune: tune.into() }
        }
        Line::End { sounds, tunes, styles, jobs } => {
            New::End(records::Counts { sounds, tunes, styles, jobs })
        }
    })
}

fn read<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Invalid> {
    Ok(rmp_serde::from_slice(bytes)?)
}

/// Version 1 of each algorithm reads the same structs as format 1 did, without their names.
fn by_position(value: &impl Serialize) -> Result<Vec<u8>, Invalid> {
    Ok(postcard::to_stdvec(value)?)
}

fn convert_all<Old, New: From<Old>>(items: Vec<Old>) -> Vec<New> {
    items.into_iter().map(New::from).collect()
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    TunefinchBackup { format: u32 },
    Job(Box<Job>),
    Style { name: String, hash: String, file: String },
    Sound { archive: String, job: u64, starred: bool, profile: Profile, network: Network },
    Tune { archive: String, job: u64, starred: bool, tune: Tune },
    End { sounds: u64, tunes: u64, styles: u64, jobs: u64 },
}

// Hashes and ids were hexadecimal in JSON, and binary in MessagePack.

#[derive(Serialize)]
struct Hash(ByteArray<32>);

impl<'de> Deserialize<'de> for Hash {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if !from.is_human_readable() {
            return ByteArray::deserialize(from).map(Self);
        }
        let bytes = hex::FromHex::from_hex(String::deserialize(from)?);
        bytes.map(ByteArray::new).map(Self).map_err(de::Error::custom)
    }
}

impl Hash {
    fn text(&self) -> String {
        hex::encode(*self.0)
    }

    fn upgraded(&self, hashes: &NewHashes) -> String {
        let old = self.text();
        hashes.get(&old).cloned().unwrap_or(old)
    }
}

struct Id(u64);

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if !from.is_human_readable() {
            return u64::deserialize(from).map(Self);
        }
        u64::from_str_radix(&String::deserialize(from)?, 16).map(Self).map_err(de::Error::custom)
    }
}

// Sounds.

#[derive(Deserialize)]
struct ProfilePack {
    job: u64,
    profiles: Vec<Profile>,
}

#[derive(Deserialize)]
struct Profile {
    id: Id,
    parent: Option<Id>,
    descriptors: Descriptors,
    pitch_hz: Option<f32>,
    paper: Option<PaperFeatures>,
    character: Option<Character>,
}

#[derive(Serialize, Deserialize)]
struct Descriptors {
    peak_hz: f32,
    brightness_hz: f32,
    noisiness: f32,
    timbre: [f32; 12],
    rms: f32,
}

#[derive(Serialize, Deserialize)]
struct PaperFeatures {
    mfcc: [f32; 12],
    dominant_hz: f32,
    centroid_hz: f32,
    power_centroid_hz: f32,
}

#[derive(Serialize, Deserialize)]
struct Character {
    motion: Option<Motion>,
    responses: Option<[[f32; 3]; 3]>,
}

#[derive(Serialize, Deserialize)]
struct Motion {
    envelope_db: f32,
    depth_db: f32,
    rate_hz: f32,
    flux_db: f32,
}

#[derive(Serialize, Deserialize)]
struct Network {
    shape: Shape,
    genes: Vec<f32>,
    dt: f32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Shape(u32, u32, Transfer);

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Transfer {
    Tanh,
    TanhSine,
}

impl From<Profile> for records::Profile {
    fn from(profile: Profile) -> Self {
        Self {
            id: profile.id.0,
            parent: profile.parent.map(|parent| parent.0),
            descriptors: profile.descriptors.into(),
            pitch_hz: profile.pitch_hz,
            paper: profile.paper.map(|paper| Box::new(paper.into())),
            character: profile.character.map(|character| Box::new(character.into())),
        }
    }
}

impl From<Descriptors> for records::Descriptors {
    fn from(Descriptors { peak_hz, brightness_hz, noisiness, timbre, rms }: Descriptors) -> Self {
        Self { peak_hz, brightness_hz, noisiness, timbre: timbre.into(), rms }
    }
}

impl From<PaperFeatures> for records::PaperFeatures {
    fn from(paper: PaperFeatures) -> Self {
        let PaperFeatures { mfcc, dominant_hz, centroid_hz, power_centroid_hz } = paper;
        Self { mfcc: mfcc.into(), dominant_hz, centroid_hz, power_centroid_hz }
    }
}

impl From<Character> for records::Character {
    fn from(Character { motion, responses }: Character) -> Self {
        let motion = motion.map(|Motion { envelope_db, depth_db, rate_hz, flux_db }| {
            records::Motion { envelope_db, depth_db, rate_hz, flux_db }
        });
        Self { motion, responses: responses.map(Into::into) }
    }
}

impl From<Network> for records::Network {
    fn from(Network { shape, genes, dt }: Network) -> Self {
        Self { shape: shape.into(), genes, dt }
    }
}

impl From<Shape> for records::Shape {
    fn from(Shape(inputs, hidden, transfer): Shape) -> Self {
        let transfer = match transfer {
            Transfer::Tanh => "Tanh",
            Transfer::TanhSine => "TanhSine",
        };
        Self(inputs, hidden, transfer.into())
    }
}

impl Shape {
    fn gene_count(self) -> u64 {
        let Self(inputs, hidden, transfer) = self;
        let traits = match transfer {
            Transfer::Tanh => 3,
            Transfer::TanhSine => 5,
        };
        let neurons = u64::from(inputs) + u64::from(hidden);
        neurons.saturating_mul(u64::from(hidden) + traits).saturating_add(inputs.into())
    }
}

// Tunes.

#[derive(Deserialize)]
struct Tune {
    id: Id,
    title: String,
    key: Option<Key>,
    meter: Option<Meter>,
    bars: u32,
    characteristics: Option<Vec<f64>>,
    copied_run: u32,
    sketch: Vec<u32>,
    abc: String,
}

#[derive(Serialize, Deserialize)]
struct Key {
    tonic: i32,
    mode: String,
}

#[derive(Serialize, Deserialize)]
struct Meter(u32, u32);

impl From<Tune> for records::Tune {
    fn from(tune: Tune) -> Self {
        Self {
            fitness: None,
            id: tune.id.0,
            title: tune.title,
            key: tune.key.map(Into::into),
            meter: tune.meter.map(Into::into),
            bars: tune.bars,
            characteristics: tune.characteristics.map(records::Characteristics),
            copied_run: tune.copied_run,
            sketch: tune.sketch,
            abc: tune.abc,
        }
    }
}

impl From<Key> for records::Key {
    fn from(Key { tonic, mode }: Key) -> Self {
        Self { tonic, mode }
    }
}

impl From<Meter> for records::Meter {
    fn from(Meter(count, unit): Meter) -> Self {
        Self(count, unit)
    }
}

// Jobs.

#[derive(Deserialize)]
struct Job {
    id: u64,
    spec: Spec,
    status: Status,
    progress: Progress,
    held_before: Option<u32>,
    view: Vec<Run>,
    idempotency_key: u64,
    album_sounds: Option<u64>,
    trainee: Option<Trainee>,
}

#[derive(Deserialize)]
struct Spec {
    seed: u64,
    archive: String,
    islands: u64,
    task_size: u64,
    work: Work,
}

#[derive(Deserialize)]
enum Status {
    Open,
    Stopped,
    Failed(String),
    Done,
    CutOff,
}

#[derive(Deserialize)]
struct Progress {
    cursor: u64,
    evaluations: u64,
    found: u64,
    barren: u64,
    repeats: u32,
    digest: Hash,
    sampled: Option<Sampled>,
}

#[derive(Deserialize)]
struct Sampled {
    backend: String,
    characters: u64,
}

#[derive(Serialize, Deserialize)]
struct Trainee {
    epochs: Vec<Epoch>,
    blob: Hash,
    tunes_used: u64,
    bf16: bool,
}

#[derive(Serialize, Deserialize)]
struct Epoch {
    training_loss: f64,
    validation_loss: Option<f64>,
    characters: u64,
    seconds: f64,
}

#[derive(Deserialize)]
struct Run {
    start: u32,
    end: u32,
}

impl Job {
    fn upgraded(self, hashes: &NewHashes) -> records::Job {
        let (status, failure) = match self.status {
            Status::Open => ("Open", None),
            Status::Stopped => ("Stopped", None),
            Status::Failed(reason) => ("Failed", Some(reason)),
            Status::Done => ("Done", None),
            Status::CutOff => ("CutOff", None),
        };
        let Progress { cursor, evaluations, found, barren, repeats, digest, sampled } =
            self.progress;
        let progress = records::Progress {
            leader: None,
            cursor,
            evaluations,
            found,
            since_last_find: barren,
            repeats,
            digest: digest.text(),
            sampled: sampled
                .map(|Sampled { backend, characters }| records::Sampled { backend, characters }),
            training: self.trainee.map(|trainee| trainee.upgraded(hashes)),
        };
        records::Job {
            id: self.id,
            spec: self.spec.upgraded(hashes),
            status: status.into(),
            failure,
            progress,
            held_before: self.held_before,
            view: convert_all(self.view),
            idempotency_key: self.idempotency_key,
            // Any number was accepted there, and a later job's would now join the two.
            joins: self.album_sounds.filter(|&sounds| sounds < self.id),
            release: RELEASE.into(),
            ..records::Job::default()
        }
    }
}

impl Spec {
    fn upgraded(self, hashes: &NewHashes) -> records::Spec {
        let Self { seed, archive, islands, task_size, work } = self;
        let (kind, plan, style) = match &work {
            Work::Discover(discover) => ("discover", discover.plan(islands), None),
            Work::Compose(compose) => {
                ("compose", compose.plan(islands, task_size), Some(&compose.style))
            }
            Work::Sample(sample) => ("sample", sample.plan(task_size), Some(&sample.style)),
            // The style being fine-tuned, if there was one, also lent its chords.
            Work::Train(train) => ("train", train.plan(), Some(&train.chords_from)),
        };
        let styles = style.map(|style| (style.name.clone(), style.hash.upgraded(hashes)));
        let work = match work {
            Work::Discover(discover) => records::Work::Discover(discover.into()),
            Work::Compose(compose) => records::Work::Compose(compose.into()),
            Work::Sample(sample) => records::Work::Sample(sample.into()),
            Work::Train(train) => records::Work::Train(train.into()),
        };
        records::Spec {
            seed,
            archive,
            islands,
            task_size,
            work: work.into_bytes(),
            kind: kind.into(),
            algorithm_version: ALGORITHM_VERSION,
            plan,
            styles: styles.into_iter().collect(),
        }
    }
}

impl Trainee {
    fn upgraded(self, hashes: &NewHashes) -> records::Training {
        let epoch = |Epoch { training_loss, validation_loss, characters, seconds }| {
            records::Epoch { training_loss, validation_loss, characters, seconds }
        };
        records::Training {
            epochs: self.epochs.into_iter().map(epoch).collect(),
            blob: self.blob.upgraded(hashes),
            tunes_used: self.tunes_used,
            bf16: self.bf16,
        }
    }
}

impl From<Run> for records::Run {
    fn from(Run { start, end }: Run) -> Self {
        Self { start, end }
    }
}

// Each kind's options, and the plan that the release worked out from them as it went.

#[derive(Deserialize)]
enum Work {
    Discover(Discover),
    Compose(Compose),
    Sample(Sample),
    Train(Train),
}

#[derive(Deserialize)]
struct StyleRef {
    name: String,
    hash: Hash,
}

#[derive(Deserialize)]
struct Discover {
    method: Method,
    shape: Shape,
    evaluations: Option<u64>,
    count: u64,
    steering: Steering,
    random: bool,
}

#[derive(Deserialize)]
enum Method {
    Improved,
    Lively { temporal: bool, probe: bool },
    Paper(Vec<String>),
}

#[derive(Deserialize)]
enum Steering {
    Free,
    Like(Vec<Network>),
    Match(Descriptors),
    Import(Vec<Network>),
}

impl Discover {
    fn plan(&self, islands: u64) -> records::Plan {
        let is_paper = matches!(self.method, Method::Paper(_));
        let mut budget =
            self.evaluations.unwrap_or(if is_paper { 10_000_000_000 } else { 100_000 });
        let mut most_genes = self.shape.gene_count().max(100);
        if let Steering::Like(favourites) = &self.steering {
            for favourite in favourites {
                most_genes = most_genes.max(favourite.shape.gene_count());
            }
        }
        let mut most_per_task = (400_000 / most_genes).min(32_768 / islands.max(1));
        if let Steering::Import(networks) = &self.steering {
            budget = networks.len() as u64;
            most_per_task = budget;
        }
        let sounds = records::SoundsMade {
            method: (&self.method).into(),
            admits_twins: matches!(self.steering, Steering::Match(_) | Steering::Import(_)),
            most_per_task,
        };
        records::Plan {
            budget: Some(budget),
            wanted: is_paper.then_some(self.count),
            patience: is_paper.then_some(30_000),
            roles: vec!["Worker".into()],
            product: Some(records::Product::Sounds(sounds)),
            ..records::Plan::default()
        }
    }
}

impl From<&Method> for records::Method {
    fn from(method: &Method) -> Self {
        match method {
            Method::Improved => Self::default(),
            &Method::Lively { temporal, probe } => Self { temporal, probe, ..Self::default() },
            Method::Paper(metrics) => Self { paper_metrics: metrics.clone(), ..Self::default() },
        }
    }
}

impl From<Discover> for records::Discover {
    fn from(discover: Discover) -> Self {
        let mut record = Self {
            method: (&discover.method).into(),
            shape: discover.shape.into(),
            evaluations: discover.evaluations,
            count: discover.count,
            random: discover.random,
            ..Self::default()
        };
        match discover.steering {
            Steering::Free => {}
            Steering::Like(networks) => record.favourites = convert_all(networks),
            Steering::Match(target) => record.target = Some(target.into()),
            Steering::Import(networks) => record.imports = convert_all(networks),
        }
        record
    }
}

#[derive(Deserialize)]
struct Wishes {
    dance: Option<String>,
    key: Option<Key>,
    meter: Option<Meter>,
}

impl From<Wishes> for records::Wishes {
    fn from(Wishes { dance, key, meter }: Wishes) -> Self {
        Self { dance, key: key.map(Into::into), meter: meter.map(Into::into) }
    }
}

#[derive(Deserialize)]
struct Compose {
    count: u64,
    style: StyleRef,
    fitness: String,
    init: String,
    wishes: Wishes,
    controls: Controls,
    most_copied: u32,
    migration: bool,
}

#[derive(Deserialize)]
struct Controls {
    form: Option<Vec<u8>>,
    range: Option<(u8, u8)>,
    chords: Option<Vec<Vec<u8>>>,
    targets: Vec<(String, Bounds)>,
    source: Option<Source>,
}

#[derive(Deserialize)]
struct Bounds {
    start: f64,
    end: f64,
}

#[derive(Deserialize)]
struct Source {
    abc: String,
    keep: String,
}

fn tunes_made(admits_twins: bool) -> Option<records::Product> {
    Some(records::Product::Tunes(records::TunesMade { admits_twins, most_per_task: 256 }))
}

impl Compose {
    fn plan(&self, islands: u64, task_size: u64) -> records::Plan {
        let attempt = match self.fitness.as_str() {
            "Thesis" => 100_000,
            _ if self.controls.targets.is_empty() => 1_000,
            _ => 10_000,
        };
        let is_variation = self.controls.source.as_ref().is_some_and(|own| own.keep.is_empty());
        let mut roles = vec!["Worker".into()];
        if self.init == "Lstm" && !is_variation {
            roles.insert(0, "Sampler".into());
        }
        records::Plan {
            wanted: Some(self.count),
            patience: Some(islands.saturating_mul(task_size).saturating_mul(4).max(80 * attempt)),
            may_underspend: true,
            roles,
            product: tunes_made(false),
            ..records::Plan::default()
        }
    }
}

impl From<Compose> for records::Compose {
    fn from(compose: Compose) -> Self {
        let Controls { form, range, chords, targets, source } = compose.controls;
        let letter = |part: u8| char::from(b'A'.saturating_add(part));
        let target = |(characteristic, Bounds { start, end })| records::Target {
            characteristic,
            low: start,
            high: end,
        };
        let (source, keep) = source.map(|source| (source.abc, source.keep)).unzip();
        Self {
            effort: None,
            population: None,
            count: compose.count,
            style: compose.style.name,
            fitness: compose.fitness,
            init: compose.init,
            wishes: compose.wishes.into(),
            form: form.map(|parts| parts.into_iter().map(letter).collect()),
            range: range.map(|(low, high)| format!("{low}..{high}")),
            chords: chords.map(progression_text),
            targets: targets.into_iter().map(target).collect(),
            source,
            keep: keep.unwrap_or_default(),
            most_copied: compose.most_copied,
            migration: compose.migration,
        }
    }
}

fn progression_text(bars: Vec<Vec<u8>>) -> String {
    const ROOTS: [&str; 12] = ["C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B"];
    const QUALITIES: [&str; 4] = ["", "m", "7", "dim"];
    let mut text = String::new();
    for bar in bars {
        for chord in bar.into_iter().map(usize::from) {
            text.extend([ROOTS[chord % 12], QUALITIES[chord / 12 % 4], " "]);
        }
        text.push('|');
    }
    text
}

#[derive(Deserialize)]
struct Sample {
    count: u64,
    style: StyleRef,
    temperature: f32,
    constrained: bool,
    wishes: Wishes,
    bars: Option<u32>,
    prime: Option<String>,
    most_copied: u32,
}

impl Sample {
    fn plan(&self, task_size: u64) -> records::Plan {
        records::Plan {
            wanted: Some(self.count),
            patience: Some(task_size.max(4).saturating_mul(2)),
            roles: vec!["Sampler".into()],
            product: tunes_made(true),
            ..records::Plan::default()
        }
    }
}

impl From<Sample> for records::Sample {
    fn from(sample: Sample) -> Self {
        Self {
            count: sample.count,
            style: sample.style.name,
            temperature: sample.temperature,
            constrained: sample.constrained,
            wishes: sample.wishes.into(),
            bars: sample.bars,
            prime: sample.prime,
            most_copied: sample.most_copied,
        }
    }
}

#[derive(Deserialize)]
struct Train {
    name: String,
    corpus: Hash,
    replace: bool,
    from: Option<StyleRef>,
    chords_from: StyleRef,
    choices: Choices,
}

#[derive(Deserialize)]
struct Choices {
    recipe: String,
    variant: Option<String>,
    cell: Option<String>,
    layers: Option<u32>,
    cells: Option<u32>,
    optimiser: Option<String>,
    epochs: Option<u32>,
    learning_rate: Option<f32>,
    schedule: Option<String>,
    dropout: Option<f32>,
    weight_decay: Option<f32>,
    transposition: Option<f32>,
    exact: bool,
}

impl Train {
    fn plan(&self) -> records::Plan {
        let usual_epochs = match (&self.from, self.choices.recipe.as_str()) {
            (Some(_), _) => 15,
            (None, "Thesis") => 20,
            (None, _) => 40,
        };
        let style = records::StyleMade { name: self.name.clone(), replace: self.replace };
        records::Plan {
            budget: Some(self.choices.epochs.unwrap_or(usual_epochs).into()),
            roles: vec!["Trainer".into()],
            blobs: vec![self.corpus.text()],
            product: Some(records::Product::Style(style)),
            ..records::Plan::default()
        }
    }
}

impl From<Train> for records::Train {
    fn from(Train { name, corpus, replace, from, choices, .. }: Train) -> Self {
        Self {
            name,
            corpus: corpus.text(),
            replace,
            from: from.map(|style| style.name),
            recipe: choices.recipe,
            variant: choices.variant,
            cell: choices.cell,
            layers: choices.layers,
            cells: choices.cells,
            optimiser: choices.optimiser,
            epochs: choices.epochs,
            learning_rate: choices.learning_rate,
            schedule: choices.schedule,
            dropout: choices.dropout,
            weight_decay: choices.weight_decay,
            transposition: choices.transposition,
            exact: choices.exact,
        }
    }
}

// Checkpoints. The order and the types of these fields and variants are the format.

#[derive(Deserialize)]
struct Checkpoint {
    island: Island,
    migrants: Migrants,
    view: Vec<Run>,
}

#[derive(Deserialize)]
enum Island {
    Unsettled,
    Sounds(Population),
    Tunes(IgnoredAny),
    Training(IgnoredAny),
}

#[derive(Deserialize)]
enum Migrants {
    None,
    Cells(Vec<Cell>),
    Drafts(IgnoredAny),
}

#[derive(Serialize, Deserialize)]
struct Population {
    cells: Vec<Cell>,
    newcomers: Vec<Network>,
    mean_novelty: f32,
}

#[derive(Serialize, Deserialize)]
struct Cell {
    network: Network,
    features: Features,
    lineage: Option<u64>,
    barren: u32,
    stride: f32,
}

#[derive(Serialize, Deserialize)]
enum Features {
    Inaudible,
    Audible(Descriptors),
    Lively(Descriptors, Character),
    Paper(PaperFeatures),
}

impl Checkpoint {
    /// The release chose an island's emigrants when its neighbour committed, so they were not kept.
    /// Only a search for sounds can still be resumed.
    fn upgraded(self) -> Result<records::Checkpoint, Invalid> {
        let (island, emigrants) = match self.island {
            Island::Unsettled | Island::Tunes(_) | Island::Training(_) => (Vec::new(), Vec::new()),
            Island::Sounds(population) => {
                let mut cells: Vec<&Cell> = population.cells.iter().collect();
                cells.sort_by_key(|cell| cell.barren);
                cells.truncate(2);
                (by_position(&population)?, by_position(&cells)?)
            }
        };
        let migrants = match self.migrants {
            Migrants::None | Migrants::Drafts(_) => Vec::new(),
            Migrants::Cells(cells) => by_position(&cells)?,
        };
        Ok(records::Checkpoint { island, migrants, emigrants, view: convert_all(self.view) })
    }
}

// Styles.

#[derive(Deserialize)]
struct Style {
    targets: Summary,
    exemplars: Vec<(Setting, Vec<f32>)>,
    harmoniser: Harmoniser,
    fingerprints: Vec<ByteBuf>,
    model: ByteBuf,
}

#[derive(Deserialize)]
struct Summary {
    tunes: u64,
    spreads: Vec<Spread>,
}

#[derive(Deserialize)]
struct Spread {
    mean: f64,
    deviation: f64,
    min: f64,
    max: f64,
}

#[derive(Deserialize)]
struct Setting {
    pulse: Meter,
    key: Key,
    dance: Option<String>,
}

#[derive(Deserialize)]
struct Harmoniser {
    chords: Vec<u8>,
    weights: BTreeMap<u32, Vec<i32>>,
}

impl From<Style> for records::Style {
    fn from(style: Style) -> Self {
        let spread =
            |Spread { mean, deviation, min, max }| records::Spread { mean, deviation, min, max };
        let exemplar = |(Setting { pulse, key, dance }, characteristics)| records::Exemplar {
            meter: pulse.into(),
            key: key.into(),
            dance,
            characteristics,
            plan: None,
        };
        let clue = |(clue, weights)| records::Clue { clue, weights };
        Self {
            tunes: style.targets.tunes,
            spreads: style.targets.spreads.into_iter().map(spread).collect(),
            exemplars: style.exemplars.into_iter().map(exemplar).collect(),
            chords: style.harmoniser.chords,
            clues: style.harmoniser.weights.into_iter().map(clue).collect(),
            fingerprints: style.fingerprints.into_iter().map(|own| own.into_vec().into()).collect(),
            text_model: Some(style.model.into_vec().into()),
            ..Self::default()
        }
    }
}
