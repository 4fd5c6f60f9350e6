//! Indices on the GPU, in either width.

use std::ffi::c_void;

use hip::library::KernelType;
use hip::{Buffer, Frozen, Op, Slice, Stream};
use rocsparse_sys::rocsparse_indextype;

use crate::error::{narrow, widely};
use crate::{Error, Index, Result};

/// A type that indices are kept in.
pub(crate) trait Stored: Index + KernelType + Ord + Into<i64> + TryFrom<i64> {
    const RAW: rocsparse_indextype;

    /// Refuses a number of rows, columns or coordinates that kernels cannot take.
    fn ensure_size(operation: &'static str, what: &str, size: usize) -> Result<()>;
    /// Refuses a number of entries that offsets cannot count.
    fn ensure_entries(operation: &'static str, what: &str, count: usize) -> Result<()>;
    fn wrap(indices: Frozen<Self>) -> Indices;

    /// It has been checked not to be negative.
    fn place(self) -> usize {
        self.into() as usize
    }
}

impl Stored for i32 {
    const RAW: rocsparse_indextype = rocsparse_indextype::rocsparse_indextype_i32;

    fn ensure_size(operation: &'static str, what: &str, size: usize) -> Result<()> {
        narrow(operation, what, size).map(drop)
    }

    fn ensure_entries(operation: &'static str, what: &str, count: usize) -> Result<()> {
        narrow(operation, what, count).map(drop)
    }

    fn wrap(indices: Frozen<Self>) -> Indices {
        Indices::Narrow(indices)
    }
}

impl Stored for i64 {
    const RAW: rocsparse_indextype = rocsparse_indextype::rocsparse_indextype_i64;

    fn ensure_size(operation: &'static str, what: &str, size: usize) -> Result<()> {
        widely(operation, what, size)
    }

    fn ensure_entries(_: &'static str, _: &str, _: usize) -> Result<()> {
        Ok(())
    }

    fn wrap(indices: Frozen<Self>) -> Indices {
        Indices::Wide(indices)
    }
}

/// Indices that nothing can write any more.
#[derive(Debug)]
pub(crate) enum Indices {
    Narrow(Frozen<i32>),
    Wide(Frozen<i64>),
}

impl Indices {
    pub(crate) fn freeze<S: Stored>(indices: Buffer<S>) -> Result<Self> {
        Ok(S::wrap(indices.freeze()?))
    }

    #[inline]
    fn bytes(&self) -> Slice<'_, u8> {
        match self {
            Self::Narrow(indices) => indices.as_slice().as_bytes(),
            Self::Wide(indices) => indices.as_slice().as_bytes(),
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Narrow(indices) => indices.len(),
            Self::Wide(indices) => indices.len(),
        }
    }

    #[inline]
    pub(crate) fn is_wide(&self) -> bool {
        matches!(self, Self::Wide(_))
    }

    pub(crate) fn raw_type(&self) -> rocsparse_indextype {
        match self {
            Self::Narrow(_) => i32::RAW,
            Self::Wide(_) => i64::RAW,
        }
    }

    /// The name of their type in our kernels.
    pub(crate) fn kernel_type(&self) -> &'static str {
        if self.is_wide() { i64::NAME } else { i32::NAME }
    }

    /// For the routines that have no 64-bit form.
    #[inline]
    pub(crate) fn narrow(&self) -> Result<&Frozen<i32>> {
        match self {
            Self::Narrow(indices) => Ok(indices),
            Self::Wide(_) => Err(too_wide()),
        }
    }

    /// For a matrix whose format fixes their type as `S`.
    pub(crate) fn of_format<S: Stored>(&self) -> Slice<'_, S> {
        (self.bytes().cast()).unwrap_or_else(|_| unreachable!("a format has one width"))
    }

    #[inline]
    pub(crate) fn read_in<'env>(&'env self, op: &mut Op<'env>) -> Result<*const c_void> {
        Ok(op.read(self.bytes())?.cast())
    }

    pub(crate) fn download(&self, stream: &Stream) -> Result<Vec<usize>> {
        Ok(match self {
            Self::Narrow(it) => stream
                .download(it)?
                .into_iter()
                .map(Stored::place)
                .collect(),
            Self::Wide(it) => stream
                .download(it)?
                .into_iter()
                .map(Stored::place)
                .collect(),
        })
    }
}

#[cold]
fn too_wide() -> Error {
    Error::unsupported("rocSPARSE", "this routine takes only 32-bit indices")
}
