//! Listens to the real library.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int};
use std::mem;
use std::sync::{Mutex, PoisonError};

use rocm_loader::Library;
use testing::load_stub;

/// `roctx_api_data_t`. What a call does not use is zero.
#[repr(C)]
struct Arguments {
    message: *const c_char,
    id: u64,
}

type Callback = unsafe extern "C" fn(u32, u32, &Arguments) -> c_int;

static CALLS: Mutex<Vec<String>> = Mutex::new(Vec::new());
static STARTED: Mutex<BTreeMap<u64, String>> = Mutex::new(BTreeMap::new());

unsafe extern "C" fn note(_domain: u32, operation: u32, arguments: &Arguments) -> c_int {
    // SAFETY: it is called only for the operations that have a message.
    let name = || unsafe { CStr::from_ptr(arguments.message) }.to_string_lossy();
    let mut started = STARTED.lock().unwrap();
    CALLS.lock().unwrap().push(match operation {
        0 => format!("mark {}", name()),
        1 => format!("push {}", name()),
        2 => "pop".to_owned(),
        3 => {
            started.insert(arguments.id, name().into_owned());
            format!("start {}", name())
        }
        _ => format!("stop {}", started.remove(&arguments.id).unwrap_or_default()),
    });
    0
}

/// The calls that reach the library during `work`, from any thread.
pub(crate) fn heard(work: impl FnOnce()) -> String {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    if Library::Roctx.loaded().is_none() {
        // As the older tracer does, bring in the file that has the callback.
        let old = Library::Roctx
            .locate()
            .unwrap()
            .with_file_name("libroctx64.so.4");
        load_stub("libtracer.so", "", Some(&old));
    }
    let library = Library::Roctx.load().unwrap();
    let address = library.symbol(c"roctxRegisterTracerCallback").unwrap();
    // SAFETY: this is its signature in AMD's source.
    let register: extern "C" fn(Callback) = unsafe { mem::transmute(address) };
    register(note);
    CALLS.lock().unwrap().clear();
    work();
    CALLS.lock().unwrap().join(", ")
}
