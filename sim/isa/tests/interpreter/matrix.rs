//! Every MFMA shape, against a plain matrix product laid out as AMD's manual describes.

use half::{bf16, f16};

use crate::rig::{Row, check_rows, halves};

/// The shape that a mnemonic such as `v_mfma_f32_16x16x4f16` spells.
struct Shape<'a> {
    n: usize,
    k: usize,
    blocks: usize,
    input: &'a str,
    /// The values of k that one lane holds.
    run: usize,
}

impl<'a> Shape<'a> {
    fn new(line: &'a str) -> Self {
        let mnemonic = line.split_whitespace().nth(2).unwrap();
        let sizes: Vec<&str> = mnemonic["v_mfma_f32_".len()..].split('x').collect();
        let (k, input) = sizes[2].split_at(sizes[2].find(char::is_alphabetic).unwrap());
        let (n, k): (usize, usize) = (sizes[0].parse().unwrap(), k.parse().unwrap());
        let run = match input {
            "f32" | "f64" => 1,
            "bf16" => 2,
            _ => 4,
        };
        Self {
            n,
            k,
            blocks: 64 * run / (n * k),
            input,
            run,
        }
    }

    /// The bits of an element of A or B, and how many they are.
    fn factor(&self, value: i32) -> (u64, usize) {
        match self.input {
            "f64" => (f64::from(value).to_bits(), 64),
            "f32" => ((value as f32).to_bits().into(), 32),
            "f16" => (f16::from_f32(value as f32).to_bits().into(), 16),
            "i8" => ((value as u8).into(), 8),
            _ => (bf16::from_f32(value as f32).to_bits().into(), 16),
        }
    }

    /// Two registers that hold `element(block, row or column, k)`.
    fn factor_rows(&self, element: impl Fn(usize, usize, usize) -> i32) -> [Row; 2] {
        let mut lanes = [0; 64];
        for (block, i, k) in indexes(self.blocks, self.n, self.k) {
            let (bits, width) = self.factor(element(block, i, k));
            lanes[i + self.n * (block + self.blocks * (k / self.run))] |=
                bits << (k % self.run * width);
        }
        [0, 1].map(|half| lanes.map(|bits| halves(bits)[half]))
    }

    /// The registers that hold `element(block, row, column)`.
    fn result_rows(&self, element: impl Fn(usize, usize, usize) -> i32) -> Vec<Row> {
        let mut rows = vec![[0; 64]; 32];
        for (block, i, j) in indexes(self.blocks, self.n, self.n) {
            let value = element(block, i, j);
            let (item, lane) = match (self.input, self.n) {
                ("f64", 16) => (i / 4, 16 * (i % 4) + j),
                ("f64", _) => (0, 16 * i + 4 * block + j),
                (_, 4) => (i, 4 * block + j),
                (_, 16) => (4 * block + i % 4, 16 * (i / 4) + j),
                _ => (16 * block + 4 * (i / 8) + i % 4, 32 * (i / 4 % 2) + j),
            };
            match self.input {
                "f64" => {
                    [rows[2 * item][lane], rows[2 * item + 1][lane]] =
                        halves(f64::from(value).to_bits())
                }
                "i8" => rows[item][lane] = value as u32,
                _ => rows[item][lane] = (value as f32).to_bits(),
            }
        }
        rows
    }
}

fn indexes(x: usize, y: usize, z: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    (0..x * y * z).map(move |index| (index / (y * z), index / z % y, index % z))
}

/// Small integers, whose products and sums are exact in every type.
fn noise(seed: usize) -> impl Fn(usize, usize, usize) -> i32 + Copy {
    move |x, y, z| fastrand::Rng::with_seed((seed << 24 | x << 16 | y << 8 | z) as u64).i32(-9..=9)
}

/// Checks an instruction with A in v2, B in v4, and C and D in v6. `sources` gives the blocks whose
/// A and B a block uses.
fn check(prefix: &str, line: &str, sources: impl Fn(usize) -> (usize, usize)) {
    let (shape, a, b, c) = (Shape::new(line), noise(1), noise(2), noise(3));
    let rows = [
        &shape.factor_rows(a)[..],
        &shape.factor_rows(b),
        &shape.result_rows(c),
    ]
    .concat();
    let expected = shape.result_rows(|block, i, j| {
        let (a_block, b_block) = sources(block);
        c(block, i, j)
            + (0..shape.k)
                .map(|k| a(a_block, i, k) * b(b_block, j, k))
                .sum::<i32>()
    });
    check_rows(&format!("{prefix}\n{line}"), &rows, &expected);
}

