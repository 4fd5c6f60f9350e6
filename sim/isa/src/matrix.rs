//! The matrix unit: MFMA instructions, which compute D = A × B + C whatever EXEC is.
//!
//! An instruction multiplies `blocks` independent pairs of an N × K and a K × N matrix. Lane
//! `(group * blocks + block) * N + i` holds a run of consecutive k of row i of A, and of column i
//! of B. The runs are the elements of the lane's registers, and the groups follow one another in k.

use bytemuck::{Zeroable, cast_mut, cast_ref};

use crate::bits::{Bits, join, split};
use crate::float::{flush, from_normal_half};
use crate::row::{ALL_LANES, LANES, Row};
use crate::simd::MultiplyAdd;
use crate::vector::Place;
use crate::wave::Wave;
use crate::{FaultKind, Simd};

/// The type of A and B, and how many elements a lane holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    F32,
    F16x4,
    Bf16x2,
    Bf16x4,
    I8x4,
    F64,
}

/// A row of the table.
pub(crate) struct Op {
    number: u32,
    pub(crate) name: &'static str,
    input: Input,
    /// N.
    size: usize,
    blocks: usize,
}

macro_rules! table {
    ($($number:literal $name:ident $input:ident $size:literal $blocks:literal;)*) => {
        &[$(Op { number: $number, name: stringify!($name), input: Input::$input, size: $size, blocks: $blocks }),*]
    };
}

static OPS: &[Op] = table! {
    //                              input   N  blocks
     64 v_mfma_f32_32x32x1f32       F32     32  2;
     65 v_mfma_f32_16x16x1f32       F32     16  4;
     66 v_mfma_f32_4x4x1f32         F32      4 16;
     68 v_mfma_f32_32x32x2f32       F32     32  1;
     69 v_mfma_f32_16x16x4f32       F32     16  1;
     72 v_mfma_f32_32x32x4f16       F16x4   32  2;
     73 v_mfma_f32_16x16x4f16       F16x4   16  4;
     74 v_mfma_f32_4x4x4f16         F16x4    4 16;
     76 v_mfma_f32_32x32x8f16       F16x4   32  1;
     77 v_mfma_f32_16x16x16f16      F16x4   16  1;
     80 v_mfma_i32_32x32x4i8        I8x4    32  2;
     81 v_mfma_i32_16x16x4i8        I8x4    16  4;
     82 v_mfma_i32_4x4x4i8          I8x4     4 16;
     84 v_mfma_i32_32x32x8i8        I8x4    32  1;
     85 v_mfma_i32_16x16x16i8       I8x4    16  1;
     99 v_mfma_f32_32x32x4bf16_1k   Bf16x4  32  2;
    100 v_mfma_f32_16x16x4bf16_1k   Bf16x4  16  4;
    101 v_mfma_f32_4x4x4bf16_1k     Bf16x4   4 16;
    102 v_mfma_f32_32x32x8bf16_1k   Bf16x4  32  1;
    103 v_mfma_f32_16x16x16bf16_1k  Bf16x4  16  1;
    104 v_mfma_f32_32x32x2bf16      Bf16x2  32  2;
    105 v_mfma_f32_16x16x2bf16      Bf16x2  16  4;
    107 v_mfma_f32_4x4x2bf16        Bf16x2   4 16;
    108 v_mfma_f32_32x32x4bf16      Bf16x2  32  1;
    109 v_mfma_f32_16x16x8bf16      Bf16x2  16  1;
    110 v_mfma_f64_16x16x4f64       F64     16  1;
    111 v_mfma_f64_4x4x4f64         F64      4  4;
};

pub(crate) fn find(number: u32) -> Option<&'static Op> {
    OPS.iter().find(|op| op.number == number)
}

impl Op {
    pub(crate) fn is_double(&self) -> bool {
        self.input == Input::F64
    }

    /// The registers that C and D take.
    fn result_rows(&self) -> usize {
        (self.size * self.size * self.blocks / LANES) << usize::from(self.is_double())
    }
}

/// The lanes that A and B are really taken from, when `cbsz`, `abid` or `blgp` is set.
pub(crate) struct Broadcast([[u8; LANES]; 2]);

impl Broadcast {
    pub(crate) fn new(
        op: &Op,
        cbsz: u32,
        abid: u32,
        blgp: u32,
    ) -> Result<Option<Box<Self>>, FaultKind> {
        if cbsz == 0 && blgp == 0 {
            return Ok(None);
        }
        if op.is_double() {
            return Err(FaultKind::Unsupported(
                "broadcasts in a double-precision MFMA",
            ));
        }
        let (size, blgp) = (op.size, blgp as usize);
        // Each run of 2^cbsz blocks shares the A of its block number abid.
        let a_lane = |lane: usize| match cbsz {
            0 => lane,
            _ => (((lane / size) >> cbsz << cbsz) + abid as usize) * size + lane % size,
        };
        let b_lane = |lane: usize| match blgp {
            0 => lane,
            1 | 2 => lane % 32 + 32 * (blgp - 1),
            3 => lane + 16,
            _ => lane % 16 + 16 * (blgp - 4),
        };
        let lanes =
            |from: &dyn Fn(usize) -> usize| std::array::from_fn(|lane| (from(lane) % LANES) as u8);
        Ok(Some(Box::new(Self([lanes(&a_lane), lanes(&b_lane)]))))
    }
}

