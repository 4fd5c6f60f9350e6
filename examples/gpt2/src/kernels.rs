//! The launches of `kernels.hip`. Each checks the shapes that its kernel relies on.

use std::marker::PhantomData;

use anyhow::{Result, ensure};
use hip::rtc::Program;
use hip::{Buffer, Device, Frozen, Grid, Kernel, Stream};
use rocblas::{FrozenMatrix, MatrixBuffer, Order, Scalar};

use crate::Weight;

/// The size of every block, and a power of two.
const THREADS: usize = 256;

#[derive(Debug)]
pub(crate) struct Norm {
    pub(crate) gain: Frozen<f32>,
    pub(crate) bias: Frozen<f32>,
    pub(crate) epsilon: f32,
}

/// A matrix with a row for each token, yet to be written.
pub(crate) fn rows<T: Scalar>(stream: &Stream, shape: [usize; 2]) -> Result<MatrixBuffer<T>> {
    Ok(MatrixBuffer::alloc(stream, shape, Order::RowMajor)?)
}

#[derive(Debug)]
pub(crate) struct Kernels<T> {
    embed: Kernel,
    normalize: Kernel,
    remember: Kernel,
    attend: Kernel,
    choose: Kernel,
    compiled_for: PhantomData<T>,
}

impl<T: Weight> Kernels<T> {
    pub(crate) fn compile(device: Device) -> Result<Self> {
        let program = Program::new(include_str!("kernels.hip"))
            .define("WEIGHT", T::IN_HIP)
            .define("THREADS", THREADS);
        let module = device.load(&program.compile(device)?)?;
        Ok(Self {
            embed: module.kernel("embed")?,
            normalize: module.kernel("normalize")?,
            remember: module.kernel("remember")?,
            attend: module.kernel("attend")?,
            choose: module.kernel("choose")?,
            compiled_for: PhantomData,
        })
    }

    /// The sum of each token's row of `words`, which is column-major, and its position's row of `positions`.
    pub(crate) fn embed(
        &self,
        stream: &Stream,
        tokens: &Buffer<u32>,
        start: &Buffer<usize>,
        words: &FrozenMatrix<T>,
        positions: &FrozenMatrix<T>,
    ) -> Result<MatrixBuffer<f32>> {
        let ([vocabulary, width], [context, _]) = (words.shape(), positions.shape());
        ensure!(positions.shape()[1] == width && start.len() == 1);
        let mut out = rows(stream, [tokens.len(), width])?;
        let mut launch = self.embed.on(stream);
        launch.arg(&mut out).arg(tokens).arg(start);
        launch
            .arg(words)
            .arg(vocabulary)
            .arg(positions)
            .arg(context)
            .arg(width);
        // SAFETY: it writes a row for each token, and checks the token and the position itself.
        unsafe { launch.launch(Grid::new(tokens.len(), THREADS))? };
        Ok(out)
    }

    pub(crate) fn normalize(
        &self,
        stream: &Stream,
        input: &MatrixBuffer<f32>,
        norm: &Norm,
    ) -> Result<MatrixBuffer<T>> {
        let [count, width] = input.shape();
        ensure!(norm.gain.len() == width && norm.bias.len() == width);
        let mut out = rows(stream, input.shape())?;
        let mut launch = self.normalize.on(stream);
        launch
            .arg(&mut out)
            .arg(input)
            .arg(&norm.gain)
            .arg(&norm.bias);
        launch.arg(width).arg(norm.epsilon);
        // SAFETY: both matrices have `count` rows, and all rows and vectors are `width` long.
        unsafe { launch.launch(Grid::new(count, THREADS))? };
        Ok(out)
    }

    /// Adds the keys and values of `input` to `cache`, and lets each query see those up to its own.
    pub(crate) fn attend(
        &self,
        stream: &Stream,
        input: &MatrixBuffer<f32>,
        cache: &mut MatrixBuffer<T>,
        start: &Buffer<usize>,
        heads: usize,
    ) -> Result<MatrixBuffer<T>> {
        let ([count, triple], [capacity, pair]) = (input.shape(), cache.shape());
        let width = pair / 2;
        ensure!(triple == 3 * width && start.len() == 1);

        let mut launch = self.remember.on(stream);
        launch
            .arg(&mut *cache)
            .arg(capacity)
            .arg(input)
            .arg(start)
            .arg(width);
        // SAFETY: the rows have the lengths that it expects, and it checks the position itself.
        unsafe { launch.launch(Grid::new(count, THREADS))? };

        let mut out = rows(stream, [count, width])?;
        let mut launch = self.attend.on(stream);
        launch
            .arg(&mut out)
            .arg(&*cache)
            .arg(capacity)
            .arg(input)
            .arg(start)
            .arg(width);
        let grid = Grid::new([count, heads], THREADS);
        // SAFETY: as above. The heads share out a row, and each cached row has its shared float.
        unsafe { launch.launch(grid.with_shared_bytes(capacity * size_of::<f32>()))? };
        Ok(out)
    }

    /// Sets `token` to the best one, or past the last if a score is not finite. Adds `done` to `start`.
    pub(crate) fn choose(
        &self,
        stream: &Stream,
        scores: &Buffer<f32>,
        token: &mut Buffer<u32>,
        start: &mut Buffer<usize>,
        done: usize,
    ) -> Result<()> {
        ensure!(token.len() == 1 && start.len() == 1);
        let mut launch = self.choose.on(stream);
        launch
            .arg(token)
            .arg(start)
            .arg(done)
            .arg(scores)
            .arg(scores.len());
        // SAFETY: it reads the scores, and writes one element of each of the others.
        unsafe { launch.launch(Grid::new(1, THREADS))? };
        Ok(())
    }
}
