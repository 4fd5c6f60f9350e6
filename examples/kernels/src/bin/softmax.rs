//! Runs a HIP kernel and a CUDA kernel that were built ahead, and checks them against the CPU.

use example::kernels::{self, Affine, BUNDLE};
use hip::{Device, Grid, f16};

const ROWS: usize = 5;
const COLUMNS: usize = 100;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::new(0)?;
    let stream = device.create_stream()?;
    let built = BUNDLE.targets("kernels/softmax.cu")?;
    println!("on {}, with kernels built for {built:?}", device.name()?);

    let affine = kernels::affine::load(device)?;
    let softmax = kernels::softmax_half::load(device)?;

    let host = Vec::from_iter((0..ROWS * COLUMNS).map(|i| (i as f32).sin()));
    let x = stream.upload(&host)?;
    let mut scores = stream.alloc::<f32>(x.len())?;
    let mut y = stream.alloc::<f16>(x.len())?;
    let map = Affine {
        is_clamped: true.into(),
        scale: 3.0,
        shift: 1.0,
        ..Affine::default()
    };
    // SAFETY: each buffer has `ROWS * COLUMNS` elements, and the kernels use no more.
    unsafe {
        affine.launch(
            &stream,
            Grid::for_elements(x.len()),
            map,
            &x,
            None,
            &mut scores,
            x.len(),
        )?;
        softmax.launch(
            &stream,
            Grid::for_elements(ROWS * 32),
            &scores,
            &mut y,
            ROWS as i32,
            COLUMNS as i32,
        )?;
    }

    let weight = |x: &f32| (3.0 * x + 1.0).max(0.0).exp();
    for (row, found) in host.chunks(COLUMNS).zip(y.to_vec()?.chunks(COLUMNS)) {
        let sum: f32 = row.iter().map(weight).sum();
        let is_near =
            |(x, found): (&f32, &f16)| (found.to_f32() * sum / weight(x) - 1.0).abs() < 1e-3;
        if !row.iter().zip(found).all(is_near) {
            return Err("the GPU's softmax differs from the CPU's".into());
        }
    }
    println!("the softmax of {ROWS} rows matches the CPU");
    Ok(())
}
