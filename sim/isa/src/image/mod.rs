//! Image instructions: loads, stores and samples of an image's first level.
//!
//! Only the GPU ever touches a tiled image, so its texels are simply kept in rows here.

mod descriptor;
mod format;
mod sampler;

use self::descriptor::Image;
use self::format::Texel;
use self::sampler::Sampler;
use crate::FaultKind;
use crate::row::each_lane;
use crate::wave::Wave;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Op {
    Load,
    Store,
    Sample,
}

pub(crate) fn find(name: &str) -> Option<Op> {
    match name {
        "image_load" => Some(Op::Load),
        "image_store" => Some(Op::Store),
        // With one level, the level of detail makes no difference.
        "image_sample" | "image_sample_l" | "image_sample_lz" => Some(Op::Sample),
        _ => None,
    }
}

pub(crate) struct Instruction {
    pub(crate) op: Op,
    /// The row of each coordinate. One that the instruction lacks is zero.
    pub(crate) coordinates: [Option<u16>; 3],
    pub(crate) data: u16,
    /// A bit for each of the four components that has a row.
    pub(crate) components: u32,
    pub(crate) image: u8,
    pub(crate) sampler: u8,
    pub(crate) is_unnormalized: bool,
}

impl Instruction {
    pub(crate) fn run(&self, wave: &mut Wave) -> Result<(), FaultKind> {
        let exec = wave.s.exec();
        if exec == 0 {
            return Ok(());
        }
        let arch = wave.s.arch;
        let image = Image::read(arch, wave.s.tuple(self.image, 8))?;
        let sampler = (self.op == Op::Sample)
            .then(|| Sampler::read(wave.s.tuple(self.sampler, 4), self.is_unnormalized))
            .transpose()?;
        let components = (0..4).filter(|component| self.components >> component & 1 != 0);
        let rows = components.zip(usize::from(self.data)..);
        for lane in each_lane(exec) {
            let place = std::array::from_fn(|axis| match self.coordinates[axis] {
                Some(row) if axis < image.axes() => wave.v[usize::from(row)][lane],
                _ => 0,
            });
            let memory = &mut *wave.memory.global;
            if self.op == Op::Store {
                let mut texel = Texel::default();
                for (component, row) in rows.clone() {
                    texel[component] = wave.v[row][lane];
                }
                image.store(memory, place, texel)?;
                continue;
            }
            let texel = match &sampler {
                Some(sampler) => sampler.sample(&image, memory, place.map(f32::from_bits))?,
                None => image.load(memory, place)?.unwrap_or_default(),
            };
            for (component, row) in rows.clone() {
                wave.v[row][lane] = image.select(texel, component);
            }
        }
        Ok(())
    }
}
