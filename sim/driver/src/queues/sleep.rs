//! How a queue waits. A doorbell or a signal is a plain store that wakes nobody, so a sleeping
//! queue leaves a list of the words that it has read, and one thread polls those for all queues.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Condvar, Mutex};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::{Halt, Queue};
use crate::driver::Driver;
use crate::memory::{Memory, View, Violation};
use crate::os::{self, unpoisoned};
use crate::topology::Gpu;

const SHORTEST_POLL: Duration = Duration::from_micros(30);
const LONGEST_POLL: Duration = Duration::from_millis(2);

type Load = fn(View<'_>, u64) -> Result<u64, Violation>;

#[derive(Debug)]
struct Reading {
    load: Load,
    address: u64,
    value: u64,
}

/// Reads memory, and remembers what it saw.
#[derive(Debug)]
pub(super) struct Watch {
    view: View<'static>,
    readings: Vec<Reading>,
}

impl Watch {
    pub(super) fn load32(&mut self, address: u64) -> Result<u32, Violation> {
        let value = self.read(|view, at| view.load32(at).map(u64::from), address)?;
        Ok(value as u32)
    }

    pub(super) fn load64(&mut self, address: u64) -> Result<u64, Violation> {
        self.read(|view, at| view.load64(at), address)
    }

    fn read(&mut self, load: Load, address: u64) -> Result<u64, Violation> {
        let value = load(self.view, address)?;
        self.readings.push(Reading {
            load,
            address,
            value,
        });
        Ok(value)
    }
}

#[derive(Debug)]
struct Sleeper {
    thread: Thread,
    gpu: Gpu,
    readings: Vec<Reading>,
}

#[derive(Debug, Default)]
pub(crate) struct Sleepers {
    all: Mutex<Vec<Sleeper>>,
    /// Tells the polling thread that a queue has just been busy, so more work is likely soon.
    newcomer: Condvar,
    polling: AtomicBool,
}

impl Sleepers {
    pub(super) fn start_polling(driver: &'static Driver) -> os::Result {
        let sleepers = &driver.queues.sleepers;
        if !sleepers.polling.swap(true, SeqCst) {
            let builder = thread::Builder::new().name("rocm-sim-poll".into());
            let started = builder.spawn(|| sleepers.poll(&driver.memory));
            started.inspect_err(|_| sleepers.polling.store(false, SeqCst))?;
        }
        Ok(())
    }

    /// Wakes the queues that have something new to see.
    pub(crate) fn check(&self, memory: &Memory) {
        let mut all = unpoisoned(self.all.lock());
        wake_changed(&mut all, memory);
    }

    fn poll(&self, memory: &Memory) {
        os::sharpen_timers();
        let mut busy = Instant::now();
        let mut all = unpoisoned(self.all.lock());
        loop {
            all = unpoisoned(self.newcomer.wait_while(all, |all| all.is_empty()));
            wake_changed(&mut all, memory);
            let pause = (busy.elapsed() / 8).clamp(SHORTEST_POLL, LONGEST_POLL);
            let waited;
            (all, waited) = unpoisoned(self.newcomer.wait_timeout(all, pause));
            if !waited.timed_out() || all.is_empty() {
                busy = Instant::now();
            }
        }
    }

    /// Returns when a reading is out of date, when the thread is unparked, or for no reason.
    fn sleep(&self, Watch { view, readings }: Watch) {
        let thread = thread::current();
        let id = thread.id();
        unpoisoned(self.all.lock()).push(Sleeper {
            thread,
            gpu: view.gpu,
            readings,
        });
        self.newcomer.notify_one();
        thread::park();
        unpoisoned(self.all.lock()).retain(|sleeper| sleeper.thread.id() != id);
    }
}

fn wake_changed(all: &mut Vec<Sleeper>, memory: &Memory) {
    let changed = |sleeper: &mut Sleeper| {
        let view = memory.view(sleeper.gpu);
        let mut readings = sleeper.readings.iter();
        readings.any(|seen| (seen.load)(view, seen.address) != Ok(seen.value))
    };
    all.extract_if(.., changed)
        .for_each(|sleeper| sleeper.thread.unpark());
}

impl Queue {
    /// Waits until `ready`, and until the queue is not paused. A change to anything that `ready`
    /// does not read through the watch must be followed by [`Queues::wake_all`](super::Queues::wake_all).
    pub(super) fn wait_until(
        &self,
        mut ready: impl FnMut(&mut Watch) -> Result<bool, Violation>,
    ) -> Result<(), Halt> {
        let paused = || self.paused.load(SeqCst);
        while !self.destroyed.load(SeqCst) {
            let mut watch = Watch {
                view: self.view(),
                readings: Vec::new(),
            };
            // In this order, work that was submitted after a pause cannot slip past it.
            if !paused() && ready(&mut watch)? && !paused() {
                return Ok(());
            }
            self.driver.queues.sleepers.sleep(watch);
        }
        Err(Halt::Destroyed)
    }

    /// Keeps back the kernel or copy at this place in the queue: for its delay, and during a hold.
    pub(super) fn delay(&self, packet: u64) -> Result<(), Halt> {
        let start = Instant::now();
        loop {
            let delay = self.driver.controls.delay().before(self.id, packet);
            let left = delay.saturating_sub(start.elapsed());
            if left.is_zero() || self.destroyed.load(SeqCst) {
                return self.wait_until(|_| Ok(!self.driver.controls.held.load(SeqCst)));
            }
            thread::park_timeout(left);
        }
    }

    /// Wakes the queues that wait for something that this one has written.
    pub(super) fn wake_others(&self) {
        self.driver.queues.sleepers.check(&self.driver.memory);
    }
}
