//! How jobs and entries are shown, as JSON and as rows of a table.

use serde_json::{Value, json};
use tunefinch_evolve::jobs::{Compose, JobReport, Sample, Work};
use tunefinch_evolve::novelty::Profile;
use tunefinch_evolve::{ClusterStatus, Content, Entry};
use tunefinch_sound::analysis::{Descriptors, Motion};
use tunefinch_tune::measure::{Characteristic, Characteristics, Summary};

use crate::output::one_line;

pub const JOB_HEADING: &str = "  Job  Kind      State        Done  Evaluations    Found  Seed";

pub fn merged(mut object: Value, extra: Value) -> Value {
    if let (Some(object), Value::Object(extra)) = (object.as_object_mut(), extra) {
        object.extend(extra);
    }
    object
}

fn job_kind(job: &JobReport) -> &'static str {
    if job.request.album_sounds.is_some() { "album" } else { job.request.work.name() }
}

pub fn job_row(job: &JobReport) -> String {
    let (percent, seed) = ((100.0 * job.share_done).floor(), job.request.seed.unwrap_or_default());
    let reason = job
        .state
        .reason()
        .or(job.advice.as_deref())
        .map_or(String::new(), |reason| format!("  {reason}"));
    format!(
        "{:>5}  {:<8}  {:<11} {percent:>4}% {:>12} {:>8}  {seed}{reason}",
        job.id,
        job_kind(job),
        job.state.name(),
        job.evaluations,
        job.found
    )
}

pub fn job_json(job: &JobReport) -> Value {
    let common = json!({"job": job.id, "kind": job_kind(job), "state": job.state.name(), "reason": job.state.reason(), "advice": job.advice, "seed": job.request.seed, "share_done": job.share_done});
    let own = match &job.request.work {
        Work::Train(train) => {
            let trainee = job.training.clone().unwrap_or_default();
            json!({"style": train.name, "tunes_used": trainee.tunes_used, "epochs": trainee.epochs.len(), "best_epoch": trainee.best_epoch().map(|index| index + 1),
"validation_loss": trainee.validation_loss(), "characters_per_second": trainee.characters_per_second().round(),
"characters": trainee.epochs.iter().map(|epoch| epoch.characters).sum::<u64>(), "precision": if trainee.bf16 { "bf16" } else { "f32" }})
        }
        _ => json!({
            "archive": job.request.archive(),
            "islands": job.request.islands,
            "evaluations": job.evaluations,
            "found": job.found,
            "archive_size": job.archive_size,
        }),
    };
    let style = match &job.request.work {
        Work::Compose(Compose { style, .. }) | Work::Sample(Sample { style, .. }) => {
            json!({"style": style})
        }
        _ => Value::Null,
    };
    let sampled = job
        .sampled
        .as_ref()
        .map(|sampled| json!({"backend": sampled.backend, "characters": sampled.characters}));
    merged(
        merged(merged(merged(common, own), style), sampled.unwrap_or_default()),
        json!({"digest": job.digest.to_string()}),
    )
}

pub fn status_json(status: &ClusterStatus) -> Value {
    let nodes = status.nodes.iter().map(|own| {
        json!({
            "name": own.node.name, "role": own.node.role.name(), "threads": own.node.threads,
            "tasks_in_hand": own.tasks_in_hand, "tasks_done": own.tasks_done,
            "evaluations_per_second": own.evaluations_per_second,
        })
    });
    let archives = status
        .archives
        .iter()
        .map(|size| json!({"name": size.name, "sounds": size.sounds, "tunes": size.tunes}));
    json!({"version": status.version, "standing": status.standing, "nodes": Value::from_iter(nodes), "archives": Value::from_iter(archives)})
}

/// JSON would otherwise show an f32's binary fraction to seventeen digits.
pub fn decimal(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(f64::NAN)
}

pub fn descriptors_json(descriptors: &Descriptors, pitch_hz: Option<f32>) -> Value {
    json!({
        "pitch_hz": pitch_hz.map(decimal),
        "peak_hz": decimal(descriptors.peak_hz),
        "brightness_hz": decimal(descriptors.brightness_hz),
        "noisiness": decimal(descriptors.noisiness),
        "rms": decimal(descriptors.rms),
        "timbre": descriptors.timbre.map(decimal),
    })
}

