//! Sharing between two real processes. Each test runs again as its own importer.

use std::io::{self, BufRead, BufReader};
use std::os::fd::{AsFd, OwnedFd};
use std::process::Stdio;
use std::sync::{Mutex, mpsc};
use std::{env, thread};

use hip::{ErrorKind, IpcEvent, IpcHandle, MemoryPool, PhysicalMemory, PoolOptions, Result};

use crate::support::{assert_refused, counting, device, hip_is_at_least, in_own_process, stream};

const HANDLES: &str = "HIP_TEST_HANDLES";

/// The handles that this process was started to import, if it was.
fn handles_to_import() -> Option<Vec<IpcHandle>> {
    let text = env::var(HANDLES).ok()?;
    let bytes: Vec<u8> = text
        .split_whitespace()
        .map(|byte| byte.parse().unwrap())
        .collect();
    Some(
        bytes
            .chunks(IpcHandle::BYTES)
            .map(|bytes| IpcHandle::from_bytes(bytes).unwrap())
            .collect(),
    )
}

/// Runs the calling test as an importer, with `descriptor` as its input, and shows `watch` its lines.
fn run_importer(handles: &[IpcHandle], descriptor: Option<OwnedFd>, mut watch: impl FnMut(&str)) {
    let text: String = handles
        .iter()
        .flat_map(IpcHandle::to_bytes)
        .map(|byte| byte.to_string() + " ")
        .collect();
    let mut importer = testing::rerun()
        .env(HANDLES, text)
        .stdin(descriptor.map_or_else(Stdio::null, Stdio::from))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    for line in BufReader::new(importer.stdout.take().unwrap()).lines() {
        watch(&line.unwrap());
    }
    assert!(importer.wait().unwrap().success());
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn rocr_outlasts_hip_once_memory_is_exported() {
    in_own_process(|| {
        let mut buffer = stream().upload(&counting(5)).unwrap();
        let rocr = hip::loader::Library::Hsa.load().unwrap();
        // SAFETY: nobody imports the buffer. Both functions have this signature, and the second
        // gives back what the first takes, which is HIP's share at exit.
        unsafe {
            buffer.export_ipc().unwrap();
            let [shut_down, init] = [c"hsa_shut_down", c"hsa_init"].map(|name| {
                std::mem::transmute_copy::<_, extern "C" fn() -> u32>(&rocr.symbol(name).unwrap())
            });
            assert_eq!((shut_down(), init()), (0, 0));
        }
        assert_eq!(buffer.to_vec().unwrap(), counting(5));
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_buffer_is_shared_and_never_cached_again() {
    in_own_process(|| {
        let stream = stream();
        if let Some(handles) = handles_to_import() {
            let mut overstated = handles[0].to_bytes();
            overstated[11] = 1;
            // SAFETY: the exporter keeps the buffer, and waits for this process.
            unsafe {
                let overstated = IpcHandle::from_bytes(&overstated).unwrap();
                assert_refused(
                    stream.import_ipc::<u8>(&overstated),
                    ErrorKind::InvalidArgument,
                    "claims",
                );
                assert_refused(
                    stream.import_ipc::<u64>(&handles[0]),
                    ErrorKind::InvalidArgument,
                    "whole number",
                );
                assert_refused(
                    device().import_ipc_event(&handles[0]),
                    ErrorKind::InvalidArgument,
                    "not Event",
                );
                assert!(stream.import_ipc::<u32>(&handles[1]).unwrap().is_empty());
                let mut shared = stream.import_ipc::<u32>(&handles[0]).unwrap();
                assert_eq!(shared.to_vec().unwrap(), counting(5));
                return stream.fill(shared.slice_mut(3..).unwrap(), 9).unwrap();
            }
        }
        let (mut buffer, mut empty) = (
            stream.upload(&counting(5)).unwrap(),
            stream.alloc::<u32>(0).unwrap(),
        );
        // SAFETY: this process leaves them alone until the importer has ended.
        let handles = unsafe { [buffer.export_ipc().unwrap(), empty.export_ipc().unwrap()] };
        // SAFETY: as above.
        assert!(unsafe { stream.import_ipc::<u32>(&handles[0]) }.is_err());
        run_importer(&handles, None, |_| ());
        assert_eq!(buffer.to_vec().unwrap(), [0, 1, 2, 9, 9]);
        drop(buffer);
        let stats = device().cache_stats().unwrap();
        assert_eq!((stats.in_use, stats.cached), (0, 0));
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_event_holds_back_the_other_process() {
    in_own_process(|| {
        let stream = stream();
        let record_waits = !hip::runtime_version().unwrap().is_at_least(7, 2);
        if let Some(handles) = handles_to_import() {
            // SAFETY: the exporter keeps both, and the event orders the write before the read.
            let (shared, written) = unsafe {
                (
                    stream.import_ipc::<u32>(&handles[0]).unwrap(),
                    device().import_ipc_event(&handles[1]).unwrap(),
                )
            };
            assert_eq!(written.is_done().unwrap(), record_waits);
            println!("waiting");
            stream.wait_ipc_event(&written).unwrap();
            assert_eq!(shared.to_vec().unwrap(), [7; 64]);
            return assert!(written.is_done().unwrap());
        }
        let mut buffer = stream.zeros::<u32>(64).unwrap();
        // SAFETY: the event is ours.
        let written = unsafe {
            IpcEvent::from_raw(device(), device().create_ipc_event().unwrap().into_raw())
        };
        // SAFETY: the importer reads only after the event.
        let handles = [
            unsafe { buffer.export_ipc() }.unwrap(),
            written.export().unwrap(),
        ];
        assert!(written.is_done().unwrap());

        let (go_on, held) = mpsc::channel();
        let held = Mutex::new(held);
        let hold = move || {
            let _ = held.lock().unwrap().recv();
            // An importer that does not wait has read the zeros by then.
            thread::sleep(std::time::Duration::from_millis(200));
        };
        stream.call_on_host(hold).unwrap();
        stream.fill(&mut buffer, 7).unwrap();
        if record_waits {
            go_on.send(()).unwrap();
        }
        stream.record_ipc_event(&written).unwrap();
        let mut has_waited = false;
        run_importer(&handles, None, |line| {
            has_waited |= line.ends_with("waiting") && (record_waits || go_on.send(()).is_ok())
        });
        assert!(has_waited);
        written.synchronize().unwrap();
        assert!(written.is_done().unwrap());
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_pool_and_its_buffer_are_shared() -> Result<()> {
    let stream = stream();
    if let Some(handles) = handles_to_import() {
        // SAFETY: the input is the exporter's pool, and the exporter waits for this process.
        let pool = unsafe { MemoryPool::import(io::stdin().as_fd())? };
        assert_refused(
            stream.alloc_in::<u8>(&pool, 1),
            ErrorKind::InvalidArgument,
            "imported",
        );
        // SAFETY: as above.
        let mut shared = unsafe { stream.import_pooled::<u32>(&pool, &handles[0])? };
        assert_eq!(shared.to_vec()?, counting(4));
        stream.fill(shared.slice_mut(..2)?, 8)?;
        assert!(shared.into_raw().is_err());
        return stream.synchronize();
    }
    let private = device().create_pool(PoolOptions::new())?;
    assert_eq!(private.export().is_err(), hip_is_at_least(6, 2));
    let pool = device().create_pool(PoolOptions::new().shareable(true))?;
    let mut buffer = stream.alloc_in(&pool, 4)?;
    stream.copy_from_host(&counting(4), &mut buffer)?;
    // SAFETY: this process leaves it alone until the importer has ended.
    let handle = unsafe {
        assert_refused(buffer.export_ipc(), ErrorKind::InvalidArgument, "pooled");
        assert_refused(
            stream.alloc::<u8>(1)?.export_pooled(),
            ErrorKind::InvalidArgument,
            "not from",
        );
        buffer.export_pooled()?
    };
    drop(pool.export()?);
    run_importer(&[handle], Some(pool.export()?), |_| ());
    assert_eq!(buffer.to_vec()?, [8, 8, 2, 3]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU, ROCm 6.3: run `cargo xtask test --quick`"]
fn physical_memory_is_shared_by_descriptor() -> Result<()> {
    let (stream, bytes) = (stream(), device().memory_granularity()?);
    let mut buffer = stream.alloc_growable::<u32>(bytes)?;
    if handles_to_import().is_some() {
        // SAFETY: the input is the exporter's piece, and the exporter waits for this process.
        let import =
            |bytes| unsafe { PhysicalMemory::import(device(), io::stdin().as_fd(), bytes) };
        assert_refused(import(1000 * bytes), ErrorKind::InvalidArgument, "holds");
        assert_refused(import(3), ErrorKind::InvalidArgument, "multiple");
        buffer.push(import(bytes)?)?;
        buffer.resize(2)?;
        let words = buffer.to_vec()?;
        stream.copy_from_host(&[words[1], words[0] + words[1]], &mut buffer)?;
        return stream.synchronize();
    }
    buffer.resize(2)?;
    stream.copy_from_host(&[2, 3], &mut buffer)?;
    // SAFETY: this process leaves the memory alone while an importer runs.
    let (mut pieces, by_address) = unsafe {
        (
            buffer.export()?,
            PhysicalMemory::export_mapped(buffer.as_raw())?,
        )
    };
    assert_eq!(pieces.len(), 1);
    pieces.push(by_address);
    for (descriptor, size) in pieces {
        assert_eq!(size, bytes);
        run_importer(&[], Some(descriptor), |_| ());
    }
    assert_eq!(buffer.to_vec()?, [5, 8]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_wait_for_a_shared_event_ends_if_it_is_new_or_its_record_never_comes() -> hip::Result<()> {
    let stream = crate::support::stream();
    let event = stream.device().create_ipc_event()?;
    stream.wait_ipc_event(&event)?;
    stream.synchronize()?;
    // Before 7.2 a record waits for its stream.
    if hip::runtime_version()?.is_at_least(7, 2) {
        let gate = hip::Semaphore::new(stream.device())?;
        stream.wait_until(&gate, 1)?;
        stream.record_ipc_event(&event)?;
        let late = event.synchronize_timeout(std::time::Duration::from_millis(20));
        gate.set(1)?;
        assert_eq!(late.unwrap_err().kind(), hip::ErrorKind::TimedOut);
    }
    event.synchronize()
}
