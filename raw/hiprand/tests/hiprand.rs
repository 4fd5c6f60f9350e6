//! A call of the real hipRAND.

use std::ptr::null_mut;

use hiprand_sys::*;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn philox_starts_with_its_published_vector() -> Result<(), Box<dyn std::error::Error>> {
    let stream = hip::Device::new(0)?.null_stream()?;
    let mut numbers = stream.zeros::<u32>(4)?;
    let (mut generator, data) = (null_mut(), stream.submit(|op| op.write(&mut numbers))?);
    // SAFETY: there are four numbers, on the null stream, which hipRAND uses too.
    let statuses = unsafe {
        [
            hiprandCreateGenerator(
                &mut generator,
                hiprandRngType_t::HIPRAND_RNG_PSEUDO_PHILOX4_32_10,
            )?,
            hiprandSetPseudoRandomGeneratorSeed(generator, 0)?,
            hiprandGenerate(generator, data, 4)?,
            hiprandDestroyGenerator(generator)?,
        ]
    };
    assert_eq!(statuses, [hiprandStatus_t::HIPRAND_STATUS_SUCCESS; 4]);
    // Random123's answer for a counter and a key of zero.
    assert_eq!(
        numbers.to_vec()?,
        [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]
    );
    Ok(())
}
