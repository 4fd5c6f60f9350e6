//! Runs a reduction that is written in Rust, and checks it against the same code on the CPU.

use hip::{Device, Grid};
use kernels::{Bell, saxpy, sum};

mod gpu {
    hip::include_kernels!("gpu");
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::new(0)?;
    let stream = device.create_stream()?;
    let (saxpy, sum) = (
        saxpy::load(&gpu::BUNDLE, device)?,
        sum::load(&gpu::BUNDLE, device)?,
    );

    let host = Vec::from_iter((0..100_000).map(|i| (i as f32).sin()));
    let bell = Bell {
        centre: 0.5,
        width: 2.0,
    };
    let (x, mut y) = (stream.upload(&host)?, stream.upload(&host)?);
    let mut total = stream.zeros::<f64>(1)?;
    // SAFETY: the bundle is of these kernels, and `sum` gets blocks of whole waves.
    unsafe {
        saxpy.launch(&stream, Grid::for_elements(x.len()), 3.0, &x, &mut y)?;
        sum.launch(&stream, Grid::new(16, 256), bell, &y, &mut total)?;
    }

    let (found, wanted) = (
        total.to_vec()?[0],
        host.iter().map(|x| bell.at(4.0 * x)).sum::<f64>(),
    );
    if (found / wanted - 1.0).abs() < 1e-12 {
        println!(
            "on {}, the sum is {found:.6}, which matches the CPU",
            device.name()?
        );
        return Ok(());
    }
    Err(format!("the GPU's sum is {found}, and the CPU's {wanted}").into())
}
