//! Finding GPUs, and the thread's current one.

use hip::{Device, ErrorKind, sys};

use crate::support::{assert_refused, device, stream};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_gpu_past_the_last_is_refused() {
    let count = Device::count().unwrap();
    assert_eq!(Device::all().unwrap()[0], device());
    assert_refused(
        Device::new(count),
        ErrorKind::NoDevice,
        &format!("HIP sees {count}"),
    );
    assert_refused(
        Device::new(usize::MAX),
        ErrorKind::NoDevice,
        "there is no GPU",
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_simulated_gpu_says_what_it_is() {
    assert!(device().is_simulated().unwrap());
    assert_eq!(device().target().unwrap(), "gfx90a:sramecc+:xnack-");
    assert!(hip::is_installed() && hip::runtime_version().unwrap().is_at_least(6, 0));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn work_goes_to_its_own_simulated_gpu_and_the_current_one_is_kept() {
    let (ours, theirs) = (stream(), Device::new(1).unwrap());
    let scope = theirs.with_current(|| {
        let buffer = ours.upload(&[1u8, 2, 3])?;
        let (mut current, mut attributes) = (0, sys::hipPointerAttribute_t::default());
        // SAFETY: each call gets room for its answer.
        unsafe {
            let _ = sys::hipGetDevice(&raw mut current)?;
            let _ = sys::hipPointerGetAttributes(&raw mut attributes, buffer.as_raw().cast())?;
        }
        Ok::<_, hip::Error>((current, attributes.device, buffer.to_vec()?))
    });
    assert_eq!(scope.unwrap(), (1, 0, vec![1, 2, 3]));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_buffer_of_another_simulated_gpu_is_refused() {
    let other = Device::new(1).unwrap().create_stream().unwrap();
    let mut buffer = stream().zeros::<u8>(4).unwrap();
    let wrong = ErrorKind::InvalidArgument;
    assert_refused(
        other.fill(&mut buffer, 1),
        wrong,
        "on GPU 0 cannot be used by a stream of GPU 1",
    );
    assert_refused(buffer.move_to(&other), wrong, "the stream is on GPU 1");
    assert_eq!(buffer.to_vec().unwrap(), [0; 4]);
}
