//! cuRAND's types, under their C names.

#![allow(missing_docs, non_camel_case_types)]

pub use self::{curandRngType as curandRngType_t, curandStatus as curandStatus_t};
pub use crate::driver::sys::{CUstream as cudaStream_t, CUstream_st};

c_handles!(curandGenerator_t: curandGenerator_st);

c_enums! {
    curandStatus {
        CURAND_STATUS_SUCCESS = 0,
        CURAND_STATUS_NOT_INITIALIZED = 101,
        CURAND_STATUS_ALLOCATION_FAILED = 102,
        CURAND_STATUS_TYPE_ERROR = 103,
        CURAND_STATUS_OUT_OF_RANGE = 104,
        CURAND_STATUS_LAUNCH_FAILURE = 201,
        CURAND_STATUS_PREEXISTING_FAILURE = 202,
        CURAND_STATUS_INITIALIZATION_FAILED = 203,
    }
    curandRngType {
        CURAND_RNG_PSEUDO_DEFAULT = 100,
        CURAND_RNG_PSEUDO_XORWOW = 101,
        CURAND_RNG_PSEUDO_MRG32K3A = 121,
        CURAND_RNG_PSEUDO_MTGP32 = 141,
        CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161,
    }
}
