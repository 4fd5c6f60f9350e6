//! Counts this thread's instructions exactly, by stepping through them.
//!
//! Virtual machines often have no hardware counters, and Valgrind would also run the simulator.

use std::ffi::CStr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Whether this processor can be stepped from inside a process.
pub(crate) const IS_POSSIBLE: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

static STEPS: AtomicUsize = AtomicUsize::new(0);
/// Where this program's code starts and ends, and the address of the last step.
static OWN_CODE: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
static LAST: AtomicUsize = AtomicUsize::new(0);
/// The first addresses that were reached on leaving this program's code, each with the steps that
/// followed outside it.
static EXITS: [[AtomicUsize; 2]; 1 << 16] = [const { [const { AtomicUsize::new(0) }; 2] }; 1 << 16];
static EXIT_COUNT: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn instructions_in(work: &mut dyn FnMut()) -> usize {
    STEPS.store(0, Relaxed);
    EXIT_COUNT.store(0, Relaxed);
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    x86::step_through(work);
    STEPS.load(Relaxed)
}

/// The exported functions of other libraries that this program's code calls in `work`.
pub(crate) fn calls_in(work: &mut dyn FnMut()) -> Vec<String> {
    let (_, calls) = instructions_and_calls_in(work);
    calls.into_iter().map(|(name, _)| name).collect()
}

/// All instructions, and each of [`calls_in`] with those that it took.
pub(crate) fn instructions_and_calls_in(work: &mut dyn FnMut()) -> (usize, Vec<(String, usize)>) {
    let instructions = instructions_in(work);
    let name_at = |exit: &AtomicUsize| {
        // SAFETY: zeros are a valid `Dl_info`, and a name that it gets is a C string.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(exit.load(Relaxed) as _, &mut info);
            (!info.dli_sname.is_null()).then(|| {
                CStr::from_ptr(info.dli_sname)
                    .to_string_lossy()
                    .into_owned()
            })
        }
    };
    let exits = EXITS.iter().take(EXIT_COUNT.load(Relaxed));
    let calls = exits.filter_map(|[exit, steps]| Some((name_at(exit)?, steps.load(Relaxed))));
    (instructions, calls.collect())
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod x86 {
    use std::arch::asm;
    use std::ffi::{c_int, c_void};

    use super::*;

    unsafe extern "C" {
        static __executable_start: u8;
        static etext: u8;
    }

    extern "C" fn on_step(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: the kernel passes the interrupted thread's context.
        let registers = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs };
        let now = registers[libc::REG_RIP as usize] as usize;
        let last = LAST.swap(now, Relaxed);
        // A string instruction stops after each of its rounds.
        STEPS.fetch_add(usize::from(now != last), Relaxed);
        let own = OWN_CODE[0].load(Relaxed)..OWN_CODE[1].load(Relaxed);
        if own.contains(&last)
            && !own.contains(&now)
            && let Some([exit, steps]) = EXITS.get(EXIT_COUNT.fetch_add(1, Relaxed))
        {
            exit.store(now, Relaxed);
            steps.store(0, Relaxed);
        }
        if !own.contains(&now)
            && let Some([_, steps]) = EXITS.get(EXIT_COUNT.load(Relaxed).wrapping_sub(1))
        {
            steps.fetch_add(usize::from(now != last), Relaxed);
        }
    }

    pub(super) fn step_through(work: &mut dyn FnMut()) {
        OWN_CODE[0].store((&raw const __executable_start).addr(), Relaxed);
        OWN_CODE[1].store((&raw const etext).addr(), Relaxed);
        // SAFETY: the handler touches only atomics. With the trap flag (bit 8) set, each instruction
        // of this thread raises its signal, and the stack is left as it was.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            (action.sa_sigaction, action.sa_flags) =
                (on_step as *const () as usize, libc::SA_SIGINFO);
            libc::sigaction(libc::SIGTRAP, &action, std::ptr::null_mut());
            asm!("pushfq", "bts qword ptr [rsp], 8", "popfq");
            work();
            asm!("pushfq", "btr qword ptr [rsp], 8", "popfq");
        }
    }

    #[test]
    fn instructions_are_counted_exactly_and_calls_are_named() {
        // SAFETY: these do nothing.
        let (one, four) = (
            || unsafe { asm!("nop") },
            || unsafe { asm!("nop", "nop", "nop", "nop") },
        );
        assert_eq!(
            instructions_in(&mut { four }) - instructions_in(&mut { one }),
            3
        );
        // SAFETY: it takes no arguments.
        let calls = calls_in(&mut || _ = unsafe { libc::getppid() });
        assert!(
            calls.iter().any(|name| name.ends_with("getppid")),
            "{calls:?}"
        );
    }
}
