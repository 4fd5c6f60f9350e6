//! Builds folders of stub libraries, and runs a test's second half among them in a new process.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::{any, env, fs};

use rocm_loader::{Error, ErrorKind, Library, Origin};

/// A library that exports one function, which returns its argument plus one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stub {
    pub(crate) soname: &'static str,
    function: &'static str,
    needs: &'static [Stub],
}

pub(crate) const fn stub(
    soname: &'static str,
    function: &'static str,
    needs: &'static [Stub],
) -> Stub {
    Stub {
        soname,
        function,
        needs,
    }
}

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
        let source = format!(
            "#![no_std]
            #[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! {{ loop {{}} }}
            #[no_mangle] pub extern \"C\" fn {}(x: i32) -> i32 {{ x.wrapping_add(1) }}",
            self.function
        );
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

/// A temporary folder, and the environment of the process that will run in it.
pub(crate) struct World {
    root: PathBuf,
    child: Command,
}

impl World {
    pub(crate) fn file(&mut self, path: impl AsRef<Path>, bytes: &[u8]) -> &mut Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    /// Puts each stub in `dir` under its soname alone.
    pub(crate) fn install(&mut self, dir: impl AsRef<Path>, stubs: &[Stub]) -> &mut Self {
        for stub in stubs {
            self.file(dir.as_ref().join(stub.soname), &stub.bytes());
        }
        self
    }

    pub(crate) fn link(&mut self, path: &str, target: &str) -> &mut Self {
        std::os::unix::fs::symlink(target, self.root.join(path)).unwrap();
        self
    }

    /// Sets a variable to these folders of the world, joined by colons.
    pub(crate) fn set(&mut self, variable: &str, dirs: &[impl AsRef<Path>]) -> &mut Self {
        let dirs = dirs.iter().map(|dir| self.root.join(dir));
        self.child.env(variable, env::join_paths(dirs).unwrap());
        self
    }

    pub(crate) fn rocm_path(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        self.set("ROCM_PATH", &[dir])
    }
}

/// Runs `arrange` here, and `check` in a new process whose current folder is the world's.
pub(crate) fn scenario(arrange: impl Fn(&mut World) -> &mut World, check: impl Fn()) {
    const IS_CHILD: &str = "ROCM_LOADER_TEST_CHILD";
    if env::var_os(IS_CHILD).is_some() {
        return check();
    }
    // The closure's type is named `search::module::test::{{closure}}`.
    let path: Vec<_> = any::type_name_of_val(&check).split("::").collect();
    let dir = tempfile::tempdir().unwrap();
    let root = dir.path().canonicalize().unwrap();
    // Not `current_exe`: that is the dynamic linker when a runner starts the test through it.
    let mut child = Command::new(fs::canonicalize(env::args_os().next().unwrap()).unwrap());
    child.args(["--exact", &path[1..3].join("::")]);
    child.env_clear().env(IS_CHILD, "1").current_dir(&root);
    let mut world = World { root, child };
    let output = arrange(&mut world).child.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && report.contains(" 1 passed"),
        "{report}{output:?}"
    );
}

/// The absolute path of something in the world.
pub(crate) fn here(path: impl AsRef<Path>) -> PathBuf {
    env::current_dir().unwrap().join(path)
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

#[track_caller]
pub(crate) fn assert_loads(library: Library, path: impl AsRef<Path>, origin: Origin) {
    let loaded = library.load().unwrap();
    assert_eq!((loaded.path(), loaded.origin()), (&*here(path), origin));
    assert_eq!(library.locate().unwrap(), loaded.path());
}

#[track_caller]
pub(crate) fn assert_error(error: &Error, kind: ErrorKind, words: &[&str]) {
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "no `{word}` in: {error}");
    }
}

#[track_caller]
pub(crate) fn assert_fails(library: Library, kind: ErrorKind, words: &[&str]) {
    assert_error(&library.load().unwrap_err(), kind, words);
}

pub(crate) fn set_path(dir: &str) -> Result<(), Error> {
    // SAFETY: the folders hold stubs, whose functions the tests call by their true signature.
    unsafe { rocm_loader::set_rocm_path(dir) }
}

pub(crate) const ROCM_PATH: Origin = Origin::Variable("ROCM_PATH");
