//! Graphs that leave as raw handles or come in as such.

use std::ptr::null_mut;
use std::sync::mpsc::{RecvTimeoutError, TryRecvError, channel};
use std::time::Duration;

use hip::{Error, Graph, NodeKind, sys};

use crate::graph_builder::{after_launch, buffers};
use crate::support::{device, in_own_process, stream};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_raw_graph_keeps_what_it_uses_until_it_is_destroyed() {
    let (stream, (sender, calls)) = (stream(), channel());
    let ([mut output], source) = (buffers(&stream), stream.filled(8, 7).unwrap());
    let mut builder = stream.graph_builder().unwrap();
    builder.copy(&source, &mut output).unwrap();
    builder
        .call_on_host(move || sender.send(()).unwrap())
        .unwrap();
    let raw = builder.build().unwrap().into_raw().unwrap();
    drop(source);
    let _successor = stream.filled(8, 1u32).unwrap();
    assert_eq!(calls.try_recv(), Err(TryRecvError::Empty));

    // SAFETY: the graph is ours, and all work on its buffers is on this stream.
    let graph = unsafe { Graph::from_raw(&stream, raw) }.unwrap();
    assert_eq!(after_launch(&graph, &output), 7);
    assert_eq!(calls.try_recv(), Ok(()));
    drop(graph);
    let end = calls.recv_timeout(Duration::from_secs(60));
    assert_eq!(end, Err(RecvTimeoutError::Disconnected));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_memory_of_allocation_nodes_is_counted_and_trimmed() {
    const BYTES: usize = 4 << 20;
    in_own_process(|| {
        let (device, stream) = (device(), stream());
        let allocate_as_a_library_does = || {
            stream.submit(|op| {
                let mut address = null_mut();
                // SAFETY: the memory is freed on the same stream, and never used.
                let statuses = unsafe {
                    let made = sys::hipMallocAsync(&raw mut address, BYTES, op.raw_stream())?;
                    [made, sys::hipFreeAsync(address, op.raw_stream())?]
                };
                assert_eq!(statuses, [sys::hipError_t::hipSuccess; 2]);
                Ok::<_, Error>(())
            })
        };
        let (graph, ()) = stream.capture(allocate_as_a_library_does).unwrap();
        let allocation = NodeKind::Other(sys::hipGraphNodeType::hipGraphNodeTypeMemAlloc);
        assert_eq!(graph.kind(graph.roots().unwrap()[0]).unwrap(), allocation);
        graph.launch().unwrap();
        drop(graph);
        let used = device.graph_memory_stats().unwrap();
        assert!(
            used.peak_in_use >= BYTES && used.peak_reserved >= BYTES,
            "{used:?}"
        );

        device.trim_graph_memory().unwrap();
        device.reset_graph_memory_peaks().unwrap();
        let left = device.graph_memory_stats().unwrap();
        assert_eq!((left.reserved, left.peak_in_use), (0, 0), "{left:?}");
    });
}
