//! What every routine does between checking its shapes and calling C.

#[macro_use]
mod dispatch;
mod factor;
mod launch;
mod operand;

use std::ffi::c_void;
use std::ptr;

pub use factor::Factor;
pub(crate) use factor::RawFactor;
use hip::Buffer;
pub(crate) use operand::{Address, Batch, Form, Operand};
use rocblas_sys::rocblas_handle;

use crate::cures::{negative_zero, null_stream};
use crate::handle::{Growth, Raw, call_growing};
use crate::{Blas, Error, ErrorKind, IndexWidth, Result};

/// The facts that choose and start a C function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub(crate) handle: rocblas_handle,
    pub(crate) form: Form,
    pub(crate) count: usize,
    /// Whether to take the `_64` function. It is set whenever `is_large` is.
    pub(crate) is_wide: bool,
    is_large: bool,
    routine: &'static str,
}

impl Call {
    /// For operands that are no batch, and whose sizes fit 32 bits.
    #[inline]
    pub(crate) fn single(routine: &'static str, handle: &Raw) -> Self {
        Self {
            handle: handle.raw,
            form: Form::Single,
            count: 1,
            is_wide: handle.index_width == IndexWidth::Always64,
            is_large: false,
            routine,
        }
    }

    /// With an empty sum, some `_64` functions return before they scale `C`. The others take their
    /// place, if they can hold its leading dimension.
    pub(crate) fn for_inner_size(self, k: usize, ldc: usize) -> Result<Self> {
        if k > 0 {
            return Ok(self);
        }
        let is_large = i32::try_from(ldc.max(self.count)).is_err();
        let narrow = Self {
            is_wide: false,
            is_large,
            ..self
        };
        narrow.ensure_narrow().map(|()| narrow)
    }

    /// For a routine that has no `_64` function.
    pub(crate) fn ensure_narrow(&self) -> Result<()> {
        match self.is_large {
            true => Err(Error::unsupported(
                self.routine,
                "rocBLAS has it for 32-bit sizes only",
            )),
            false => Ok(()),
        }
    }

    /// For a routine that has neither a `_64` function nor a batched one.
    pub(crate) fn ensure_basic(&self) -> Result<()> {
        match self.form {
            Form::Single => self.ensure_narrow(),
            _ => Err(Error::unsupported(
                self.routine,
                "rocBLAS has no batched form of it",
            )),
        }
    }
}

/// A routine whose shapes agree, and whose output is not empty.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Routine<'a, const N: usize, const K: usize> {
    name: &'static str,
    operands: [Operand<'a>; N],
    factors: [RawFactor<'a>; K],
    scalars: Scalars,
    growth: Growth,
}

/// How a routine treats its scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Scalars {
    /// They are where the factors are. With none, the handle is in host mode, on which some
    /// routines rely for constants of their own.
    AsGiven,
    /// The same, but rocBLAS may copy them from the device to the host.
    Fetched,
    /// They are operands: results, or the numbers of a rotation.
    OnDevice,
}

