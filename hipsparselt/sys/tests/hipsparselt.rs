//! Calls of the real hipSPARSELt. Its kernels are for the MI300 and later.

use std::ptr::{from_ref, null_mut};

use hip::{Pod, bf16, f16};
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
            hipsparseLtMatDescSetAttribute(handle, matrix, batches, from_ref(&3i32).cast(), 4)?,
            hipsparseLtMatDescGetAttribute(handle, matrix, batches, (&raw mut count).cast(), 4)?,
            hipsparseLtMatDescriptorDestroy(matrix)?,
            hipsparseLtDestroy(handle)?,
        ]
    };
    assert_eq!(statuses, [hipsparseStatus_t::HIPSPARSE_STATUS_SUCCESS; 7]);
    assert_eq!((count, version > 0), (3, true));
    Ok(())
}

/// Checks a product whose A has two zeros in each four of a row. All are column-major.
fn check_product<T: Pod + PartialEq + std::fmt::Debug>(
    kind: hipDataType,
    from: fn(f32) -> T,
) -> Result<(), Box<dyn std::error::Error>> {
    let [m, n, k] = [48, 32, 128];
    let mut random = fastrand::Rng::with_seed(24);
    let mut draw = |count| Vec::from_iter((0..count).map(|_| random.i8(-2..=2) as f32));
    let (mut a, b) = (draw(m * k), draw(k * n));
    for (i, l) in (0..m).flat_map(|i| (0..k).map(move |l| (i, l))) {
        let zeros = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]][(i + l / 4) % 6];
        a[l * m + i] *= f32::from(!zeros.contains(&(l % 4)));
    }
    let dot = |at: usize| (0..k).map(|l| a[l * m + at % m] * b[at / m * k + l]).sum();
    let expected = Vec::from_iter((0..m * n).map(dot).map(from));

    let stream = testing::exact_stream();
    let upload = |values: &[f32]| stream.upload(&Vec::from_iter(values.iter().copied().map(from)));
    let (a, b, d) = (upload(&a)?, upload(&b)?, stream.zeros::<T>(m * n)?);
    let mut handle = Aligned::<hipsparseLtHandle_t>::default();
    let mut matrices = <[Aligned<hipsparseLtMatDescriptor_t>; 3]>::default();
    let mut product = Aligned::<hipsparseLtMatmulDescriptor_t>::default();
    let mut selection = Aligned::<hipsparseLtMatmulAlgSelection_t>::default();
    let mut plan = Aligned::<hipsparseLtMatmulPlan_t>::default();
    let (handle, product) = (&raw mut handle.0, &raw mut product.0);
    let (selection, plan) = (&raw mut selection.0, &raw mut plan.0);
    let [of_a, of_b, of_d] = matrices.each_mut().map(|matrix| &raw mut matrix.0);

    macro_rules! succeed {
        ($call:expr) => {
            assert_eq!($call?, hipsparseStatus_t::HIPSPARSE_STATUS_SUCCESS)
        };
    }
    let [m, n, k] = [m, n, k].map(|size| size as i64);
    let order = hipsparseOrder_t::HIPSPARSE_ORDER_COL;
    let plain = hipsparseOperation_t::HIPSPARSE_OPERATION_NON_TRANSPOSE;
    let half = hipsparseLtSparsity_t::HIPSPARSELT_SPARSITY_50_PERCENT;
    let single = hipsparseLtComputetype_t::HIPSPARSELT_COMPUTE_32F;
    let default = hipsparseLtMatmulAlg_t::HIPSPARSELT_MATMUL_ALG_DEFAULT;
    let (mut raw_stream, [one, zero]) = (stream.as_raw(), [1.0f32, 0.0]);
    // SAFETY: the structs are aligned and stay put. Each buffer has the size that its descriptor or
    // the plan gives, and lives until the stream is done.
    unsafe {
        succeed!(hipsparseLtInit(handle));
        succeed!(hipsparseLtStructuredDescriptorInit(
            handle, of_a, m, k, m, 16, kind, order, half
        ));
        succeed!(hipsparseLtDenseDescriptorInit(
            handle, of_b, k, n, k, 16, kind, order
        ));
        succeed!(hipsparseLtDenseDescriptorInit(
            handle, of_d, m, n, m, 16, kind, order
        ));
        succeed!(hipsparseLtMatmulDescriptorInit(
            handle, product, plain, plain, of_a, of_b, of_d, of_d, single
        ));
        succeed!(hipsparseLtMatmulAlgSelectionInit(
            handle, selection, product, default
        ));
        succeed!(hipsparseLtMatmulPlanInit(handle, plan, product, selection));

        let (mut packed, mut scratch, mut work) = (0, 0, 0);
        succeed!(hipsparseLtSpMMACompressedSize(
            handle,
            plan,
            &mut packed,
            &mut scratch
        ));
        succeed!(hipsparseLtMatmulGetWorkspace(handle, plan, &mut work));
        let buffers = [packed, scratch, work].map(|bytes| stream.zeros::<u8>(bytes).unwrap());
        let [packed, scratch, work] = buffers.each_ref().map(|it| match it.is_empty() {
            true => null_mut(),
            false => it.as_raw().cast(),
        });
        succeed!(hipsparseLtSpMMACompress(
            handle,
            plan,
            a.as_raw().cast(),
            packed,
            scratch,
            raw_stream
        ));
        let (one, zero) = (from_ref(&one).cast(), from_ref(&zero).cast());
        let (b, d) = (b.as_raw().cast(), d.as_raw().cast());
        succeed!(hipsparseLtMatmul(
            handle,
            plan,
            one,
            packed,
            b,
            zero,
            d,
            d,
            work,
            &mut raw_stream,
            1
        ));
        stream.synchronize()?;

        succeed!(hipsparseLtMatmulPlanDestroy(plan));
        for matrix in [of_a, of_b, of_d] {
            succeed!(hipsparseLtMatDescriptorDestroy(matrix));
        }
        succeed!(hipsparseLtDestroy(handle));
    }
    assert_eq!(d.to_vec()?, expected);
    Ok(())
}

#[test]
#[ignore = "needs gfx942 or gfx950: run `cargo xtask test`"]
fn a_sparse_product_matches_the_cpu() -> Result<(), Box<dyn std::error::Error>> {
    check_product(hipDataType::HIP_R_16F, f16::from_f32)?;
    check_product(hipDataType::HIP_R_16BF, bf16::from_f32)
}
