//! What C++ launchers call in place of CUDA's runtime. The stand-in for cudaforge declares these in
//! `host/cuda_runtime.h`.
//!
//! # Safety
//!
//! Each asks what the CUDA function that it serves does. Texts are C strings that live for ever.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::{Arc, Mutex, Weak};

use hip::{Device, Grid};

use super::{Code, Function, Queue, kernel_name};
use crate::driver::result::{self, DriverError};
use crate::driver::sys::{CUdevice_attribute, CUresult, CUstream};
use crate::status::{Told, lock};

/// Each is found by the address of its text and the number of its GPU.
type Loaded<T> = Mutex<BTreeMap<(usize, usize), Arc<T>>>;

static FILES: Loaded<Code> = Mutex::new(BTreeMap::new());
static KERNELS: Loaded<Function> = Mutex::new(BTreeMap::new());

thread_local! {
    /// For `cudaGetLastError`, with the stream that was told too.
    static LAST_ERROR: Cell<Option<(DriverError, Weak<Queue>)>> = const { Cell::new(None) };
}

#[repr(C)]
struct Launch {
    source: *const c_char,
    site: *const c_char,
    blocks: [c_uint; 3],
    threads: [c_uint; 3],
    shared_bytes: usize,
    stream: CUstream,
    count: usize,
    arguments: *const *const u8,
    sizes: *const usize,
}

/// Launchers seldom look at a status, so a failure is also kept for the stream's next call from Rust.
unsafe fn on(stream: CUstream, work: impl FnOnce(&Queue) -> Result<(), DriverError>) -> CUresult {
    // SAFETY: the caller's promise.
    let (error, queue) = match unsafe { Queue::of(stream) }.map(|queue| (work(&queue), queue)) {
        Ok((Ok(()), _)) => return CUresult::CUDA_SUCCESS,
        Ok((Err(error), queue)) => {
            queue.failure.set(error);
            (error, Arc::downgrade(&queue))
        }
        Err(error) => (tell_every_stream(error), Weak::new()),
    };
    let _ = LAST_ERROR.try_with(|last| last.set(Some((error, queue))));
    error.0
}

fn tell_every_stream(error: DriverError) -> DriverError {
    Queue::all()
        .iter()
        .for_each(|queue| queue.failure.set(error));
    error
}

fn remembered<T>(
    loaded: &Loaded<T>,
    text: *const c_char,
    device: Device,
    load: impl FnOnce() -> Result<Arc<T>, DriverError>,
) -> Result<Arc<T>, DriverError> {
    let key = (text.addr(), device.ordinal());
    if let Some(found) = lock(loaded).get(&key) {
        return Ok(found.clone());
    }
    let new = load()?;
    Ok(lock(loaded).entry(key).or_insert(new).clone())
}

