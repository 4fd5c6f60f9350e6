use std::sync::Arc;

use rocmrc::hiprtc::{GfxVersion, Hsaco};
use rocmrc::{HipContext, HipFunction, HipSlice, HipStream, LaunchConfig, PushKernelArg};

pub struct Peer {
    stream: Arc<HipStream>,
    kernel: HipFunction,
    x: HipSlice<f32>,
}

impl Peer {
    pub fn new(code: &[u8]) -> Self {
        let context = HipContext::new(0).unwrap();
        // SAFETY: there is one stream. This is the peer at its fastest.
        unsafe { context.disable_event_tracking() };
        let stream = context.new_stream().unwrap();
        // It has no name for gfx90a, and so cannot compile for it. The name here is only a label.
        let code = Hsaco::from_binary(code.to_vec(), GfxVersion::Gfx942);
        Self {
            kernel: context
                .load_module(code)
                .unwrap()
                .load_function("scale")
                .unwrap(),
            x: stream.alloc_zeros(crate::ELEMENTS).unwrap(),
            stream,
        }
    }

    pub fn allocate_launch_free(&self) {
        let grid = LaunchConfig {
            grid_dim: (1, 1, 1),
            block_dim: (64, 1, 1),
            shared_mem_bytes: 0,
        };
        // SAFETY: the kernel writes 64 elements of `y`, and reads as many of `x`.
        unsafe {
            let mut y = self.stream.alloc::<f32>(crate::ELEMENTS).unwrap();
            let mut launch = self.stream.launch_builder(&self.kernel);
            launch.arg(&mut y).arg(&self.x).arg(&2.0f32).arg(&64u32);
            launch.launch(grid).unwrap();
        }
    }

    pub fn settle(&self) {
        self.stream.synchronize().unwrap();
    }
}
