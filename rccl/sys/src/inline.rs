//! The macros of RCCL's header that take arguments.

#![allow(non_snake_case)]

/// The code that [`ncclGetVersion`](crate::ncclGetVersion) gives for a version.
pub const fn NCCL_VERSION(major: u32, minor: u32, patch: u32) -> u32 {
    let major_unit = if major <= 2 && minor <= 8 {
        1000
    } else {
        10000
    };
    major * major_unit + minor * 100 + patch
}

#[cfg(test)]
mod tests {
    use crate::*;

    #[test]
    fn version_codes_agree_with_the_header() {
        assert_eq!(
            NCCL_VERSION(NCCL_MAJOR, NCCL_MINOR, NCCL_PATCH),
            NCCL_VERSION_CODE
        );
        assert_eq!(NCCL_VERSION(2, 8, 4), 2804);
    }

    #[test]
    fn the_default_configuration_is_one_that_the_library_accepts() {
        let config = ncclConfig_t::default();
        assert_eq!(config.size, size_of::<ncclConfig_t>());
        assert_eq!(
            (config.magic, config.version),
            (0xcafe_beef, NCCL_VERSION_CODE)
        );
        assert_eq!(config.blocking, i32::MIN);
        assert!(config.netName.is_null());
    }
}
