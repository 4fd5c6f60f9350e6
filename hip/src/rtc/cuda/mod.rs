//! The headers and options with which CUDA source compiles.
//!
//! hipRTC's own header clashes with the C++ standard library, so `standard/` has what kernels use of
//! that. A source that needs more is compiled with the headers that `hipcc` uses.

mod hidden;

use std::borrow::Cow;

use crate::Error;

macro_rules! files {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!($folder, "/", $name)))),*]
    };
}

const HEADERS: &[(&str, &str)] = files!("include":
    "__cuda/arithmetic.h",
    "__cuda/cub.h",
    "__cuda/float16.h",
    "__cuda/memory.h",
    "__cuda/numbers.h",
    "__cuda/packed.h",
    "__cuda/prelude.h",
    "__cuda/ptx.h",
    "__cuda/runtime.h",
    "__cuda/vectors.h",
    "__cuda/warp.h",
    "cooperative_groups.h",
    "cuComplex.h",
    "cuda_bf16.h",
    "cuda_fp16.h",
    "cuda_fp8.h",
    "math_constants.h",
    "mma.h",
);

const STANDARD_HEADERS: &[(&str, &str)] = files!("standard":
    "assert.h",
    "float.h",
    "limits",
    "limits.h",
    "math.h",
    "stddef.h",
    "stdint.h",
    "stdlib.h",
    "type_traits",
    "utility",
);

/// A header, and the others that only include it.
const ALIASES: &[(&str, &str)] = &[
    (
        "__cuda/prelude.h",
        "builtin_types.h cuda.h cuda_runtime.h cuda_runtime_api.h device_functions.h \
         device_atomic_functions.h device_launch_parameters.h driver_types.h math_functions.h \
         sm_61_intrinsics.h vector_functions.h vector_types.h",
    ),
    (
        "__cuda/cub.h",
        "cub/cub.cuh cub/block/block_load.cuh cub/block/block_radix_sort.cuh \
         cub/block/block_reduce.cuh cub/block/block_scan.cuh cub/block/block_store.cuh \
         cub/device/device_radix_sort.cuh cub/device/device_reduce.cuh cub/device/device_scan.cuh \
         cub/util_type.cuh cub/warp/warp_reduce.cuh cub/warp/warp_scan.cuh",
    ),
    (
        "cooperative_groups.h",
        "cooperative_groups/reduce.h cooperative_groups/scan.h",
    ),
];

const STANDARD_ALIASES: &[(&str, &str)] = &[
    ("assert.h", "cassert"),
    ("float.h", "cfloat"),
    ("limits.h", "climits"),
    ("math.h", "cmath"),
    ("stddef.h", "cstddef stdbool.h"),
    ("stdint.h", "cstdint inttypes.h"),
    ("stdlib.h", "cstdlib cstdio cstring stdio.h string.h"),
    ("utility", "algorithm array initializer_list"),
];

/// Those that are also in `cuda/std/`.
const IN_CUDA_STD: &str = "algorithm array bit cassert cfloat climits cmath complex cstddef cstdint \
                           cstdlib cstring functional initializer_list limits tuple type_traits \
                           utility";

/// nvcc makes nothing of the types through which memory is read, and kernels count on that. It also
/// takes what the last options let pass.
pub(super) const OPTIONS: [&str; 9] = [
    "-std=c++17",
    "-imacros",
    "__cuda/hide.h",
    "-include",
    "__cuda/prelude.h",
    "-fno-strict-aliasing",
    "-Wno-c++11-narrowing",
    "-Wno-register",
    "-Wno-pass-failed",
];

/// Each header's name and text. With `has_own_library`, they stand in for the standard library too.
pub(super) fn headers(has_own_library: bool) -> Vec<(String, Cow<'static, str>)> {
    let (mut files, mut aliases) = (HEADERS.to_vec(), ALIASES.to_vec());
    if has_own_library {
        files.extend(STANDARD_HEADERS);
        aliases.extend(STANDARD_ALIASES);
    }
    let mut headers = Vec::from_iter(files.iter().map(|&(name, text)| (name.into(), text.into())));
    for (header, names) in aliases {
        let alias = |name: &str| (name.into(), format!("#include <{header}>").into());
        headers.extend(names.split_whitespace().map(alias));
    }
    headers.extend(IN_CUDA_STD.split_whitespace().map(|name| {
        let text = format!("#include <{name}>\nnamespace cuda::std {{ using namespace ::std; }}");
        (format!("cuda/std/{name}"), text.into())
    }));
    let names = ["__cuda/hide.h", "__cuda/show.h"].map(String::from);
    headers.extend((names.into_iter()).zip(hidden::hide_and_show(has_own_library).map(Cow::from)));
    headers
}

/// Whether a header is one of CUDA's or the standard library's.
pub(super) fn has_header(name: &str) -> bool {
    let mut aliases = ALIASES.iter().chain(STANDARD_ALIASES);
    HEADERS
        .iter()
        .chain(STANDARD_HEADERS)
        .any(|(known, _)| *known == name)
        || aliases.any(|(_, names)| names.split_whitespace().any(|known| known == name))
}

/// The options that go with our own standard library, for a program of these texts.
pub(super) fn own_library_options<'a>(
    mut texts: impl Iterator<Item = &'a str>,
) -> Vec<&'static str> {
    // nvcc declares these types and NVRTC does not, so sources for that have their own.
    let declares_integer = |statement: &str| {
        let words: Vec<_> = statement.split_whitespace().collect();
        let is_integer =
            |name: &str| ["int8_t", "int64_t", "intptr_t"].contains(&name.trim_start_matches('u'));
        match words[..] {
            [.., "using", name, "=", _] | [.., "using", name, "=", _, _] => is_integer(name),
            [.., "using", name, "=", _, _, _] => is_integer(name),
            [.., name] => is_integer(name) && words.contains(&"typedef"),
            [] => false,
        }
    };
    let has_integers = texts.any(|text| text.split(';').any(declares_integer));
    let mut options = vec!["-nostdlibinc"];
    options.extend(has_integers.then_some("-D__CUDA_SOURCE_HAS_INTEGERS"));
    options
}

/// Whether the source may compile with the whole standard library and HIP's API for the host.
pub(super) fn may_need_more(error: &Error) -> bool {
    matches!(error, Error::Compiler { log, .. } if !log.contains("inline PTX"))
}

/// Of the failures with our standard library and with the machine's, the one that is the source's.
pub(super) fn truer_failure(with_ours: Error, with_machines: Error) -> Error {
    let lacks_file = |log: &str| log.contains("file not found");
    match (&with_ours, &with_machines) {
        (Error::Compiler { log: first, .. }, Error::Compiler { log, .. })
            if lacks_file(first) || !lacks_file(log) =>
        {
            with_machines
        }
        _ => with_ours,
    }
}
