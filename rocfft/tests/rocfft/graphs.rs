//! Transforms that a graph replays.

use rocfft::Transform;
use rustfft::FftDirection::Forward;

use crate::support::{assert_close, narrow, random, reference, stream, widen};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_transform_replays_after_its_plan_is_dropped() {
    // A prime length needs a workspace besides the plan's tables.
    for len in [64, 1009] {
        let stream = stream();
        let (mut input, mut output) = (stream.alloc(len).unwrap(), stream.alloc(len).unwrap());
        let plan = Transform::forward(&[len]).plan(stream.device()).unwrap();
        let execute = || plan.execute_preserving(&stream, &input, &mut output);
        let (graph, ()) = stream.capture(execute).unwrap();
        drop(plan);
        for signal in random(2 * len).chunks(len) {
            stream
                .copy_from_host(&narrow::<f32>(signal), &mut input)
                .unwrap();
            graph.launch().unwrap();
            let spectrum = widen(&output.to_vec().unwrap());
            assert_close::<f32>(&spectrum, &reference(signal, &[len], Forward), 1.0);
        }
    }
}
