//! Kernels: loading them, asking about them, and launching them.

pub(crate) mod argument_slot;
mod arguments;
mod cooperative;
mod global;
mod grid;
mod launch;
mod library;
mod module;
mod occupancy;
mod short_list;
mod signature;

use std::fmt;
use std::sync::Arc;

pub use arguments::{Argument, BufferArgument};
pub use global::Global;
pub use grid::{Dim3, Grid};
use hip_sys::{hipFunction_t, ihipModuleSymbol_t};
pub use launch::{Launch, Timing};
pub use library::Library;
pub use module::Module;
pub use occupancy::KernelAttributes;
use signature::Signature;

use crate::call::Handle;
use crate::text::text_at;
use crate::{Device, Result};

/// A `__global__` function that is loaded on one GPU. Launch it with [`on`](Self::on).
///
/// It keeps its module loaded. Clones name the same kernel.
#[derive(Clone)]
pub struct Kernel(Arc<Function>);

struct Function {
    module: Module,
    raw: Handle<ihipModuleSymbol_t>,
    name: String,
    signature: Signature,
    attributes: KernelAttributes,
    max_blocks: [usize; 3],
    /// Whether its launches need [`argument_slot`]. Kept here, where a launch finds it soonest.
    takes_turns: bool,
}

impl Kernel {
    /// Makes the call of HIP that launches it.
    #[inline(always)]
    fn with_turn<R>(&self, launch: impl FnOnce() -> R) -> R {
        if self.0.takes_turns {
            let _slot = argument_slot::for_launch();
            return launch();
        }
        launch()
    }

    /// # Safety
    ///
    /// `raw` is a function on the current device that is valid while `module` lives, and has
    /// this `signature`.
    unsafe fn new(
        module: &Module,
        raw: hipFunction_t,
        name: String,
        signature: Signature,
    ) -> Result<Self> {
        let max_blocks = module.device().raw_properties()?.maxGridSize;
        Ok(Self(Arc::new(Function {
            module: module.clone(),
            raw: Handle(raw),
            name,
            signature,
            // SAFETY: the caller's promise.
            attributes: unsafe { KernelAttributes::of(raw)? },
            takes_turns: argument_slot::is_needed(),
            max_blocks: max_blocks.map(|blocks| blocks.unsigned_abs() as usize),
        })))
    }

    /// The name that it was looked up by, or else its symbol.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The GPU that it is loaded on.
    pub fn device(&self) -> Device {
        self.0.module.device()
    }

    /// Borrows a kernel that other code has loaded. Its arguments are not checked.
    ///
    /// # Safety
    ///
    /// `raw` is a function on `device`, which stays loaded until this kernel and its clones have
    /// been dropped and their launches are done.
    #[doc(alias = "hipKernelNameRef")]
    pub unsafe fn from_raw(device: Device, raw: hipFunction_t) -> Result<Self> {
        let _current = device.enter()?;
        let module = Module::new(device, module::Raw::Unknown, None);
        let unknown = Signature::new(None, None);
        // SAFETY: the caller's promise. The name lives as long as the function.
        unsafe {
            Self::new(
                &module,
                raw,
                text_at(hip_sys::hipKernelNameRef(raw)?),
                unknown,
            )
        }
    }

    /// HIP's handle, which is valid for as long as this kernel lives.
    #[inline]
    pub fn as_raw(&self) -> hipFunction_t {
        self.0.raw.0
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({:?} on {})", self.name(), self.device())
    }
}
