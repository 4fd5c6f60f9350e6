//! NVIDIA's compute capabilities, by which build scripts choose their options.

use std::fmt;

use crate::{Error, Result};

/// What CUDA source sees on every AMD GPU.
pub(crate) const CAPABILITY: usize = 89;

/// A compute capability, such as 89 for `sm_89`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GpuArch {
    /// The number.
    pub base: usize,
    /// The letter after it, if any.
    pub suffix: Option<String>,
}

impl GpuArch {
    /// The one with this number and no letter.
    pub fn new(base: usize) -> Self {
        Self { base, suffix: None }
    }

    /// The one with this number and letter.
    pub fn with_suffix(base: usize, suffix: &str) -> Self {
        Self {
            base,
            suffix: Some(suffix.into()),
        }
    }

    /// Reads `80`, `sm_80` or `sm_90a`.
    pub fn parse(text: &str) -> Result<Self> {
        let name = text.trim().trim_start_matches("sm_");
        let number = name.trim_end_matches(['a', 'f']);
        Ok(Self {
            base: number
                .parse()
                .map_err(|_| Error::ComputeCapDetectionFailed(text.into()))?,
            suffix: Some(name[number.len()..].to_owned()).filter(|suffix| !suffix.is_empty()),
        })
    }

    /// The number.
    pub fn base(&self) -> usize {
        self.base
    }

    /// Its name for nvcc, such as `sm_89`.
    pub fn to_nvcc_arch(&self) -> String {
        format!("sm_{self}")
    }
}

impl fmt::Display for GpuArch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.base,
            self.suffix.as_deref().unwrap_or_default()
        )
    }
}

impl From<usize> for GpuArch {
    fn from(base: usize) -> Self {
        Self::new(base)
    }
}

/// 89, which is what CUDA source sees on every AMD GPU.
pub fn detect_compute_cap() -> Result<GpuArch> {
    Ok(GpuArch::new(CAPABILITY))
}

/// The name of a capability for nvcc.
pub fn get_gpu_arch_string(compute_cap: usize) -> String {
    GpuArch::new(compute_cap).to_nvcc_arch()
}
