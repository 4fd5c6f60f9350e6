//! The API of `bindgen_cuda`, which came before cudaforge, on the stand-in for that.

use std::path::{Path, PathBuf};

use cudaforge::KernelBuilder;
pub use cudaforge::{Error, PtxOutput as Bindings};

/// CUDA files and their options. By default they are the `.cu` files under `src`.
#[derive(Debug)]
#[must_use]
pub struct Builder {
    builder: KernelBuilder,
    headers: Vec<PathBuf>,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            builder: KernelBuilder::new(),
            headers: matches("src/**/*.cuh"),
        }
    }
}

fn matches(pattern: &str) -> Vec<PathBuf> {
    let paths = glob::glob(pattern).unwrap_or_else(|error| panic!("{pattern:?}: {error}"));
    paths.flatten().collect()
}

impl Builder {
    fn with(self, change: impl FnOnce(KernelBuilder) -> KernelBuilder) -> Self {
        Self {
            builder: change(self.builder),
            ..self
        }
    }

    /// Names the files.
    pub fn kernel_paths<P: Into<PathBuf>>(self, paths: Vec<P>) -> Self {
        self.with(|builder| builder.source_files(paths.into_iter().map(Into::<PathBuf>::into)))
    }

    /// Names the files by a pattern.
    pub fn kernel_paths_glob(self, glob: &str) -> Self {
        self.with(|builder| builder.source_glob(glob))
    }

    /// Builds again when these change.
    pub fn watch<T: IntoIterator<Item = P>, P: Into<PathBuf>>(self, paths: T) -> Self {
        self.with(|builder| builder.watch(paths.into_iter().map(Into::<PathBuf>::into)))
    }

    /// Names the headers, whose folders are searched.
    pub fn include_paths<P: Into<PathBuf>>(mut self, paths: Vec<P>) -> Self {
        self.headers = paths.into_iter().map(Into::into).collect();
        self
    }

    /// Names the headers by a pattern.
    pub fn include_paths_glob(self, glob: &str) -> Self {
        self.include_paths(matches(glob))
    }

    /// Sets the folder for what is built, in place of `OUT_DIR`.
    pub fn out_dir<P: Into<PathBuf>>(self, out_dir: P) -> Self {
        self.with(|builder| builder.out_dir(out_dir))
    }

    /// Adds one of nvcc's arguments.
    pub fn arg(self, arg: &'static str) -> Self {
        self.with(|builder| builder.arg(arg))
    }

    /// No toolkit is used.
    pub fn cuda_root<P: AsRef<Path>>(&mut self, _path: P) {}

    /// See [`KernelBuilder::get_compute_cap`].
    pub fn compute_cap(self, compute_cap: usize) -> Self {
        self.with(|builder| builder.compute_cap(compute_cap))
    }

    fn finish(self) -> KernelBuilder {
        let folders = self.headers.iter().filter_map(|header| header.parent());
        let folders = folders.map(|folder| Path::new(".").join(folder));
        folders.fold(self.builder, KernelBuilder::include_path)
    }

    /// See [`KernelBuilder::build_lib`].
    ///
    /// # Panics
    ///
    /// As in `bindgen_cuda`, if it fails.
    pub fn build_lib<P: Into<PathBuf>>(self, out_file: P) {
        (self.finish().build_lib(out_file)).unwrap_or_else(|error| panic!("{error}"));
    }

    /// See [`KernelBuilder::build_ptx`].
    pub fn build_ptx(self) -> Result<Bindings, Error> {
        self.finish().build_ptx()
    }
}
