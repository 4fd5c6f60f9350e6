//! cudaforge's API for build scripts, for AMD GPUs. It needs a C++ compiler for the host, and neither
//! CUDA nor ROCm.
//!
//! ```no_run
//! let out_dir = std::path::PathBuf::from(std::env::var("OUT_DIR").unwrap());
//! let builder = cudaforge::KernelBuilder::new().source_dir("src/kernels");
//! builder.build_ptx()?.write(out_dir.join("ptx.rs"))?;
//! # Ok::<(), cudaforge::Error>(())
//! ```
//!
//! No kernel is compiled here. Each file is preprocessed and embedded, and the drop-in for cudarc
//! compiles what a program uses, for the GPU that it finds, and caches that on disk.
//!
//! A library's host code is compiled here, with each `<<<>>>` turned into a call of the drop-in. So
//! of a template with hundreds of instances, only those that are launched are ever compiled.

mod arch;
mod arguments;
mod builder;
mod error;
mod library;
mod preprocess;
mod ptx;
mod selection;
mod tools;
mod translate;

pub use arch::{GpuArch, detect_compute_cap, get_gpu_arch_string};
pub use builder::{KernelBuilder, PtxOutput};
pub use error::{Error, Result};

/// Its name in `bindgen_cuda`.
pub type Builder = KernelBuilder;
/// Its name in `bindgen_cuda`.
pub type Bindings = PtxOutput;
