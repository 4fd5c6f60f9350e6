//! The names that both HIP and CUDA declare, with different meanings.
//!
//! While HIP's headers are read, a macro turns each into `NAME_of_hip`. Our headers then declare the
//! name itself, so that messages and mangled symbols are those of CUDA.

use std::fmt::Write;

const NAMES: &str = "\
    warpSize __lane_id __activemask __syncwarp cooperative_groups \
    __all __any __ballot __all_sync __any_sync __ballot_sync \
    __match_any __match_all __match_any_sync __match_all_sync \
    __lanemask_eq __lanemask_lt __lanemask_gt \
    __fadd_rn __fsub_rn __fmul_rn __dadd_rn __dsub_rn __dmul_rn __fsqrt_rn __saturatef __tanhf \
    __byte_perm __ldg __ldca __ldcg __ldcs \
    half half2 __half __half2 __half_raw __half2_raw make_half2 __half2half2 __halves2half2 \
    __float2half __double2half __float2half2_rn __floats2half2_rn __float22half2_rn \
    __short_as_half __ushort_as_half \
    __float2bfloat16 __double2bfloat16 __int2bfloat16_rn __float22bfloat162_rn \
    __short_as_bfloat16 __ushort_as_bfloat16";

/// hipRTC's own header has parts of the standard library, which differ from version to version.
const STANDARD_NAMES: &str = "std int32_t uint32_t int64_t uint64_t";

const VECTORS: &str = "char uchar short ushort int uint long ulong longlong ulonglong float double";

/// The macros of `ptx.h`, which must not touch HIP's own assembly.
const KEYWORDS: &str = "asm volatile __volatile__";

/// A source that has a path for HIP expects HIP's warps there, so it must take the other one.
const SIGNS_OF_HIP: &str = "__HIP_PLATFORM_AMD__ __HIPCC__";

/// The other way round, for AMD's libraries.
const SIGNS_OF_CUDA: &str = "__CUDACC__ __CUDA_ARCH__";

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split_whitespace()
}

fn names(has_own_library: bool) -> Vec<String> {
    let mut names: Vec<_> = words(NAMES).map(String::from).collect();
    names.extend((words(STANDARD_NAMES).filter(|_| has_own_library)).map(String::from));
    for way in ["", "_up", "_down", "_xor"] {
        names.extend([format!("__shfl{way}"), format!("__shfl{way}_sync")]);
    }
    names.extend(words("add min max and or xor").map(|name| format!("__reduce_{name}_sync")));
    for rounding in words("rn rz rd ru") {
        for from in words("float short ushort int uint ll ull") {
            names.push(format!("__{from}2half_{rounding}"));
            names.push(format!("__half2{from}_{rounding}"));
        }
        for to in words("int uint ll ull") {
            names.extend(["float", "double"].map(|from| format!("__{from}2{to}_{rounding}")));
        }
    }
    for element in words(VECTORS) {
        for len in 1..=4 {
            names.extend([format!("{element}{len}"), format!("make_{element}{len}")]);
        }
    }
    names
}

/// The header that goes before HIP's, and the one that goes after them.
pub(super) fn hide_and_show(has_own_library: bool) -> [String; 2] {
    let mut hide = String::from("#pragma clang system_header\n");
    let mut show = hide.clone();
    for name in names(has_own_library) {
        _ = writeln!(hide, "#define {name} {name}_of_hip");
        _ = writeln!(show, "#undef {name}");
    }
    if has_own_library {
        // Its functions would take a `float` that is meant for ours.
        hide += "#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_FP16_H\n";
    }
    for name in words(KEYWORDS) {
        _ = writeln!(hide, "#undef {name}");
    }
    for name in words(SIGNS_OF_HIP) {
        _ = writeln!(hide, "#pragma pop_macro(\"{name}\")");
        _ = writeln!(show, "#pragma push_macro(\"{name}\")\n#undef {name}");
    }
    for name in words(SIGNS_OF_CUDA) {
        _ = writeln!(hide, "#pragma push_macro(\"{name}\")\n#undef {name}");
        _ = writeln!(show, "#pragma pop_macro(\"{name}\")");
    }
    [hide, show]
}
