//! CUDA source, compiled as it is.

use std::sync::LazyLock;

use hip::rtc::Program;
use hip::{ErrorKind, F8E4M3, F8E5M2, Grid, Module, bf16, f16};

use super::{answer_of, answering, run};
use crate::support::{assert_refused, device, stream};

const SHAPES: [(usize, usize); 2] = [(16, 16), (8, 32)];

fn load(program: Program) -> Module {
    let code = program.cuda().compile(device()).unwrap();
    assert_eq!(code.log(), "");
    device().load(&code).unwrap()
}

static WARPS: LazyLock<Module> = LazyLock::new(|| {
    let names = SHAPES.map(|(m, n)| format!("multiply<{m}, {n}>"));
    let program = Program::new(include_str!("warps.cu"));
    load(names.iter().fold(program, Program::name_expression))
});

static NUMBERS: LazyLock<Module> = LazyLock::new(|| load(Program::new(include_str!("numbers.cu"))));

/// What thread `t` of `warps` writes on NVIDIA's GPUs.
fn expected(t: u32) -> Vec<u32> {
    let (first, lane, tile) = (t / 32 * 32, t % 32, t / 8 * 8);
    let value = |t: u32| t * t + 1;
    let warp = || first..first + 32;
    let ballot = |holds: &dyn Fn(u32) -> bool| -> u32 {
        let lanes = warp().filter(|&t| holds(t));
        lanes.map(|t| 1 << (t % 32)).sum()
    };
    let is_third = |t: u32| t.is_multiple_of(3);
    let thirds = |end| {
        (first..end)
            .filter(|&t| is_third(t))
            .map(value)
            .sum::<u32>()
    };
    let if_third = |result| u32::from(is_third(t)) * result;
    vec![
        value(first + 5),
        value(tile + 3),
        value(if lane < 5 { t } else { t - 5 }),
        value(if lane < 16 { t + 16 } else { t }),
        value(if t % 8 < 5 { t + 3 } else { t }),
        value(if t ^ 9 < t { t ^ 9 } else { t }),
        value(t ^ 17),
        ballot(&is_third),
        warp().contains(&40).into(),
        (!warp().contains(&40)).into(),
        ballot(&|other| other % 5 == t % 5),
        u32::MAX * u32::from(first / 40 == (first + 31) / 40),
        warp().map(value).sum(),
        value(first + if lane < 7 { 6 } else { 31 }),
        if_third(ballot(&is_third)),
        if_third(thirds(first + 32)),
        (tile..tile + 8).map(value).sum(),
        (ballot(&is_third) >> (tile % 32) & 0xff) + 256 * (t / 8),
        if_third(thirds(t)),
    ]
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --quick`"]
fn a_warp_has_32_threads_on_any_gpu() {
    let (stream, width) = (stream(), expected(0).len());
    let mut rows = stream.zeros::<u32>(96 * width).unwrap();
    let kernel = WARPS.kernel("warps").unwrap();
    let mut launch = kernel.on(&stream);
    launch.arg(&mut rows).arg(width as i32);
    // SAFETY: each thread writes its own row.
    unsafe { launch.launch(Grid::new(1, 96)) }.unwrap();
    for (t, row) in (0..).zip(rows.to_vec().unwrap().chunks(width)) {
        assert_eq!(row, expected(t), "thread {t}");
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --quick`"]
fn each_warp_multiplies_its_own_fragments() {
    let stream = stream();
    for (m, n) in SHAPES {
        let matrix =
            |rows: usize| Vec::from_iter((0..rows * 16).map(|i| (i * i % 23) as f32 - 9.0));
        let (a, b) = (matrix(2 * m), matrix(n));
        let [left, right] = [&a, &b]
            .map(|host| Vec::from_iter(host.iter().copied().map(f16::from_f32)))
            .map(|host| stream.upload(&host).unwrap());
        let mut c = stream.zeros::<f32>(2 * m * n).unwrap();
        let kernel = WARPS.kernel(&format!("multiply<{m}, {n}>")).unwrap();
        let mut launch = kernel.on(&stream);
        launch.arg(&left).arg(&right).arg(&mut c);
        // SAFETY: A and C have a matrix for each of the two warps.
        unsafe { launch.launch(Grid::new(1, 64)) }.unwrap();
        let dot = |row: &[f32], column: &[f32]| (0..16).map(|k| row[k] * column[k]).sum::<f32>();
        let products = a
            .chunks(16)
            .flat_map(|row| b.chunks(16).map(|column| 1.0 + dot(row, column)));
        assert_eq!(c.to_vec().unwrap(), Vec::from_iter(products));
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_intrinsics_give_cudas_results() {
    assert_eq!(run(&NUMBERS.kernel("facts").unwrap()), 0, "in numbers.cu");
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn small_floats_are_those_of_the_host() {
    let stream = stream();
    // Every tie of the 8-bit floats, many of `bf16`, and their neighbours.
    let ties = (0..1 << 17).step_by(15).chain((0..1 << 17).step_by(16));
    let near =
        |tie: u32| [0, 1, u32::MAX].map(|step| f32::from_bits((tie << 15).wrapping_add(step)));
    let host = Vec::from_iter(ties.flat_map(near).filter(|x| !x.is_nan()));
    let x = stream.upload(&host).unwrap();
    let [mut e4m3, mut e5m2] = [(); 2].map(|()| stream.zeros::<u8>(x.len()).unwrap());
    let mut brain = stream.zeros::<u16>(x.len()).unwrap();
    let narrow = NUMBERS.kernel("narrow").unwrap();
    let mut launch = narrow.on(&stream);
    launch.arg(&x).arg(&mut e4m3).arg(&mut e5m2).arg(&mut brain);
    // SAFETY: each buffer has `n` elements.
    unsafe { launch.arg(x.len()).launch(Grid::for_elements(x.len())) }.unwrap();
    let [e4m3, e5m2] = [e4m3, e5m2].map(|bits| bits.to_vec().unwrap());
    for (i, (x, brain)) in host.into_iter().zip(brain.to_vec().unwrap()).enumerate() {
        assert_eq!(e4m3[i], F8E4M3::from_f32(x).to_bits(), "{x}");
        assert_eq!(e5m2[i], F8E5M2::from_f32(x).to_bits(), "{x}");
        assert_eq!(brain, bf16::from_f32(x).to_bits(), "{x}");
    }

    let [mut e4m3, mut e5m2] = [(); 2].map(|()| stream.zeros::<f32>(256).unwrap());
    let widen = NUMBERS.kernel("widen").unwrap();
    let mut launch = widen.on(&stream);
    // SAFETY: each thread writes one element of each.
    unsafe {
        launch
            .arg(&mut e4m3)
            .arg(&mut e5m2)
            .launch(Grid::new(1, 256))
    }
    .unwrap();
    let [e4m3, e5m2] = [e4m3, e5m2].map(|values| values.to_vec().unwrap());
    for bits in 0..=u8::MAX {
        let found = [e4m3[usize::from(bits)], e5m2[usize::from(bits)]];
        let wanted = [
            F8E4M3::from_bits(bits).to_f32(),
            F8E5M2::from_bits(bits).to_f32(),
        ];
        assert_eq!(format!("{found:?}"), format!("{wanted:?}"));
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn sixteen_bit_floats_are_added_atomically() {
    let stream = stream();
    let mut halves = stream.zeros::<f16>(2).unwrap();
    let mut brains = stream.zeros::<bf16>(2).unwrap();
    let count = NUMBERS.kernel("count").unwrap();
    let mut launch = count.on(&stream);
    // SAFETY: the kernel uses two elements of each.
    unsafe {
        launch
            .arg(&mut halves)
            .arg(&mut brains)
            .launch(Grid::new(2, 100))
    }
    .unwrap();
    assert_eq!(halves.to_vec().unwrap(), [f16::from_f32(100.0); 2]);
    assert_eq!(brains.to_vec().unwrap(), [0.0, 100.0].map(bf16::from_f32));
}

#[test]
#[ignore = "needs a GPU, ROCm 6.3: run `cargo xtask test`"]
fn inline_ptx_is_an_error_with_its_place_if_a_kernel_reaches_it() {
    let header = "\n__device__ inline int lane() {\n\
                  int x; asm volatile (\"mov.u32 %0, %laneid;\" : \"=r\"(x)); return x; }\n\
                  __device__ inline void leave() { asm(\"exit;\"); }";
    let compile = |expression| {
        // As sources for NVRTC do.
        let start = "typedef long long int64_t;\n#include \"lane.cuh\"";
        let program = Program::new(format!("{start}{}", answering(expression)));
        program.header("lane.cuh", header).cuda().compile(device())
    };
    assert_eq!(answer_of(&compile("warpSize").unwrap()), 32);
    for (expression, line) in [("lane()", 3), ("(leave(), 1)", 4)] {
        let words = format!(" lane.cuh:{line}: inline PTX has no translation");
        assert_refused(compile(expression), ErrorKind::Compilation, &words);
    }
}

#[test]
#[ignore = "needs a GPU, HIP's headers, g++: run `cargo xtask test`"]
fn host_code_may_stand_beside_the_kernels() {
    let source = format!(
        "#include <cuda_fp16.h>\n#include <vector>\n{}
        void launch(std::vector<int*> all, cudaStream_t stream) {{
            for (int* x : all) answer<<<1, 1, 0, stream>>>(x);
            if (cudaGetLastError() != cudaSuccess) abort();
        }}",
        answering("__half2int_rn(2.75f) + warpSize")
    );
    let code = Program::new(source).cuda().compile(device()).unwrap();
    assert_eq!(answer_of(&code), 35);
}

#[test]
#[ignore = "needs a GPU, HIP's headers, g++, hipcub: run `cargo xtask test --full`"]
fn cub_reduces_warps_of_32() {
    let source = r#"#include <cuda_bf16.h>
        #include <cub/cub.cuh>
        extern "C" __global__ void sums(int* x) {
            __shared__ cub::WarpReduce<int>::TempStorage warps[2];
            __shared__ cub::BlockReduce<int, 64>::TempStorage block;
            int t = threadIdx.x, warp = cub::WarpReduce<int>(warps[t / warpSize]).Sum(t);
            int all = cub::BlockReduce<int, 64>(block).Sum(t);
            if (t % 32 == 0) x[t / 32] = warp;
            if (t == 0) x[2] = all;
        }"#;
    let (stream, sums) = (stream(), load(Program::new(source)).kernel("sums").unwrap());
    let mut x = stream.zeros::<i32>(3).unwrap();
    // SAFETY: the kernel writes three elements.
    unsafe { sums.on(&stream).arg(&mut x).launch(Grid::new(1, 64)) }.unwrap();
    assert_eq!(x.to_vec().unwrap(), [496, 1520, 2016]);
}
