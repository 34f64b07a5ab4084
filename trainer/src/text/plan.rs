//! A real tune's form without its notes: where its signs fall, and which spans come round again.
//!
//! A small LSTM writes good bars but loses track of a whole tune, so a sample follows the plan of
//! a tune from the corpus.

use std::collections::VecDeque;

use tunefinch_tune::Dance;
use tunefinch_tune::measure::Pulse;

use super::echoes::{Echoes, is_bar_sign, is_echo};

/// The form of one tune.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub pulse: Pulse,
    pub dance: Option<Dance>,
    /// The bars that are played, repeats included.
    pub bars: u32,
    /// Each cue's steps since the last and then its text, with commas between: `0|:,2|,12|,0j`.
    /// Styles store this text as it is.
    pub cue_text: String,
}

/// What is due at each written step, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cues {
    pub signs: VecDeque<(u32, String)>,
    pub echoes: Vec<(u32, char)>,
}

/// Whether `c` can begin a bar line, a repeat sign or a line break.
pub fn begins_sign(c: char) -> bool {
    "|:[\\\n".contains(c)
}

impl Plan {
    /// `None` unless `follower` takes the whole of `body`, which has no spaces.
    pub fn of(
        body: &str,
        follower: &Echoes,
        pulse: Pulse,
        dance: Option<Dance>,
        bars: u32,
    ) -> Option<Self> {
        let mut strict = follower.strict();
        let mut cues = String::new();
        let mut last_step = 0;
        let mut in_sign = false;
        for c in follower.clone().mark(body)?.chars() {
            let is_sign = begins_sign(c) || in_sign && "]12".contains(c);
            if is_echo(c) || is_sign && !in_sign {
                let step = strict.written_steps()?;
                cues += &format!(",{}", step - last_step);
                last_step = step;
            }
            if is_sign || is_echo(c) {
                cues.push(c);
            }
            in_sign = is_sign;
            if !is_echo(c) && !is_bar_sign(c) {
                strict = strict.after(c)?;
            }
        }
        strict.is_finished().then(|| Self { pulse, dance, bars, cue_text: cues[1..].into() })
    }

    pub fn opens_with_sign(&self) -> bool {
        self.cue_text.starts_with("0|")
    }

    /// `None` if the plan is damaged.
    pub fn cues(&self) -> Option<Cues> {
        let mut cues = Cues::default();
        let mut step = 0_u32;
        for cue in self.cue_text.split(',') {
            let (steps, text) = cue.split_at(cue.find(|c: char| !c.is_ascii_digit())?);
            step = step.checked_add(steps.parse().ok()?)?;
            match text.chars().next().filter(|&c| is_echo(c)) {
                Some(mark) => cues.echoes.push((step, mark)),
                None => cues.signs.push_back((step, text.into())),
            }
        }
        Some(cues)
    }
}

#[cfg(test)]
mod tests {
    use tunefinch_tune::abc::{Limits, Strict};
    use tunefinch_tune::{Beats, Meter};

    use super::*;

    #[test]
    fn a_plan_keeps_signs_and_echoes_and_no_notes() {
        let pulse = Pulse::try_from(Meter::new(6, 8).unwrap()).unwrap();
        let strict = Strict::new(pulse, Beats::EIGHTH, Limits::LOOSE).unwrap();
        let follower = Echoes::new(strict, pulse);
        let body = "|:D|GABd2d|A3FED|\nGABd2B|[1G3G2:|[2G6|]\n\n";
        let cues = Plan::of(body, &follower, pulse, None, 8).unwrap().cues().unwrap();
        let signs = [
            (0, "|:"),
            (2, "|"),
            (14, "|"),
            (26, "|\n"),
            (38, "|[1"),
            (48, ":|[2"),
            (60, "|]\n\n"),
        ];
        assert_eq!(cues.signs, signs.map(|(step, text)| (step, text.to_owned())));
        assert_eq!(cues.echoes, [(26, 'j')]);
        assert_eq!(Plan::of("GAB|", &follower, pulse, None, 1), None);
    }
}
