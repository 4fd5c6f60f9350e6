//! KFD's requests about events.

use std::time::Duration;

use rocm_sim_isa::Access;

use super::Call;
use super::kfd_abi::*;
use crate::events::{Fired, Kind, MemoryFault, Wanted};
use crate::os::{PAGE, Result};

pub(super) fn create(call: Call, arguments: &mut CreateEvent) -> Result {
    let kind = match arguments.kind {
        EVENT_SIGNAL | EVENT_DEBUG => Kind::Signal,
        EVENT_MEMORY => Kind::MemoryFault,
        _ => Kind::Other,
    };
    let id = call.driver.events.create(kind, arguments.auto_reset != 0)?;
    (arguments.event_id, arguments.trigger_data, arguments.slot) = (id, id, id);
    // Without an offset, a signal gets no mailbox and is never woken by an interrupt.
    arguments.page_offset = if kind == Kind::Signal { MMAP_EVENTS } else { 0 };
    Ok(())
}

pub(super) fn wait(call: Call, arguments: &mut WaitEvents) -> Result {
    arguments.result = WAIT_FAIL;
    let mut events: Vec<EventData> = call.read_all(arguments.events, arguments.count)?;
    let wanted = events.iter().map(|event| Wanted {
        id: event.event_id,
        seen_age: event.payload[0],
    });
    let wanted: Vec<_> = wanted.collect();
    let all = arguments.wait_for_all != 0;
    let timeout = Duration::from_millis(arguments.timeout_ms.into());
    let Some(fired) = call.driver.events.wait(&wanted, all, timeout)? else {
        arguments.result = WAIT_TIMEOUT;
        return Ok(());
    };
    for (event, fired) in events.iter_mut().zip(fired) {
        match fired {
            Some(Fired {
                fault: Some(fault), ..
            }) => event.payload = bytemuck::cast(exception(fault)),
            Some(Fired {
                kind: Kind::Signal,
                age,
                ..
            }) if event.payload[0] != 0 => event.payload[0] = age,
            _ => {}
        }
    }
    arguments.result = WAIT_COMPLETE;
    call.write_all(arguments.events, events)
}

fn exception(fault: MemoryFault) -> MemoryException {
    MemoryException {
        not_present: 1,
        read_only: 0,
        no_execute: (fault.access == Access::Execute).into(),
        imprecise: 0,
        address: fault.address / PAGE * PAGE,
        gpu_id: fault.gpu.id(),
        error_type: 0,
    }
}
