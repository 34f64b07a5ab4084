//! Picking and casting among auditioned sounds.

use std::collections::BTreeSet;

use tunefinch_evolve::EntryId;
use tunefinch_evolve::novelty::{Profile, Sound};
use tunefinch_sound::analysis::{COEFFICIENTS, Descriptors};
use tunefinch_sound::audio::{Steadiness, Take};
use tunefinch_sound::ctrnn::{Network, Shape, Transfer, Voice};
use tunefinch_studio::StudioError;
use tunefinch_studio::audition::Audition;
use tunefinch_studio::band::Part;
use tunefinch_studio::casting::{Cast, Casting, suits};
use tunefinch_studio::picking::{VariedPicks, sort_by_likeness};

/// Such a sound suits every part.
const ANY_PART_HZ: f32 = 200.0;

/// Twice as bright as its pitch, with a timbre that moves 5 dB with each `number`.
fn profile(number: u8, pitch_hz: f32) -> Profile {
    let mut timbre = [0.0; COEFFICIENTS];
    timbre[0] = 5.0 * f32::from(number);
    let brightness_hz = 2.0 * pitch_hz;
    Profile {
        id: EntryId::of(&[number]),
        parent: None,
        descriptors: Descriptors {
            peak_hz: pitch_hz,
            brightness_hz,
            noisiness: 3.0,
            timbre,
            rms: 0.1,
        },
        pitch_hz: Some(pitch_hz),
        paper: None,
        dynamics: None,
    }
}

/// Stands in for rendering: each sound stays as its profile says, unless it is one of `fading`.
fn auditions(ids: &[EntryId], profiles: &[Profile], fading: &[Profile]) -> Vec<Audition> {
    let shape = Shape::new(1, 1, Transfer::Tanh).unwrap();
    let network = Network::new(shape, vec![0.5; shape.gene_count()], 0.01).unwrap();
    let audition = |id: &EntryId| {
        let profile = profiles.iter().find(|profile| profile.id == *id).unwrap().clone();
        let Profile { descriptors, pitch_hz, .. } = profile;
        let steady = Steadiness { descriptors, timbre_drift: 0.0, pitch_hz, periodicity: 1.0 };
        Audition {
            steadiness: if fading.contains(&profile) { None } else { Some(steady) },
            take: Take::record(vec![Voice::standard(&network)], 64).remove(0),
            sound: Sound { profile, network: network.clone() },
        }
    };
    ids.iter().map(audition).collect()
}

fn cast(tracks: usize, profiles: &[Profile], fading: &[Profile]) -> Result<Cast, StudioError> {
    let mut casting = Casting::new(tracks);
    for quota in casting.quotas() {
        let mut search = casting.search(quota, profiles);
        while let Some(ids) = search.next_batch() {
            search.keep(auditions(&ids, profiles, fading));
        }
    }
    casting.finish()
}

fn picked(wanted: usize, profiles: &[Profile], fading: &[Profile]) -> BTreeSet<EntryId> {
    let mut picks = VariedPicks::new(profiles, wanted);
    let mut kept = BTreeSet::new();
    while let Some(ids) = picks.next_batch() {
        let batch = picks.keep(auditions(&ids, profiles, fading));
        kept.extend(batch.iter().map(|audition| audition.sound.profile.id));
    }
    assert_eq!(picks.kept(), kept.len());
    kept
}

fn ids(profiles: &[Profile]) -> BTreeSet<EntryId> {
    profiles.iter().map(|profile| profile.id).collect()
}

fn ids_in(cast: &Cast, tracks: usize) -> BTreeSet<EntryId> {
    (0..tracks).flat_map(|track| Part::ALL.map(|part| cast.sound(track, part).id())).collect()
}

fn many(count: u8) -> Vec<Profile> {
    (0..count).map(|number| profile(number, ANY_PART_HZ)).collect()
}

#[test]
fn a_part_needs_a_pitch_in_its_range_and_an_octave_that_is_clear() {
    let parts_for = |profile: Profile| Part::ALL.map(|part| suits(part, &profile));
    assert_eq!(parts_for(profile(0, 60.0)), [false, false, true]);
    assert_eq!(parts_for(profile(0, 1000.0)), [true, false, false]);
    assert_eq!(parts_for(Profile { pitch_hz: None, ..profile(0, ANY_PART_HZ) }), [false; 3]);
    let mut strong_octave = profile(0, ANY_PART_HZ);
    strong_octave.descriptors.peak_hz *= 2.0;
    assert_eq!(parts_for(strong_octave), [false; 3]);
}

#[test]
fn with_enough_sounds_none_is_cast_twice() {
    assert_eq!(ids_in(&cast(4, &many(40), &[]).unwrap(), 4).len(), 12);
}

#[test]
fn every_part_gets_a_steady_sound_before_any_gets_a_second() {
    let profiles = many(80);
    let (fading, steady) = profiles.split_at(77);
    assert_eq!(ids_in(&cast(8, &profiles, fading).unwrap(), 8), ids(steady));
}

#[test]
fn casting_fails_if_a_part_is_left_without_a_sound() {
    let too_high_for_bass: Vec<_> = (0..9).map(|number| profile(number, 600.0)).collect();
    assert!(matches!(cast(1, &too_high_for_bass, &[]), Err(StudioError::PartNotCast)));
}

#[test]
fn picking_prefers_the_odd_one_out_to_twins() {
    let twin = |number| Profile { id: EntryId::of(&[number]), ..profile(0, ANY_PART_HZ) };
    let mut profiles: Vec<_> = (0..50).map(twin).collect();
    profiles.push(profile(50, 900.0));
    let picks = picked(2, &profiles, &[]);
    assert!(picks.len() == 2 && picks.contains(&profiles[50].id), "{picks:?}");
}

#[test]
fn picking_passes_over_sounds_that_fade_and_ends_when_none_is_left() {
    let profiles = many(100);
    let (fading, steady) = profiles.split_at(95);
    assert_eq!(picked(10, &profiles, fading), ids(steady));
}

#[test]
fn sounds_of_the_papers_method_need_not_be_steady() {
    let profiles = [Profile { paper: Some(Box::default()), ..profile(0, ANY_PART_HZ) }];
    assert_eq!(picked(1, &profiles, &profiles), ids(&profiles));
}

#[test]
fn the_closest_match_comes_first() {
    let mut profiles = [9, 1, 4].map(|number| profile(number, ANY_PART_HZ));
    sort_by_likeness(&mut profiles, &profile(3, ANY_PART_HZ).descriptors);
    assert_eq!(profiles, [4, 1, 9].map(|number| profile(number, ANY_PART_HZ)));
}
