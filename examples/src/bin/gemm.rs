//! Multiplies two matrices with rocBLAS: `gemm [M N K]`.

use rocblas::{Blas, View, ViewMut};
use rocm_examples::{check, first_device, random, sizes};

fn main() -> anyhow::Result<()> {
    let [m, n, k] = sizes("gemm [M N K]", [256, 256, 256])?;
    let stream = first_device()?.create_stream()?;
    println!(
        "problem: {m}x{k} times {k}x{n} in f32, with rocBLAS {}",
        rocblas::version()?
    );

    let mut c = stream.alloc::<f32>(m.saturating_mul(n))?;
    let (host_a, host_b) = (random(1, m, k)?, random(2, k, n)?);
    let (a, b) = (stream.upload(&host_a)?, stream.upload(&host_b)?);
    let blas = Blas::new(&stream)?;
    blas.gemm(
        1.0,
        a.row_major(m, k)?,
        b.row_major(k, n)?,
        0.0,
        c.row_major_mut(m, n)?,
    )?;
    let product = c.to_vec()?;

    let mut reference = vec![0.0; m * n];
    for (i, row) in reference.chunks_mut(n.max(1)).enumerate() {
        for (&a, b_row) in host_a[i * k..][..k].iter().zip(host_b.chunks(n)) {
            for (sum, &b) in row.iter_mut().zip(b_row) {
                *sum += f64::from(a) * f64::from(b);
            }
        }
    }
    // Rounding errors add up like a random walk along the sum.
    check(
        &product,
        &reference,
        f32::EPSILON * (32.0 + (k as f32).sqrt()),
    )
}
