//! The tracks of an album.

use std::collections::BTreeMap;

use tunefinch_tune::Tune;

use crate::band::{Band, Part, TrackLength};
use crate::casting::{Cast, CastSound};
use crate::error::StudioError;

const MAX_WORDS_IN_NAME: usize = 8;

/// A tune, and the sounds that play it.
pub struct Track<'a> {
    /// The name of its files, without folder or extension.
    pub name: String,
    pub tune: &'a Tune,
    /// In the order of [`Part::ALL`].
    pub sounds: [&'a CastSound; 3],
}

impl Track<'_> {
    /// Its mix, as a stereo WAV file.
    pub fn wav(&self) -> Result<Vec<u8>, StudioError> {
        Band::new(|part| self.sounds[part as usize].sampler()).wav(self.tune, TrackLength::Full)
    }
}

/// A track for each tune, in order.
pub fn tracks<'a>(tunes: &'a [Tune], cast: &'a Cast) -> Vec<Track<'a>> {
    let track = |(index, tune): (usize, &'a Tune)| Track {
        name: file_name(index + 1, &tune.title),
        tune,
        sounds: Part::ALL.map(|part| cast.sound(index, part)),
    };
    tunes.iter().enumerate().map(track).collect()
}

/// Every sound that the tracks use, once each.
pub fn sounds_of<'a>(tracks: &[Track<'a>]) -> Vec<&'a CastSound> {
    let sounds = tracks.iter().flat_map(|track| track.sounds);
    let by_id: BTreeMap<_, _> = sounds.map(|sound| (sound.id(), sound)).collect();
    by_id.into_values().collect()
}

fn file_name(number: usize, title: &str) -> String {
    let title = title.to_lowercase().replace('\'', "");
    let words: Vec<_> = title
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(MAX_WORDS_IN_NAME)
        .collect();
    format!("{number:02}-{}", words.join("-"))
}

#[cfg(test)]
mod tests {
    use super::file_name;

    #[test]
    fn a_title_becomes_a_short_name_that_stays_in_its_folder() {
        assert_eq!(file_name(3, "The Miller's Reel"), "03-the-millers-reel");
        assert_eq!(file_name(12, "../a/b c d e f g h i"), "12-a-b-c-d-e-f-g-h");
    }
}
