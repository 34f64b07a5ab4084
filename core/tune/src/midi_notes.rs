//! The notes of any standard MIDI file, timed in seconds.

use std::collections::BTreeMap;

use midly::{Format, MetaMessage, MidiMessage, Timing, TrackEventKind};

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

/// What bears on the notes, in a third of the space of a whole event. A file may hold millions.
enum Event {
    /// In microseconds a beat.
    Tempo(u32),
    /// For a channel, counted from 1.
    Message(u8, MidiMessage),
    /// It only marks the time, since the last event of any kind ends the notes that still sound.
    Other,
}

impl From<TrackEventKind<'_>> for Event {
    fn from(kind: TrackEventKind<'_>) -> Self {
        match kind {
            TrackEventKind::Meta(MetaMessage::Tempo(tempo)) => Self::Tempo(tempo.as_int()),
            TrackEventKind::Midi { channel, message } if channel != DRUMS => {
                Self::Message(channel.as_int() + 1, message)
            }
            _ => Self::Other,
        }
    }
}

#[derive(Default)]
struct Channel {
    notes: Vec<TimedNote>,
    /// The note that sounds on each key.
    sounding: BTreeMap<u8, Sounding>,
    pedal_down: bool,
}

impl Channel {
    fn stop(&mut self, now: f64, stops: impl Fn(&Sounding) -> bool) {
        for (_, sounding) in self.sounding.extract_if(.., |_, sounding| stops(sounding)) {
            self.notes[sounding.note].end = now;
        }
    }

    fn stop_key(&mut self, now: f64, key: u8) {
        if let Some(sounding) = self.sounding.remove(&key) {
            self.notes[sounding.note].end = now;
        }
    }

    fn take(&mut self, message: MidiMessage, now: f64) {
        match message {
            MidiMessage::NoteOn { key, vel } if vel > 0 => {
                self.stop_key(now, key.into());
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
                if !self.pedal_down {
                    self.stop_key(now, key.into());
                } else if let Some(sounding) = self.sounding.get_mut(&key.as_int()) {
                    sounding.released = true;
                }
            }
            MidiMessage::Controller { controller, value } if controller == SUSTAIN_PEDAL => {
                let was_down = std::mem::replace(&mut self.pedal_down, value >= 64);
                if was_down && !self.pedal_down {
                    self.stop(now, |sounding| sounding.released);
                }
            }
            _ => {}
        }
    }
}

/// The notes of each channel that has any, by its number from 1. Drums are left out.
pub fn read(bytes: &[u8]) -> Result<BTreeMap<u8, Vec<TimedNote>>, NotMidi> {
    let not_midi = |error: midly::Error| NotMidi(error.kind().message().into());
    let (header, tracks) = midly::parse(bytes).map_err(not_midi)?;
    // No event takes fewer than two bytes.
    let mut events = Vec::with_capacity(bytes.len() / 2);
    let mut tick = 0;
    for track in tracks {
        if header.format != Format::Sequential {
            tick = 0;
        }
        for event in track.map_err(not_midi)? {
            let event = event.map_err(not_midi)?;
            tick += u64::from(event.delta.as_int());
            events.push((tick, Event::from(event.kind)));
        }
    }
    events.sort_by_key(|&(tick, _)| tick);

    let tick_seconds = |microseconds_a_beat: u32| match header.timing {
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
    for (tick, event) in events {
        now += (tick - last_tick) as f64 * pace;
        last_tick = tick;
        match event {
            Event::Tempo(tempo) => pace = tick_seconds(tempo),
            Event::Message(channel, message) => {
                channels.entry(channel).or_default().take(message, now)
            }
            Event::Other => {}
        }
    }
    let mut notes = BTreeMap::new();
    for (number, mut channel) in channels {
        channel.stop(now, |_| true);
        if !channel.notes.is_empty() {
            notes.insert(number, channel.notes);
        }
    }
    Ok(notes)
}
