//! A call of the real hipFFT.

use std::ptr::null_mut;

use hipfft_sys::*;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_shifted_impulse_becomes_the_roots_of_unity() -> Result<(), Box<dyn std::error::Error>> {
    let stream = hip::Device::new(0)?.null_stream()?;
    let mut x = stream.upload(&[[0.0f32, 0.0], [1.0, 0.0], [0.0, 0.0], [0.0, 0.0]])?;
    let (mut plan, data) = (null_mut(), stream.submit(|op| op.write(&mut x))?.cast());
    // SAFETY: `x` has four complex numbers, and lives on the null stream, which hipFFT uses too.
    let statuses = unsafe {
        [
            hipfftPlan1d(&mut plan, 4, hipfftType::HIPFFT_C2C, 1)?,
            hipfftExecC2C(plan, data, data, HIPFFT_FORWARD)?,
        ]
    };
    assert_eq!(statuses, [hipfftResult::HIPFFT_SUCCESS; 2]);
    assert_eq!(
        x.to_vec()?,
        [[1.0, 0.0], [0.0, -1.0], [-1.0, 0.0], [0.0, 1.0]]
    );
    // SAFETY: the plan's work is done.
    let destroyed = unsafe { hipfftDestroy(plan)? };
    assert_eq!(destroyed, hipfftResult::HIPFFT_SUCCESS);
    Ok(())
}
