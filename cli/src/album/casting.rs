//! Chooses a varied set of sounds that can carry each part in tune.

use std::ops::Range;

use anyhow::{Result, ensure};
use tunefinch_evolve::jobs::JobReport;
use tunefinch_evolve::novelty::{Picker, Profile, Sound};
use tunefinch_sound::audio::Take;

use super::band::Part;
use crate::cluster::Cluster;
use crate::sounds::{audition, profiles_of};

const AUDITIONS_PER_ROUND: usize = 32;

pub struct Player {
    pub sound: Sound,
    pub take: Take,
    pub pitch_hz: f32,
}

impl Part {
    /// Its own pitch, near enough to where it will play; and its brightness in multiples of that.
    fn needs(self) -> (Range<f32>, Range<f32>) {
        match self {
            Self::Melody => (130.0..1400.0, 1.4..6.0),
            Self::Chords => (80.0..900.0, 1.1..4.0),
            Self::Bass => (40.0..400.0, 1.4..7.0),
        }
    }

    /// The fundamental must be the strongest partial, so that no ear can mistake the octave.
    fn suits(self, profile: &Profile) -> bool {
        let ((pitches, brightnesses), heard) = (self.needs(), &profile.descriptors);
        profile.pitch_hz.is_some_and(|pitch| {
            pitches.contains(&pitch)
                && brightnesses.contains(&(heard.brightness_hz / pitch))
                && heard.peak_hz < 1.5 * pitch
        })
    }
}

/// For each of [`Part::ALL`], from one player up to one for each track. No sound plays two parts.
/// The job's own sounds come first, then the rest of its archive.
pub async fn cast(cluster: &Cluster, job: &JobReport, tracks: usize) -> Result<[Vec<Player>; 3]> {
    let mut cast: [Vec<Player>; 3] = Default::default();
    for found_by in [Some(job.id), None] {
        if cast.iter().all(|players| players.len() == tracks) {
            break;
        }
        let profiles = profiles_of(cluster, job, found_by).await?;
        // Each part gets a player before any gets its fill.
        for (wanted, part) in
            [1, tracks].into_iter().flat_map(|wanted| Part::ALL.map(|part| (wanted, part)))
        {
            let is_free = |profile: &Profile| {
                cast.iter().flatten().all(|player| player.sound.profile.id != profile.id)
            };
            let suitable: Vec<Profile> = profiles
                .iter()
                .filter(|profile| part.suits(profile) && is_free(profile))
                .cloned()
                .collect();
            let (players, mut picker) = (&mut cast[part as usize], Picker::new(&suitable));
            while players.len() < wanted
                && let round = picker.propose(AUDITIONS_PER_ROUND)
                && !round.is_empty()
            {
                let round = round.into_iter().map(|index| &suitable[index]);
                let able = audition(cluster, &job.request.archive(), round)
                    .await?
                    .into_iter()
                    .filter_map(|audition| {
                        let steadiness =
                            audition.steadiness.filter(|steadiness| steadiness.is_periodic())?;
                        let pitch_hz = steadiness
                            .pitch_hz
                            .filter(|pitch| steadiness.descriptors.peak_hz < 1.5 * pitch)?;
                        Some(Player { sound: audition.sound, take: audition.take, pitch_hz })
                    });
                players.extend(
                    able.take(wanted - players.len())
                        .inspect(|player| picker.keep(&player.sound.profile)),
                );
            }
        }
    }
    ensure!(
        cast.iter().all(|players| !players.is_empty()),
        "the search found too few pitched sounds to play on; give it more with --evaluations"
    );
    Ok(cast)
}
