//! Where the elements of a batch of arrays lie in a buffer.

use crate::{Error, Result};

/// Where one side of a transform lies in its buffer, counted in that buffer's elements.
///
/// Element `[i, j]` of array `b` is at `offset + b * distance + i * strides[0] + j * strides[1]`.
///
/// ```
/// // The first 100 columns of a row-major matrix that is 128 wide, as a batch of signals.
/// let columns = rocfft::Layout::strided(&[128]).distance(1);
/// ```
///
/// Elements must not meet, in an input either, since rocFFT may write to it. So, taken from the
/// smallest up, each stride must step over all that the smaller ones reach. The distance counts as
/// a stride, and the stride of a dimension of size 1 is ignored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "rocfft_plan_description_set_data_layout")]
#[must_use]
pub struct Layout {
    strides: Option<Vec<usize>>,
    distance: Option<usize>,
    offset: usize,
}

impl Layout {
    /// Row-major with no gaps, which is the default.
    pub fn dense() -> Self {
        Self::default()
    }

    /// With one stride for each dimension, in the shape's order.
    pub fn strided(strides: &[usize]) -> Self {
        Self {
            strides: Some(strides.to_vec()),
            ..Self::default()
        }
    }

    /// From the start of one array of the batch to that of the next. The default is the largest
    /// product of a size and its stride.
    pub fn distance(self, distance: usize) -> Self {
        let distance = Some(distance);
        Self { distance, ..self }
    }

    /// Where the first element is. The default is 0.
    pub fn offset(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// The offset, and a stride for each of `sizes`, which are the batch and then the shape.
    ///
    /// # Errors
    ///
    /// If a plan would refuse it for these sizes.
    pub fn resolve(&self, sizes: &[usize]) -> Result<(usize, Vec<usize>)> {
        if sizes.is_empty() {
            return Err(Error::invalid(
                "resolve",
                "the sizes start with that of the batch",
            ));
        }
        let region = self.locate("array", sizes)?;
        Ok((region.offset, region.strides))
    }

    /// Checks it for `sizes`, which are the batch and then the shape, none of them 0.
    pub(crate) fn locate(&self, side: &str, sizes: &[usize]) -> Result<Region> {
        let refuse = |fault: &str| {
            let (batch, shape) = (sizes[0], &sizes[1..]);
            let reason =
                format_args!("the {side}, {batch} of shape {shape:?}, {fault} in {self:?}");
            Error::invalid("plan", reason)
        };
        let given = match &self.strides {
            Some(strides) if strides.len() + 1 != sizes.len() => {
                return Err(refuse("needs one stride for each dimension"));
            }
            strides => strides.as_deref(),
        };

        // From the innermost axis out, with the default for a stride that is absent or ignored.
        let (mut strides, mut enclosing) = (vec![0; sizes.len()], 1usize);
        for (axis, &size) in sizes.iter().enumerate().rev() {
            let stride = match axis {
                0 => self.distance,
                _ => given.map(|strides| strides[axis - 1]),
            };
            strides[axis] = stride.filter(|_| size > 1).unwrap_or(enclosing);
            enclosing = enclosing.max(strides[axis].saturating_mul(size));
        }

        let mut axes: Vec<_> = strides.iter().zip(sizes).collect();
        axes.sort_unstable();
        let mut span = 1usize;
        for (&stride, &size) in axes.into_iter().filter(|&(_, &size)| size > 1) {
            if stride < span {
                return Err(refuse("may overlap itself"));
            }
            span = (stride.checked_mul(size - 1))
                .and_then(|reach| reach.checked_add(span))
                .ok_or_else(|| refuse("passes the end of the address space"))?;
        }
        let end = self.offset.checked_add(span);
        Ok(Region {
            strides,
            offset: self.offset,
            end: end.ok_or_else(|| refuse("passes the end of the address space"))?,
        })
    }
}

/// A layout that has been checked for its sizes. Its elements are distinct, in `offset..end`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Region {
    /// The distance, and then a stride for each dimension.
    pub(crate) strides: Vec<usize>,
    pub(crate) offset: usize,
    pub(crate) end: usize,
}

impl Region {
    pub(crate) fn span(&self) -> usize {
        self.end - self.offset
    }

    /// Whether both put every element of `sizes` in the same place.
    pub(crate) fn coincides(&self, other: &Self, sizes: &[usize]) -> bool {
        let mut axes = sizes.iter().zip(self.strides.iter().zip(&other.strides));
        self.offset == other.offset && axes.all(|(&size, (a, b))| size == 1 || a == b)
    }

    /// The same rows of complex numbers, counted in reals.
    pub(crate) fn in_reals(&self) -> Self {
        let double = |count: &usize| count.saturating_mul(2);
        let outer = self.strides.iter().take(self.strides.len() - 1);
        Self {
            strides: outer.map(double).chain([1]).collect(),
            offset: double(&self.offset),
            end: double(&self.end),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    /// Mostly small, and else near a limit of some integer type.
    fn number(random: &mut fastrand::Rng, small: usize) -> usize {
        let limits = [i32::MAX as usize, 1 << 32, usize::MAX / 2, usize::MAX - 2];
        match random.u8(..8) {
            0 => limits[random.usize(..4)] - 2 + random.usize(..5),
            _ => random.usize(..small),
        }
    }

    #[test]
    fn no_accepted_layout_leaves_its_buffer_or_meets_itself() {
        let mut random = fastrand::Rng::with_seed(4);
        let (mut enumerated, mut huge, mut refused) = (0, 0, 0);
        for _ in 0..50_000 {
            let axes = random.usize(2..=4);
            let sizes = Vec::from_iter((0..axes).map(|_| number(&mut random, 5).max(1)));
            let strides = Vec::from_iter((0..axes).map(|_| number(&mut random, 40)));
            let offset = number(&mut random, 5);
            let layout = Layout::strided(&strides[1..]).distance(strides[0]);
            let Ok(region) = layout.offset(offset).locate("input", &sizes) else {
                refused += 1;
                continue;
            };
            // Both what the user meant and what rocFFT is told.
            for strides in [&strides, &region.strides] {
                let axes = || {
                    sizes
                        .iter()
                        .zip(strides)
                        .map(|(&n, &s)| (n as u128, s as u128))
                };
                let last = offset as u128 + axes().map(|(n, s)| (n - 1) * s).sum::<u128>();
                assert_eq!(last + 1, region.end as u128, "{sizes:?} {strides:?}");
                let count: u128 = axes().map(|(n, _)| n).product();
                assert!(count <= region.span() as u128, "{sizes:?} {strides:?}");
                if count > 256 {
                    huge += 1;
                    continue;
                }
                let places = axes().fold(HashSet::from([0]), |places, (n, s)| {
                    let spread = |at| (0..n).map(move |i| at + i * s);
                    places.into_iter().flat_map(spread).collect()
                });
                assert_eq!(places.len() as u128, count, "{sizes:?} {strides:?}");
                enumerated += 1;
            }
        }
        assert!(enumerated.min(huge).min(refused) > 1000);
    }

    #[test]
    fn the_defaults_leave_no_gaps() {
        let dense = Layout::dense().locate("input", &[2, 3, 1, 5]).unwrap();
        assert_eq!((dense.strides, dense.end), (vec![15, 5, 5, 1], 30));
        let transposed = Layout::strided(&[1, 4]).locate("input", &[2, 3, 5]);
        assert_eq!(transposed.unwrap().strides, [20, 1, 4]);
        assert!(Layout::dense().locate("input", &[usize::MAX; 3]).is_err());
    }
}
