//! hipRTC's compiler and linker, with the cache off so that they run.

use hip::ErrorKind::{Compilation, InvalidArgument, NotSupported};
use hip::Result;
use hip::rtc::{self, Cache, Linker, Program};

use super::{answer_of, answering, run};
use crate::support::{assert_refused, device, stream};

fn program(source: impl Into<String>) -> Program {
    Program::new(source).cache(Cache::Off)
}

#[test]
#[ignore = "needs a GPU, HIP's headers: run `cargo xtask test`"]
fn options_headers_and_the_installs_headers_reach_the_compiler() -> Result<()> {
    let includes = r#"
        #include <hip/hip_fp16.h>
        #include <hip/hip_vector_types.h>
        #include "lib/ten.h"
        #include "empty.h"
        #warning "mind this"
    "#;
    let code = program(
        includes.to_owned() + &answering("TEN + SUM * TWO + __half2int_rn(__float2half(300))"),
    )
    .header("lib/ten.h", "#define TEN 10")
    .header("empty.h", "")
    .define("SUM", "(1 + 2)")
    .options(["-DTWO=2", "-std=c++17"])
    .compile(device())?;
    assert_eq!(answer_of(&code), 316);
    assert!(code.log().contains("mind this"), "{}", code.log());
    assert!(rtc::version()?.is_at_least(9, 0));
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_error_holds_the_log() {
    let broken = program("\n__global__ void f() { oops(); }").name("broken.hip");
    let error = broken.compile(device()).unwrap_err();
    let text = error.to_string();
    assert_eq!(error.kind(), Compilation);
    assert!(
        text.starts_with("hiprtcCompileProgram failed with HIPRTC_ERROR_COMPILATION:\n"),
        "{text}"
    );
    assert!(
        text.contains("\nbroken.hip:2:") && text.contains("undeclared identifier 'oops'"),
        "{text}"
    );
    assert_refused(
        program("").option("--no-such").compile(device()),
        Compilation,
        "--no-such",
    );
    for unknown in ["gfx9999", "gfx90a:foo+", "gfx1100:xnack+"] {
        let words = format!("does not know the target {unknown}");
        assert_refused(program("").compile_for(unknown), NotSupported, &words);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn text_that_would_mislead_the_compiler_is_refused() {
    for (program, words) in [
        (program("a\0b"), "the source has a NUL at byte 1"),
        (program("").option("-\0"), "an option has a NUL"),
        (
            program("").header("../a.h", "a"),
            "\"../a.h\" is not a relative file name",
        ),
        (
            program("").name("/a.hip"),
            "\"/a.hip\" is not a relative file name",
        ),
        (
            program("").name_expression(""),
            "\"\" is not a name expression",
        ),
        (program("").name_expression("f)"), "not a name expression"),
        (
            program("").option("--offload-arch=gfx900"),
            "use compile_for",
        ),
    ] {
        assert_refused(program.compile(device()), InvalidArgument, words);
    }
    assert_refused(
        program("").compile_for("sm_80"),
        InvalidArgument,
        "not a target",
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn templates_and_namespaces_are_found_by_their_expressions() -> Result<()> {
    let source = "namespace ops {
        __device__ int base = 40;
        template <class T, int N> __global__ void set(T* x) { *x = base + N; }
        __global__ void plain() {}
    }";
    let names = [
        "ops::set<int, 1>",
        "ops::set<int, 2>",
        "ops::set<int, 1>",
        "&ops::base",
    ];
    let code = names
        .into_iter()
        .fold(program(source), Program::name_expression)
        .compile(device())?;
    assert_eq!(code.lowered_name(names[0]), Some("_ZN3ops3setIiLi1EEEvPT_"));
    let module = device().load(&code)?;
    assert_eq!(
        (
            run(&module.kernel(names[0])?),
            run(&module.kernel(names[1])?)
        ),
        (41, 42)
    );
    assert_eq!(
        module.global::<i32>(&stream(), "&ops::base")?.to_vec()?,
        [40]
    );
    assert_refused(
        module.kernel("plain"),
        InvalidArgument,
        "declare it extern \"C\"",
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn bitcode_is_linked_from_memory_and_from_files() -> Result<()> {
    let caller = "__device__ int six(), seven();
        template <int N> __global__ void set(int* x) { *x = six() * seven() + N; }";
    let caller = program(caller)
        .name_expression("set<100>")
        .compile_bitcode(device())?;
    let six = program("__device__ int six() { return 6; }").compile_bitcode(device())?;
    let seven = program("__device__ int seven() { return 7; }").compile_bitcode(device())?;
    let folder = tempfile::tempdir().unwrap();
    let [six_file, seven_file] = ["six.bc", "seven.bc"].map(|name| folder.path().join(name));
    std::fs::write(&six_file, six.as_bytes()).unwrap();
    std::fs::write(&seven_file, seven.as_bytes()).unwrap();
    let start = || Linker::new().bitcode(&caller);
    // SAFETY: all that is linked is the compiler's output.
    unsafe {
        for linker in [
            start().bitcode(&six).bytes(seven.as_bytes()).option("-O1"),
            start().file(&six_file).file(&seven_file),
        ] {
            assert_eq!(
                run(&device().load(&linker.link(device())?)?.kernel("set<100>")?),
                142
            );
        }
        assert_refused(
            start().bytes(b"").link(device()),
            InvalidArgument,
            "input2 is not LLVM bitcode",
        );
        assert_refused(
            start().file("no/such.bc").link(device()),
            InvalidArgument,
            "no/such.bc: ",
        );
    }
    assert_refused(
        start().bitcode(&six).link(device()),
        Compilation,
        "HIPRTC_ERROR_LINKING",
    );
    let twice = start().bitcode(&six).bitcode(&seven).bitcode(&seven);
    assert_refused(twice.link(device()), Compilation, "HIPRTC_ERROR_LINKING");
    assert_refused(
        Linker::new().link(device()),
        InvalidArgument,
        "nothing to link",
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn every_spelling_of_a_name_finds_its_kernel() -> Result<()> {
    let source = "template <class T> struct pair { T a, b; };
        namespace ops { template <class T> __global__ void bytes(int* p) { *p = sizeof(T); } }";
    let names = [
        ("ops::bytes<pair<float>>", 8),
        (" ops::bytes< pair<float>\n> ", 8),
        ("ops::bytes<int>", 4),
        ("&ops::bytes<int>", 4),
        ("(& ops::bytes<int>)", 4),
        ("ops::bytes<decltype(1.0)>", 8),
        ("ops::bytes<double>", 8),
        ("ops::bytes<unsigned char>", 1),
    ];
    let name = |program: Program, &(name, _): &(&str, _)| program.name_expression(name);
    let program = names.iter().fold(program(source), name);
    let linked = Linker::new()
        .bitcode(&program.compile_bitcode(device())?)
        .link(device())?;
    for code in [program.compile(device())?, linked] {
        let module = device().load(&code)?;
        for (name, size) in names {
            assert_eq!(run(&module.kernel(name)?), size, "{name}");
        }
    }
    Ok(())
}

#[test]
#[cfg(unix)]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_bad_llvm_option_is_an_error_and_a_good_one_is_taken() -> Result<()> {
    let with = |option| {
        program(answering("7"))
            .options(["-mllvm", option])
            .compile(device())
    };
    let bad = InvalidArgument;
    assert_refused(with("-no-such-option"), bad, "no-such-option");
    assert_refused(with("-unroll-threshold=many"), bad, "many");
    assert_eq!(answer_of(&with("-unroll-threshold=9")?), 7);

    let bitcode = program(answering("8")).compile_bitcode(device())?;
    let linker = Linker::new().bitcode(&bitcode).option("-mllvm");
    let with = |option| linker.clone().option(option).link(device());
    assert_refused(with("-no-such-option"), bad, "no-such-option");
    assert_eq!(answer_of(&with("-unroll-threshold=9")?), 8);
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn linking_needs_no_development_files_in_the_simulated_install() -> Result<()> {
    if testing::is_rerun() {
        let bitcode = program(answering("7")).compile_bitcode(device())?;
        assert_eq!(
            answer_of(&Linker::new().bitcode(&bitcode).link(device())?),
            7
        );
        return Ok(());
    }
    let real = hip::load_library(hip::loader::Library::Hip)?
        .path()
        .parent();
    let runtime_only = tempfile::tempdir().unwrap();
    for file in std::fs::read_dir(real.unwrap()).unwrap().flatten() {
        if file.file_name() != "libamdhip64.so" {
            let link = runtime_only.path().join(file.file_name());
            std::os::unix::fs::symlink(file.path(), link).unwrap();
        }
    }
    testing::assert_passes(testing::rerun().env("ROCM_SIM_LIBRARY_PATH", runtime_only.path()));
    Ok(())
}

#[test]
#[ignore = "needs a GPU, ROCm 6.4, gfx942 or gfx950 or gfx1100 or gfx1151 or gfx1201: run `cargo xtask test --quick`"]
fn code_for_a_family_runs_on_its_members() {
    let family = match &device().target().unwrap().architecture()[..5] {
        "gfx11" => "gfx11-generic",
        "gfx12" => "gfx12-generic",
        _ => "gfx9-4-generic",
    };
    let program = Program::new(answering("1000 * exp(threadIdx.x + 1.0)"));
    let code = program.compile_for(family).unwrap();
    assert_eq!(
        (Vec::from_iter(code.targets()), code.log()),
        (vec![family], "")
    );
    assert_eq!(answer_of(&code), 2718);
}
