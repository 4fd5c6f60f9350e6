//! `csrmv`, without a look at HIP's last error once its kernels are known to launch.
//!
//! rocSPARSE does not check its launches, and our look costs a sixteenth of a product's call. A launch
//! fails if its code cannot be loaded, its stream gets no queue, or its grid does not fit. None of that
//! can follow a launch of the same kernel and grid on the same stream. What remains is a lack of host
//! memory, which `errno` tells, and a fault of the GPU, which the next wait reports.

use std::io;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hip::Op;
use rocblas::{Factor, Field};
use rocsparse_sys::*;

use crate::descriptor::PLAIN;
use crate::matrix::Raw;
use crate::scalar::{Letter, widen};
use crate::{Error, Result, Sparse};

/// The variants of a product with one matrix that have launched well: a bit for each, and above those
/// the number of the handle that last made one.
#[derive(Debug, Default)]
pub(crate) struct Launched(AtomicU64);

const VARIANTS: u32 = 12;

/// A handle's number and one bit, or no bit for a call that is always checked.
#[derive(Clone, Copy)]
pub(super) struct Variant(u64);

impl Variant {
    /// For one matrix and one handle, these choose the kernels and their grids.
    #[inline]
    pub(super) fn of<T: Field>(
        sparse: &Sparse,
        op: &Op<'_>,
        operation: rocsparse_operation,
        [alpha, beta]: [Factor<'_, T>; 2],
    ) -> Self {
        let factors = match (alpha.on_host().map(widen), beta.on_host().map(widen)) {
            // A captured launch proves nothing, and nor does one that rocSPARSE may skip.
            _ if op.is_capturing() => return Self(0),
            (Some(alpha), Some(_)) if alpha == 0.0.into() => return Self(0),
            (Some(_), Some(beta)) if beta == 0.0.into() => 0,
            (Some(_), Some(beta)) if beta == 1.0.into() => 1,
            (Some(_), Some(_)) => 2,
            _ => 3,
        };
        let turn = match operation {
            PLAIN => 0,
            rocsparse_operation::rocsparse_operation_transpose => 1,
            _ => 2,
        };
        Self(sparse.number() << VARIANTS | 1 << (4 * turn + factors))
    }
}

impl Launched {
    #[inline]
    fn has(&self, Variant(wanted): Variant) -> bool {
        let known = self.0.load(Relaxed);
        wanted != 0 && known >> VARIANTS == wanted >> VARIANTS && known & wanted == wanted
    }

    /// If threads race, one's note is lost, and it checks again.
    fn note(&self, Variant(new): Variant) {
        let known = self.0.load(Relaxed);
        match known >> VARIANTS == new >> VARIANTS {
            _ if new == 0 => {}
            true => self.0.store(known | new, Relaxed),
            false => self.0.store(new, Relaxed),
        }
    }

    /// As [`hip::checking_launches`].
    #[inline]
    fn checking(&self, variant: Variant, call: impl FnOnce() -> Result<()>) -> Result<()> {
        let is_known = self.has(variant) && !lacked_memory();
        if !is_known {
            // In a tuple, the captures are stored only when this way is taken.
            return self.learning((variant, call));
        }
        call()?;
        if lacked_memory() {
            blame_memory()
        } else {
            Ok(())
        }
    }

