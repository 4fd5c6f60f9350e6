//! Builds folders of stub libraries, and runs a test's second half among them in a new process.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(windows)]
mod windows;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{any, env, fs};

use rocm_loader::{Error, ErrorKind, Library, Origin};

#[cfg(target_os = "linux")]
pub(crate) use linux::*;
#[cfg(windows)]
pub(crate) use windows::*;

/// A library whose functions, named with spaces between, return their argument plus one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stub {
    pub(crate) soname: &'static str,
    functions: &'static str,
    needs: &'static [Stub],
}

pub(crate) const fn stub(
    soname: &'static str,
    functions: &'static str,
    needs: &'static [Stub],
) -> Stub {
    Stub {
        soname,
        functions,
        needs,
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

    /// Sets a variable to these folders of the world, joined as in `PATH`.
    pub(crate) fn set(&mut self, variable: &str, dirs: &[impl AsRef<Path>]) -> &mut Self {
        let dirs = dirs.iter().map(|dir| self.root.join(dir));
        self.child.env(variable, env::join_paths(dirs).unwrap());
        self
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn variable(&mut self, name: &str, value: &str) -> &mut Self {
        self.child.env(name, value);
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
    let root = cfg_select! {
        windows => dunce::canonicalize(&dir).unwrap(),
        _ => dir.path().canonicalize().unwrap(),
    };
    // Not `current_exe`: that is the dynamic linker when a runner starts the test through it.
    let mut child = Command::new(fs::canonicalize(env::args_os().next().unwrap()).unwrap());
    child.args(["--exact", &path[1..3].join("::")]);
    child.env_clear().env(IS_CHILD, "1").current_dir(&root);
    // Windows, and Wine in its place, need these to start a process.
    let is_needed =
        |name: &str| name.eq_ignore_ascii_case("SystemRoot") || name.starts_with("WINE");
    child.envs(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_needed)));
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
