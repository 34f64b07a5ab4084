//! The opening notes that a user gives for a sample.

use tunefinch_tune::measure::{Grid, Pulse};
use tunefinch_tune::melody::{Melody, Onset, PART_BARS, Plan};
use tunefinch_tune::{Key, PlayedNote, Tune, abc};

/// No prime has more elements than bytes, but for rests of many bars.
const MOST_ELEMENTS: usize = 2000;

/// Opening notes, as they are read in one key and meter.
pub struct Prime {
    pub tune: Tune,
    pulse: Pulse,
}

impl Prime {
    /// `text` is ABC with an eighth as its unit. The error is for the user.
    pub fn read(text: &str, pulse: Pulse, key: Key) -> Result<Self, String> {
        let music = text.replace(['\n', '\r'], " ");
        let tune = abc::read_tune(&format!("X:1\nM:{}\nL:1/8\nK:{key}\n{music}", pulse.meter()))
            .map_err(|error| format!("the prime is not ABC: {}", error.fault))?;
        if tune.elements.len() > MOST_ELEMENTS {
            return Err(format!("the prime passes the limit of {MOST_ELEMENTS} notes and signs"));
        }
        Ok(Self { tune, pulse })
    }

    /// What to say of a prime that cannot be written in its meter.
    pub fn misfit(&self) -> String {
        let meter = self.pulse.meter();
        format!("the prime does not fit bars of {meter}, or is finer than sixteenths and triplets")
    }

    /// Its notes as the start of a melody; `None` unless that holds each of them exactly.
    pub(super) fn melody(&self) -> Option<Melody> {
        let played = self.tune.perform_as_written().ok()?;
        let pickup = played.first_downbeat();
        let (last_bar, _) = *played.bars.last()?;
        let is_only_pickup = pickup == played.end;
        if played.end - last_bar > self.pulse.meter().bar_length()
            || !is_only_pickup && Grid::of(&self.tune).is_err()
        {
            return None;
        }
        let melody =
            Melody::of_performance(&self.tune, &played, self.pulse, pickup, Some(played.end));
        let time = |ticks: usize| self.pulse.tick() * ticks as i64;
        let onsets = melody.plan.onsets(&melody.figures).map(|onset| time(onset.tick));
        let is_exact = onsets.eq(played.notes.iter().map(|note| note.onset))
            && time(melody.plan.ticks()) == played.end;
        is_exact.then_some(melody)
    }

    /// The notes of `tune` that are the prime's, wherever a repeat brings it round again.
    pub fn notes_in(&self, tune: &Tune) -> Vec<PlayedNote> {
        let notes = tune.perform().unwrap_or_default().notes;
        let count =
            self.tune.perform().unwrap_or_default().notes.len().clamp(1, notes.len().max(1));
        let is_prime =
            |run: &&[PlayedNote]| run.iter().zip(&notes).all(|(a, b)| a.pitch == b.pitch);
        let mut own: Vec<_> = notes.windows(count).filter(is_prime).flatten().copied().collect();
        own.sort_by_key(|note| note.onset);
        own
    }
}

/// `plan` with the notes of `opening` at its start, and with its chords if it `has_chords`.
pub(super) fn opened_with(mut plan: Plan, opening: &Melody, has_chords: bool) -> Melody {
    let given = &opening.plan;
    let covered = plan.timed_slots().take_while(|(ticks, _)| ticks.start < given.ticks());
    let chords: Vec<_> = covered.map(|(ticks, _)| given.slot_at(ticks.start).1.chord).collect();
    if has_chords {
        // The chords go wherever the figures come round again.
        let figures: Vec<_> = plan.slots.iter().map(|slot| slot.figure).zip(chords).collect();
        for (index, slot) in plan.slots.iter_mut().enumerate() {
            let same = figures.get(index).or(figures.iter().find(|own| own.0 == slot.figure));
            slot.chord = same.map_or(slot.chord, |&(_, chord)| chord);
        }
    }
    // Where the plan has a repeat within the prime, the prime may not. Its second pass follows it.
    let part = PART_BARS * plan.setting.pulse.bar_ticks();
    let starts: Vec<_> =
        plan.timed_slots().map(|(ticks, slot)| (ticks.start, slot.figure)).collect();
    plan.split_figures(|index, slot, _| {
        let place = starts[index].0 % part;
        let is_heard_before =
            starts.iter().any(|&(start, own)| start < place && own == slot.figure);
        (starts[index].0 < 2 * part && place < given.ticks() && is_heard_before).then_some(place)
    });
    // The prime's last note is not to be held on.
    let next = usize::from(plan.slot_at(given.ticks()).1.figure);
    plan.shapes[next].rhythm.take_if(|rhythm| rhythm.is_held);
    let shift = (i16::from(given.tonic) - i16::from(plan.tonic)) as i8;
    let moved = |onset: Onset| Onset { pitch: onset.pitch.saturating_add(shift), ..onset };
    let onsets: Vec<_> = given.onsets(&opening.figures).map(moved).collect();
    let mut melody = Melody::blank(plan);
    melody.write_in(&onsets, 0..given.ticks());
    melody
}
