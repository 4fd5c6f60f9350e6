//! A sparse matrix without its zeros.

use std::marker::PhantomData;

use hip::Frozen;
use hip::library::refuse_capture;
use rocblas::Matrix;

use crate::cures::OVERREAD_BYTES;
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
    #[doc(alias("hipsparseLtSpMMACompress", "hipsparseLtSpMMACompress2"))]
    pub fn compress<T: Input>(&self, a: Matrix<'_, T>) -> Result<Compressed<T>> {
        refuse_capture("compress")?;
        let layout = Layout::of::<T, T>("compress", "A", a, 1)?;
        if !self.is_pruned(a)? {
            let reason = "three of four elements in a row of A are not zero; prune it first";
            return Err(Error::invalid("compress", reason));
        }
        let bytes = self.with_raw(|handle, op| {
            let (a, mut size, mut scratch) = (a.read_in(op)?.cast(), 0, 0);
            // SAFETY: the handle is locked, and the descriptor is the view's. The buffers have at least
            // the sizes that hipSPARSELt asks for, and are fresh from this stream.
            unsafe {
                let of_a = Descriptor::new(handle, layout, true)?;
                call!(hipsparseLtSpMMACompressedSize2(
                    handle,
                    of_a.raw(),
                    &mut size,
                    &mut scratch
                ))?;
                let (bytes, scratch) = (
                    self.stream().zeros::<u8>(size + OVERREAD_BYTES)?,
                    self.stream().alloc::<u8>(scratch)?,
                );
                let [to, scratch] = [&bytes, &scratch].map(|buffer| buffer.as_raw().cast());
                hip::checking_launches(|| {
                    call!(hipsparseLtSpMMACompress2(
                        handle,
                        of_a.raw(),
                        IS_LEFT,
                        PLAIN,
                        a,
                        to,
                        scratch,
                        op.raw_stream()
                    ))
                })?;
                Ok(bytes)
            }
        })?;
        Ok(Compressed {
            bytes: bytes.freeze()?,
            layout,
            element: PhantomData,
        })
    }
}
