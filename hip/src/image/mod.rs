//! Images: memory in a layout of the GPU's own, which kernels reach through its texture units.

mod copy;
mod texel;
mod views;

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use hip_sys::{hipArray, hipArray_t, hipDeviceAttribute_t};
pub use texel::Texel;
use views::Views;
pub use views::{Edge, Sampling, Surface, Texture};

use crate::call::Handle;
use crate::memory::{Allocation, Backing, Order, Storage, release_after_work};
use crate::{Device, Error, ErrorKind, Result, Stream};

/// Texels in one, two or three dimensions, in a layout that suits reads of neighbours.
///
/// A kernel reads it through a [`Texture`], which interpolates and handles the edges in hardware,
/// and writes it through a [`Surface`]. It is ordered like a [`Buffer`](crate::Buffer), on the
/// stream that made it. Dropping it waits for the whole device.
///
/// ```no_run
/// # use hip::{Grid, Sampling};
/// # let device = hip::Device::new(0)?;
/// # let stream = device.create_stream()?;
/// let module = device.compile(
///     r#"extern "C" __global__ void centre(float* y, hipTextureObject_t picture) {
///         *y = tex2D<float>(picture, 1.0f, 1.0f);
///     }"#,
/// )?;
/// let mut picture = stream.image::<f32>([2, 2])?;
/// stream.copy_to_image(&stream.upload(&[1.0, 2.0, 3.0, 6.0])?, &mut picture)?;
///
/// let (centre, mut y) = (module.kernel("centre")?, stream.zeros::<f32>(1)?);
/// let texture = picture.texture(Sampling::linear())?;
/// // SAFETY: the kernel writes one `float`, and reads a plane of them.
/// unsafe { centre.on(&stream).arg(&mut y).arg(texture).launch(Grid::new(1, 1))? };
/// assert_eq!(y.to_vec()?, [3.0]);
/// # Ok::<(), hip::Error>(())
/// ```
#[doc(alias("hipArray_t", "CUarray"))]
pub struct Image<T> {
    /// Dropped before the allocation, whose release must be the last to hold them.
    views: Arc<Mutex<Views>>,
    allocation: Arc<Allocation>,
    device: Device,
    shape: ImageShape,
    texel: PhantomData<T>,
}

/// The size of an [`Image`]. `[width]`, `[height, width]` and `[depth, height, width]` convert to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImageShape {
    /// For `tex1D`.
    Line([usize; 1]),
    /// For `tex2D`.
    Plane([usize; 2]),
    /// For `tex3D`.
    Volume([usize; 3]),
    /// For `tex2DLayered`: planes that are not blended with each other.
    Layers([usize; 3]),
}

impl From<[usize; 1]> for ImageShape {
    fn from(size: [usize; 1]) -> Self {
        Self::Line(size)
    }
}

impl From<[usize; 2]> for ImageShape {
    fn from(size: [usize; 2]) -> Self {
        Self::Plane(size)
    }
}

impl From<[usize; 3]> for ImageShape {
    fn from(size: [usize; 3]) -> Self {
        Self::Volume(size)
    }
}

impl ImageShape {
    /// `[layers or depth, height, width]`, with 1 for a dimension that it lacks.
    pub fn extent(self) -> [usize; 3] {
        self.padded_with(1)
    }

    fn padded_with(self, absent: usize) -> [usize; 3] {
        match self {
            Self::Line([width]) => [absent, absent, width],
            Self::Plane([height, width]) => [absent, height, width],
            Self::Volume(size) | Self::Layers(size) => size,
        }
    }

