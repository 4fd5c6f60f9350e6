//! hipCUB in a kernel that is compiled at run time.

mod device_libraries;

use hip::rtc::Program;

const SOURCE: &str = r#"
#include <hipcub/hipcub.hpp>
// ROCm 6 warns of its own `TempStorage`.
#pragma clang diagnostic ignored "-Wdeprecated-declarations"

extern "C" __global__ __launch_bounds__(128) void run(const int* in, int* out) {
    using Scan = hipcub::BlockScan<int, 128>;
    __shared__ Scan::TempStorage storage;
    Scan(storage).ExclusiveSum(in[threadIdx.x], out[threadIdx.x]);
}"#;

#[test]
#[ignore = "needs a GPU, g++, hipcub: run `cargo xtask test`"]
fn a_block_scans() {
    let (numbers, sums) = device_libraries::run(Program::new(SOURCE), 128, 128);
    let wanted: Vec<i32> = (0..128).map(|end| numbers[..end].iter().sum()).collect();
    assert_eq!(sums, wanted);
}
