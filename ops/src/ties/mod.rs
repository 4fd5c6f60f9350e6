//! Conversions between our views and those of other libraries. None copies an element.

#[cfg(feature = "miopen")]
mod miopen;
#[cfg(feature = "rocblas")]
mod rocblas;
#[cfg(feature = "rocfft")]
mod rocfft;

/// The strides of a view, for a library that cannot walk backwards. One that is never taken is 0.
#[cfg(any(feature = "rocblas", feature = "rocfft"))]
fn ascending(operation: &'static str, layout: &crate::layout::Layout) -> crate::Result<Vec<usize>> {
    let strides = (0..layout.shape.len())
        .rev()
        .map(|axis| layout.stride_from_end(axis).try_into());
    strides.collect::<Result<_, _>>().map_err(|_| {
        crate::invalid(
            operation,
            format_args!("one of the strides {:?} is negative", layout.strides()),
        )
    })
}
