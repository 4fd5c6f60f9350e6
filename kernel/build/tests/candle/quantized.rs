//! `quantized`, whose kernels count on warps of 32 throughout.

use hip::{Buffer, Grid, f16};

use crate::number::{assert_near, zeros};
use crate::{STREAM, launch};

const ROWS: usize = 128;
const DEPTH: usize = 512;
const BLOCK: usize = 32;

/// A matrix in the format `q4_0` or `q8_0`, and its values.
fn weights(bits: usize) -> (Buffer<u8>, Vec<f64>) {
    let (mut bytes, mut values) = (Vec::new(), Vec::new());
    for block in 0..ROWS * DEPTH / BLOCK {
        let scale = (1 + block % 3) as f64 / 4.0;
        let codes: [u8; BLOCK] =
            std::array::from_fn(|i| ((block * 37 + i * i * 11) % (1 << bits)) as u8);
        bytes.extend(f16::from_f64(scale).to_le_bytes());
        if bits == 4 {
            bytes.extend((0..BLOCK / 2).map(|i| codes[i] | codes[i + BLOCK / 2] << 4));
            values.extend(codes.map(|code| scale * (f64::from(code) - 8.0)));
        } else {
            bytes.extend(codes);
            values.extend(codes.map(|code| scale * f64::from(code.cast_signed())));
        }
    }
    (STREAM.upload(&bytes).unwrap(), values)
}

#[test]
#[ignore = "needs a GPU, gfx90a or gfx1100: run `cargo xtask test --full`"]
fn quantized_products_are_exact_on_whole_numbers() {
    // Each block has 127 for its largest, so quantizing loses nothing. Its place differs between the
    // blocks of a wave, as do their scales and sums.
    let input = Vec::from_iter((0..2 * DEPTH).map(|i| {
        let code = if i % BLOCK == i / BLOCK {
            127
        } else {
            (i * i % 41) as i32 - 20
        };
        code as f32 * (1 + i / BLOCK % 2) as f32
    }));
    let (x, mut packed) = (
        STREAM.upload(&input).unwrap(),
        zeros::<u8>(2 * DEPTH / BLOCK * 36),
    );
    let (rows, depth) = (ROWS as i32, DEPTH as i32);
    launch!(
        "quantize_q8_1",
        Grid::new([DEPTH / 256, 2], 256),
        &x,
        &mut packed,
        depth,
        depth
    );

    for bits in [4, 8] {
        let ((matrix, values), format) = (weights(bits), format!("q{bits}_0"));
        let dot = |row: &[f64], x: &[f32]| {
            row.iter()
                .zip(x)
                .map(|(a, &x)| a * f64::from(x))
                .sum::<f64>()
        };
        let products = || {
            input
                .chunks(DEPTH)
                .flat_map(|x| values.chunks(DEPTH).map(|row| dot(row, x)))
        };

        let (mut all, blocks) = (zeros::<f32>(values.len()), values.len() / BLOCK);
        launch!(
            format!("dequantize_block_{format}_f32"),
            Grid::new(blocks / 8, 32),
            &matrix,
            &mut all,
            blocks as i32
        );
        assert_near("dequantize", &all, values.iter().copied(), 0.0);

        let mut y = zeros::<f32>(ROWS);
        launch!(
            format!("dequantize_mul_mat_vec_{format}_cuda"),
            Grid::new(ROWS / 2, [32, 2]),
            &matrix,
            &x,
            &mut y,
            depth,
            rows
        );
        assert_near("the vector's product", &y, products().take(ROWS), 0.0);

        let mut y = zeros::<f32>(ROWS);
        launch!(
            format!("mul_mat_vec_{format}_q8_1_cuda1"),
            Grid::new(ROWS, [32, 4]),
            &matrix,
            &packed,
            &mut y,
            depth,
            rows,
            depth,
            rows
        );
        assert_near(
            "the quantized vector's product",
            &y,
            products().take(ROWS),
            0.0,
        );

        let (mut y, grid) = (
            zeros::<f32>(2 * ROWS),
            Grid::new(if bits == 4 { 1 } else { 2 }, [32, 4]),
        );
        launch!(
            format!("mul_mat_{format}"),
            grid,
            &matrix,
            &packed,
            &mut y,
            depth,
            rows,
            2,
            depth,
            rows
        );
        assert_near("the matrix's product", &y, products(), 0.0);
    }
}
