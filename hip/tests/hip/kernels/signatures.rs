//! A launch is compared with the types in its kernel's source.

use hip::rtc::Program;
use hip::{CodeObject, ErrorKind, Grid, Kernel, Launch, bf16, f16};

use crate::support::{assert_refused, device, stream};

const SOURCE: &str = r#"
    typedef float real;
    #define AXPY(T, name) extern "C" __global__ void name(T* y, const T* __restrict__ x, T a, unsigned n) { *y = a * *x + n; }
    AXPY(real, axpy)
    template <class T> __global__ void any(const void*, const char*, const float4*, const T*) {}"#;

fn compiled() -> CodeObject {
    Program::new(SOURCE)
        .name_expression("any<__half>")
        .compile(device())
        .unwrap()
}

fn kernel(code: &CodeObject, name: &str) -> Kernel {
    device().load(code).unwrap().kernel(name).unwrap()
}

fn launch(launch: &Launch<'_>) -> hip::Result<()> {
    // SAFETY: no kernel here uses more than the first element of a buffer.
    unsafe { launch.launch(Grid::new(1, 1)) }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_wrong_type_or_borrow_is_refused_by_the_parameters_name() {
    let (stream, code) = (stream(), compiled());
    let axpy = kernel(&code, "axpy");
    let (x, mut y) = (
        stream.upload(&[2.0f32]).unwrap(),
        stream.zeros::<f32>(1).unwrap(),
    );
    let wide = stream.zeros::<f64>(1).unwrap();
    let refuse =
        |it: &Launch<'_>, words| assert_refused(launch(it), ErrorKind::InvalidArgument, words);
    // The second time, the kernel remembers a list that was right.
    for _ in 0..2 {
        refuse(
            axpy.on(&stream).arg(&mut y).arg(&wide).arg(3f32).arg(1u32),
            "argument 2 of axpy, `const real* __restrict__ x`, takes a buffer of f32, but was given a buffer of f64",
        );
        refuse(
            axpy.on(&stream).arg(&mut y).arg(&x).arg(3i32).arg(1u32),
            "argument 3 of axpy, `real a`, takes f32, but was given i32",
        );
        refuse(
            axpy.on(&stream).arg(&y).arg(&x).arg(3f32).arg(1u32),
            "argument 1 of axpy, `real* y`, may be written",
        );
        launch(axpy.on(&stream).arg(&mut y).arg(&x).arg(3f32).arg(1u32)).unwrap();
        assert_eq!(y.to_vec().unwrap(), [7.0]);
    }
    launch(
        axpy.on(&stream)
            .shared_mut_arg(&y)
            .raw_arg(x.as_raw())
            .arg(3f32)
            .arg(2i32),
    )
    .unwrap();
    assert_eq!(y.to_vec().unwrap(), [8.0]);

    // SAFETY: it is the compiler's output.
    let bare = kernel(
        &unsafe { CodeObject::from_bytes(code.as_bytes()) }.unwrap(),
        "axpy",
    );
    launch(bare.on(&stream).arg(&mut y).arg(&wide).arg(0i32).arg(1u32)).unwrap();
    refuse(
        bare.on(&stream).arg(&mut y).arg(&x).arg(3f64).arg(1u32),
        "argument 3 of axpy(a pointer, a pointer, 4 bytes, 4 bytes) takes 4 bytes, but was given 8 bytes",
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn bytes_vectors_and_templates_take_what_fits() {
    let (stream, any) = (stream(), kernel(&compiled(), "any<__half>"));
    let (floats, wide) = (
        stream.zeros::<f32>(4).unwrap(),
        stream.zeros::<f64>(2).unwrap(),
    );
    let (halves, brains) = (
        stream.zeros::<f16>(1).unwrap(),
        stream.zeros::<bf16>(1).unwrap(),
    );
    let (fours, bits) = (
        stream.zeros::<[f32; 4]>(1).unwrap(),
        stream.zeros::<u16>(1).unwrap(),
    );
    launch(
        any.on(&stream)
            .arg(&wide)
            .arg(&wide)
            .arg(&floats)
            .arg(&halves),
    )
    .unwrap();
    launch(any.on(&stream).arg(&bits).null_arg().arg(&fours).arg(&bits)).unwrap();
    let outcome = launch(
        any.on(&stream)
            .null_arg()
            .null_arg()
            .arg(&wide)
            .arg(&halves),
    );
    assert_refused(outcome, ErrorKind::InvalidArgument, "argument 3");
    let outcome = launch(
        any.on(&stream)
            .null_arg()
            .null_arg()
            .null_arg()
            .arg(&brains),
    );
    assert_refused(
        outcome,
        ErrorKind::InvalidArgument,
        "takes a buffer of f16, but was given a buffer of bf16",
    );
}
