//! NVRTC's types, under their C names.

#![allow(missing_docs, non_camel_case_types)]

c_handles!(nvrtcProgram: _nvrtcProgram);

c_enums! {
    nvrtcResult {
        NVRTC_SUCCESS = 0,
        NVRTC_ERROR_OUT_OF_MEMORY = 1,
        NVRTC_ERROR_PROGRAM_CREATION_FAILURE = 2,
        NVRTC_ERROR_INVALID_INPUT = 3,
        NVRTC_ERROR_INVALID_PROGRAM = 4,
        NVRTC_ERROR_INVALID_OPTION = 5,
        NVRTC_ERROR_COMPILATION = 6,
        NVRTC_ERROR_INTERNAL_ERROR = 11,
    }
}
