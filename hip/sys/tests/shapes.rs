//! What the generator adds to bindgen's output, checked against values known from HIP's ABI.

use hip_sys::*;

#[test]
fn cast_macros_keep_their_values() {
    assert_eq!([hipStreamLegacy.addr(), hipStreamPerThread.addr()], [1, 2]);
    assert_eq!(HIP_LAUNCH_PARAM_END.addr(), 3);
    assert_eq!([hipCpuDeviceId, hipInvalidDeviceId], [-1, -2]);
}

#[test]
fn renaming_macros_lead_to_the_current_abi() {
    assert_eq!(size_of::<hipDeviceProp_t>(), 1472);
    let function = std::any::type_name_of_val(&hipGetDeviceProperties);
    assert!(function.ends_with("hipGetDevicePropertiesR0600"));
}

#[test]
fn statuses_print_their_first_name() {
    let status = hipError_t::hipErrorMemoryAllocation;
    assert_eq!(format!("{status:?}"), "hipErrorOutOfMemory");
}
