//! An image, as its descriptor of eight words tells it.

use super::format::{Format, Texel};
use crate::arch::Family::{Cdna, Rdna3, Rdna4};
use crate::bits::{Bits, join};
use crate::memory::GuestMemory;
use crate::{Access, Arch, FaultKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Line,
    Plane,
    Volume,
    Layers,
}

pub(super) struct Image {
    pub(super) kind: Kind,
    pub(super) format: Format,
    /// The width, the height, and the depth or the number of layers.
    pub(super) size: [u32; 3],
    base: u64,
    pitch: u32,
    selectors: u32,
}

impl Image {
    pub(super) fn read(arch: Arch, words: &[u32]) -> Result<Self, FaultKind> {
        let kind = match words[3] >> 28 {
            8 => Kind::Line,
            9 => Kind::Plane,
            10 => Kind::Volume,
            13 => Kind::Layers,
            _ => return Err(FaultKind::Unsupported("this kind of image")),
        };
        let wide = |bits| words[1] >> 30 | words[2].field(0, bits) << 2;
        let (format, width, height, depth, pitch) = match arch.family() {
            Cdna => (
                Format::of_parts(words[1].field(20, 6), words[1].field(26, 4)),
                words[2].field(0, 14),
                words[2].field(14, 14),
                words[4].field(0, 13),
                words[4].field(13, 16),
            ),
            Rdna3 => (
                Format::numbered(words[1].field(20, 8)),
                wide(12),
                words[2].field(14, 14),
                words[4].field(0, 13),
                words[4].field(0, 14),
            ),
            Rdna4 => (
                Format::numbered(words[1].field(17, 8)),
                wide(14),
                words[2].field(14, 16),
                words[4].field(0, 14),
                words[4].field(0, 16),
            ),
        };
        let size = match kind {
            Kind::Line => [width, 0, 0],
            Kind::Plane => [width, height, 0],
            Kind::Volume | Kind::Layers => [width, height, depth],
        };
        let has_pitch = kind == Kind::Plane && words[3].field(20, 5) == 0;
        Ok(Self {
            kind,
            format: format.ok_or(FaultKind::Unsupported("this format of image"))?,
            size: size.map(|last| last + 1),
            base: join(words[0], words[1].field(0, 8)) << 8,
            pitch: 1 + if has_pitch { pitch.max(width) } else { width },
            selectors: words[3],
        })
    }

    /// How many coordinates name a texel.
    pub(super) fn axes(&self) -> usize {
        match self.kind {
            Kind::Line => 1,
            Kind::Plane => 2,
            Kind::Volume | Kind::Layers => 3,
        }
    }

    fn address(&self, place: [u32; 3]) -> Option<u64> {
        let [x, y, z] = place.map(u64::from);
        let index = (z * u64::from(self.size[1]) + y) * u64::from(self.pitch) + x;
        (place.iter().zip(self.size).all(|(&at, size)| at < size))
            .then(|| self.base + index * self.format.bytes() as u64)
    }

    /// The texel's channels, unless it lies outside.
    pub(super) fn load(
        &self,
        memory: &mut GuestMemory,
        place: [u32; 3],
    ) -> Result<Option<Texel>, FaultKind> {
        let Some(address) = self.address(place) else {
            return Ok(None);
        };
        let mut stored = [0; 4];
        match self.format.bytes() {
            bytes @ ..4 => stored[0] = memory.read_short(address, bytes)?,
            bytes => memory.read(address, Access::Read, &mut stored[..bytes / 4])?,
        }
        Ok(Some(self.format.unpack(stored)))
    }

    /// A store outside the image does nothing.
    pub(super) fn store(
        &self,
        memory: &mut GuestMemory,
        place: [u32; 3],
        components: Texel,
    ) -> Result<(), FaultKind> {
        let Some(address) = self.address(place) else {
            return Ok(());
        };
        let feeding = |channel| (0..4).find(|&it| self.selector(it) == 4 + channel as u32);
        let channels =
            std::array::from_fn(|channel| feeding(channel).map_or(0, |it| components[it]));
        let stored = self.format.pack(channels);
        match self.format.bytes() {
            bytes @ ..4 => memory.write_short(address, bytes, stored[0]),
            bytes => memory.write(address, &stored[..bytes / 4]),
        }
    }

    fn selector(&self, component: usize) -> u32 {
        self.selectors.field(3 * component as u32, 3)
    }

    /// What a kernel gets as this component: a channel, zero or one.
    pub(super) fn select(&self, channels: Texel, component: usize) -> u32 {
        match self.selector(component) {
            1 => self.format.one(),
            channel @ 4.. => channels[channel as usize - 4],
            _ => 0,
        }
    }
}
