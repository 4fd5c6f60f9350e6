//! Device memory that does not come from the cache.

mod direct;
mod growable;
mod pools;

use hip::{Device, SliceMut, sys};

/// Has a kernel of GPU 1 set every word of a range on GPU 0, which faults without access.
fn fill_from_peer(range: SliceMut<'_, u32>, value: u32) {
    let peer = Device::new(1).unwrap().create_stream().unwrap();
    let len = range.len();
    let fill = |op: &mut hip::Op<'_>, to: *mut u32| {
        // SAFETY: the range has `len` words, and the stream is the operation's own.
        unsafe { sys::hipMemsetD32Async(to.cast(), value as i32, len, op.raw_stream()) }
    };
    let status = peer.submit(|op| op.write_peer(range).map(|to| fill(op, to)));
    assert_eq!(status.unwrap().unwrap(), sys::hipError_t::hipSuccess);
    peer.synchronize().unwrap();
}
