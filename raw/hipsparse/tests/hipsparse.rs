//! A call of the real hipSPARSE.

use std::ptr::null_mut;

use hipsparse_sys::*;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn row_indices_become_offsets() -> Result<(), Box<dyn std::error::Error>> {
    let stream = hip::Device::new(0)?.null_stream()?;
    let (rows, mut offsets) = (stream.upload(&[0, 0, 2, 2, 2])?, stream.zeros::<i32>(4)?);
    let (from, to) =
        stream.submit(|op| Ok::<_, hip::Error>((op.read(&rows)?, op.write(&mut offsets)?)))?;
    let (mut handle, base) = (null_mut(), hipsparseIndexBase_t::HIPSPARSE_INDEX_BASE_ZERO);
    // SAFETY: five sorted indices of three rows, on the null stream, which hipSPARSE uses too.
    let statuses = unsafe {
        [
            hipsparseCreate(&mut handle)?,
            hipsparseXcoo2csr(handle, from, 5, 3, to, base)?,
            hipsparseDestroy(handle)?,
        ]
    };
    assert_eq!(statuses, [hipsparseStatus_t::HIPSPARSE_STATUS_SUCCESS; 3]);
    assert_eq!(offsets.to_vec()?, [0, 2, 2, 5]);
    Ok(())
}
