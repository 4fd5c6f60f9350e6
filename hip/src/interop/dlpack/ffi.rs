//! DLPack's C structures, as `dlpack.h` lays them out in version 1.

use std::ffi::c_void;

/// The device type of a ROCm GPU's memory.
#[doc(alias = "kDLROCM")]
pub const DEVICE_ROCM: i32 = 10;
/// The device type of host memory that ROCm has pinned.
#[doc(alias = "kDLROCMHost")]
pub const DEVICE_ROCM_HOST: i32 = 11;
/// The flag of a tensor that its consumer must not write.
pub const FLAG_READ_ONLY: u64 = 1;

/// A version of DLPack. Another major version has another layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DLPackVersion {
    /// Changes with the layout.
    pub major: u32,
    /// Changes when values are added.
    pub minor: u32,
}

/// Where a tensor lies. These are the two numbers that `__dlpack_device__` returns.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DLDevice {
    /// The kind of memory, such as [`DEVICE_ROCM`].
    pub device_type: i32,
    /// The GPU's number, or zero for host memory.
    pub device_id: i32,
}

/// The type of a tensor's elements.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DLDataType {
    /// 0 is a signed and 1 an unsigned integer, 2 an IEEE float, 4 a bfloat, 5 a complex number.
    pub code: u8,
    /// The width of one lane.
    pub bits: u8,
    /// 1, except in a vector type.
    pub lanes: u16,
}

/// The description of a tensor.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct DLTensor {
    /// The address from which `byte_offset` counts.
    pub data: *mut c_void,
    /// Where the memory lies.
    pub device: DLDevice,
    /// The length of `shape` and of `strides`.
    pub ndim: i32,
    /// The type of the elements.
    pub dtype: DLDataType,
    /// The size of each dimension.
    pub shape: *mut i64,
    /// The step of each dimension in elements, or null for row-major order.
    pub strides: *mut i64,
    /// The distance to the element whose indices are all zero.
    pub byte_offset: u64,
}

/// A tensor from before DLPack 1, as a Python capsule named `dltensor` holds it.
#[repr(C)]
#[derive(Debug)]
pub struct DLManagedTensor {
    /// The description.
    pub dl_tensor: DLTensor,
    /// The producer's own.
    pub manager_ctx: *mut c_void,
    /// What the consumer calls once it is done.
    pub deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

/// A tensor, as a Python capsule named `dltensor_versioned` holds it.
#[repr(C)]
#[derive(Debug)]
pub struct DLManagedTensorVersioned {
    /// The version of this structure.
    pub version: DLPackVersion,
    /// The producer's own.
    pub manager_ctx: *mut c_void,
    /// What the consumer calls once it is done.
    pub deleter: Option<unsafe extern "C" fn(*mut Self)>,
    /// Bits such as [`FLAG_READ_ONLY`].
    pub flags: u64,
    /// The description.
    pub dl_tensor: DLTensor,
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use std::mem::offset_of;

    use super::*;

    macro_rules! layout {
        ($type:ty: $($field:ident),*) => { ([$(offset_of!($type, $field)),*], size_of::<$type>()) };
    }

    #[test]
    fn the_layout_is_that_of_the_c_header() {
        assert_eq!(layout!(DLDataType: code, bits, lanes), ([0, 1, 2], 4));
        assert_eq!(
            layout!(DLTensor: data, device, ndim, dtype, shape, strides, byte_offset),
            ([0, 8, 16, 20, 24, 32, 40], 48)
        );
        assert_eq!(
            layout!(DLManagedTensor: dl_tensor, manager_ctx, deleter),
            ([0, 48, 56], 64)
        );
        assert_eq!(
            layout!(DLManagedTensorVersioned: version, manager_ctx, deleter, flags, dl_tensor),
            ([0, 8, 16, 24, 32], 80)
        );
    }
}
