//! Calls of the real ROCdbgapi, which need no process to debug.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use dbgapi_sys::*;

type Status = amd_dbgapi_status_t;
type Process = amd_dbgapi_client_process_id_t;

unsafe extern "C" {
    fn malloc(bytes: usize) -> *mut c_void;
    fn free(memory: *mut c_void);
}

extern "C" fn refuse_query(
    _: Process,
    _: amd_dbgapi_client_process_info_t,
    _: usize,
    _: *mut c_void,
) -> Status {
    Status::AMD_DBGAPI_STATUS_ERROR
}

extern "C" fn refuse_breakpoint(_: Process, _: u64, _: amd_dbgapi_breakpoint_id_t) -> Status {
    Status::AMD_DBGAPI_STATUS_ERROR
}

extern "C" fn refuse_removal(_: Process, _: amd_dbgapi_breakpoint_id_t) -> Status {
    Status::AMD_DBGAPI_STATUS_ERROR
}

extern "C" fn refuse_transfer(
    _: Process,
    _: u64,
    _: *mut u64,
    _: *mut c_void,
    _: *const c_void,
) -> Status {
    Status::AMD_DBGAPI_STATUS_ERROR
}

extern "C" fn ignore(_: amd_dbgapi_log_level_t, _: *const c_char) {}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_architecture_is_known_by_its_elf_number() -> Result<(), Box<dyn std::error::Error>> {
    const ELF_GFX90A: u32 = 0x3f;
    let mut callbacks = amd_dbgapi_callbacks_t {
        allocate_memory: Some(malloc),
        deallocate_memory: Some(free),
        client_process_get_info: Some(refuse_query),
        insert_breakpoint: Some(refuse_breakpoint),
        remove_breakpoint: Some(refuse_removal),
        xfer_global_memory: Some(refuse_transfer),
        log_message: Some(ignore),
    };
    let (mut architecture, mut name) = (AMD_DBGAPI_ARCHITECTURE_NONE, null_mut::<c_char>());
    let query = amd_dbgapi_architecture_info_t::AMD_DBGAPI_ARCHITECTURE_INFO_NAME;
    // SAFETY: the callbacks outlive the library's use of them, and the answer is one pointer.
    let statuses = unsafe {
        [
            amd_dbgapi_initialize(&mut callbacks)?,
            amd_dbgapi_get_architecture(ELF_GFX90A, &mut architecture)?,
            amd_dbgapi_architecture_get_info(
                architecture,
                query,
                size_of_val(&name),
                (&raw mut name).cast(),
            )?,
            amd_dbgapi_finalize()?,
        ]
    };
    assert_eq!(statuses, [Status::AMD_DBGAPI_STATUS_SUCCESS; 4]);
    // SAFETY: it is a C string from our `malloc`, which we now own.
    assert_eq!(unsafe { CStr::from_ptr(name) }, c"gfx90a");
    Ok(())
}
