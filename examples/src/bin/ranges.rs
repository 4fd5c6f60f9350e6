//! Names the phases of a round trip to the GPU for a profiler: `ranges [N CHUNKS]`.
//!
//! Run it under `rocprofv3 --runtime-trace`. Without a profiler, the names go nowhere.

use rocm_examples::{check, first_device, random, sizes};

fn main() -> anyhow::Result<()> {
    let [n, chunks] = sizes("ranges [N CHUNKS]", [4096, 4])?;
    let stream = first_device()?.create_stream()?;
    let found = if roctx::is_available() {
        "with"
    } else {
        "without"
    };
    println!("problem: {chunks} chunks of {n} numbers there and back, {found} ROCTx");

    let sent = roctx::scope("generate", || random::<f32>(1, chunks, n))?;
    let mut received = Vec::new();
    for (index, chunk) in sent.chunks(n.max(1)).enumerate() {
        let _chunk = roctx::range(format_args!("chunk {index}"));
        let buffer = roctx::scope("upload", || stream.upload(chunk))?;
        received.extend(roctx::scope("download", || buffer.to_vec())?);
    }
    roctx::mark("all back");
    check(&received, &sent, 0.0)
}
