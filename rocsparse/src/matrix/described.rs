//! From a pattern to rocSPARSE's descriptor of a matrix.

use std::ffi::c_void;
use std::ptr;

use hip::Buffer;
use rocblas::Field;
use rocsparse_sys::rocsparse_indextype;

use super::{Kind, Stored};
use crate::descriptor::{BASE, BY_ROWS, SparseDescriptor};
use crate::scalar::datatype;
use crate::{Error, Result};

/// A pattern of either width, for one operation. Its counts are of blocks, and of one member.
#[derive(Clone, Copy)]
pub(crate) struct Described {
    pub(super) kind: Kind,
    pub(super) block: usize,
    pub(super) members: usize,
    /// Their size, their starts, and the entries that are no padding.
    pub(super) slices: (usize, *const c_void, usize),
    pub(crate) m: i64,
    pub(crate) n: i64,
    pub(crate) nnz: i64,
    pub(crate) major: *const c_void,
    pub(crate) minor: *const c_void,
    pub(super) width: rocsparse_indextype,
}

/// Makes the descriptor, where each format that has two creators gets the one with this prefix.
macro_rules! create {
    ($a:ident, $values:ident, $of:expr, $prefix:ident) => {{
        let Described { m, n, nnz, major, minor, width, block, slices: (size, starts, entries), .. } = $a;
        let (of, side, longest) = ($of, block as i64, nnz.checked_div(m).unwrap_or(0));
        pastey::paste! {
            SparseDescriptor::new(|raw| match $a.kind {
                Kind::Csr => cast_call!([<$prefix _csr_descr>] => (raw, m, n, nnz, major, minor, $values, width, width, BASE, of)),
                Kind::Csc => cast_call!([<$prefix _csc_descr>] => (raw, m, n, nnz, major, minor, $values, width, width, BASE, of)),
                Kind::Coo => cast_call!([<$prefix _coo_descr>] => (raw, m, n, nnz, major, minor, $values, width, BASE, of)),
                Kind::BlockedEll => cast_call!([<$prefix _bell_descr>] => (
                    raw, m * side, n * side, BY_ROWS, side, longest * side, minor, $values, width, BASE, of
                )),
                Kind::SlicedEll => cast_call!([<$prefix _sell_descr>] => (
                    raw, m, n, entries, size, nnz, starts, minor, $values, width, width, BASE, of
                )),
                Kind::Bsr => cast_call!(rocsparse_create_bsr_descr => (
                    raw, m, n, nnz, BY_ROWS, side, major, minor, $values, width, width, BASE, of
                )),
                Kind::Ell => cast_call!(rocsparse_create_ell_descr => (raw, m, n, minor, $values, longest, width, BASE, of)),
                Kind::CooPairs => cast_call!(rocsparse_create_coo_aos_descr => (raw, m, n, nnz, minor, $values, width, BASE, of)),
                Kind::Gebsr => Err(Error::unsupported("rocSPARSE", "it has no descriptor for blocks that are not square")),
            })
        }
    }};
}

impl Described {
    /// A matrix of so many blocks that has no entries yet.
    pub(crate) fn blank<S: Stored>(
        kind: Kind,
        [m, n]: [usize; 2],
        block: usize,
        offsets: &Buffer<S>,
    ) -> Self {
        Self {
            kind,
            block,
            members: 1,
            slices: (0, ptr::null(), 0),
            m: m as i64,
            n: n as i64,
            nnz: 0,
            major: offsets.as_raw().cast_const().cast(),
            minor: ptr::null(),
            width: S::RAW,
        }
    }

    /// The same with these offsets of its rows, which make CSR of COO.
    pub(crate) fn with_offsets(mut self, offsets: *const c_void) -> Self {
        if self.kind == Kind::Coo {
            self.kind = Kind::Csr;
        }
        self.major = offsets;
        self
    }

    /// Several routines find no arrays in a `const` descriptor, so this one serves operands too.
    pub(crate) fn describe<T: Field>(self, values: *const T) -> Result<SparseDescriptor> {
        // SAFETY: rocSPARSE writes one descriptor, and only notes the addresses.
        let described = unsafe { create!(self, values, datatype::<T>(), rocsparse_create)? };
        if self.members > 1 {
            let (raw, count, nnz) = (described.as_raw(), self.members, self.nnz);
            // SAFETY: the descriptor is ours, and only notes the numbers.
            unsafe {
                match self.kind {
                    Kind::Csr => {
                        cast_call!(rocsparse_csr_set_strided_batch => (raw, count, self.m + 1, nnz))
                    }
                    Kind::Csc => {
                        cast_call!(rocsparse_csc_set_strided_batch => (raw, count, self.n + 1, nnz))
                    }
                    _ => cast_call!(rocsparse_coo_set_strided_batch => (raw, count, nnz)),
                }
            }?;
        }
        Ok(described)
    }

    /// One through which other code gets no address to write to, if the format has such.
    pub(crate) fn describe_const<T: Field>(self, values: *const T) -> Result<SparseDescriptor> {
        // SAFETY: rocSPARSE writes one descriptor, and only notes the addresses.
        unsafe { create!(self, values, datatype::<T>(), rocsparse_create_const) }
    }
}
