//! What the tests share.

use std::fmt::Debug;

use hip::{Device, ErrorKind, Stream};
pub(crate) use testing::{in_own_process, simulator};

pub(crate) fn device() -> Device {
    Device::new(0).unwrap()
}

pub(crate) fn stream() -> Stream {
    device().create_stream().unwrap()
}

pub(crate) fn counting(len: usize) -> Vec<u32> {
    (0..len as u32).collect()
}

#[track_caller]
pub(crate) fn assert_refused<T: Debug>(result: hip::Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(words),
        "{error:?}"
    );
}
