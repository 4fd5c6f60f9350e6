//! Building bundles, and loading from them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use hip::ahead::{decode, encode};
use hip::{Bundle, ErrorKind, Grid};
use rocm_kernel_build::Program;
use testing::assert_refused;

use crate::support::{Project, assert_fails, bundle_of, device, run};

const FILES: [(&str, &str); 5] = [
    (
        "src/plain.hip",
        "#include \"../lib/größe.h\"\n#define HEADER <seven.h>\n#include HEADER
         extern \"C\" __global__ void plain(int* x) { *x = SIZE + SEVEN + OFFSET; }
         namespace ops { __global__ void mangled(int* x) { *x = 2; } }",
    ),
    (
        "src/warp.cu",
        "\u{feff}#include <cuda_fp16.h>\r\ntemplate <class T, int N> __global__ void warp(T* x) { *x = N * warpSize; }",
    ),
    (
        "lib/größe.h",
        "#pragma once\n#include \"größe.h\"\nconstexpr int SIZE = 100;",
    ),
    ("include/seven.h", "#define SEVEN 7"),
    ("src/broken.hip", "\n#include \"absent.h\""),
];

fn build(project: &Project, targets: &[&str]) -> rocm_kernel_build::Build {
    let build = project.build(&["src/plain.hip", "src/warp.cu"], targets);
    let build = build
        .include_dir(project.path("include"))
        .define("OFFSET", 20);
    build.name_expression("warp<int, 3>")
}

fn assert_has_the_kernels(bundle: &Bundle) {
    let kernel = |name| bundle.kernel(device(), name).unwrap();
    assert_eq!(
        ["plain", "ops::mangled", "warp<int, 3>"].map(|name| run(&kernel(name))),
        [127, 2, 96]
    );
    let (stream, warp) = (device().create_stream().unwrap(), kernel("warp<int, 3>"));
    let mut floats = stream.zeros::<f32>(1).unwrap();
    // SAFETY: the kernel would write one element.
    let outcome = unsafe { warp.on(&stream).arg(&mut floats).launch(Grid::new(1, 1)) };
    assert_refused(
        outcome,
        ErrorKind::InvalidArgument,
        "`T* x`, takes a buffer of i32",
    );
}