pub(crate) struct Operands {
    pub(crate) a: u16,
    pub(crate) b: u16,
    pub(crate) addend: Place,
    pub(crate) destination: u16,
    pub(crate) broadcast: Option<Box<Broadcast>>,
}

pub(crate) struct Instruction {
    /// The op's N and blocks, if it can run with no copy of any operand.
    in_place: Option<(u8, u8)>,
    op: &'static Op,
    operands: Operands,
}

#[derive(Zeroable)]
pub(crate) struct Workspace {
    /// A and B, with a row for each element of a lane.
    factors: [[Row; 4]; 2],
}

impl Instruction {
    pub(crate) fn new(op: &'static Op, operands: Operands) -> Self {
        let Operands {
            a, b, destination, ..
        } = operands;
        let results = destination..destination + op.result_rows() as u16;
        let in_place = op.input == Input::F32
            && operands.broadcast.is_none()
            && matches!(operands.addend, Place::Vector(row) if row == destination)
            && !results.contains(&a)
            && !results.contains(&b);
        Self {
            in_place: in_place.then_some((op.size as u8, op.blocks as u8)),
            op,
            operands,
        }
    }

    /// Belongs in the body of [`Simd::run_with_self`].
    #[inline(always)]
    pub(crate) fn run(&self, simd: Simd, wave: &mut Wave) {
        match self.in_place {
            Some((16, 1)) => self.run_in_place::<16, 1>(simd, wave.v),
            Some((16, _)) => self.run_in_place::<16, 4>(simd, wave.v),
            Some((32, 1)) => self.run_in_place::<32, 1>(simd, wave.v),
            Some((32, _)) => self.run_in_place::<32, 2>(simd, wave.v),
            _ => self.run_any(wave),
        }
    }

    /// Adds to D a product of factors that need no widening and lie outside it.
    #[inline(always)]
    fn run_in_place<const N: usize, const BLOCKS: usize>(&self, simd: Simd, rows: &mut [Row]) {
        let Operands {
            a, b, destination, ..
        } = self.operands;
        let (before, rest) = rows.split_at_mut(destination.into());
        let (d, after) = rest.split_at_mut(N * N * BLOCKS / LANES);
        let [a, b] = [a, b].map(usize::from).map(|row| {
            before
                .get(row)
                .unwrap_or_else(|| &after[row - before.len() - d.len()])
        });
        add_product::<f32, N, BLOCKS>(simd, a, b, d);
    }

    #[inline(never)]
    fn run_any(&self, wave: &mut Wave) {
        let (op, operands, simd) = (self.op, &self.operands, wave.simd);
        let [a, b] = &mut wave.workspace.matrix.factors;
        let elements = unpack(simd, op.input, &wave.v[operands.a.into()..], a);
        unpack(simd, op.input, &wave.v[operands.b.into()..], b);
        let (a, b) = (&mut a[..elements], &mut b[..elements]);
        if let Some(Broadcast([a_lanes, b_lanes])) = operands.broadcast.as_deref() {
            rearrange(a, a_lanes);
            rearrange(b, b_lanes);
        }

        let (first, count) = (usize::from(operands.destination), op.result_rows());
        match operands.addend {
            Place::Vector(row) if row == operands.destination => {}
            Place::Vector(row) => wave
                .v
                .copy_within(row.into()..usize::from(row) + count, first),
            Place::Uniform(operand) => {
                let words = split(wave.s.read(operand));
                for (index, row) in wave.v[first..][..count].iter_mut().enumerate() {
                    row.splat(simd, words[if op.is_double() { index % 2 } else { 0 }]);
                }
            }
        }

        let accumulate = match (op.input, op.size, op.blocks) {
            (Input::F64, 16, _) => accumulate_doubles::<16>,
            (Input::F64, ..) => accumulate_doubles::<4>,
            (Input::I8x4, 4, _) => accumulate::<i32, 4, 16>,
            (Input::I8x4, 16, 1) => accumulate::<i32, 16, 1>,
            (Input::I8x4, 16, _) => accumulate::<i32, 16, 4>,
            (Input::I8x4, _, 1) => accumulate::<i32, 32, 1>,
            (Input::I8x4, ..) => accumulate::<i32, 32, 2>,
            (_, 4, _) => accumulate::<f32, 4, 16>,
            (_, 16, 1) => accumulate::<f32, 16, 1>,
            (_, 16, _) => accumulate::<f32, 16, 4>,
            (_, _, 1) => accumulate::<f32, 32, 1>,
            _ => accumulate::<f32, 32, 2>,
        };
        accumulate(simd, a, b, &mut wave.v[first..][..count]);
    }
}

