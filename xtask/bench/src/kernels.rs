//! What building ahead saves, and what a kernel in Rust costs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hip::{Bundle, Device, Grid, Slice};
use rocm_kernel_build::Build;
use testing::simulator::instructions_of;

use crate::report::{row, unmeasured};
use crate::workspace;

const SAXPY: &str = r#"extern "C" __global__ void saxpy(float a, const float* x, float* y, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}"#;

fn folder() -> PathBuf {
    workspace().join("target/bench-kernels")
}

/// A bundle of candle's `unary.cu`, for `native` or for `none`.
pub(crate) fn unary(target: &str) -> PathBuf {
    folder().join(format!("unary-{target}.bundle"))
}

pub(crate) fn build_unary() -> Result<()> {
    let file = testing::package_folder("candle-kernels", "0.11").join("src/unary.cu");
    for target in ["native", "none"] {
        let build = Build::new().file(&file).targets([target]).out_dir(folder());
        fs::write(unary(target), build.strict().bundle()?)?;
    }
    Ok(())
}

/// Returns all the work from a bundle's bytes to its first result, with HIP already started.
pub(crate) fn first_launch(file: &Path) -> Result<impl FnOnce() -> Result<()>> {
    let (bytes, stream) = (fs::read(file)?, Device::new(0)?.create_stream()?);
    let (x, mut y) = (stream.upload(&[3.0f32])?, stream.zeros::<f32>(1)?);
    y.to_vec()?;
    Ok(move || {
        // SAFETY: we have built it.
        let square = unsafe { Bundle::from_bytes(bytes)? }.kernel(stream.device(), "usqr_f32")?;
        let mut launch = square.on(&stream);
        launch.arg(1usize).arg(1usize).arg(None::<Slice<'_, usize>>);
        // SAFETY: both buffers have the one element.
        unsafe { launch.arg(&x).arg(&mut y).launch(Grid::new(1, 1))? };
        ensure!(y.to_vec()? == [9.0], "the square is wrong");
        Ok(())
    })
}

pub(crate) fn rust_beside_hip() -> Result<()> {
    const N: usize = 1 << 16;
    let (stream, grid) = (Device::new(0)?.create_stream()?, Grid::for_elements(N));
    let device = stream.device();
    let name = format!("saxpy in Rust, on {}", device.target()?.architecture());
    std::env::set_current_dir(workspace())?;
    let build = Build::new()
        .rust_package("rocm-rust-example-kernels")
        .targets(["native"]);
    // SAFETY: we have built it.
    let bundle = unsafe { Bundle::from_bytes(build.out_dir(folder()).bundle()?)? };
    let in_rust = match ::kernels::saxpy::load(&bundle, device) {
        Err(error) if error.kind() == hip::ErrorKind::NotSupported => {
            unmeasured(&name, &error.to_string());
            return Ok(());
        }
        kernel => kernel?,
    };
    let in_hip = device.compile(SAXPY)?.kernel("saxpy")?;
    let (x, mut y) = (stream.upload(&vec![1.0f32; N])?, stream.zeros::<f32>(N)?);
    stream.synchronize()?;
    let [ours, theirs] = [true, false].map(|is_rust| {
        instructions_of(|| {
            // SAFETY: both buffers have `N` elements.
            let launched = unsafe {
                match is_rust {
                    true => in_rust.launch(&stream, grid, 2.0, &x, &mut y),
                    false => in_hip
                        .on(&stream)
                        .arg(2f32)
                        .arg(&x)
                        .arg(&mut y)
                        .arg(N)
                        .launch(grid),
                }
            };
            launched.and_then(|()| stream.synchronize()).unwrap();
        })
    });
    ensure!(y.to_vec()? == vec![8.0; N], "the sums are wrong");
    let ratio = ours as f64 / theirs as f64;
    let figure = format!("{ratio:.3}x HIP's instructions ({ours} to {theirs})");
    row(&name, &figure, "at most 1.1x", ratio <= 1.1);
    Ok(())
}
