//! HSA signals: ROCr's `amd_signal_t`, as a packet processor uses it.

use super::Queue;
use super::sleep::Watch;
use crate::memory::{View, Violation};

pub(super) const VALUE: u64 = 8;
pub(super) const MAILBOX: u64 = 16;
pub(super) const EVENT_ID: u64 = 24;
pub(super) const START_TIME: u64 = 32;
pub(super) const END_TIME: u64 = 40;

#[derive(Clone, Copy, Debug)]
pub(super) struct Signal(u64);

impl Signal {
    /// A handle of 0 names no signal.
    pub(super) fn new(handle: u64) -> Option<Self> {
        (handle != 0).then_some(Self(handle))
    }

    pub(super) fn value(self, watch: &mut Watch) -> Result<i64, Violation> {
        watch.load64(self.field(VALUE)).map(u64::cast_signed)
    }

    pub(super) fn stamp(self, view: View<'_>, start: u64, end: u64) -> Result<(), Violation> {
        view.store64(self.field(START_TIME), start)?;
        view.store64(self.field(END_TIME), end)
    }

    pub(super) fn decrement(self, queue: &Queue) -> Result<(), Violation> {
        self.notify(queue, |view, value| view.add64(value, u64::MAX))
    }

    pub(super) fn set(self, queue: &Queue, new: u64) -> Result<(), Violation> {
        self.notify(queue, |view, value| view.store64(value, new))
    }

    fn notify(
        self,
        queue: &Queue,
        change: impl FnOnce(View<'_>, u64) -> Result<(), Violation>,
    ) -> Result<(), Violation> {
        let view = queue.view();
        // These come first, because the owner may destroy the signal once its value has changed.
        let interrupts = view.load64(self.field(MAILBOX))? != 0;
        let event = view.load32(self.field(EVENT_ID))?;
        change(view, self.field(VALUE))?;
        if interrupts {
            queue.driver.events.interrupt(event);
        }
        queue.wake_others();
        Ok(())
    }

    fn field(self, offset: u64) -> u64 {
        self.0.saturating_add(offset)
    }
}
