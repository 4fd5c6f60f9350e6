//! Graphs that wait for a semaphore, and signal one.

use std::time::Duration;

use hip::{ErrorKind, Graph, Semaphore};

use crate::support::{assert_refused, device, hip_is_at_least, in_own_process, stream};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn each_launch_waits_for_a_semaphore_and_signals_another() {
    in_own_process(|| {
        let stream = stream();
        let [gate, done] = [(); 2].map(|()| Semaphore::new(device()).unwrap());
        let (mut first, mut second) = (stream.zeros::<u32>(3).unwrap(), stream.zeros(3).unwrap());
        let mut record = |value: u32| {
            stream.fill(&mut first, value)?;
            stream.wait_until(&gate, 1 << 40)?;
            stream.signal(&gate, 0)?;
            stream.copy(&first, &mut second)?;
            stream.signal(&done, u64::from(value) << 32)
        };
        if !hip_is_at_least(6, 4) {
            return assert_refused(
                stream.capture(|| record(1)),
                ErrorKind::InvalidState,
                "ROCm 6.4",
            );
        }
        let run = |graph: &Graph, value: u64| {
            done.set(0).unwrap();
            graph.launch().unwrap();
            gate.set((1 << 40) - 1).unwrap();
            let early = stream.synchronize_timeout(Duration::from_millis(30));
            assert_eq!(early.unwrap_err().kind(), ErrorKind::TimedOut);
            assert_eq!(done.value().unwrap(), 0);
            gate.set((1 << 40) + value % 2).unwrap();
            stream.synchronize().unwrap();
            assert_eq!(
                [&gate, &done].map(|it| it.value().unwrap()),
                [0, value << 32]
            );
        };
        let (mut graph, ()) = stream.capture(|| record(1)).unwrap();
        assert_eq!(done.value().unwrap(), 0);
        (0..2).for_each(|_| run(&graph, 1));
        graph.update(|| record(2)).unwrap();
        run(&graph, 2);
        let copy = graph.try_clone().unwrap();
        drop(graph);
        run(&copy, 2);

        let mut builder = stream.graph_builder().unwrap();
        builder.capture(|| record(3)).unwrap();
        let built = builder.build().unwrap();
        built.to_dot().unwrap();
        run(&built, 3);
        assert_eq!(second.to_vec().unwrap(), [3; 3]);

        // The graph keeps the counter.
        let (graph, ()) = stream
            .capture(|| stream.signal(&Semaphore::new(device())?, 1))
            .unwrap();
        graph.launch().and_then(|()| stream.synchronize()).unwrap();
    });
}
