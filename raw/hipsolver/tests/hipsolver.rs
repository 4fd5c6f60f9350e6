//! A call of the real hipSOLVER.

use std::ptr::null_mut;

use hipsolver_sys::*;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn cholesky_finds_the_factor() -> Result<(), Box<dyn std::error::Error>> {
    let stream = hip::Device::new(0)?.null_stream()?;
    // The square of the lower triangle [[2, 0], [1, 3]], by columns.
    let (mut a, mut info) = (
        stream.upload(&[4.0f32, 2.0, 2.0, 10.0])?,
        stream.filled(1, -1)?,
    );
    let (matrix, outcome) =
        stream.submit(|op| Ok::<_, hip::Error>((op.write(&mut a)?, op.write(&mut info)?)))?;
    let (mut handle, lower) = (null_mut(), HIPSOLVER_FILL_MODE_LOWER);
    // SAFETY: the operands have these sizes, and live on the null stream, which hipSOLVER uses too.
    // Given no workspace, it makes its own.
    let statuses = unsafe {
        [
            hipsolverDnCreate(&mut handle)?,
            hipsolverDnSpotrf(handle, lower, 2, matrix, 2, null_mut(), 0, outcome)?,
            hipsolverDnDestroy(handle)?,
        ]
    };
    assert_eq!(statuses, [hipsolverStatus_t::HIPSOLVER_STATUS_SUCCESS; 3]);
    assert_eq!(
        (a.to_vec()?, info.to_vec()?),
        (vec![2.0, 1.0, 2.0, 3.0], vec![0])
    );
    Ok(())
}
