//! How each library's functions differ between releases, which the headers of one cannot tell.
//!
//! The dates are from the headers and exports of ROCm 6.0 to 7.2, and of AMD SMI 24 to 27. Beyond
//! HIP, 7.2 stands for a function that is absent from 6.4 and present in 7.2. Likewise 7.14 and 10.0
//! are the next releases that we have seen a function in. Dating one of those binds it.

use anyhow::{Result, ensure};
use regex::Regex;

use crate::items::{Items, text, words};

/// Each pattern is a list of regular expressions for whole names, separated by spaces.
#[derive(Clone, Copy)]
pub(crate) struct History {
    /// The release of ROCm that the committed bindings are from.
    release: &'static str,
    /// The number in the library's soname in that release.
    abi: u32,
    /// Releases after 6.0, each with the functions that it added. The first match wins.
    added: &'static [(&'static str, &'static str)],
    /// Sonames and their first releases, each with the functions whose signature it changed.
    changed: &'static [(u32, &'static str, &'static str)],
    /// The structs that a later version cannot change, or whose change does no harm.
    settled: &'static str,
}

pub(crate) const HIP: History = History {
    added: &[
        ("10.0", "hipMemGetDefaultMemPool"),
        (
            "7.14",
            "hipDev(Sm)?Resource.* hip(Device|Stream)GetDevResource hipDeviceGetExecutionCtx \
             hipExecutionCtx.* hipGreenCtxCreate hip(Drv)?MemDiscard.* hipExt.*Logging.* \
             hipGetProcAddress_spt hipKernel([GS]etAttribute|GetFunction|GetParamInfo) \
             hipLibraryGet(Global|Managed) hipMem([GS]etMemPool|PrefetchBatchAsync) \
             hipMipmappedArrayGetMemoryRequirements hipOccupancy.*Cluster.*",
        ),
        (
            "6.1",
            "hipDrvGraphAddMem(cpy|set)Node hip(Ext|Hcc)ModuleLaunchKernel hipTexRefGetMipMappedArray",
        ),
        (
            "6.2",
            "hipGet(FuncBySymbol|ProcAddress) hipGraph(AddNode|InstantiateWithParams) \
             hipMemcpy(2DArrayToArray|AtoA|AtoD|AtoHAsync|DtoA|HtoAAsync) hipSetValidDevices \
             hipStreamBeginCaptureToGraph hipTexRefGet(Array|BorderColor)",
        ),
        ("6.3", "hipDrvGraph.* hipGraphExecNodeSetParams"),
        (
            "6.4",
            "hipEventRecordWithFlags .*BatchMemOp.* hipGraph(ExecGetFlags|NodeSetParams) hipLink.*",
        ),
        (
            "7.0",
            "hipDrvLaunchKernelEx hipGraph.*ExternalSemaphores.* hipLaunchKernelExC \
             hipMemGetHandleForAddressRange",
        ),
        (
            "7.2",
            "hipKernelGet(Library|Name) hipLibraryEnumerateKernels \
             hipOccupancyAvailableDynamicSMemPerBlock hipStreamCopyAttributes",
        ),
        (
            "7.1",
            "hipGetDriverEntryPoint.* hipLibrary.* hipMem(Advise|PrefetchAsync)_v2 \
             hipMemcpy(3D)?BatchAsync hipMemcpy3DPeer.* hipMemsetD2D.* \
             hipModule(GetFunctionCount|LoadFatBinary) hipStream([GS]etAttribute|GetId)",
        ),
    ],
    changed: &[(
        7,
        "7.0",
        "hipDrvGraph(AddMemsetNode|ExecMemsetNodeSetParams) hipDeviceGetTexture1DLinearMaxWidth",
    )],
    // A struct with a release in its name gets a successor, and stays as it is.
    settled: "hipDeviceProp_tR[0-9]+ hipUUID_t dim3",
    ..History::of_soname(7)
};

