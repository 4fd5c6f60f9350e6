//! A simulated machine that no other process sees.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::fmt::Debug;
use std::path::PathBuf;
use std::{env, fs};

use amdsmi::{Gpu, Result, Smi};
use testing::{assert_passes, is_rerun, rerun};

/// The first GPU's folder.
const DEVICE: &str = "sys/class/drm/renderD128/device";

pub(super) struct Machine {
    root: PathBuf,
    mismatches: Cell<usize>,
}

/// One of the simulator's functions. On a real GPU the test ends here.
pub(super) fn control(name: &CStr) -> *mut c_void {
    // SAFETY: the name is a C string.
    let function = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    assert!(!function.is_null(), "this test runs only on the simulator");
    function
}

/// The GPUs are two MI210s, unless the variables say otherwise.
pub(super) fn run(variables: &[(&str, &str)], body: impl FnOnce(&Machine)) {
    control(c"rocm_sim_set_user");
    if is_rerun() {
        let machine = Machine::open();
        body(&machine);
        return assert_eq!(machine.mismatches.get(), 0, "mismatches");
    }
    let state = tempfile::tempdir().unwrap();
    let mut child = rerun();
    child
        .env("ROCM_SIM_STATE", state.path())
        .env("ROCM_SIM_GPU", "mi210")
        .env("ROCM_SIM_GPUS", "2");
    child
        .env("AMDSMI_GPU_METRICS_CACHE_MS", "0")
        .envs(variables.iter().copied());
    assert_passes(&mut child);
}

impl Machine {
    fn open() -> Self {
        // The first touch makes the simulator write its files.
        fs::metadata("/dev/kfd").unwrap();
        let mut machines = fs::read_dir(env::var_os("ROCM_SIM_STATE").unwrap()).unwrap();
        let root = machines.next().unwrap().unwrap().path();
        let machine = Self {
            root,
            mismatches: Cell::new(0),
        };
        machine.set_user(0);
        machine
    }

    /// Starts the library, which looks only once for some files.
    pub(super) fn gpus(&self) -> [Gpu; 2] {
        let gpus = Smi::new().unwrap().gpus().unwrap();
        for gpu in &gpus {
            assert!(gpu.name().unwrap().starts_with("Simulated"));
        }
        gpus.try_into().unwrap()
    }

    pub(super) fn set_user(&self, user: u32) {
        let address = control(c"rocm_sim_set_user");
        // SAFETY: this is the function's type.
        let set: extern "C" fn(u32) = unsafe { std::mem::transmute(address) };
        set(user);
    }

    pub(super) fn raise(&self, gpu: u8, kind: u32, message: &CStr) {
        let address = control(c"rocm_sim_raise_event");
        // SAFETY: this is the function's type.
        let raise: extern "C" fn(u8, u32, *const c_char) = unsafe { std::mem::transmute(address) };
        raise(gpu, kind, message.as_ptr());
    }

    /// Where a file is: by its absolute path in the machine, or its path in the first GPU's folder.
    pub(super) fn path(&self, file: &str) -> PathBuf {
        match file.strip_prefix('/') {
            Some(absolute) => self.root.join(absolute),
            None => self.root.join(DEVICE).join(file),
        }
    }

    pub(super) fn write(&self, file: &str, bytes: &[u8]) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), bytes).unwrap();
    }

    pub(super) fn set(&self, files: &[(&str, &str)]) {
        for (file, text) in files {
            self.write(file, format!("{text}\n").as_bytes());
        }
    }

    /// Sets 16-bit fields of the first GPU's `gpu_metrics`, by their offsets.
    pub(super) fn set_metrics(&self, fields: &[(usize, u16)]) {
        let mut table = fs::read(self.path("gpu_metrics")).unwrap();
        for (offset, value) in fields {
            table[*offset..][..2].copy_from_slice(&value.to_le_bytes());
        }
        self.write("gpu_metrics", &table);
    }

    /// Checks a result's `Debug` text or its error's kind, where `..` stands for any text.
    /// A mismatch fails the test at its end, so that one run shows them all.
    #[track_caller]
    pub(super) fn reads<T: Debug>(&self, result: Result<T>, expected: &str) {
        let found = match &result {
            Ok(value) => format!("{value:?}"),
            Err(error) => format!("{:?}", error.kind()),
        };
        if !matches(&found, expected) {
            eprintln!(
                "{}: {result:?} is not {expected}",
                std::panic::Location::caller()
            );
            self.mismatches.update(|count| count + 1);
        }
    }

    /// Checks that a setter has succeeded, and which commands it has sent to the driver.
    #[track_caller]
    pub(super) fn sends(&self, result: Result<()>, expected: &[&str]) {
        let records = fs::read_dir(self.path("/commands")).into_iter().flatten();
        let mut records: Vec<_> = records.map(|record| record.unwrap().path()).collect();
        records.sort();
        let mut commands = Vec::new();
        for record in records {
            let name = record.file_name().unwrap().to_str().unwrap();
            let (file, text) = (
                name.split_once('-').unwrap().1,
                fs::read_to_string(&record).unwrap(),
            );
            commands.extend((!text.is_empty()).then(|| format!("{file} {}", text.trim())));
            fs::remove_file(record).unwrap();
        }
        self.reads(result.map(|()| commands), &format!("{expected:?}"));
    }

    /// Checks that a setter has succeeded, and what it has left in a file.
    #[track_caller]
    pub(super) fn stores(&self, result: Result<()>, file: &str, expected: &str) {
        let text = fs::read_to_string(self.path(file)).unwrap();
        self.reads(result.map(|()| text.trim()), &format!("{expected:?}"));
    }
}

fn matches(text: &str, pattern: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once(" .. ") else {
        return text == pattern;
    };
    text.strip_prefix(start).is_some_and(|rest| {
        (0..=rest.len()).any(|skipped| {
            rest.get(skipped..)
                .is_some_and(|rest| matches(rest, pattern))
        })
    })
}
