//! The kernels of our default calls beside those of a well-tuned C program, on real shapes.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use hip::sys::{Library as Rocm, hipDataType, hipStream_t};
use hip::{Buffer, Device, Pod, Stream};
use libloading::os::unix::Library;
use rocblas::{Blas, Complex32, Side, Triangle, View, ViewMut, bf16};
use rocfft::Transform;
use rocsolver::Solver;
use testing::simulator::{Figures, profile_of};

use crate::report::{note, row};
use crate::worker::output_of;

/// The layers are `[tokens, outputs, inputs]`.
struct Shapes {
    layers: &'static [[usize; 3]],
    /// The rows and the right-hand sides of a triangular system.
    solve: [usize; 2],
    /// On both sides of 1,856 rows, past which rocSOLVER takes wide blocks.
    factors: &'static [usize],
    /// Whether the signal is real, its shape, and the size of the batch.
    transforms: &'static [(bool, &'static [usize], usize)],
}

/// Llama 3.2 1B's layers, and what else the simulator runs in seconds.
const INTERPRETED: Shapes = Shapes {
    layers: &[[1, 2048, 2048], [32, 8192, 2048], [512, 2048, 2048]],
    solve: [1024, 512],
    factors: &[1152, 2176],
    transforms: &[
        (false, &[4096], 16),
        (false, &[512, 512], 1),
        (true, &[512, 512], 1),
    ],
};

/// Llama 3 70B's layers, and problems of that order.
const FULL: Shapes = Shapes {
    layers: &[[1, 8192, 8192], [32, 28672, 8192], [4096, 28672, 8192]],
    solve: [8192, 49152],
    factors: &[8192],
    transforms: &[(false, &[256, 256, 256], 1), (true, &[4096, 4096], 1)],
};

type Profile = BTreeMap<String, Figures>;
type Layer =
    unsafe extern "C" fn(hipDataType, c_int, c_int, c_int, *const bf16, *const bf16, *mut bf16);

/// Prints a row for each shape: of instructions, or in a dry run of the kernels' names and launches.
pub(crate) fn beside_tuned_c() -> Result<()> {
    let stream = Device::new(0)?.create_stream()?;
    let contest = Contest {
        c: tuned_c(&stream)?,
        gpu: stream.device().target()?.architecture().to_owned(),
        is_dry: env::var_os("ROCM_SIM_DRY_RUN").is_some_and(|value| value == "1"),
        stream,
    };
    let shapes = if contest.is_dry { FULL } else { INTERPRETED };
    (shapes.layers.iter()).try_for_each(|sizes| contest.layer(*sizes))?;
    contest.solve(shapes.solve)?;
    (shapes.factors.iter()).try_for_each(|rows| contest.factor(*rows))?;
    (shapes.transforms.iter())
        .try_for_each(|&(is_real, shape, batch)| contest.transform(is_real, shape, batch))
}

fn tuned_c(stream: &Stream) -> Result<ManuallyDrop<Library>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("tuned.cpp"), include_str!("tuned.cpp"))?;
    let install = Rocm::Hip.load()?.install();
    let mut cxx = Command::new("c++");
    cxx.current_dir(&folder)
        .env_remove("LD_PRELOAD")
        .env_remove("LD_AUDIT");
    cxx.args([
        "-shared",
        "-fPIC",
        "-D__HIP_PLATFORM_AMD__",
        "tuned.cpp",
        "-o",
        "tuned.so",
        "-idirafter",
    ]);
    cxx.arg(
        install
            .include_dir()
            .context("ROCm's headers are not installed")?,
    );
    for library in [
        Rocm::Hip,
        Rocm::Rocblas,
        Rocm::Hipblaslt,
        Rocm::Rocsolver,
        Rocm::Rocfft,
    ] {
        cxx.arg(library.load()?.path());
    }
    output_of(&mut cxx)?;
    // SAFETY: we have just built it, with this entry point. It is never closed.
    unsafe {
        let library = ManuallyDrop::new(Library::new(folder.path().join("tuned.so"))?);
        library.get::<unsafe extern "C" fn(hipStream_t)>("set_up")?(stream.as_raw());
        Ok(library)
    }
}

fn instructions(profile: &Profile) -> f64 {
    let of = |it: &Figures| it.scalar + it.vector + it.matrix + it.lds + it.memory;
    profile.values().map(of).sum::<u64>() as f64
}

fn launches(profile: &Profile) -> u64 {
    profile.values().map(|kernel| kernel.launches).sum()
}

/// The launches of `profile` that `other` has too.
fn shared_launches(profile: &Profile, other: &Profile) -> u64 {
    let shared = |(name, own): (_, &Figures)| {
        other
            .get(name)
            .map_or(0, |it: &Figures| it.launches.min(own.launches))
    };
    profile.iter().map(shared).sum()
}

