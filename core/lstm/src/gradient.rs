//! Sums the shards' records into the gradient of every weight.

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use crate::cell::Gates;
use crate::coding::IGNORED;
use crate::embedding::add_gradient;
use crate::layout::{Layout, Tensor};
use crate::matrix::{Left, Matrix, Precision, Product, Strided};
use crate::shard::{Pass, Record, Shard};

/// Rows of a weight matrix that one thread takes at a time, when there are several.
const ROWS_PER_JOB: usize = 48;

type Job<'a> = Box<dyn FnOnce() + Send + 'a>;

/// The shards of a batch that has been run backward.
pub struct Gatherer<'a> {
    pub pass: Pass<'a>,
    pub shards: &'a [Shard],
    pub precision: Precision,
    pub steps: usize,
}

impl<'a> Gatherer<'a> {
    pub fn gather(&'a self, gradient: &mut [f32]) {
        let layout = self.pass.layout;
        let gates = Gates::of(layout.architecture.cell);
        let cells = layout.padded_cells();
        let table = &self.pass.packed.table;
        let mut table = Matrix::zeros(table.data.len() / table.width, table.width);
        gradient.fill(0.0);

        let mut rest = &mut *gradient;
        let mut next = |tensor: Tensor| {
            rest.split_off_mut(..tensor.range().len()).expect("tensors lie end to end")
        };
        let embedding = next(layout.embedding);
        let mut jobs: Vec<Job<'_>> = vec![if layout.has_table() {
            Box::new(|| {
                self.add_rows(|shard| &shard.layers[0].sum_gradients, true, &mut table.data)
            })
        } else {
            Box::new(|| self.add_embeddings(embedding))
        }];
        for (index, layer) in layout.layers.iter().enumerate() {
            let sums = move |shard: &'a Shard| &shard.layers[index].sum_gradients;
            let input = next(layer.input);
            let recurrent = next(layer.recurrent);
            let bias = next(layer.bias);
            jobs.extend(self.products(
                layer.recurrent,
                move |shard| &shard.layers[index].outputs_before,
                sums,
                gates.recurrent.start * cells,
                recurrent,
            ));
            if index > 0 || !layout.has_table() {
                jobs.extend(self.products(
                    layer.input,
                    move |shard| shard.passed_to(index),
                    sums,
                    gates.input.start * cells,
                    input,
                ));
                jobs.push(Box::new(move || self.add_rows(sums, false, bias)));
            }
        }
        let top = layout.layers.len() - 1;
        let head = next(layout.head);
        let head_bias = next(layout.head_bias);
        jobs.extend(self.products(
            layout.head,
            move |shard| &shard.layers[top].outputs_passed,
            |shard| &shard.logit_gradients,
            0,
            head,
        ));
        jobs.push(Box::new(|| self.add_rows(|shard| &shard.logit_gradients, false, head_bias)));
        jobs.into_par_iter().with_max_len(1).for_each(|job| {
            if !(self.pass.is_called_off)() {
                job();
            }
        });

        if layout.has_table() {
            self.backward_through_table(layout, &table, gradient);
        }
        for layer in &layout.layers {
            let recurrent = &mut gradient[layer.recurrent.range()];
            self.pass.dropout.apply_to_weights(layer.recurrent, recurrent);
        }
    }

    /// `gradient += transpose(inputs) * outputs`, taking the outputs from `first_column`.
    fn products<'g>(
        &'a self,
        tensor: Tensor,
        inputs: impl Fn(&'a Shard) -> &'a Record + Copy + Send + 'g,
        outputs: impl Fn(&'a Shard) -> &'a Record + Copy + Send + 'g,
        first_column: usize,
        gradient: &'g mut [f32],
    ) -> impl Iterator<Item = Job<'g>>
    where
        'a: 'g,
    {
        let width = tensor.width();
        let rows = if self.shards.len() == 1 { tensor.rows } else { ROWS_PER_JOB };
        gradient[..tensor.rows * width].chunks_mut(rows * width).enumerate().map(
            move |(index, sums)| -> Job<'g> {
                Box::new(move || {
                    for shard in self.shards {
                        let inputs = &inputs(shard).words;
                        let outputs = &outputs(shard).words;
                        self.precision.multiply(Product {
                            left: Left::across(&inputs.data[index * rows..], inputs.width),
                            right: Strided {
                                data: &outputs.data[first_column..],
                                step: outputs.width,
                            },
                            rows: sums.len() / width,
                            sums: Strided { data: sums, step: width },
                            columns: width,
                            depth: self.precision.words(shard.rows * self.steps),
                        });
                    }
                })
            },
        )
    }

    /// Adds each step's gradient to the embeddings of its features, in the batch's order.
    fn add_embeddings(&self, embedding: &mut [f32]) {
        let per_step = self.pass.layout.coding.per_step();
        for shard in self.shards {
            let width = shard.embedded.width / shard.rows;
            for row in 0..shard.rows {
                for step in 0..self.steps {
                    let input = shard.input(self.pass, row, step);
                    let gradient = &shard.embedded.rows(step..step + 1)[row * width..][..width];
                    if input[0] != IGNORED {
                        add_gradient(embedding, &input[..per_step], gradient);
                    }
                }
            }
        }
    }

    /// Adds every row of a record into `sums`: into its input character's row if `by_character`.
    fn add_rows(
        &self,
        record: impl Fn(&'a Shard) -> &'a Record,
        by_character: bool,
        sums: &mut [f32],
    ) {
        for shard in self.shards {
            let characters =
                by_character.then(|| &self.pass.inputs[shard.first_row * self.steps..]);
            let words = &record(shard).words;
            dispatch!(Level::new(), simd => self.add_rows_with(simd, words, characters, sums));
        }
    }

    #[inline(always)]
    fn add_rows_with<S: Simd>(
        &self,
        _: S,
        words: &Matrix<u32>,
        characters: Option<&[u16]>,
        sums: &mut [f32],
    ) {
        let pair_step = self.precision.words(2) * words.width;
        for (index, pair) in words.data.chunks_exact(pair_step).enumerate() {
            let step = index % self.steps;
            for which in 0..2 {
                let row = 2 * (index / self.steps) + which;
                let target = match characters {
                    Some(characters) => usize::from(characters[row * self.steps + step]),
                    None => 0,
                };
                let sums = &mut sums[target * words.width..][..words.width];
                self.precision.add_unpacked(pair, which, sums);
            }
        }
    }

    /// The table is `embedding * input + bias`, so its gradient gives the gradients of those three.
    fn backward_through_table(&self, layout: &Layout, table: &Matrix<f32>, gradient: &mut [f32]) {
        let precision = self.precision;
        let packed = self.pass.packed;
        let layer = layout.layers[0];
        let width = table.width;
        let first_column = Gates::of(layout.architecture.cell).input.start * layout.padded_cells();
        for row in table.data.chunks_exact(width) {
            for (sum, value) in gradient[layer.bias.range()].iter_mut().zip(row) {
                *sum += value;
            }
        }
        let mut words = vec![0; table.data.len()];
        precision.pack_along(&table.data, &mut words);
        let along = Left::along(&words[precision.words(first_column)..], precision.words(width));
        packed.layers[0].input.backward(
            along,
            layout.coding.symbols(),
            &mut gradient[layout.embedding.range()],
        );
        precision.pack_across(&table.data, width, &mut words, precision.words(2) * width);
        precision.multiply(Product {
            left: packed.embedding_transposed(),
            right: Strided { data: &words[first_column..], step: width },
            sums: Strided { data: &mut gradient[layer.input.range()], step: layer.input.width() },
            rows: layer.input.rows,
            columns: layer.input.width(),
            depth: precision.words(layout.coding.symbols()),
        });
    }
}
