//! Products in the Open Compute Project's microscaling formats, where every 32 numbers share a scale.

mod numbers;

use hip::sys::hipDataType;
use hip::{ErrorKind, F8E4M3, F8E5M2, Pod, Precision, Slice};
use hipblaslt_sys::{hipblasLtEpilogue_t, hipblasLtMatmulMatrixScale_t as ScaleMode};
pub use numbers::{E8M0, F4E2M1x2};

use crate::descriptors::Extras;
use crate::element::{Sum, Typed};
use crate::error::no_kernel;
use crate::handle::State;
use crate::plans::Addresses;
use crate::problem::{Layout, Problem, narrow};
use crate::{BiasElement, BlasLt, Error, MatrixMut, Order, Result};

const BLOCK: usize = 32;
const NAME: &str = "mx_matmul";

/// What an [`MxMatrix`] holds: [`F4E2M1x2`] for MXFP4, or [`F8E4M3`] or [`F8E5M2`] for MXFP8.
pub trait MxElement: Pod + Packed {}

/// Keeps other crates from adding one.
pub trait Packed {
    const FORMAT: hipDataType;
    const NUMBERS: usize;
}

macro_rules! formats {
    ($($type:ty: $format:ident, $numbers:literal;)*) => {$(
        impl MxElement for $type {}

        impl Packed for $type {
            const FORMAT: hipDataType = hipDataType::$format;
            const NUMBERS: usize = $numbers;
        }
    )*};
}

formats! {
    F4E2M1x2: HIP_R_4F_E2M1, 2;
    F8E4M3: HIP_R_8F_E4M3, 1;
    F8E5M2: HIP_R_8F_E5M2, 1;
}

/// A row-major matrix without gaps, in which every 32 numbers of a row share a scale.
#[derive(Clone, Copy, Debug)]
#[doc(alias("mxfp4", "mxfp8", "block_scale"))]
pub struct MxMatrix<'a, T: MxElement> {
    values: Slice<'a, T>,
    scales: Slice<'a, E8M0>,
    shape: [usize; 2],
}