struct Contest {
    stream: Stream,
    c: ManuallyDrop<Library>,
    gpu: String,
    is_dry: bool,
}

impl Contest {
    /// In a dry run nothing reads the values, so the host is spared their memory.
    fn pair<T: Pod>(
        &self,
        len: usize,
        mut value: impl FnMut(usize, f32) -> T,
    ) -> Result<[Buffer<T>; 2]> {
        if self.is_dry {
            return Ok([self.stream.alloc(len)?, self.stream.alloc(len)?]);
        }
        let mut random = fastrand::Rng::with_seed(len as u64);
        let values = Vec::from_iter((0..len).map(|at| value(at, random.f32() - 0.5)));
        Ok([self.stream.upload(&values)?, self.stream.upload(&values)?])
    }

    /// Without HIP's own copies and fills, most of which set a library or a plan up.
    fn profile(&self, work: impl FnOnce() -> Result<()>) -> Result<Profile> {
        self.stream.synchronize()?;
        let mut outcome = Ok(());
        let mut profile =
            profile_of(|| outcome = work().and_then(|()| Ok(self.stream.synchronize()?)));
        profile
            .retain(|name, _| !name.starts_with("__amd_rocclr") && !name.contains("twiddle_gen"));
        outcome.map(|()| profile)
    }

    fn ensure_close<T: Pod>(
        &self,
        [ours, theirs]: &[Buffer<T>; 2],
        tolerance: f64,
        widen: impl Fn(T) -> f64,
    ) -> Result<()> {
        if self.is_dry {
            return Ok(());
        }
        let mut pairs = ours
            .to_vec()?
            .into_iter()
            .map(&widen)
            .zip(theirs.to_vec()?.into_iter().map(&widen));
        ensure!(
            pairs.all(|(ours, theirs)| (ours - theirs).abs() <= tolerance * (1.0 + theirs.abs())),
            "our result is not C's"
        );
        Ok(())
    }

    fn judge(&self, work: &str, ours: &Profile, theirs: &Profile) {
        let name = format!("{}: {work}", self.gpu);
        let (own, shared, wanted) = (
            launches(ours),
            shared_launches(ours, theirs),
            launches(theirs),
        );
        let kernels = format!("{own} launches, with {shared} of C's {wanted}");
        if self.is_dry {
            // The other run judges kernels that differ, since this one counts no instructions.
            return match shared == wanted {
                true => row(&name, &kernels, "C's kernels", wanted > 0),
                false => note(&name, &kernels),
            };
        }
        let ratio = instructions(ours) / instructions(theirs);
        let figure = format!(
            "{ratio:.3}x of {:.2} M; {kernels}",
            instructions(theirs) / 1e6
        );
        row(&name, &figure, "at most 1.01x C", ratio <= 1.01);
    }

    /// C takes the library that PyTorch does on ROCm 7.2.
    fn layer(&self, [tokens, outputs, inputs]: [usize; 3]) -> Result<()> {
        let narrow = |_, value| bf16::from_f32(value);
        let ([w, _], [x, _]) = (
            self.pair(outputs * inputs, narrow)?,
            self.pair(tokens * inputs, narrow)?,
        );
        let (blas, mut results) = (
            Blas::new(&self.stream)?,
            self.pair(tokens * outputs, narrow)?,
        );
        let [y, theirs] = &mut results;
        let ours = self.profile(|| {
            let (x, w) = (x.row_major(tokens, inputs)?, w.row_major(outputs, inputs)?);
            Ok(blas.gemm(1.0, x, w.t(), 0.0, y.row_major_mut(tokens, outputs)?)?)
        })?;
        let by = |library: &str| {
            let [tokens, outputs, inputs] = [tokens, outputs, inputs].map(|size| size as c_int);
            // SAFETY: it has this type, and the buffers have these shapes and are of its stream.
            self.profile(|| unsafe {
                let layer = self.c.get::<Layer>(format!("layer_by_{library}"))?;
                layer(
                    hipDataType::HIP_R_16BF,
                    tokens,
                    outputs,
                    inputs,
                    w.as_raw(),
                    x.as_raw(),
                    theirs.as_raw(),
                );
                Ok(())
            })
        };
        let [first, second] = match self.gpu.as_str() {
            "gfx90a" | "gfx942" | "gfx950" | "gfx1200" | "gfx1201" => ["hipblaslt", "rocblas"],
            _ => ["rocblas", "hipblaslt"],
        };
        let tuned = by(first)?;
        self.judge(
            &format!("bf16 layer {tokens}x{outputs}x{inputs}"),
            &ours,
            &tuned,
        );
        // rocBLAS has no matrix instructions for RDNA 4, so more tokens would take minutes.
        if !self.is_dry && (tokens == 1 || !self.gpu.starts_with("gfx12")) {
            let ratio = instructions(&by(second)?) / instructions(&tuned);
            note(&format!("  C with {second}"), &format!("{ratio:.3}x"));
        }
        self.ensure_close(&results, 0.02, f64::from)
    }

