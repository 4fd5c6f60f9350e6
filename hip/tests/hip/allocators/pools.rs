//! The driver's pools. Each test has its own process, since captures elsewhere put off releases.

use hip::{Device, ErrorKind, MemoryPool, PoolOptions, PoolReuse};

use crate::support::{assert_refused, counting, device, in_own_process, stream};

const MIB: usize = 1 << 20;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_pool_counts_keeps_and_trims_its_memory() {
    in_own_process(|| {
        let (stream, pool) = (stream(), device().create_pool(PoolOptions::new()).unwrap());
        pool.set_release_threshold(256 * MIB).unwrap();
        assert_eq!(pool.release_threshold().unwrap(), 256 * MIB);
        let mut buffer = stream.alloc_in::<u32>(&pool, MIB / 4).unwrap();
        stream.fill(&mut buffer, 3).unwrap();
        assert_eq!(buffer.to_vec().unwrap(), vec![3; MIB / 4]);
        assert_eq!(pool.stats().unwrap().in_use, MIB);
        assert_eq!(device().cache_stats().unwrap().in_use, 0);

        drop(buffer);
        stream.synchronize().unwrap();
        let stats = pool.stats().unwrap();
        assert!(
            stats.in_use == 0 && stats.peak_in_use == MIB && stats.reserved >= MIB,
            "{stats:?}"
        );
        pool.trim_to(0).unwrap();
        pool.reset_peaks().unwrap();
        assert_eq!(pool.stats().unwrap(), Default::default());
    });
}

#[test]
#[ignore = "needs a GPU, ROCm 6.2: run `cargo xtask test`"]
fn a_pool_keeps_its_settings_and_its_limit() -> hip::Result<()> {
    let (stream, pool) = (
        stream(),
        device().create_pool(PoolOptions::new().max_bytes(4 * MIB))?,
    );
    for reuse in [
        PoolReuse::AfterEvents,
        PoolReuse::Opportunistic,
        PoolReuse::InternalDependencies,
    ] {
        assert!(pool.allows_reuse(reuse)?);
        pool.set_reuse(reuse, false)?;
        assert!(!pool.allows_reuse(reuse)?);
    }
    let too_much = stream.alloc_in::<u8>(&pool, 64 * MIB);
    assert_eq!(too_much.unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert!(stream.alloc_in::<u8>(&pool, 0)?.is_empty());

    let mut survivor = stream.alloc_in(&pool, 9)?;
    let pool = pool.into_raw().unwrap_err().value;
    drop(pool);
    stream.copy_from_host(&counting(9), &mut survivor)?;
    assert_eq!(survivor.to_vec()?, counting(9));
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_pool_can_go_while_another_thread_waits_for_a_stream() {
    in_own_process(|| {
        let (stream, other) = (stream(), stream());
        std::thread::scope(|scope| {
            let worker = scope.spawn(|| {
                for round in 0..100 {
                    let pool = device().create_pool(PoolOptions::new()).unwrap();
                    let mut buffer = stream.alloc_in::<u32>(&pool, 16).unwrap();
                    stream.fill(&mut buffer, round).unwrap();
                    assert!(pool.stats().unwrap().in_use >= 64);
                }
            });
            while !worker.is_finished() {
                other.synchronize().unwrap();
            }
        });
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_current_pool_serves_pooled_buffers() {
    in_own_process(|| {
        let (device, stream) = (device(), stream());
        let default = device.default_pool().unwrap();
        assert_eq!(device.current_pool().unwrap(), default);
        let raw = device
            .create_pool(PoolOptions::new())
            .unwrap()
            .into_raw()
            .unwrap();
        // SAFETY: it is a live pool, and ours.
        device
            .set_current_pool(&unsafe { MemoryPool::from_raw(device, raw) })
            .unwrap();

        let _buffer = stream.alloc_pooled::<u8>(MIB).unwrap();
        let current = device.current_pool().unwrap();
        assert_eq!(
            (current.as_raw(), current.stats().unwrap().in_use),
            (raw, MIB)
        );
        assert_eq!(default.stats().unwrap().in_use, 0);
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_graph_keeps_what_its_capture_took_from_a_pool() {
    in_own_process(|| {
        let (stream, pool) = (stream(), device().create_pool(PoolOptions::new()).unwrap());
        let mut input = stream.zeros::<u32>(MIB / 4).unwrap();
        let record = || {
            let mut temporary = stream.alloc_in(&pool, input.len())?;
            drop(stream.alloc_in::<u8>(&pool, MIB)?);
            stream.copy(&input, &mut temporary)?;
            stream.duplicate(&temporary)
        };
        let (graph, output) = stream.capture(record).unwrap();
        for value in [5, 6] {
            stream.fill(&mut input, value).unwrap();
            graph.launch().unwrap();
            assert_eq!(output.to_vec().unwrap(), vec![value; MIB / 4]);
        }
        assert_eq!(pool.stats().unwrap().in_use, MIB);
        drop(graph);
        assert_eq!(pool.stats().unwrap().in_use, 0);
    });
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn simulated_peers_reach_a_pool_once_allowed() -> hip::Result<()> {
    let (peer, pool) = (Device::new(1)?, device().create_pool(PoolOptions::new())?);
    let elsewhere = peer.create_stream()?.alloc_in::<u8>(&pool, 1);
    assert_refused(
        elsewhere,
        ErrorKind::InvalidArgument,
        "a pool of GPU 0 cannot serve GPU 1",
    );
    assert!(!pool.is_accessible_from(peer)?);
    pool.allow_access(peer)?;
    assert!(pool.is_accessible_from(peer)?);
    let mut buffer = stream().alloc_in(&pool, 50)?;
    super::fill_from_peer(buffer.as_slice_mut(), 8);
    assert_eq!(buffer.to_vec()?, [8; 50]);
    Ok(())
}
