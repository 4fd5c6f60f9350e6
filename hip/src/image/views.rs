//! The objects through which kernels read and write an image.

use std::sync::Arc;

use hip_sys::{
    __hip_surface, __hip_texture, hipChannelFormatKind, hipResourceDesc, hipResourceType,
    hipTextureAddressMode, hipTextureDesc, hipTextureFilterMode, hipTextureReadMode,
};

use super::{Image, Texel};
use crate::call::Handle;
use crate::memory::Allocation;
use crate::runtime::lock;
use crate::{Error, Result};

/// What a [`Texture`] gives outside its image, along every axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Edge {
    /// The nearest texel of the image.
    #[default]
    Clamp,
    /// Zero.
    Zero,
    /// The image again. This needs [normalized coordinates](Sampling::normalized_coordinates).
    Wrap,
    /// The image again, mirrored each time. This needs them too.
    Mirror,
}

/// How a [`Texture`] reads. Texel `i` has its centre at the coordinate `i + 0.5`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "hipTextureDesc")]
pub struct Sampling {
    is_linear: bool,
    edge: Edge,
    has_normalized_coordinates: bool,
    has_normalized_values: bool,
}

impl Sampling {
    /// Gives the texel that a coordinate lies in.
    pub fn nearest() -> Self {
        Self::default()
    }

    /// Blends the texels around a coordinate, with weights in steps of 1/256. The values must be
    /// floats, or [normalized](Self::normalized_values).
    pub fn linear() -> Self {
        Self {
            is_linear: true,
            ..Self::default()
        }
    }

    /// Sets what lies outside the image.
    #[must_use]
    pub fn edge(self, edge: Edge) -> Self {
        Self { edge, ..self }
    }

    /// Makes the image reach from 0 to 1 along each axis.
    #[must_use]
    pub fn normalized_coordinates(self) -> Self {
        Self {
            has_normalized_coordinates: true,
            ..self
        }
    }

    /// Gives integers of 8 or 16 bits as `float`s from 0 to 1, or from -1 if they are signed.
    #[must_use]
    pub fn normalized_values(self) -> Self {
        Self {
            has_normalized_values: true,
            ..self
        }
    }

    /// HIP takes each of these without a word, and does something else.
    fn check<T: Texel>(self) -> Result<()> {
        let is_float = T::FORMAT.f == hipChannelFormatKind::hipChannelFormatKindFloat;
        let texel = std::any::type_name::<T>();
        let reason = if self.has_normalized_values && (is_float || T::FORMAT.x == 32) {
            format!("{texel} cannot be normalized; only integers of 8 or 16 bits can")
        } else if self.is_linear && !is_float && !self.has_normalized_values {
            format!("{texel} cannot be blended; that takes floats or normalized values")
        } else if matches!(self.edge, Edge::Wrap | Edge::Mirror) && !self.has_normalized_coordinates
        {
            format!("the edge {:?} needs normalized coordinates", self.edge)
        } else {
            return Ok(());
        };
        Err(Error::invalid("texture", reason))
    }

    fn to_raw(self) -> hipTextureDesc {
        let edge = match self.edge {
            Edge::Clamp => hipTextureAddressMode::hipAddressModeClamp,
            Edge::Zero => hipTextureAddressMode::hipAddressModeBorder,
            Edge::Wrap => hipTextureAddressMode::hipAddressModeWrap,
            Edge::Mirror => hipTextureAddressMode::hipAddressModeMirror,
        };
        hipTextureDesc {
            addressMode: [edge; 3],
            filterMode: match self.is_linear {
                true => hipTextureFilterMode::hipFilterModeLinear,
                false => hipTextureFilterMode::hipFilterModePoint,
            },
            readMode: match self.has_normalized_values {
                true => hipTextureReadMode::hipReadModeNormalizedFloat,
                false => hipTextureReadMode::hipReadModeElementType,
            },
            normalizedCoords: self.has_normalized_coordinates.into(),
            ..Default::default()
        }
    }
}

