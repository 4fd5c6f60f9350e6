//! Launches whose blocks wait for each other.

use std::sync::{Barrier, LazyLock};
use std::thread;

use hip::ErrorKind::InvalidArgument;
use hip::rtc::Program;
use hip::{CodeObject, Device, Grid, Launch, Library, PinnedBuffer, Result};

use crate::support::{assert_refused, device, in_own_process, stream};

/// Each block numbers its own element, waits for all the others, and adds up the elements.
const SOURCE: &str = r#"
#include <hip/hip_cooperative_groups.h>

template <class Group> __device__ void meet(Group all, volatile unsigned* numbers, unsigned* sums) {
    unsigned block = all.thread_rank() / blockDim.x, sum = 0;
    numbers[block] = block + 1;
    __threadfence_system();
    all.sync();
    for (unsigned i = 0; i < all.size() / blockDim.x; i++) sum += numbers[i];
    sums[blockIdx.x] = sum;
}

extern "C" __global__ void on_one(unsigned* numbers, unsigned* sums) {
    meet(cooperative_groups::this_grid(), numbers, sums);
}

extern "C" __global__ void on_all(unsigned* numbers, unsigned* sums) {
    meet(cooperative_groups::this_multi_grid(), numbers, sums);
}"#;

static CODE: LazyLock<CodeObject> =
    LazyLock::new(|| Program::new(SOURCE).compile(device()).unwrap());

#[test]
#[ignore = "needs a GPU, HIP's headers: run `cargo xtask test`"]
fn the_blocks_of_a_cooperative_launch_meet() -> Result<()> {
    let (stream, kernel) = (stream(), device().load(&CODE)?.kernel("on_one")?);
    let (mut numbers, mut sums) = (stream.zeros::<u32>(4)?, stream.zeros::<u32>(4)?);
    let mut launch = kernel.on(&stream);
    launch.arg(&mut numbers).arg(&mut sums);
    // SAFETY: there is an element for each block of the launch that is not refused.
    unsafe {
        let too_many = launch.launch_cooperative(Grid::new([1 << 13, 1 << 13], 64));
        assert_refused(too_many, InvalidArgument, "at once, not 8192x8192");
        launch.launch_cooperative(Grid::new(4, 64))?;
    }
    assert_eq!(sums.to_vec()?, [10; 4]);
    Ok(())
}

#[test]
#[ignore = "needs the simulator, HIP's headers: run `cargo xtask test`"]
fn simulated_gpus_meet_in_one_launch() -> Result<()> {
    let numbers = PinnedBuffer::from_slice(&[0u32; 4])?;
    let mut parts = Vec::new();
    for device in [device(), Device::new(1)?] {
        let stream = device.create_stream()?;
        // The two may be of different kinds.
        let library = Library::new(&Program::new(SOURCE).compile(device)?)?;
        parts.push((
            library.kernel(device, "on_all")?,
            stream.zeros::<u32>(2)?,
            stream,
        ));
    }
    let mut launches = Vec::new();
    for (kernel, sums, stream) in &mut parts {
        let mut launch = kernel.on(stream);
        launch.shared_mut_arg(&numbers).arg(sums);
        launches.push(launch);
    }
    // SAFETY: `numbers` has an element for each block of both GPUs, and `sums` for each of one.
    unsafe { Launch::launch_multi_device(&launches, Grid::new(2, 64))? };
    assert_eq!(*numbers.read()?, [1, 2, 3, 4]);
    for (_, sums, _) in &parts {
        assert_eq!(sums.to_vec()?, [10; 2]);
    }
    let twice = [0, 0].map(|part| parts[part].0.on(&parts[part].2));
    // SAFETY: nothing is launched.
    let refused = unsafe { Launch::launch_multi_device(&twice, Grid::new(2, 64)) };
    assert_refused(refused, InvalidArgument, "two launches are on GPU 0");
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_process_exits_cleanly_after_threads_race_to_the_first_cooperative_launch() {
    in_own_process(|| {
        let code = Program::new(r#"extern "C" __global__ void mark(int* x) { *x = 1; }"#);
        let module = device().load(&code.compile(device()).unwrap()).unwrap();
        let (kernel, start) = (module.kernel("mark").unwrap(), Barrier::new(4));
        let race = || {
            let stream = stream();
            let mut marked = stream.upload(&[0]).unwrap();
            stream.synchronize().unwrap();
            let mut launch = kernel.on(&stream);
            launch.arg(&mut marked);
            start.wait();
            // SAFETY: the kernel writes one integer.
            unsafe { launch.launch_cooperative(Grid::new(1, 1)) }.unwrap();
            assert_eq!(marked.to_vec().unwrap(), [1]);
        };
        thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(race))));
    });
}
