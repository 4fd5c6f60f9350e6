//! What cuBLASLt's handle and descriptors point to, and the product that they describe.

use std::ffi::c_void;
use std::sync::Mutex;

use half::{bf16, f16};
use hip::{F8E4M3, F8E5M2, Fp8};
use hipblaslt::{Activation, BiasElement, BlasLt, Element, Matmul, MatmulInput};

use super::result::CublasError;
use super::sys::cublasLtEpilogue_t::*;
use super::sys::cudaDataType_t::{self, *};
use crate::driver::inner::Queue;
use crate::matrix::{Layout, size, unsupported};
use crate::status::{Told, lock};

/// One of our handles for each of the streams that it has served lately.
#[derive(Debug, Default)]
pub(super) struct Handle(Mutex<Vec<BlasLt>>);

impl Handle {
    pub(super) fn on(&self, queue: &Queue) -> Result<BlasLt, CublasError> {
        const KEPT: usize = 8;
        let mut handles = lock(&self.0);
        if let Some(handle) = handles.iter().find(|it| *it.stream() == queue.stream) {
            return Ok(handle.clone());
        }
        handles.insert(0, BlasLt::new(&queue.stream).told()?);
        handles.truncate(KEPT);
        Ok(handles[0].clone())
    }
}

/// A matrix as it is stored, by columns.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stored {
    pub(super) element: cudaDataType_t,
    pub(super) shape: [u64; 2],
    pub(super) leading: i64,
    pub(super) count: i32,
    pub(super) distance: i64,
}

impl Stored {
    pub(super) fn layout(&self, is_transposed: bool) -> rocblas::Result<Layout> {
        let [rows, columns] = self.shape.map(|size| size as usize);
        let shape = if is_transposed {
            [columns, rows]
        } else {
            [rows, columns]
        };
        let layout = Layout::new(
            shape,
            size("a leading dimension", self.leading)?,
            is_transposed,
        );
        Ok(layout.batched(
            size("a batch's size", self.count)?,
            size("a stride", self.distance)?,
        ))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Steps {
    /// Of A, B and C.
    pub(super) is_transposed: [bool; 3],
    pub(super) epilogue: Option<u32>,
    pub(super) bias: u64,
    pub(super) bias_distance: i64,
    /// Of A and B.
    pub(super) scales: [u64; 2],
}

pub(super) struct Product<'a> {
    pub(super) handle: &'a Handle,
    pub(super) queue: &'a Queue,
    pub(super) steps: Steps,
    pub(super) alpha: f32,
    pub(super) beta: f32,
    /// A, B, C and D.
    pub(super) operands: [(*const c_void, Stored); 4],
}

impl<'a> Product<'a> {
    /// # Safety
    ///
    /// As for `cublasLtMatmul`.
    pub(super) unsafe fn run(&self) -> Result<(), CublasError> {
        super::log::trace(format_args!(
            "matmul of {:?} with {:?}",
            self.operands, self.steps
        ));
        let [a, b, c, d] = self.operands.map(|(_, stored)| stored.element);
        // SAFETY: the caller's promise, and these are the types that it gave.
        unsafe {
            match (a, b, (c == d).then_some(d)) {
                (CUDA_R_32F, CUDA_R_32F, Some(CUDA_R_32F)) => self.plain::<f32, f32>(),
                (CUDA_R_16F, CUDA_R_16F, Some(CUDA_R_16F)) => self.plain::<f16, f16>(),
                (CUDA_R_16F, CUDA_R_16F, Some(CUDA_R_32F)) => self.plain::<f16, f32>(),
                (CUDA_R_16BF, CUDA_R_16BF, Some(CUDA_R_16BF)) => self.plain::<bf16, bf16>(),
                (CUDA_R_16BF, CUDA_R_16BF, Some(CUDA_R_32F)) => self.plain::<bf16, f32>(),
                (CUDA_R_8F_E4M3, CUDA_R_8F_E4M3, Some(CUDA_R_16F)) => {
                    self.scaled::<F8E4M3, F8E4M3, f16>()
                }
                (CUDA_R_8F_E4M3, CUDA_R_8F_E4M3, Some(CUDA_R_16BF)) => {
                    self.scaled::<F8E4M3, F8E4M3, bf16>()
                }
                (CUDA_R_8F_E4M3, CUDA_R_8F_E5M2, Some(CUDA_R_16BF)) => {
                    self.scaled::<F8E4M3, F8E5M2, bf16>()
                }
                (CUDA_R_8F_E5M2, CUDA_R_8F_E4M3, Some(CUDA_R_16BF)) => {
                    self.scaled::<F8E5M2, F8E4M3, bf16>()
                }
                _ => Err(unsupported(format_args!(
                    "a product of {a:?} and {b:?}, plus {c:?}, into {d:?}"
                )))
                .told(),
            }
        }
    }

