//! The macros of AMD SMI's header that take arguments.

#![allow(non_snake_case)]

use crate::amdsmi_evt_notification_type_t;

/// The bit of `event` in a mask of notifications, or 0 for a value that has none.
pub const fn AMDSMI_EVENT_MASK_FROM_INDEX(event: amdsmi_evt_notification_type_t) -> u64 {
    match event.0 {
        index @ 1..=64 => 1 << (index - 1),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_count_their_bits_from_one() {
        let mask = |index| AMDSMI_EVENT_MASK_FROM_INDEX(amdsmi_evt_notification_type_t(index));
        assert_eq!([0, 1, 3, 64, 65].map(mask), [0, 1, 4, 1 << 63, 0]);
    }
}
