//! What Debian's builds of ROCm lack.

use super::needs::Need;

const NOT_IN_6: [Need; 5] = [
    Need::Library("rccl"),
    Need::Library("hipblaslt"),
    Need::Library("hipsparselt"),
    Need::Library("composable-kernel"),
    // That build looks for its compiler in the folder where it was built.
    Need::MiopenKernels,
];

/// The libraries that are built for Debian's usual list of targets, and those that call them.
const FOR_THE_USUAL_TARGETS: [&str; 9] = [
    "rocblas",
    "rocrand",
    "rocsolver",
    "rocsparse",
    "miopen",
    "hipblas",
    "hiprand",
    "hipsolver",
    "hipsparse",
];

/// Whether a library has kernels for one of the simulator's targets, or compiles them as it runs.
fn has_code(major: u32, library: &str, target: &str) -> bool {
    match library {
        "hipblaslt" => !["gfx942", "gfx950"].contains(&target),
        "hipsparselt" => ["gfx942", "gfx950"].contains(&target),
        // It has kernels for gfx950, but was built without a flag that it then insists on.
        "rccl" => !["gfx1151", "gfx950"].contains(&target),
        _ if !FOR_THE_USUAL_TARGETS.contains(&library) => true,
        _ if major == 6 => ["gfx90a", "gfx1100"].contains(&target),
        _ => target != "gfx950",
    }
}

/// What this series lacks on a machine with these targets.
pub(super) fn lacks(major: u32, targets: &[String]) -> Vec<Need> {
    // Debian's rocWMMA lacks the folder `internal`, without which nothing compiles.
    let mut lacks = vec![Need::Library("rocwmma")];
    lacks.extend(NOT_IN_6.iter().filter(|_| major == 6));
    let lacks_code = |library: &&str| !targets.iter().all(|it| has_code(major, library, it));
    lacks.extend(crate::libraries::all().filter(lacks_code).map(Need::CodeOf));
    lacks
}
