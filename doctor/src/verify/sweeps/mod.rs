//! Each library on the sizes and values that tend to go wrong, against the CPU.

mod algebra;
mod arrays;
mod fourier;
mod memory;
mod networks;

use clap::ValueEnum;
use hip::{Device, Stream};
use rocm_loader::Library;
use serde::{Deserialize, Serialize};

use super::tally::Tally;
use crate::problem::Outcome;

/// On both sides of a wave, of a workgroup and of the libraries' usual blocks.
const SIZES: [usize; 15] = [
    1, 2, 3, 31, 32, 33, 63, 64, 65, 255, 256, 257, 1023, 1024, 1025,
];

const EPSILON: f64 = f32::EPSILON as f64;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Sweep {
    Copies,
    Graphs,
    Arrays,
    Gemm,
    Vectors,
    Solvers,
    Fft,
    Softmax,
    Convolution,
}

/// What a sweep runs on, and what it has found.
struct Trial {
    stream: Stream,
    /// The simulator would take hours over the larger ones.
    sizes: Vec<usize>,
    tally: Tally,
}

impl Sweep {
    pub(super) const ALL: &[Self] = &[
        Self::Copies,
        Self::Graphs,
        Self::Arrays,
        Self::Gemm,
        Self::Vectors,
        Self::Solvers,
        Self::Fft,
        Self::Softmax,
        Self::Convolution,
    ];

    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(super) fn library(self) -> Library {
        match self {
            Self::Copies | Self::Graphs => Library::Hip,
            Self::Arrays => Library::Hiprtc,
            Self::Gemm | Self::Vectors => Library::Rocblas,
            Self::Solvers => Library::Rocsolver,
            Self::Fft => Library::Rocfft,
            Self::Softmax | Self::Convolution => Library::Miopen,
        }
    }

    pub(crate) fn run(self, gpu: usize) -> Outcome<Tally> {
        let device = Device::new(gpu)?;
        let most = if device.is_simulated()? {
            65
        } else {
            usize::MAX
        };
        let mut trial = Trial {
            stream: device.create_stream()?,
            sizes: Vec::from_iter(SIZES.into_iter().filter(|&size| size <= most)),
            tally: Tally::default(),
        };
        let sweep = match self {
            Self::Copies => memory::copies,
            Self::Graphs => memory::graphs,
            Self::Arrays => arrays::sweep,
            Self::Gemm => algebra::products,
            Self::Vectors => algebra::vectors,
            Self::Solvers => algebra::solvers,
            Self::Fft => fourier::sweep,
            Self::Softmax => networks::softmax,
            Self::Convolution => networks::convolution,
        };
        sweep(&mut trial).map(|()| trial.tally)
    }
}

fn widened<T: Copy + Into<f64>>(values: &[T]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}
