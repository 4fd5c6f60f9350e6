//! What is an error, and its words.

use hipsparselt::ErrorKind::{InvalidArgument, NotSupported};
use hipsparselt::{Pruning, Result, SparseLt, View, ViewMut, f16};
use testing::assert_refused;

use crate::case::handle;

#[test]
#[ignore = "needs gfx942 or gfx950: run `cargo xtask test`"]
fn operands_that_do_not_fit_are_named() -> Result<()> {
    let lt = handle();
    assert!(hipsparselt::version()?.is_at_least(0, 2));
    assert!(lt.revision()?.bytes().all(|byte| byte.is_ascii_graphic()));
    let (ones, mut d) = (
        lt.stream().filled(512, f16::ONE)?,
        lt.stream().zeros::<f16>(512)?,
    );
    assert_refused(
        lt.compress(ones.row_major(8, 8)?),
        InvalidArgument,
        "prune it first",
    );
    assert_refused(
        lt.compress(ones.row_major(8, 12)?),
        NotSupported,
        "A is 8x12, but",
    );
    assert_refused(
        lt.is_pruned(ones.row_major(0, 8)?),
        NotSupported,
        "positive multiples of 8",
    );
    assert_refused(
        lt.prune(Pruning::Rows, d.row_major_mut(8, 8)?.batched(2, 64)?),
        InvalidArgument,
        "a batch of 2",
    );

    let (a, b) = (lt.compress(d.row_major(8, 16)?)?, ones.row_major(16, 8)?);
    assert_refused(
        lt.matmul(&a, b.t(), d.row_major_mut(8, 16)?).run(),
        InvalidArgument,
        "A is 8x16 but B is 8x16",
    );
    assert_refused(
        lt.matmul(&a, b, d.row_major_mut(16, 8)?).run(),
        InvalidArgument,
        "D is 16x8",
    );
    assert_refused(
        lt.matmul(&a, b, d.row_major_mut(8, 8)?)
            .bias_per_row(&ones)
            .run(),
        InvalidArgument,
        "512 elements, where 8",
    );
    assert_refused(
        lt.matmul(&a, b, d.row_major_mut(8, 8)?)
            .plus(1.0, ones.column_major(8, 8)?)
            .run(),
        NotSupported,
        "the order of D",
    );
    assert_refused(
        lt.matmul(&a, ones.row_major(16, 1)?, d.row_major_mut(8, 1)?)
            .run(),
        NotSupported,
        "B is 16x1",
    );
    assert_refused(
        lt.matmul(&a, b.batched(2, 8)?, d.row_major_mut(8, 8)?.batched(2, 64)?)
            .run(),
        NotSupported,
        "128 elements apart",
    );
    Ok(())
}

#[test]
#[ignore = "needs gfx942 or gfx950: run `cargo xtask test`"]
fn a_missing_catalogue_is_an_error_and_no_crash() {
    testing::in_own_process_with(
        &[("ROCSPARSELT_TENSILE_LIBPATH", env!("CARGO_MANIFEST_DIR"))],
        || {
            assert_refused(
                SparseLt::new(&testing::exact_stream()),
                NotSupported,
                "has no kernels for gfx9",
            );
        },
    );
}
