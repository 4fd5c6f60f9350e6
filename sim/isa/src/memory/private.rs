//! The private memory of a wave's work-items, where they keep their stacks.
//!
//! It is interleaved as on the hardware, with a row for each dword, so that spilling a register
//! copies one row. Each wave sees its own at the base address 0.

use bytemuck::{bytes_of, bytes_of_mut};

use super::element::{gather, scatter};
use crate::row::{Row, each_lane, first_lane, lanes_where};
use crate::{Access, FaultKind, PRIVATE_APERTURE, Simd};

pub(crate) struct Private<'a>(pub(crate) &'a mut [Row]);

impl Private<'_> {
    /// Checks every lane's access, and returns the row if all start at the beginning of the same.
    fn check(
        &self,
        simd: Simd,
        offsets: &Row,
        lanes: u64,
        bytes: usize,
        access: Access,
    ) -> Result<Option<usize>, FaultKind> {
        let Some(first) = first_lane(lanes).map(|lane| offsets[lane]) else {
            return Ok(None);
        };
        let others = lanes & lanes_where(simd, move |lane| offsets[lane] != first);
        for offset in std::iter::once(first).chain(each_lane(others).map(|lane| offsets[lane])) {
            if offset as usize + bytes > 4 * self.0.len() {
                let address = PRIVATE_APERTURE + u64::from(offset);
                return Err(FaultKind::Memory {
                    address,
                    bytes: bytes as u32,
                    access,
                });
            }
        }
        Ok((others == 0 && bytes >= 4 && first.is_multiple_of(4)).then_some(first as usize / 4))
    }

    fn byte(&mut self, lane: usize, offset: usize) -> &mut u8 {
        &mut bytes_of_mut(&mut self.0[offset / 4][lane])[offset % 4]
    }

    pub(super) fn load<const BYTES: usize>(
        &mut self,
        simd: Simd,
        offsets: &Row,
        lanes: u64,
        to: &mut [Row],
    ) -> Result<(), FaultKind> {
        match self.check(simd, offsets, lanes, BYTES, Access::Read)? {
            Some(row) => blend_rows(simd, &mut to[..BYTES / 4], &self.0[row..], lanes),
            None => gather::<BYTES>(to, lanes, |lane| {
                self.get(lane, offsets[lane] as usize, BYTES)
            }),
        }
        Ok(())
    }

    pub(super) fn store<const BYTES: usize>(
        &mut self,
        simd: Simd,
        offsets: &Row,
        lanes: u64,
        from: &[Row],
    ) -> Result<(), FaultKind> {
        match self.check(simd, offsets, lanes, BYTES, Access::Write)? {
            Some(row) => blend_rows(simd, &mut self.0[row..], &from[..BYTES / 4], lanes),
            None => scatter::<BYTES>(from, lanes, |lane, data| {
                self.put(lane, offsets[lane] as usize, &bytes_of(&data)[..BYTES]);
            }),
        }
        Ok(())
    }

    #[inline(never)]
    fn get(&mut self, lane: usize, offset: usize, bytes: usize) -> super::element::Data {
        let mut data = [0; 4];
        for (byte, offset) in bytes_of_mut(&mut data)[..bytes].iter_mut().zip(offset..) {
            *byte = *self.byte(lane, offset);
        }
        data
    }

    #[inline(never)]
    fn put(&mut self, lane: usize, offset: usize, bytes: &[u8]) {
        for (&byte, offset) in bytes.iter().zip(offset..) {
            *self.byte(lane, offset) = byte;
        }
    }
}

fn blend_rows(simd: Simd, to: &mut [Row], from: &[Row], lanes: u64) {
    for (to, from) in to.iter_mut().zip(from) {
        to.blend(simd, from, lanes);
    }
}