#[test]
fn every_shape_whatever_exec_is() {
    let shapes = "\
        d3c00006 041a0902 v_mfma_f32_32x32x1f32 v[6:37], v2, v4, v[6:37]
        d3c10006 041a0902 v_mfma_f32_16x16x1f32 v[6:21], v2, v4, v[6:21]
        d3c20006 041a0902 v_mfma_f32_4x4x1f32 v[6:9], v2, v4, v[6:9]
        d3c40006 041a0902 v_mfma_f32_32x32x2f32 v[6:21], v2, v4, v[6:21]
        d3c50006 041a0902 v_mfma_f32_16x16x4f32 v[6:9], v2, v4, v[6:9]
        d3c80006 041a0902 v_mfma_f32_32x32x4f16 v[6:37], v[2:3], v[4:5], v[6:37]
        d3c90006 041a0902 v_mfma_f32_16x16x4f16 v[6:21], v[2:3], v[4:5], v[6:21]
        d3ca0006 041a0902 v_mfma_f32_4x4x4f16 v[6:9], v[2:3], v[4:5], v[6:9]
        d3cc0006 041a0902 v_mfma_f32_32x32x8f16 v[6:21], v[2:3], v[4:5], v[6:21]
        d3cd0006 041a0902 v_mfma_f32_16x16x16f16 v[6:9], v[2:3], v[4:5], v[6:9]
        d3d00006 041a0902 v_mfma_i32_32x32x4i8 v[6:37], v2, v4, v[6:37]
        d3d10006 041a0902 v_mfma_i32_16x16x4i8 v[6:21], v2, v4, v[6:21]
        d3d20006 041a0902 v_mfma_i32_4x4x4i8 v[6:9], v2, v4, v[6:9]
        d3d40006 041a0902 v_mfma_i32_32x32x8i8 v[6:21], v2, v4, v[6:21]
        d3d50006 041a0902 v_mfma_i32_16x16x16i8 v[6:9], v2, v4, v[6:9]
        d3e30006 041a0902 v_mfma_f32_32x32x4bf16_1k v[6:37], v[2:3], v[4:5], v[6:37]
        d3e40006 041a0902 v_mfma_f32_16x16x4bf16_1k v[6:21], v[2:3], v[4:5], v[6:21]
        d3e50006 041a0902 v_mfma_f32_4x4x4bf16_1k v[6:9], v[2:3], v[4:5], v[6:9]
        d3e60006 041a0902 v_mfma_f32_32x32x8bf16_1k v[6:21], v[2:3], v[4:5], v[6:21]
        d3e70006 041a0902 v_mfma_f32_16x16x16bf16_1k v[6:9], v[2:3], v[4:5], v[6:9]
        d3e80006 041a0902 v_mfma_f32_32x32x2bf16 v[6:37], v2, v4, v[6:37]
        d3e90006 041a0902 v_mfma_f32_16x16x2bf16 v[6:21], v2, v4, v[6:21]
        d3eb0006 041a0902 v_mfma_f32_4x4x2bf16 v[6:9], v2, v4, v[6:9]
        d3ec0006 041a0902 v_mfma_f32_32x32x4bf16 v[6:21], v2, v4, v[6:21]
        d3ed0006 041a0902 v_mfma_f32_16x16x8bf16 v[6:9], v2, v4, v[6:9]
        d3ee0006 041a0902 v_mfma_f64_16x16x4f64 v[6:13], v[2:3], v[4:5], v[6:13]
        d3ef0006 041a0902 v_mfma_f64_4x4x4f64 v[6:7], v[2:3], v[4:5], v[6:7]";
    for line in shapes.lines() {
        check("befe0181 s_mov_b64 exec, 1", line, |block| (block, block));
    }
}

#[test]
fn broadcasts() {
    let a = "d3c10906 041a0902 v_mfma_f32_16x16x1f32 v[6:21], v2, v4, v[6:21] cbsz:1 abid:1";
    check("", a, |block| (block | 1, block));
    let b = "d3c10006 c41a0902 v_mfma_f32_16x16x1f32 v[6:21], v2, v4, v[6:21] blgp:6";
    check("", b, |block| (block, 2));
}

#[test]
fn accumulators_and_constant_addends() {
    let program = "
        d3d94008 18000102 v_accvgpr_write_b32 a8, v2
        d3c58000 0bca0708 v_mfma_f32_16x16x4f32 a[0:3], a8, v3, 1.0
        d3c58004 04020502 v_mfma_f32_16x16x4f32 a[4:7], v2, v2, a[0:3]
        d3d84003 18000107 v_accvgpr_read_b32 v3, a7";
    let all = |value: f32| [value.to_bits(); 64];
    check_rows(
        program,
        &[all(2.0), all(3.0)],
        &[all(1.0 + 4.0 * 6.0 + 4.0 * 4.0)],
    );
}
