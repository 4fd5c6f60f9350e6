//! Reading an image between its texels and past its edges, as a descriptor of four words says.

use super::descriptor::{Image, Kind};
use super::format::Texel;
use crate::FaultKind;
use crate::bits::Bits;
use crate::memory::GuestMemory;

/// The hardware rounds a coordinate to this many steps for each texel.
const STEPS: i64 = 256;

#[derive(Clone, Copy)]
enum Edge {
    Wrap,
    Mirror,
    Clamp,
    Border,
}

impl Edge {
    /// The texel that stands for the one at `index`, unless the border does.
    fn resolve(self, index: i64, size: u32) -> Option<u32> {
        let size = i64::from(size);
        let resolved = match self {
            Self::Wrap => index.rem_euclid(size),
            Self::Mirror => index
                .rem_euclid(2 * size)
                .min((-1 - index).rem_euclid(2 * size)),
            Self::Clamp => index.clamp(0, size - 1),
            Self::Border => index,
        };
        (0..size).contains(&resolved).then_some(resolved as u32)
    }
}

pub(super) struct Sampler {
    edges: [Edge; 3],
    is_normalized: bool,
    is_linear: [bool; 3],
}

/// The one or two texels along an axis, each with its weight.
type Taps = [(Option<u32>, f32); 2];

impl Sampler {
    pub(super) fn read(words: &[u32], is_unnormalized: bool) -> Result<Self, FaultKind> {
        let edge = |axis: u32| match (words[0].field(3 * axis, 3), words[3] >> 30) {
            (0, _) => Ok(Edge::Wrap),
            (1, _) => Ok(Edge::Mirror),
            (2, _) => Ok(Edge::Clamp),
            (6, 0) => Ok(Edge::Border),
            _ => Err(FaultKind::Unsupported("this rule for an image's edge")),
        };
        let in_plane = words[2].bit(20);
        let in_depth = match words[2].field(24, 2) {
            0 => in_plane,
            filter => filter == 2,
        };
        Ok(Self {
            edges: [edge(0)?, edge(1)?, edge(2)?],
            is_normalized: !is_unnormalized && !words[0].bit(15),
            is_linear: [in_plane, in_plane, in_depth],
        })
    }

    fn taps(&self, image: &Image, axis: usize, coordinate: f32) -> Taps {
        let (size, only) = (image.size[axis], |index| [(index, 1.0), (None, 0.0)]);
        if axis >= image.axes() {
            return only(Some(0));
        } else if axis == 2 && image.kind == Kind::Layers {
            return only(Edge::Clamp.resolve(coordinate.round_ties_even() as i64, size));
        }
        let texels = f64::from(coordinate) * if self.is_normalized { size.into() } else { 1.0 };
        let steps = (texels.clamp(-1e12, 1e12) * STEPS as f64).round() as i64;
        let texel = |steps: i64| self.edges[axis].resolve(steps.div_euclid(STEPS), size);
        if !self.is_linear[axis] || image.format.is_integer() {
            return only(texel(steps));
        }
        let before = steps - STEPS / 2;
        let weight = before.rem_euclid(STEPS) as f32 / STEPS as f32;
        [
            (texel(before), 1.0 - weight),
            (texel(before + STEPS), weight),
        ]
    }

    pub(super) fn sample(
        &self,
        image: &Image,
        memory: &mut GuestMemory,
        place: [f32; 3],
    ) -> Result<Texel, FaultKind> {
        let taps: [Taps; 3] = std::array::from_fn(|axis| self.taps(image, axis, place[axis]));
        let mut sum = [0.0; 4];
        for corner in 0..8 {
            let [x, y, z] = std::array::from_fn(|axis| taps[axis][corner >> axis & 1]);
            let weight = x.1 * y.1 * z.1;
            let (Some(x), Some(y), Some(z), true) = (x.0, y.0, z.0, weight > 0.0) else {
                continue;
            };
            let texel = image.load(memory, [x, y, z])?.unwrap_or_default();
            if weight == 1.0 {
                return Ok(texel);
            }
            for (sum, channel) in sum.iter_mut().zip(texel) {
                *sum += weight * f32::from_bits(channel);
            }
        }
        Ok(sum.map(f32::to_bits))
    }
}
