//! Remembers the pairs of intervals that a tune has used so far.
//!
//! Real tunes use their own figures again at other pitches, far more than a small model does.

/// How much likelier a note becomes if it completes a figure that the tune has had.
const REPEATED_FIGURE_WEIGHT: f32 = 4.0;

#[derive(Clone, Default)]
pub(super) struct Figures {
    /// Each note's scale step.
    notes: Vec<i32>,
    in_chord: bool,
    /// The next letter, or the marks after the last, spell a note that is only held over.
    is_tied: bool,
    last_was_tied: bool,
}

fn step_of(letter: char) -> Option<i32> {
    "CDEFGABcdefgab".find(letter).map(|step| step as i32)
}

impl Figures {
    pub fn take(&mut self, c: char) {
        match (c, step_of(c)) {
            ('"', _) => self.in_chord = !self.in_chord,
            _ if self.in_chord => {}
            ('-', _) => self.is_tied = true,
            (_, Some(step)) => {
                self.last_was_tied = std::mem::take(&mut self.is_tied);
                self.notes.extend((!self.last_was_tied).then_some(step));
            }
            ('\'' | ',', _) if !self.last_was_tied => {
                self.notes
                    .iter_mut()
                    .rev()
                    .take(1)
                    .for_each(|step| *step += if c == ',' { -7 } else { 7 });
            }
            _ => {}
        }
    }

    pub fn starts_note(&self, c: char) -> bool {
        !self.in_chord && !self.is_tied && step_of(c).is_some()
    }

    /// What the chance of starting the next note with a letter is multiplied by.
    pub fn weight(&self) -> impl Fn(char) -> f32 + use<> {
        let mut familiar = 0_u8;
        if let [.., before, last] = self.notes[..] {
            for figure in
                self.notes.windows(3).filter(|figure| figure[1] - figure[0] == last - before)
            {
                familiar |= 1 << (last + figure[2] - figure[1]).rem_euclid(7);
            }
        }
        move |c| {
            step_of(c).map_or(0.0, |step| {
                if familiar >> (step % 7) & 1 == 1 { REPEATED_FIGURE_WEIGHT } else { 1.0 }
            })
        }
    }
}
