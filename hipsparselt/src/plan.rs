//! A product's C objects, with hipSPARSELt's choice of kernels for it.

use std::ffi::c_void;
use std::ptr;

use hip::Buffer;
use hip::sys::{hipDataType, hipStream_t};
use hipsparselt_sys::{
    hipsparseLtComputetype_t as Compute, hipsparseLtHandle_t, hipsparseLtMatmulAlg_t,
    hipsparseLtMatmulAlgAttribute_t as Choice, hipsparseLtMatmulAlgSelection_t,
    hipsparseLtMatmulDescAttribute_t as Attribute, hipsparseLtMatmulDescriptor_t,
    hipsparseLtMatmulPlan_t,
};

use crate::compressed::compress_with;
use crate::descriptor::{Descriptor, Layout, Room};
use crate::prune::PLAIN;
use crate::{Error, ErrorKind, Input, Result};

/// All that the choice of a kernel depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Problem {
    /// `A`, `B`, `C` and `D`.
    pub(crate) matrices: [Layout; 4],
    pub(crate) has_bias: bool,
    pub(crate) has_alpha_vector: bool,
}

pub(crate) struct Addresses {
    /// On the host, but for a vector of alphas.
    pub(crate) factors: [*const c_void; 2],
    pub(crate) inputs: [*const c_void; 3],
    pub(crate) output: *mut c_void,
    pub(crate) workspace: *mut c_void,
}

/// Each object points to those below it, and to the handle.
pub(crate) struct Plan {
    plan: Room<hipsparseLtMatmulPlan_t>,
    /// The address of the bias in `plan`, once there is one.
    bias: Option<usize>,
    selection: Room<hipsparseLtMatmulAlgSelection_t>,
    product: Room<hipsparseLtMatmulDescriptor_t>,
    _matrices: [Descriptor; 4],
}

type Handle = *const hipsparseLtHandle_t;

/// Each `unsafe` method needs the handle that made the plan, which is locked and outlives it.
impl Plan {
    pub(crate) unsafe fn new(
        handle: Handle,
        problem: &Problem,
        bias: *const c_void,
    ) -> Result<Self> {
        let [a, b, c, d] = problem.matrices;
        let compute = match a.element {
            hipDataType::HIP_R_8I => Compute::HIPSPARSELT_COMPUTE_32I,
            _ => Compute::HIPSPARSELT_COMPUTE_32F,
        };
        // SAFETY: the caller's promise, and the objects stay where they are.
        let made = unsafe {
            let dense = |layout| Descriptor::new(handle, layout, false);
            let matrices = [
                Descriptor::new(handle, a, true)?,
                dense(b)?,
                dense(c)?,
                dense(d)?,
            ];
            let [a, b, c, d] = matrices.each_ref().map(Descriptor::raw);
            let this = Self {
                plan: Room::new(),
                bias: None,
                selection: Room::new(),
                product: Room::new(),
                _matrices: matrices,
            };
            call!(hipsparseLtMatmulDescriptorInit(
                handle,
                this.product.raw(),
                PLAIN,
                PLAIN,
                a,
                b,
                c,
                d,
                compute
            ))?;
            this.set_bias(handle, bias)?;
            if problem.has_alpha_vector {
                call!(hipsparseLtMatmulDescSetAttribute(
                    handle,
                    this.product.raw(),
                    Attribute::HIPSPARSELT_MATMUL_ALPHA_VECTOR_SCALING,
                    ptr::from_ref(&1i32).cast(),
                    4
                ))?;
            }
            let default = hipsparseLtMatmulAlg_t::HIPSPARSELT_MATMUL_ALG_DEFAULT;
            call!(hipsparseLtMatmulAlgSelectionInit(
                handle,
                this.selection.raw(),
                this.product.raw(),
                default
            ))
            .map(|()| this)
        };
        made.map_err(|error| match error.kind() {
            ErrorKind::NotSupported => {
                let ([m, k], n) = (a.shape, b.shape[1]);
                Error::unsupported(
                    "matmul",
                    format_args!(
                        "on this GPU, hipSPARSELt has no kernel for {m}x{n}x{k} of {:?} to {:?}",
                        a.element, d.element
                    ),
                )
            }
            _ => error,
        })
    }

    unsafe fn set_bias(&self, handle: Handle, bias: *const c_void) -> Result<()> {
        if bias.is_null() {
            return Ok(());
        }
        let (attribute, value) = (
            Attribute::HIPSPARSELT_MATMUL_BIAS_POINTER,
            ptr::from_ref(&bias).cast(),
        );
        // SAFETY: the caller's promise, and the attribute is an address.
        unsafe {
            call!(hipsparseLtMatmulDescSetAttribute(
                handle,
                self.product.raw(),
                attribute,
                value,
                size_of_val(&bias)
            ))
        }
    }

