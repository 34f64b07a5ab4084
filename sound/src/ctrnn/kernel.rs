//! Runs networks side by side, one in each SIMD lane.
//!
//! A lane's arithmetic depends on nothing but its own network, so a network gives the same
//! bits at every vector width and beside any neighbours.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch, prelude::*};

use super::transfer::{add_sine, each, scaled_tanh};
use super::voice::Neuron;
use super::{MAX_HIDDEN, Transfer, Voice};

/// Voices run in whole blocks of this many samples.
pub const BLOCK: usize = 16;
/// Pairs of input and of hidden neurons in the usual shape, whose state is kept in registers.
const USUAL_PAIRS: (usize, usize) = (2, 3);

/// One number of two neighbouring neurons, across the lanes' networks. Working on two at once
/// keeps the CPU busy while each waits for its own results.
type Pair<S> = [<S as Simd>::f32s; 2];

/// Runs each voice unheard for `skip` samples, and then for as long as its row, which it fills.
///
/// # Panics
/// Unless there is one row for each voice, and `skip` and the rows' one length are whole blocks.
pub fn record(level: Level, voices: &mut [Voice], skip: usize, mut rows: &mut [&mut [f32]]) {
    let length = rows.first().map_or(0, |row| row.len());
    assert!(voices.len() == rows.len() && rows.iter().all(|row| row.len() == length));
    assert!(skip.is_multiple_of(BLOCK) && length.is_multiple_of(BLOCK));
    for alike in voices.chunk_by_mut(|a, b| a.shape == b.shape) {
        let own_rows = rows.split_off_mut(..alike.len()).unwrap_or_default();
        dispatch!(level, simd => record_alike(simd, alike, skip, own_rows));
    }
}

#[inline(always)]
fn record_alike<S: Simd>(simd: S, voices: &mut [Voice], skip: usize, rows: &mut [&mut [f32]]) {
    for (group, rows) in voices.chunks_mut(S::f32s::LEN).zip(rows.chunks_mut(S::f32s::LEN)) {
        let sine = group[0].shape.transfer() == Transfer::TanhSine;
        let mut bank = Bank::gather(simd, group);
        let pairs = (bank.inputs.len(), bank.hidden.len());
        match (pairs, sine) {
            (USUAL_PAIRS, true) => bank.run::<{ USUAL_PAIRS.1 }>(USUAL_PAIRS, true, skip, rows),
            (USUAL_PAIRS, false) => bank.run::<{ USUAL_PAIRS.1 }>(USUAL_PAIRS, false, skip, rows),
            _ => bank.run::<{ MAX_HIDDEN / 2 }>(pairs, sine, skip, rows),
        }
        bank.scatter(group);
    }
}

/// Voices of one shape, transposed so that each number is a vector across them. An odd neuron
/// out is paired with one that is all zeros.
struct Bank<S: Simd> {
    inputs: Vec<Neuron<Pair<S>>>,
    hidden: Vec<Neuron<Pair<S>>>,
    /// Shape `[hidden pair][input neuron]`.
    input_weights: Vec<Pair<S>>,
    /// Shape `[hidden pair][hidden neuron]`.
    hidden_weights: Vec<Pair<S>>,
    output_unit: S::f32s,
}

impl<S: Simd> Bank<S> {
    #[inline(always)]
    fn gather(simd: S, voices: &[Voice]) -> Self {
        let shape = voices[0].shape;
        let (inputs, hidden) = (0..shape.inputs(), shape.inputs()..shape.neurons());
        // Spare lanes repeat the last voice.
        let across = |number: &dyn Fn(&Voice) -> f32| {
            S::f32s::from_fn(simd, |lane| number(&voices[lane.min(voices.len() - 1)]))
        };
        let pair = |layer: &Range<usize>, first: usize, number: &dyn Fn(&Voice, usize) -> f32| {
            [first, first + 1]
                .map(|n| across(&|voice| if layer.contains(&n) { number(voice, n) } else { 0.0 }))
        };
        let neurons = |layer: &Range<usize>| {
            let pair_from = |first| {
                Neuron::from_fields(|field| {
                    pair(layer, first, &|voice, n| field(&voice.neurons[n]))
                })
            };
            layer.clone().step_by(2).map(pair_from).collect()
        };
        let weights = |from: &Range<usize>| {
            let sources = from.start..from.start + from.len().next_multiple_of(2);
            let weight = |voice: &Voice, to: usize, source: usize| {
                if from.contains(&source) {
                    voice.weights[(to - hidden.start) * shape.neurons() + source]
                } else {
                    0.0
                }
            };
            let links = hidden
                .clone()
                .step_by(2)
                .flat_map(|first| sources.clone().map(move |source| (first, source)));
            links
                .map(|(first, source)| pair(&hidden, first, &|voice, to| weight(voice, to, source)))
                .collect()
        };
        Self {
            inputs: neurons(&inputs),
            hidden: neurons(&hidden),
            input_weights: weights(&inputs),
            hidden_weights: weights(&hidden),
            output_unit: across(&|voice| voice.output_unit),
        }
    }

