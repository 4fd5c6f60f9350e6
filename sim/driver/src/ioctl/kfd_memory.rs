//! KFD's requests about memory.

use super::Call;
use super::kfd_abi::*;
use crate::memory::{Attributes, Label, Reach, Storage, flags, host, mmap_offset};
use crate::os::{Errno, PAGE, Result};
use crate::report::report;
use crate::topology::Gpu;

pub(super) fn available(call: Call, arguments: &mut AvailableMemory) -> Result {
    let gpu = call.driver.gpu(arguments.gpu_id)?;
    arguments.bytes = call.driver.memory.vram_available(gpu);
    Ok(())
}

pub(super) fn allocate(call: Call, arguments: &mut AllocMemory) -> Result {
    report!(Trace, "{arguments:x?}");
    let driver = call.driver;
    let gpu = driver.gpu(arguments.gpu_id)?;
    if arguments.size == 0 || !arguments.address.is_multiple_of(PAGE) {
        return Err(Errno::INVALID);
    }
    // For a user pointer, the offset holds the host's address.
    if arguments.flags & flags::USER_POINTER != 0 && arguments.mmap_offset != arguments.address {
        report!(
            Error,
            "host memory cannot be given a second address; leave HSA_USE_SVM unset"
        );
        return Err(Errno::INVALID);
    }
    let bytes = host::pages(0, arguments.size)?.end;
    let label = Label::new(bytes, arguments.gpu_id, arguments.flags);
    arguments.handle = driver
        .memory
        .allocate(gpu, arguments.address, label, &driver.controls)?;
    arguments.mmap_offset = mmap_offset(arguments.handle);
    Ok(())
}

pub(super) fn map(call: Call, arguments: &mut MapMemory) -> Result {
    // SAFETY: the caller named the buffer's addresses for this purpose when it made the buffer.
    for_each_gpu(call, arguments, |handle, gpu| unsafe {
        call.driver.memory.map_to_gpu(handle, gpu)
    })
}

pub(super) fn unmap(call: Call, arguments: &mut MapMemory) -> Result {
    for_each_gpu(call, arguments, |handle, gpu| {
        call.driver.memory.unmap_from_gpu(handle, gpu)
    })
}

fn for_each_gpu(call: Call, arguments: &mut MapMemory, act: impl Fn(u64, Gpu) -> Result) -> Result {
    while arguments.done < arguments.count {
        let id = call.read(arguments.gpu_ids, arguments.done as usize)?;
        act(arguments.handle, call.driver.gpu(id)?)?;
        arguments.done += 1;
    }
    Ok(())
}

pub(super) fn dmabuf_info(call: Call, arguments: &mut DmabufInfo) -> Result {
    let label = Storage::import(arguments.file)?.label()?;
    let metadata = label
        .metadata
        .into_iter()
        .take(label.metadata_bytes as usize);
    let room = std::mem::replace(&mut arguments.metadata_size, metadata.len() as u32);
    arguments.size = label.bytes;
    arguments.gpu_id = label.gpu_id;
    arguments.flags = label.flags & (flags::VRAM | flags::GTT | flags::PUBLIC);
    match arguments.metadata {
        0 => Ok(()),
        _ if room < arguments.metadata_size => Err(Errno::INVALID),
        place => call.write_all(place, metadata),
    }
}

pub(super) fn import_dmabuf(call: Call, arguments: &mut ImportDmabuf) -> Result {
    let storage = Storage::import(arguments.file)?;
    arguments.handle = call.driver.memory.import(storage, arguments.address)?;
    Ok(())
}

pub(super) fn export_dmabuf(call: Call, arguments: &mut ExportDmabuf) -> Result {
    arguments.file = call.driver.memory.storage(arguments.handle)?.export()?;
    Ok(())
}

pub(super) fn import_ipc(call: Call, arguments: &mut IpcImport) -> Result {
    let storage = Storage::redeem(arguments.token)?;
    arguments.handle = call.driver.memory.import(storage, arguments.address)?;
    arguments.mmap_offset = mmap_offset(arguments.handle);
    arguments.flags = arguments.token_flags;
    Ok(())
}

pub(super) fn export_ipc(call: Call, arguments: &mut IpcExport) -> Result {
    arguments.token = call.driver.memory.storage(arguments.handle)?.token();
    arguments.token_flags = arguments.flags;
    Ok(())
}

pub(super) fn svm(call: Call, arguments: Svm) -> Result {
    if arguments.size == 0 || !(arguments.start | arguments.size).is_multiple_of(PAGE) {
        return Err(Errno::INVALID);
    }
    let pages = host::pages(arguments.start, arguments.size)?;
    let array = call.argument + size_of::<Svm>() as u64;
    let list: Vec<SvmAttribute> = call.read_all(array, arguments.count)?;
    report!(Trace, "{arguments:x?} {list:x?}");
    let memory = &call.driver.memory;
    match arguments.operation {
        SVM_SET => {
            let apply = |to: &mut Attributes| list.iter().try_for_each(|one| set(call, to, *one));
            // A trial finds any bad attribute before a page has been changed.
            apply(&mut Attributes::default())?;
            memory.set_attributes(&pages, |attributes| _ = apply(attributes))
        }
        SVM_GET => {
            let attributes = memory.attributes(&pages);
            let answers = list
                .iter()
                .map(|question| get(call, &attributes, *question));
            call.write_all(array, answers.collect::<Result<Vec<_>>>()?)
        }
        _ => Err(Errno::INVALID),
    }
}

fn set(
    call: Call,
    attributes: &mut Attributes,
    SvmAttribute { kind, value }: SvmAttribute,
) -> Result {
    let gpu = || call.driver.gpu(value);
    match kind {
        SVM_PREFERRED_LOCATION => attributes.preferred_location = value,
        SVM_PREFETCH_LOCATION => attributes.prefetch_location = value,
        SVM_ACCESS => attributes.set_reach(gpu()?, Reach::Migrating),
        SVM_ACCESS_IN_PLACE => attributes.set_reach(gpu()?, Reach::InPlace),
        SVM_NO_ACCESS => attributes.set_reach(gpu()?, Reach::None),
        SVM_SET_FLAGS => attributes.flags |= value,
        SVM_CLEAR_FLAGS => attributes.flags &= !value,
        SVM_GRANULARITY => attributes.granularity = value,
        _ => return Err(Errno::INVALID),
    }
    Ok(())
}

fn get(call: Call, attributes: &Attributes, mut answer: SvmAttribute) -> Result<SvmAttribute> {
    match answer.kind {
        SVM_PREFERRED_LOCATION => answer.value = attributes.preferred_location,
        SVM_PREFETCH_LOCATION => answer.value = attributes.prefetch_location,
        SVM_ACCESS | SVM_ACCESS_IN_PLACE | SVM_NO_ACCESS => {
            answer.kind = match attributes.reach[call.driver.gpu(answer.value)?.index()] {
                Reach::Migrating => SVM_ACCESS,
                Reach::InPlace => SVM_ACCESS_IN_PLACE,
                Reach::None => SVM_NO_ACCESS,
            }
        }
        SVM_SET_FLAGS => answer.value = attributes.flags,
        SVM_CLEAR_FLAGS => answer.value = !attributes.flags,
        SVM_GRANULARITY => answer.value = attributes.granularity,
        _ => return Err(Errno::INVALID),
    }
    Ok(answer)
}
