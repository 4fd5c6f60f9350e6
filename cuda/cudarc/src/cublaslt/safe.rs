//! cuBLASLt on slices. Unlike in cudarc, sizes that leave a slice are an error.

use std::ffi::c_int;
use std::sync::Arc;

use super::product::{Handle, Product, Steps, Stored};
use super::result::{self, CublasError};
use super::sys::cublasLtEpilogue_t::*;
use super::sys::{cublasComputeType_t, cublasLtHandle_t, cudaDataType};
use crate::driver::{CudaStream, DevicePtr, DevicePtrMut, DriverError};
use crate::matrix::Layout;
use crate::status::Told;

/// A handle, whose work goes to one stream.
#[derive(Debug)]
pub struct CudaBlasLT {
    handle: cublasLtHandle_t,
    stream: Arc<CudaStream>,
}

// SAFETY: the pointer is a `Box<Handle>`, which is `Send` and `Sync`.
unsafe impl Send for CudaBlasLT {}
// SAFETY: as above.
unsafe impl Sync for CudaBlasLT {}

impl CudaBlasLT {
    /// A handle for this stream. It fails on a GPU that hipBLASLt has no kernels for.
    pub fn new(stream: Arc<CudaStream>) -> Result<Self, CublasError> {
        let handle = Box::<Handle>::default();
        handle.on(&stream.queue)?;
        let handle = Box::into_raw(handle).cast();
        Ok(Self { handle, stream })
    }
}

impl Drop for CudaBlasLT {
    fn drop(&mut self) {
        // SAFETY: the handle is ours.
        let _ = unsafe { result::destroy_handle(self.handle) };
    }
}

/// It holds nothing, as the handle has the workspace.
#[derive(Clone, Debug)]
pub struct Workspace(());

impl Workspace {
    /// Makes one.
    pub fn new(_stream: Arc<CudaStream>) -> Result<Self, DriverError> {
        Ok(Self(()))
    }
}

/// What is applied to each element of the result.
#[derive(Clone, Debug)]
pub enum Activation {
    /// The greater of it and zero.
    Relu,
    /// GELU, in its approximation by `tanh`.
    Gelu,
}

/// What [`Matmul`] needs.
pub trait MatmulShared {
    /// A handle from [`result::create_handle`].
    fn handle(&self) -> &cublasLtHandle_t;

    /// A workspace.
    fn workspace(&self) -> &Workspace;

    /// The stream of its work.
    fn stream(&self) -> &Arc<CudaStream>;
}

impl MatmulShared for CudaBlasLT {
    fn handle(&self) -> &cublasLtHandle_t {
        &self.handle
    }

    fn workspace(&self) -> &Workspace {
        &Workspace(())
    }

    fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }
}

/// `C = activation(alpha * op(A) * op(B) + beta * C + bias)`, with all three stored by columns.
#[derive(Clone, Copy, Debug)]
pub struct MatmulConfig {
    /// Whether A is transposed.
    pub transa: bool,
    /// Whether B is transposed.
    pub transb: bool,
    /// Whether C is transposed, which is not supported.
    pub transc: bool,
    /// The rows of C.
    pub m: u64,
    /// The columns of C.
    pub n: u64,
    /// The columns of op(A).
    pub k: u64,
    /// The product's factor.
    pub alpha: f32,
    /// The distance between the columns of A.
    pub lda: i64,
    /// The distance between the columns of B.
    pub ldb: i64,
    /// C's factor.
    pub beta: f32,
    /// The distance between the columns of C.
    pub ldc: i64,
    /// The distance between the As of a batch.
    pub stride_a: Option<i64>,
    /// The distance between the Bs.
    pub stride_b: Option<i64>,
    /// The distance between the Cs.
    pub stride_c: Option<i64>,
    /// The distance between the biases. Only zero is supported.
    pub stride_bias: Option<i64>,
    /// How many products there are.
    pub batch_size: Option<c_int>,
}