    #[inline(always)]
    fn scatter(&self, voices: &mut [Voice]) {
        for (lane, voice) in voices.iter_mut().enumerate() {
            let (inputs, hidden) = voice.neurons.split_at_mut(voice.shape.inputs());
            for (layer, pairs) in [(inputs, &self.inputs), (hidden, &self.hidden)] {
                for (n, neuron) in layer.iter_mut().enumerate() {
                    neuron.activation = pairs[n / 2].activation[n % 2][lane];
                    neuron.output = pairs[n / 2].output[n % 2][lane];
                }
            }
        }
    }

    /// `ROOM` is at least the number of hidden pairs. Given constants, all the loops unroll.
    #[inline(always)]
    fn run<const ROOM: usize>(
        &mut self,
        (input_pairs, pairs): (usize, usize),
        sine: bool,
        skip: usize,
        rows: &mut [&mut [f32]],
    ) {
        let (inputs, hidden) = (&mut self.inputs[..input_pairs], &mut self.hidden[..pairs]);
        let input_weights = &self.input_weights[..pairs * 2 * input_pairs];
        let weights = &self.hidden_weights[..pairs * 2 * pairs];
        let [mut activations, mut outputs, mut feeds] = [[hidden[0].output; ROOM]; 3];
        for n in 0..pairs {
            (activations[n], outputs[n]) = (hidden[n].activation, hidden[n].output);
        }
        refresh_feeds::<S>(&mut feeds, hidden, input_weights, inputs);

        let (mut block, mut inputs_moving) = ([self.output_unit; BLOCK], true);
        for start in (0..skip + rows[0].len()).step_by(BLOCK) {
            for sample in &mut block {
                // Otherwise the compiler copies every coefficient to the stack, once a block.
                let (hidden, weights) = std::hint::black_box((&*hidden, weights));
                let (hidden, weights) = (&hidden[..pairs], &weights[..pairs * 2 * pairs]);
                for n in 0..pairs {
                    let mut drive = feeds[n];
                    for source in 0..2 * pairs {
                        drive = add_product::<S>(
                            drive,
                            &weights[n * 2 * pairs + source],
                            outputs[source / 2][source % 2],
                        );
                    }
                    activations[n] = leak::<S>(&hidden[n], activations[n], drive);
                }
                for n in 0..pairs {
                    outputs[n] = fire::<S>(&hidden[n], activations[n], sine);
                }
                if inputs_moving {
                    for input in inputs.iter_mut() {
                        input.activation = leak::<S>(input, input.activation, input.offset);
                        input.output = fire::<S>(input, input.activation, sine);
                    }
                    refresh_feeds::<S>(&mut feeds, hidden, input_weights, inputs);
                }
                *sample = outputs[0][0] * self.output_unit;
            }
            inputs_moving = inputs_moving && !have_settled::<S>(inputs);
            if let Some(start) = start.checked_sub(skip) {
                store_transposed::<S>(&block, rows, start);
            }
        }
        for n in 0..pairs {
            (hidden[n].activation, hidden[n].output) = (activations[n], outputs[n]);
        }
    }
}

#[inline(always)]
fn add_product<S: Simd>(sum: Pair<S>, weights: &Pair<S>, output: S::f32s) -> Pair<S> {
    each!(sum, |v| weights[v].mul_add_precise(output, sum[v]))
}

#[inline(always)]
fn leak<S: Simd>(neuron: &Neuron<Pair<S>>, activation: Pair<S>, drive: Pair<S>) -> Pair<S> {
    each!(drive, |v| neuron.decay[v].mul_add_precise(activation[v], drive[v]))
}

#[inline(always)]
fn fire<S: Simd>(neuron: &Neuron<Pair<S>>, activation: Pair<S>, sine: bool) -> Pair<S> {
    let squashed = scaled_tanh(activation, &neuron.tanh_quotient, &neuron.tanh_remainder);
    if sine {
        add_sine(each!(activation, |v| activation[v] * neuron.sine_turns[v]), &squashed)
    } else {
        squashed
    }
}

/// A hidden neuron's feed is its offset plus all that the input neurons give it.
#[inline(always)]
fn refresh_feeds<S: Simd>(
    feeds: &mut [Pair<S>],
    hidden: &[Neuron<Pair<S>>],
    weights: &[Pair<S>],
    inputs: &[Neuron<Pair<S>>],
) {
    let sources = 2 * inputs.len();
    for n in 0..hidden.len() {
        feeds[n] = hidden[n].offset;
        for source in 0..sources {
            feeds[n] = add_product::<S>(
                feeds[n],
                &weights[n * sources + source],
                inputs[source / 2].output[source % 2],
            );
        }
    }
}

/// Whether another step would leave every input neuron as it is, so that all can be skipped.
#[inline(always)]
fn have_settled<S: Simd>(inputs: &[Neuron<Pair<S>>]) -> bool {
    let mut settled = true;
    for input in inputs {
        let next = leak::<S>(input, input.activation, input.offset);
        settled &= (next[0].simd_eq(input.activation[0]) & next[1].simd_eq(input.activation[1]))
            .all_true();
    }
    settled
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
