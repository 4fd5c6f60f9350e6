use std::ffi::c_void;

use rocm_rs::hip::{Device, DeviceMemory, Dim3, Function, Module, Stream};

pub struct Peer {
    stream: Stream,
    kernel: Function,
    x: DeviceMemory<f32>,
    _module: Module,
}

impl Peer {
    pub fn new(code: &[u8]) -> Self {
        let module = Module::load_data(code).unwrap();
        Self {
            stream: Device::new(0).unwrap().get_stream().unwrap(),
            kernel: module.get_function("scale").unwrap(),
            x: DeviceMemory::new(crate::ELEMENTS).unwrap(),
            _module: module,
        }
    }

    pub fn allocate_launch_free(&self) {
        let y = DeviceMemory::<f32>::new(crate::ELEMENTS).unwrap();
        let (mut y, mut x, mut a, mut n) = (y.as_ptr(), self.x.as_ptr(), 2.0f32, 64u32);
        let mut arguments: [*mut c_void; 4] = [
            (&raw mut y).cast(),
            (&raw mut x).cast(),
            (&raw mut a).cast(),
            (&raw mut n).cast(),
        ];
        let (blocks, threads) = (Dim3::new_1d(1), Dim3::new_1d(64));
        self.kernel
            .launch(blocks, threads, 0, Some(&self.stream), &mut arguments)
            .unwrap();
    }

    pub fn settle(&self) {
        self.stream.synchronize().unwrap();
    }
}
