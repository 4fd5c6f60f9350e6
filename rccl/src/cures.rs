//! Ways around faults of RCCL's.
//!
//! Only where a GPU computes with OCP's 8-bit floats does RCCL reduce them rightly. On gfx942 it
//! adds single elements by their bits (rocm-systems 9478), and averages with a factor of the other
//! flavour (rocm-systems 10374). On GPUs that have none, the flavour depends on the release. So
//! there we reduce copies in `f32`.

use hip::library::Kernels;
use hip::{Buffer, Device, Fp8Flavor, Grid, Slice, Stream};

use crate::{Element, Reduction, Result};

static KERNELS: Kernels = Kernels::new(include_str!("cures.hip"));

pub(crate) fn must_widen<T: Element>(device: Device, reduction: Reduction<'_, T>) -> Result<bool> {
    let native = device.target()?.capabilities().and_then(|known| known.fp8);
    Ok(match native {
        Some(Fp8Flavor::Ocp) => false,
        Some(_) => !matches!(
            reduction,
            Reduction::Product | Reduction::Min | Reduction::Max
        ),
        None => true,
    })
}

/// Converts between one kind of 8-bit float and `f32`.
#[derive(Debug)]
pub(crate) struct Widening {
    /// The value of each byte.
    values: Buffer<f32>,
}

impl Widening {
    pub(crate) fn new(stream: &Stream, decode: fn(u8) -> f32) -> Result<Self> {
        let values = stream.upload(&Vec::from_iter((0..=u8::MAX).map(decode)))?;
        Ok(Self { values })
    }

    /// Room for as many `f32`s as `narrow` has bytes.
    pub(crate) fn room_for(&self, narrow: Slice<'_, u8>) -> Result<Buffer<u8>> {
        let bytes = narrow.len().saturating_mul(size_of::<f32>());
        Ok(self.values.stream().alloc(bytes)?)
    }

    pub(crate) fn widen(&self, narrow: Slice<'_, u8>) -> Result<Buffer<u8>> {
        let (stream, mut wide) = (self.values.stream(), self.room_for(narrow)?);
        let mut launch = KERNELS.get(stream.device(), "widen_bytes", &[])?.on(stream);
        launch
            .arg(&self.values)
            .arg(narrow)
            .arg(wide.as_slice_mut().cast::<f32>()?)
            .arg(narrow.len());
        // SAFETY: the kernel reads that many bytes and their values, and writes as many floats.
        unsafe { launch.launch(Grid::strided(narrow.len()))? };
        Ok(wide)
    }

    /// # Safety
    ///
    /// `narrow` comes from an exclusive borrow, and `wide` is the [room](Self::room_for) for it.
    pub(crate) unsafe fn narrow(&self, wide: &Buffer<u8>, narrow: Slice<'_, u8>) -> Result<()> {
        let stream = self.values.stream();
        let mut launch = KERNELS
            .get(stream.device(), "narrow_floats", &[])?
            .on(stream);
        launch
            .arg(&self.values)
            .arg(wide.as_slice().cast::<f32>()?)
            .shared_mut_arg(narrow)
            .arg(narrow.len());
        // SAFETY: the caller's promise. The kernel reads that many floats, and writes as many bytes.
        Ok(unsafe { launch.launch(Grid::strided(narrow.len())) }?)
    }
}

#[cfg(test)]
mod tests {
    use hip::{F8E4M3, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz, Fp8};

    use super::*;

    fn assert_rounds_as_the_host<T: Fp8>() {
        let decode = |byte| bytemuck::cast::<u8, T>(byte).into();
        let mut values =
            Vec::from_iter((0..=u8::MAX).map(decode).filter(|it: &f32| it.is_finite()));
        let between = |pair: &[f32]| [0.49, 0.5, 0.51].map(|at| pair[0] + (pair[1] - pair[0]) * at);
        values.extend(Vec::from_iter(values.windows(2).flat_map(between)));
        values.extend([1e9, -1e9, -1e-9, f32::NAN]);
        let stream = Device::new(0).unwrap().create_stream().unwrap();
        let wide = stream.upload(bytemuck::cast_slice(&values)).unwrap();
        let narrow = stream.zeros::<u8>(values.len()).unwrap();
        // SAFETY: nothing else has the bytes, and there is a float for each.
        unsafe {
            Widening::new(&stream, decode)
                .unwrap()
                .narrow(&wide, narrow.as_slice())
        }
        .unwrap();
        let expected = values
            .iter()
            .map(|&value| bytemuck::cast::<T, u8>(T::from_f32(value)));
        assert_eq!(narrow.to_vec().unwrap(), Vec::from_iter(expected));
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test`"]
    fn each_flavour_is_rounded_as_on_the_host() {
        assert_rounds_as_the_host::<F8E4M3>();
        assert_rounds_as_the_host::<F8E5M2>();
        assert_rounds_as_the_host::<F8E4M3Fnuz>();
        assert_rounds_as_the_host::<F8E5M2Fnuz>();
    }
}
