//! Where a matrix has entries: the part that kernels trust.

use std::ptr;
use std::sync::Mutex;

use hip::{Buffer, Frozen, Op, Resource, Slice};
use rocblas::Field;
use rocsparse_sys::rocsparse_spmat_descr;

use super::{Described, Indices, Stored};
use crate::Result;
use crate::descriptor::SparseDescriptor;
use crate::handle::lock;
use crate::product::Launched;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(unreachable_pub, reason = "a sealed trait names it")]
pub enum Kind {
    Csr,
    Csc,
    Coo,
    Bsr,
    Ell,
    CooPairs,
    /// Its blocks are not square. A `Gebsr` whose blocks are is a `Bsr` here.
    Gebsr,
    /// It has entries. A `BlockedEll` without any is a `Bsr` here.
    BlockedEll,
    SlicedEll,
}

/// The rows and columns of a block, or the side of a square one.
pub(crate) trait BlockShape: Copy {
    fn sides(self) -> [usize; 2];
}

impl BlockShape for usize {
    fn sides(self) -> [usize; 2] {
        [self; 2]
    }
}

impl BlockShape for [usize; 2] {
    fn sides(self) -> [usize; 2] {
        self
    }
}

/// The groups of rows of sliced ELL.
#[derive(Debug)]
pub(crate) struct Slices {
    /// The rows in each.
    pub(crate) size: usize,
    /// Where each starts among the values, and the last one ends.
    pub(crate) starts: Frozen<i32>,
    /// Without the padding.
    pub(crate) entries: usize,
}

/// Indices that are in range, sorted and distinct, of a matrix whose counts all fit their type.
///
/// They are frozen and their buffers were never lent for writing, so they stay so.
#[derive(Debug)]
pub(crate) struct Pattern {
    pub(crate) kind: Kind,
    /// In elements, also for blocks.
    pub(crate) shape: [usize; 2],
    /// The rows of a block, which are 1 in a format without blocks.
    pub(crate) block: usize,
    /// The same as `block`, but in GEBSR.
    pub(crate) block_columns: usize,
    /// Kept, to spare each call two divisions.
    blocks: [usize; 2],
    /// The offsets, or COO's rows. The padded formats keep those of CSR or BSR, and pairs have none.
    pub(crate) major: Indices,
    /// In the padded formats, -1 fills up each row after its entries.
    pub(crate) minor: Indices,
    pub(crate) slices: Option<Slices>,
    /// The matrices of a batch, whose indices follow one another. Only a `SparseBatch` has several.
    pub(crate) members: usize,
    pub(crate) device: hip::Device,
    /// Of `spmv` without a plan.
    pub(crate) launched: Launched,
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

impl Pattern {
    /// # Safety
    ///
    /// The indices are as the type promises, once the work that is queued on them is done.
    pub(crate) unsafe fn new<S: Stored>(
        kind: Kind,
        shape: [usize; 2],
        block: impl BlockShape,
        [major, minor]: [Buffer<S>; 2],
    ) -> Result<Self> {
        let [block, block_columns] = block.sides();
        Ok(Self {
            kind: match kind {
                Kind::Gebsr if block == block_columns => Kind::Bsr,
                // rocSPARSE's product would not scale its output.
                Kind::BlockedEll if minor.is_empty() => Kind::Bsr,
                _ => kind,
            },
            shape,
            block,
            block_columns,
            blocks: [shape[0] / block, shape[1] / block_columns],
            slices: None,
            members: 1,
            launched: Launched::default(),
            device: major.stream().device(),
            major: Indices::freeze(major)?,
            minor: Indices::freeze(minor)?,
            descriptor: Mutex::default(),
        })
    }

    /// The number of values that go with it.
    pub(crate) fn value_count(&self) -> usize {
        self.entries() * self.block * self.block_columns
    }

    /// With the padding, of all members, and where a block is one.
    fn entries(&self) -> usize {
        self.minor.len() >> usize::from(self.kind == Kind::CooPairs)
    }

    /// Its shape in blocks.
    #[inline]
    pub(crate) fn blocks(&self) -> [usize; 2] {
        self.blocks
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn read_in<'env>(&'env self, op: &mut Op<'env>) -> Result<Raw> {
        self.read_with(op, self.major.narrow()?.as_slice())
    }

    /// With other offsets than its own.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn read_with<'env>(
        &'env self,
        op: &mut Op<'env>,
        major: Slice<'env, i32>,
    ) -> Result<Raw> {
        let [m, n] = self.blocks().map(|size| size as i32);
        Ok(Raw {
            m,
            n,
            nnz: self.minor.len() as i32,
            major: op.read(major)?,
            minor: op.read(self.minor.narrow()?)?,
        })
    }

    #[inline]
    pub(crate) fn described<'env>(&'env self, op: &mut Op<'env>) -> Result<Described> {
        let [m, n] = self.blocks().map(|size| size as i64);
        let slices = match &self.slices {
            Some(it) => (it.size, op.read(&it.starts)?.cast(), it.entries),
            None => (0, ptr::null(), 0),
        };
        Ok(Described {
            kind: self.kind,
            block: self.block,
            members: self.members,
            slices,
            m,
            n,
            nnz: (self.entries() / self.members) as i64,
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
                let descriptor = raw.describe(values)?;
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
