//! A model's `model.safetensors`.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bytemuck::pod_collect_to_vec;
use half::slice::HalfFloatSliceExt;
use rocblas::{Float, GemmInput, bf16, f16};
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensors};

use crate::source::read;

/// The type of the matrices, of what they multiply, and of the cache. All else is `f32`.
pub trait Weight: Float<Compute = f32> + GemmInput<f32> + ops::Float {
    /// Its name in a kernel.
    const IN_HIP: &str;

    /// Rounds `values` to it.
    fn round(values: Vec<f32>) -> Vec<Self>;
}

impl Weight for f32 {
    const IN_HIP: &str = "float";

    fn round(values: Vec<f32>) -> Vec<Self> {
        values
    }
}

impl Weight for f16 {
    const IN_HIP: &str = "_Float16";

    fn round(values: Vec<f32>) -> Vec<Self> {
        let mut rounded = vec![Self::ZERO; values.len()];
        rounded.convert_from_f32_slice(&values);
        rounded
    }
}

/// The weights on the host.
pub struct Checkpoint {
    path: PathBuf,
    bytes: Vec<u8>,
    /// Where the header ends, and the tensors' offsets count from.
    start: usize,
    index: Metadata,
}

impl Checkpoint {
    /// Reads the file, and checks that its header agrees with its length.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = read(path)?;
        let (header_len, index) = SafeTensors::read_metadata(&bytes)
            .with_context(|| format!("{} is damaged or cut short", path.display()))?;
        Ok(Self {
            path: path.to_owned(),
            bytes,
            start: size_of::<u64>() + header_len,
            index,
        })
    }

    /// A model that was saved with its head has a prefix to its names.
    fn find(&self, name: &str) -> Option<&TensorInfo> {
        let prefixed = self.index.info(&format!("transformer.{name}"));
        prefixed.or_else(|| self.index.info(name))
    }

    /// Fails if there is a tensor that the configuration has no use for.
    pub(crate) fn ensure_absent(&self, name: &str) -> Result<()> {
        let path = self.path.display();
        ensure!(
            self.find(name).is_none(),
            "{path} has {name}, which config.json does not allow for"
        );
        Ok(())
    }

    pub(crate) fn tensor(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let path = self.path.display();
        let tensor = self
            .find(name)
            .with_context(|| format!("{path} has no tensor {name}"))?;
        ensure!(
            tensor.shape == shape,
            "{path}: {name} is {:?}, but config.json makes it {shape:?}",
            tensor.shape
        );
        let bytes = &self.bytes[self.start..][tensor.data_offsets.0..tensor.data_offsets.1];
        let values: Vec<f32> = match tensor.dtype {
            Dtype::F32 => pod_collect_to_vec(bytes),
            Dtype::F16 => pod_collect_to_vec::<u8, f16>(bytes).to_f32_vec(),
            Dtype::BF16 => pod_collect_to_vec::<u8, bf16>(bytes).to_f32_vec(),
            other => bail!("{path}: {name} is {other}, and only F32, F16 and BF16 are supported"),
        };
        ensure!(
            values.iter().all(|value| value.is_finite()),
            "{path}: {name} holds a NaN or an infinity"
        );
        Ok(values)
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Checkpoint").field(&self.path).finish()
    }
}
