//! A GPU's instruction set, and what it can do.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// An LLVM target such as `gfx90a:sramecc+:xnack-`: an architecture and the state of its features.
///
/// An architecture that this crate has never heard of works like any other. Only its
/// [`capabilities`](Self::capabilities) are unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target(String);

/// What an architecture offers to kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// The line of GPUs that it belongs to.
    pub family: Family,
    /// The number of threads in a wave, as HIP compiles for it.
    pub wave_size: u32,
    /// Its matrix instructions, if it has any.
    pub matrix_unit: Option<MatrixUnit>,
    /// The input types of those instructions.
    pub matrix_precisions: &'static [Precision],
    /// Which 8-bit floats it computes with, if any.
    pub fp8: Option<Fp8Flavor>,
}

/// A line of GPUs, with its generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// Radeon and Instinct up to Vega.
    Gcn,
    /// Instinct from the MI100 on.
    Cdna(u8),
    /// Radeon from the RX 5000 on.
    Rdna(u8),
}

/// A set of matrix instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatrixUnit {
    /// `v_mfma_*`, of CDNA up to its fourth generation.
    Mfma,
    /// `v_wmma_*`, of RDNA and of later CDNA.
    Wmma,
}

/// An input type of matrix instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// 64-bit floats.
    F64,
    /// 32-bit floats.
    F32,
    /// 32-bit floats cut to 10 bits of fraction, which NVIDIA calls TF32.
    Xf32,
    /// IEEE 16-bit floats.
    F16,
    /// 16-bit floats with the range of `f32`.
    Bf16,
    /// 8-bit floats, of the architecture's [flavour](Capabilities::fp8).
    F8,
    /// 6-bit floats.
    F6,
    /// 4-bit floats.
    F4,
    /// 8-bit integers.
    I8,
    /// 4-bit integers.
    I4,
}

/// An encoding of 8-bit floats. The same bits mean values that differ by a factor of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fp8Flavor {
    /// The Open Compute Project's, which NVIDIA uses too.
    Ocp,
    /// The one with no infinity and no negative zero.
    Fnuz,
}

impl Target {
    /// The name without features, such as `gfx90a`.
    pub fn architecture(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }

    /// Whether a feature such as `xnack` or `sramecc` is on. `None` if the target does not say.
    pub fn feature(&self, name: &str) -> Option<bool> {
        let state = self
            .0
            .split(':')
            .skip(1)
            .find_map(|feature| feature.strip_prefix(name).filter(|state| state.len() == 1))?;
        Some(state == "+")
    }

    /// The whole name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What the architecture can do, if this crate knows it.
    pub fn capabilities(&self) -> Option<Capabilities> {
        use Family::{Cdna, Gcn, Rdna};
        use Fp8Flavor::{Fnuz, Ocp};
        use Precision::{Bf16, F4, F6, F8, F16, F32, F64, I4, I8, Xf32};

        let (family, matrix_precisions, fp8): (_, &[_], _) = match self
            .architecture()
            .strip_prefix("gfx")?
        {
            "801" | "802" | "803" | "900" | "902" | "904" | "906" | "909" | "90c" => {
                (Gcn, &[], None)
            }
            "908" => (Cdna(1), &[F32, F16, Bf16, I8], None),
            "90a" => (Cdna(2), &[F64, F32, F16, Bf16, I8], None),
            "940" | "941" | "942" => (Cdna(3), &[F64, F32, Xf32, F16, Bf16, F8, I8], Some(Fnuz)),
            "950" => (Cdna(4), &[F64, F32, F16, Bf16, F8, F6, F4, I8], Some(Ocp)),
            "1010" | "1011" | "1012" | "1013" => (Rdna(1), &[], None),
            "1030" | "1031" | "1032" | "1033" | "1034" | "1035" | "1036" => (Rdna(2), &[], None),
            "1100" | "1101" | "1102" | "1103" | "1150" | "1151" | "1152" | "1153" => {
                (Rdna(3), &[F16, Bf16, I8, I4], None)
            }
            "1200" | "1201" => (Rdna(4), &[F16, Bf16, F8, I8, I4], Some(Ocp)),
            "1250" | "1250-strict" => (Cdna(5), &[F32, F16, Bf16, F8, F6, F4, I8], Some(Ocp)),
            "1251" => (Cdna(5), &[F64, F32, F16, Bf16, F8, F6, F4, I8], Some(Ocp)),
            _ => return None,
        };
        let (wave_size, unit) = match family {
            Rdna(_) | Cdna(5..) => (32, MatrixUnit::Wmma),
            Gcn | Cdna(_) => (64, MatrixUnit::Mfma),
        };
        Some(Capabilities {
            family,
            wave_size,
            matrix_unit: (!matrix_precisions.is_empty()).then_some(unit),
            matrix_precisions,
            fp8,
        })
    }

    /// Takes HIP's word, whatever it is.
    pub(super) fn reported(name: String) -> Self {
        Self(name)
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_word = |word: &str| {
            !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        };
        let mut parts = text.split(':');
        let is_target = parts
            .next()
            .and_then(|name| name.strip_prefix("gfx"))
            .is_some_and(is_word)
            && parts.all(|feature| feature.strip_suffix(['+', '-']).is_some_and(is_word));
        if !is_target {
            let reason = format_args!("{text:?} is not a target like gfx1100 or gfx90a:xnack-");
            return Err(Error::invalid("parse", reason));
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn capabilities(target: &str) -> Capabilities {
        target.parse::<Target>().unwrap().capabilities().unwrap()
    }

    #[test]
    fn features_are_on_off_or_open() {
        let target: Target = "gfx90a:sramecc+:xnack-".parse().unwrap();
        assert_eq!(target.architecture(), "gfx90a");
        let states = ["sramecc", "xnack", "sram", "gfx90"].map(|name| target.feature(name));
        assert_eq!(states, [Some(true), Some(false), None, None]);
    }

    #[test]
    fn each_family_has_its_own_matrix_unit_and_fp8() {
        let summary = |target| {
            let found = capabilities(target);
            (found.wave_size, found.matrix_unit, found.fp8)
        };
        assert_eq!(summary("gfx906"), (64, None, None));
        assert_eq!(
            summary("gfx942:xnack+"),
            (64, Some(MatrixUnit::Mfma), Some(Fp8Flavor::Fnuz))
        );
        assert_eq!(
            summary("gfx950"),
            (64, Some(MatrixUnit::Mfma), Some(Fp8Flavor::Ocp))
        );
        for newest in ["gfx1250", "gfx1250-strict", "gfx1251"] {
            assert_eq!(summary(newest), summary("gfx1201"));
        }
        assert_eq!(summary("gfx1030"), (32, None, None));
        assert_eq!(summary("gfx1151"), (32, Some(MatrixUnit::Wmma), None));
        assert_eq!(
            summary("gfx1201"),
            (32, Some(MatrixUnit::Wmma), Some(Fp8Flavor::Ocp))
        );
    }

    #[test]
    fn an_unheard_of_architecture_is_a_target_with_unknown_capabilities() {
        let target: Target = "gfx1999:future+".parse().unwrap();
        assert_eq!(
            (target.capabilities(), target.feature("future")),
            (None, Some(true))
        );
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "gfx", "sm_80", "gfx90a:xnack", "gfx90a:", "gfx90a -O3"] {
            assert!(text.parse::<Target>().is_err(), "{text}");
        }
    }
}
