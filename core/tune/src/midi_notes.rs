//! The notes of any standard MIDI file, timed in seconds.

use std::collections::BTreeMap;

use midly::{Format, MetaMessage, MidiMessage, Smf, Timing, TrackEventKind};

/// Channel 10, counted from 0.
const DRUMS: u8 = 9;
const SUSTAIN_PEDAL: u8 = 64;
/// A file plays at 120 beats a minute until it sets a tempo.
const DEFAULT_MICROSECONDS_A_BEAT: u32 = 500_000;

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

/// A note that has started and not yet ended.
struct Sounding {
    /// Its index among its channel's notes.
    note: usize,
    /// Whether its key is up, so that only the pedal holds it.
    released: bool,
}

#[derive(Default)]
struct Channel {
    notes: Vec<TimedNote>,
    /// The note that sounds on each key.
    sounding: BTreeMap<u8, Sounding>,
    pedal_down: bool,
}

impl Channel {
    fn stop(&mut self, now: f64, stops: impl Fn(u8, &Sounding) -> bool) {
        for (_, sounding) in self.sounding.extract_if(.., |&key, sounding| stops(key, sounding)) {
            self.notes[sounding.note].end = now;
        }
    }

    fn take(&mut self, message: MidiMessage, now: f64) {
        match message {
            MidiMessage::NoteOn { key, vel } if vel > 0 => {
                self.stop(now, |other, _| key == other);
                self.sounding
                    .insert(key.into(), Sounding { note: self.notes.len(), released: false });
                self.notes.push(TimedNote {
                    start: now,
                    end: now,
                    key: key.into(),
                    velocity: vel.into(),
                });
            }
            MidiMessage::NoteOn { key, .. } | MidiMessage::NoteOff { key, .. } => {
                if let Some(sounding) = self.sounding.get_mut(&key.as_int()) {
                    sounding.released = true;
                }
            }
            MidiMessage::Controller { controller, value } if controller == SUSTAIN_PEDAL => {
                self.pedal_down = value >= 64
            }
            _ => {}
        }
        if !self.pedal_down {
            self.stop(now, |_, sounding| sounding.released);
        }
    }
}

/// The notes of each channel that has any, by its number from 1. Drums are left out.
pub fn read(bytes: &[u8]) -> Result<BTreeMap<u8, Vec<TimedNote>>, NotMidi> {
    let file = Smf::parse(bytes).map_err(|error| NotMidi(error.kind().message().into()))?;
    let mut events = Vec::new();
    let mut tick = 0;
    for track in &file.tracks {
        if file.header.format != Format::Sequential {
            tick = 0;
        }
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
    let mut channels = BTreeMap::<u8, Channel>::new();
    let mut pace = tick_seconds(DEFAULT_MICROSECONDS_A_BEAT);
    let mut now = 0.0;
    let mut last_tick = 0;
    for (tick, kind) in events {
        now += (tick - last_tick) as f64 * pace;
        last_tick = tick;
        match kind {
            TrackEventKind::Meta(MetaMessage::Tempo(tempo)) => pace = tick_seconds(tempo.as_int()),
            TrackEventKind::Midi { channel, message } if channel != DRUMS => {
                channels.entry(channel.as_int() + 1).or_default().take(message, now)
            }
            _ => {}
        }
    }
    let mut notes = BTreeMap::new();
    for (number, mut channel) in channels {
        channel.stop(now, |_, _| true);
        if !channel.notes.is_empty() {
            notes.insert(number, channel.notes);
        }
    }
    Ok(notes)
}
