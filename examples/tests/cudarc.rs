//! Compiles the right-hand columns of the tables of names in `docs/guide/cudarc.md`.

use hip::rtc::Program;
use hip::{
    Buffer, CodeObject, Device, Event, Graph, Grid, Kernel, Launch, Limit, ManagedBuffer, Module,
    PinnedBuffer, Priority, Slice, SliceMut, Stream, WaitPolicy,
};
use rccl::{Collectives, Communicator, Config, Reduction, UniqueId};
use rocblas::{Blas, View, ViewMut};
use rocfft::{Complex32, Transform};

type T = f32;

#[test]
fn every_entry_is_among_the_code_that_is_compiled_here() {
    let without_spaces = |text: &str| String::from_iter(text.split_whitespace());
    let code = without_spaces(include_str!("cudarc.rs"));
    let page = include_str!("../../docs/guide/cudarc.md");
    let names = page.split("\n## ").find(|part| part.starts_with("Names"));
    let cells = names.unwrap().lines().flat_map(|row| row.split('|').nth(2));
    let entries = Vec::from_iter(cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)));
    assert!(entries.len() > 100, "{entries:?}");
    for entry in entries {
        assert!(code.contains(&without_spaces(entry)), "{entry}");
    }
}

#[expect(dead_code)]
fn devices(which: hip::sys::hipDeviceAttribute_t, n: usize) -> Result<(), hip::Error> {
    let device: Device = Device::new(0)?;
    Device::count()?;
    let _ = (device.name()?, device.uuid()?, device.ordinal());
    let _ = (device.target()?, device.properties()?);
    let _ = (device.total_memory()?, device.memory_info()?);
    device.attribute(which)?;
    device.set_limit(Limit::Stack, n)?;
    device.set_wait_policy(WaitPolicy::Block)?;
    let work = || device.synchronize();
    device.with_current(work)?;

    let (stream, other) = (device.create_stream()?, device.null_stream()?);
    device.create_stream_with_priority(Priority::High)?;
    other.wait_for(&stream)?;
    stream.wait_for(&other)?;
    stream.synchronize()?;
    let event: Event = stream.record_event()?;
    stream.wait_event(&event)?;
    event.synchronize()?;
    event.is_done()?;
    let (start, end) = (event, stream.record_timed_event()?);
    end.elapsed_since(&start)?;
    let raw = stream.as_raw();
    // SAFETY: this function is never called.
    unsafe { Stream::borrow_raw(raw)? };
    let (graph, ()): (Graph, _) = stream.capture(work)?;
    graph.upload()?;
    graph.launch()
}

#[expect(dead_code)]
fn bounds<'a, T: hip::Pod>(_: impl Into<Slice<'a, T>>, _: impl Into<SliceMut<'a, T>>) {}

#[expect(dead_code)]
fn memory(stream: Stream, mut host: Vec<T>, n: usize) -> anyhow::Result<()> {
    let x: Buffer<T> = stream.alloc::<T>(n)?;
    let mut y = stream.zeros::<T>(n)?;
    stream.fill(&mut y, 0.0)?;
    let _ = (stream.upload(&host)?, stream.download(&x)?);
    stream.duplicate(&x)?;
    stream.copy_from_host(&host, &mut y)?;
    stream.copy_to_host(&x, &mut host)?;
    stream.copy(&x, &mut y)?;
    stream.copy_peer(&x, &mut y)?;
    let _: (Slice<T>, SliceMut<T>) = (x.slice(1..n)?, y.slice_mut(1..n)?);
    y.as_slice_mut().split_at_mut(n)?;
    x.as_slice().cast::<u8>()?;
    stream.submit(|op| op.read(&x).and(op.write(&mut y)))?;
    let address = x.into_raw().map_err(hip::Error::from)?;
    // SAFETY: this function is never called.
    unsafe { Buffer::from_raw(&stream, address, n)? };
    ManagedBuffer::<T>::alloc(n)?;
    let mut pinned = PinnedBuffer::<T>::alloc(n)?;
    pinned.read()?;
    pinned.write()?;
    Ok(())
}

#[expect(dead_code)]
fn kernels(device: Device, stream: Stream, source: &str, x: Buffer<T>) -> hip::Result<()> {
    let code: CodeObject = Program::new(source).cuda().option("-O3").compile(device)?;
    let module: Module = device.load(&code)?;
    module.global::<T>(&stream, "table")?;
    let kernel: Kernel = module.kernel("scale")?;
    let _ = (kernel.attributes(), kernel.fullest_grid(0)?);
    let n = kernel.max_active_blocks(256, 0)?;
    let _ = Grid::new([4, 4], [16, 16]).with_shared_bytes(n);
    let grid = Grid::for_elements(n);
    let mut launch: Launch = kernel.on(&stream);
    launch.arg(&x);
    // SAFETY: this function is never called.
    unsafe {
        CodeObject::from_file("kernels.hsaco")?;
        launch.launch_timed(grid)?;
        launch.launch_cooperative(grid)?;
        launch.launch(grid)
    }
}

#[expect(dead_code)]
fn mathematics(stream: Stream, x: Buffer<T>, sizes: [usize; 6]) -> anyhow::Result<()> {
    let [m, n, k, ld, count, stride] = sizes;
    let (device, blas) = (stream.device(), Blas::new(&stream)?);
    let mut y = stream.zeros::<T>(n)?;
    let (a, b) = (x.column_major(m, k)?, x.strided([m, k], [1, ld])?);
    let _ = (a.t(), a.batched(count, stride)?);
    let c = y.column_major_mut(m, n)?;
    blas.gemm(1.0, a, b, 0.0, c)?;
    blas.gemv(1.0, a, &x, 0.0, &mut y)?;
    blas.asum(&x)?;

    let (mut input, mut output) = (y, stream.zeros::<Complex32>(n)?);
    let _: rocfft::Plan<Complex32, Complex32> = Transform::forward(&[m, n]).plan(device)?;
    let plan: rocfft::Plan<T, _> = Transform::real_forward(&[n]).batch(count).plan(device)?;
    Ok(plan.execute(&stream, &mut input, &mut output)?)
}

#[expect(dead_code)]
fn collectives(config: Config, stream: Stream, x: Buffer<T>, mut y: Buffer<T>) -> rccl::Result<()> {
    let streams = [stream.clone()];
    let comm: Communicator = config.connect_all(&streams)?.remove(0);
    let (id, rank, count) = (UniqueId::new()?, comm.rank(), comm.rank_count());
    config.join(&stream, id, rank, count)?;
    comm.all_reduce(&x, &mut y, Reduction::Sum)?;
    comm.all_gather(&x, &mut y)?;
    comm.send(&x, rank)?;
    comm.receive(&mut y, rank)?;
    let calls = |_: &mut rccl::Group| Ok(());
    rccl::group(calls)
}
