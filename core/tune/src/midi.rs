//! Standard MIDI files: the melody, with chords and bass on their own tracks.

use midly::{Format, Header, MetaMessage, MidiMessage, Smf, Timing, TrackEvent, TrackEventKind};

use crate::accompaniment::Accompaniment;
use crate::{Beats, Mode, PlayedNote, TooLong, Tune};

const TICKS_PER_QUARTER: u16 = 480;

/// How one track sounds.
struct Instrument {
    name: &'static str,
    /// The General MIDI program, from 0.
    program: u8,
    velocity: u8,
}

const MELODY: Instrument = Instrument { name: "Melody", program: 73, velocity: 100 };
const CHORDS: Instrument = Instrument { name: "Chords", program: 24, velocity: 62 };
const BASS: Instrument = Instrument { name: "Bass", program: 32, velocity: 80 };

type Timed<'a> = (Beats, TrackEventKind<'a>);

/// Writes a whole file. Silence leads in a pickup, so that bars line up with a DAW's grid.
pub fn write(tune: &Tune) -> Result<Vec<u8>, TooLong> {
    let performance = tune.perform()?;
    let origin = performance.bars.first().map_or(Beats::ZERO, |&(start, _)| start);
    let band = Accompaniment::of(&performance)?;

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
    for (channel, (instrument, notes)) in (0..).zip(parts) {
        if !notes.is_empty() {
            file.tracks.push(in_deltas(part(instrument, channel, notes, origin), origin));
        }
    }
    let mut bytes = Vec::new();
    file.write_std(&mut bytes).expect("a Vec takes any bytes");
    Ok(bytes)
}

fn part(
    Instrument { name, program, velocity }: Instrument,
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
    let mut track = Vec::with_capacity(events.len());
    let mut last_tick = 0;
    for (time, kind) in events {
        let tick = ((time - origin).quarters() * f64::from(TICKS_PER_QUARTER)).round() as u32;
        track.push(TrackEvent { delta: (tick - last_tick).into(), kind });
        last_tick = tick;
    }
    track
}