/// The bundle with nothing to fall back on.
pub(crate) fn without_source(bundle: &Bundle) -> Bundle {
    let mut entries = decode(bundle.as_bytes()).unwrap();
    entries.iter_mut().for_each(|entry| entry.source = &[]);
    // SAFETY: its code is what it was.
    unsafe { Bundle::from_bytes(encode(&entries)) }.unwrap()
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_gpu_gets_its_own_code_and_only_what_changed_is_rebuilt() {
    let project = Project::new(&FILES);
    let build = build(&project, &["native", "gfx906"]).strict();
    let bundle = bundle_of(&build);
    let native = hip::Device::all().unwrap().into_iter();
    let native = native.map(|gpu| gpu.target().unwrap().architecture().to_owned());
    let targets = Vec::from_iter(BTreeSet::from_iter(native.chain(["gfx906".into()])));
    assert_eq!(
        bundle.targets(&project.name("src/warp.cu")).unwrap(),
        targets
    );
    assert_has_the_kernels(&without_source(&bundle));

    let parts = || {
        let folder = fs::read_dir(project.path("out"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap();
        let files = fs::read_dir(folder.path()).unwrap().map(Result::unwrap);
        BTreeMap::from_iter(
            files.map(|it| (it.file_name(), it.metadata().unwrap().modified().unwrap())),
        )
    };
    let before = parts();
    project.write("include/seven.h", "#define SEVEN 8");
    let bundle = without_source(&bundle_of(&build));
    assert_eq!(run(&bundle.kernel(device(), "plain").unwrap()), 128);
    let after = parts();
    let kept = after
        .iter()
        .filter(|(name, date)| before.get(*name) == Some(date));
    let each = targets.len();
    assert_eq!(
        (before.len(), after.len(), kept.count()),
        (2 * each, 2 * each, each)
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn another_gpu_compiles_the_source_with_the_files_gone() {
    let project = Project::new(&FILES);
    let (bundle, name) = (
        bundle_of(&build(&project, &["gfx906", "gfx1999"])),
        project.name("src/warp.cu"),
    );
    assert_fails(
        build(&project, &["gfx1999"]).strict().bundle(),
        "does not know the target gfx1999",
    );
    drop(project);
    assert_has_the_kernels(&bundle);
    let outcome = without_source(&bundle).module(device(), &name);
    assert_refused(
        outcome,
        ErrorKind::NotSupported,
        "only for gfx906; when it was built, this ROCm's",
    );
}

#[test]
#[ignore = "needs a GPU, ROCm 6.4, gfx942 or gfx950 or gfx1100 or gfx1151 or gfx1201: run `cargo xtask test --full`"]
fn a_family_serves_its_members() {
    let source = "extern \"C\" __global__ void e(int* x) { *x = 1000 * expf(threadIdx.x + 1); }";
    let project = Project::new(&[("e.hip", source)]);
    let build = project
        .build(&["e.hip"], rocm_kernel_build::DEFAULT_TARGETS)
        .strict();
    assert_eq!(
        run(&without_source(&bundle_of(&build))
            .kernel(device(), "e")
            .unwrap()),
        2718
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_fault_in_the_source_is_told_with_its_place() {
    let project = Project::new(&FILES);
    let place = format!(
        "{}:2:10: fatal error: 'absent.h' file not found",
        project.name("src/broken.hip")
    );
    assert_fails(
        project.build(&["src/broken.hip"], &["native"]).bundle(),
        &place,
    );
    let unbuilt = bundle_of(&project.build(&["src/broken.hip"], &["none"]));
    assert_refused(
        unbuilt.kernel(device(), "any"),
        ErrorKind::Compilation,
        &place,
    );
    let crash = project.build(&[], &["native"]).program(
        "crash",
        Program::new("#pragma clang __debug llvm_fatal_error"),
    );
    assert_fails(crash.bundle(), "the compiler crashed on crash for gfx");
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn damage_is_told_and_spares_the_other_programs() {
    let project = Project::new(&FILES);
    let gpu = device().target().unwrap();
    let mut bytes = build(&project, &[gpu.architecture()]).bundle().unwrap();
    // SAFETY: damage is noticed.
    let open = |bytes: &[u8]| unsafe { Bundle::from_bytes(bytes) };
    assert_refused(
        open(&bytes[..bytes.len() - 1]),
        ErrorKind::InvalidArgument,
        "cut short",
    );
    assert_refused(open(b"\x7fELF"), ErrorKind::InvalidArgument, "not a bundle");
    *bytes.last_mut().unwrap() ^= 1;
    let bundle = open(&bytes).unwrap();
    let damaged = bundle.kernel(device(), "warp<int, 3>");
    assert_refused(
        damaged,
        ErrorKind::InvalidArgument,
        "warp.cu is cut short or damaged",
    );
    assert_eq!(run(&bundle.kernel(device(), "plain").unwrap()), 127);
    assert_refused(
        bundle.kernel(device(), "absent"),
        ErrorKind::InvalidArgument,
        "declares a kernel \"absent\"",
    );
}

#[test]
fn a_mistake_in_the_script_is_named() {
    let project = Project::new(&FILES);
    let plain = || project.build(&["src/plain.hip"], &[]);
    assert_fails(plain().file("absent.cu").bundle(), "absent.cu: ");
    assert_fails(
        plain().targets(["sm_80"]).bundle(),
        "\"sm_80\" is not a target",
    );
    assert_fails(
        plain().name_expression("warp<int, 1>").bundle(),
        "no file has the kernel of",
    );
    assert_fails(
        plain().file(project.path("src/plain.hip")).bundle(),
        "was added twice",
    );
    let other = Program::new("__global__ void plain() {}");
    assert_fails(
        plain().program("other", other).compile("k"),
        "and plain of other would both be `plain`",
    );
}
