//! An interpreter for AMD's gfx90a machine code.

mod fault;
mod machine;

use std::sync::Arc;

pub use fault::{Fault, FaultKind};
pub use machine::{Access, Dispatch, LDS_APERTURE, Machine, PRIVATE_APERTURE};

/// The state that the queues of one GPU share.
#[derive(Debug, Default)]
pub struct Gpu {}

impl Gpu {
    /// A GPU that has run nothing yet.
    pub fn new() -> Self {
        Self::default()
    }
}

/// Runs the dispatches of one queue.
#[derive(Debug)]
pub struct Interpreter {
    _gpu: Arc<Gpu>,
}

impl Interpreter {
    /// An interpreter for a queue of `gpu`.
    pub fn new(gpu: Arc<Gpu>) -> Self {
        Self { _gpu: gpu }
    }

    /// Runs every workgroup of a dispatch to its end.
    pub fn run(&mut self, _dispatch: &Dispatch, _machine: &dyn Machine) -> Result<(), Fault> {
        Err(Fault {
            kind: FaultKind::Unsupported("running kernels"),
            kernel_object: 0,
            pc: 0,
            instruction: "",
            workgroup: [0; 3],
        })
    }
}
