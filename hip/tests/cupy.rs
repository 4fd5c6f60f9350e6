//! The Python extension of `examples/python`, in one process with CuPy.

#![cfg(target_os = "linux")]

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use hip::sys::Library;

const CUPY: &str = "cupy-rocm-7-0==14.2.0";

/// A hang ends the run with a traceback.
const RUN_TESTS: &str = "import faulthandler, unittest
faulthandler.dump_traceback_later(300, exit=True)
unittest.main(module=None, argv=['unittest', 'discover', '--verbose'])";

/// A program that is no part of the test, and so runs beside the simulator.
fn tool(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_remove("LD_PRELOAD").env_remove("LD_AUDIT");
    command
}

#[track_caller]
fn run(command: &mut Command) -> String {
    let ended = command.output().unwrap();
    let printed = String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
    assert!(ended.status.success(), "{command:?}\n{printed}");
    printed
}

/// Installs CuPy and the example as a user would, and returns the interpreter that has them.
fn install(folder: &Path, example: &Path) -> PathBuf {
    let python = folder.join("venv/bin/python");
    if !folder.join("venv/bin/pip").exists() {
        run(tool("python3")
            .args(["-m", "venv"])
            .arg(folder.join("venv")));
    }
    run(tool(&python)
        .args(["-m", "pip", "install", CUPY])
        .arg(example)
        .env("CARGO_TARGET_DIR", folder.join("target"))
        .env("MATURIN_PEP517_ARGS", "--profile dev"));
    python
}

/// CuPy links to a profiler's library, which Debian lacks. It is called only when profiling.
fn stand_in_for_roctracer(folder: &Path) {
    let source = "void roctracer_start(void) {} void roctracer_stop(void) {}";
    fs::write(folder.join("roctracer.c"), source).unwrap();
    fs::write(folder.join("versions"), "ROCTRACER_4.0 { roctracer_*; };").unwrap();
    run(tool("cc")
        .current_dir(folder)
        .args([
            "-shared",
            "-fPIC",
            "roctracer.c",
            "-o",
            "libroctracer64.so.4",
        ])
        .arg("-Wl,--version-script=versions,-soname,libroctracer64.so.4"));
}

/// CuPy compiles with hipRTC, and runs `hipcc` only to hear where the headers are.
fn stand_in_for_hipcc(folder: &Path) {
    let script = r#"#!/bin/sh
printf '%s\n' '#include <...> search starts here:' \
    "$ROCM_PATH"/lib/llvm-*/lib/clang/*/include "$ROCM_PATH/include" 'End of search list.' >&2
"#;
    fs::write(folder.join("hipcc"), script).unwrap();
    fs::set_permissions(folder.join("hipcc"), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
#[ignore = "needs the simulator, ROCm 7, rocfft, rocthrust, g++, Python: run `cargo xtask test --full`"]
fn the_python_example_shares_arrays_and_streams_with_cupy() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/python");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cupy");
    fs::create_dir_all(&folder).unwrap();
    let interpreter = install(&folder, &example);

    let rocm = Library::Hip.load().unwrap().install();
    // Of the ROCms that a simulator runs on, only AMD's own has this folder.
    let is_debians = !rocm.root().join(".info").exists();
    if is_debians {
        stand_in_for_hipcc(&folder);
        stand_in_for_roctracer(&folder);
    }
    let python = || {
        let with_folder = |variable| {
            let known = std::env::var_os(variable).unwrap_or_default();
            std::env::join_paths(
                [folder.clone()]
                    .into_iter()
                    .chain(std::env::split_paths(&known)),
            )
            .unwrap()
        };
        let mut python = Command::new(&interpreter);
        python.env("CUPY_CACHE_DIR", folder.join("kernels"));
        if is_debians {
            python.env("ROCM_PATH", rocm.root());
            python.envs(["PATH", "ROCM_SIM_LIBRARY_PATH"].map(|name| (name, with_folder(name))));
        }
        python
    };
    let report = run(python()
        .args(["-B", "-c", RUN_TESTS])
        .current_dir(example.join("tests")));
    println!("{report}");
    assert!(report.contains("test_streams") && !report.contains("skipped"));

    // The manual's own programs for CuPy, each of which checks its result.
    let page = fs::read_to_string(example.join("../../docs/guide/arrays.md")).unwrap();
    let programs = Vec::from_iter(
        page.split("```")
            .filter_map(|it| it.strip_prefix("python\n")),
    );
    assert!(!programs.is_empty());
    run(python().args(["-c", &programs.concat()]));
}
