//! Where a matrix has entries: the part that kernels trust.

use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;

use hip::{Buffer, Op, Resource};
use rocblas::Field;
use rocsparse_sys::{rocsparse_indextype, rocsparse_spmat_descr};

use super::{Indices, Stored};
use crate::descriptor::{BASE, BY_ROWS, SparseDescriptor};
use crate::handle::lock;
use crate::scalar::datatype;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(unreachable_pub, reason = "a sealed trait names it")]
pub enum Kind {
    Csr,
    Csc,
    Coo,
    Bsr,
    Ell,
}

/// Indices that are in range, sorted and distinct, of a matrix whose counts all fit their type.
///
/// They are frozen and their buffers were never lent for writing, so they stay so.
#[derive(Debug)]
pub(crate) struct Pattern {
    pub(crate) kind: Kind,
    /// In elements, also for blocks.
    pub(crate) shape: [usize; 2],
    /// The side of a block, which is 1 but for BSR.
    pub(crate) block: usize,
    /// The offsets, or COO's rows. ELL keeps those of CSR.
    pub(crate) major: Indices,
    /// In ELL, -1 fills up each row after its entries.
    pub(crate) minor: Indices,
    device: hip::Device,
    /// Made on first use and kept, since to destroy one may wait for the device. All matrices that
    /// share a pattern have one element type.
    descriptor: Mutex<Option<Resource<SparseDescriptor>>>,
}

/// A pattern with 32-bit indices as the typed C functions take it, for one operation. Its counts are of blocks.
#[derive(Clone, Copy)]
pub(crate) struct Raw {
    pub(crate) m: i32,
    pub(crate) n: i32,
    pub(crate) nnz: i32,
    pub(crate) major: *const i32,
    pub(crate) minor: *const i32,
}

impl Raw {
    /// That of a term which is left out.
    pub(crate) fn absent(m: i32, n: i32) -> Self {
        let (major, minor) = (ptr::null(), ptr::null());
        Self {
            m,
            n,
            nnz: 0,
            major,
            minor,
        }
    }
}

/// The same for a descriptor, which takes either width.
#[derive(Clone, Copy)]
pub(crate) struct Described {
    pub(crate) m: i64,
    pub(crate) n: i64,
    pub(crate) nnz: i64,
    pub(crate) major: *const c_void,
    pub(crate) minor: *const c_void,
    pub(crate) width: rocsparse_indextype,
}

impl Pattern {
    /// # Safety
    ///
    /// The indices are as the type promises, once the work that is queued on them is done.
    pub(crate) unsafe fn new<S: Stored>(
        kind: Kind,
        shape: [usize; 2],
        block: usize,
        [major, minor]: [Buffer<S>; 2],
    ) -> Result<Self> {
        Ok(Self {
            kind,
            shape,
            block,
            device: major.stream().device(),
            major: Indices::freeze(major)?,
            minor: Indices::freeze(minor)?,
            descriptor: Mutex::default(),
        })
    }

    /// The number of values that go with it.
    pub(crate) fn value_count(&self) -> usize {
        self.minor.len() * self.block * self.block
    }

    #[inline]
    pub(crate) fn read_in<'env>(&'env self, op: &mut Op<'env>) -> Result<Raw> {
        let [m, n] = self.shape.map(|size| (size / self.block) as i32);
        Ok(Raw {
            m,
            n,
            nnz: self.minor.len() as i32,
            major: op.read(self.major.narrow()?)?,
            minor: op.read(self.minor.narrow()?)?,
        })
    }

    #[inline]
    pub(crate) fn described<'env>(&'env self, op: &mut Op<'env>) -> Result<Described> {
        let [m, n] = self.shape.map(|size| (size / self.block) as i64);
        Ok(Described {
            m,
            n,
            nnz: self.minor.len() as i64,
            major: self.major.read_in(op)?,
            minor: self.minor.read_in(op)?,
            width: self.major.raw_type(),
        })
    }

    /// Lends the descriptor of the matrix with these values.
    #[inline]
    pub(crate) fn describe<'env, T: Field>(
        &'env self,
        op: &mut Op<'env>,
        values: *const T,
        call: impl FnOnce(rocsparse_spmat_descr) -> Result<()>,
    ) -> Result<()> {
        let (raw, mut kept) = (self.described(op)?, lock(&self.descriptor));
        let descriptor = match &mut *kept {
            Some(descriptor) => descriptor,
            empty => {
                let descriptor = raw.describe(self.kind, self.block, values)?;
                empty.insert(Resource::new(self.device, descriptor))
            }
        };
        if raw.nnz > 0 {
            let values = values.cast_mut().cast();
            // SAFETY: the descriptor is locked, and only notes the address.
            unsafe { call!(rocsparse_spmat_set_values(descriptor.as_raw(), values))? };
        }
        call(descriptor.as_raw())
    }
}

impl Described {
    pub(crate) fn describe<T: Field>(
        self,
        kind: Kind,
        block: usize,
        values: *const T,
    ) -> Result<SparseDescriptor> {
        let Self {
            m, n, nnz, width, ..
        } = self;
        let [major, minor] = [self.major, self.minor].map(<*const _>::cast_mut);
        let (values, of) = (values.cast_mut().cast(), datatype::<T>());
        // SAFETY: rocSPARSE writes one descriptor, and only notes the addresses.
        unsafe {
            SparseDescriptor::new(|raw| match kind {
                Kind::Csr => call!(rocsparse_create_csr_descr(
                    raw, m, n, nnz, major, minor, values, width, width, BASE, of
                )),
                Kind::Csc => call!(rocsparse_create_csc_descr(
                    raw, m, n, nnz, major, minor, values, width, width, BASE, of
                )),
                Kind::Coo => call!(rocsparse_create_coo_descr(
                    raw, m, n, nnz, major, minor, values, width, BASE, of
                )),
                Kind::Bsr => call!(rocsparse_create_bsr_descr(
                    raw,
                    m,
                    n,
                    nnz,
                    BY_ROWS,
                    block as i64,
                    major,
                    minor,
                    values,
                    width,
                    width,
                    BASE,
                    of
                )),
                Kind::Ell => Err(Error::unsupported(
                    "rocSPARSE",
                    "this routine takes no Ell matrix",
                )),
            })
        }
    }
}