/// Products of matrices of `T`.
pub trait Matmul<T>: MatmulShared {
    /// cuBLAS's name for `T`.
    fn matrix_type() -> cudaDataType;

    /// cuBLAS's name for the sum.
    fn compute_type() -> cublasComputeType_t;

    /// Queues a product. The bias has an element for each row of C.
    ///
    /// # Safety
    ///
    /// None is needed for this crate's handles and slices, as the sizes are checked against them.
    unsafe fn matmul<I: DevicePtr<T>, O: DevicePtrMut<T>>(
        &self,
        cfg: MatmulConfig,
        a: &I,
        b: &I,
        c: &mut O,
        bias: Option<&I>,
        act: Option<&Activation>,
    ) -> Result<(), CublasError> {
        let stored = |rows, columns, is_transposed, leading, distance: Option<i64>| Stored {
            element: Self::matrix_type(),
            shape: if is_transposed {
                [columns, rows]
            } else {
                [rows, columns]
            },
            leading,
            count: distance.and(cfg.batch_size).unwrap_or(1),
            distance: distance.unwrap_or(0),
        };
        let of_a = stored(cfg.m, cfg.k, cfg.transa, cfg.lda, cfg.stride_a);
        let of_b = stored(cfg.k, cfg.n, cfg.transb, cfg.ldb, cfg.stride_b);
        let of_c = stored(cfg.m, cfg.n, false, cfg.ldc, cfg.stride_c);
        of_a.layout(false)
            .told()?
            .ensure_within("A", a.len())
            .told()?;
        of_b.layout(false)
            .told()?
            .ensure_within("B", b.len())
            .told()?;
        of_c.layout(false)
            .told()?
            .ensure_within("C", c.len())
            .told()?;
        if let Some(bias) = bias {
            Layout::new([cfg.m as usize, 1], 0, false)
                .ensure_within("the bias", bias.len())
                .told()?;
        }

        let stream = self.stream();
        let (a, b, c) = (
            a.device_ptr(stream),
            b.device_ptr(stream),
            c.device_ptr_mut(stream),
        );
        let bias = bias.map(|bias| bias.device_ptr(stream));
        stream.ready().told()?;
        let epilogue = match (act, bias.is_some()) {
            (None, false) => CUBLASLT_EPILOGUE_DEFAULT,
            (None, true) => CUBLASLT_EPILOGUE_BIAS,
            (Some(Activation::Relu), false) => CUBLASLT_EPILOGUE_RELU,
            (Some(Activation::Relu), true) => CUBLASLT_EPILOGUE_RELU_BIAS,
            (Some(Activation::Gelu), false) => CUBLASLT_EPILOGUE_GELU,
            (Some(Activation::Gelu), true) => CUBLASLT_EPILOGUE_GELU_BIAS,
        };
        let steps = Steps {
            is_transposed: [cfg.transa, cfg.transb, cfg.transc],
            epilogue: Some(epilogue as u32),
            bias: bias.as_ref().map_or(0, |bias| bias.0),
            bias_distance: cfg.stride_bias.unwrap_or(0),
            scales: [0, 0],
        };
        let operands = [(a.0, of_a), (b.0, of_b), (c.0, of_c), (c.0, of_c)];
        // SAFETY: the handle is live, and the operands lie within their slices, which are ordered.
        unsafe {
            let product = Product {
                handle: &*self.handle().cast(),
                queue: &stream.queue,
                steps,
                alpha: cfg.alpha,
                beta: cfg.beta,
                operands: operands.map(|(address, stored)| (address as _, stored)),
            };
            product.run()
        }
    }
}

macro_rules! elements {
    ($($type:ty: $data:ident),*) => {$(
        impl Matmul<$type> for CudaBlasLT {
            fn matrix_type() -> cudaDataType {
                cudaDataType::$data
            }

            fn compute_type() -> cublasComputeType_t {
                cublasComputeType_t::CUBLAS_COMPUTE_32F
            }
        }
    )*};
}

elements!(f32: CUDA_R_32F, half::f16: CUDA_R_16F, half::bf16: CUDA_R_16BF);
