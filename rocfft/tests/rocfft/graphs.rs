//! Transforms that a graph replays.

use rocfft::{Complex32, ErrorKind, Transform};
use rustfft::FftDirection::Forward;
use testing::{assert_passes, is_rerun, rerun};

use crate::support::{assert_close, narrow, random, real_signal, reals, reference, stream, widen};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_transform_replays_after_its_plan_is_dropped() {
    // Planning on another test's thread would spoil the capture.
    if !is_rerun() {
        assert_passes(&mut rerun());
        return;
    }
    for len in [15, 101] {
        let stream = stream();
        let (mut input, mut output) = (stream.alloc(len).unwrap(), stream.alloc(len).unwrap());
        let transform = Transform::<Complex32, _>::forward(&[len]);
        let plan = transform.plan(stream.device()).unwrap();
        let record = || {
            let refused = transform.plan(stream.device()).unwrap_err();
            assert_eq!(refused.kind(), ErrorKind::InvalidState);
            plan.execute_preserving(&stream, &input, &mut output)
        };
        let (graph, ()) = stream.capture(record).unwrap();
        drop(plan);
        for signal in random(2 * len).chunks(len) {
            (stream.copy_from_host(&narrow::<f32>(signal), &mut input)).unwrap();
            graph.launch().unwrap();
            let spectrum = widen(&output.to_vec().unwrap());
            assert_close::<f32>(&spectrum, &reference(signal, &[len], Forward), 1.0);
        }
    }

    // An odd real length needs a workspace, and here the plan is the cache's.
    let stream = stream();
    let (signal, half) = real_signal(&[15], 1);
    let input = stream.upload(&reals(&signal)).unwrap();
    rocfft::rfft(&input).unwrap();
    let (graph, output) = stream.capture(|| rocfft::rfft(&input)).unwrap();
    rocfft::clear_plan_cache().unwrap();
    graph.launch().unwrap();
    assert_close::<f32>(&widen(&output.to_vec().unwrap()), &half, 1.0);
}
