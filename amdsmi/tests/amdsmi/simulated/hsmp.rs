//! Two sockets of CPUs for the real library, behind a mock of the kernel's driver `amd_hsmp`.

use std::arch::x86_64::__cpuid;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs};

use amdsmi::{Cpu, Result, Smi};

use super::machine::{self, Machine};

/// The kernel's `hsmp_message`.
#[repr(C)]
struct Message {
    id: u32,
    argument_count: u16,
    answer_count: u16,
    words: [u32; 8],
    socket: u16,
}

const GET_PROTOCOL: u32 = 3;

/// The words or the `errno` with which the second socket answers each message. The first gives zeros.
static ANSWERS: Mutex<BTreeMap<u32, Result<Vec<u32>, i32>>> = Mutex::new(BTreeMap::new());
/// The socket, id and argument of the last message.
static LAST: Mutex<Option<(u16, u32, Option<u32>)>> = Mutex::new(None);
static ANSWERING: Mutex<u16> = Mutex::new(1);

extern "C" fn driver(message: &mut Message) -> i32 {
    let argument = (message.argument_count > 0).then_some(message.words[0]);
    *LAST.lock().unwrap() = Some((message.socket, message.id, argument));
    let answers = message.id == GET_PROTOCOL || message.socket == *ANSWERING.lock().unwrap();
    message.words = [0; 8];
    match ANSWERS.lock().unwrap().get(&message.id).filter(|_| answers) {
        Some(Ok(words)) => message.words[..words.len()].copy_from_slice(words),
        Some(Err(errno)) => return *errno,
        None => {}
    }
    0
}

/// Sets the answers to messages, by their ids.
pub(super) fn answer(answers: &[(u32, &[u32])]) {
    let answers = answers.iter().map(|(id, words)| (*id, Ok(words.to_vec())));
    ANSWERS.lock().unwrap().extend(answers);
}

pub(super) fn fail(id: u32, errno: i32) {
    ANSWERS.lock().unwrap().insert(id, Err(errno));
}

/// Lets the first socket answer in place of the second.
pub(super) fn answer_on_first_socket() {
    *ANSWERING.lock().unwrap() = 0;
}

/// Checks that a call has succeeded, and that this was its last message to the answering socket.
#[track_caller]
pub(super) fn sends<T: Debug>(m: &Machine, result: Result<T>, id: u32, argument: Option<u32>) {
    let expected = (*ANSWERING.lock().unwrap(), id, argument);
    let last = LAST.lock().unwrap().take();
    m.reads(result.map(|_| last), &format!("{:?}", Some(expected)));
}

pub(super) fn write(file: &str, bytes: impl AsRef<[u8]>) {
    let path = PathBuf::from(env::var("HSMP_ROOT").unwrap() + file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// The host's family and model, which the library reads from CPUID.
pub(super) fn family_and_model() -> (u32, u32) {
    let id = __cpuid(1).eax;
    let family = (id >> 8 & 0xf) + (id >> 20 & 0xff);
    (family, id >> 12 & 0xf0 | id >> 4 & 0xf)
}

/// The threads and the cores of a socket, which the library reads from CPUID too.
pub(super) fn threads_and_cores() -> (u32, u32) {
    let threads = match family_and_model() {
        (0x1a, ..0x20 | 0x50..0x60) => (__cpuid(0x8000_0008).ecx & 0xfff) + 1,
        _ => __cpuid(1).ebx >> 16 & 0xff,
    };
    (
        threads,
        threads / ((__cpuid(0x8000_001e).ebx >> 8 & 0xff) + 1),
    )
}

/// Numbers the threads as Linux does: each socket's cores in turn, and then their second threads.
fn describe_cpus() {
    let (threads, cores) = threads_and_cores();
    let mut cpuinfo = String::new();
    for thread in 0..2 * threads {
        let (socket, apic) = (thread / cores % 2, 0x10 + thread);
        cpuinfo += &format!(
            "processor\t: {thread}\nmodel name\t: Mock EPYC\nphysical id\t: {socket}\napicid\t: {apic}\n\n"
        );
        let file = format!("/sys/devices/system/cpu/cpu{thread}/topology/physical_package_id");
        write(&file, socket.to_string());
    }
    write("/proc/cpuinfo", cpuinfo);
    let present = format!("0-{}\n", 2 * threads - 1);
    write("/sys/devices/system/cpu/present", present);
    write("/sys/module/hsmp_common/version", "2.5\n");
    write("/dev/hsmp", "");
}

fn compile(folder: &Path) -> PathBuf {
    fs::write(folder.join("hsmp.c"), include_str!("hsmp.c")).unwrap();
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "hsmp.c", "-o", "hsmp.so"]);
    cc.env_remove("LD_PRELOAD").env_remove("LD_AUDIT");
    assert!(cc.current_dir(folder).status().unwrap().success());
    folder.join("hsmp.so")
}

/// Runs `body` in a process of its own, with the second of two CPUs that speak this protocol.
pub(super) fn run(protocol: u32, body: impl FnOnce(&Machine, Cpu)) {
    let root = tempfile::tempdir().unwrap();
    let mut preloads = env::var("LD_PRELOAD").unwrap_or_default();
    if !testing::is_rerun() {
        preloads = format!("{}:{preloads}", compile(root.path()).display());
    }
    let root = root.path().to_str().unwrap();
    machine::run(&[("LD_PRELOAD", &preloads), ("HSMP_ROOT", root)], |m| {
        let slot = machine::control(c"hsmp_driver").cast::<extern "C" fn(&mut Message) -> i32>();
        // SAFETY: this is the variable's type, and no other thread runs.
        unsafe { slot.write(driver) };
        describe_cpus();
        answer(&[(GET_PROTOCOL, &[protocol])]);
        let [_, second] = Smi::with_cpus()
            .unwrap()
            .cpus()
            .unwrap()
            .try_into()
            .unwrap();
        body(m, second);
    });
}