/// Widens a factor's elements to a row each, and returns how many rows that fills. A double stays
/// in its two. The 16-bit types lose their denormals, as they do on the MI200.
#[inline(always)]
fn unpack(simd: Simd, input: Input, registers: &[Row], to: &mut [Row; 4]) -> usize {
    let count = match input {
        Input::F32 => 1,
        Input::Bf16x2 | Input::F64 => 2,
        Input::F16x4 | Input::Bf16x4 | Input::I8x4 => 4,
    };
    for (index, row) in to[..count].iter_mut().enumerate() {
        let (halves, shift) = (&registers[index / 2], 16 * (index as u32 % 2));
        match input {
            Input::F32 | Input::F64 => row.blend(simd, &registers[index], ALL_LANES),
            Input::F16x4 => row.update(simd, move |lane, _| {
                from_normal_half(halves[lane] >> shift).to_bits()
            }),
            Input::Bf16x2 | Input::Bf16x4 => {
                row.update(simd, move |lane, _| {
                    flush(f32::from_bits(halves[lane] >> shift << 16)).to_bits()
                });
            }
            Input::I8x4 => {
                let bytes = &registers[0];
                row.update(simd, move |lane, _| {
                    bytes[lane].signed_field(8 * index as u32, 8) as u32
                });
            }
        }
    }
    count
}

#[cold]
fn rearrange(rows: &mut [Row], from: &[u8; LANES]) {
    for row in rows {
        *row = Row(from.map(|lane| row[usize::from(lane)]));
    }
}

/// Adds A × B to 32-bit results.
fn accumulate<T: MultiplyAdd, const N: usize, const BLOCKS: usize>(
    simd: Simd,
    a: &[Row],
    b: &[Row],
    d: &mut [Row],
) {
    simd.run_with_self(
        d,
        #[inline(always)]
        move |simd, d| {
            let d = &mut d[..N * N * BLOCKS / LANES];
            for (a, b) in a.iter().zip(b) {
                add_product::<T, N, BLOCKS>(simd, a, b, d);
            }
        },
    );
}

/// Adds the product of one row of each factor. The results lie in tiles of four matrix rows: four
/// registers deep and N lanes wide, in order across the lanes and then down the registers.
#[inline(always)]
fn add_product<T: MultiplyAdd, const N: usize, const BLOCKS: usize>(
    simd: Simd,
    a: &Row,
    b: &Row,
    d: &mut [Row],
) {
    let a = cast_ref::<Row, [T; LANES]>(a);
    // By value, so that B stays in the host's registers while D is written.
    let b = *cast_ref::<Row, [T; LANES]>(b);
    let b = b.as_chunks::<N>().0;
    for tile in 0..BLOCKS * N / 4 {
        let (registers, run, block) = (tile / (LANES / N) * 4, tile % (LANES / N), tile / (N / 4));
        let d = &mut d[registers..][..4];
        let mut sums = [[T::zeroed(); N]; 4];
        for row in 0..4 {
            sums[row] = cast_ref::<Row, [T; LANES]>(&d[row]).as_chunks().0[run];
        }
        for group in 0..LANES / (BLOCKS * N) {
            for row in 0..4 {
                let factor = a[group * BLOCKS * N + 4 * tile + row];
                factor.multiply_add(simd, &b[group * BLOCKS + block], &mut sums[row]);
            }
        }
        for row in 0..4 {
            cast_mut::<Row, [T; LANES]>(&mut d[row]).as_chunks_mut().0[run] = sums[row];
        }
    }
}

#[inline(always)]
fn doubles(pair: &[Row]) -> [f64; LANES] {
    let (low, high) = (&pair[0], &pair[1]);
    let mut values = [0.0; LANES];
    for lane in 0..LANES {
        values[lane] = f64::from_bits(join(low[lane], high[lane]));
    }
    values
}

/// Adds A × B to double-precision results, for which K is 4 and the blocks are 16 lanes wide
/// together. Each 16 lanes of a register pair hold the next matrix row of every block.
fn accumulate_doubles<const N: usize>(simd: Simd, a: &[Row], b: &[Row], d: &mut [Row]) {
    simd.run_with_self(
        d,
        #[inline(always)]
        move |simd, d| {
            let (a, b, blocks) = (doubles(a), doubles(b), 16 / N);
            let b = b.as_chunks::<N>().0;
            for (index, pair) in d[..N / 2].as_chunks_mut::<2>().0.iter_mut().enumerate() {
                let mut results = doubles(pair);
                for (run, sums) in results.as_chunks_mut().0.iter_mut().enumerate() {
                    let (row, block) = (4 * index + run / blocks, run % blocks);
                    for k in 0..4 {
                        a[16 * k + N * block + row].multiply_add(
                            simd,
                            &b[k * blocks + block],
                            sums,
                        );
                    }
                }
                let [low, high] = pair;
                for lane in 0..LANES {
                    [low[lane], high[lane]] = split(results[lane].to_bits());
                }
            }
        },
    );
}