    fn solve(&self, [rows, columns]: [usize; 2]) -> Result<()> {
        let dominant = |at, value| f64::from(value) / rows as f64 + f64::from(at % (rows + 1) == 0);
        let ([a, _], mut sides) = (
            self.pair(rows * rows, dominant)?,
            self.pair(rows * columns, |_, it| f64::from(it))?,
        );
        let (blas, [b, theirs]) = (Blas::new(&self.stream)?, &mut sides);
        let ours = self.profile(|| {
            let lower = a.column_major(rows, rows)?.triangular(Triangle::Lower)?;
            Ok(blas.trsm(Side::Left, 1.0, lower, b.column_major_mut(rows, columns)?)?)
        })?;
        // SAFETY: it has this type, and the buffers have these shapes and are of its stream.
        let tuned = self.profile(|| unsafe {
            let solve = self
                .c
                .get::<unsafe extern "C" fn(c_int, c_int, *const f64, *mut f64)>("solve")?;
            solve(rows as c_int, columns as c_int, a.as_raw(), theirs.as_raw());
            Ok(())
        })?;
        self.judge(&format!("f64 trsm {rows}x{columns}"), &ours, &tuned);
        self.ensure_close(&sides, 1e-12, |value| value)
    }

    fn factor(&self, rows: usize) -> Result<()> {
        let mut matrices = self.pair(rows * rows, |_, value| f64::from(value))?;
        let (solver, integers) = (
            Solver::new(&self.stream)?,
            self.stream.alloc::<c_int>(rows + 1)?,
        );
        let [a, theirs] = &mut matrices;
        let ours =
            self.profile(|| Ok(solver.getrf(a.column_major_mut(rows, rows)?).map(drop)?))?;
        // SAFETY: it has this type, and the buffers have these sizes and are of its stream.
        let tuned = self.profile(|| unsafe {
            let factor = self
                .c
                .get::<unsafe extern "C" fn(c_int, *mut f64, *mut c_int)>("factor")?;
            factor(rows as c_int, theirs.as_raw(), integers.as_raw());
            Ok(())
        })?;
        self.judge(&format!("f64 LU of {rows} rows"), &ours, &tuned);
        if self.is_dry {
            return Ok(());
        }
        // rocSOLVER's own can miss the largest pivot, so only the determinants agree.
        let logarithm = |lu: &Buffer<f64>| {
            let diagonal = lu.to_vec()?.into_iter().step_by(rows + 1);
            anyhow::Ok(diagonal.map(|pivot| pivot.abs().ln()).sum::<f64>())
        };
        let difference = logarithm(&matrices[0])? - logarithm(&matrices[1])?;
        ensure!(difference.abs() < 1e-8, "our determinant is not C's");
        Ok(())
    }

    fn transform(&self, is_real: bool, shape: &[usize], batch: usize) -> Result<()> {
        let (device, points) = (
            self.stream.device(),
            batch * shape.iter().product::<usize>(),
        );
        let last = shape[shape.len() - 1];
        let (numbers, bins) = match is_real {
            true => (points, points / last * (last / 2 + 1)),
            false => (2 * points, points),
        };
        let [mut signal, their_signal] = self.pair(numbers, |_, value| value)?;
        let mut spectra = self.pair(bins, |_, _| Complex32::ZERO)?;
        let [spectrum, theirs] = &mut spectra;
        // SAFETY: it has this type, and the buffers have these sizes and are of its stream.
        let tuned = self.profile(|| unsafe {
            type Function =
                unsafe extern "C" fn(bool, usize, *const usize, usize, *mut c_void, *mut c_void);
            let lengths = Vec::from_iter(shape.iter().rev().copied());
            let (input, output) = (their_signal.as_raw().cast(), theirs.as_raw().cast());
            self.c.get::<Function>("transform")?(
                is_real,
                shape.len(),
                lengths.as_ptr(),
                batch,
                input,
                output,
            );
            Ok(())
        })?;
        let ours = self.profile(|| match is_real {
            true => {
                let plan = Transform::real_forward(shape).batch(batch).plan(device)?;
                Ok(plan.execute(&self.stream, &mut signal, spectrum)?)
            }
            false => {
                let plan = Transform::forward(shape).batch(batch).plan(device)?;
                Ok(plan.execute(
                    &self.stream,
                    signal.as_slice_mut().cast::<Complex32>()?,
                    spectrum,
                )?)
            }
        })?;
        let kind = if is_real { "real" } else { "complex" };
        self.judge(&format!("{kind} FFT, {batch} of {shape:?}"), &ours, &tuned);
        self.ensure_close(&spectra, 1e-3, |bin| f64::from(bin.re + bin.im))
    }
}
