//! What is done about each difference between the bindings and a release that AMD's wheels declare.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use rocm_loader::Library;

use crate::abi::{Change, Difference};
use crate::history::whole_names;

/// A pattern for whole names, as in `history.rs`, and why their difference does no harm.
pub(crate) type Handled = (&'static str, &'static str);

const OTHER_HEADER: &str = "the wheels leave out its header; it is looked up when first called";
const END_MARKER: &str = "it marks the end of its enum, and no safe crate passes it";
const NOT_READ: &str = "the safe crate leaves room for it, and reads none of these fields";

/// The rows for the release of the `rocm-bindings-*` wheels.
pub(crate) fn in_bindings(library: Library) -> &'static [Handled] {
    match library {
        Library::Hip => &[
            (
                "hip(Ext|Hcc)ModuleLaunchKernel .*R0000 hipGL.* hipGraphicsGL.*",
                OTHER_HEADER,
            ),
            ("__hip.*", "the wheels leave out what is for compilers"),
            (
                "hipLaunchAttribute(Value|_st)",
                "the union keeps its size, and ours has the new members too",
            ),
            (
                "HIP_FUNC_ATTRIBUTE_MAX hip(Func|Launch)AttributeMax hipErrorTbd",
                END_MARKER,
            ),
        ],
        Library::Rccl => &[
            ("msccl.*", "it is gone: a call fails with `MissingSymbol`"),
            (
                "ncclComm(InitRankConfig|InitRankScalable|Shrink|Split)",
                "the configuration only grows, and ours states its own size and version",
            ),
            ("ncclNumResults", END_MARKER),
        ],
        Library::AmdSmi => &[
            (
                "amdsmi_get_(gpu_device_cuid|tray_info) AMDSMI_COMPUTE_TRAY_TYPE_.*",
                "it came in 10.1: a call fails with `MissingSymbol`",
            ),
            ("amdsmi_(asic|enumeration)_info_t", NOT_READ),
            ("AMDSMI_GPU_BLOCK_LAST", END_MARKER),
            ("AMDSMI_GPU_BLOCK_.*", "the safe crate has no such block"),
        ],
        Library::Hipblaslt => &[
            ("hipblaslt(Ext|Get|Set).*", OTHER_HEADER),
            (
                "HIPBLASLT_EPILOGUE_SIGMOID(_BIAS)?_EXT",
                "its number is ignored there, so the safe crate has a kernel of its own",
            ),
            (
                "HIPBLASLT_MATMUL_(DESC_MAX|MATRIX_SCALE_END|PREF_MAX)",
                END_MARKER,
            ),
        ],
        Library::Hipfft => &[(
            "hipfftXt.* HIPFFT_(CB|COPY|FORMAT|XT)_.* HIPLIB_FORMAT_.*",
            OTHER_HEADER,
        )],
        _ => &[],
    }
}

/// The rows for the `amdsmi` wheels.
pub(crate) const IN_AMD_SMI_26: &[Handled] = &[
    (
        "amdsmi_gpu_metrics_t",
        "the safe crate moves its fields, by a table that is generated from this wheel",
    ),
    (
        "amdsmi_(asic_info|enumeration_info|gpu_xcp_metrics|link_metrics|od_volt_freq_data)_t \
         amdsmi_(power_info|proc_info|process_info|ras_feature|vbios_info|dimm_(power|thermal))_t",
        NOT_READ,
    ),
    (
        "amdsmi_topology_nearest_t",
        "the list is shorter, in the same place",
    ),
    (
        "amdsmi_set_cpu_pwr_efficiency_mode",
        "it is refused before version 27",
    ),
    ("AMDSMI_(GPU_BLOCK_LAST|VRAM_TYPE__MAX)", END_MARKER),
];

/// A line for each change, and one for each group of items that came or went. It fails on a
/// difference that has no row, and on a row that has no difference.
pub(crate) fn explain(differences: &[Difference], rows: &[Handled]) -> Result<Vec<String>> {
    let patterns = rows.iter().map(|(names, _)| whole_names(names));
    let patterns = patterns.collect::<Result<Vec<_>>>()?;
    let (mut lines, mut unhandled) = (Vec::new(), Vec::new());
    let mut groups = BTreeMap::<_, Vec<&str>>::new();
    let mut unused = BTreeSet::from_iter(rows.iter().map(|(names, _)| *names));
    for Difference { kind, name, change } in differences {
        let row = patterns.iter().position(|names| names.is_match(name));
        let how = row.filter(|_| *change != Change::New).map(|row| {
            unused.remove(rows[row].0);
            rows[row].1
        });
        match (change, how) {
            (Change::New, _) => groups.entry(("new", kind, how)).or_default().push(name),
            (Change::Absent, None) => unhandled.push(format!("absent {kind} {name}")),
            (Change::Absent, _) => groups.entry(("absent", kind, how)).or_default().push(name),
            (Change::Changed(old, new), _) => {
                let line = format!("changed {kind} {name}: {old} => {new}");
                match how {
                    Some(how) => lines.push(format!("{line}\n    {how}")),
                    None => unhandled.push(line),
                }
            }
        }
    }
    for ((state, kind, how), names) in groups {
        let how = how.map(|how| format!("\n    {how}")).unwrap_or_default();
        let (count, names) = (names.len(), names.join(" "));
        lines.push(format!("{state} {kind}s ({count}): {names}{how}"));
    }
    ensure!(
        unhandled.is_empty(),
        "handle these differences, and say how in handled.rs:\n  {}",
        unhandled.join("\n  ")
    );
    ensure!(
        unused.is_empty(),
        "{unused:?} in handled.rs does not differ"
    );
    Ok(lines)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abi::compare;

    #[test]
    fn each_difference_needs_a_row_and_each_row_a_difference() {
        let values = |pairs: [(&str, &str); 2]| pairs.map(|(a, b)| (a.into(), b.into())).into();
        let (ours, theirs) = ([("A", "1"), ("B", "2")], [("A", "3"), ("C", "2")]);
        let differences = compare("enumerator", &values(ours), &values(theirs));
        assert_eq!(
            explain(&differences, &[("A B", "so")]).unwrap(),
            [
                "changed enumerator A: 1 => 3\n    so",
                "absent enumerators (1): B\n    so",
                "new enumerators (1): C"
            ]
        );
        let failure = |rows| explain(&differences, rows).unwrap_err().to_string();
        assert!(failure(&[("A", "so")]).ends_with("\n  absent enumerator B"));
        assert!(failure(&[("B", "so")]).ends_with("\n  changed enumerator A: 1 => 3"));
        assert!(failure(&[("A B", "so"), ("C", "so")]).contains("\"C\"} in handled.rs"));
    }
}
