//! The sampler, the mix and the band.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tunefinch_sound::analysis::{Analyser, FRAME, Window};
use tunefinch_sound::audio::{Take, peak, samples_in};
use tunefinch_sound::ctrnn::{Network, Shape, Transfer, Voice, read_json};
use tunefinch_studio::band::{Part, TrackLength};
use tunefinch_studio::play::Multitrack;
use tunefinch_studio::{
    Envelope, Instrument, NoteEvent, Sampler, Stem, StudioError, house_band, mix,
};
use tunefinch_tune::abc;
use tunefinch_tune::midi_notes::TimedNote;

const FLAT: Envelope = Envelope { attack: 0.01, decay: 1.0, sustain: 1.0, release: 0.05 };

/// Random networks that hold a clean pitch, with that pitch.
fn pitched_takes() -> Vec<(Take, f32)> {
    let shape = Shape::new(4, 6, Transfer::TanhSine).unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(7);
    let mut voice = || {
        Voice::standard(
            &Network::new(shape, (0..shape.gene_count()).map(|_| rng.random()).collect(), 0.02)
                .unwrap(),
        )
    };
    let pitched = |take: Take| {
        let steady =
            take.steadiness(&mut Analyser::default()).filter(|steady| steady.periodicity > 0.99)?;
        Some((take, steady.pitch_hz.filter(|pitch| steady.descriptors.peak_hz < 1.5 * pitch)?))
    };
    let takes: Vec<_> = Take::record((0..384).map(|_| voice()).collect(), samples_in(1.5))
        .into_iter()
        .filter_map(pitched)
        .take(4)
        .collect();
    assert_eq!(takes.len(), 4);
    takes
}

fn peak_hz(frame: &[f32]) -> f32 {
    Analyser::default().spectrum(frame, Window::Hann).descriptors().peak_hz
}

#[test]
fn sampler_plays_in_tune_and_holds_a_note_past_its_take() {
    for (take, pitch_hz) in pitched_takes() {
        for key in [36, 55, 69, 96] {
            let note = NoteEvent { start: 0.0, length: 3.0, key, level: 1.0 };
            let samples = Sampler::new(take.samples(), pitch_hz).play(&[note], FLAT);
            for frame in samples[2000..samples_in(3.0)].chunks_exact(FRAME) {
                let cents =
                    1200.0 * (peak_hz(frame) / 440.0).log2() - 100.0 * (f32::from(key) - 69.0);
                assert!(cents.abs() < 3.0, "key {key} on {pitch_hz} Hz is {cents} cents out");
            }
        }
    }
}

#[test]
fn notes_start_and_end_without_a_step() {
    let (take, pitch_hz) = pitched_takes().remove(0);
    let samples = Sampler::new(take.samples(), pitch_hz)
        .play(&[NoteEvent { start: 0.0, length: 0.2, key: 60, level: 1.0 }], FLAT);
    assert_eq!(samples.len(), samples_in(0.25));
    assert!(
        samples[..4].iter().chain(&samples[samples.len() - 4..]).all(|sample| sample.abs() < 1e-3)
    );
}

#[test]
fn mix_sets_levels_whatever_the_stems_gain_and_never_clips() {
    let tone = |hz: f32, gain: f32| {
        (0..88_200)
            .map(|n| gain * (n as f32 * hz * std::f32::consts::TAU / 44_100.0).sin())
            .collect()
    };
    let stereo = mix(&[
        Stem { samples: tone(1000.0, 0.01), level_db: Some(0.0), pan: -1.0 },
        Stem { samples: tone(1000.0, 9.0), level_db: Some(-6.0), pan: 1.0 },
    ]);
    let [left, right] = [0, 1].map(|side| {
        stereo.iter().skip(side).step_by(2).fold(0.0f32, |peak, sample| peak.max(sample.abs()))
    });
    assert!((left / right - 2.0).abs() < 0.02 && (0.15..0.25).contains(&left), "{left} {right}");

    let mut spiky: Vec<f32> = tone(1000.0, 0.01);
    spiky[500] = 1.0;
    assert!(
        mix(&[Stem { samples: spiky, level_db: Some(0.0), pan: 0.0 }])
            .iter()
            .all(|sample| sample.abs() < 0.85)
    );
}

#[test]
fn the_band_leaves_out_chords_and_bass_where_a_tune_has_no_chords() {
    let parts_of = |body: &str| {
        let tune = abc::read_tune(&format!("X:1\nM:4/4\nL:1/4\nK:C\n{body}\n")).unwrap();
        let stems = house_band::band().stems(&tune, TrackLength::OnePass).unwrap();
        assert!(stems.iter().all(|(_, stem)| peak(&stem.samples) > 0.01));
        stems.into_iter().map(|(part, _)| part).collect::<Vec<_>>()
    };
    assert_eq!(parts_of("\"C\"CDEF|\"G\"G4|"), Part::ALL);
    assert_eq!(parts_of("CDEF|G4|"), [Part::Melody]);
}

#[test]
fn midi_channels_become_parts_unless_they_are_too_long_or_too_dense() {
    let network = &read_json(include_str!("../src/house-band.json")).unwrap()[0].network;
    let instrument = Instrument::of(network).unwrap();
    let play = |notes: usize, end: f64| {
        let notes = vec![TimedNote { start: 0.0, end, key: 60, velocity: 100 }; notes];
        Multitrack::of_midi("song.mid", &[(3, notes)].into(), &instrument)
    };
    assert_eq!(play(1, 0.5).unwrap().names(), ["channel-3"]);
    assert!(matches!(play(1, 1201.0), Err(StudioError::PlaysTooLong { .. })));
    assert!(matches!(play(40, 1000.0), Err(StudioError::TooManyNotes(_))));
}
