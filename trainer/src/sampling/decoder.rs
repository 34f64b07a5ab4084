//! Writes one tune's text, a character at a time.

use std::collections::VecDeque;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use tunefinch_lstm::{ALIGN, softmax};

use super::figures::Figures;
use super::form_plan::{FormPlan, opens_span};
use super::prompt::Prompt;
use crate::text::{Echoes, Vocabulary, begins_sign, is_bar_sign};

/// Free text that has not ended by now never will. Constrained text always ends.
const MOST_FREE_CHARACTERS: usize = 4000;

/// Read before each tune: a state of zeros is not one that the model knows as a tune's start.
const END_OF_A_TUNE: &str = "c2:|\n\n";
const END_OF_A_REVERSED_TUNE: &str = "4/4:M\n\n";

/// Draws each character from those that keep the text valid ABC and true to its plan.
pub(super) struct ConstrainedDecoder {
    rng: ChaCha8Rng,
    /// Follows the text as far as the end of `queued`; `None` for free text.
    follower: Option<Echoes>,
    follows_marks: bool,
    form_plan: Option<FormPlan>,
    figures: Figures,
    /// Characters that are already decided: the opening, or an echo.
    queued: VecDeque<char>,
    text: String,
    /// Where the tune starts in `text`.
    start: usize,
    /// Its plan led to a dead end.
    is_abandoned: bool,
}

impl ConstrainedDecoder {
    /// Takes the prompt's form plan.
    pub fn new(prompt: &mut Prompt, rng: ChaCha8Rng) -> Self {
        let lead_in = if prompt.is_reversed { END_OF_A_REVERSED_TUNE } else { END_OF_A_TUNE };
        let mut decoder = Self {
            rng,
            form_plan: prompt.form_plan.take(),
            figures: Figures::default(),
            start: lead_in.len(),
            is_abandoned: false,
            follower: prompt.follower.clone(),
            follows_marks: prompt.has_marks,
            queued: lead_in.chars().chain(prompt.opening.chars()).collect(),
            text: String::new(),
        };
        decoder.queue_planned_sign(true);
        decoder
    }

    /// The character to feed the model.
    pub fn last(&self) -> char {
        self.text.chars().next_back().unwrap_or('\n')
    }

    pub fn text(&self) -> &str {
        self.text.get(self.start..).filter(|_| !self.is_abandoned).unwrap_or_default()
    }

    pub fn characters(&self) -> u64 {
        self.text().chars().count() as u64
    }

    pub fn is_done(&self) -> bool {
        let has_ended = || {
            self.text.ends_with("\n\n") && !self.text().trim().is_empty()
                || self.text.len() >= MOST_FREE_CHARACTERS
        };
        self.is_abandoned
            || self.queued.is_empty()
                && self
                    .follower
                    .as_ref()
                    .map_or_else(has_ended, |follower| follower.strict().is_finished())
    }

    /// Adds a character. One that may not come is struck out and another drawn, which is the same
    /// as masking all of them first, and usually takes one test in place of one for each.
    pub fn write(
        &mut self,
        logits: &[f32],
        temperature: f32,
        vocabulary: &Vocabulary,
        chances: &mut Vec<f32>,
    ) {
        if let Some(c) = self.queued.pop_front() {
            return self.text.push(c);
        }
        logits.clone_into(chances);
        chances.resize(logits.len().next_multiple_of(ALIGN), 0.0);
        softmax(chances, logits.len(), 1.0 / temperature);
        while let Some(drawn) = draw(chances.iter().copied(), &mut self.rng) {
            let number =
                self.reconsider(vocabulary.character(drawn), chances, vocabulary).unwrap_or(drawn);
            if self.accept(vocabulary.character(number)) {
                return;
            }
            chances[number] = 0.0;
        }
        // Only logits that are not numbers leave nothing to draw.
        if !(0..vocabulary.len()).any(|number| self.accept(vocabulary.character(number))) {
            // The automaton has no dead ends, but a plan can lead to one. Empty text is discarded.
            assert!(self.form_plan.is_some(), "the automaton has a dead end after {:?}", self.text);
            self.is_abandoned = true;
        }
    }

    /// Where the model has chosen to open a span or start a note, draws again which way it does so,
    /// leaning towards the plan and the tune's own figures.
    fn reconsider(&mut self, c: char, chances: &[f32], vocabulary: &Vocabulary) -> Option<usize> {
        let mut redraw = |weight: &dyn Fn(char) -> f32| {
            draw(
                (0..vocabulary.len()).map(|at| chances[at] * weight(vocabulary.character(at))),
                &mut self.rng,
            )
        };
        let follower = self.follower.as_ref().filter(|_| self.follows_marks)?;
        match &self.form_plan {
            Some(form_plan) if opens_span(c) => redraw(&form_plan.weight(follower)),
            _ if self.figures.starts_note(c) => redraw(&self.figures.weight()),
            _ => None,
        }
    }

    fn queue_planned_sign(&mut self, offers_sign: bool) -> bool {
        let planned = self.form_plan.as_mut().zip(self.follower.as_mut());
        let due =
            planned.and_then(|(form_plan, follower)| form_plan.due_sign(follower, offers_sign));
        due.map(|sign| self.queued.extend(sign.chars())).is_some()
    }

    fn accept(&mut self, c: char) -> bool {
        if self.form_plan.is_some() && (opens_span(c) || begins_sign(c) || is_bar_sign(c)) {
            if self.queue_planned_sign(begins_sign(c)) {
                self.text.extend(self.queued.pop_front());
                return true;
            } else if begins_sign(c) {
                return false;
            }
        }
        if let Some(follower) = &mut self.follower {
            // Whichever way the model opens a bar, it is first told where that bar stands.
            let opens = || {
                c == ' '
                    || is_bar_sign(c)
                    || follower.echo(c).is_some()
                    || follower.strict().after(c).is_some_and(|next| next.event_place().is_some())
            };
            let is_told = self.text.trim_end_matches(' ').ends_with(is_bar_sign);
            if let Some(number) =
                follower.bar_sign().filter(|_| self.follows_marks && !is_told && opens())
            {
                self.text.push(number);
                return true;
            }
            match follower.echo(c).filter(|_| self.follows_marks).map(str::to_owned) {
                Some(echo) => {
                    std::iter::once(' ').chain(echo.chars()).for_each(|c| {
                        assert!(follower.take(c), "an echo is checked before it is taken")
                    });
                    echo.chars().for_each(|c| self.figures.take(c));
                    self.queued.extend(echo.chars());
                }
                None if follower.take(c) => self.figures.take(c),
                None => return false,
            }
        }
        self.text.push(c);
        true
    }
}

/// A place in `chances`, each as likely as its share of them; `None` if none is above zero.
fn draw(chances: impl Iterator<Item = f32> + Clone, rng: &mut ChaCha8Rng) -> Option<usize> {
    let mut ticket = rng.random::<f32>() * chances.clone().sum::<f32>();
    let mut drawn = None;
    for (place, chance) in chances.enumerate().filter(|&(_, chance)| chance > 0.0) {
        (drawn, ticket) = (Some(place), ticket - chance);
        if ticket < 0.0 {
            break;
        }
    }
    drawn
}
