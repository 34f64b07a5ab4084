//! Standard MIDI files: the melody, with chords and bass on their own tracks.

use midly::{Format, Header, MetaMessage, MidiMessage, Smf, Timing, TrackEvent, TrackEventKind};

use crate::accompaniment::Accompaniment;
use crate::{Beats, Mode, PlayedNote, TooLong, Tune};

const TICKS_PER_QUARTER: u16 = 480;

/// A track's name, General MIDI program (from 0) and velocity.
const MELODY: (&str, u8, u8) = ("Melody", 73, 100);
const CHORDS: (&str, u8, u8) = ("Chords", 24, 62);
const BASS: (&str, u8, u8) = ("Bass", 32, 80);

type Timed<'a> = (Beats, TrackEventKind<'a>);

/// The whole file. A pickup is led in by silence, so that bars line up with a DAW's grid.
pub fn write(tune: &Tune) -> Result<Vec<u8>, TooLong> {
    let performance = tune.perform()?;
    let origin = performance.bars.first().map_or(Beats::ZERO, |&(start, _)| start);
    let band = Accompaniment::of(&performance);

    let tempo = MetaMessage::Tempo((60_000_000 / u32::from(tune.pace())).into());
    let key = MetaMessage::KeySignature(
        tune.key.sharps().clamp(-7, 7) as i8,
        tune.key.mode == Mode::Minor,
    );
    let opening = [MetaMessage::TrackName(tune.title.as_bytes()), tempo, key];
    let mut conductor: Vec<Timed<'_>> =
        opening.into_iter().map(|meta| (origin, TrackEventKind::Meta(meta))).collect();
    let mut meters: Vec<_> =
        performance.bars.iter().filter_map(|&(start, meter)| Some((start, meter?))).collect();
    meters.dedup_by_key(|&mut (_, meter)| meter);
    for (start, meter) in meters {
        let clocks_per_beat = (24.0 * meter.beat_length().quarters()) as u8;
        let signature = MetaMessage::TimeSignature(
            meter.count(),
            meter.unit().ilog2() as u8,
            clocks_per_beat,
            8,
        );
        conductor.push((start, TrackEventKind::Meta(signature)));
    }

    let mut file =
        Smf::new(Header::new(Format::Parallel, Timing::Metrical(TICKS_PER_QUARTER.into())));
    file.tracks.push(in_deltas(conductor, origin));
    let parts = [(MELODY, &performance.notes), (CHORDS, &band.chords), (BASS, &band.bass)];
    for (channel, (instrument, notes)) in
        (0..).zip(parts).filter(|(_, (_, notes))| !notes.is_empty())
    {
        file.tracks.push(in_deltas(part(instrument, channel, notes, origin), origin));
    }
    let mut bytes = Vec::new();
    file.write_std(&mut bytes).expect("a Vec takes any bytes");
    Ok(bytes)
}

fn part(
    (name, program, velocity): (&'static str, u8, u8),
    channel: u8,
    notes: &[PlayedNote],
    origin: Beats,
) -> Vec<Timed<'static>> {
    let on_channel = |message| TrackEventKind::Midi { channel: channel.into(), message };
    let mut events = vec![
        (origin, TrackEventKind::Meta(MetaMessage::TrackName(name.as_bytes()))),
        (origin, on_channel(MidiMessage::ProgramChange { program: program.into() })),
    ];
    for note in notes {
        let key = note.pitch.number().into();
        events.push((note.onset, on_channel(MidiMessage::NoteOn { key, vel: velocity.into() })));
        events.push((
            note.onset + note.length,
            on_channel(MidiMessage::NoteOff { key, vel: 0.into() }),
        ));
    }
    events
}

fn in_deltas(mut events: Vec<Timed<'_>>, origin: Beats) -> Vec<TrackEvent<'_>> {
    // The sort is stable, so a note ends before the next on its key begins.
    events.sort_by_key(|&(time, _)| time);
    events.push((
        events.last().map_or(origin, |&(time, _)| time),
        TrackEventKind::Meta(MetaMessage::EndOfTrack),
    ));
    let mut now = 0;
    let in_turn = |(time, kind)| {
        let tick = (Beats::quarters(time - origin) * f64::from(TICKS_PER_QUARTER)).round() as u32;
        TrackEvent { delta: (tick - std::mem::replace(&mut now, tick)).into(), kind }
    };
    events.into_iter().map(in_turn).collect()
}
