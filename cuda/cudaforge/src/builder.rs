//! The builder, and its two products.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};

use crate::arch::CAPABILITY;
use crate::arguments::Arguments;
use crate::preprocess::{Side, Unit};
use crate::selection::Selection;
use crate::translate::for_device;
use crate::{Error, Result, library};

/// CUDA files and their options.
#[derive(Debug)]
#[must_use]
pub struct KernelBuilder {
    selection: Selection,
    watched: Vec<PathBuf>,
    arguments: Vec<String>,
    out_dir: PathBuf,
    threads: usize,
}

impl Default for KernelBuilder {
    fn default() -> Self {
        let jobs = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok());
        Self {
            selection: Selection::default(),
            watched: Vec::new(),
            arguments: Vec::new(),
            out_dir: env::var_os("OUT_DIR").map_or("target/debug".into(), PathBuf::from),
            threads: jobs
                .unwrap_or_else(|| thread::available_parallelism().map_or(1, NonZeroUsize::get)),
        }
    }
}

fn paths(paths: impl IntoIterator<Item: AsRef<Path>>) -> impl Iterator<Item = PathBuf> {
    paths.into_iter().map(|path| path.as_ref().into())
}

impl KernelBuilder {
    /// A builder of the `.cu` files under `src`, until others are named.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the `.cu` files under a folder.
    pub fn source_dir<P: AsRef<Path>>(mut self, dir: P) -> Self {
        self.selection.folders.push(dir.as_ref().into());
        self
    }

    /// Adds files.
    pub fn source_files<I: IntoIterator<Item = P>, P: AsRef<Path>>(mut self, files: I) -> Self {
        self.selection.files.extend(paths(files));
        self
    }

    /// Adds the `.cu` files that match a pattern.
    pub fn source_glob(mut self, pattern: &str) -> Self {
        self.selection.globs.push(pattern.into());
        self
    }

    /// Leaves out files by their names, as with `test_*.cu`, or their folders, as with `old/*`.
    pub fn exclude(mut self, patterns: &[&str]) -> Self {
        self.selection
            .excluded
            .extend(patterns.iter().map(|&it| it.into()));
        self
    }

    /// Builds again when these change. The files and their headers are watched anyway.
    pub fn watch<I: IntoIterator<Item = P>, P: AsRef<Path>>(mut self, paths: I) -> Self {
        self.watched.extend(self::paths(paths));
        self
    }

    /// Adds a folder with headers.
    pub fn include_path<P: Into<PathBuf>>(self, path: P) -> Self {
        self.arg("-I").arg(&path.into().to_string_lossy())
    }

    /// Adds one of nvcc's arguments. One that has no translation is an error when a kernel is loaded.
    pub fn arg(self, arg: &str) -> Self {
        self.args([arg])
    }

    /// Adds several.
    pub fn args<I: IntoIterator<Item = S>, S: AsRef<str>>(mut self, args: I) -> Self {
        self.arguments
            .extend(args.into_iter().map(|it| it.as_ref().into()));
        self
    }

    /// Sets the folder for what is built, in place of `OUT_DIR`.
    pub fn out_dir<P: Into<PathBuf>>(mut self, dir: P) -> Self {
        self.out_dir = dir.into();
        self
    }

    /// Works on at most so many files at a time.
    pub fn max_threads(mut self, max: usize) -> Self {
        self.threads = self.threads.min(max);
        self
    }

    /// Uses at most this share of the threads, from 0 to 1.
    pub fn thread_percentage(self, percentage: f32) -> Self {
        let threads = (self.threads as f32 * percentage).ceil();
        self.max_threads(threads as usize)
    }

    /// 89, whatever has been set: the code is for whichever AMD GPU loads it.
    pub fn get_compute_cap(&self) -> Option<usize> {
        Some(CAPABILITY)
    }

    /// See [`get_compute_cap`](Self::get_compute_cap).
    pub fn compute_cap(self, _cap: usize) -> Self {
        self
    }

    /// See [`get_compute_cap`](Self::get_compute_cap).
    pub fn compute_cap_arch(self, _arch: &str) -> Self {
        self
    }

    /// See [`get_compute_cap`](Self::get_compute_cap).
    pub fn set_compute_cap(&mut self, _cap: usize) {}

    /// See [`get_compute_cap`](Self::get_compute_cap).
    pub fn with_compute_override(self, _pattern: &str, _cap: usize) -> Self {
        self
    }

    /// See [`get_compute_cap`](Self::get_compute_cap).
    pub fn with_compute_override_arch(self, _pattern: &str, _arch: &str) -> Self {
        self
    }

    /// It never fails, as no GPU has to be detected.
    pub fn require_explicit_compute_cap(self) -> Result<Self> {
        Ok(self)
    }

    /// Every build starts afresh anyway.
    pub fn no_incremental(self) -> Self {
        self
    }

