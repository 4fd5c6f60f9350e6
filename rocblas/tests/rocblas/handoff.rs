//! Which products go to hipBLASLt, and that they are right there.

use rocblas::{Blas, ErrorKind, GemmLibrary, View, ViewMut, bf16};
use testing::simulator::profile_of;

use crate::support::blas;

/// A linear layer of small whole numbers, whose sums are exact.
struct Layer {
    x: hip::Buffer<bf16>,
    weights: hip::Buffer<bf16>,
    y: hip::Buffer<bf16>,
    wanted: Vec<bf16>,
    sizes: [usize; 3],
}

impl Layer {
    fn new(blas: &Blas, sizes @ [m, n, k]: [usize; 3]) -> Self {
        let (stream, mut random) = (blas.stream(), fastrand::Rng::with_seed(7));
        let [x, weights] =
            [m, n].map(|rows| Vec::from_iter((0..rows * k).map(|_| random.i8(-1..=1))));
        let sum = |at: usize| {
            let terms = x[at / n * k..][..k].iter().zip(&weights[at % n * k..]);
            bf16::from_f32(terms.map(|(x, weight)| f32::from(x * weight)).sum::<f32>() + 0.0)
        };
        let upload = |values: &[i8]| {
            let values = Vec::from_iter(values.iter().copied().map(bf16::from));
            stream.upload(&values).unwrap()
        };
        Self {
            wanted: (0..m * n).map(sum).collect(),
            x: upload(&x),
            weights: upload(&weights),
            y: stream.filled(m * n, bf16::NAN).unwrap(),
            sizes,
        }
    }

    fn queue(&mut self, blas: &Blas) -> rocblas::Result<()> {
        let [m, n, k] = self.sizes;
        let (x, weights) = (self.x.row_major(m, k)?, self.weights.row_major(n, k)?);
        blas.gemm(1.0, x, weights.t(), -0.0, self.y.row_major_mut(m, n)?)
    }

    /// Checks what `work` makes of it, and tells whether that ran a kernel of hipBLASLt's.
    #[track_caller]
    fn is_handed_off_by(&mut self, work: impl FnOnce(&mut Self)) -> bool {
        self.y
            .stream()
            .clone()
            .fill(&mut self.y, bf16::NAN)
            .unwrap();
        let kernels = profile_of(|| {
            work(self);
            self.y.stream().synchronize().unwrap();
        });
        assert!(self.y.to_vec().unwrap() == self.wanted, "{:?}", self.sizes);
        kernels.keys().any(|name| name.contains("_UserArgs_"))
    }

    #[track_caller]
    fn is_handed_off(&mut self, blas: &Blas) -> bool {
        self.is_handed_off_by(|layer| layer.queue(blas).unwrap())
    }
}

const WIDE: [usize; 3] = [512, 512, 3];

