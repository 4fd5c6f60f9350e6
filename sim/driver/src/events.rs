//! KFD's events, on which ROCm's threads sleep until a signal changes or a GPU faults.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use rocm_sim_isa::Access;

use crate::os::{Errno, Result, unpoisoned};
use crate::topology::Gpu;

/// Signal events index a page of mailboxes, which has this many.
const SIGNAL_SLOTS: u32 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Signal,
    MemoryFault,
    /// An event that the simulated machine never causes, such as a GPU reset.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MemoryFault {
    pub gpu: Gpu,
    pub address: u64,
    pub access: Access,
}

/// An event to wait for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wanted {
    pub id: u32,
    /// For a signal event, the age that the caller saw last, or 0. Any other age ends the wait.
    pub seen_age: u64,
}

/// What a waiter learns of an event that was set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fired {
    pub kind: Kind,
    /// One more than the number of times that it has been set.
    pub age: u64,
    pub fault: Option<MemoryFault>,
}

#[derive(Debug)]
struct Event {
    state: Fired,
    auto_reset: bool,
    signalled: bool,
    waiters: Vec<Arc<Condvar>>,
}

impl Event {
    fn set(&mut self) {
        self.state.age += 1;
        self.signalled = !self.auto_reset || self.waiters.is_empty();
        self.wake_waiters();
    }

    fn wake_waiters(&self) {
        self.waiters.iter().for_each(|waiter| waiter.notify_one());
    }

