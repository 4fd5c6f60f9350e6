//! The faults of the `Gemm` algorithms and the old implicit ones, and of the handles that they need.

use hip::Device;
use hip::library::{between_captures, create_blas_handle};
use rocm_loader::Library;

use super::{is_bf16, is_f32};
use crate::window::Window;
use crate::{Algorithm, Element, Method, Pass, Result, Shape};

/// The images over which rounding each partial sum stays within a few units in the last place.
const FEW_IMAGES: usize = 4;

/// The `ConvHipImplicitGemm` solvers that are compiled for each shape.
const STATIC_IMPLICIT_GEMMS: [u64; 13] = [26, 31, 54, 55, 56, 57, 60, 61, 64, 73, 80, 81, 83];

/// MIOpen's handle holds one of rocBLAS, and in some builds one of hipBLASLt, which ends the
/// process where it cannot be made.
pub(crate) fn create_handle<H>(device: Device, create: impl FnOnce() -> Result<H>) -> Result<H> {
    const NAME: &str = "Dnn::new";
    match hip::load_library(Library::Miopen)?.symbol(c"hipblasLtCreate") {
        Ok(_) => between_captures(NAME, || {
            create_blas_handle(NAME, Library::Hipblaslt, device, create)
        }),
        Err(_) => create(),
    }
}

/// For a GPU on which rocBLAS has no kernels, and would abort. A database may list nothing else,
/// and then the pass gets MIOpen's reference solver, which takes any problem.
pub(crate) fn leave_out_gemm(pass: Pass, algorithms: &mut Vec<Algorithm>) {
    algorithms.retain(|algorithm| algorithm.method != Method::Gemm);
    if algorithms.is_empty() {
        algorithms.push(Algorithm::reference(pass));
    }
}

/// The passes in which `Gemm` needs copies in `f32` of 16-bit tensors.
pub(crate) fn widened_passes<T: Element>(window: &Window, x: Shape, w: Shape) -> Result<Vec<Pass>> {
    let mut passes = Vec::new();
    if is_f32::<T>() {
        return Ok(passes);
    }
    // The kernel that folds windows back into an image makes an infinity finite, which hides an
    // overflow from whoever scales a loss.
    let is_pointwise = w.sizes()[2..].iter().all(|&size| size == 1);
    if !(is_pointwise && window.padding == [0; 3] && window.stride == [1; 3]) {
        passes.push(Pass::BackwardData);
    }
    // One image at a time is added to the filter's gradient, in that one's own type.
    if x.sizes()[0] > FEW_IMAGES && !(is_bf16::<T>() && crate::version()?.is_at_least(3, 6)) {
        passes.push(Pass::BackwardWeights);
    }
    Ok(passes)
}

/// Whether the algorithm may read zeros in place of elements. The old implicit GEMMs count from a
/// corner that can lie before the tensor, and the compiler then splits an offset into a negative
/// register and a constant. A buffer load takes that for an offset past the end.
pub(crate) fn may_miss_elements(window: &Window, w: Shape, pass: Pass, id: u64) -> bool {
    let is_pointwise = w.sizes()[2..].iter().all(|&size| size == 1);
    let starts_outside = window.padding != [0; 3] || (pass == Pass::BackwardData && !is_pointwise);
    starts_outside && STATIC_IMPLICIT_GEMMS.contains(&id)
}
