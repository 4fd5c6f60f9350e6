//! The host's cost of our calls.

use std::path::Path;

use anyhow::{Context, Result};

use crate::foreign::Foreign;
use crate::ours::Ours;
use crate::report::{row, unmeasured};
use crate::stepping;
use crate::timing::{Comparison, Contender, compare, compare_waiting, show_allocations};

type Work = fn(&mut Ours, usize);

/// Our cost to the other's, for the work that is called `name` there.
fn race(ours: &mut Ours, work: Work, other: &Foreign, name: &str) -> Result<Comparison> {
    let (theirs, settle, stream) = (other.work(name)?, other.settle()?, ours.stream.clone());
    // Theirs waits for the GPU when it frees.
    let compare = if name.ends_with("free") {
        compare_waiting
    } else {
        compare
    };
    Ok(compare([
        Contender {
            work: &mut |times| work(ours, times),
            settle: &|| stream.synchronize().unwrap(),
        },
        Contender {
            work: &mut |times| theirs(times),
            settle: &|| settle(),
        },
    ]))
}

pub(crate) fn beside_c() -> Result<()> {
    let ours = &mut Ours::new()?;
    let c = &Foreign::plain_c(ours)?;
    let [raw, direct] = race(ours, Ours::raw_call, c, "raw_call")?.instructions;
    match raw - direct {
        extra if extra.is_nan() => unmeasured("a -sys call", "instructions cannot be counted here"),
        extra => row(
            "a -sys call",
            &format!("{extra:.0} instructions over a direct call"),
            "at most 5",
            extra <= 5.0,
        ),
    }

    for (title, name, work, needed) in [
        (
            "kernel launch with 4 arguments",
            "launch",
            Ours::launch as Work,
            "hipModuleLaunchKernel",
        ),
        (
            "the same through its generated type",
            "launch",
            Ours::typed_launch,
            "hipModuleLaunchKernel",
        ),
        ("small GEMM", "gemm", Ours::gemm, "rocblas_sgemm"),
        ("FFT execute", "fft", Ours::fft, "rocfft_execute"),
        ("async copy", "copy", Ours::copy, "hipMemcpyDtoDAsync"),
    ] {
        let (comparison, target) = (race(ours, work, c, name)?, "1.02x C, 1.05x in time");
        row(
            title,
            &comparison.to_string(),
            target,
            comparison.at_most(1.02, 1.05),
        );
        show_allocations(|times| work(ours, times));
        if stepping::IS_POSSIBLE {
            let mut calls = stepping::calls_in(&mut || work(ours, 1));
            calls.retain(|call| call.starts_with("hip") || call.starts_with("roc"));
            let is_lean = calls
                .iter()
                .filter(|call| *call != "hipGetDevice")
                .eq([needed]);
            row(
                "  its calls of ROCm",
                &calls.join(" "),
                "C's, and the device check",
                is_lean,
            );
        }
    }

    let cached = race(ours, Ours::allocate_free, c, "allocate_free")?;
    row(
        "allocate and free a warm buffer",
        &cached.describe_gain(),
        "20x faster than C",
        cached.at_most(1.0 / 20.0, 1.0 / 20.0),
    );
    loop_beside(ours, c, "C")
}

pub(crate) fn beside_peer(library: &Path) -> Result<()> {
    let ours = &mut Ours::new()?;
    let peer = Foreign::open(library, ours)?;
    loop_beside(
        ours,
        &peer,
        &library
            .file_stem()
            .context("the peer has no name")?
            .to_string_lossy(),
    )
}

fn loop_beside(ours: &mut Ours, other: &Foreign, name: &str) -> Result<()> {
    let comparison = race(
        ours,
        Ours::allocate_launch_free,
        other,
        "allocate_launch_free",
    )?;
    row(
        &format!("allocate, launch, free beside {name}"),
        &comparison.describe_gain(),
        "faster",
        comparison.at_most(1.0, 1.0),
    );
    Ok(())
}
