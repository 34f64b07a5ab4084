//! The album, as a listener hears it.

use std::f64::consts::TAU;
use std::fs;

use tunefinch_tune::abc::read_book;

use crate::sandbox::Sandbox;

/// The strength of one frequency in `samples`, under a Hann window.
fn strength(samples: &[f64], hz: f64) -> f64 {
    let mut re = 0.0;
    let mut im = 0.0;
    for (n, sample) in samples.iter().enumerate() {
        let weighted = sample * (1.0 - (TAU * n as f64 / samples.len() as f64).cos());
        let (sine, cosine) = (TAU * hz * n as f64 / 44_100.0).sin_cos();
        re += weighted * cosine;
        im += weighted * sine;
    }
    re.hypot(im)
}

#[test]
fn album_has_whole_tunes_in_tune_at_a_listening_level() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json("album --seed 4 --evaluations 20000 --effort quick")["tracks"], 8);
    let tracks = sandbox.files("album/tracks", "wav");
    let page = sandbox.read("album/index.html");
    let tunes: Vec<_> = read_book(&sandbox.read("album/tunes.abc"))
        .into_iter()
        .map(|entry| entry.tune.unwrap())
        .collect();
    assert_eq!((tracks.len(), tunes.len(), sandbox.files("album/midi", "mid").len()), (8, 8, 8));
    assert!(sandbox.files("album/sounds", "wav").len() >= 16);
    assert_eq!((page.matches("<audio").count(), page.matches("\nK:").count()), (8, 8));
    for link in ["src=\"", "href=\""].iter().flat_map(|attribute| page.split(attribute).skip(1)) {
        assert!(sandbox.path("album").join(link.split('"').next().unwrap()).is_file(), "{link}");
    }

    for (track, tune) in tracks.iter().zip(&tunes) {
        let samples: Vec<f64> = hound::WavReader::open(track)
            .unwrap()
            .into_samples::<i16>()
            .map(|sample| f64::from(sample.unwrap()) / 32_768.0)
            .collect();
        let [left, right] =
            [0, 1].map(|side| samples.iter().copied().skip(side).step_by(2).collect::<Vec<_>>());
        let level = |side: &[f64]| {
            10.0 * (side.iter().map(|sample| sample * sample).sum::<f64>() / side.len() as f64)
                .log10()
        };
        assert!(left.len() >= 20 * 44_100 && left != right);
        assert!(
            (-23.0..-14.0).contains(&level(&left)) && (level(&left) - level(&right)).abs() < 1.0,
            "{} {}",
            level(&left),
            level(&right)
        );
        assert!(
            samples.iter().all(|sample| sample.abs() < 0.9)
                && samples[0] == 0.0
                && samples[samples.len() - 1] == 0.0
        );

        let seconds = |time: tunefinch_tune::Beats| time.quarters() * 60.0 / f64::from(tune.pace());
        let mut notes = tune.perform().unwrap().notes;
        notes.sort_by_key(|note| std::cmp::Reverse(note.length));
        for note in &notes[..6] {
            let heard = &left[((0.1 + seconds(note.onset)) * 44_100.0) as usize..]
                [..(seconds(note.length) * 44_100.0) as usize];
            let at = |cents: f64| {
                strength(
                    heard,
                    440.0 * ((f64::from(note.pitch.number()) - 69.0 + cents / 100.0) / 12.0).exp2(),
                )
            };
            assert!(
                at(0.0) > at(-15.0).max(at(15.0)) && at(0.0) > 0.02 * heard.len() as f64,
                "{} at {}",
                tune.title,
                note.onset
            );
        }
    }

    let first = fs::read(&tracks[0]).unwrap();
    assert!(sandbox.error("album --out album").contains("already exists"));
    assert_eq!(sandbox.json("album --tracks 1 --evaluations 100")["out"], "album-2");
    assert!(fs::read(&tracks[0]).unwrap() == first);
}