impl Launch {
    unsafe fn function(&self, device: Device) -> Result<Arc<Function>, DriverError> {
        // SAFETY: the caller's promise.
        let text = |start| unsafe { CStr::from_ptr(start) }.to_string_lossy();
        remembered(&KERNELS, self.site, device, || {
            let load = || Code::from_text(device, &text(self.source)).map(Arc::new);
            let code = remembered(&FILES, self.source, device, load)?;
            code.instance(&kernel_name::expression(&text(self.site)))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocm_cuda_launch(launch: &Launch) -> CUresult {
    let widen = |sizes: [c_uint; 3]| sizes.map(|size| size as usize);
    let grid = Grid::new(widen(launch.blocks), widen(launch.threads));
    // SAFETY: the caller's promise. The two lists have `count` entries.
    unsafe {
        on(launch.stream, |queue| {
            let function = launch.function(queue.stream.device())?;
            let mut arguments = function.on(queue);
            for index in 0..launch.count {
                arguments.push(*launch.arguments.add(index), *launch.sizes.add(index));
            }
            arguments.launch(grid.with_shared_bytes(launch.shared_bytes), false)
        })
    }
}

/// The body of a launcher whose file could not be translated.
#[unsafe(no_mangle)]
unsafe extern "C" fn rocm_cuda_refuse(cause: *const c_char) -> CUresult {
    // SAFETY: the caller's promise.
    let cause = unsafe { CStr::from_ptr(cause) }.to_string_lossy();
    tell_every_stream(DriverError::because(
        CUresult::CUDA_ERROR_NOT_SUPPORTED,
        cause,
    ))
    .0
}

#[unsafe(no_mangle)]
extern "C" fn rocm_cuda_last_error(is_taken: bool) -> CUresult {
    let last = LAST_ERROR.try_with(|last| {
        let (error, queue) = last.take()?;
        match is_taken {
            true => _ = queue.upgrade().map(|queue| queue.failure.take()),
            false => last.set(Some((error, queue))),
        }
        Some(error.0)
    });
    last.ok().flatten().unwrap_or(CUresult::CUDA_SUCCESS)
}

#[unsafe(no_mangle)]
extern "C" fn rocm_cuda_error_text(status: c_int, text: &mut [u8; 1024]) {
    let cause = crate::status::cause(result::ERRORS, status.cast_unsigned());
    let cause = cause.unwrap_or_else(|| format!("CUDA status {status}"));
    let len = cause.floor_char_boundary(text.len() - 1);
    text[..len].copy_from_slice(&cause.as_bytes()[..len]);
    text[len] = 0;
}

#[unsafe(no_mangle)]
extern "C" fn rocm_cuda_device(ordinal: &mut c_int) -> CUresult {
    CUresult::of(Queue::current_device().map(|device| *ordinal = device.as_raw()))
}

#[unsafe(no_mangle)]
extern "C" fn rocm_cuda_attribute(value: &mut c_int, number: c_int, device: c_int) -> CUresult {
    let known = CUdevice_attribute::ALL
        .iter()
        .find(|it| **it as c_int == number);
    let known = known.ok_or_else(|| DriverError::unsupported(format_args!("attribute {number}")));
    // SAFETY: any number is checked.
    let found = known.and_then(|which| unsafe { result::device::get_attribute(device, *which) });
    CUresult::of(found.map(|found| *value = found))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocm_cuda_allocate(
    address: &mut u64,
    len: usize,
    stream: CUstream,
) -> CUresult {
    // SAFETY: the caller's promise.
    unsafe {
        on(stream, |_| {
            result::malloc_async(stream, len).map(|new| *address = new)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocm_cuda_free(address: u64, stream: CUstream) -> CUresult {
    // SAFETY: the caller's promise.
    unsafe { on(stream, |_| result::free_async(address, stream)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocm_cuda_fill(to: u64, value: u8, len: usize, stream: CUstream) -> CUresult {
    // SAFETY: the caller's promise.
    unsafe { on(stream, |_| result::memset_d8_async(to, value, len, stream)) }
}

/// Either side may be the host's.
#[unsafe(no_mangle)]
unsafe extern "C" fn rocm_cuda_copy(
    to: *mut c_void,
    from: *const c_void,
    len: usize,
    stream: CUstream,
) -> CUresult {
    let (to_address, from_address) = (
        to.expose_provenance() as u64,
        from.expose_provenance() as u64,
    );
    // SAFETY: the caller's promise.
    unsafe {
        on(stream, |queue| {
            match (result::is_known(to), result::is_known(from)) {
                _ if len == 0 => Ok(()),
                (true, false) => {
                    let from = std::slice::from_raw_parts(from.cast::<u8>(), len);
                    result::memcpy_htod_async(to_address, from, stream)
                }
                (false, true) => {
                    let to = std::slice::from_raw_parts_mut(to.cast::<u8>(), len);
                    result::memcpy_dtoh_async(to, from_address, stream)
                }
                _ => result::copy(queue, to_address, from_address, len),
            }
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocm_cuda_synchronize(stream: CUstream, is_whole_device: bool) -> CUresult {
    // SAFETY: the caller's promise.
    unsafe {
        on(stream, |queue| match is_whole_device {
            true => Ok(queue.stream.device().synchronize().told()?),
            false => queue.synchronize(),
        })
    }
}