    /// Readies it for a call with this bias, and returns the size of the workspace that it needs.
    pub(crate) unsafe fn aim(&mut self, handle: Handle, bias: *const c_void) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: the caller's promise, and hipSPARSELt writes one integer.
        unsafe {
            // The C plan has a copy of the product's descriptor.
            if self.bias != Some(bias.addr()) {
                self.destroy();
                self.set_bias(handle, bias)?;
                call!(hipsparseLtMatmulPlanInit(
                    handle,
                    self.plan.raw(),
                    self.product.raw(),
                    self.selection.raw()
                ))?;
                self.bias = Some(bias.addr());
            }
            call!(hipsparseLtMatmulGetWorkspace(
                handle,
                self.plan.raw(),
                &mut bytes
            ))?;
        }
        Ok(bytes)
    }

    /// Queues the compression of `a` on its stream, which is `raw_stream`.
    ///
    /// # Safety
    ///
    /// The plan is also [aimed](Self::aim), and `a` is its problem's `A`, pruned, with this layout.
    pub(crate) unsafe fn compress<T: Input>(
        &self,
        handle: Handle,
        a: &Buffer<T>,
        layout: Layout,
        raw_stream: hipStream_t,
    ) -> Result<Buffer<u8>> {
        let (plan, dense) = (self.plan.raw(), a.as_raw().cast());
        // SAFETY: the caller's promise, and the buffers have the sizes that were asked for.
        unsafe {
            compress_with(
                a.stream(),
                layout,
                |size, scratch| call!(hipsparseLtSpMMACompressedSize(handle, plan, size, scratch)),
                |to, scratch| {
                    call!(hipsparseLtSpMMACompress(
                        handle, plan, dense, to, scratch, raw_stream
                    ))
                },
            )
        }
    }

    pub(crate) unsafe fn kernel_count(&self, handle: Handle) -> Result<usize> {
        let (attribute, mut count) = (Choice::HIPSPARSELT_MATMUL_ALG_CONFIG_MAX_ID, 0i32);
        // SAFETY: the caller's promise, and the attribute is an `int`.
        unsafe {
            call!(hipsparseLtMatmulAlgGetAttribute(
                handle,
                self.selection.raw(),
                attribute,
                (&raw mut count).cast(),
                4
            ))?
        };
        Ok(count.try_into().unwrap_or(0))
    }

    pub(crate) unsafe fn select(&mut self, handle: Handle, index: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        let count = unsafe { self.kernel_count(handle) }?;
        if index >= count {
            return Err(Error::invalid(
                "matmul",
                format_args!("there is no kernel {index}, only {count}"),
            ));
        }
        self.destroy();
        let (attribute, index) = (Choice::HIPSPARSELT_MATMUL_ALG_CONFIG_ID, index as i32);
        // SAFETY: the caller's promise, and the attribute is an `int`.
        unsafe {
            call!(hipsparseLtMatmulAlgSetAttribute(
                handle,
                self.selection.raw(),
                attribute,
                (&raw const index).cast(),
                4
            ))
        }
    }

    /// Queues the product, or `is_search`ing times each kernel that fits the workspace, and keeps the fastest.
    ///
    /// # Safety
    ///
    /// The addresses are also those of the problem's matrices and of the workspace that
    /// [`aim`](Self::aim) has just asked for, ordered on `stream`.
    pub(crate) unsafe fn run(
        &mut self,
        handle: Handle,
        addresses: Addresses,
        mut stream: hipStream_t,
        is_search: bool,
    ) -> Result<()> {
        let Addresses {
            factors: [alpha, beta],
            inputs: [a, b, c],
            output,
            workspace,
        } = addresses;
        let plan = self.plan.raw();
        // SAFETY: the caller's promise. It reads the factors on the host before it returns.
        unsafe {
            match is_search {
                true => call!(hipsparseLtMatmulSearch(
                    handle,
                    plan,
                    alpha,
                    a,
                    b,
                    beta,
                    c,
                    output,
                    workspace,
                    &mut stream,
                    1
                )),
                false => call!(hipsparseLtMatmul(
                    handle,
                    plan,
                    alpha,
                    a,
                    b,
                    beta,
                    c,
                    output,
                    workspace,
                    &mut stream,
                    1
                )),
            }
        }
    }

    fn destroy(&mut self) {
        if self.bias.take().is_some() {
            // SAFETY: it was made, and queued work does not read it.
            let _ = unsafe { call!(hipsparseLtMatmulPlanDestroy(self.plan.raw())) };
        }
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        self.destroy();
        // SAFETY: no plan refers to it any more, and zeros are told from one that was made. Before
        // ROCm 10 there is no such function, and nothing to free.
        let _ = unsafe { call!(hipsparseLtMatmulAlgSelectionDestroy(self.selection.raw())) };
    }
}
