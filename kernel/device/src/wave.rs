//! The threads that run in step: 64 on an Instinct, and 32 on a Radeon.
//!
//! Only the lanes that reach a call take part in it. A shuffle from any other gives zero.

use crate::Pod;

/// The number of lanes in a wave.
#[doc(alias = "warpSize")]
#[inline(always)]
pub fn size() -> usize {
    linked!(safe fn wave_size() -> u32);
    wave_size() as usize
}

/// This thread's number in its wave.
#[inline(always)]
pub fn lane() -> usize {
    linked!(safe fn lane() -> u32);
    lane() as usize
}

/// A bit for each lane in which `condition` holds.
#[inline(always)]
pub fn ballot(condition: bool) -> u64 {
    together!(ballot(condition))
}

/// Whether `condition` holds in any lane.
#[inline(always)]
pub fn any(condition: bool) -> bool {
    ballot(condition) != 0
}

/// Whether `condition` holds in every lane.
#[inline(always)]
pub fn all(condition: bool) -> bool {
    !any(!condition)
}

/// The `value` of the lane `source`, which wraps around.
#[doc(alias = "__shfl")]
#[inline(always)]
pub fn shuffle<T: Pod>(mut value: T, source: usize) -> T {
    let address = (source & (size() - 1)) as u32 * 4;
    for part in bytemuck::bytes_of_mut(&mut value).chunks_mut(4) {
        let mut word = [0; 4];
        word[..part.len()].copy_from_slice(part);
        #[allow(unused_unsafe)]
        // SAFETY: the lane is in the wave, and one that takes no part reads as zero.
        let other: u32 = unsafe { together!(ds_bpermute(address, u32::from_ne_bytes(word))) };
        part.copy_from_slice(&other.to_ne_bytes()[..part.len()]);
    }
    value
}

/// The `value` of the lane that is so many further on, or this one's if there is none.
#[inline(always)]
pub fn shuffle_down<T: Pod>(value: T, by: usize) -> T {
    shuffle(value, lane() + if by < size() - lane() { by } else { 0 })
}

/// The `value` of the lane that is so many before, or this one's if there is none.
#[inline(always)]
pub fn shuffle_up<T: Pod>(value: T, by: usize) -> T {
    shuffle(value, lane() - if by <= lane() { by } else { 0 })
}

/// The `value` of the lane whose number differs in these bits.
#[inline(always)]
pub fn shuffle_xor<T: Pod>(value: T, bits: usize) -> T {
    shuffle(value, lane() ^ bits)
}

/// Combines the values of all lanes, and gives each the result. `combine` must not care about the
/// order of its arguments.
#[inline(always)]
pub fn reduce<T: Pod>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    for bit in 0..6 {
        if 1 << bit < size() {
            value = combine(value, shuffle_xor(value, 1 << bit));
        }
    }
    value
}