    fn check(self, device: Device) -> Result<()> {
        if device.attribute(hipDeviceAttribute_t::hipDeviceAttributeImageSupport)? == 0 {
            let reason = format_args!("{} has no texture units", device.target()?);
            return Err(Error::refused("image", ErrorKind::NotSupported, reason));
        }
        let properties = device.raw_properties()?;
        let [width, height] = properties.maxTexture2D;
        let most = match self {
            Self::Line(_) => [1, 1, properties.maxTexture1D],
            Self::Plane(_) => [1, height, width],
            Self::Volume(_) => {
                let [width, height, depth] = properties.maxTexture3D;
                [depth, height, width]
            }
            Self::Layers(_) => [properties.maxTexture2DLayered[2], height, width],
        };
        let fits = |(size, most): (usize, i32)| (1..=most.unsigned_abs() as usize).contains(&size);
        if self.extent().into_iter().zip(most).all(fits) {
            return Ok(());
        }
        let reason = format_args!("{self:?} is empty, or larger than {most:?}");
        Err(Error::invalid("image", reason))
    }
}

/// HIP's array, and the objects through which kernels have seen it.
#[derive(Debug)]
struct Array {
    raw: Handle<hipArray>,
    views: Arc<Mutex<Views>>,
}

impl Backing for Array {
    fn release(self: Box<Self>, order: Order) {
        release_after_work(order, move || {
            let Self { raw, views } = *self;
            drop(views);
            // SAFETY: the array is ours, and its work is done.
            let _ = unsafe { call!(hipFreeArray(raw.0)) };
        });
    }
}

impl Stream {
    /// Allocates an image with unspecified contents.
    ///
    /// # Errors
    ///
    /// If it is empty or too large, or with [`NotSupported`](ErrorKind::NotSupported) on a GPU that
    /// has no texture units, as from the MI300 on. It needs ROCm 6.3.
    #[doc(alias("hipMalloc3DArray", "hipMallocArray", "hipFreeArray"))]
    pub fn image<T: Texel>(&self, shape: impl Into<ImageShape>) -> Result<Image<T>> {
        let (device, shape) = (self.device(), shape.into());
        let _current = device.enter()?;
        shape.check(device)?;
        // HIP 6.0 shifts a copy between an image and the middle of a buffer. 6.1 and 6.2 are untried.
        if crate::runtime::is_before(6, 3) {
            let reason = "it needs ROCm 6.3 or later";
            return Err(Error::refused(
                "image",
                ErrorKind::UnsupportedVersion,
                reason,
            ));
        }
        let [depth, height, width] = shape.padded_with(0);
        let (extent, format) = (hip_sys::make_hipExtent(width, height, depth), T::FORMAT);
        let layered = match shape {
            ImageShape::Layers(_) => hip_sys::hipArrayLayered,
            _ => 0,
        };
        let flags = layered | hip_sys::hipArraySurfaceLoadStore;
        // SAFETY: HIP reads the format, and writes one handle.
        let allocate =
            || unsafe { fetch!(hipMalloc3DArray(out, &raw const format, extent, flags)) };
        let raw = device.retry_after_trim(Error::is_out_of_memory, allocate)?;
        let views = Arc::<Mutex<Views>>::default();
        let array = Array {
            raw: Handle(raw),
            views: views.clone(),
        };
        let (order, storage) = (Order::Home(self.clone()), Storage::Other(Box::new(array)));
        Ok(Image {
            views,
            // SAFETY: the array is new, and its handle is never taken for an address.
            allocation: unsafe { Allocation::new(raw.cast(), order, storage) },
            device,
            shape,
            texel: PhantomData,
        })
    }
}

impl<T: Texel> Image<T> {
    /// Its size.
    pub fn shape(&self) -> ImageShape {
        self.shape
    }

    /// The GPU that it lies on.
    pub fn device(&self) -> Device {
        self.device
    }

    /// HIP's handle, with no ordering. It is valid for as long as the image lives.
    pub fn as_raw(&self) -> hipArray_t {
        self.allocation.address().cast()
    }
}

impl<T: Texel> fmt::Debug for Image<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texel = std::any::type_name::<T>();
        write!(f, "Image({:?} of {texel} on {})", self.shape, self.device)
    }
}
