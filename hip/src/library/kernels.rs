//! A crate's own kernels, compiled when they are first needed.

use std::fmt;
use std::sync::Mutex;

use num_complex::{Complex32, Complex64};
use once_cell::sync::OnceCell;

use crate::rtc::Program;
use crate::runtime::{self, lock};
use crate::{Device, Kernel, Pod, Result};

/// Kernels that a crate brings along as HIP source, to keep in a `static`.
///
/// Each is compiled for a GPU when it is first asked for, or read from the disk cache, and then
/// stays loaded. That works inside a capture too.
///
/// ```no_run
/// use hip::library::{KernelType, Kernels};
///
/// static KERNELS: Kernels = Kernels::new(
///     "template <class T> __global__ void halve(T* x, size_t n) {
///         for (size_t i = first_index(); i < n; i += index_step()) x[i] = T(widen(x[i]) / 2);
///     }",
/// );
///
/// # let stream = hip::Device::new(0)?.create_stream()?;
/// let mut x = stream.upload(&[3.0f32])?;
/// let halve = KERNELS.get(stream.device(), "halve", &[f32::NAME])?;
/// // SAFETY: the kernel stays within `n` elements of `x`.
/// unsafe { halve.on(&stream).arg(&mut x).arg(1usize).launch(hip::Grid::strided(1))? };
/// # Ok::<(), hip::Error>(())
/// ```
///
/// The source follows this preamble, which needs no header and assumes no wave size:
///
/// ```cpp
#[doc = include_str!("preamble.hip")]
/// ```
pub struct Kernels {
    source: &'static str,
    instances: Mutex<Vec<&'static Instance>>,
}

struct Instance {
    device: Device,
    name: &'static str,
    arguments: Vec<&'static str>,
    kernel: OnceCell<Kernel>,
}

impl Kernels {
    /// The preamble, for a crate that puts its source together as it runs.
    pub const PREAMBLE: &'static str = include_str!("preamble.hip");

    /// The kernels in `source`.
    pub const fn new(source: &'static str) -> Self {
        Self {
            source,
            instances: Mutex::new(Vec::new()),
        }
    }

    /// The kernel `name` on a GPU, with these template arguments if it is a template. After the
    /// first time this costs a lock, and allocates nothing.
    pub fn get(
        &'static self,
        device: Device,
        name: &'static str,
        arguments: &[&'static str],
    ) -> Result<&'static Kernel> {
        runtime::ensure_callable()?;
        let instance = self.instance(device, name, arguments);
        instance.kernel.get_or_try_init(|| {
            let expression = match arguments {
                [] => name.to_owned(),
                _ => format!("{name}<{}>", arguments.join(", ")),
            };
            let source = [Self::PREAMBLE, "#line 1\n", self.source].concat();
            let program = Program::new(source).option("-std=c++17");
            let code = program.name_expression(&expression).compile(device)?;
            device.load(&code)?.kernel(&expression)
        })
    }

    fn instance(
        &self,
        device: Device,
        name: &'static str,
        arguments: &[&'static str],
    ) -> &'static Instance {
        let mut instances = lock(&self.instances);
        let known = instances.iter().find(|known| {
            known.device == device && known.name == name && known.arguments == arguments
        });
        known.copied().unwrap_or_else(|| {
            let new = Box::leak(Box::new(Instance {
                device,
                name,
                arguments: arguments.to_vec(),
                kernel: OnceCell::new(),
            }));
            instances.push(new);
            new
        })
    }
}

impl fmt::Debug for Kernels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernels").finish_non_exhaustive()
    }
}

/// A type that has a twin of the same layout in the source of [`Kernels`].
pub trait KernelType: Pod {
    /// The twin's name, as a template argument.
    const NAME: &'static str;
}

macro_rules! kernel_types {
    ($($type:ty = $name:literal),*) => {$(
        impl KernelType for $type {
            const NAME: &'static str = $name;
        }
    )*};
}

kernel_types!(
    i8 = "signed char",
    u8 = "unsigned char",
    i16 = "short",
    u16 = "unsigned short",
    i32 = "int",
    u32 = "unsigned",
    i64 = "long long",
    u64 = "unsigned long long",
    f32 = "float",
    f64 = "double",
    Complex32 = "Complex<float>",
    Complex64 = "Complex<double>"
);
#[cfg(feature = "f16")]
kernel_types!(half::f16 = "f16", half::bf16 = "bf16");