pub(crate) const ROCBLAS: History = History {
    added: &[
        (
            "6.1",
            "rocblas_[a-z]{0,2}(amax|amin|asum|axpy|copy|dot|nrm2|rot|scal|swap).*_64",
        ),
        (
            "6.3",
            "rocblas_[a-z]?(dgmm|geam|gemm|(sy|he)(mm|r2?k)|trmm).*_64",
        ),
        ("6.2", ".*_64"),
        ("7.2", "rocblas_syrk_ex rocblas_get_commit_hash_string.*"),
    ],
    settled: "rocblas_(half|bfloat16|float_complex|double_complex)",
    ..History::of_soname(5)
};

/// ROCm 7 gave these the `hipDataType` of their `_v2` twins, and dropped the twins.
pub(crate) const HIPBLAS: History = History {
    added: &[
        ("7.2", "hipblasSetWorkspace"),
        (
            "10.0",
            "hipblas[GS]etBatch(Alpha|Beta)Stride hipblasGet(Property|Version) hipblas(He|Sy)rkEx",
        ),
    ],
    changed: &[(
        3,
        "7.0",
        "hipblas(Axpy|Dot|Gemm|Nrm2|Rot|Scal|Trsm).*Ex(WithFlags)?(_64)?",
    )],
    settled: "hip(Float|Double)Complex hipblasBfloat16",
    ..History::of_soname(3)
};

pub(crate) const HIPSPARSELT: History = History {
    added: &[("10.0", "hipsparseLtMatmulAlgSelectionDestroy")],
    ..History::of_soname(0)
};

pub(crate) const ROCFFT: History = History::of_soname(0);

pub(crate) const MIOPEN: History = History {
    added: &[(
        "7.2",
        "miopenBatchNorm.*Activation miopenExecuteFusionPlan_v2 miopen(Get|Set)TuningPolicy \
         miopenLayerNormBackward miopenGetLayerNormBackwardWorkspaceSize",
    )],
    ..History::of_soname(1)
};

pub(crate) const ROCSPARSE: History = History {
    added: &[(
        "7.2",
        "rocsparse_(v2_spmv.*|spmv_set_input|.*_spmv_descr|.*(spgeam|sptrs[mv]).*|.*sell_(get|descr)) \
         rocsparse_(.*_roctx|(en|dis)able_debug_warnings|destroy_error|error_get_message)",
    )],
    settled: "rocsparse_(float|double)_complex",
    ..History::of_soname(1)
};

pub(crate) const HIPSOLVER: History = History {
    added: &[
        ("7.2", "hipsolverSp[CZ]csrlsvqr"),
        ("10.0", "hipsolverDnX(geev|syevBatched|syevd|sytrs).*"),
    ],
    settled: "hip(Float|Double)Complex",
    ..History::of_soname(1)
};

pub(crate) const HIPSPARSE: History = History {
    added: &[(
        "10.0",
        "hipsparseBlockedEllSetPointers hipsparseCreate(Const)?(Bsr|SlicedEll) hipsparseSpSM_solve_ex",
    )],
    settled: "hip(Float|Double)Complex",
    ..History::of_soname(4)
};

pub(crate) const HSA: History = History {
    added: &[(
        "7.2",
        "hsa_amd_(ais_file_.*|memory_get_preferred_copy_engine|portable_export_dmabuf_v2)",
    )],
    ..History::of_soname(1)
};

pub(crate) const RCCL: History = History {
    added: &[("6.2", "ncclComm(Der|R)egister ncclMem(Alloc|Free)")],
    // These two start with their own size and version.
    settled: "nccl(Config|SimInfo)_v[0-9]+",
    ..History::of_soname(1)
};

/// The dates are from AMD's change log.
pub(crate) const AMD_SMI: History = History {
    release: "10.1",
    added: &[
        (
            "7.2",
            "amdsmi_get_(node_handle|npm_info|supported_power_cap) amdsmi_.et_gpu_ptl_.*",
        ),
        (
            "7.13",
            "amdsmi_.*_(uma_carveout|ttm).* amdsmi_.et_cpu_dfc_ctrl",
        ),
        (
            "7.14",
            "amdsmi_.*fabric.* amdsmi_.et_gpu_compute_partition_mem_alloc_mode \
             amdsmi_get_(gpu_process_list_by_pid|vcn_busy_percent)",
        ),
        (
            "10.0",
            "amdsmi_.et_gpu_accelerator_partition_mem_alloc_mode",
        ),
    ],
    changed: &[(27, "10.0", "amdsmi_fabric_telem_id_to_string")],
    // The first is how a caller learns the version. The second is one 64-bit number.
    settled: "amdsmi_version_t amdsmi_bdf_t",
    ..History::of_soname(27)
};

