//! Safe bindings for AMD SMI, the library that monitors and manages AMD's GPUs.
//!
//! [`Smi`] starts the library and lists each [`Gpu`], whose methods are the readings and settings.
//! [`Smi::with_cpus`] adds each EPYC processor as a [`Cpu`].
//!
//! ```no_run
//! use amdsmi::{MemoryPool, Smi, TemperatureSensor};
//!
//! for gpu in Smi::new()?.gpus()? {
//!     let memory = gpu.memory(MemoryPool::Vram)?;
//!     let celsius = gpu.temperature_celsius(TemperatureSensor::Hotspot)?;
//!     println!("{}: {} bytes used, {celsius} °C", gpu.name()?, memory.used_bytes);
//! }
//! # Ok::<(), amdsmi::Error>(())
//! ```
//!
//! A unit is part of a name. A reading that the GPU lacks is `None` in a struct, and otherwise an
//! error of the kind [`NotSupported`](ErrorKind::NotSupported). Methods that change a GPU fail
//! with [`NeedsRoot`](ErrorKind::NeedsRoot) for other users.
//!
//! The feature `serde` makes every reading `Serialize`, and `hip` matches GPUs with HIP's devices.

#[macro_use]
mod declare;
#[macro_use]
mod ffi;

mod activity;
mod clocks;
mod cpu;
mod error;
mod error_records;
mod events;
mod firmware;
mod generated;
#[cfg(feature = "hip")]
mod hip_device;
mod identity;
mod memory;
mod metrics;
mod overdrive;
mod partitions;
mod pci;
mod platform;
mod policies;
mod power;
mod processes;
mod reliability;
mod sensors;
mod smi;
mod snapshot;
mod topology;
mod version;

pub use activity::*;
pub use amdsmi_sys as sys;
pub use clocks::*;
pub use cpu::*;
pub use error::{Error, ErrorKind, Result};
pub use error_records::*;
pub use events::*;
pub use firmware::*;
pub use identity::*;
pub use memory::*;
pub use metrics::*;
pub use overdrive::*;
pub use partitions::*;
pub use pci::*;
pub use platform::*;
pub use policies::*;
pub use power::*;
pub use processes::*;
pub use reliability::*;
pub use rocm_loader as loader;
pub use rocm_loader::{Cause, Diagnosis};
pub use sensors::*;
pub use smi::{Gpu, Smi, Socket};
pub use snapshot::Snapshot;
pub use topology::*;
pub use version::{Version, version};
