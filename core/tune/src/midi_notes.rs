//! The notes of any standard MIDI file, timed in seconds.

use std::collections::BTreeMap;

use midly::{Format, MetaMessage, MidiMessage, Smf, Timing, TrackEventKind};

/// Channel 10, counted from 0.
const DRUMS: u8 = 9;
const SUSTAIN_PEDAL: u8 = 64;

/// Why bytes are not a MIDI file.
#[derive(Debug, thiserror::Error)]
#[error("not a standard MIDI file ({0})")]
pub struct NotMidi(String);

/// A MIDI note, timed in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimedNote {
    pub start: f64,
    pub end: f64,
    pub key: u8,
    pub velocity: u8,
}

#[derive(Default)]
struct Channel {
    notes: Vec<TimedNote>,
    /// By key: the note that sounds, and whether only the pedal holds it.
    sounding: BTreeMap<u8, (usize, bool)>,
    pedal_down: bool,
}

impl Channel {
    fn stop(&mut self, now: f64, stops: impl Fn(u8, bool) -> bool) {
        for (_, (note, _)) in
            self.sounding.extract_if(.., |&key, &mut (_, pedalled)| stops(key, pedalled))
        {
            self.notes[note].end = now;
        }
    }

    fn take(&mut self, message: MidiMessage, now: f64) {
        match message {
            MidiMessage::NoteOn { key, vel } if vel > 0 => {
                self.stop(now, |other, _| key == other);
                self.sounding.insert(key.into(), (self.notes.len(), false));
                self.notes.push(TimedNote {
                    start: now,
                    end: now,
                    key: key.into(),
                    velocity: vel.into(),
                });
            }
            MidiMessage::NoteOn { key, .. } | MidiMessage::NoteOff { key, .. } => {
                self.sounding.entry(key.into()).and_modify(|(_, pedalled)| *pedalled = true);
            }
            MidiMessage::Controller { controller, value } if controller == SUSTAIN_PEDAL => {
                self.pedal_down = value >= 64
            }
            _ => {}
        }
        if !self.pedal_down {
            self.stop(now, |_, pedalled| pedalled);
        }
    }
}

/// The notes of each channel that has any, by its number from 1. Drums are left out.
pub fn read(bytes: &[u8]) -> Result<BTreeMap<u8, Vec<TimedNote>>, NotMidi> {
    let file = Smf::parse(bytes).map_err(|error| NotMidi(error.kind().message().into()))?;
    let (mut events, mut tick) = (Vec::new(), 0);
    for track in &file.tracks {
        tick *= u64::from(file.header.format == Format::Sequential);
        for event in track {
            tick += u64::from(event.delta.as_int());
            events.push((tick, event.kind));
        }
    }
    events.sort_by_key(|&(tick, _)| tick);

    let tick_seconds = |microseconds_a_beat: u32| match file.header.timing {
        Timing::Metrical(ticks) => {
            1e-6 * f64::from(microseconds_a_beat) / f64::from(ticks.as_int().max(1))
        }
        Timing::Timecode(frames, ticks) => {
            1.0 / (f64::from(frames.as_f32()) * f64::from(ticks.max(1)))
        }
    };
    let (mut channels, mut pace) = (BTreeMap::<u8, Channel>::new(), tick_seconds(500_000));
    let (mut now, mut last_tick) = (0.0, 0);
    for (tick, kind) in events {
        now += (tick - std::mem::replace(&mut last_tick, tick)) as f64 * pace;
        match kind {
            TrackEventKind::Meta(MetaMessage::Tempo(tempo)) => pace = tick_seconds(tempo.as_int()),
            TrackEventKind::Midi { channel, message } if channel != DRUMS => {
                channels.entry(channel.as_int() + 1).or_default().take(message, now)
            }
            _ => {}
        }
    }
    channels.values_mut().for_each(|channel| channel.stop(now, |_, _| true));
    Ok(channels
        .into_iter()
        .map(|(number, channel)| (number, channel.notes))
        .filter(|(_, notes)| !notes.is_empty())
        .collect())
}