    /// Adds a waiter. Returns the age that it waits to see change, which is 0 if it need not wait.
    fn enlist(&mut self, waiter: &Arc<Condvar>, seen_age: u64) -> u64 {
        let missed = self.state.kind == Kind::Signal && ![0, self.state.age].contains(&seen_age);
        let ready = self.signalled || missed;
        self.signalled &= !self.auto_reset;
        self.waiters.push(Arc::clone(waiter));
        if ready { 0 } else { self.state.age }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Events(Mutex<BTreeMap<u32, Event>>);

impl Events {
    pub(crate) fn create(&self, kind: Kind, auto_reset: bool) -> Result<u32> {
        let mut events = unpoisoned(self.0.lock());
        let mut ids = match kind {
            Kind::Signal => 1..SIGNAL_SLOTS,
            _ => 1 << 30..u32::MAX,
        };
        let mut taken = events.range(ids.clone()).map(|(id, _)| *id);
        let id = ids.find(|id| taken.next() != Some(*id));
        let id = id.ok_or(Errno(libc::ENOSPC))?;
        let event = Event {
            state: Fired {
                kind,
                age: 1,
                fault: None,
            },
            auto_reset,
            signalled: false,
            waiters: Vec::new(),
        };
        events.insert(id, event);
        Ok(id)
    }

    pub(crate) fn destroy(&self, id: u32) -> Result {
        let event = unpoisoned(self.0.lock()).remove(&id);
        event.map(|e| e.wake_waiters()).ok_or(Errno::INVALID)
    }

    pub(crate) fn set(&self, id: u32) -> Result {
        self.change(id, Event::set)
    }

    pub(crate) fn reset(&self, id: u32) -> Result {
        self.change(id, |event| event.signalled = false)
    }

    /// Sets an event on behalf of a GPU, whose interrupt is dropped if there is no such event.
    pub(crate) fn interrupt(&self, id: u32) {
        let _ = self.set(id);
    }

    pub(crate) fn raise(&self, fault: MemoryFault) {
        for event in unpoisoned(self.0.lock()).values_mut() {
            if event.state.kind == Kind::MemoryFault {
                event.state.fault = Some(fault);
                event.set();
            }
        }
    }

    /// Waits for one or all of the events, and tells which were set. `None` means a timeout.
    pub(crate) fn wait(
        &self,
        wanted: &[Wanted],
        all: bool,
        timeout: Duration,
    ) -> Result<Option<Vec<Option<Fired>>>> {
        let deadline = Instant::now() + timeout;
        let waiter = Arc::new(Condvar::new());
        let mut events = unpoisoned(self.0.lock());
        if !wanted.iter().all(|wanted| events.contains_key(&wanted.id)) {
            return Err(Errno::INVALID);
        }
        let enlist = |w: &Wanted| Some((w.id, events.get_mut(&w.id)?.enlist(&waiter, w.seen_age)));
        let ages: Vec<_> = wanted.iter().filter_map(enlist).collect();
        let outcome = loop {
            let look = |(id, age): &(u32, u64)| {
                let state = events.get(id)?.state;
                Some((state.age != *age).then_some(state))
            };
            let Some(fired) = ages.iter().map(look).collect::<Option<Vec<_>>>() else {
                break Err(Errno::IO);
            };
            let count = fired.iter().flatten().count();
            if count == fired.len() || (count > 0 && !all) {
                break Ok(Some(fired));
            }
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                break Ok(None);
            };
            events = unpoisoned(waiter.wait_timeout(events, left)).0;
        };
        for Wanted { id, .. } in wanted {
            if let Some(event) = events.get_mut(id) {
                event.waiters.retain(|other| !Arc::ptr_eq(other, &waiter));
            }
        }
        outcome
    }

    fn change(&self, id: u32, change: impl FnOnce(&mut Event)) -> Result {
        let mut events = unpoisoned(self.0.lock());
        events.get_mut(&id).map(change).ok_or(Errno::INVALID)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of the events have been set, without waiting.
    fn poll(events: &Events, ids: &[u32], seen_age: u64, all: bool) -> Option<Vec<bool>> {
        let wanted: Vec<_> = ids.iter().map(|&id| Wanted { id, seen_age }).collect();
        let fired = events.wait(&wanted, all, Duration::ZERO).unwrap()?;
        Some(fired.iter().map(Option::is_some).collect())
    }

    /// Waits for an event, and does something once the wait has begun.
    fn wait_during(events: &Events, id: u32, action: impl FnOnce()) -> Result<Option<Fired>> {
        std::thread::scope(|scope| {
            let wanted = [Wanted { id, seen_age: 0 }];
            let waiter = scope.spawn(move || events.wait(&wanted, true, Duration::from_secs(60)));
            while events.0.lock().unwrap()[&id].waiters.is_empty() {
                std::thread::yield_now();
            }
            action();
            Ok(waiter.join().unwrap()?.and_then(|fired| fired[0]))
        })
    }

    #[test]
    fn only_an_automatic_event_is_reset_by_a_wait() {
        let events = Events::default();
        let ids = [true, false].map(|automatic| events.create(Kind::Signal, automatic).unwrap());
        assert_eq!(poll(&events, &ids, 0, false), None);
        ids.iter().for_each(|id| events.set(*id).unwrap());
        assert_eq!(poll(&events, &ids, 0, true), Some(vec![true, true]));
        assert_eq!(poll(&events, &ids, 0, true), None);
        assert_eq!(poll(&events, &ids, 0, false), Some(vec![false, true]));
        events.reset(ids[1]).unwrap();
        assert_eq!(poll(&events, &ids, 0, false), None);
    }

    #[test]
    fn an_age_reveals_a_set_that_another_waiter_took() {
        let events = Events::default();
        let id = events.create(Kind::Signal, true).unwrap();
        let fired = wait_during(&events, id, || events.interrupt(id));
        assert_eq!(fired.unwrap().unwrap().age, 2);
        assert_eq!(poll(&events, &[id], 1, true), Some(vec![true]));
        assert_eq!(poll(&events, &[id], 2, true), None);
    }

    #[test]
    fn a_fault_reaches_its_waiter() {
        let events = Events::default();
        let id = events.create(Kind::MemoryFault, false).unwrap();
        let fault = MemoryFault {
            gpu: Gpu(1),
            address: 8,
            access: Access::Write,
        };
        let fired = wait_during(&events, id, || events.raise(fault));
        assert_eq!(fired.unwrap().unwrap().fault, Some(fault));
    }

    #[test]
    fn destroying_an_event_ends_the_wait() {
        let events = Events::default();
        let id = events.create(Kind::Signal, true).unwrap();
        let fired = wait_during(&events, id, || events.destroy(id).unwrap());
        assert_eq!(
            (fired, events.set(id)),
            (Err(Errno::IO), Err(Errno::INVALID))
        );
    }

    #[test]
    fn signal_slots_run_out_and_are_reused() {
        let events = Events::default();
        let created = std::iter::from_fn(|| events.create(Kind::Signal, true).ok());
        assert_eq!(created.last(), Some(SIGNAL_SLOTS - 1));
        events.destroy(7).unwrap();
        assert_eq!(events.create(Kind::Signal, true), Ok(7));
    }
}
