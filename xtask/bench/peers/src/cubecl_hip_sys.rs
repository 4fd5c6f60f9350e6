//! The crate has no allocator, so this takes HIP's own stream-ordered one, which is its fastest.

use std::ffi::c_void;
use std::ptr::null_mut;

use cubecl_hip_sys::*;

const BYTES: usize = crate::ELEMENTS * size_of::<f32>();

#[derive(Default)]
pub struct Peer {
    stream: hipStream_t,
    kernel: hipFunction_t,
    x: *mut c_void,
}

impl Peer {
    pub fn new(code: &[u8]) -> Self {
        let (mut peer, mut module) = (Self::default(), null_mut());
        // SAFETY: the code is a whole code object, and each call writes one handle.
        unsafe {
            assert_eq!(
                hipStreamCreateWithFlags(&mut peer.stream, hipStreamNonBlocking),
                0
            );
            assert_eq!(hipModuleLoadData(&mut module, code.as_ptr().cast()), 0);
            assert_eq!(
                hipModuleGetFunction(&mut peer.kernel, module, c"scale".as_ptr()),
                0
            );
            assert_eq!(hipMalloc(&mut peer.x, BYTES), 0);
        }
        peer
    }

    pub fn allocate_launch_free(&self) {
        let (mut y, mut x, mut a, mut n) = (null_mut(), self.x, 2.0f32, 64u32);
        // SAFETY: the kernel writes 64 elements of `y`, and reads as many of `x`.
        unsafe {
            assert_eq!(hipMallocAsync(&mut y, BYTES, self.stream), 0);
            let mut arguments: [*mut c_void; 4] = [
                (&raw mut y).cast(),
                (&raw mut x).cast(),
                (&raw mut a).cast(),
                (&raw mut n).cast(),
            ];
            let arguments = arguments.as_mut_ptr();
            assert_eq!(
                hipModuleLaunchKernel(
                    self.kernel,
                    1,
                    1,
                    1,
                    64,
                    1,
                    1,
                    0,
                    self.stream,
                    arguments,
                    null_mut()
                ),
                0
            );
            assert_eq!(hipFreeAsync(y, self.stream), 0);
        }
    }

    pub fn settle(&self) {
        // SAFETY: the stream is live.
        assert_eq!(unsafe { hipStreamSynchronize(self.stream) }, 0);
    }
}
