//! Calls a launcher, which has `<<<...>>>` in it, on our stream. It takes a `hipcc` to build.

use example::kernels;
use hip::Device;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::new(0)?;
    let stream = device.create_stream()?;
    let histogram = kernels::histogram::load(device)?;

    let host = Vec::from_iter((0..100_000u64).map(|i| (i * i / 7) as u8));
    let bytes = stream.upload(&host)?;
    let mut counts = stream.alloc::<u32>(256)?;
    // SAFETY: on the stream that it is given, it reads `n` bytes and writes 256 counts.
    let status = unsafe { histogram.call(&stream, &bytes, bytes.len(), &mut counts)? };

    let mut wanted = vec![0; 256];
    host.iter().for_each(|&byte| wanted[usize::from(byte)] += 1);
    if status != 0 || counts.to_vec()? != wanted {
        return Err(
            format!("the GPU's histogram differs from the CPU's, with status {status}").into(),
        );
    }
    println!(
        "on {}, the histogram of {} bytes matches the CPU",
        device.name()?,
        host.len()
    );
    Ok(())
}
