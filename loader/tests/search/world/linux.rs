//! Stubs for Linux, built by rustc, and what the kernel says is mapped.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use super::{Stub, World, here, stub};

pub(crate) const HIP_5: Stub = stub("libamdhip64.so.5", "hipRuntimeGetVersion", &[]);
pub(crate) const HIP_6: Stub = stub("libamdhip64.so.6", "hipRuntimeGetVersion", &[]);
pub(crate) const HIP_7: Stub = stub("libamdhip64.so.7", "hipRuntimeGetVersion", &[]);
pub(crate) const HSA: Stub = stub("libhsa-runtime64.so.1", "hsa_init", &[]);
pub(crate) const HIP_WITH_HSA: Stub = stub("libamdhip64.so.7", "hipRuntimeGetVersion", &[HSA]);
pub(crate) const BLAS_FOR_6: Stub = stub("librocblas.so.4", "rocblas_create_handle", &[HIP_6]);
pub(crate) const BLAS_FOR_7: Stub = stub("librocblas.so.5", "rocblas_create_handle", &[HIP_7]);
pub(crate) const SMI: Stub = stub("libamd_smi.so.27", "amdsmi_init", &[]);

impl Stub {
    pub(crate) fn bytes(self) -> Vec<u8> {
        static BUILT: Mutex<BTreeMap<Stub, Vec<u8>>> = Mutex::new(BTreeMap::new());
        let needs: Vec<_> = self
            .needs
            .iter()
            .map(|stub| (stub.soname, stub.bytes()))
            .collect();
        let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
        built
            .entry(self)
            .or_insert_with(|| self.build(&needs))
            .clone()
    }

    fn build(self, needs: &[(&str, Vec<u8>)]) -> Vec<u8> {
        let dir = tempfile::tempdir().unwrap();
        let mut source = String::from(
            "#![no_std] #[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }",
        );
        for name in self.functions.split(' ') {
            source += &format!(
                "#[no_mangle] pub extern \"C\" fn {name}(x: i32) -> i32 {{ x.wrapping_add(1) }}"
            );
        }
        fs::write(dir.path().join("stub.rs"), source).unwrap();
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        rustc.env_remove("LD_PRELOAD").env_remove("LD_AUDIT");
        rustc.args([
            "--crate-type=cdylib",
            "-O",
            "-Cpanic=abort",
            "-Clink-arg=-Wl,--no-as-needed",
        ]);
        rustc.arg(format!("-Clink-arg=-Wl,-soname,{}", self.soname));
        for (name, bytes) in needs {
            fs::write(dir.path().join(name), bytes).unwrap();
            rustc.arg(format!("-Clink-arg=./{name}"));
        }
        let status = rustc.arg("stub.rs").current_dir(&dir).status().unwrap();
        assert!(status.success());
        fs::read(dir.path().join("libstub.so")).unwrap()
    }
}

impl World {
    pub(crate) fn link(&mut self, path: &str, target: &str) -> &mut Self {
        std::os::unix::fs::symlink(target, self.root.join(path)).unwrap();
        self
    }
}

/// Loads a file as other code in the process would.
pub(crate) fn preload(path: &str) {
    let path = CString::new(here(path).as_os_str().as_bytes()).unwrap();
    // SAFETY: a stub has no initialisers.
    assert!(!unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) }.is_null());
}

/// The files of the world that the kernel says are mapped.
pub(crate) fn mapped() -> Vec<String> {
    let maps = fs::read("/proc/self/maps").unwrap();
    let root = here("");
    let mut files: Vec<_> = (maps.split(|byte| *byte == b'\n'))
        .filter_map(|line| Some(&line[line.iter().position(|byte| *byte == b'/')?..]))
        .filter_map(|path| Path::new(OsStr::from_bytes(path)).strip_prefix(&root).ok())
        .map(|path| path.display().to_string())
        .collect();
    files.sort();
    files.dedup();
    files
}
