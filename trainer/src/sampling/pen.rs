//! Writes one tune's text, a character at a time.

use std::collections::VecDeque;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::brief::Brief;
use crate::matrix::ALIGN;
use crate::net::soften;
use crate::text::{Echoes, Vocabulary, is_bar_sign};

/// Free text that has not ended by now never will. Constrained text always ends.
const MOST_FREE_CHARACTERS: usize = 4000;

/// Read before each tune: a state of zeros is not one that the model knows as a tune's start.
const END_OF_A_TUNE: &str = "c2:|\n\n";
const END_OF_A_REVERSED_TUNE: &str = "4/4:M\n\n";

pub(super) struct Pen {
    rng: ChaCha8Rng,
    /// Follows the text as far as the end of `queued`; `None` for free text.
    follower: Option<Echoes>,
    follows_marks: bool,
    /// Characters that are already decided: the opening, or an echo.
    queued: VecDeque<char>,
    text: String,
    /// Where the tune starts in `text`.
    start: usize,
}

impl Pen {
    pub fn new(brief: &Brief, rng: ChaCha8Rng) -> Self {
        let lead_in = if brief.is_reversed { END_OF_A_REVERSED_TUNE } else { END_OF_A_TUNE };
        Self {
            rng,
            start: lead_in.len(),
            follower: brief.follower.clone(),
            follows_marks: brief.has_marks,
            queued: lead_in.chars().chain(brief.opening.chars()).collect(),
            text: String::new(),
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
        self.queued.is_empty()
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
        soften(chances, logits.len(), 1.0 / temperature);
        let mut total = 1.0;
        while total > 0.0 {
            let mut ticket = self.rng.random::<f32>() * total;
            let passed = |chance: &f32| {
                ticket -= chance;
                ticket < 0.0
            };
            let Some(number) = chances
                .iter()
                .position(passed)
                .or_else(|| chances.iter().rposition(|&chance| chance > 0.0))
            else {
                break;
            };
            if self.accept(vocabulary.character(number)) {
                return;
            }
            chances[number] = 0.0;
            total = chances.iter().sum();
        }
        // Only logits that are not numbers leave nothing to draw.
        let went_on = (0..vocabulary.len()).any(|number| self.accept(vocabulary.character(number)));
        assert!(went_on, "the automaton has a dead end after {:?}", self.text);
    }

    fn accept(&mut self, c: char) -> bool {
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
                    self.queued.extend(echo.chars());
                }
                None if follower.take(c) => {}
                None => return false,
            }
        }
        self.text.push(c);
        true
    }
}