/// An [`Image`] borrowed for reading, as a kernel's `hipTextureObject_t`.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "hipTextureObject_t")]
pub struct Texture<'a> {
    pub(crate) allocation: &'a Arc<Allocation>,
    raw: Handle<__hip_texture>,
}

/// An [`Image`] borrowed for reading and writing, as a kernel's `hipSurfaceObject_t`.
#[derive(Debug)]
#[doc(alias = "hipSurfaceObject_t")]
pub struct Surface<'a> {
    pub(crate) allocation: &'a Arc<Allocation>,
    raw: Handle<__hip_surface>,
}

impl Texture<'_> {
    /// HIP's handle, with no ordering. It is valid for as long as the image lives.
    pub fn as_raw(&self) -> hip_sys::hipTextureObject_t {
        self.raw.0
    }
}

impl Surface<'_> {
    /// HIP's handle, with no ordering. It is valid for as long as the image lives.
    pub fn as_raw(&self) -> hip_sys::hipSurfaceObject_t {
        self.raw.0
    }
}

/// Each is made on first use and kept, as queued work and graphs may still need it.
#[derive(Debug, Default)]
pub(super) struct Views {
    textures: Vec<(Sampling, Handle<__hip_texture>)>,
    surface: Option<Handle<__hip_surface>>,
}

impl Drop for Views {
    fn drop(&mut self) {
        // SAFETY: they are ours, and go with their array, once its work is done.
        unsafe {
            for (_, texture) in &self.textures {
                let _ = call!(hipDestroyTextureObject(texture.0));
            }
            if let Some(surface) = self.surface {
                let _ = call!(hipDestroySurfaceObject(surface.0));
            }
        }
    }
}

impl<T: Texel> Image<T> {
    /// Borrows it as an argument for a kernel that reads it with `tex2D` or one of its kin.
    ///
    /// # Errors
    ///
    /// If `sampling` contradicts itself or the texel's type. An MI200 cannot blend a volume or
    /// layers, which is [`NotSupported`](crate::ErrorKind::NotSupported).
    #[doc(alias("hipCreateTextureObject", "hipDestroyTextureObject"))]
    pub fn texture(&self, sampling: Sampling) -> Result<Texture<'_>> {
        let mut views = lock(&self.views);
        let raw = match views.textures.iter().find(|(known, _)| *known == sampling) {
            Some(&(_, raw)) => raw,
            None => {
                sampling.check::<T>()?;
                let _current = self.device.enter()?;
                let (resource, settings) = (self.as_resource(), sampling.to_raw());
                // SAFETY: the array is alive, and HIP writes one handle.
                let raw = Handle(unsafe {
                    fetch!(hipCreateTextureObject(
                        out,
                        &raw const resource,
                        &raw const settings,
                        std::ptr::null()
                    ))?
                });
                views.textures.push((sampling, raw));
                raw
            }
        };
        let allocation = &self.allocation;
        Ok(Texture { allocation, raw })
    }

    /// Borrows it as an argument for a kernel that uses `surf2Dwrite`, `surf2Dread` or their kin.
    /// Those count `x` in bytes.
    #[doc(alias("hipCreateSurfaceObject", "hipDestroySurfaceObject"))]
    pub fn surface(&mut self) -> Result<Surface<'_>> {
        let mut views = lock(&self.views);
        let raw = match views.surface {
            Some(raw) => raw,
            None => {
                let (_current, resource) = (self.device.enter()?, self.as_resource());
                // SAFETY: the array is alive, and HIP writes one handle.
                let raw = unsafe { fetch!(hipCreateSurfaceObject(out, &raw const resource))? };
                *views.surface.insert(Handle(raw))
            }
        };
        let allocation = &self.allocation;
        Ok(Surface { allocation, raw })
    }

    fn as_resource(&self) -> hipResourceDesc {
        let mut resource = hipResourceDesc {
            resType: hipResourceType::hipResourceTypeArray,
            ..Default::default()
        };
        resource.res.array.array = self.as_raw();
        resource
    }
}
