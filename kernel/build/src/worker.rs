//! Runs hipRTC in a process of its own, since it compiles one program at a time, and may crash.
//!
//! That process is this same program. It does its job before `main`, and so never runs the script.

use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::{env, fs, thread};

use hip::ErrorKind;
use hip::ahead::{pack, pack_code};

use crate::error::{Error, Result};
use crate::store::{self, Made, Store};
use crate::{Program, cargo};

/// Names the job's folder, which has `program` and `task`, and gets `part` and `log`.
const JOB: &str = "ROCM_KERNEL_BUILD_JOB";
const FAILED: i32 = 70;
const NOT_SUPPORTED: i32 = 71;
/// Clang recurses deeply.
const STACK_BYTES: usize = 64 << 20;

#[used]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[cfg_attr(
    not(any(windows, target_vendor = "apple")),
    unsafe(link_section = ".init_array")
)]
static BEFORE_MAIN: extern "C" fn() = work_if_asked;

extern "C" fn work_if_asked() {
    if let Some(folder) = env::var_os(JOB).map(PathBuf::from) {
        let worker = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || work(&folder));
        process::exit(
            worker
                .ok()
                .and_then(|worker| worker.join().ok())
                .unwrap_or(1),
        );
    }
}

fn work(folder: &Path) -> i32 {
    let read = |name| fs::read(folder.join(name)).unwrap_or_default();
    let task = String::from_utf8(read("task")).unwrap_or_default();
    let made = Program::decode(&read("program")).and_then(|program| {
        let code = match task.split_once(' ').unwrap_or_default() {
            ("bitcode", target) => {
                let bitcode = program.compile_bitcode_for(target)?;
                return Ok((pack(bitcode.as_bytes()), bitcode.log().to_owned()));
            }
            // SAFETY: a compiler has just made it.
            ("adopt", file) => unsafe { program.adopt(&fs::read(file).unwrap_or_default())? },
            (_, target) => program.compile_for(target)?,
        };
        Ok((pack_code(&code), code.log().to_owned()))
    });
    let (status, part, log) = match made {
        Ok((part, log)) => (0, part, log),
        Err(error) => match error.kind() {
            ErrorKind::NotSupported | ErrorKind::NotInstalled | ErrorKind::UnsupportedVersion => {
                (NOT_SUPPORTED, Vec::new(), error.to_string())
            }
            _ => (FAILED, Vec::new(), error.to_string()),
        },
    };
    let written =
        fs::write(folder.join("part"), part).and_then(|()| fs::write(folder.join("log"), log));
    written
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(1, |()| status)
}

/// This machine's hipRTC.
pub(crate) struct Compiler<'a> {
    pub(crate) store: &'a Store,
    identity: Vec<u8>,
}

impl<'a> Compiler<'a> {
    /// Or why there is none.
    pub(crate) fn find(store: &'a Store) -> Result<Self, String> {
        _ = ["ROCM_PATH", "HIP_PATH"].map(cargo::variable);
        if cargo::variable("DOCS_RS").is_some() {
            return Err("only documentation was wanted".into());
        }
        match hip::loader::Library::Hiprtc.load() {
            Ok(library) => Ok(Self {
                store,
                identity: store::identity(library.path()),
            }),
            Err(_) => Err("no usable ROCm was found, as `rocm-doctor` can explain".into()),
        }
    }

    /// `task` is `code TARGET` or `bitcode TARGET`. An error calls the program `name`.
    pub(crate) fn compile(&self, name: &str, program: &Program, task: &str) -> Result<Made> {
        let inputs = [&self.identity, &program.fingerprint(), task.as_bytes()];
        self.store.part(&inputs, || self.run(name, program, task))
    }

    /// Makes a part of what another compiler has made of `program`.
    pub(crate) fn adopt(&self, name: &str, program: &Program, file: &Path) -> Result<Made> {
        self.run(name, program, &format!("adopt {}", file.display()))
    }

    fn run(&self, name: &str, program: &Program, task: &str) -> Result<Made> {
        let folder = self.store.scratch()?;
        store::write(&folder.join("program"), program.encode())?;
        store::write(&folder.join("task"), task)?;
        let ended = env::current_exe()
            .and_then(|this| {
                Command::new(this)
                    .env(JOB, &folder)
                    .stdin(Stdio::null())
                    .output()
            })
            .map_err(|error| Error(format!("the compiler's process does not start: {error}")))?;
        let log = fs::read_to_string(folder.join("log")).unwrap_or_default();
        let what = task.split_once(' ').unwrap_or_default().1;
        match ended.status.code() {
            Some(0) => {
                cargo::warn(&log);
                store::read(&folder.join("part")).map(Ok)
            }
            Some(NOT_SUPPORTED) => Ok(Err(log.trim_start_matches("compile: ").into())),
            Some(FAILED) => Err(Error(format!("{name} does not compile for {what}: {log}"))),
            _ => Err(Error(format!(
                "the compiler crashed on {name} for {what} ({}):\n{}",
                ended.status,
                String::from_utf8_lossy(&ended.stderr)
            ))),
        }
    }
}
