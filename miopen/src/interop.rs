//! Descriptors that come from C or go to it, for a program that shares MIOpen with other code.

use std::ffi::c_int;
use std::ptr::null_mut;

use miopen_sys::{
    miopenActivationDescriptor_t, miopenActivationMode_t, miopenConvolutionAttrib_t,
    miopenConvolutionDescriptor_t, miopenConvolutionMode_t, miopenPoolingDescriptor_t,
    miopenPoolingMode_t, miopenTensorDescriptor_t,
};

use crate::descriptor::TensorDescriptor;
use crate::{Activation, Convolution, Element, Error, Layout, Pooling, Result, Shape};

/// MIOpen's numbers, which it does not always check.
fn sizes<const D: usize>(operation: &'static str, numbers: [c_int; D]) -> Result<[usize; D]> {
    if numbers.iter().any(|&number| number < 0) {
        let reason = format_args!("the descriptor has a negative number in {numbers:?}");
        return Err(Error::invalid(operation, reason));
    }
    Ok(numbers.map(|number| number as usize))
}

fn ensure_rank(operation: &'static str, rank: c_int, wanted: usize) -> Result<()> {
    if usize::try_from(rank) != Ok(wanted) {
        let reason = format_args!("the descriptor has {rank} axes of space, not {wanted}");
        return Err(Error::invalid(operation, reason));
    }
    Ok(())
}

impl Shape {
    /// The shape that a C descriptor of a tensor of `T` has. Where the strides fit both layouts, the
    /// channels come first.
    ///
    /// # Errors
    ///
    /// For another type of element, and for gaps or an order that is no [`Layout`].
    ///
    /// # Safety
    ///
    /// The descriptor is live and set, and nothing changes it meanwhile. It stays the caller's.
    #[doc(alias(
        "miopenGetTensorDescriptor",
        "miopenGetTensorDescriptorSize",
        "miopenGetTensorNumBytes"
    ))]
    pub unsafe fn from_descriptor<T: Element>(raw: miopenTensorDescriptor_t) -> Result<Self> {
        const NAME: &str = "Shape::from_descriptor";
        let (mut rank, mut element, mut bytes) = (0, T::TYPE, 0);
        // SAFETY: the caller's promise, and MIOpen writes one number.
        unsafe { call!(miopenGetTensorDescriptorSize(raw, &raw mut rank))? };
        let [mut sizes, mut strides] = [(); 2].map(|()| vec![0; rank.unsigned_abs() as usize]);
        // SAFETY: the same, and there is room for a size and a stride of each axis.
        unsafe {
            call!(miopenGetTensorDescriptor(
                raw,
                &raw mut element,
                sizes.as_mut_ptr(),
                strides.as_mut_ptr()
            ))?
        };
        if element != T::TYPE {
            let reason = format_args!("the elements are {element:?}, not {:?}", T::TYPE);
            return Err(Error::invalid(NAME, reason));
        }
        let shape = Self::new(&Vec::from_iter(sizes.iter().map(|&size| size as usize)))?;
        // SAFETY: the caller's promise, and MIOpen writes one number.
        unsafe { call!(miopenGetTensorNumBytes(raw, &raw mut bytes))? };
        // MIOpen cuts sizes and strides to 32 bits, but not the bytes.
        let fits = |shape: &Self| {
            let mut axes = sizes.iter().zip(&strides).zip(shape.strides());
            bytes == shape.len() * size_of::<T>()
                && axes.all(|((&size, &given), own)| size == 1 || given == own)
        };
        let layouts = [shape, shape.with_layout(Layout::ChannelsLast)];
        layouts.into_iter().find(fits).ok_or_else(|| {
            let reason = format_args!(
                "{shape} with strides {strides:?} in {bytes} bytes has gaps or an unknown layout"
            );
            Error::unsupported(NAME, reason)
        })
    }

    /// Lends `visit` a C descriptor of this shape with elements `T`, for use in
    /// [`Dnn::with_raw`](crate::Dnn::with_raw).
    ///
    /// # Errors
    ///
    /// If the shape is empty, which MIOpen cannot describe.
    pub fn with_descriptor<T: Element, R>(
        &self,
        visit: impl FnOnce(miopenTensorDescriptor_t) -> Result<R>,
    ) -> Result<R> {
        if self.is_empty() {
            let reason = format_args!("{self} is empty, which MIOpen cannot describe");
            return Err(Error::unsupported("Shape::with_descriptor", reason));
        }
        let descriptor = match self.sizes().len() {
            4 | 5 => TensorDescriptor::spatial::<T>(self.sizes(), self.layout()),
            _ => TensorDescriptor::strided(T::TYPE, self.sizes(), self.strides()),
        }?;
        visit(descriptor.raw)
    }
}

