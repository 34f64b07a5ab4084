//! The sampler, the mix and the band.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tunefinch_sound::analysis::{Analyser, FRAME, Window};
use tunefinch_sound::audio::{Encoding, Take, peak, samples_in, wav_bytes};
use tunefinch_sound::ctrnn::{Network, Shape, Transfer, Voice, read_json};
use tunefinch_studio::band::{Part, TrackLength};
use tunefinch_studio::play::Multitrack;
use tunefinch_studio::{
    Envelope, Instrument, Mix, NoteEvent, Playback, Sampler, Stem, StudioError, WavPiece,
    house_band,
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

fn played(take: &[f32], pitch_hz: f32, notes: Vec<NoteEvent>) -> Playback {
    let tones = Sampler::new(take, pitch_hz).tones(notes.iter().map(|note| note.key));
    Playback::new(tones, notes, FLAT)
}

/// Notes of a sine near 1 kHz, each with its start, length and level.
fn sine_stem(notes: &[[f32; 3]], level_db: f32, pan: f32) -> Stem {
    let turn = 1000.0 * std::f32::consts::TAU / 44_100.0;
    let sine: Vec<f32> = (0..44_100).map(|n| (n as f32 * turn).sin()).collect();
    let note = |&[start, length, level]: &[f32; 3]| NoteEvent { start, length, key: 83, level };
    let playback = played(&sine, 1000.0, notes.iter().map(note).collect());
    Stem { playback, tail: 0, level_db: Some(level_db), pan }
}

fn samples_of(wav: &[u8]) -> Vec<f32> {
    let reader = hound::WavReader::new(wav).unwrap();
    reader.into_samples::<i16>().map(|sample| f32::from(sample.unwrap()) / 32_767.0).collect()
}

fn peak_hz(frame: &[f32]) -> f32 {
    Analyser::default().spectrum(frame, Window::Hann).descriptors().peak_hz
}

#[test]
fn sampler_plays_in_tune_and_holds_a_note_past_its_take() {
    for (take, pitch_hz) in pitched_takes() {
        for key in [36, 55, 69, 96] {
            let note = NoteEvent { start: 0.0, length: 3.0, key, level: 1.0 };
            let samples = played(take.samples(), pitch_hz, vec![note]).samples();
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
    let note = NoteEvent { start: 0.0, length: 0.2, key: 60, level: 1.0 };
    let samples = played(take.samples(), pitch_hz, vec![note]).samples();
    assert_eq!(samples.len(), samples_in(0.25));
    assert!(
        samples[..4].iter().chain(&samples[samples.len() - 4..]).all(|sample| sample.abs() < 1e-3)
    );
}

#[test]
fn mix_sets_levels_whatever_the_stems_gain_and_never_clips() {
    let stems =
        vec![sine_stem(&[[0.0, 2.0, 0.01]], 0.0, -1.0), sine_stem(&[[0.0, 2.0, 9.0]], -6.0, 1.0)];
    let stereo = samples_of(&Mix::of(stems).wav());
    let [left, right] = [0, 1].map(|side| {
        stereo.iter().skip(side).step_by(2).fold(0.0f32, |peak, sample| peak.max(sample.abs()))
    });
    assert!((left / right - 2.0).abs() < 0.02 && (0.15..0.25).contains(&left), "{left} {right}");

    let spiky = sine_stem(&[[0.0, 2.0, 0.01]], 0.0, 0.0);
    let spike = sine_stem(&[[1.0, 0.001, 1.0]], 9.0, 0.0);
    let highest = peak(&samples_of(&Mix::of(vec![spiky, spike]).wav()));
    assert!(highest < 0.85, "{highest}");
}

#[test]
fn a_mix_is_the_file_that_hound_would_write_and_its_stems_add_up_to_it() {
    let stems =
        vec![sine_stem(&[[0.0, 1.0, 1.0]], 0.0, -0.5), sine_stem(&[[15.0, 1.0, 1.0]], -3.0, 0.2)];
    let mix = Mix::of(stems);
    let wav = mix.wav();
    let whole = samples_of(&wav);
    assert!(wav == wav_bytes(&whole, 2, Encoding::Pcm16).unwrap());

    let [first, second] = [0, 1].map(|stem| {
        let mut file = Vec::new();
        let mut silent_bytes = 0;
        for piece in mix.stem_pieces(stem) {
            match piece {
                WavPiece::Bytes(bytes) => file.extend(bytes),
                WavPiece::Silence(bytes) => {
                    silent_bytes += bytes;
                    file.resize(file.len() + bytes, 0);
                }
            }
        }
        assert!(file.len() == wav.len() && silent_bytes > wav.len() * 3 / 4);
        samples_of(&file)
    });
    assert!(peak(&first) > 0.1 && peak(&second) > 0.1);
    for (whole, (first, second)) in whole.iter().zip(first.iter().zip(second)) {
        assert!((whole - first - second).abs() < 1e-4);
    }
}

#[test]
fn the_band_refuses_a_tune_that_is_too_long_and_ends_one_that_lasts_no_time() {
    let wav = |body: &str| {
        house_band::wav(&abc::read_tune(&format!("X:1\nM:4/4\nL:1/4\nK:C\n{body}\n")).unwrap())
    };
    assert!(matches!(wav("\"C\"C4096|"), Err(StudioError::PlaysTooLong { .. })));
    assert!(wav("\"C\"C/1024/27/25").unwrap().len() < 1 << 20);
}

#[test]
fn the_band_leaves_out_chords_and_bass_where_a_tune_has_no_chords() {
    let parts_of = |body: &str| {
        let tune = abc::read_tune(&format!("X:1\nM:4/4\nL:1/4\nK:C\n{body}\n")).unwrap();
        let stems = house_band::band().stems(&tune, TrackLength::OnePass).unwrap();
        assert!(stems.iter().all(|(_, stem)| peak(&stem.playback.samples()) > 0.01));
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
        Multitrack::of_midi(&[(3, notes)].into(), &instrument)
    };
    assert_eq!(play(1, 0.5).unwrap().names(), ["channel-3"]);
    assert!(matches!(play(1, 1201.0), Err(StudioError::PlaysTooLong { .. })));
    assert!(matches!(play(40, 1000.0), Err(StudioError::TooManyNotes { .. })));
}

#[test]
fn stems_may_sound_for_hours_only_if_they_have_the_notes_for_it() {
    let network = &read_json(include_str!("../src/house-band.json")).unwrap()[0].network;
    let instrument = Instrument::of(network).unwrap();
    let check = |starts: std::ops::Range<u32>, length: u32| {
        let note = |start: u32| TimedNote {
            start: start.into(),
            end: (start + length).into(),
            key: 60,
            velocity: 100,
        };
        let notes: Vec<_> = starts.step_by(length as usize).map(note).collect();
        let channels = (1..=15).map(|channel| (channel, notes.clone())).collect();
        Multitrack::of_midi(&channels, &instrument).unwrap().check_stems()
    };
    assert!(check(0..1180, 4).is_ok());
    assert!(check(1180..1181, 1).is_ok());
    assert!(matches!(check(0..1180, 1180), Err(StudioError::StemsTooLong { .. })));
}
