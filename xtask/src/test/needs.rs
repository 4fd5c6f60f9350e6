//! What a test says that it needs, in the reason of its `#[ignore]`. CONTRIBUTING.md has the words.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail};
use clap::ValueEnum;

use crate::libraries;

/// How much of the suite runs. Each includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(super) enum Tier {
    Quick,
    Usual,
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    Gpus(u32),
    Target(Targets),
    /// GPUs whose waves have so many lanes.
    Waves(u32),
    /// A library's kernels for the GPUs. No test says so: it follows from a library and a GPU.
    CodeOf(&'static str),
    /// This major version, or a later one.
    Rocm(u32),
    /// This minor version of ROCm 6, or anything later.
    Rocm6(u32),
    HipHeaders,
    Library(&'static str),
    /// A MIOpen that can compile, and not only load.
    MiopenKernels,
    Simulator,
    /// One of [`TOOLS`].
    Tool(&'static str),
    Tier(Tier),
}

/// The targets that a test can name, which are the simulator's.
const TARGETS: [&str; 6] = [
    "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1201",
];

/// Which of [`TARGETS`] will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Targets([bool; TARGETS.len()]);

impl Targets {
    fn parse(words: &str) -> Option<Self> {
        let names = || words.split(" or ");
        let chosen = TARGETS.map(|target| names().any(|name| name == target));
        names()
            .all(|name| TARGETS.contains(&name))
            .then_some(Self(chosen))
    }

    fn names(self) -> impl Iterator<Item = &'static str> {
        let all = TARGETS.into_iter().zip(self.0);
        all.filter_map(|(name, is_chosen)| is_chosen.then_some(name))
    }

    pub(super) fn contains(self, target: &str) -> bool {
        self.names().any(|name| name == target)
    }
}

const OLDEST_ROCM: u32 = 6;
pub(super) const MINORS_OF_6: RangeInclusive<u32> = 1..=4;

/// What a machine may lack besides ROCm, each with a command that succeeds where it is there.
pub(super) const TOOLS: [(&str, &[&str]); 8] = [
    (
        "a CPU of Zen 3 or later",
        &[
            "grep",
            "-qzP",
            r"AuthenticAMD\ncpu family\s*: (2[5-9]|[3-9]\d)\n",
            "/proc/cpuinfo",
        ],
    ),
    ("apt", &["apt-get", "--version"]),
    ("g++", &["g++", "--version"]),
    ("hipcc", &["hipcc", "--version"]),
    (
        "hipcc for SPIR-V",
        &[
            "hipcc",
            "--offload-arch=amdgcnspirv",
            "--genco",
            "-x",
            "hip",
            "/dev/null",
            "-o",
            "-",
        ],
    ),
    (
        "rust-src",
        &[
            "sh",
            "-c",
            r#"test -d "$(rustc --print sysroot)/lib/rustlib/src/rust/library""#,
        ],
    ),
    ("Python", &["python3", "-c", "import ensurepip"]),
    (
        "user namespaces",
        &["unshare", "--map-root-user", "--mount", "true"],
    ),
];

impl Need {
    pub(super) fn library(self) -> Option<&'static str> {
        match self {
            Self::Library(name) => Some(name),
            Self::MiopenKernels => Some("miopen"),
            _ => None,
        }
    }

    pub(super) fn is_of_a_gpu(self) -> bool {
        matches!(
            self,
            Self::Gpus(_) | Self::Target(_) | Self::Waves(_) | Self::Simulator
        )
    }

    /// Reads a reason such as "needs 2 GPUs, rccl: run `cargo xtask test --full`".
    pub(super) fn all_in(reason: &str) -> Result<Vec<Self>> {
        let form = "it must read \"needs THIS, THAT: run `cargo xtask test`\"";
        let (needs, options) = (reason.strip_prefix("needs "))
            .and_then(|rest| rest.split_once(": run `cargo xtask test"))
            .context(form)?;
        let tier = match options {
            " --quick`" => Tier::Quick,
            "`" => Tier::Usual,
            " --full`" => Tier::Full,
            _ => bail!("{form}, with --quick or --full if any option"),
        };
        let needs = needs.split(", ").map(str::parse);
        needs.chain([Ok(Self::Tier(tier))]).collect()
    }
}

impl FromStr for Need {
    type Err = Error;

    fn from_str(words: &str) -> Result<Self> {
        let plain = [
            Self::Gpus(1),
            Self::Rocm(OLDEST_ROCM),
            Self::HipHeaders,
            Self::MiopenKernels,
            Self::Simulator,
            Self::Waves(32),
            Self::Waves(64),
        ];
        let number = words.split(' ').find_map(|word| word.parse().ok());
        let counted = number
            .into_iter()
            .flat_map(|n| [Self::Gpus(n), Self::Rocm(n)]);
        (plain.into_iter().chain(counted))
            .chain(MINORS_OF_6.map(Self::Rocm6))
            .chain(libraries::all().map(Self::Library))
            .chain(libraries::all().map(Self::CodeOf))
            .chain(TOOLS.map(|(name, _)| Self::Tool(name)))
            .find(|need| need.to_string() == words)
            .or_else(|| Targets::parse(words).map(Self::Target))
            .with_context(|| format!("{words:?} is not a need that CONTRIBUTING.md lists"))
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gpus(1) => f.write_str("a GPU"),
            Self::Gpus(count) => write!(f, "{count} GPUs"),
            Self::Target(any) => f.write_str(&Vec::from_iter(any.names()).join(" or ")),
            Self::Waves(lanes) => write!(f, "{lanes}-wide waves"),
            Self::CodeOf(name) => write!(f, "{name}'s code for this GPU"),
            Self::Rocm(OLDEST_ROCM) => f.write_str("ROCm"),
            Self::Rocm(major) => write!(f, "ROCm {major}"),
            Self::Rocm6(minor) => write!(f, "ROCm 6.{minor}"),
            Self::HipHeaders => f.write_str("HIP's headers"),
            Self::Library(name) | Self::Tool(name) => f.write_str(name),
            Self::MiopenKernels => f.write_str("MIOpen's kernels"),
            Self::Simulator => f.write_str("the simulator"),
            Self::Tier(Tier::Full) => f.write_str("--full"),
            Self::Tier(_) => f.write_str("a run without --quick"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_gives_the_needs_and_the_tier() {
        let needs = Need::all_in("needs 2 GPUs, ROCm 7, rccl: run `cargo xtask test --full`");
        let expected = [
            Need::Gpus(2),
            Need::Rocm(7),
            Need::Library("rccl"),
            Need::Tier(Tier::Full),
        ];
        assert_eq!(needs.unwrap(), expected);
    }

    #[test]
    fn a_slip_of_the_pen_is_an_error() {
        let error = Need::all_in("needs a GUP: run `cargo xtask test`").unwrap_err();
        assert!(error.to_string().contains("\"a GUP\""), "{error}");
        for reason in [
            "",
            "flaky",
            "needs gfx942 or gfx924: run `cargo xtask test`",
            "needs a GPU",
            "needs a GPU: run `cargo xtask test --slow`",
        ] {
            assert!(Need::all_in(reason).is_err(), "{reason}");
        }
    }
}
