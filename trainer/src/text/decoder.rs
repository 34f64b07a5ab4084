//! Writes one tune's text, a character at a time.

use std::collections::VecDeque;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use tunefinch_lstm::{ALIGN, softmax};
use tunefinch_tune::abc::Strict;

use super::Vocabulary;
use super::prompt::Prompt;

/// Free text that has not ended by now never will. Constrained text always ends.
const MOST_FREE_CHARACTERS: usize = 4000;

/// Read before each tune: a state of zeros is not one that the model knows as a tune's start.
const END_OF_A_TUNE: &str = "c2:|\n\n";
const END_OF_A_REVERSED_TUNE: &str = "4/4:M\n\n";

/// Draws each character from those that keep the text valid ABC.
pub(super) struct ConstrainedDecoder {
    rng: ChaCha8Rng,
    /// Follows the text as far as the end of `queued`; `None` for free text.
    automaton: Option<Strict>,
    /// The characters of the opening that are still to be read.
    queued: VecDeque<char>,
    text: String,
    /// Where the tune starts in `text`.
    start: usize,
}

impl ConstrainedDecoder {
    pub fn new(prompt: &Prompt, rng: ChaCha8Rng) -> Self {
        let lead_in = if prompt.is_reversed { END_OF_A_REVERSED_TUNE } else { END_OF_A_TUNE };
        Self {
            rng,
            automaton: prompt.automaton,
            queued: lead_in.chars().chain(prompt.opening.chars()).collect(),
            text: String::new(),
            start: lead_in.len(),
        }
    }

    /// The character to feed the model.
    pub fn last(&self) -> char {
        self.text.chars().next_back().unwrap_or('\n')
    }

    pub fn text(&self) -> &str {
        self.text.get(self.start..).unwrap_or_default()
    }

    pub fn characters(&self) -> u64 {
        self.text().chars().count() as u64
    }

    pub fn is_done(&self) -> bool {
        let has_ended = || {
            self.text.ends_with("\n\n") && !self.text().trim().is_empty()
                || self.text.len() >= MOST_FREE_CHARACTERS
        };
        self.queued.is_empty() && self.automaton.map_or_else(has_ended, |own| own.is_finished())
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
        while let Some(number) = draw(chances, &mut self.rng) {
            if self.accept(vocabulary.character(number)) {
                return;
            }
            chances[number] = 0.0;
        }
        // Only logits that are not numbers leave nothing to draw.
        let has_taken_one = (0..vocabulary.len()).any(|own| self.accept(vocabulary.character(own)));
        assert!(has_taken_one, "the automaton has a dead end after {:?}", self.text);
    }

    fn accept(&mut self, c: char) -> bool {
        if let Some(automaton) = &mut self.automaton {
            let Some(next) = automaton.after(c) else { return false };
            *automaton = next;
        }
        self.text.push(c);
        true
    }
}

/// A place in `chances`, each as likely as its share of them; `None` if none is above zero.
fn draw(chances: &[f32], rng: &mut ChaCha8Rng) -> Option<usize> {
    let mut ticket = rng.random::<f32>() * chances.iter().sum::<f32>();
    let mut drawn = None;
    for (place, chance) in chances.iter().enumerate().filter(|&(_, &chance)| chance > 0.0) {
        drawn = Some(place);
        ticket -= chance;
        if ticket < 0.0 {
            break;
        }
    }
    drawn
}
