//! The weights on the GPU.

use anyhow::Result;
use hip::{Device, Frozen, Stream};
use rocblas::{FrozenMatrix, MatrixBuffer, Order};

use crate::kernels::{Kernels, Norm};
use crate::{Checkpoint, Config, Weight};

/// A GPT-2 on a GPU. Its weights are frozen, so any number of generations read them side by side.
#[derive(Debug)]
pub struct Model<T: Weight> {
    pub(crate) device: Device,
    pub(crate) config: Config,
    pub(crate) kernels: Kernels<T>,
    /// A row for each token. It embeds the input, and scores the output. It is column-major, as
    /// otherwise the product loads its vector again for each row.
    pub(crate) tokens: FrozenMatrix<T>,
    pub(crate) positions: FrozenMatrix<T>,
    pub(crate) blocks: Vec<Block<T>>,
    pub(crate) final_norm: Norm,
}

#[derive(Debug)]
pub(crate) struct Block<T: Weight> {
    pub(crate) attention_norm: Norm,
    /// Gives a query, a key and a value, side by side.
    pub(crate) attention_in: Linear<T>,
    pub(crate) attention_out: Linear<T>,
    pub(crate) feed_norm: Norm,
    pub(crate) feed_in: Linear<T>,
    pub(crate) feed_out: Linear<T>,
}

#[derive(Debug)]
pub(crate) struct Linear<T: Weight> {
    /// A row for each input.
    pub(crate) weight: FrozenMatrix<T>,
    pub(crate) bias: Frozen<f32>,
}

impl<T: Weight> Model<T> {
    /// Uploads the weights, and compiles the kernels.
    pub fn load(device: Device, config: Config, checkpoint: Checkpoint) -> Result<Self> {
        checkpoint.ensure_absent(&format!("h.{}.ln_1.weight", config.layers))?;
        let stream = device.create_stream()?;
        let loader = Loader {
            stream,
            config,
            checkpoint,
        };
        let blocks = (0..config.layers).map(|layer| loader.block(&format!("h.{layer}")));
        Ok(Self {
            device,
            config,
            tokens: loader.by_columns("wte.weight", [config.vocabulary, config.width])?,
            positions: loader.matrix("wpe.weight", [config.context, config.width])?,
            blocks: blocks.collect::<Result<_>>()?,
            final_norm: loader.norm("ln_f")?,
            kernels: Kernels::compile(device)?,
        })
    }
}

struct Loader {
    stream: Stream,
    config: Config,
    checkpoint: Checkpoint,
}

impl Loader {
    fn block<T: Weight>(&self, name: &str) -> Result<Block<T>> {
        let (width, inner) = (self.config.width, self.config.inner());
        Ok(Block {
            attention_norm: self.norm(&format!("{name}.ln_1"))?,
            attention_in: self.linear(&format!("{name}.attn.c_attn"), [width, 3 * width])?,
            attention_out: self.linear(&format!("{name}.attn.c_proj"), [width, width])?,
            feed_norm: self.norm(&format!("{name}.ln_2"))?,
            feed_in: self.linear(&format!("{name}.mlp.c_fc"), [width, inner])?,
            feed_out: self.linear(&format!("{name}.mlp.c_proj"), [inner, width])?,
        })
    }

    fn norm(&self, name: &str) -> Result<Norm> {
        Ok(Norm {
            gain: self.vector(&format!("{name}.weight"), self.config.width)?,
            bias: self.vector(&format!("{name}.bias"), self.config.width)?,
            epsilon: self.config.epsilon,
        })
    }

    fn linear<T: Weight>(&self, name: &str, shape: [usize; 2]) -> Result<Linear<T>> {
        Ok(Linear {
            weight: self.matrix(&format!("{name}.weight"), shape)?,
            bias: self.vector(&format!("{name}.bias"), shape[1])?,
        })
    }

    fn matrix<T: Weight>(&self, name: &str, shape: [usize; 2]) -> Result<FrozenMatrix<T>> {
        let elements = self
            .stream
            .upload(&T::round(self.checkpoint.tensor(name, &shape)?))?;
        Ok(MatrixBuffer::new(elements, shape, Order::RowMajor)?.freeze()?)
    }

    fn by_columns<T: Weight>(&self, name: &str, shape: [usize; 2]) -> Result<FrozenMatrix<T>> {
        let (by_rows, width) = (T::round(self.checkpoint.tensor(name, &shape)?), shape[1]);
        let column = |index| by_rows.iter().copied().skip(index).step_by(width);
        let elements = (self.stream).upload(&Vec::from_iter((0..width).flat_map(column)))?;
        Ok(MatrixBuffer::new(elements, shape, Order::ColumnMajor)?.freeze()?)
    }

    fn vector(&self, name: &str, len: usize) -> Result<Frozen<f32>> {
        Ok(self
            .stream
            .upload(&self.checkpoint.tensor(name, &[len])?)?
            .freeze()?)
    }
}
