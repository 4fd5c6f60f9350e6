//! A sparse matrix without its zeros.

use std::ffi::c_void;
use std::marker::PhantomData;

use hip::library::refuse_capture;
use hip::{Buffer, Frozen, Stream};
use rocblas::Matrix;

use crate::cures::overread_bytes;
use crate::descriptor::{Descriptor, Layout};
use crate::prune::{IS_LEFT, PLAIN};
use crate::{Error, Input, Result, SparseLt};

/// The kept half of a 2:4 matrix with the place of each element, from [`SparseLt::compress`].
///
/// It is [frozen](Frozen), so any stream of its GPU reads it without a fence.
#[derive(Debug)]
pub struct Compressed<T: Input> {
    pub(crate) bytes: Frozen<u8>,
    /// That of the matrix that it was made from, on which the order of the bytes depends.
    pub(crate) layout: Layout,
    element: PhantomData<T>,
}

impl<T: Input> Compressed<T> {
    /// The numbers of rows and of columns, zeros included.
    pub fn shape(&self) -> [usize; 2] {
        self.layout.shape
    }

    /// The memory that it takes.
    pub fn size_in_bytes(&self) -> usize {
        self.bytes.len()
    }
}

impl SparseLt {
    /// Copies `a` without its zeros. It waits for the stream.
    ///
    /// # Errors
    ///
    /// Unless it [is pruned](Self::is_pruned). hipSPARSELt would leave the other elements out.
    #[doc(alias = "hipsparseLtSpMMACompress2")]
    pub fn compress<T: Input>(&self, a: Matrix<'_, T>) -> Result<Compressed<T>> {
        refuse_capture("compress")?;
        let layout = Layout::of::<T, T>("compress", "A", a, 1)?;
        if !self.is_pruned(a)? {
            let reason = "three of four elements in a row of A are not zero; prune it first";
            return Err(Error::invalid("compress", reason));
        }
        let bytes = self.with_raw(|handle, op| {
            let (a, stream) = (a.read_in(op)?.cast(), op.raw_stream());
            // SAFETY: the handle is locked, and the descriptor is the view's. The buffers have the
            // sizes that were asked for.
            unsafe {
                let descriptor = Descriptor::new(handle, layout, true)?;
                let of_a = descriptor.raw();
                compress_with(
                    self.stream(),
                    layout,
                    |size, scratch| {
                        call!(hipsparseLtSpMMACompressedSize2(handle, of_a, size, scratch))
                    },
                    |to, scratch| {
                        call!(hipsparseLtSpMMACompress2(
                            handle, of_a, IS_LEFT, PLAIN, a, to, scratch, stream
                        ))
                    },
                )
            }
        })?;
        Ok(Compressed {
            bytes: bytes.freeze()?,
            layout,
            element: PhantomData,
        })
    }
}

/// Gives `compress` a result and scratch memory, fresh from `stream`, of the sizes that `measure` asks for.
pub(crate) fn compress_with(
    stream: &Stream,
    layout: Layout,
    measure: impl FnOnce(&mut usize, &mut usize) -> Result<()>,
    compress: impl FnOnce(*mut c_void, *mut c_void) -> Result<()>,
) -> Result<Buffer<u8>> {
    let (mut size, mut scratch) = (0, 0);
    measure(&mut size, &mut scratch)?;
    let bytes = stream.zeros::<u8>(size + overread_bytes(layout))?;
    let scratch = stream.alloc::<u8>(scratch)?;
    hip::checking_launches(|| compress(bytes.as_raw().cast(), scratch.as_raw().cast()))?;
    Ok(bytes)
}
