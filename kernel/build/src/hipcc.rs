//! What hipRTC cannot compile: host code, and SPIR-V.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use hip::ahead::{SPIRV, pack};

use crate::error::{Error, Result};
use crate::store::{self, Made, Store};
use crate::worker::Compiler;
use crate::{Program, cargo};

/// The machine's `hipcc`. A [`Build`](crate::Build) uses it by itself; this is for linking host code
/// in some other way.
#[derive(Clone, Debug)]
pub struct Hipcc(PathBuf);

impl Hipcc {
    /// The one that the variable `HIPCC` names, or else ROCm's, or else the one on the `PATH`.
    pub fn find() -> Option<Self> {
        let named = cargo::variable("HIPCC");
        let name = named
            .clone()
            .unwrap_or(format!("hipcc{}", env::consts::EXE_SUFFIX));
        let rocm = hip::loader::Library::Hiprtc
            .load()
            .ok()
            .filter(|_| named.is_none());
        let mut folders = Vec::from_iter(rocm.map(|library| library.install().root().join("bin")));
        folders.extend(env::var_os("PATH").iter().flat_map(env::split_paths));
        let mut paths = folders.iter().map(|folder| folder.join(&name));
        std::path::absolute(paths.find(|path| path.is_file())?)
            .ok()
            .map(Self)
    }

    /// A command that compiles `program` for `targets`, in `folder`, where its files are written.
    /// Add what is to be made, such as `-c -fPIC -o launchers.o`.
    pub fn command(
        &self,
        program: &Program,
        targets: &[impl AsRef<str>],
        folder: &Path,
    ) -> Result<Command> {
        let targets = targets.iter().map(AsRef::as_ref);
        let mut command = Command::new(&self.0);
        // Given no platform, it takes NVIDIA's where it finds CUDA's toolkit.
        command.current_dir(folder).env("HIP_PLATFORM", "amd");
        command.args(
            targets
                .clone()
                .map(|target| format!("--offload-arch={target}")),
        );
        command.args(
            targets
                .clone()
                .any(|it| it.contains("-generic"))
                .then_some("-mcode-object-version=6"),
        );
        command.args(program.write_for_hipcc(folder).map_err(Error::at(folder))?);
        Ok(command)
    }

    /// The file that it makes with `options`, or else its messages.
    fn run(
        &self,
        store: &Store,
        program: &Program,
        targets: &[&str],
        options: &[&str],
    ) -> Result<Result<PathBuf, String>> {
        let folder = store.scratch()?;
        let mut command = self.command(program, targets, &folder)?;
        let ended = command.args(options).args(["-o", "output"]).output();
        let ended = ended.map_err(Error::at(&self.0))?;
        let log = String::from_utf8_lossy(&ended.stderr);
        if !ended.status.success() {
            return Ok(Err(format!("{}\n{log}", ended.status)));
        }
        cargo::warn(&log);
        Ok(Ok(folder.join("output")))
    }

    /// A shared library of the program's host code and kernels.
    pub(crate) fn launchers(
        &self,
        store: &Store,
        name: &str,
        program: &Program,
        targets: &[&str],
    ) -> Result<Made> {
        let (identity, listed) = (store::identity(&self.0), targets.join(" "));
        store.part(
            &[&identity, &program.fingerprint(), listed.as_bytes()],
            || {
                let library = self.run(store, program, targets, &["-shared", "-fPIC"])?;
                let library =
                    library.map_err(|log| Error(format!("hipcc cannot compile {name}: {log}")))?;
                Ok(Ok(pack(&store::read(&library)?)))
            },
        )
    }

    pub(crate) fn spirv(
        &self,
        compiler: &Compiler<'_>,
        name: &str,
        program: &Program,
    ) -> Result<Made> {
        let store = compiler.store;
        let make = |program: &Program| self.run(store, program, &[SPIRV], &["--genco"]);
        store.part(
            &[&store::identity(&self.0), &program.fingerprint(), b"SPIR-V"],
            || {
                let empty = Program::new("__global__ void empty() {}");
                match make(program)? {
                    Ok(file) => compiler.adopt(name, program, &file),
                    Err(_) if make(&empty)?.is_err() => {
                        Ok(Err("this hipcc cannot make SPIR-V".into()))
                    }
                    Err(log) => Err(Error(format!(
                        "hipcc cannot compile {name} for {SPIRV}: {log}"
                    ))),
                }
            },
        )
    }
}
