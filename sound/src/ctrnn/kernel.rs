//! Runs networks side by side, one in each SIMD lane.
//!
//! A lane's arithmetic depends on nothing but its own network, so a network gives the same
//! bits at every vector width and beside any neighbours.

use std::array::from_fn;

use fearless_simd::{Level, Simd, dispatch, prelude::*};

use super::transfer::{add_sine, each, scaled_tanh};
use super::voice::Neuron;
use super::{Transfer, Voice};

/// Voices run in whole blocks of this many samples.
pub const BLOCK: usize = 16;
/// Each step waits on the last, so independent vectors are needed to keep the CPU busy.
const IN_FLIGHT: usize = 2;
/// The usual size gets its own unrolled copy of the kernel.
const USUAL_HIDDEN: usize = 6;

type Lanes<S> = [<S as Simd>::f32s; IN_FLIGHT];

/// Runs each voice for `samples`, a multiple of [`BLOCK`], and discards its output.
pub fn advance(level: Level, voices: &mut [Voice], samples: usize) {
    run(level, voices, samples, &mut []);
}

/// Runs each voice for as long as its row, a multiple of [`BLOCK`], and fills the row.
///
/// # Panics
/// If there is not one row for each voice, or the rows differ in length.
pub fn record(level: Level, voices: &mut [Voice], rows: &mut [&mut [f32]]) {
    assert_eq!(voices.len(), rows.len());
    let samples = rows.first().map_or(0, |row| row.len());
    assert!(rows.iter().all(|row| row.len() == samples));
    run(level, voices, samples, rows);
}

fn run(level: Level, voices: &mut [Voice], samples: usize, mut rows: &mut [&mut [f32]]) {
    assert!(samples.is_multiple_of(BLOCK), "{samples} samples are not whole blocks");
    for alike in voices.chunk_by_mut(|a, b| a.shape == b.shape) {
        let own_rows = rows.split_off_mut(..alike.len().min(rows.len())).unwrap_or_default();
        dispatch!(level, simd => run_alike(simd, alike, samples, own_rows));
    }
}

#[inline(always)]
fn run_alike<S: Simd>(simd: S, voices: &mut [Voice], samples: usize, mut rows: &mut [&mut [f32]]) {
    for group in voices.chunks_mut(IN_FLIGHT * S::f32s::LEN) {
        let rows = rows.split_off_mut(..group.len().min(rows.len())).unwrap_or_default();
        let shape = group[0].shape;
        let mut bank = Bank::gather(simd, group);
        match (shape.hidden(), shape.transfer()) {
            (USUAL_HIDDEN, Transfer::TanhSine) => bank.run(USUAL_HIDDEN, true, samples, rows),
            (USUAL_HIDDEN, Transfer::Tanh) => bank.run(USUAL_HIDDEN, false, samples, rows),
            (hidden, transfer) => bank.run(hidden, transfer == Transfer::TanhSine, samples, rows),
        }
        bank.scatter(group);
    }
}

/// Voices of one shape, transposed so that each number is a vector across them.
struct Bank<S: Simd> {
    simd: S,
    inputs: Vec<Neuron<Lanes<S>>>,
    hidden: Vec<Neuron<Lanes<S>>>,
    /// Shape `[hidden][inputs]`.
    input_weights: Vec<Lanes<S>>,
    /// Shape `[hidden][hidden]`.
    hidden_weights: Vec<Lanes<S>>,
    /// Each hidden neuron's offset plus all that the input neurons give it.
    feed: Vec<Lanes<S>>,
    output_unit: Lanes<S>,
}

impl<S: Simd> Bank<S> {
    #[inline(always)]
    fn gather(simd: S, voices: &[Voice]) -> Self {
        let shape = voices[0].shape;
        let mut inputs: Vec<_> = (0..shape.neurons())
            .map(|n| Neuron {
                decay: across(simd, voices, |voice| voice.neurons[n].decay),
                offset: across(simd, voices, |voice| voice.neurons[n].offset),
                tanh_quotient: across(simd, voices, |voice| voice.neurons[n].tanh_quotient),
                tanh_remainder: across(simd, voices, |voice| voice.neurons[n].tanh_remainder),
                sine_turns: across(simd, voices, |voice| voice.neurons[n].sine_turns),
                activation: across(simd, voices, |voice| voice.neurons[n].activation),
                output: across(simd, voices, |voice| voice.neurons[n].output),
            })
            .collect();
        let hidden = inputs.split_off(shape.inputs());
        let (mut input_weights, mut hidden_weights) = (Vec::new(), Vec::new());
        for index in 0..voices[0].weights.len() {
            let from_input = index % shape.neurons() < shape.inputs();
            let table = if from_input { &mut input_weights } else { &mut hidden_weights };
            table.push(across(simd, voices, |voice| voice.weights[index]));
        }
        let feed = hidden.iter().map(|neuron| neuron.offset).collect();
        let output_unit = across(simd, voices, |voice| voice.output_unit);
        Self { simd, inputs, hidden, input_weights, hidden_weights, feed, output_unit }
    }

    #[inline(always)]
    fn scatter(&self, voices: &mut [Voice]) {
        for (index, voice) in voices.iter_mut().enumerate() {
            let (vector, lane) = (index / S::f32s::LEN, index % S::f32s::LEN);
            for (own, shared) in
                voice.neurons.iter_mut().zip(self.inputs.iter().chain(&self.hidden))
            {
                own.activation = shared.activation[vector][lane];
                own.output = shared.output[vector][lane];
            }
        }
    }

