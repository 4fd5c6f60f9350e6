//! The C objects, which the caller allocates, and the one that describes a matrix.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use hip::sys::hipDataType;
use hipsparselt_sys::{
    hipsparseLtHandle_t, hipsparseLtMatDescAttribute_t as Attribute, hipsparseLtMatDescriptor_t,
    hipsparseLtSparsity_t, hipsparseOrder_t,
};
use rocblas::{Batch, Matrix, Order};

use crate::{Element, Error, Result};

/// The header declares each object as bytes, but they hold pointers, also to one another.
#[repr(align(16))]
struct Aligned<T>(MaybeUninit<T>);

/// Zeroed room for a C object, which stays where it is.
pub(crate) struct Room<T>(NonNull<Aligned<T>>);

// SAFETY: it is memory on the heap, and hipSPARSELt ties no object to a thread.
unsafe impl<T> Send for Room<T> {}

impl<T> Room<T> {
    pub(crate) fn new() -> Self {
        Self(Box::leak(Box::new(Aligned(MaybeUninit::zeroed()))).into())
    }

    pub(crate) fn raw(&self) -> *mut T {
        self.0.as_ptr().cast()
    }
}

impl<T> Drop for Room<T> {
    fn drop(&mut self) {
        // SAFETY: it comes from a box, and has no other owner.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

/// A matrix or a strided batch without its address, in sizes that hipSPARSELt takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub(crate) element: hipDataType,
    pub(crate) shape: [usize; 2],
    pub(crate) order: Order,
    leading: usize,
    pub(crate) count: usize,
    stride: usize,
}

impl Layout {
    /// That of an operand which is no batch, or one of `count`, in a product of `Input`s.
    pub(crate) fn of<Input, T: Element>(
        operation: &'static str,
        name: &str,
        matrix: Matrix<'_, T>,
        count: usize,
    ) -> Result<Self> {
        let (shape @ [rows, columns], step) = (matrix.shape(), 16 / size_of::<Input>());
        let refuse = |reason: std::fmt::Arguments<'_>| Err(Error::unsupported(operation, reason));
        if shape
            .iter()
            .any(|size| *size == 0 || !size.is_multiple_of(step))
        {
            return refuse(format_args!(
                "{name} is {rows}x{columns}, but hipSPARSELt needs positive multiples of {step}"
            ));
        }
        let stride = match matrix.batch() {
            Batch::Single => 0,
            Batch::Strided {
                count: members,
                stride,
            } if members == count => stride,
            Batch::Strided { count: members, .. } => {
                return Err(Error::invalid(
                    operation,
                    format_args!("{name} is a batch of {members}, not of {count}"),
                ));
            }
            Batch::Pointers { .. } => {
                return refuse(format_args!("a batch must have a stride, not pointers"));
            }
        };
        let (order, leading) = (matrix.order(), matrix.leading());
        let span = leading.saturating_mul(if order == Order::RowMajor {
            rows
        } else {
            columns
        });
        if stride != 0 && stride < span {
            return refuse(format_args!(
                "the members of {name} must be {span} elements apart, not {stride}"
            ));
        }
        if [span.saturating_mul(size_of::<T>()), stride, count]
            .into_iter()
            .any(|size| i32::try_from(size).is_err())
        {
            return refuse(format_args!(
                "{name} is past the 32 bits that the kernels count in"
            ));
        }
        Ok(Self {
            element: T::TYPE,
            shape,
            order,
            leading,
            count,
            stride,
        })
    }

    /// Between members, rows and columns.
    pub(crate) fn strides(self) -> [usize; 3] {
        match self.order {
            Order::RowMajor => [self.stride, self.leading, 1],
            Order::ColumnMajor => [self.stride, 1, self.leading],
        }
    }

    /// The members that lie in memory.
    pub(crate) fn distinct_members(self) -> usize {
        if self.stride == 0 { 1 } else { self.count }
    }

    /// That of a copy without gaps.
    pub(crate) fn packed(self) -> Self {
        let [rows, columns] = self.shape;
        Self {
            leading: if self.order == Order::RowMajor {
                columns
            } else {
                rows
            },
            stride: self.stride.min(rows * columns),
            ..self
        }
    }

    /// The same matrix for each of `count` members.
    pub(crate) fn repeated(self, count: usize) -> Self {
        Self {
            count,
            stride: 0,
            ..self
        }
    }
}

pub(crate) struct Descriptor(Room<hipsparseLtMatDescriptor_t>);

impl Descriptor {
    /// # Safety
    ///
    /// The handle is locked, and outlives the descriptor.
    pub(crate) unsafe fn new(
        handle: *const hipsparseLtHandle_t,
        layout: Layout,
        is_sparse: bool,
    ) -> Result<Self> {
        let (room, element) = (Room::new(), layout.element);
        let ([rows, columns], leading) =
            (layout.shape.map(|size| size as i64), layout.leading as i64);
        let order = match layout.order {
            Order::RowMajor => hipsparseOrder_t::HIPSPARSE_ORDER_ROW,
            Order::ColumnMajor => hipsparseOrder_t::HIPSPARSE_ORDER_COL,
        };
        let half = hipsparseLtSparsity_t::HIPSPARSELT_SPARSITY_50_PERCENT;
        let (count, stride) = (layout.count as i32, layout.stride as i64);
        // SAFETY: the caller's promise, and each attribute has the size that is given.
        unsafe {
            match is_sparse {
                true => call!(hipsparseLtStructuredDescriptorInit(
                    handle,
                    room.raw(),
                    rows,
                    columns,
                    leading,
                    16,
                    element,
                    order,
                    half
                )),
                false => call!(hipsparseLtDenseDescriptorInit(
                    handle,
                    room.raw(),
                    rows,
                    columns,
                    leading,
                    16,
                    element,
                    order
                )),
            }?;
            let this = Self(room);
            if count > 1 {
                let set = |attribute, value, size| {
                    call!(hipsparseLtMatDescSetAttribute(
                        handle,
                        this.raw(),
                        attribute,
                        value,
                        size
                    ))
                };
                set(
                    Attribute::HIPSPARSELT_MAT_NUM_BATCHES,
                    (&raw const count).cast(),
                    4,
                )?;
                set(
                    Attribute::HIPSPARSELT_MAT_BATCH_STRIDE,
                    (&raw const stride).cast(),
                    8,
                )?;
            }
            Ok(this)
        }
    }

    pub(crate) fn raw(&self) -> *mut hipsparseLtMatDescriptor_t {
        self.0.raw()
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: it is ours, and queued work does not read it.
        let _ = unsafe { call!(hipsparseLtMatDescriptorDestroy(self.raw())) };
    }
}
