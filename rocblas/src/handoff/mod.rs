//! Hands products of 16-bit floats to hipBLASLt, where its kernels are the better ones.

mod lt;
mod policy;

use std::collections::{HashMap, HashSet};
use std::env;

use hip::library::{
    between_captures, create_blas_handle, hipblaslt_architectures, rocblas_uses_hipblaslt,
};
use hip::sys::hipDataType;
use hip::{Device, is_any_thread_capturing};
use lt::{Plan, Problem};
use policy::Share;
use rocblas_sys::{Library, rocblas_operation};

use crate::call::{Batch, Form};
use crate::level3::Product;
use crate::scalar::Letter;
use crate::{Blas, Error, ErrorKind, Factor, Result, Scalar};

/// What PyTorch gives it. The workspace grows only to what a chosen kernel needs.
const MOST_WORKSPACE_BYTES: usize = 76 << 20;

const MOST_PLANS: usize = 1024;

/// On RDNA 4 two sides of a grid have 16 bits, and the smallest tile has 16 rows or columns.
const LONGEST_SIDE: usize = 16 * u16::MAX as usize;

/// Whose kernels [`Blas::gemm`] runs for `f16` and `bf16` matrices.
///
/// Batches of pointers, factors on the device, and what hipBLASLt has no kernel for always go to
/// rocBLAS. AMD's builds of that may themselves pass a product on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GemmLibrary {
    /// hipBLASLt's for the GPUs and shapes where they are the better ones, if it is installed.
    #[default]
    ByShape,
    /// rocBLAS's. hipBLASLt is not loaded.
    Rocblas,
    /// hipBLASLt's.
    Hipblaslt,
}

/// A handle's part in this.
#[derive(Default)]
pub(crate) struct Handoff {
    /// `None` until a product has asked for the default.
    share: Option<Share>,
    plans: HashMap<Problem, Plan>,
    /// These stay with rocBLAS even if the obstacle passes, so that equal calls give equal bits.
    declined: HashSet<Problem>,
    handle: Option<lt::Handle>,
}

impl Handoff {
    /// Lets each problem be decided anew.
    pub(crate) fn forget(&mut self) {
        self.plans.clear();
        self.declined.clear();
    }

    #[inline]
    fn share(&mut self, device: Device) -> Result<Share> {
        match self.share {
            Some(share) => Ok(share),
            None => Ok(*self.share.insert(default_share(device)?)),
        }
    }

    fn open(&mut self, operation: &'static str, device: Device) -> Result<&lt::Handle> {
        let handle = match self.handle.take() {
            Some(handle) => handle,
            None => {
                ensure_serves(operation, device)?;
                between_captures(operation, || {
                    create_blas_handle(operation, Library::Hipblaslt, device, lt::Handle::new)
                })?
            }
        };
        Ok(self.handle.insert(handle))
    }

    /// The workspace that the problem's kernel needs, if hipBLASLt takes it.
    fn plan(&mut self, device: Device, problem: &Problem, limit: usize) -> Option<usize> {
        if let Some(plan) = self.plans.get(problem) {
            return Some(plan.workspace_bytes());
        }
        if self.declined.contains(problem) {
            return None;
        }
        let Some(plan) = self.ask(device, problem, limit) else {
            self.decline(problem);
            return None;
        };
        if self.plans.len() >= MOST_PLANS {
            self.plans.clear();
        }
        Some(self.plans.entry(*problem).or_insert(plan).workspace_bytes())
    }

    /// No failure matters here, since rocBLAS can do the work.
    #[cold]
    fn ask(&mut self, device: Device, problem: &Problem, limit: usize) -> Option<Plan> {
        // Opening would wait for the capture to end.
        if self.handle.is_none() && is_any_thread_capturing() {
            return None;
        }
        match self.open("gemm", device) {
            Ok(handle) => Plan::new(handle, problem, limit).ok().flatten(),
            Err(error) => {
                if !matches!(
                    error.kind(),
                    ErrorKind::OutOfMemory | ErrorKind::InvalidState
                ) {
                    self.share = Some(Share::None);
                }
                None
            }
        }
    }

    fn decline(&mut self, problem: &Problem) {
        self.plans.remove(problem);
        self.declined.insert(*problem);
    }
}

#[cold]
fn default_share(device: Device) -> Result<Share> {
    // With rocBLAS's own switch the user has chosen, one way or the other.
    if env::var_os("ROCBLAS_USE_HIPBLASLT").is_some() || rocblas_uses_hipblaslt(device)? {
        return Ok(Share::None);
    }
    let (target, rocm) = (device.target()?, hip::runtime_version()?);
    Ok(Share::on(target.architecture(), rocm))
}

