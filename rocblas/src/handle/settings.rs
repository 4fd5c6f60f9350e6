//! The settings of a handle, which hold for its clones too.

use rocblas_sys::{rocblas_atomics_mode, rocblas_math_mode, rocblas_performance_metric as Metric};

use crate::{Blas, Result};

/// How `f32` matrices are multiplied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MathMode {
    /// In full precision.
    #[default]
    Exact,
    /// With inputs cut to 10 bits of fraction, on a GPU that has such instructions. On any other,
    /// rocBLAS keeps [`Exact`](Self::Exact).
    Xf32,
}

/// What rocBLAS chooses the kernel of a product for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PerformanceMetric {
    /// The least time with the GPU to itself.
    #[default]
    WholeGpu,
    /// The most work from each compute unit that it takes, for small products on several streams.
    PerComputeUnit,
}

/// When the `_64` functions of rocBLAS are called. They came in steps, from ROCm 6.1 to 6.3.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IndexWidth {
    /// When an operand spans more than `i32::MAX` elements, or a batch has more members.
    #[default]
    BySize,
    /// Wherever there is one, so that small tests take the path that large problems will.
    Always64,
}

impl Blas {
    /// Whether equal calls give equal bits, which is the default. Otherwise rocBLAS may sum with
    /// atomic operations, which is faster for some shapes.
    #[doc(alias = "rocblas_set_atomics_mode")]
    pub fn set_deterministic(&self, is_deterministic: bool) -> Result<()> {
        let mode = match is_deterministic {
            true => rocblas_atomics_mode::rocblas_atomics_not_allowed,
            false => rocblas_atomics_mode::rocblas_atomics_allowed,
        };
        let locked = self.handle.lock()?;
        // SAFETY: the handle is ours and locked.
        unsafe { call!(rocblas_set_atomics_mode(locked.raw, mode)) }
    }

    /// See [`set_deterministic`](Self::set_deterministic).
    #[doc(alias = "rocblas_get_atomics_mode")]
    pub fn is_deterministic(&self) -> Result<bool> {
        let (locked, mut mode) = (
            self.handle.lock()?,
            rocblas_atomics_mode::rocblas_atomics_allowed,
        );
        // SAFETY: the handle is ours and locked, and rocBLAS writes one mode.
        unsafe { call!(rocblas_get_atomics_mode(locked.raw, &raw mut mode))? };
        Ok(mode == rocblas_atomics_mode::rocblas_atomics_not_allowed)
    }

    /// Chooses how `f32` matrices are multiplied.
    #[doc(alias = "rocblas_set_math_mode")]
    pub fn set_math_mode(&self, mode: MathMode) -> Result<()> {
        let mode = match mode {
            MathMode::Exact => rocblas_math_mode::rocblas_default_math,
            MathMode::Xf32 => rocblas_math_mode::rocblas_xf32_xdl_math_op,
        };
        let locked = self.handle.lock()?;
        // SAFETY: the handle is ours and locked.
        unsafe { call!(rocblas_set_math_mode(locked.raw, mode)) }
    }

    /// The mode that is in force.
    #[doc(alias = "rocblas_get_math_mode")]
    pub fn math_mode(&self) -> Result<MathMode> {
        let (locked, mut mode) = (self.handle.lock()?, rocblas_math_mode::rocblas_default_math);
        // SAFETY: the handle is ours and locked, and rocBLAS writes one mode.
        unsafe { call!(rocblas_get_math_mode(locked.raw, &raw mut mode))? };
        Ok(match mode {
            rocblas_math_mode::rocblas_xf32_xdl_math_op => MathMode::Xf32,
            _ => MathMode::Exact,
        })
    }

    /// Chooses what rocBLAS's kernels for products are picked for. Where AMD has not measured that
    /// metric the usual kernel runs, as it does for a product that [hipBLASLt](crate::GemmLibrary) gets.
    #[doc(alias = "rocblas_set_performance_metric")]
    pub fn set_performance_metric(&self, metric: PerformanceMetric) -> Result<()> {
        let metric = match metric {
            PerformanceMetric::WholeGpu => Metric::rocblas_default_performance_metric,
            PerformanceMetric::PerComputeUnit => Metric::rocblas_cu_efficiency_performance_metric,
        };
        let locked = self.handle.lock()?;
        // SAFETY: the handle is ours and locked.
        unsafe { call!(rocblas_set_performance_metric(locked.raw, metric)) }
    }

    /// The metric that is in force.
    #[doc(alias = "rocblas_get_performance_metric")]
    pub fn performance_metric(&self) -> Result<PerformanceMetric> {
        let (locked, mut metric) = (
            self.handle.lock()?,
            Metric::rocblas_default_performance_metric,
        );
        // SAFETY: the handle is ours and locked, and rocBLAS writes one metric.
        unsafe { call!(rocblas_get_performance_metric(locked.raw, &raw mut metric))? };
        Ok(match metric {
            Metric::rocblas_cu_efficiency_performance_metric => PerformanceMetric::PerComputeUnit,
            _ => PerformanceMetric::WholeGpu,
        })
    }

    /// Chooses when the `_64` functions are called.
    pub fn set_index_width(&self, width: IndexWidth) -> Result<()> {
        self.handle.lock()?.index_width = width;
        Ok(())
    }

    /// The size of the workspace in bytes. It starts at 32 MiB, or at 128 on MI300 and MI350.
    #[doc(alias = "rocblas_get_device_memory_size")]
    pub fn workspace_bytes(&self) -> Result<usize> {
        let (locked, mut bytes) = (self.handle.lock()?, 0);
        // SAFETY: the handle is ours and locked, and rocBLAS writes one integer.
        unsafe { call!(rocblas_get_device_memory_size(locked.raw, &raw mut bytes))? };
        Ok(bytes)
    }

    /// Gives the workspace a new size, from which it grows when a routine cannot do with less,
    /// or `trsm`, `gemv` or a product of hipBLASLt's would be slower.
    #[doc(alias("rocblas_set_workspace", "rocblas_start_device_memory_size_query"))]
    pub fn resize_workspace(&self, bytes: usize) -> Result<()> {
        self.replace_workspace(bytes, true)
    }

    /// Gives the workspace a size that it keeps. A routine that needs more takes a slower way, or
    /// fails with [`ErrorKind::OutOfMemory`](crate::ErrorKind::OutOfMemory).
    pub fn fix_workspace(&self, bytes: usize) -> Result<()> {
        self.replace_workspace(bytes, false)
    }

    fn replace_workspace(&self, bytes: usize, may_grow: bool) -> Result<()> {
        let mut handle = self.handle.lock()?;
        handle.resize_workspace(bytes)?;
        handle.may_grow = may_grow;
        handle.handoff.forget();
        Ok(())
    }
}
