//! The album's index.html.

use html_escape::encode_text;
use tunefinch_tune::abc;

use super::track::Track;
use crate::band::Part;

/// The page, which expects the folders `tracks`, `midi` and `sounds` beside it.
pub fn page(tracks: &[Track<'_>], seed: u64) -> String {
    let sections: String =
        tracks.iter().zip(1..).map(|(track, number)| section(track, number)).collect();
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        seed = seed,
        tracks = sections
    )
}

fn section(track: &Track<'_>, number: usize) -> String {
    let links = Part::ALL.map(|part| {
        format!(r#"<a href="sounds/{}.wav">{}</a>"#, track.sounds[part as usize].id(), part.name())
    });
    format!(
        include_str!("track.html"),
        number = number,
        name = track.name,
        title = encode_text(&track.tune.title),
        sounds = links.join(", "),
        abc = encode_text(&abc::write_tune(track.tune, number)),
    )
}
