//! What a run of the tests has to offer.

use std::collections::BTreeSet;
use std::env;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use rocm_loader::Library;
use serde_json::Value;

use super::debian;
use super::needs::{Need, TOOLS, Tier};
use crate::{cargo, libraries};

const HIPCC: Need = Need::Tool("hipcc");

/// It is found out once, and reaches each test program's runner as options.
#[derive(Debug, Args)]
pub(super) struct Machine {
    /// One for each GPU
    #[arg(long, value_delimiter = ',')]
    pub(super) targets: Vec<String>,
    #[arg(long)]
    major: u32,
    #[arg(long)]
    tier: Tier,
    #[arg(long)]
    lacks: Vec<Need>,
}

impl Machine {
    /// With Debian's build of a `series`, or else with the installed ROCm or Debian's newest.
    pub(super) fn simulated(
        series: Option<&str>,
        targets: Vec<String>,
        tier: Tier,
    ) -> Result<Self> {
        if series.is_none() && Library::Hip.is_installed() {
            return Self::with_installed_rocm(targets, tier);
        }
        let major = series.map_or(Ok(7), str::parse)?;
        let lacks = debian::lacks(major, &targets);
        let mut machine = Self::new(targets, major, tier, lacks);
        // It is unpacked like a library.
        machine.lacks.retain(|need| *need != HIPCC);
        Ok(machine)
    }

    /// Also returns the ordinals of the GPUs that work, if some do not.
    pub(super) fn real(tier: Tier) -> Result<(Self, Option<String>)> {
        cargo::build(&["--package", "rocm-doctor"])?;
        let output = cargo::built("rocm-doctor")?.arg("--json").output()?;
        let report: Value = serde_json::from_slice(&output.stdout).context("rocm-doctor failed")?;
        let gpus = report["gpus"]
            .as_array()
            .context("rocm-doctor lists no GPUs")?;
        let usable = gpus.iter().filter(|gpu| gpu["usable"] == true);
        let target_of = |gpu: &Value| Some(gpu["target"].as_str()?.split(':').next()?.to_owned());
        let targets = Vec::from_iter(usable.clone().filter_map(target_of));
        let usable = Vec::from_iter(usable.map(|gpu| gpu["ordinal"].to_string()));
        ensure!(
            !usable.is_empty(),
            "no GPU here works: `cargo xtask run doctor` says why, and --simulate does without one"
        );
        let mut machine = Self::with_installed_rocm(targets, tier)?;
        machine.lacks.push(Need::Simulator);
        Ok((
            machine,
            (usable.len() < gpus.len()).then(|| usable.join(",")),
        ))
    }

    fn with_installed_rocm(targets: Vec<String>, tier: Tier) -> Result<Self> {
        let hip = Library::Hip.load()?;
        let include_dir = hip.install().include_dir();
        let has_headers = |name| {
            let (_, path) = libraries::HEADERS.iter().find(|(it, _)| *it == name)?;
            Some(include_dir.as_ref()?.join(path).exists())
        };
        let is_installed = |name: &str| {
            let is_it = |library: &&Library| format!("{library:?}").eq_ignore_ascii_case(name);
            Library::ALL.iter().find(is_it).map(|it| it.is_installed())
        };
        let lacks =
            libraries::all().filter(|&name| is_installed(name).or(has_headers(name)) != Some(true));
        let major = hip
            .abi_version()
            .context("HIP's file does not tell its version")?;
        Ok(Self::new(
            targets,
            major,
            tier,
            (lacks.map(Need::Library).chain(super::old_hip::lacks(hip))).collect(),
        ))
    }

    fn new(targets: Vec<String>, major: u32, tier: Tier, mut lacks: Vec<Need>) -> Self {
        if env::var_os("ROCWMMA_INCLUDE_DIR").is_some() {
            lacks.retain(|need| *need != Need::Library("rocwmma"));
        }
        for (name, command) in TOOLS {
            let output = Command::new(command[0]).args(&command[1..]).output();
            if !output.is_ok_and(|output| output.status.success()) {
                lacks.push(Need::Tool(name));
            }
        }
        if tier == Tier::Quick {
            let further = libraries::all().filter(|name| !libraries::USUAL.contains(name));
            lacks.extend(further.map(Need::Library));
        }
        Self {
            targets,
            major,
            tier,
            lacks,
        }
    }

