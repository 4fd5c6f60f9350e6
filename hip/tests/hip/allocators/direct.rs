//! Memory with another coherence, and what HIP knows of an address.

use hip::{Coherence, ErrorKind, ManagedBuffer, MemoryKind, PinnedBuffer, PointerInfo, Result};

use crate::support::{counting, device, stream};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn each_coherence_holds_data_and_is_told_apart() -> Result<()> {
    let stream = stream();
    for coherence in [
        Coherence::CoarseGrained,
        Coherence::FineGrained,
        Coherence::Uncached,
    ] {
        let mut buffer = stream.alloc_direct(100, coherence)?;
        stream.copy_from_host(&counting(100), &mut buffer)?;
        assert_eq!(buffer.to_vec()?, counting(100));

        let (info, start) = (
            buffer.slice(10..)?.pointer_info()?.unwrap(),
            buffer.as_raw().addr(),
        );
        assert_eq!(
            (info.kind, info.device),
            (MemoryKind::Device(coherence), device())
        );
        assert_eq!((info.device_address, info.host_address), (start + 40, None));
        assert_eq!(info.allocation, start..start + 400);
        assert!(stream.alloc_direct::<u8>(0, coherence)?.is_empty());
    }
    let too_much = stream.alloc_direct::<u8>(1 << 50, Coherence::FineGrained);
    assert_eq!(too_much.unwrap_err().kind(), ErrorKind::OutOfMemory);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn host_memory_is_known_only_where_hip_has_it() -> Result<()> {
    let (pinned, managed) = (
        PinnedBuffer::<u8>::alloc(64)?,
        ManagedBuffer::<u8>::alloc(64)?,
    );
    let [of_pinned, of_managed] =
        [pinned.as_slice(), managed.as_slice()].map(|slice| slice.pointer_info().unwrap().unwrap());
    assert_eq!(
        (of_pinned.kind, of_managed.kind),
        (MemoryKind::Pinned, MemoryKind::Managed)
    );
    assert_eq!(of_pinned.host_address, Some(pinned.as_raw().addr()));
    assert_ne!(of_pinned.id, of_managed.id);
    for unknown in [[0u8; 4].as_ptr(), std::ptr::null()] {
        // SAFETY: nothing frees these.
        assert_eq!(unsafe { PointerInfo::of(unknown)? }, None);
    }
    Ok(())
}
