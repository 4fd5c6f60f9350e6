//! Where a tensor's elements lie in a buffer.

use super::ffi::DLTensor;
use crate::{Error, Result};

/// More than any framework allows, and few enough that a damaged count is caught.
const MAX_DIMENSIONS: usize = 64;

/// A tensor's shape and strides, and the place of its first element in a buffer, all in elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    shape: Vec<usize>,
    strides: Vec<isize>,
    offset: usize,
    required_len: usize,
}

fn malformed(reason: impl std::fmt::Display) -> Error {
    Error::invalid("DLPack", reason)
}

/// How many elements a tensor reaches below its first one, and from there to past its last one.
fn reach(shape: &[usize], strides: &[isize]) -> Result<(usize, usize)> {
    if shape.len() != strides.len() || shape.len() > MAX_DIMENSIONS {
        let (sizes, steps) = (shape.len(), strides.len());
        return Err(malformed(format_args!(
            "{sizes} sizes and {steps} strides must be as many, and at most {MAX_DIMENSIONS}"
        )));
    }
    let measure = || {
        let (mut below, mut above) = (0isize, isize::from(!shape.contains(&0)));
        let is_empty = above == 0;
        for (&size, &stride) in shape.iter().zip(strides) {
            let last = isize::try_from(size).ok()? - 1;
            match if is_empty {
                0
            } else {
                last.checked_mul(stride)?
            } {
                distance @ ..0 => below = below.checked_sub(distance)?,
                distance => above = above.checked_add(distance)?,
            }
        }
        Some((below.unsigned_abs(), above.unsigned_abs()))
    };
    measure().ok_or_else(|| too_large(shape))
}

fn too_large(shape: &[usize]) -> Error {
    malformed(format_args!(
        "a tensor of shape {shape:?} with these strides exceeds the address space"
    ))
}

impl Layout {
    /// Densely packed from the buffer's start, with the last index running fastest. An empty shape
    /// is a scalar's.
    pub fn row_major(shape: &[usize]) -> Result<Self> {
        let (mut strides, mut step) = (vec![0; shape.len()], Some(1isize));
        for (stride, &size) in strides.iter_mut().zip(shape).rev() {
            *stride = step.ok_or_else(|| too_large(shape))?;
            step = isize::try_from(size.max(1))
                .ok()
                .and_then(|size| stride.checked_mul(size));
        }
        Self::strided(shape, &strides, 0)
    }

    /// Any strides, negative ones too. `offset` is the place of the element whose indices are all zero.
    ///
    /// # Errors
    ///
    /// If an element would lie before the buffer's start or beyond the address space.
    pub fn strided(shape: &[usize], strides: &[isize], offset: usize) -> Result<Self> {
        let (below, above) = reach(shape, strides)?;
        if below > offset {
            return Err(malformed(format_args!(
                "strides {strides:?} reach {below} elements back from offset {offset}"
            )));
        }
        Ok(Self {
            shape: shape.to_vec(),
            strides: strides.to_vec(),
            offset,
            required_len: offset.checked_add(above).ok_or_else(|| too_large(shape))?,
        })
    }

    /// The layout of a C tensor, within the shortest buffer that holds it.
    ///
    /// # Safety
    ///
    /// Its `shape` and `strides` are null or point to `ndim` numbers.
    pub(super) unsafe fn of(tensor: &DLTensor) -> Result<Self> {
        let count = usize::try_from(tensor.ndim)
            .ok()
            .filter(|&count| count <= MAX_DIMENSIONS);
        let count =
            count.ok_or_else(|| malformed(format_args!("it has {} dimensions", tensor.ndim)))?;
        if count > 0 && tensor.shape.is_null() {
            return Err(malformed("its shape is null"));
        }
        let read = |array: *mut i64| {
            // SAFETY: the caller's promise, and a null array is never read.
            (0..count).map(move |index| unsafe { array.add(index).read_unaligned() })
        };
        let size = |size| {
            usize::try_from(size).map_err(|_| malformed(format_args!("it has a size of {size}")))
        };
        let shape = read(tensor.shape).map(size).collect::<Result<Vec<_>>>()?;
        if tensor.strides.is_null() {
            return Self::row_major(&shape);
        }
        let stride = |stride| isize::try_from(stride).map_err(|_| too_large(&shape));
        let strides = read(tensor.strides)
            .map(stride)
            .collect::<Result<Vec<_>>>()?;
        Self::strided(&shape, &strides, reach(&shape, &strides)?.0)
    }

    /// The same tensor within the shortest buffer that holds it.
    pub(super) fn tightened(&self) -> Result<Self> {
        Self::strided(
            &self.shape,
            &self.strides,
            reach(&self.shape, &self.strides)?.0,
        )
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The step of each dimension.
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    /// The place of the element whose indices are all zero.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The length of the shortest buffer that holds every element.
    pub fn required_len(&self) -> usize {
        self.required_len
    }

    /// Whether the elements follow each other in row-major order, with no gaps.
    pub fn is_row_major(&self) -> bool {
        let agrees = |dense: Self| {
            let mut dimensions = self.shape.iter().zip(&self.strides).zip(dense.strides);
            dimensions.all(|((&size, &stride), wanted)| size == 1 || stride == wanted)
        };
        self.shape.contains(&0) || Self::row_major(&self.shape).is_ok_and(agrees)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layout_reaches_exactly_as_far_as_its_elements() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let (mut shape, mut strides, offset) = (vec![], vec![], random.usize(..20));
            let mut places = vec![offset as isize];
            for _ in 0..random.usize(..4) {
                let (size, stride) = (random.isize(0..4), random.isize(-5..6));
                places = places
                    .iter()
                    .flat_map(|place| (0..size).map(move |i| place + i * stride))
                    .collect();
                shape.push(size as usize);
                strides.push(stride);
            }
            let end = places
                .iter()
                .max()
                .map_or(offset, |&last| last as usize + 1);
            let expected = places.iter().all(|&place| place >= 0).then_some(end);
            let layout = Layout::strided(&shape, &strides, offset).ok();
            assert_eq!(
                layout.map(|layout| layout.required_len()),
                expected,
                "{shape:?} {strides:?}"
            );
        }
    }

    #[test]
    fn row_major_strides_are_made_and_recognised() {
        assert_eq!(Layout::row_major(&[2, 3, 4]).unwrap().strides(), [12, 4, 1]);
        assert!(
            Layout::strided(&[2, 1, 4], &[4, 99, 1], 3)
                .unwrap()
                .is_row_major()
        );
        assert!(!Layout::strided(&[2, 4], &[1, 2], 0).unwrap().is_row_major());
        assert!(Layout::row_major(&[1 << 40, 1 << 40]).is_err());
        assert!(Layout::strided(&[2], &[isize::MIN], usize::MAX).is_err());
    }
}
