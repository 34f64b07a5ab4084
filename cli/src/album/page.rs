//! The album's index.html.

use html_escape::encode_text;
use tunefinch_tune::abc;

use super::Track;
use super::band::Part;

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

fn section(Track { stem, tune, sounds }: &Track<'_>, number: usize) -> String {
    let link = |(part, id): (&Part, _)| format!(r#"<a href="sounds/{id}.wav">{}</a>"#, part.name());
    let sounds: Vec<_> = Part::ALL.iter().zip(sounds).map(link).collect();
    format!(
        r#"<section>
<h2><span>{number}</span> {title}</h2>
<audio controls preload="metadata" src="tracks/{stem}.wav"></audio>
<p>Sounds: {sounds}. Files: <a href="tracks/{stem}.wav" download>WAV</a>, <a href="midi/{stem}.mid" download>MIDI</a>.</p>
<pre>{abc}</pre>
</section>
"#,
        title = encode_text(&tune.title),
        sounds = sounds.join(", "),
        abc = encode_text(&abc::write_tune(tune, number)),
    )
}
