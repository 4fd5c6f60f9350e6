//! Finding GPUs, and the thread's current one.

use hip::{Device, ErrorKind, Limit, LinkKind, MatrixUnit, WaitPolicy, sys};

use crate::support::{assert_refused, device, in_own_process, stream};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_gpu_past_the_last_is_refused() {
    let count = Device::count().unwrap();
    assert_eq!(Device::all().unwrap()[0], device());
    assert_refused(
        Device::new(count),
        ErrorKind::NoDevice,
        &format!("HIP sees {count}"),
    );
    assert_refused(
        Device::new(usize::MAX),
        ErrorKind::NoDevice,
        "there is no GPU",
    );
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn a_simulated_gpu_says_what_it_is() {
    assert!(device().is_simulated().unwrap());
    let target = device().target().unwrap();
    let features = [target.feature("sramecc"), target.feature("xnack")];
    let is_instinct = device().name().unwrap().contains("Instinct");
    assert_eq!(features, [true, false].map(|it| is_instinct.then_some(it)));
    assert!(hip::is_installed() && hip::runtime_version().unwrap().is_at_least(6, 0));
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn work_goes_to_its_own_simulated_gpu_and_the_current_one_is_kept() {
    let (ours, theirs) = (stream(), Device::new(1).unwrap());
    let scope = theirs.with_current(|| {
        let buffer = ours.upload(&[1u8, 2, 3])?;
        let (mut current, mut attributes) = (0, sys::hipPointerAttribute_t::default());
        // SAFETY: each call gets room for its answer.
        unsafe {
            let _ = sys::hipGetDevice(&raw mut current)?;
            let _ = sys::hipPointerGetAttributes(&raw mut attributes, buffer.as_raw().cast())?;
        }
        Ok::<_, hip::Error>((current, attributes.device, buffer.to_vec()?))
    });
    assert_eq!(scope.unwrap(), (1, 0, vec![1, 2, 3]));
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn a_buffer_of_another_simulated_gpu_is_refused() {
    let other = Device::new(1).unwrap().create_stream().unwrap();
    let mut buffer = stream().zeros::<u8>(4).unwrap();
    let wrong = ErrorKind::InvalidArgument;
    assert_refused(
        other.fill(&mut buffer, 1),
        wrong,
        "on GPU 0 cannot be used by a stream of GPU 1",
    );
    assert_refused(buffer.move_to(&other), wrong, "the stream is on GPU 1");
    assert_eq!(buffer.to_vec().unwrap(), [0; 4]);
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test --quick`"]
fn the_simulated_gpu_has_the_properties_of_its_model() {
    use MatrixUnit::{Mfma, Wmma};
    let (properties, target) = (device().properties().unwrap(), device().target().unwrap());
    // On RDNA, HIP counts each pair of compute units as one.
    let (units, bus_bits, generation, matrix_unit) = match target.architecture() {
        "gfx90a" => (104, 4096, (9, 0), Mfma),
        "gfx942" => (304, 8192, (9, 4), Mfma),
        "gfx950" => (256, 8192, (9, 5), Mfma),
        "gfx1100" => (48, 384, (11, 0), Wmma),
        "gfx1151" => (20, 256, (11, 5), Wmma),
        "gfx1201" => (32, 256, (12, 0), Wmma),
        other => panic!("no figures for {other}"),
    };
    assert_eq!(
        (properties.compute_units, properties.memory_bus_bits),
        (units, bus_bits)
    );
    let shared_kib = if generation == (9, 5) { 160 } else { 64 };
    assert_eq!(
        (properties.max_block_size, properties.shared_bytes_per_block),
        ([1024; 3], shared_kib << 10)
    );
    assert!(generation != (9, 0) || properties.clock_khz == 1_700_000);
    assert!(properties.has_large_bar && properties.has_cooperative_launch);
    assert_eq!(properties.is_integrated, generation == (11, 5));
    assert_eq!(device().compute_capability().unwrap(), generation);
    let capabilities = target.capabilities().unwrap();
    assert_eq!(
        (capabilities.matrix_unit, capabilities.wave_size),
        (Some(matrix_unit), properties.wave_size)
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn attributes_and_versions_agree_with_each_other() {
    let wave_size = device().attribute(sys::hipDeviceAttribute_t::hipDeviceAttributeWarpSize);
    assert_eq!(
        wave_size.unwrap().cast_unsigned(),
        device().properties().unwrap().wave_size
    );
    let unknown = device()
        .attribute(sys::hipDeviceAttribute_t(77_777))
        .unwrap_err();
    assert_eq!(unknown.description(), Some("invalid argument"));
    assert_eq!(
        hip::driver_version().unwrap().major,
        hip::runtime_version().unwrap().major
    );
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn simulated_gpus_are_told_apart_by_address_and_uuid() {
    let [first, second] = [0, 1].map(|ordinal| Device::new(ordinal).unwrap());
    assert_eq!(
        Device::at_pci_address(second.pci_address().unwrap()).unwrap(),
        second
    );
    let nowhere = "0000:01:1f.0".parse().unwrap();
    assert_refused(
        Device::at_pci_address(nowhere),
        ErrorKind::NoDevice,
        "no GPU at 0000:01:1f.0",
    );
    let uuids = [first, second].map(|device| device.uuid().unwrap().to_string());
    if first.properties().unwrap().is_integrated {
        return assert_eq!(uuids[0], "GPU-XX");
    }
    assert!(
        uuids[0] != uuids[1] && uuids[0].len() == "GPU-".len() + 16,
        "{uuids:?}"
    );
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn simulated_peers_are_linked_and_copy_both_ways() {
    let [first, second] = [0, 1].map(|ordinal| Device::new(ordinal).unwrap());
    let link = first.link_to(second).unwrap();
    let names = [first, second].map(|device| device.name().unwrap());
    let expected = match names[0] == names[1] && names[0].contains("Instinct") {
        true => (LinkKind::Xgmi, 1),
        false => (LinkKind::Pcie, 2),
    };
    assert_eq!((link.kind, link.hops), expected);
    assert_refused(
        first.enable_peer_access(first),
        ErrorKind::NotSupported,
        "as a peer",
    );

    let (here, there) = (stream(), second.create_stream().unwrap());
    let source = here.filled(100_000, 3u32).unwrap();
    let (mut far, mut back) = (there.zeros(100_000).unwrap(), here.zeros(100_000).unwrap());
    here.copy_peer(&source, &mut far).unwrap();
    here.copy_peer(&far, &mut back).unwrap();
    there.fill(&mut far, 0).unwrap();
    assert!(back.to_vec().unwrap().iter().all(|&value| value == 3));
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn simulated_peer_access_is_switched_on_and_off() {
    in_own_process(|| {
        let peer = Device::new(1).unwrap();
        let is_on = || {
            // SAFETY: there is no work.
            unsafe { sys::hipDeviceDisablePeerAccess(1) }.unwrap() == sys::hipError_t::hipSuccess
        };
        (0..2).for_each(|_| device().enable_peer_access(peer).unwrap());
        assert!(is_on());
        device().enable_peer_access(peer).unwrap();
        // SAFETY: there is no work.
        (0..2).for_each(|_| unsafe { device().disable_peer_access(peer) }.unwrap());
        assert!(!is_on());
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn settings_and_free_memory_read_back() {
    in_own_process(|| {
        device().set_limit(Limit::Stack, 4096).unwrap();
        assert_eq!(device().limit(Limit::Stack).unwrap(), 4096);
        device().set_wait_policy(WaitPolicy::Block).unwrap();
        assert_eq!(device().wait_policy().unwrap(), WaitPolicy::Block);

        let (stream, before) = (stream(), device().memory_info().unwrap());
        let mut buffer = stream.alloc::<u8>(64 << 20).unwrap();
        stream
            .fill(buffer.slice_mut(..1 << 20).unwrap(), 1)
            .unwrap();
        assert!(device().memory_info().unwrap().free <= before.free - buffer.len());
        assert_eq!(before.total, device().total_memory().unwrap());
        device().synchronize().unwrap();
        assert!(stream.is_idle().unwrap());
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_failure_of_other_code_can_be_seen_and_cleared() {
    device();
    // SAFETY: it takes a number, which HIP checks.
    let _ = unsafe { sys::hipSetDevice(999) };
    assert_eq!(
        hip::peek_last_error().unwrap_err().kind(),
        ErrorKind::NoDevice
    );
    hip::clear_last_error();
    hip::peek_last_error().unwrap();
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_launch_that_a_library_ignores_is_a_failure() {
    device();
    let careless = || {
        let (one, nothing) = (sys::dim3 { x: 1, y: 1, z: 1 }, std::ptr::null_mut());
        // SAFETY: HIP refuses a null kernel before it reads anything else.
        let _ =
            unsafe { sys::hipLaunchKernel(std::ptr::null(), one, one, nothing, 0, nothing.cast()) };
        Ok::<_, hip::Error>(())
    };
    let error = hip::checking_launches(careless).unwrap_err();
    assert!(error.to_string().contains("kernel launch"), "{error}");
    hip::peek_last_error().unwrap();

    careless().unwrap();
    assert_eq!(
        hip::checking_launches(|| Ok::<_, hip::Error>(7)).unwrap(),
        7
    );
}
