//! Multiplies two matrices with rocBLAS: `gemm [--type TYPE] [M N K]`.

use anyhow::{Result, bail};
use rocblas::{Blas, Complex32, Complex64, GemmInput, View, ViewMut, bf16, f16};
use rocm_examples::{Number, check, first_device, option_and_sizes, product, random};

const USAGE: &str = "gemm [--type f64|f32|f16|bf16|i8|c32|c64] [M N K]";

fn main() -> Result<()> {
    let (name, sizes) = option_and_sizes(USAGE, "--type", [256, 256, 256])?;
    match name.as_deref().unwrap_or("f32") {
        name @ "f64" => multiply::<f64, f64>(name, sizes),
        name @ "f32" => multiply::<f32, f32>(name, sizes),
        name @ "f16" => multiply::<f16, f16>(name, sizes),
        name @ "bf16" => multiply::<bf16, bf16>(name, sizes),
        name @ "i8" => multiply::<i8, i32>(name, sizes),
        name @ "c32" => multiply::<Complex32, Complex32>(name, sizes),
        name @ "c64" => multiply::<Complex64, Complex64>(name, sizes),
        name => bail!("{name:?} is not a type; usage: {USAGE}"),
    }
}

fn multiply<T, Output>(name: &str, [m, n, k]: [usize; 3]) -> Result<()>
where
    T: Number + GemmInput<Output, Compute: Number>,
    Output: Number,
{
    let stream = first_device()?.create_stream()?;
    let version = rocblas::version()?;
    println!("problem: {m}x{k} times {k}x{n} in {name}, with rocBLAS {version}");

    let mut c = stream.zeros::<Output>(m.saturating_mul(n))?;
    let (host_a, host_b) = (random::<T>(1, m, k)?, random::<T>(2, k, n)?);
    let (a, b) = (stream.upload(&host_a)?, stream.upload(&host_b)?);
    let (a, b, one) = (a.row_major(m, k)?, b.row_major(k, n)?, T::Compute::ONE);
    Blas::new(&stream)?.gemm(one, a, b, one, c.row_major_mut(m, n)?)?;

    // Rounding errors add up like a random walk along the sum, and the result is rounded once more.
    let tolerance = T::Compute::EPSILON * (32.0 + (k as f64).sqrt()) + Output::EPSILON;
    check(
        &c.to_vec()?,
        &product(&host_a, &host_b, [m, n, k]),
        tolerance,
    )
}