pub fn descriptors_text(descriptors: &Descriptors, pitch_hz: Option<f32>) -> String {
    let pitch = pitch_hz.map_or("unpitched".to_owned(), |hz| format!("{hz:.1} Hz"));
    format!(
        "{pitch:>10}  brightness {:>5.0} Hz  noisiness {:>6.1}",
        descriptors.brightness_hz, descriptors.noisiness
    )
}

pub fn profile_json(profile: &Profile) -> Value {
    let identity = json!({"id": profile.id.to_string(), "parent": profile.parent.map(|parent| parent.to_string())});
    let mut json = merged(identity, descriptors_json(&profile.descriptors, profile.pitch_hz));
    let character = profile.character.as_deref().copied().unwrap_or_default();
    if let Some(Motion { envelope_db, depth_db, rate_hz, flux_db }) = character.motion {
        json["motion"] = json!({"envelope_db": decimal(envelope_db), "depth_db": decimal(depth_db), "rate_hz": decimal(rate_hz), "flux_db": decimal(flux_db)});
    }
    if let Some([constant, ramp, sine]) =
        character.responses.map(|all| all.map(|octaves| octaves.map(decimal)))
    {
        json["responses"] = json!({"constant": constant, "ramp": ramp, "sine": sine});
    }
    json
}

pub fn characteristics_json(characteristics: Characteristics) -> Value {
    characteristics.named().collect()
}

pub fn entry_json(entry: &Entry) -> Value {
    let (kind, own) = match &entry.content {
        Content::Sound(profile, None) => ("sound", profile_json(profile)),
        Content::Sound(profile, Some(network)) => {
            ("sound", merged(profile_json(profile), network.to_json()))
        }
        Content::Tune(tune) => (
            "tune",
            json!({
                "title": tune.title,
                "key": tune.key.map(|key| key.to_string()),
                "meter": tune.meter.map(|meter| meter.to_string()),
                "bars": tune.bars,
                "characteristics": tune.characteristics.map(characteristics_json),
                "copied_run": tune.copied_run,
                "abc": tune.numbered(1),
            }),
        ),
    };
    merged(
        json!({"id": entry.id().to_string(), "kind": kind, "archive": entry.archive, "job": entry.job, "starred": entry.starred}),
        own,
    )
}

pub fn entry_row(entry: &Entry) -> String {
    let row = match &entry.content {
        Content::Sound(profile, _) => format!(
            "{}  sound {}",
            profile.id,
            descriptors_text(&profile.descriptors, profile.pitch_hz)
        ),
        Content::Tune(tune) => format!(
            "{}  tune  {:>5} {:<5} {}",
            tune.id,
            tune.meter.map_or("?".into(), |meter| meter.to_string()),
            tune.key.map_or("?".into(), |key| key.to_string()),
            one_line(&tune.title)
        ),
    };
    if entry.starred { row + "  starred" } else { row }
}

pub fn summary_json(summary: &Summary) -> Value {
    let spreads = Characteristic::ALL.iter().zip(&summary.spreads);
    let spreads: Value = spreads.map(|(which, spread)| (which.name(), json!({"mean": spread.mean, "sd": spread.deviation, "min": spread.min, "max": spread.max}))).collect();
    json!({"tunes": summary.tunes, "characteristics": spreads})
}

/// The thesis's Table 1.
pub fn summary_table(summary: &Summary) -> String {
    let mut table = format!(
        "{:<22} {:>9} {:>9} {:>9} {:>9}",
        "Characteristic", "Average", "Std. dev.", "Minimum", "Maximum"
    );
    for (which, spread) in Characteristic::ALL.iter().zip(&summary.spreads) {
        table += &format!(
            "\n{:<22} {:>9.3} {:>9.3} {:>9.3} {:>9.3}",
            which.name(),
            spread.mean,
            spread.deviation,
            spread.min,
            spread.max
        );
    }
    table
}