    /// No toolkit is used.
    pub fn cuda_root<P: AsRef<Path>>(self, _path: P) -> Self {
        self
    }

    /// No nvcc is run.
    pub fn nvcc_thread_patterns<S: AsRef<str>>(self, _patterns: &[S], _threads: usize) -> Self {
        self
    }

    /// Writes `NAME.ptx` for each file, with the text that stands in for PTX.
    pub fn build_ptx(&self) -> Result<PtxOutput> {
        let files = self.for_each_file("ptx", |unit, _| {
            let device = for_device(&unit.preprocess(Side::Device, CAPABILITY)?);
            let name = unit.path.file_stem().unwrap_or_default();
            let file = self.out_dir.join(name).with_added_extension("ptx");
            fs::write(&file, device.stand_in_for_ptx(unit, false))?;
            Ok(file)
        })?;
        if let Some((_, twice)) = files
            .iter()
            .enumerate()
            .find(|(at, it)| files[..*at].contains(it))
        {
            return Err(Error::InvalidConfig(format!(
                "two files would both give {}",
                twice.display()
            )));
        }
        Ok(PtxOutput(files))
    }

    /// Writes a static library of the files' host code. A program that links it needs the drop-in for
    /// cudarc, which takes the place of `libcudart`.
    ///
    /// A file whose host code does not compile gives a warning, and launchers that fail with the cause.
    pub fn build_lib<P: Into<PathBuf>>(&self, out_file: P) -> Result<()> {
        let out_file = out_file.into();
        let name = out_file.file_name().unwrap_or_default().to_string_lossy();
        library::archive(&out_file, &self.for_each_file(&name, library::compile)?)?;

        // Build scripts ask for it by name.
        let empty = self.out_dir.join("cudaforge-cudart");
        fs::create_dir_all(&empty)?;
        library::archive(&empty.join("libcudart.a"), &[])?;
        println!("cargo:rustc-link-search=native={}", empty.display());
        println!("cargo:rustc-link-lib=stdc++");
        Ok(())
    }

    /// Gives `work` each file, and a path for its own files with the host's headers beside it.
    fn for_each_file(
        &self,
        product: &str,
        work: impl Fn(&Unit<'_>, &Path) -> Result<PathBuf> + Sync,
    ) -> Result<Vec<PathBuf>> {
        let (files, arguments) = (self.selection.resolve()?, Arguments::sort(&self.arguments)?);
        let scratch = self.out_dir.join(format!("cudaforge-{product}"));
        fs::create_dir_all(&scratch)?;
        library::write_headers(&scratch)?;
        self.watched
            .iter()
            .chain(&self.selection.folders)
            .for_each(|path| watch(path));

        let next = AtomicUsize::new(0);
        let take_one = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let file = files.get(index)?;
            let stem = scratch.join(format!(
                "{index}-{}",
                file.file_stem().unwrap_or_default().display()
            ));
            let product = Unit::new(file, &arguments, stem.clone()).and_then(|unit| {
                unit.own_files.iter().for_each(|path| watch(path));
                work(&unit, &stem)
            });
            Some((index, product))
        };
        let mut products: Vec<_> = thread::scope(|scope| {
            let start = |_| scope.spawn(|| Vec::from_iter(std::iter::from_fn(take_one)));
            let workers: Vec<_> = (0..self.threads.max(1)).map(start).collect();
            let outputs = workers.into_iter().map(thread::ScopedJoinHandle::join);
            outputs
                .flat_map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        products.sort_by_key(|(index, _)| *index);
        products.into_iter().map(|(_, product)| product).collect()
    }
}

fn watch(path: &Path) {
    if env::var_os("TARGET").is_some() {
        println!("cargo:rerun-if-changed={}", path.display());
    }
}

/// The files that [`KernelBuilder::build_ptx`] wrote.
#[derive(Debug)]
pub struct PtxOutput(Vec<PathBuf>);

impl PtxOutput {
    /// Writes Rust source with a `&str` constant for each, named after its file in capitals.
    pub fn write<P: AsRef<Path>>(&self, out: P) -> Result<()> {
        let mut source = String::new();
        for file in &self.0 {
            let name = file
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .to_uppercase();
            let name = name.replace(|c: char| !c.is_alphanumeric(), "_");
            // Some crates keep this source, so it must not name one build's folder.
            let inside = env::var_os("OUT_DIR").and_then(|folder| file.strip_prefix(folder).ok());
            let path = match inside {
                Some(inside) => format!(
                    "concat!(env!(\"OUT_DIR\"), {:?})",
                    Path::new("/").join(inside)
                ),
                None => format!("{:?}", std::path::absolute(file)?),
            };
            source += &format!("pub const {name}: &str = include_str!({path});\n");
        }
        if !fs::read_to_string(&out).is_ok_and(|old| old == source) {
            fs::write(out, source)?;
        }
        Ok(())
    }
}
