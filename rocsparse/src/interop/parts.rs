//! What other code's descriptor of a sparse matrix holds.

use std::ffi::c_void;
use std::mem::zeroed;

use hip::{Buffer, Stream};
use rocblas::Field;
use rocsparse_sys::*;

use super::{borrow, ensure_of, size};
use crate::descriptor::BY_ROWS;
use crate::matrix::Kind;
use crate::matrix::device::Given;
use crate::{Error, Result};

/// Other code's indices, which have not been checked.
#[derive(Clone, Copy)]
pub(super) struct Array {
    pub(super) address: *const c_void,
    pub(super) len: usize,
    pub(super) width: rocsparse_indextype,
}

/// An [`Array`] as an operand.
pub(super) struct Indices {
    bytes: Buffer<u8>,
    size: usize,
}

impl Array {
    /// # Safety
    ///
    /// It is valid, and ordered against `stream`, for as long as the result lives.
    pub(super) unsafe fn borrow(self, routine: &'static str, stream: &Stream) -> Result<Indices> {
        let size = match self.width {
            rocsparse_indextype::rocsparse_indextype_u16 => 2,
            rocsparse_indextype::rocsparse_indextype_i32 => 4,
            rocsparse_indextype::rocsparse_indextype_i64 => 8,
            other => {
                return Err(Error::unsupported(
                    routine,
                    format_args!("its indices are {other:?}"),
                ));
            }
        };
        if !self.address.addr().is_multiple_of(size) {
            let reason = format_args!(
                "indices of {size} bytes at {:p} are not aligned",
                self.address
            );
            return Err(Error::invalid(routine, reason));
        }
        // SAFETY: the caller's promise.
        let bytes = unsafe { borrow(stream, self.address.cast(), self.len.saturating_mul(size))? };
        Ok(Indices { bytes, size })
    }
}

impl Indices {
    pub(super) fn counting_from(&self, base: rocsparse_index_base) -> Given<'_> {
        Given {
            bytes: self.bytes.as_slice(),
            size: self.size,
            is_signed: self.size > 2,
            base: i64::from(base == rocsparse_index_base::rocsparse_index_base_one),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Parts {
    pub(super) kind: Kind,
    /// In elements.
    pub(super) shape: [usize; 2],
    pub(super) block: usize,
    pub(super) has_column_major_blocks: bool,
    pub(super) slice_size: usize,
    /// ELL, blocked ELL and pairs have no first array.
    pub(super) indices: [Array; 2],
    pub(super) base: rocsparse_index_base,
    pub(super) values: *const c_void,
}

impl Parts {
    /// Refuses a batch, and values that are not of `T`.
    ///
    /// # Safety
    ///
    /// `raw` is live.
    pub(super) unsafe fn of<T: Field>(
        routine: &'static str,
        raw: rocsparse_const_spmat_descr,
    ) -> Result<Self> {
        use rocsparse_format as Format;
        let (mut m, mut n, mut count, mut side, mut slice, mut entries) = (0, 0, 0, 1, 0, 0);
        let (mut direction, mut members) = (BY_ROWS, 1);
        // SAFETY: these are pointers and integers.
        let (mut format, mut major, mut minor, mut values, mut outer, mut inner, mut base, mut of) =
            unsafe { zeroed() };
        macro_rules! get {
            ($getter:ident($($field:ident),*)) => {
                // SAFETY: the caller's promise, and it writes one value through each pointer.
                unsafe { call!($getter(raw, $(&raw mut $field),*))? }
            };
        }
        get!(rocsparse_spmat_get_format(format));
        get!(rocsparse_spmat_get_strided_batch(members));
        let (kind, lens) = match format {
            Format::rocsparse_format_csr => {
                get!(rocsparse_const_csr_get(
                    m, n, count, major, minor, values, outer, inner, base, of
                ));
                (Kind::Csr, [m.saturating_add(1), count])
            }
            Format::rocsparse_format_csc => {
                get!(rocsparse_const_csc_get(
                    m, n, count, major, minor, values, outer, inner, base, of
                ));
                (Kind::Csc, [n.saturating_add(1), count])
            }
            Format::rocsparse_format_coo => {
                get!(rocsparse_const_coo_get(
                    m, n, count, major, minor, values, inner, base, of
                ));
                (Kind::Coo, [count, count])
            }
            Format::rocsparse_format_coo_aos => {
                get!(rocsparse_const_coo_aos_get(
                    m, n, count, minor, values, inner, base, of
                ));
                (Kind::CooPairs, [0, count.saturating_mul(2)])
            }
            Format::rocsparse_format_bsr => {
                get!(rocsparse_const_bsr_get(
                    m, n, count, direction, side, major, minor, values, outer, inner, base, of
                ));
                let lines = m;
                (m, n) = (m.saturating_mul(side), n.saturating_mul(side));
                (Kind::Bsr, [lines.saturating_add(1), count])
            }
            Format::rocsparse_format_ell => {
                get!(rocsparse_const_ell_get(
                    m, n, minor, values, count, inner, base, of
                ));
                (Kind::Ell, [0, m.saturating_mul(count)])
            }
            Format::rocsparse_format_bell => {
                get!(rocsparse_const_bell_get(
                    m, n, direction, side, count, minor, values, inner, base, of
                ));
                let [lines, width] = [m, count].map(|it| it.checked_div(side).unwrap_or(0));
                (Kind::BlockedEll, [0, lines.saturating_mul(width)])
            }
            Format::rocsparse_format_sell => {
                get!(rocsparse_const_sell_get(
                    m, n, entries, slice, count, major, minor, values, outer, inner, base, of
                ));
                slice = slice.max(1);
                (
                    Kind::SlicedEll,
                    [
                        (size(m).div_ceil(size(slice)) as i64).saturating_add(1),
                        count,
                    ],
                )
            }
            other => {
                return Err(Error::unsupported(
                    routine,
                    format_args!("its format is {other:?}"),
                ));
            }
        };
        ensure_of::<T>(routine, of)?;
        if members > 1 {
            return Err(Error::unsupported(
                routine,
                format_args!("it is a batch of {members}"),
            ));
        }
        if !matches!(kind, Kind::Csr | Kind::Csc | Kind::Bsr | Kind::SlicedEll) {
            outer = inner;
        }
        let array = |address, len, width| Array {
            address,
            len: size(len),
            width,
        };
        Ok(Self {
            kind,
            shape: [m, n].map(size),
            block: size(side),
            has_column_major_blocks: direction != BY_ROWS,
            slice_size: size(slice),
            indices: [array(major, lens[0], outer), array(minor, lens[1], inner)],
            base,
            values,
        })
    }

    pub(super) fn value_count(&self) -> usize {
        let entries = self.indices[1].len >> usize::from(self.kind == Kind::CooPairs);
        entries.saturating_mul(self.block.saturating_mul(self.block))
    }
}