#[test]
#[ignore = "needs the simulator, gfx90a or gfx1201, hipblaslt: run `cargo xtask test`"]
fn the_library_follows_the_shape_and_the_setting() {
    testing::in_own_process(|| {
        let blas = blas();
        let is_radeon = blas.stream().device().target().unwrap().architecture() == "gfx1201";
        let mut layers = [[9, 17, 33], [2, 300, 257], WIDE].map(|sizes| Layer::new(&blas, sizes));
        let mut handed_off = || layers.each_mut().map(|layer| layer.is_handed_off(&blas));
        assert_eq!(handed_off(), [false, is_radeon, true]);
        blas.set_gemm_library(GemmLibrary::Rocblas).unwrap();
        assert_eq!(handed_off(), [false; 3]);
        blas.set_gemm_library(GemmLibrary::Hipblaslt).unwrap();
        assert_eq!(handed_off(), [true; 3]);

        // A graph keeps hipBLASLt's handle alive too.
        let (stream, [_, _, layer]) = (blas.stream().clone(), &mut layers);
        let (graph, ()) = stream.capture(|| layer.queue(&blas)).unwrap();
        drop(blas);
        assert!(layer.is_handed_off_by(|_| graph.launch().unwrap()));
    });
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn one_token_runs_the_kernel_of_one_column() {
    testing::in_own_process(|| {
        let (blas, [n, k]) = (blas(), [256, 64]);
        let mut layer = Layer::new(&blas, [1, n, k]);
        layer.is_handed_off(&blas);
        let as_row = profile_of(|| {
            layer.queue(&blas).unwrap();
            blas.stream().synchronize().unwrap();
        });
        let as_column = profile_of(|| {
            let weights = layer.weights.row_major(n, k).unwrap();
            let x = layer.x.column_major(k, 1).unwrap();
            let y = layer.y.column_major_mut(n, 1).unwrap();
            blas.gemm(1.0, weights, x, 0.0, y).unwrap();
            blas.stream().synchronize().unwrap();
        });
        assert_eq!(as_row, as_column);
    });
}

#[test]
#[ignore = "needs the simulator, gfx90a or gfx1201, hipblaslt: run `cargo xtask test --full`"]
fn a_shape_that_is_first_met_in_a_capture_stays_with_rocblas() {
    testing::in_own_process(|| {
        let blas = blas();
        let [mut early, mut late] = [WIDE, [512, 513, 2]].map(|sizes| Layer::new(&blas, sizes));
        let (graph, ()) = blas.stream().capture(|| early.queue(&blas)).unwrap();
        assert!(!early.is_handed_off_by(|_| graph.launch().unwrap()));
        assert!(late.is_handed_off(&blas));
        assert!(!early.is_handed_off(&blas));
    });
}

#[test]
#[ignore = "needs the simulator, gfx90a, hipblaslt: run `cargo xtask test --full`"]
fn the_workspace_grows_for_a_kernel_that_splits_its_sums_unless_it_is_fixed() {
    testing::in_own_process(|| {
        let blas = blas();
        blas.set_gemm_library(GemmLibrary::Hipblaslt).unwrap();
        let mut layer = Layer::new(&blas, [16, 64, 8192]);
        blas.fix_workspace(1).unwrap();
        layer.is_handed_off(&blas);
        assert_eq!(blas.workspace_bytes().unwrap(), 1);
        blas.resize_workspace(1).unwrap();
        assert!(layer.is_handed_off(&blas));
        assert!(blas.workspace_bytes().unwrap() >= 2 * 16 * 64 * size_of::<f32>());
    });
}

#[test]
#[ignore = "needs the simulator, gfx90a or gfx1201, hipblaslt: run `cargo xtask test`"]
fn without_hipblaslts_kernels_rocblas_does_the_work_in_silence() {
    let variables = [("HIPBLASLT_TENSILE_LIBPATH", "/nonexistent")];
    let printed = testing::in_own_process_with(&variables, || {
        let blas = blas();
        assert!(!Layer::new(&blas, WIDE).is_handed_off(&blas));
        let forced = blas.set_gemm_library(GemmLibrary::Hipblaslt);
        testing::assert_refused(forced, ErrorKind::NotSupported, "has no kernels for gfx");
    });
    assert!(!printed.contains("blaslt"), "{printed}");
}

#[test]
#[ignore = "needs the simulator, gfx90a or gfx1201, hipblaslt: run `cargo xtask test --full`"]
fn gpus_of_two_kinds_leave_hipblaslt_to_the_program() {
    testing::in_own_process_with(&[("ROCM_SIM_GPU", "mi210,rx7900xtx")], || {
        let blas = blas();
        assert!(!Layer::new(&blas, WIDE).is_handed_off(&blas));
        let forced = blas.set_gemm_library(GemmLibrary::Hipblaslt);
        testing::assert_refused(forced, ErrorKind::NotSupported, "both gfx90a and gfx1100");
    });
}

#[test]
#[ignore = "needs a GPU, hipblaslt: run `cargo xtask test --full`"]
fn heads_that_lie_between_one_another_are_multiplied() -> rocblas::Result<()> {
    let (blas, [heads, tokens, width]) = (blas(), [3, 5, 8]);
    blas.set_gemm_library(GemmLibrary::Hipblaslt)?;
    let host = Vec::from_iter((0..tokens * heads * width).map(|at| (at % 7) as f32 - 3.0));
    let q = (blas.stream()).upload(&Vec::from_iter(host.iter().copied().map(bf16::from_f32)))?;
    let q = (q.strided([tokens, width], [heads * width, 1])?).batched(heads, width)?;
    let mut scores = blas.stream().filled(heads * tokens * tokens, f32::NAN)?;
    let output = (scores.row_major_mut(tokens, tokens)?).batched(heads, tokens * tokens)?;
    blas.gemm(1.0, q, q.t(), 0.0, output)?;
    for (at, got) in scores.to_vec()?.into_iter().enumerate() {
        let row = |token: usize| &host[(token * heads + at / (tokens * tokens)) * width..][..width];
        let terms = row(at / tokens % tokens).iter().zip(row(at % tokens));
        assert_eq!(got, terms.map(|(x, y)| x * y).sum::<f32>(), "{at}");
    }
    Ok(())
}
