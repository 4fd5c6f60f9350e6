//! Compiling, loading and launching kernels.

mod cache;
mod code_objects;
mod compiling;
mod cooperative;
mod cuda;
mod expressions;
mod faults;
mod globals;
mod heap;
mod launching;
mod modules;
mod signatures;

use std::sync::LazyLock;

use hip::rtc::Program;
use hip::{CodeObject, Grid, Kernel, Module};

use crate::support::device;

static CODE: LazyLock<CodeObject> = LazyLock::new(|| {
    Program::new(include_str!("kernels.hip"))
        .compile(device())
        .unwrap()
});

/// Each test has its own, and so its own globals.
fn module() -> Module {
    device().load(&CODE).unwrap()
}

fn kernel(name: &str) -> Kernel {
    module().kernel(name).unwrap()
}

fn one_thread() -> Grid {
    Grid::new(1, 1)
}

/// Source of a kernel `answer` for [`answer_of`].
fn answering(expression: &str) -> String {
    format!("\nextern \"C\" __global__ void answer(int* x) {{ *x = {expression}; }}")
}

/// Runs a kernel that writes one integer.
fn run(kernel: &Kernel) -> i32 {
    let stream = kernel.device().create_stream().unwrap();
    let mut answer = stream.zeros::<i32>(1).unwrap();
    // SAFETY: the kernel writes one element.
    unsafe { kernel.on(&stream).arg(&mut answer).launch(one_thread()) }.unwrap();
    answer.to_vec().unwrap()[0]
}

fn answer_of(code: &CodeObject) -> i32 {
    run(&device().load(code).unwrap().kernel("answer").unwrap())
}

/// Checks that `affine` is the kernel of that name, on its own GPU.
fn assert_is_affine(affine: &Kernel) {
    let stream = affine.device().create_stream().unwrap();
    let (x, mut y) = (
        stream.upload(&[1u32, 2]).unwrap(),
        stream.zeros::<u32>(2).unwrap(),
    );
    let mut launch = affine.on(&stream);
    launch.arg(&mut y).arg(&x).null_arg().arg(3u32).arg(2usize);
    // SAFETY: both buffers have `n` elements.
    unsafe { launch.launch(Grid::for_elements(2)) }.unwrap();
    assert_eq!(y.to_vec().unwrap(), [3, 6]);
}
