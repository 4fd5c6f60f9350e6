//! The ways in which MIOpen can compute a pass.

use std::time::Duration;

use miopen_sys::{miopenConvAlgorithm_t as Raw, miopenConvSolution_t};

use super::Pass;

/// One of MIOpen's solvers, from [`Plan::algorithms`](crate::Plan::algorithms) or
/// [`Plan::search`](crate::Plan::search).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "miopenConvSolution_t")]
pub struct Algorithm {
    /// MIOpen's number for the solver, which [`Plan::select`](crate::Plan::select) takes.
    pub id: u64,
    /// How it works.
    pub method: Method,
    /// Whether it works on copies with channels first, of tensors that have them last.
    pub converts_layout: bool,
    /// The memory that each call takes from the cache, with those copies.
    pub workspace_bytes: usize,
    /// What it took, if it comes from a search.
    pub time: Option<Duration>,
}

/// A family of algorithms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// A matrix product in rocBLAS, on an unrolled copy of the input.
    Gemm,
    /// A matrix product without that copy.
    ImplicitGemm,
    /// The sums as they are defined.
    Direct,
    /// Winograd's minimal filtering.
    Winograd,
    /// Fourier transforms.
    Fft,
    /// One from a newer MIOpen.
    Other,
}

/// How hard [`Plan::search`](crate::Plan::search) tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Search {
    /// Times each algorithm as it is.
    Quick,
    /// Also tunes each algorithm's parameters, which can take many minutes. Parameters that
    /// MIOpen's databases have for the problem are taken as they are.
    Exhaustive,
    /// Tunes those too, and replaces the user's records, as is worth doing after a change of driver
    /// or of clocks. It needs ROCm 7.2.
    #[doc(alias("miopenSetTuningPolicy", "MIOPEN_FIND_ENFORCE"))]
    Retune,
}

/// The number of the reference solver's forward pass. Its other two follow.
const REFERENCE: u64 = 85;

impl Algorithm {
    /// MIOpen's naive solver, which takes any problem and is many times slower on most.
    pub(crate) fn reference(pass: Pass) -> Self {
        Self {
            id: REFERENCE + pass as u64,
            method: Method::Direct,
            converts_layout: false,
            workspace_bytes: 0,
            time: None,
        }
    }

    pub(super) fn is_reference(&self) -> bool {
        (REFERENCE..REFERENCE + 3).contains(&self.id)
    }

    pub(super) fn new(raw: &miopenConvSolution_t) -> Self {
        let method = match raw.algorithm {
            Raw::miopenConvolutionAlgoGEMM => Method::Gemm,
            Raw::miopenConvolutionAlgoImplicitGEMM => Method::ImplicitGemm,
            Raw::miopenConvolutionAlgoDirect => Method::Direct,
            Raw::miopenConvolutionAlgoWinograd => Method::Winograd,
            Raw::miopenConvolutionAlgoFFT => Method::Fft,
            _ => Method::Other,
        };
        Self {
            id: raw.solution_id,
            method,
            converts_layout: false,
            workspace_bytes: raw.workspace_size,
            time: Duration::try_from_secs_f32(raw.time / 1000.0).ok(),
        }
    }
}
