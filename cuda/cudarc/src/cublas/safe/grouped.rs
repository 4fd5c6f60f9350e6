//! Groups of products with different sizes, queued one by one.

use std::ffi::c_int;

use super::{CudaBlas, GemmConfig};
use crate::cublas::result::CublasError;
use crate::cublas::sys::{cublasComputeType_t, cublasOperation_t, cudaDataType_t};
use crate::driver::{DevicePtr, DevicePtrMut, DeviceRepr};
use crate::matrix::invalid;
use crate::status::Told;

/// An element of grouped products.
pub trait GroupedGemmDtype: DeviceRepr {
    /// The type of the factors.
    type ComputeType: DeviceRepr + Copy;

    /// cuBLAS's name for the element.
    fn data_type() -> cudaDataType_t;

    /// cuBLAS's name for the sum.
    fn compute_type() -> cublasComputeType_t;
}

macro_rules! elements {
    ($($type:ty: $data:ident),*) => {$(
        impl GroupedGemmDtype for $type {
            type ComputeType = f32;

            fn data_type() -> cudaDataType_t {
                cudaDataType_t::$data
            }

            fn compute_type() -> cublasComputeType_t {
                cublasComputeType_t::CUBLAS_COMPUTE_32F
            }
        }
    )*};
}

elements!(half::f16: CUDA_R_16F, half::bf16: CUDA_R_16BF);

/// Each group's value for the field of [`GemmConfig`] that a list is named after.
#[allow(missing_docs)]
#[derive(Debug)]
pub struct GroupedGemmConfig<T: GroupedGemmDtype> {
    pub transbs: Vec<cublasOperation_t>,
    pub transas: Vec<cublasOperation_t>,
    pub ms: Vec<usize>,
    pub ns: Vec<usize>,
    pub ks: Vec<usize>,
    pub alphas: Vec<T::ComputeType>,
    pub betas: Vec<T::ComputeType>,
    pub ldas: Vec<usize>,
    pub ldbs: Vec<usize>,
    pub ldcs: Vec<usize>,
    /// How many products each group has.
    pub problem_sizes: Vec<usize>,
}

impl<T: GroupedGemmDtype> GroupedGemmConfig<T> {
    /// The number of products.
    pub fn problem_count(&self) -> usize {
        self.problem_sizes.iter().sum()
    }

    /// The number of groups.
    pub fn group_count(&self) -> usize {
        self.problem_sizes.len()
    }

    fn is_consistent(&self) -> bool {
        let sizes = [
            &self.ms, &self.ns, &self.ks, &self.ldas, &self.ldbs, &self.ldcs,
        ];
        let others = [
            self.transas.len(),
            self.transbs.len(),
            self.alphas.len(),
            self.betas.len(),
        ];
        (sizes.map(Vec::len).into_iter().chain(others)).all(|len| len == self.group_count())
    }

    /// # Panics
    ///
    /// Unless each list has a value for each group.
    pub fn validate(&self) {
        assert!(
            self.is_consistent(),
            "each list must have a value for each group"
        );
    }

    fn group(&self, index: usize) -> rocblas::Result<GemmConfig<T::ComputeType>> {
        let size = |list: &[usize]| {
            c_int::try_from(list[index])
                .map_err(|_| invalid(format_args!("a size is {}", list[index])))
        };
        Ok(GemmConfig {
            transa: self.transas[index],
            transb: self.transbs[index],
            m: size(&self.ms)?,
            n: size(&self.ns)?,
            k: size(&self.ks)?,
            alpha: self.alphas[index],
            lda: size(&self.ldas)?,
            ldb: size(&self.ldbs)?,
            beta: self.betas[index],
            ldc: size(&self.ldcs)?,
        })
    }
}

/// Groups of products of matrices of `T`.
pub trait GroupedGemm<T: GroupedGemmDtype> {
    /// Queues them, with a slice in each list for each product.
    ///
    /// # Safety
    ///
    /// `T` names its types truly.
    unsafe fn grouped_gemm<A: DevicePtr<T>, B: DevicePtr<T>, C: DevicePtrMut<T>>(
        &self,
        config: GroupedGemmConfig<T>,
        a_slices: &[&A],
        b_slices: &[&B],
        c_slices: &mut [&mut C],
    ) -> Result<(), CublasError>;
}

impl<T: GroupedGemmDtype> GroupedGemm<T> for CudaBlas {
    unsafe fn grouped_gemm<A: DevicePtr<T>, B: DevicePtr<T>, C: DevicePtrMut<T>>(
        &self,
        config: GroupedGemmConfig<T>,
        a_slices: &[&A],
        b_slices: &[&B],
        c_slices: &mut [&mut C],
    ) -> Result<(), CublasError> {
        let counts = [a_slices.len(), b_slices.len(), c_slices.len()];
        if !config.is_consistent() || counts != [config.problem_count(); 3] {
            return Err(invalid(
                "each group needs a value in each list, and each product three slices",
            ))
            .told();
        }
        let sizes = config.problem_sizes.iter().enumerate();
        let groups = sizes.flat_map(|(group, &count)| std::iter::repeat_n(group, count));
        for (index, group) in groups.enumerate() {
            let (types, sizes) = (
                (T::data_type(), T::compute_type()),
                config.group(group).told()?.alone(),
            );
            // SAFETY: the caller's promise.
            unsafe {
                self.multiply(
                    types,
                    &sizes,
                    a_slices[index],
                    b_slices[index],
                    c_slices[index],
                )?
            };
        }
        Ok(())
    }
}