    unsafe fn plain<T: MatmulInput<T, D, Compute = f32>, D: BiasElement>(
        &self,
    ) -> Result<(), CublasError> {
        if self.steps.scales != [0, 0] {
            return Err(unsupported("scales for inputs that are not 8-bit floats")).told();
        }
        let handle = self.handle.on(self.queue)?;
        // SAFETY: the caller's promise.
        unsafe { self.describe::<T, T, D>(&handle)? }.run().told()
    }

    unsafe fn scaled<A, B: Element, D: BiasElement>(&self) -> Result<(), CublasError>
    where
        A: Fp8 + MatmulInput<B, D, Compute = f32>,
    {
        let handle = self.handle.on(self.queue)?;
        // SAFETY: the caller's promise, by which a scale is one `f32`.
        unsafe {
            let product = self.describe::<A, B, D>(&handle)?;
            let scale = |address| self.queue.at::<f32>(address, 1).into_slice();
            match self.steps.scales {
                [0, 0] => Ok(product.run().told()?),
                [0, _] | [_, 0] => Err(unsupported("a scale for only one of A and B")).told(),
                [a, b] => Ok(product.input_scales(scale(a), scale(b)).run().told()?),
            }
        }
    }

    unsafe fn describe<A: MatmulInput<B, D, Compute = f32>, B: Element, D: BiasElement>(
        &self,
        handle: &'a BlasLt,
    ) -> Result<Matmul<'a, A, B, D>, CublasError> {
        let ([a, b, c, d], steps, queue) = (self.operands, self.steps, self.queue);
        let epilogue = steps.epilogue.unwrap_or(CUBLASLT_EPILOGUE_DEFAULT as u32);
        let has_bias = epilogue & CUBLASLT_EPILOGUE_BIAS as u32 != 0;
        let activation = match epilogue & !(CUBLASLT_EPILOGUE_BIAS as u32) {
            0 | 1 => Activation::Identity,
            step if step == CUBLASLT_EPILOGUE_RELU as u32 => Activation::Relu,
            step if step == CUBLASLT_EPILOGUE_GELU as u32 => Activation::Gelu,
            _ => return Err(unsupported(format_args!("epilogue {epilogue}"))).told(),
        };
        if has_bias && steps.bias_distance != 0 && d.1.count > 1 {
            return Err(unsupported("a bias for each member of a batch")).told();
        } else if steps.is_transposed[2] {
            return Err(unsupported("a transposed C")).told();
        }
        // SAFETY: the caller's promise.
        unsafe {
            let mut product = handle.matmul(
                a.1.layout(steps.is_transposed[0])
                    .told()?
                    .read(queue, a.0.cast())
                    .told()?,
                b.1.layout(steps.is_transposed[1])
                    .told()?
                    .read(queue, b.0.cast())
                    .told()?,
                d.1.layout(false)
                    .told()?
                    .write(queue, d.0.cast_mut().cast())
                    .told()?,
            );
            if self.beta != 0.0 {
                product = match c.0 == d.0 {
                    true => product.accumulate(self.beta),
                    false => product.plus(
                        self.beta,
                        c.1.layout(false).told()?.read(queue, c.0.cast()).told()?,
                    ),
                };
            }
            if has_bias && steps.bias != 0 {
                product = product.bias_per_row(
                    queue
                        .at::<D>(steps.bias, d.1.shape[0] as usize)
                        .into_slice(),
                );
            }
            Ok(product.alpha(self.alpha).activation(activation))
        }
    }
}
