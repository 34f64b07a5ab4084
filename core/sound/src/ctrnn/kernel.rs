//! Runs networks side by side, one in each SIMD lane.
//!
//! A lane's arithmetic depends on nothing but its own network, so a network gives the same
//! bits at every vector width and beside any neighbours.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch, prelude::*};
use tunefinch_maths::{add_sine, each, scaled_tanh};

use super::network::{MAX_HIDDEN, Transfer};
use super::voice::{Neuron, Voice};

/// Voices run in whole blocks of this many samples.
pub const BLOCK: usize = 16;
/// Pairs of input and of hidden neurons in the usual shape, whose state is kept in registers.
const USUAL_PAIRS: PairCounts = PairCounts { inputs: 2, hidden: 3 };

/// How many pairs the neurons of each layer make.
#[derive(Clone, Copy, PartialEq)]
struct PairCounts {
    inputs: usize,
    hidden: usize,
}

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
    const USUAL: usize = USUAL_PAIRS.hidden;
    let lanes = S::f32s::LEN;
    let shape = voices[0].shape;
    let pairs =
        PairCounts { inputs: shape.inputs().div_ceil(2), hidden: shape.hidden().div_ceil(2) };
    let is_usual = pairs == USUAL_PAIRS;
    let sine = shape.transfer() == Transfer::TanhSine;
    // One bank's step is a chain of some 70 cycles, whose gaps a second bank's fills.
    let together = if is_usual { 2 * lanes } else { lanes };
    for group in voices.chunks_mut(together).zip(rows.chunks_mut(together)) {
        match (is_usual, group.0.len() > lanes, sine) {
            (true, true, true) => run::<S, 2, USUAL>(simd, group, USUAL_PAIRS, true, skip),
            (true, true, false) => run::<S, 2, USUAL>(simd, group, USUAL_PAIRS, false, skip),
            (true, false, _) => run::<S, 1, USUAL>(simd, group, USUAL_PAIRS, sine, skip),
            (false, ..) => run::<S, 1, { MAX_HIDDEN / 2 }>(simd, group, pairs, sine, skip),
        }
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

/// A vector with one `number` of each voice. Spare lanes repeat the last voice.
#[inline(always)]
fn across<S: Simd>(simd: S, voices: &[Voice], number: impl Fn(&Voice) -> f32) -> S::f32s {
    S::f32s::from_fn(simd, |lane| number(&voices[lane.min(voices.len() - 1)]))
}

/// One `number` of neuron `first` and of the next.
#[inline(always)]
fn pair<S: Simd>(
    simd: S,
    voices: &[Voice],
    layer: &Range<usize>,
    first: usize,
    number: impl Fn(&Voice, usize) -> f32,
) -> Pair<S> {
    [first, first + 1].map(|n| {
        across(simd, voices, |voice| if layer.contains(&n) { number(voice, n) } else { 0.0 })
    })
}

impl<S: Simd> Bank<S> {
    #[inline(always)]
    fn gather(simd: S, voices: &[Voice]) -> Self {
        let shape = voices[0].shape;
        let inputs = 0..shape.inputs();
        let hidden = shape.inputs()..shape.neurons();
        let neurons = |layer: &Range<usize>| {
            let pair_from = |first| {
                Neuron::from_fields(|field| {
                    pair(simd, voices, layer, first, |voice, n| field(&voice.neurons[n]))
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
                .map(|(first, source)| {
                    pair(simd, voices, &hidden, first, |voice, to| weight(voice, to, source))
                })
                .collect()
        };
        Self {
            inputs: neurons(&inputs),
            hidden: neurons(&hidden),
            input_weights: weights(&inputs),
            hidden_weights: weights(&hidden),
            output_unit: across(simd, voices, |voice| voice.output_unit),
        }
    }

    /// A hidden neuron's feed is its offset plus all that the input neurons give it.
    #[inline(always)]
    fn refresh_feeds(&self, feeds: &mut [Pair<S>], input_pairs: usize, pairs: usize) {
        let sources = 2 * input_pairs;
        let inputs = &self.inputs[..input_pairs];
        let hidden = &self.hidden[..pairs];
        let weights = &self.input_weights[..pairs * sources];
        for n in 0..pairs {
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
}

/// Runs `BANKS` vectors of voices, step about. `ROOM` is at least the number of hidden pairs. Given
/// constants, all the loops unroll.
#[inline(always)]
fn run<S: Simd, const BANKS: usize, const ROOM: usize>(
    simd: S,
    (voices, rows): (&mut [Voice], &mut [&mut [f32]]),
    PairCounts { inputs: input_pairs, hidden: pairs }: PairCounts,
    sine: bool,
    skip: usize,
) {
    let lanes = S::f32s::LEN;
    let mut banks: [Bank<S>; BANKS] =
        std::array::from_fn(|b| Bank::gather(simd, &voices[b * lanes..]));
    let [mut activations, mut outputs, mut feeds] = [[[banks[0].hidden[0].output; ROOM]; BANKS]; 3];
    for (b, bank) in banks.iter().enumerate() {
        for n in 0..pairs {
            activations[b][n] = bank.hidden[n].activation;
            outputs[b][n] = bank.hidden[n].output;
        }
        bank.refresh_feeds(&mut feeds[b], input_pairs, pairs);
    }

    let mut blocks = [[banks[0].output_unit; BLOCK]; BANKS];
    let mut inputs_moving = [true; BANKS];
    for start in (0..skip + rows[0].len()).step_by(BLOCK) {
        #[allow(
            clippy::needless_range_loop,
            reason = "it indexes each bank's block, not the banks"
        )]
        for sample in 0..BLOCK {
            for b in 0..BANKS {
                let hidden = &banks[b].hidden[..pairs];
                let weights = &banks[b].hidden_weights[..pairs * 2 * pairs];
                for n in 0..pairs {
                    let mut drive = feeds[b][n];
                    for source in 0..2 * pairs {
                        drive = add_product::<S>(
                            drive,
                            &weights[n * 2 * pairs + source],
                            outputs[b][source / 2][source % 2],
                        );
                    }
                    activations[b][n] = leak::<S>(&hidden[n], activations[b][n], drive);
                }
            }
            for b in 0..BANKS {
                let hidden = &banks[b].hidden[..pairs];
                for n in 0..pairs {
                    outputs[b][n] = fire::<S>(&hidden[n], activations[b][n], sine);
                }
                blocks[b][sample] = outputs[b][0][0] * banks[b].output_unit;
            }
            for b in 0..BANKS {
                if inputs_moving[b] {
                    for input in &mut banks[b].inputs[..input_pairs] {
                        input.activation = leak::<S>(input, input.activation, input.offset);
                        input.output = fire::<S>(input, input.activation, sine);
                    }
                    banks[b].refresh_feeds(&mut feeds[b], input_pairs, pairs);
                }
            }
        }
        for (moving, bank) in inputs_moving.iter_mut().zip(&banks) {
            *moving = *moving && !have_settled::<S>(&bank.inputs);
        }
        if let Some(start) = start.checked_sub(skip) {
            for (block, rows) in blocks.iter().zip(rows.chunks_mut(lanes)) {
                store_transposed::<S>(block, rows, start);
            }
        }
    }
    for (b, (bank, voices)) in banks.iter_mut().zip(voices.chunks_mut(lanes)).enumerate() {
        for n in 0..pairs {
            bank.hidden[n].activation = activations[b][n];
            bank.hidden[n].output = outputs[b][n];
        }
        bank.scatter(voices);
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
