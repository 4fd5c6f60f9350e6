//! A call of the real hipBLAS.

use std::ptr::null_mut;

use hipblas_sys::*;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn complex_numbers_are_scaled() -> Result<(), Box<dyn std::error::Error>> {
    let stream = hip::Device::new(0)?.null_stream()?;
    let mut x = stream.upload(&[[1.0f32, 2.0], [3.0, -4.0]])?;
    let (mut handle, i) = (null_mut(), hipComplex { x: 0.0, y: 1.0 });
    let data = stream.submit(|op| op.write(&mut x))?.cast();
    // SAFETY: `x` has two complex numbers, and lives on the null stream, which hipBLAS uses too.
    let statuses = unsafe {
        [
            hipblasCreate(&mut handle)?,
            hipblasCscal(handle, 2, &i, data, 1)?,
            hipblasDestroy(handle)?,
        ]
    };
    assert_eq!(statuses, [hipblasStatus_t::HIPBLAS_STATUS_SUCCESS; 3]);
    assert_eq!(x.to_vec()?, [[-2.0, 1.0], [4.0, 3.0]]);
    Ok(())
}
