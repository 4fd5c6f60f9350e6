//! What may lie in device memory.

/// A type that has the same layout in a kernel.
///
/// # Safety
///
/// Its layout is C's, and it may be copied by its bytes.
pub unsafe trait DeviceRepr {}

/// A type for which zeros are a value.
///
/// # Safety
///
/// That is so.
pub unsafe trait ValidAsZeroBits {}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        // SAFETY: it is a number, which C has too.
        unsafe impl DeviceRepr for $type {}
        // SAFETY: all zeros are one of its values.
        unsafe impl ValidAsZeroBits for $type {}
    )*};
}

numbers!(
    bool, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize
);
numbers!(f32, f64, half::f16, half::bf16);
#[cfg(feature = "f8")]
numbers!(float8::F8E4M3, float8::F8E5M2);
#[cfg(feature = "f4")]
numbers!(float4::F4E2M1, float4::F4E2M1x2, float4::E8M0);

// SAFETY: an array has its elements' layout.
unsafe impl<T: DeviceRepr, const N: usize> DeviceRepr for [T; N] {}
// SAFETY: it has nothing but its elements.
unsafe impl<T: ValidAsZeroBits, const N: usize> ValidAsZeroBits for [T; N] {}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        // SAFETY: it has nothing but its fields and padding.
        unsafe impl<$first: ValidAsZeroBits, $($rest: ValidAsZeroBits),*> ValidAsZeroBits
            for ($first, $($rest),*)
        {
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);

/// For a copy, which only moves the bytes and so does not mind padding.
pub(crate) fn as_bytes<T>(elements: &[T]) -> &[u8] {
    // SAFETY: it is the same memory under the same borrow.
    unsafe { std::slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) }
}

/// # Safety
///
/// What is written leaves valid elements.
pub(crate) unsafe fn as_bytes_mut<T>(elements: &mut [T]) -> &mut [u8] {
    // SAFETY: it is the same memory under the same borrow.
    unsafe { std::slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), size_of_val(elements)) }
}

pub(super) fn bytes_of<T>(len: usize) -> Result<usize, super::DriverError> {
    len.checked_mul(size_of::<T>()).ok_or_else(|| {
        let size = size_of::<T>();
        super::DriverError::invalid(format_args!("{len} elements of {size} bytes are too many"))
    })
}
