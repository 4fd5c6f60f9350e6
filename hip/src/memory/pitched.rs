//! Rectangles and boxes inside flat memory.

use std::ffi::c_void;

use hip_sys::{hipExtent, hipPitchedPtr};

use crate::{Error, Result};

/// Memory seen as rows that start a fixed number of elements apart, for 2-D and 3-D copies.
///
/// `data` is whatever the 1-D operation takes. The region starts at its first element, so slice it
/// to start elsewhere.
///
/// ```no_run
/// # use hip::Pitched;
/// # let stream = hip::Device::new(0)?.create_stream()?;
/// let image = stream.zeros::<u8>(480 * 640)?;
/// let mut tile = stream.alloc::<u8>(16 * 32)?;
/// let corner = image.slice(100 * 640 + 200..)?;
/// stream.copy_2d(Pitched::new(corner, 640), Pitched::new(&mut tile, 32), [16, 32])?;
/// # Ok::<(), hip::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Pitched<Data> {
    pub(super) data: Data,
    pitch: usize,
    rows_per_layer: Option<usize>,
}

impl<Data> Pitched<Data> {
    /// Rows that start `pitch` elements apart.
    pub fn new(data: Data, pitch: usize) -> Self {
        Self {
            data,
            pitch,
            rows_per_layer: None,
        }
    }

    /// Layers that start this many rows apart. By default they are as tall as the copied box.
    #[must_use]
    pub fn rows_per_layer(self, rows: usize) -> Self {
        Self {
            rows_per_layer: Some(rows),
            ..self
        }
    }

    pub(crate) fn map<New>(self, convert: impl FnOnce(Data) -> New) -> Pitched<New> {
        Pitched {
            data: convert(self.data),
            pitch: self.pitch,
            rows_per_layer: self.rows_per_layer,
        }
    }

    /// Checks that a box of elements `T`, which is not empty, lies within `len` of them.
    pub(super) fn fit<T>(
        &self,
        operation: &'static str,
        len: usize,
        extent: [usize; 3],
    ) -> Result<Spacing> {
        let [layers, rows, columns] = extent;
        let (pitch, height) = (self.pitch, self.rows_per_layer.unwrap_or(rows));
        let span = || {
            let last_row = (layers - 1).checked_mul(height)?.checked_add(rows - 1)?;
            last_row.checked_mul(pitch)?.checked_add(columns)
        };
        let reason = if pitch < columns {
            format!("rows of {columns} elements cannot be {pitch} apart")
        } else if height < rows {
            format!("layers of {rows} rows cannot be {height} apart")
        } else if span().is_none_or(|span| span > len) {
            format!(
                "{layers} layers of {rows}x{columns}, with a pitch of {pitch}, leave {len} elements"
            )
        } else {
            // A spacing that is never stepped over may be of any size, so HIP does not see it.
            let pitch = if layers == 1 && rows == 1 {
                columns
            } else {
                pitch
            };
            return Ok(Spacing {
                row_bytes: pitch * size_of::<T>(),
                rows_per_layer: if layers == 1 { rows } else { height },
            });
        };
        Err(Error::invalid(operation, reason))
    }
}

/// A [`Pitched`] that has been checked, in HIP's units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Spacing {
    pub(super) row_bytes: usize,
    pub(super) rows_per_layer: usize,
}

impl Spacing {
    pub(super) fn at(self, address: *mut c_void, width: usize) -> hipPitchedPtr {
        hip_sys::make_hipPitchedPtr(address, self.row_bytes, width, self.rows_per_layer)
    }
}

/// A box that has been fitted, in HIP's units.
pub(super) fn extent_of<T>([layers, rows, columns]: [usize; 3]) -> hipExtent {
    hip_sys::make_hipExtent(columns * size_of::<T>(), rows, layers)
}

pub(super) fn is_empty<T>(extent: [usize; 3]) -> bool {
    extent.contains(&0) || size_of::<T>() == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_must_end_within_the_memory() {
        let pitched = Pitched::new((), 10).rows_per_layer(5);
        let last = (5 + 2) * 10 + 3;
        assert!(pitched.fit::<u32>("test", last + 1, [2, 3, 4]).is_ok());
        assert!(pitched.fit::<u32>("test", last, [2, 3, 4]).is_err());
        for extent in [[1, 1, 11], [1, 6, 1], [usize::MAX, 2, 2]] {
            assert!(
                pitched.fit::<u32>("test", usize::MAX, extent).is_err(),
                "{extent:?}"
            );
        }
    }

    #[test]
    fn a_spacing_that_is_never_used_cannot_overflow() {
        let spacing = Pitched::new((), usize::MAX)
            .rows_per_layer(usize::MAX)
            .fit::<u64>("test", 3, [1, 1, 3]);
        assert_eq!(
            spacing.unwrap(),
            Spacing {
                row_bytes: 24,
                rows_per_layer: 1
            }
        );
    }
}