    pub(super) fn meets(&self, need: Need) -> bool {
        let lacks = |need| self.lacks.contains(&need);
        match need {
            Need::Gpus(count) => count as usize <= self.targets.len(),
            Need::Target(any) => self.targets.iter().all(|target| any.contains(target)),
            Need::Waves(lanes) => self.targets.iter().all(|it| lanes_of(it) == lanes),
            Need::Rocm(major) => major <= self.major,
            Need::Tier(tier) => tier <= self.tier,
            _ => !lacks(need) && !need.library().map(Need::Library).is_some_and(lacks),
        }
    }

    /// What stands in the way of a test. One that uses a GPU needs its libraries' code for it.
    pub(super) fn lacking(&self, needs: &[Need]) -> Vec<Need> {
        let uses_gpu = needs.iter().any(|need| need.is_of_a_gpu());
        let libraries = needs.iter().filter_map(|need| need.library());
        let code = libraries.filter(|_| uses_gpu).map(Need::CodeOf);
        let all = needs.iter().copied().chain(code);
        all.filter(|need| !self.meets(*need)).collect()
    }

    /// The list for `rocm-sim --with`.
    pub(super) fn libraries_among(&self, needs: &[Need]) -> String {
        let met = needs.iter().filter(|need| self.meets(**need));
        let name = |need: &Need| need.library().or((*need == HIPCC).then_some("hipcc"));
        let names = BTreeSet::from_iter(met.filter_map(name).chain(["hip"]));
        Vec::from_iter(names).join(",")
    }

    pub(super) fn to_options(&self) -> Vec<String> {
        let mut options = vec![
            format!("--targets={}", self.targets.join(",")),
            format!("--major={}", self.major),
            format!("--tier={:?}", self.tier).to_lowercase(),
        ];
        options.extend(self.lacks.iter().map(|need| format!("--lacks={need}")));
        options
    }
}

/// The width that kernels are compiled for unless they ask: 32 from gfx10 on.
fn lanes_of(target: &str) -> u32 {
    if target.starts_with("gfx1") { 32 } else { 64 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_gpu_must_be_of_the_kind_and_have_the_code() {
        let lacking = |targets: [&str; 2], needs: &str| {
            let targets = targets.map(str::to_owned).to_vec();
            let machine = Machine::simulated(Some("7"), targets, Tier::Usual).unwrap();
            let needs = Need::all_in(&format!("needs {needs}: run `cargo xtask test`")).unwrap();
            Vec::from_iter(machine.lacking(&needs).iter().map(Need::to_string)).join(", ")
        };
        let (mixed, newest) = (["gfx942", "gfx1201"], ["gfx950"; 2]);
        assert_eq!(lacking(mixed, "gfx1201 or gfx942, rocblas"), "");
        assert_eq!(
            lacking(mixed, "gfx942, 64-wide waves"),
            "gfx942, 64-wide waves"
        );
        assert_eq!(
            lacking(newest, "64-wide waves, 32-wide waves"),
            "32-wide waves"
        );
        assert_eq!(
            lacking(newest, "a GPU, rocblas"),
            "rocblas's code for this GPU"
        );
        assert_eq!(lacking(newest, "ROCm, rocblas"), "");
    }

    #[test]
    fn one_real_gpu_meets_no_need_of_two_or_of_the_simulator() {
        let lacks = vec![Need::Simulator, Need::Library("miopen")];
        let machine = Machine::new(vec!["gfx1030".into()], 6, Tier::Usual, lacks);
        let meets = |reason: &str| {
            let needs = Need::all_in(&format!("needs {reason}`")).unwrap();
            needs.into_iter().all(|need| machine.meets(need))
        };
        assert!(meets("a GPU, ROCm, rocfft: run `cargo xtask test --quick"));
        assert!(!meets("a GPU: run `cargo xtask test --full"));
        for need in [
            "2 GPUs",
            "the simulator",
            "ROCm 7",
            "miopen",
            "MIOpen's kernels",
        ] {
            assert!(!meets(&format!("{need}: run `cargo xtask test")), "{need}");
        }
    }
}
