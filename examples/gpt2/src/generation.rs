//! The forward pass, and the loop around it.

use anyhow::{Result, ensure};
use hip::{Buffer, Graph};
use ops::prelude::*;
use rocblas::{Blas, MatrixBuffer};

use crate::kernels::rows;
use crate::model::Linear;
use crate::{Model, Weight};

/// The tokens that follow a prompt, each the likeliest. It ends early with the end of the text, or
/// after an error.
#[derive(Debug)]
pub struct Generation<'a, T: Weight> {
    state: State<'a, T>,
    /// The prompt, until it has been run.
    prompt: Option<Buffer<u32>>,
    /// The newest token: one step's output, and the next one's input.
    token: Buffer<u32>,
    /// A step for one token, recorded when it is first needed.
    step: Option<Graph>,
    remaining: usize,
}

/// What the model has made of a text so far.
#[derive(Debug)]
struct State<'a, T: Weight> {
    model: &'a Model<T>,
    blas: Blas,
    /// For each block, a key and a value for each position.
    caches: Vec<MatrixBuffer<T>>,
    /// The number of positions in the caches. It lies on the GPU, where a graph can advance it.
    len: Buffer<usize>,
    scores: Buffer<f32>,
}

impl<T: Weight> Model<T> {
    /// Begins to add up to `count` tokens to `prompt`, on a stream of its own.
    pub fn generate(&self, prompt: &[u32], count: usize) -> Result<Generation<'_, T>> {
        self.config.check_request(prompt, count)?;
        let stream = self.device.create_stream()?;
        // Frozen weights need no fence. If anything did, generations would wait for each other.
        stream.set_strict(true);
        let cache = |_| rows(&stream, [prompt.len() + count, 2 * self.config.width]);
        Ok(Generation {
            state: State {
                model: self,
                blas: Blas::new(&stream)?,
                caches: self.blocks.iter().map(cache).collect::<Result<_>>()?,
                len: stream.zeros(1)?,
                scores: stream.zeros(self.config.vocabulary)?,
            },
            prompt: Some(stream.upload(prompt)?),
            token: stream.alloc(1)?,
            step: None,
            remaining: count,
        })
    }
}

impl<T: Weight> Generation<'_, T> {
    /// The logits from which the newest token was chosen.
    pub fn scores(&self) -> Result<Vec<f32>> {
        Ok(self.state.scores.to_vec()?)
    }

    /// Runs the whole prompt at once the first time, and from then on replays a graph.
    fn advance(&mut self) -> Result<u32> {
        let Self { state, token, .. } = self;
        if let Some(prompt) = self.prompt.take() {
            state.score(&prompt)?;
            state.choose(token, prompt.len())?;
        } else if let Some(step) = &self.step {
            step.launch()?;
        } else {
            let (step, ()) = state.blas.stream().clone().capture(|| {
                state.score(token)?;
                state.choose(token, 1)
            })?;
            self.step.insert(step).launch()?;
        }
        let token = token.to_vec()?[0];
        ensure!(
            (token as usize) < state.scores.len(),
            "the model's numbers overflowed: its weights are damaged, or too large for this precision"
        );
        Ok(token)
    }
}

impl<T: Weight> Iterator for Generation<'_, T> {
    type Item = Result<u32>;

    fn next(&mut self) -> Option<Self::Item> {
        self.remaining = self.remaining.checked_sub(1)?;
        match self.advance() {
            Ok(token) if Some(token) != self.state.model.config.end_of_text => Some(Ok(token)),
            end => {
                self.remaining = 0;
                end.err().map(Err)
            }
        }
    }
}

impl<T: Weight> State<'_, T> {
    /// Queues the model on `tokens`, which leaves the scores for the token after them.
    fn score(&mut self, tokens: &Buffer<u32>) -> Result<()> {
        let Self {
            model, blas, len, ..
        } = self;
        let (stream, kernels) = (blas.stream(), &model.kernels);
        // `out = input * weight + bias + keep * out`
        let apply =
            |layer: &Linear<T>, input: &MatrixBuffer<T>, keep: f32, out: &mut MatrixBuffer<f32>| {
                blas.gemm(1.0, input.view(), layer.weight.view(), keep, out.view_mut())?;
                let shape = out.shape();
                anyhow::Ok(out.shaped_mut(shape)?.update(|out| out + &layer.bias)?)
            };
        let project = |layer: &Linear<T>, input: &MatrixBuffer<T>| {
            let mut out = rows(stream, [tokens.len(), layer.bias.len()])?;
            apply(layer, input, 0.0, &mut out).map(|()| out)
        };
        // The same, with GELU in the kernel that adds the bias.
        let activate = |layer: &Linear<T>, input: &MatrixBuffer<T>| {
            let shape = [tokens.len(), layer.bias.len()];
            let (mut product, mut out) = (rows::<f32>(stream, shape)?, rows::<T>(stream, shape)?);
            blas.gemm(
                1.0,
                input.view(),
                layer.weight.view(),
                0.0,
                product.view_mut(),
            )?;
            let x = product.shaped(shape)? + &layer.bias;
            let gelu = 0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044715 * x * x * x)).tanh());
            out.shaped_mut(shape)?.assign(gelu.convert())?;
            anyhow::Ok(out)
        };

        let mut x = kernels.embed(stream, tokens, len, &model.tokens, &model.positions)?;
        for (block, cache) in model.blocks.iter().zip(&mut self.caches) {
            let normal = kernels.normalize(stream, &x, &block.attention_norm)?;
            let queries = project(&block.attention_in, &normal)?;
            let mixed = kernels.attend(stream, &queries, cache, len, model.config.heads)?;
            apply(&block.attention_out, &mixed, 1.0, &mut x)?;

            let normal = kernels.normalize(stream, &x, &block.feed_norm)?;
            let inner = activate(&block.feed_in, &normal)?;
            apply(&block.feed_out, &inner, 1.0, &mut x)?;
        }
        let normal = kernels.normalize(stream, &x, &model.final_norm)?;
        let last = normal.view().row(tokens.len() - 1)?;
        Ok(blas.gemv(1.0, model.tokens.view(), last, 0.0, &mut self.scores)?)
    }

    /// Queues the choice of the next token, after a pass over `done` of them.
    fn choose(&mut self, token: &mut Buffer<u32>, done: usize) -> Result<()> {
        let (stream, kernels) = (self.blas.stream(), &self.model.kernels);
        kernels.choose(stream, &self.scores, token, &mut self.len, done)
    }
}
