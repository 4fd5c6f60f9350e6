//! One operation, as the GPU and the model each carry it out.

use fastrand::Rng;
use hip::{Grid, Kernel, Result, Slice, SliceMut, Stream};

pub(super) const LONGEST: usize = 6000;

pub(super) const SOURCE: &str = r#"
extern "C" __global__ void mix(unsigned* to, const unsigned* from, unsigned salt, size_t n) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) to[i] = to[i] * 31 + from[i] + salt;
}"#;

/// What is done to a range, given a source of the same length.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Fill(u32),
    Upload(u32),
    Copy,
    Mix(u32),
    /// `Mix`, from a copy of the source that is dropped at once.
    MixThroughTemporary(u32),
}

fn series(first: u32, len: usize) -> Vec<u32> {
    (0..len as u32)
        .map(|index| first.wrapping_add(index))
        .collect()
}

impl Step {
    pub(super) fn random(rng: &mut Rng) -> Self {
        let value = rng.u32(..);
        match rng.u8(0..8) {
            0 => Self::Fill(value),
            1 => Self::Upload(value),
            2 | 3 => Self::Copy,
            4 | 5 => Self::Mix(value),
            _ => Self::MixThroughTemporary(value),
        }
    }

    pub(super) fn on_gpu(
        self,
        stream: &Stream,
        mix: &Kernel,
        from: Slice<'_, u32>,
        to: SliceMut<'_, u32>,
    ) -> Result<()> {
        let len = to.len();
        match self {
            Self::Fill(value) => stream.fill(to, value),
            Self::Upload(first) => stream.copy_from_host(&series(first, len), to),
            Self::Copy => stream.copy(from, to),
            Self::Mix(salt) => {
                let mut launch = mix.on(stream);
                launch.arg(to).arg(from).arg(salt).arg(len);
                // SAFETY: the kernel reads `len` elements of one slice and writes as many of the other.
                unsafe { launch.launch(Grid::for_elements(len)) }
            }
            Self::MixThroughTemporary(salt) => {
                Self::Mix(salt).on_gpu(stream, mix, stream.duplicate(from)?.as_slice(), to)
            }
        }
    }

    pub(super) fn on_cpu(self, from: &[u32], to: &mut [u32]) {
        match self {
            Self::Fill(value) => to.fill(value),
            Self::Upload(first) => to.copy_from_slice(&series(first, to.len())),
            Self::Copy => to.copy_from_slice(from),
            Self::Mix(salt) | Self::MixThroughTemporary(salt) => {
                for (to, from) in to.iter_mut().zip(from) {
                    *to = to.wrapping_mul(31).wrapping_add(*from).wrapping_add(salt);
                }
            }
        }
    }
}
