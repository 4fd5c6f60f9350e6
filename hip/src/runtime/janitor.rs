//! A thread that carries out the drops of threads which must not call HIP.

use std::mem::ManuallyDrop;
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, MutexGuard};
use std::thread;

use once_cell::sync::OnceCell;

use super::{contain_panic, lock, release};

pub(super) type Job = Box<dyn FnOnce() + Send>;

static WORKING: Mutex<()> = Mutex::new(());

/// A job that cannot be run leaks: dropping it would skip the waiting that it does first.
#[cold]
pub(super) fn hand_over(job: Job) {
    static JANITOR: OnceCell<Sender<ManuallyDrop<Job>>> = OnceCell::new();
    let job = ManuallyDrop::new(job);
    let janitor = JANITOR.get_or_try_init(|| {
        let (sender, jobs) = mpsc::channel();
        let thread = thread::Builder::new().name("hip-janitor".into());
        thread
            .spawn(move || jobs.into_iter().for_each(run))
            .map(|_| sender)
    });
    if let Ok(janitor) = janitor {
        let _ = janitor.send(job);
    }
}

fn run(job: ManuallyDrop<Job>) {
    let _working = pause();
    contain_panic(|| release(ManuallyDrop::into_inner(job)));
}

/// Waits for the job under way, and keeps the next from starting.
pub(super) fn pause() -> MutexGuard<'static, ()> {
    lock(&WORKING)
}
