//! Guesses where a wave's loads go next. Kernels walk matrices in steps of many pages, which the
//! host's own prefetchers do not follow.

/// Loads are told apart by the register that they fill, modulo this.
const SLOTS: usize = 64;

/// For each load, the low half of its last address and the step that led there.
pub(crate) struct Strides([(u32, i32); SLOTS]);

impl Strides {
    pub(crate) const NONE: Self = Self([(0, 0); SLOTS]);

    /// Notes a load, and gives its step if it has taken the same one twice in a row.
    #[inline(always)]
    pub(super) fn follow(&mut self, register: u16, address: u64) -> Option<i32> {
        let (last, stride) = &mut self.0[usize::from(register) % SLOTS];
        let step = (address as u32).wrapping_sub(*last) as i32;
        let steady = step == *stride && step != 0;
        (*last, *stride) = (address as u32, step);
        steady.then_some(step)
    }
}