    #[inline(always)]
    fn run(&mut self, hidden: usize, sine: bool, samples: usize, rows: &mut [&mut [f32]]) {
        let mut block = [[S::f32s::splat(self.simd, 0.0); BLOCK]; IN_FLIGHT];
        let mut inputs_moving = true;
        self.refresh_feed(hidden);
        for start in (0..samples).step_by(BLOCK) {
            let first_input_states = inputs_moving.then(|| self.input_activations());
            for step in 0..BLOCK {
                step_hidden::<S>(
                    &mut self.hidden[..hidden],
                    &self.hidden_weights,
                    &self.feed,
                    sine,
                );
                if inputs_moving {
                    step_inputs::<S>(&mut self.inputs, sine);
                    self.refresh_feed(hidden);
                }
                for (v, outputs) in block.iter_mut().enumerate() {
                    outputs[step] = self.hidden[0].output[v] * self.output_unit[v];
                }
            }
            // An input neuron only ever moves one way, so once it stalls it is skipped exactly.
            inputs_moving =
                first_input_states.is_some_and(|first| first != self.input_activations());
            for (outputs, rows) in block.iter_mut().zip(rows.chunks_mut(S::f32s::LEN)) {
                store_transposed::<S>(outputs, rows, start);
            }
        }
    }

    #[inline(always)]
    fn input_activations(&self) -> Vec<f32> {
        let mut activations = Vec::with_capacity(self.inputs.len() * IN_FLIGHT * S::f32s::LEN);
        for vector in self.inputs.iter().flat_map(|neuron| &neuron.activation) {
            activations.extend_from_slice(vector.as_slice());
        }
        activations
    }

    #[inline(always)]
    fn refresh_feed(&mut self, hidden: usize) {
        let rows = self.input_weights.chunks_exact(self.inputs.len());
        for ((feed, neuron), weights) in self.feed.iter_mut().zip(&self.hidden[..hidden]).zip(rows)
        {
            *feed = weighted_sum::<S>(neuron.offset, weights, &self.inputs);
        }
    }
}

/// Spare lanes repeat the last voice.
#[inline(always)]
fn across<S: Simd>(simd: S, voices: &[Voice], number: impl Fn(&Voice) -> f32) -> Lanes<S> {
    let voice = |index: usize| &voices[index.min(voices.len() - 1)];
    from_fn(|vector| S::f32s::from_fn(simd, |lane| number(voice(vector * S::f32s::LEN + lane))))
}

#[inline(always)]
fn weighted_sum<S: Simd>(
    mut sum: Lanes<S>,
    weights: &[Lanes<S>],
    from: &[Neuron<Lanes<S>>],
) -> Lanes<S> {
    for (weight, neuron) in weights.iter().zip(from) {
        sum = each!(sum, |v| weight[v].mul_add_precise(neuron.output[v], sum[v]));
    }
    sum
}

#[inline(always)]
fn step_hidden<S: Simd>(
    neurons: &mut [Neuron<Lanes<S>>],
    weights: &[Lanes<S>],
    feed: &[Lanes<S>],
    sine: bool,
) {
    let count = neurons.len();
    let (weights, feed) = (&weights[..count * count], &feed[..count]);
    for n in 0..count {
        let drive = weighted_sum::<S>(feed[n], &weights[n * count..][..count], neurons);
        leak::<S>(&mut neurons[n], drive);
    }
    fire::<S>(neurons, sine);
}

#[inline(always)]
fn step_inputs<S: Simd>(neurons: &mut [Neuron<Lanes<S>>], sine: bool) {
    for neuron in neurons.iter_mut() {
        leak::<S>(neuron, neuron.offset);
    }
    fire::<S>(neurons, sine);
}

#[inline(always)]
fn leak<S: Simd>(neuron: &mut Neuron<Lanes<S>>, drive: Lanes<S>) {
    neuron.activation =
        each!(drive, |v| neuron.decay[v].mul_add_precise(neuron.activation[v], drive[v]));
}

#[inline(always)]
fn fire<S: Simd>(neurons: &mut [Neuron<Lanes<S>>], sine: bool) {
    for neuron in neurons.iter_mut() {
        neuron.output =
            scaled_tanh(neuron.activation, &neuron.tanh_quotient, &neuron.tanh_remainder);
    }
    if sine {
        for neuron in neurons {
            let turns = each!(neuron.activation, |v| neuron.activation[v] * neuron.sine_turns[v]);
            neuron.output = add_sine(turns, &neuron.output);
        }
    }
}

/// Turns a vector for each step into a run of samples for each lane, by perfect shuffles.
#[inline(always)]
fn store_transposed<S: Simd>(steps: &[S::f32s; BLOCK], rows: &mut [&mut [f32]], start: usize) {
    let mut vectors = *steps;
    for _ in 0..BLOCK.ilog2() {
        let before = vectors;
        for index in 0..BLOCK / 2 {
            (vectors[2 * index], vectors[2 * index + 1]) =
                before[index].interleave(before[index + BLOCK / 2]);
        }
    }
    for (row, run) in rows.iter_mut().zip(vectors.chunks_exact(BLOCK / S::f32s::LEN)) {
        for (part, vector) in row[start..start + BLOCK].chunks_exact_mut(S::f32s::LEN).zip(run) {
            vector.store_slice(part);
        }
    }
}