    #[cold]
    fn learning(&self, (variant, call): (Variant, impl FnOnce() -> Result<()>)) -> Result<()> {
        hip::checking_launches(call).map(|()| self.note(variant))
    }
}

/// Whether this thread's last failure in the C library or the system was a lack of memory.
#[inline]
fn lacked_memory() -> bool {
    const NO_MEMORY: i32 = if cfg!(windows) { 8 } else { 12 };
    // The system's error owns nothing, and to find that out in a drop would take longer than the rest.
    ManuallyDrop::new(io::Error::last_os_error()).raw_os_error() == Some(NO_MEMORY)
}

#[cold]
fn blame_memory() -> Result<()> {
    let last = hip::peek_last_error();
    hip::clear_last_error();
    match last {
        Err(error) if error.kind() == hip::ErrorKind::OutOfMemory => Err(error.into()),
        _ => Ok(()),
    }
}

/// The arguments of `csrmv`.
pub(super) struct Csrmv<T> {
    pub(super) handle: rocsparse_handle,
    pub(super) operation: rocsparse_operation,
    pub(super) factors: [*const T; 2],
    pub(super) properties: rocsparse_mat_descr,
    pub(super) pattern: Raw,
    pub(super) values: *const T,
    /// Null, without an analysis.
    pub(super) info: rocsparse_mat_info,
    pub(super) x: *const T,
    pub(super) y: *mut T,
}

impl<T: Field> Csrmv<T> {
    /// # Safety
    ///
    /// An open operation has given the handle and the addresses, the lengths agree, and an analysis
    /// is of these indices.
    #[inline]
    pub(super) unsafe fn queue(self, launched: &Launched, variant: Variant) -> Result<()> {
        let Self {
            handle,
            operation,
            factors: [alpha, beta],
            properties,
            pattern: a,
            values,
            info,
            x,
            y,
        } = self;
        macro_rules! csrmv {
            ($name:ident) => {
                Error::check(
                    stringify!($name),
                    $name(
                        handle,
                        operation,
                        a.m,
                        a.n,
                        a.nnz,
                        alpha.cast(),
                        properties,
                        values.cast(),
                        a.major,
                        a.minor,
                        info,
                        x.cast(),
                        beta.cast(),
                        y.cast(),
                    ),
                )
            };
        }
        // SAFETY: the caller's promise, and the indices are checked.
        launched.checking(variant, move || unsafe {
            match const { Letter::of::<T>() } {
                Letter::S => csrmv!(rocsparse_scsrmv),
                Letter::D => csrmv!(rocsparse_dcsrmv),
                Letter::C => csrmv!(rocsparse_ccsrmv),
                Letter::Z => csrmv!(rocsparse_zcsrmv),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Leaves what a launch does that HIP has no memory for.
    fn fail_unnoticed() -> Result<()> {
        let mut address = std::ptr::null_mut();
        // SAFETY: it writes one address, if any.
        let _ = unsafe { hip::sys::hipMalloc(&raw mut address, 1 << 60) };
        Ok(())
    }

    fn forget_errno() {
        assert!(std::fs::metadata("").is_err() && !lacked_memory());
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test`"]
    fn only_a_variant_that_has_launched_goes_unchecked() -> Result<()> {
        let stream = hip::Device::new(0)?.create_stream()?;
        let ([sparse, other], launched) = (
            [Sparse::new(&stream)?, Sparse::new(&stream)?],
            Launched::default(),
        );
        let on_device = stream.upload(&[1f32])?;
        let variant = |sparse: &Sparse, operation, factors: [Factor<'_, f32>; 2]| {
            sparse.run(|_, op| Ok(Variant::of(sparse, op, operation, factors)))
        };
        let is_checked = |variant| {
            forget_errno();
            let outcome = launched.checking(variant, || fail_unnoticed().map(|()| forget_errno()));
            hip::clear_last_error();
            outcome.is_err()
        };
        let [usual, zero_alpha] = [[2.0, 0.0], [0.0, 1.0]].map(|it| it.map(Factor::from));
        let first = variant(&sparse, PLAIN, usual)?;
        for new in [
            first,
            variant(&sparse, PLAIN, [2.0, 1.0].map(Factor::from))?,
            variant(&sparse, PLAIN, [2.0, 3.0].map(Factor::from))?,
            variant(&sparse, PLAIN, [2.0.into(), (&on_device).into()])?,
            variant(
                &sparse,
                rocsparse_operation::rocsparse_operation_transpose,
                usual,
            )?,
        ] {
            assert!(is_checked(new) && is_checked(new), "a failure was noted");
            launched.checking(new, || Ok(()))?;
            assert!(!is_checked(new) && !is_checked(first));
        }
        let (_, captured) = stream.capture(|| variant(&sparse, PLAIN, usual))?;
        for never in [captured, variant(&sparse, PLAIN, zero_alpha)?] {
            launched.checking(never, || Ok(()))?;
            assert!(is_checked(never));
        }
        assert!(is_checked(variant(&other, PLAIN, usual)?));

        // The second call starts with `errno` set.
        forget_errno();
        for _ in 0..2 {
            let starved = launched.checking(first, || {
                fail_unnoticed()?;
                let mut bytes = Vec::<u8>::new();
                assert!(
                    std::hint::black_box(&mut bytes)
                        .try_reserve(1 << 60)
                        .is_err()
                );
                Ok(())
            });
            assert_eq!(starved.unwrap_err().kind(), hip::ErrorKind::OutOfMemory);
        }
        Ok(())
    }
}