impl<'a, T: MxElement> MxMatrix<'a, T> {
    /// The `scales` are row-major too. `columns` counts numbers, and is a multiple of 32.
    ///
    /// # Errors
    ///
    /// Unless both have just the length that the shape calls for.
    pub fn new(
        values: impl Into<Slice<'a, T>>,
        scales: impl Into<Slice<'a, E8M0>>,
        rows: usize,
        columns: usize,
    ) -> Result<Self> {
        const NAME: &str = "MxMatrix::new";
        let (values, scales, numbers) =
            (values.into(), scales.into(), rows.saturating_mul(columns));
        if !columns.is_multiple_of(BLOCK) {
            return Err(Error::invalid(
                NAME,
                format_args!("{columns} columns are not whole blocks of {BLOCK}"),
            ));
        }
        Error::ensure_len(
            NAME,
            "the buffer of values",
            values.len(),
            numbers / T::NUMBERS,
        )?;
        Error::ensure_len(NAME, "the buffer of scales", scales.len(), numbers / BLOCK)?;
        Ok(Self {
            values,
            scales,
            shape: [rows, columns],
        })
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// Its rows are hipBLASLt's columns.
    fn layout(&self) -> Result<Layout> {
        let [columns, rows] = [narrow(self.shape[0])?, narrow(self.shape[1])?];
        Ok(Layout {
            element: T::FORMAT,
            rows,
            columns,
            leading: rows,
            stride: 0,
            is_transposed: false,
        })
    }
}

impl BlasLt {
    /// Queues `D = A * Bᵀ` with sums in `f32`, as for a linear layer whose weights are `B`.
    ///
    /// No build of hipBLASLt that the tests can get has these kernels, so this has only been compiled.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotSupported`] on a GPU before the MI350, and unless the sizes of `D` are
    /// multiples of 16 and the sums have a multiple of 128 terms, which is not zero.
    #[doc(alias = "HIPBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0")]
    pub fn mx_matmul<A: MxElement, B: MxElement, D: BiasElement>(
        &self,
        a: MxMatrix<'_, A>,
        b: MxMatrix<'_, B>,
        d: MatrixMut<'_, D>,
    ) -> Result<()> {
        let ([m, k], [n, inner], view) = (a.shape, b.shape, d.as_matrix());
        if k != inner {
            return Err(Error::invalid(
                NAME,
                format_args!("the rows of A have {k} numbers, but those of B {inner}"),
            ));
        }
        Error::ensure_shape(NAME, "D", view.shape(), [m, n])?;
        if k == 0 || !(m.is_multiple_of(16) && n.is_multiple_of(16) && k.is_multiple_of(128)) {
            let reason = format_args!("{m}x{n}x{k} is not made of hipBLASLt's tiles of 16x16x128");
            return Err(Error::unsupported(NAME, reason));
        }
        let is_swapped = view.order() == Order::RowMajor;
        let of_d = Layout::like_d("D", if is_swapped { view.t() } else { view }, 1)?;
        let mut matrices = [a.layout()?, b.layout()?, of_d, of_d];
        matrices.swap(0, is_swapped.into());
        matrices[0].is_transposed = true;
        let problem = Problem {
            device: self.stream().device(),
            matrices,
            auxiliary: None,
            count: 1,
            compute: (f32::COMPUTE, f32::TYPE),
            epilogue: hipblasLtEpilogue_t::HIPBLASLT_EPILOGUE_DEFAULT,
            bias: None,
            has_alpha_vector: false,
            has_scales: [true, true, false],
            scale_mode: Some(ScaleMode::HIPBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0),
            has_amax: false,
        };
        let mut state = self.0.lock()?;
        ensure_has_blocks(&state)?;
        if view.is_empty() {
            return Ok(());
        }
        state.submit(|state, op| {
            let workspace = state.workspace();
            let State { plans, handle, .. } = &mut **state;
            let output = d.write_in(op)?.cast();
            let mut inputs = [
                op.read(a.values)?.cast(),
                op.read(b.values)?.cast(),
                output as _,
            ];
            let mut extras = Extras::default();
            extras.scales[..2]
                .copy_from_slice(&[op.read(a.scales)?.cast(), op.read(b.scales)?.cast()]);
            inputs.swap(0, is_swapped.into());
            extras.scales.swap(0, is_swapped.into());
            let plan = plans.of(&problem, workspace.bytes)?;
            plan.descriptors.aim(extras)?;
            let factors = [&1.0f32, &0.0].map(|factor| std::ptr::from_ref(factor).cast());
            // SAFETY: the handle is locked, and the plan is this problem's and aimed. The matrices
            // and their scales have its sizes, and hipBLASLt chooses the kernel for this workspace.
            unsafe {
                plan.choose(handle.0, &problem)?;
                let algorithm = plan.choice.ok_or_else(|| no_kernel(&problem))?;
                plan.run(
                    handle.0,
                    &algorithm,
                    Addresses {
                        factors,
                        inputs,
                        output,
                        workspace,
                    },
                    op.raw_stream(),
                )
            }
        })
    }
}

/// Asked for blocks on another GPU, hipBLASLt may offer a kernel that takes each scale for an `f32`.
fn ensure_has_blocks(state: &State) -> Result<()> {
    let known = state.target.capabilities();
    if !known.is_some_and(|known| known.matrix_precisions.contains(&Precision::F4)) {
        let gpu = state.target.architecture();
        return Err(Error::unsupported(
            NAME,
            format_args!("{gpu} is not known to have instructions for scaled blocks"),
        ));
    }
    if !state.version.is_at_least(1, 0) {
        return Err(Error::refused(
            NAME,
            ErrorKind::UnsupportedVersion,
            "it needs ROCm 7 or later",
        ));
    }
    Ok(())
}