impl<'a, const N: usize, const K: usize> Routine<'a, N, K> {
    #[inline]
    pub(crate) fn new(
        name: &'static str,
        operands: [Operand<'a>; N],
        factors: [RawFactor<'a>; K],
    ) -> Self {
        Self {
            name,
            operands,
            factors,
            scalars: Scalars::AsGiven,
            growth: Growth::OnFailure,
        }
    }

    #[inline]
    pub(crate) fn level3(
        name: &'static str,
        operands: [Operand<'a>; N],
        factors: [RawFactor<'a>; K],
    ) -> Self {
        Self {
            name,
            operands,
            factors,
            scalars: Scalars::Fetched,
            growth: Growth::OnFailure,
        }
    }

    /// See [`Growth::Ahead`].
    pub(crate) fn growing_ahead(self, most_bytes: usize) -> Self {
        let growth = Growth::Ahead(most_bytes);
        Self { growth, ..self }
    }

    /// Orders the operands, and gives `enqueue` their addresses and those of the factors.
    ///
    /// `enqueue` may run again, to ask for the size of its workspace and to retry with that.
    #[inline]
    pub(crate) fn run(
        self,
        blas: &Blas,
        enqueue: impl Fn(&Call, [Address; N], [*const c_void; K]) -> Result<()>,
    ) -> Result<()> {
        let batch = Batch::of(self.name, &self.operands)?;
        let on_device = self.scalars == Scalars::OnDevice
            || self
                .factors
                .iter()
                .any(|factor| matches!(factor, RawFactor::Device(..)));
        if batch.form == Form::Scattered || (on_device && K > 0) {
            return self.run_with_uploads(blas, batch, on_device, &enqueue);
        }
        self.submit(blas, batch, on_device, None, enqueue)
    }

    #[cold]
    fn run_with_uploads(
        self,
        blas: &Blas,
        batch: Batch,
        on_device: bool,
        enqueue: &Enqueue<'_, N, K>,
    ) -> Result<()> {
        let uploads = self.upload(blas, batch.form, batch.count, on_device)?;
        let may_multiply_pointers =
            batch.form == Form::Scattered && self.scalars == Scalars::Fetched;
        self.submit(
            blas,
            batch,
            on_device,
            Some(&uploads),
            |call, at, factors| {
                let enqueue = || enqueue(call, at, factors);
                match may_multiply_pointers {
                    // SAFETY: this is the locked handle.
                    true => unsafe { null_stream::order(blas, call.handle, enqueue) },
                    false => enqueue(),
                }
            },
        )
    }

    #[inline(always)]
    fn submit(
        self,
        blas: &Blas,
        Batch {
            form,
            count,
            is_large,
        }: Batch,
        on_device: bool,
        uploads: Option<&Uploads<N, K>>,
        enqueue: impl Fn(&Call, [Address; N], [*const c_void; K]) -> Result<()>,
    ) -> Result<()> {
        if count == 0 {
            return Ok(());
        }

        blas.handle.submit(|handle, op| {
            handle.ensure_pointer_mode(on_device)?;
            let mut addresses = [Address {
                at: ptr::null_mut(),
                stride: 0,
            }; N];
            for (index, operand) in self.operands.into_iter().enumerate() {
                addresses[index] = operand.order(op)?;
                if let Some(table) = uploads.and_then(|uploads| uploads.tables[index].as_ref()) {
                    addresses[index].at = op.read(table)?.cast_mut().cast();
                }
            }
            let mut factors = [ptr::null(); K];
            for (index, factor) in self.factors.into_iter().enumerate() {
                let uploaded = uploads.and_then(|uploads| uploads.factors[index].as_ref());
                factors[index] = match (factor, uploaded) {
                    (_, Some(uploaded)) => op.read(uploaded)?,
                    (RawFactor::Device(bytes, ..), None) => op.read(bytes)?,
                    (RawFactor::Host(bytes), None) => bytes.as_ptr(),
                }
                .cast();
            }
            let call = Call {
                handle: handle.raw,
                form,
                count,
                is_wide: is_large || handle.index_width == IndexWidth::Always64,
                is_large,
                routine: self.name,
            };
            call_growing(handle, blas.stream().device(), self.growth, || {
                enqueue(&call, addresses, factors)
            })
        })
    }

    /// rocBLAS wants all operands in one form, and all factors on one side.
    fn upload(
        &self,
        blas: &Blas,
        form: Form,
        count: usize,
        on_device: bool,
    ) -> Result<Uploads<N, K>> {
        let stream = blas.stream();
        if on_device && self.scalars == Scalars::Fetched && stream.is_capturing() {
            let reason =
                "rocBLAS waits for a factor on the device, which cannot be captured; pass a value";
            return Err(Error::refused(self.name, ErrorKind::InvalidState, reason));
        }
        let mut uploads = Uploads {
            tables: [const { None }; N],
            factors: [const { None }; K],
        };
        for (factor, upload) in self.factors.iter().zip(&mut uploads.factors) {
            factor.ensure_one(self.name)?;
            *upload = match *factor {
                RawFactor::Host(bytes) if on_device => Some(stream.upload(bytes)?),
                RawFactor::Device(bytes, _, Some(of)) => {
                    // SAFETY: it is one element, and of that type.
                    Some(unsafe { negative_zero::on_device(stream, bytes, of)? })
                }
                _ => None,
            };
        }
        if form == Form::Scattered {
            for (operand, table) in self.operands.iter().zip(&mut uploads.tables) {
                *table = operand.scatter(stream, count)?;
            }
        }
        Ok(uploads)
    }
}

impl<'a, const N: usize> Routine<'a, N, 0> {
    /// One whose operands include what BLAS counts as scalars.
    pub(crate) fn with_scalar_operands(name: &'static str, operands: [Operand<'a>; N]) -> Self {
        Self {
            name,
            operands,
            factors: [],
            scalars: Scalars::OnDevice,
            growth: Growth::OnFailure,
        }
    }
}

type Enqueue<'f, const N: usize, const K: usize> =
    dyn Fn(&Call, [Address; N], [*const c_void; K]) -> Result<()> + 'f;

struct Uploads<const N: usize, const K: usize> {
    tables: [Option<Buffer<usize>>; N],
    factors: [Option<Buffer<u8>>; K],
}