impl<const D: usize> Convolution<D> {
    /// The padding, strides, dilations, groups and determinism of a C descriptor.
    ///
    /// # Errors
    ///
    /// Unless it has `D` axes of space. Also for a transposed convolution, which here is
    /// [`backward_data`](crate::Plan::backward_data).
    ///
    /// # Safety
    ///
    /// As for [`Shape::from_descriptor`].
    #[doc(alias(
        "miopenGetConvolutionNdDescriptor",
        "miopenGetConvolutionSpatialDim",
        "miopenGetConvolutionGroupCount",
        "miopenGetConvolutionAttribute"
    ))]
    pub unsafe fn from_descriptor(raw: miopenConvolutionDescriptor_t) -> Result<Self> {
        const NAME: &str = "Convolution::from_descriptor";
        let (mut rank, mut groups, mut is_deterministic) = (0, 0, 0);
        let (mut mode, mut numbers) = (miopenConvolutionMode_t::miopenConvolution, [[0; D]; 3]);
        let [padding, stride, dilation] = numbers.each_mut().map(|it| it.as_mut_ptr());
        let attribute = miopenConvolutionAttrib_t::MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC;
        // SAFETY: the caller's promise. Each array has room for the rank, which is checked first.
        unsafe {
            call!(miopenGetConvolutionSpatialDim(raw, &raw mut rank))?;
            ensure_rank(NAME, rank, D)?;
            call!(miopenGetConvolutionNdDescriptor(
                raw,
                rank,
                null_mut(),
                padding,
                stride,
                dilation,
                &raw mut mode
            ))?;
            call!(miopenGetConvolutionGroupCount(raw, &raw mut groups))?;
            call!(miopenGetConvolutionAttribute(
                raw,
                attribute,
                &raw mut is_deterministic
            ))?;
        }
        if mode == miopenConvolutionMode_t::miopenTranspose {
            let reason = "it is transposed; describe the plain one, and run its `backward_data`";
            return Err(Error::unsupported(NAME, reason));
        }
        let [padding, stride, dilation] = numbers.map(|it| sizes(NAME, it));
        let layer = Self::new()
            .padding(padding?)
            .stride(stride?)
            .dilation(dilation?);
        Ok(layer
            .groups(sizes(NAME, [groups])?[0])
            .deterministic(is_deterministic == 1))
    }
}

impl<const D: usize> Pooling<D> {
    /// The mode, window, padding and strides of a C descriptor, which has `D` axes of space.
    ///
    /// # Safety
    ///
    /// As for [`Shape::from_descriptor`].
    #[doc(alias = "miopenGetNdPoolingDescriptor")]
    pub unsafe fn from_descriptor(raw: miopenPoolingDescriptor_t) -> Result<Self> {
        use miopenPoolingMode_t as Mode;
        const NAME: &str = "Pooling::from_descriptor";
        let (mut mode, mut rank, mut numbers) = (Mode::miopenPoolingMax, 0, [[0; D]; 3]);
        let ([window, padding, stride], none) =
            (numbers.each_mut().map(|it| it.as_mut_ptr()), null_mut());
        // SAFETY: the caller's promise. MIOpen copies as many axes as it is asked for, so the rank
        // is checked first.
        unsafe {
            call!(miopenGetNdPoolingDescriptor(
                raw,
                0,
                &raw mut mode,
                &raw mut rank,
                none,
                none,
                none
            ))?;
            ensure_rank(NAME, rank, D)?;
            call!(miopenGetNdPoolingDescriptor(
                raw,
                rank,
                null_mut(),
                none,
                window,
                padding,
                stride
            ))?;
        }
        let [window, padding, stride] = numbers.map(|it| sizes(NAME, it));
        let layer = match mode {
            Mode::miopenPoolingMax => Self::max(window?),
            Mode::miopenPoolingAverage => Self::average(window?),
            Mode::miopenPoolingAverageInclusive => Self::average_with_padding(window?),
            _ => {
                return Err(Error::unsupported(
                    NAME,
                    format_args!("{mode:?} is not known"),
                ));
            }
        };
        Ok(layer.padding(padding?).stride(stride?))
    }
}

impl Activation {
    /// The function of a C descriptor.
    ///
    /// # Errors
    ///
    /// If this type lacks it, as it does a power and a scaled `tanh`.
    ///
    /// # Safety
    ///
    /// As for [`Shape::from_descriptor`].
    #[doc(alias = "miopenGetActivationDescriptor")]
    pub unsafe fn from_descriptor(raw: miopenActivationDescriptor_t) -> Result<Self> {
        use Activation::*;
        let (mut mode, [mut alpha, mut beta, mut gamma]) =
            (miopenActivationMode_t::miopenActivationPASTHRU, [0.0; 3]);
        // SAFETY: the caller's promise, and MIOpen writes one of each.
        unsafe {
            call!(miopenGetActivationDescriptor(
                raw,
                &raw mut mode,
                &raw mut alpha,
                &raw mut beta,
                &raw mut gamma
            ))?
        };
        let number = alpha as f32;
        let known = [
            Relu,
            LeakyRelu(number),
            ClippedRelu(number),
            Elu(number),
            Sigmoid,
            Tanh,
            Softplus,
            Abs,
        ];
        let fits = |it: &Self| it.raw().0 == mode && (*it != Tanh || [alpha, beta] == [1.0; 2]);
        known.into_iter().find(fits).ok_or_else(|| {
            let reason = format_args!("{mode:?} with {alpha}, {beta} and {gamma} has no variant");
            Error::unsupported("Activation::from_descriptor", reason)
        })
    }
}