/// hipBLASLt prints errors for a GPU that it has no kernels for. It also keeps one catalogue for the
/// whole process, that of the first GPU to ask, which would leave one of another kind without.
fn ensure_serves(operation: &'static str, device: Device) -> Result<()> {
    if !hip::runtime_version()?.is_at_least(7, 0) {
        let reason = "hipBLASLt is used from ROCm 7 on";
        return Err(Error::refused(
            operation,
            ErrorKind::UnsupportedVersion,
            reason,
        ));
    }
    let (built, own) = (hipblaslt_architectures()?, device.target()?);
    let own = own.architecture();
    if !built.contains(own) {
        let reason = format_args!("this build of hipBLASLt has no kernels for {own}");
        return Err(Error::unsupported(operation, reason));
    }
    for other in Device::all()? {
        let other = other.target()?;
        let other = other.architecture();
        if other != own && built.contains(other) {
            let reason =
                format_args!("hipBLASLt cannot serve both {own} and {other} in one process");
            return Err(Error::unsupported(operation, reason));
        }
    }
    Ok(())
}

fn data_type<T: Scalar>() -> hipDataType {
    match T::LETTER {
        Letter::H => hipDataType::HIP_R_16F,
        Letter::T => hipDataType::HIP_R_16BF,
        _ => hipDataType::HIP_R_32F,
    }
}

impl Blas {
    /// Chooses whose kernels multiply 16-bit floats, for its clones too.
    ///
    /// By default hipBLASLt is loaded by the first product that goes to it. That cannot be done
    /// while a thread captures a graph, and a shape that is first met then stays with rocBLAS. So
    /// run a product before you capture it.
    ///
    /// # Errors
    ///
    /// For [`GemmLibrary::Hipblaslt`], if that cannot be loaded or cannot serve this GPU.
    #[doc(alias("preferred_blas_library", "ROCBLAS_USE_HIPBLASLT"))]
    pub fn set_gemm_library(&self, library: GemmLibrary) -> Result<()> {
        let handoff = &mut self.handle.lock()?.handoff;
        handoff.share = match library {
            GemmLibrary::ByShape => None,
            GemmLibrary::Rocblas => Some(Share::None),
            GemmLibrary::Hipblaslt => {
                handoff.open("set_gemm_library", self.stream().device())?;
                Some(Share::All)
            }
        };
        handoff.forget();
        Ok(())
    }

    /// Queues the product with hipBLASLt, or returns `false` and leaves it to rocBLAS.
    #[inline]
    pub(crate) fn hand_off<S: Scalar, T: Scalar, O: Scalar>(
        &self,
        product: &Product<'_>,
        factors: [Factor<'_, S>; 2],
    ) -> Result<bool> {
        if !matches!((T::LETTER, S::LETTER), (Letter::H | Letter::T, Letter::S)) {
            return Ok(false);
        }
        match factors.map(|factor| factor.on_host().map(bytemuck::cast::<S, f32>)) {
            // With an `alpha` of zero the inputs must not be read. The sum makes +0 of -0.
            [Some(alpha), Some(beta)] if alpha != 0.0 => {
                let types = [data_type::<T>(), data_type::<O>()];
                self.offer(product, types, [alpha, beta + 0.0])
            }
            _ => Ok(false),
        }
    }

    fn offer(
        &self,
        product: &Product<'_>,
        types: [hipDataType; 2],
        factors: [f32; 2],
    ) -> Result<bool> {
        let (batch, device) = (
            Batch::of("gemm", &product.operands)?,
            self.stream().device(),
        );
        let (mut handle, sizes @ [m, n, _]) = (self.handle.lock()?, product.sizes);
        let fits = batch.form != Form::Scattered && !batch.is_large && m.max(n) <= LONGEST_SIDE;
        let (true, Ok(count)) = (fits, u16::try_from(batch.count)) else {
            return Ok(false);
        };
        if !handle.handoff.share(device)?.includes(sizes, batch.count) {
            return Ok(false);
        }
        handle.submit(|handle, op| {
            let [a, b, c] = product.operands;
            let addresses = [a.order(op)?, b.order(op)?, c.order(op)?];
            let problem = Problem {
                types,
                is_transposed: (product.operations)
                    .map(|operation| operation != rocblas_operation::rocblas_operation_none),
                sizes,
                leading: product.leading,
                strides: addresses.map(|address| address.stride),
                count,
            };
            // The kernels count in 32 bits.
            if (problem.leading.iter().chain(&problem.strides)).any(|&it| it > i32::MAX as usize) {
                return Ok(false);
            }
            let bytes = handle.workspace().bytes;
            let limit = match handle.may_grow {
                true => MOST_WORKSPACE_BYTES,
                false => bytes,
            };
            let Some(needed) = handle.handoff.plan(device, &problem, limit) else {
                return Ok(false);
            };
            if needed > bytes && handle.resize_workspace(needed).is_err() {
                handle.handoff.decline(&problem);
                return Ok(false);
            }
            let (workspace, handoff) = (handle.workspace(), &mut handle.handoff);
            let (Some(lt), Some(plan)) = (&handoff.handle, handoff.plans.get(&problem)) else {
                return Ok(false);
            };
            let addresses = addresses.map(|address| address.at);
            // SAFETY: the problem is that of these operands, and the workspace has just been fitted.
            match unsafe { plan.run(lt, factors, addresses, workspace, op.raw_stream()) } {
                // It checks its arguments before it queues anything.
                Err(error) if error.kind() == ErrorKind::NotSupported => {
                    handoff.decline(&problem);
                    Ok(false)
                }
                outcome => outcome.map(|()| true),
            }
        })
    }
}
