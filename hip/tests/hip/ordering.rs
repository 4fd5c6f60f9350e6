//! The home-stream rule, and events.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use hip::{Buffer, ErrorKind, Stream};

use crate::support::{assert_refused, stream};

/// Long enough to fill that a stream which does not wait gets ahead of it.
const LEN: usize = 1 << 20;

fn last_of(stream: &Stream, buffer: &Buffer<u32>) -> u32 {
    stream.download(buffer.slice(LEN - 1..).unwrap()).unwrap()[0]
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn another_stream_is_fenced_on_both_sides() {
    let (home, other) = (stream(), stream());
    let mut buffer = home.filled(LEN, 1u32).unwrap();
    assert_eq!(last_of(&other, &buffer), 1);
    other.fill(&mut buffer, 2).unwrap();
    assert_eq!(last_of(&home, &buffer), 2);
    assert_eq!((home.fence_count(), other.fence_count()), (0, 2));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_fence_is_closed_when_the_operation_panics() {
    let (home, other) = (stream(), stream());
    let mut buffer = home.zeros::<u32>(LEN).unwrap();
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        other.submit(|op| -> hip::Result<()> {
            let address = op.write(&mut buffer)?.cast();
            // SAFETY: the buffer has `LEN` words.
            let _ = unsafe { hip::sys::hipMemsetD32Async(address, 9, LEN, op.raw_stream()) };
            panic!("after the work was queued");
        })
    }));
    assert!(outcome.is_err());
    assert_eq!(last_of(&home, &buffer), 9);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_moved_buffer_needs_no_fence() {
    let (home, other) = (stream(), stream());
    other.set_strict(true);
    let mut buffer = home.filled(LEN, 3u32).unwrap();
    assert_refused(
        other.fill(&mut buffer, 4),
        ErrorKind::InvalidState,
        "would need a fence",
    );
    buffer.move_to(&other).unwrap();
    assert_eq!((last_of(&other, &buffer), buffer.stream()), (3, &other));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn memory_that_another_stream_still_reads_is_not_overwritten_by_its_next_owner() {
    let (home, other) = (stream(), stream());
    let first = home.filled(LEN, 5u32).unwrap();
    let _busy = other.filled(4 * LEN, 0u32).unwrap();
    let copy = other.duplicate(&first).unwrap();
    drop(first);
    let second = home.filled(LEN, 6u32).unwrap();
    assert!(copy.to_vec().unwrap().iter().all(|&value| value == 5));
    assert_eq!(last_of(&home, &second), 6);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_buffer_outlives_its_stream_and_its_thread() {
    let buffer = std::thread::spawn(|| stream().filled(LEN, 7u32).unwrap())
        .join()
        .unwrap();
    assert_eq!(last_of(buffer.stream(), &buffer), 7);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn events_order_and_time_work() {
    let (first, second) = (stream(), stream());
    let start = first.record_timed_event().unwrap();
    let _busy = first.filled(LEN, 1u32).unwrap();
    let end = first.record_timed_event().unwrap();
    second.wait_event(&end).unwrap();
    let untimed = second.record_event().unwrap();
    untimed.synchronize().unwrap();
    assert!(end.is_done().unwrap());
    assert!(end.elapsed_since(&start).unwrap() > Duration::ZERO);
    assert_refused(
        untimed.elapsed_since(&start),
        ErrorKind::InvalidArgument,
        "record_timed_event",
    );
}
