//! Calls of the real hipSPARSELt. Its kernels are for the MI300 and later, so none runs here.

use hipsparselt_sys::*;

#[derive(Default)]
#[repr(align(8))]
struct Aligned<T>(T);

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_descriptor_keeps_its_batch() -> Result<(), Box<dyn std::error::Error>> {
    let (mut handle, mut matrix) = (
        Aligned::<hipsparseLtHandle_t>::default(),
        Aligned::<hipsparseLtMatDescriptor_t>::default(),
    );
    let (handle, matrix) = (&raw mut handle.0, &raw mut matrix.0);
    let batches = hipsparseLtMatDescAttribute_t::HIPSPARSELT_MAT_NUM_BATCHES;
    let (order, mut version, mut count) = (hipsparseOrder_t::HIPSPARSE_ORDER_COL, 0, 0);
    // SAFETY: the handle and the descriptor are aligned and stay put, and the attribute is an `int`.
    let statuses = unsafe {
        [
            hipsparseLtInit(handle)?,
            hipsparseLtGetVersion(handle, &mut version)?,
            hipsparseLtDenseDescriptorInit(
                handle,
                matrix,
                32,
                32,
                32,
                16,
                hipDataType::HIP_R_16F,
                order,
            )?,
            hipsparseLtMatDescSetAttribute(
                handle,
                matrix,
                batches,
                std::ptr::from_ref(&3i32).cast(),
                4,
            )?,
            hipsparseLtMatDescGetAttribute(handle, matrix, batches, (&raw mut count).cast(), 4)?,
            hipsparseLtMatDescriptorDestroy(matrix)?,
            hipsparseLtDestroy(handle)?,
        ]
    };
    assert_eq!(statuses, [hipsparseStatus_t::HIPSPARSE_STATUS_SUCCESS; 7]);
    assert_eq!((count, version > 0), (3, true));
    Ok(())
}