impl History {
    /// That of a library of ROCm 7.2, of whose past nothing is recorded.
    pub(crate) const fn of_soname(abi: u32) -> Self {
        Self {
            release: "7.2",
            abi,
            added: &[],
            changed: &[],
            settled: "",
        }
    }

    pub(crate) const fn of_release(release: &'static str, abi: u32) -> Self {
        Self {
            release,
            ..Self::of_soname(abi)
        }
    }

    /// Whether the committed bindings are from a release before this one.
    pub(crate) fn is_older_than(&self, release: &str) -> bool {
        let numbers = |text: &str| Vec::from_iter(text.split('.').map(|it| it.parse::<u32>().ok()));
        numbers(self.release) < numbers(release)
    }

    /// Whether the release that added `function` is recorded.
    pub(crate) fn dates(&self, function: &str) -> bool {
        (self.added.iter())
            .any(|(_, pattern)| whole_names(pattern).is_ok_and(|names| names.is_match(function)))
    }

    pub(crate) const fn with_settled(self, settled: &'static str) -> Self {
        Self { settled, ..self }
    }

    /// The source of the loader's `History`, with every pattern written out as names.
    pub(crate) fn render(&self, items: &Items) -> Result<String> {
        let mut undated = Vec::from_iter(items.functions.keys().map(String::as_str));
        let mut changed = String::new();
        for (abi, release, pattern) in self.changed {
            let names = literal(&take_matching(&mut undated.clone(), pattern)?);
            changed += &format!("\n        ({abi}, {release:?}, {names}),");
        }
        let mut added = String::new();
        for (release, pattern) in self.added {
            let names = literal(&take_matching(&mut undated, pattern)?);
            added += &format!("\n        ({release:?}, {names}),");
        }
        let settled = whole_names(self.settled)?;
        let with_structs = items.functions.iter().filter(|(_, signature)| {
            words(&text(&signature.inputs))
                .chain(words(&text(&signature.output)))
                .filter_map(|word| items.struct_named(word))
                .any(|name| !settled.is_match(name))
        });
        let with_structs = literal(&Vec::from_iter(with_structs.map(|(name, _)| name.as_str())));
        let Self { release, abi, .. } = self;
        Ok(format!(
            "use rocm_loader::__private::History;\n\n#[rustfmt::skip]\n\
             pub(crate) static HISTORY: History = History {{\n    release: {release:?},\n    \
             abi: {abi},\n    added: &[{added}\n    ],\n    changed: &[{changed}\n    ],\n    \
             with_structs: {with_structs},\n}};\n"
        ))
    }
}

pub(crate) fn whole_names(pattern: &str) -> Result<Regex> {
    Ok(Regex::new(&format!("^({})$", pattern.replace(' ', "|")))?)
}

/// Fails on a part of the pattern that matches nothing, which is a slip in the table.
fn take_matching<'a>(names: &mut Vec<&'a str>, pattern: &str) -> Result<Vec<&'a str>> {
    let mut taken = Vec::new();
    for part in pattern.split(' ') {
        let (regex, before) = (whole_names(part)?, taken.len());
        taken.extend(names.extract_if(.., |name| regex.is_match(name)));
        ensure!(
            taken.len() > before,
            "`{part}` in history.rs matches no function"
        );
    }
    taken.sort_unstable();
    Ok(taken)
}

/// A string literal of the names, in lines that fit the page.
fn literal(names: &[&str]) -> String {
    const WIDTH: usize = 84;
    let (mut literal, mut used) = (String::new(), WIDTH);
    for name in names {
        if used + name.len() > WIDTH {
            (literal, used) = (literal + "\\\n            ", 0);
        }
        literal += &format!("{name} ");
        used += name.len() + 1;
    }
    format!("\"{}\"", literal.trim_end())
}
