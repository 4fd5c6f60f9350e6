//! Compiles each program for each target, in parallel, and makes one bundle of it all.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use hip::ahead::{self, Entry, SPIRV, Signature, Source};

use crate::error::{Error, Result};
use crate::store::{Made, Store};
use crate::worker::Compiler;
use crate::{Hipcc, Program, cargo};

/// A program in C++, and what it declares.
pub(crate) struct Unit {
    pub(crate) name: String,
    pub(crate) program: Program,
    pub(crate) kernels: Vec<Signature>,
    /// Its `extern "C"` functions of the host, if it has `<<<...>>>` launches.
    pub(crate) launchers: Option<Vec<Signature>>,
}

impl Unit {
    pub(crate) fn new(name: String, mut program: Program) -> Self {
        let source = Source::of(&program);
        let mut kernels = source.kernels();
        let launchers = source.has_launches().then(|| source.host_functions());
        // The kernels behind launchers are their own business, unless they are asked for.
        kernels
            .retain(|kernel| launchers.is_none() || kernel.is_c || source.is_named(&kernel.name));
        for kernel in kernels.iter().filter(|kernel| !kernel.is_c) {
            program = program.name_expression(&kernel.name);
        }
        Self {
            name,
            program,
            kernels,
            launchers,
        }
    }
}

/// HIP 6.0 loads version 5 of code objects, and newer compilers make 6 unless they are asked.
pub(crate) fn with_oldest_format(program: Program, target: &str) -> Program {
    program.options((!target.contains("-generic")).then_some("-mcode-object-version=5"))
}

/// What a bundle gets of one program.
#[derive(Default)]
pub(crate) struct Built {
    pub(crate) name: String,
    kernels: Vec<String>,
    source: Vec<u8>,
    codes: Vec<(String, Vec<u8>)>,
    launchers: Vec<u8>,
    launcher_targets: Vec<String>,
    /// Why something is missing.
    pub(crate) remarks: BTreeSet<String>,
}

impl Built {
    pub(crate) fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    pub(crate) fn add_code(&mut self, target: &str, made: Made) {
        match made {
            Ok(code) => self.codes.push((target.into(), code)),
            Err(remark) => _ = self.remarks.insert(remark),
        }
    }
}

pub(crate) fn encode(all: &[Built]) -> Vec<u8> {
    fn texts(list: &[String]) -> Vec<&str> {
        list.iter().map(String::as_str).collect()
    }
    let remarks = Vec::from_iter(
        all.iter()
            .map(|it| Vec::from_iter(it.remarks.clone()).join(", and ")),
    );
    let entries = all.iter().zip(&remarks).map(|(built, remark)| Entry {
        name: &built.name,
        kernels: texts(&built.kernels),
        remark,
        source: &built.source,
        codes: built
            .codes
            .iter()
            .map(|(target, code)| (target.as_str(), &code[..]))
            .collect(),
        launchers: &built.launchers,
        launcher_targets: texts(&built.launcher_targets),
    });
    ahead::encode(&Vec::from_iter(entries))
}

/// Builds all that this machine's tools can.
pub(crate) fn build(units: &[Unit], targets: &[String], store: &Store) -> Result<Vec<Built>> {
    let (compiler, hipcc) = (
        Compiler::find(store),
        Hipcc::find().ok_or("there was no hipcc"),
    );
    let mut jobs = Vec::new();
    for (index, unit) in units.iter().enumerate() {
        let has_kernels = unit.launchers.is_none() || !unit.kernels.is_empty();
        jobs.extend(
            targets
                .iter()
                .filter(|_| has_kernels)
                .map(|target| (index, Some(target.as_str()))),
        );
        jobs.extend(unit.launchers.is_some().then_some((index, None)));
    }
    let launcher_targets = match &compiler {
        Ok(compiler) if hipcc.is_ok() && units.iter().any(|it| it.launchers.is_some()) => {
            known_targets(compiler, targets)?
        }
        _ => Vec::new(),
    };
    let results = in_parallel(&jobs, |&(index, target)| {
        let (unit, name) = (&units[index], &units[index].name);
        match (&compiler, &hipcc, target) {
            (Err(reason), ..) => Ok(Err(reason.clone())),
            (_, Err(reason), None | Some(SPIRV)) => Ok(Err((*reason).into())),
            (Ok(compiler), Ok(hipcc), Some(SPIRV)) => hipcc.spirv(compiler, name, &unit.program),
            (Ok(compiler), _, Some(target)) => compiler.compile(
                name,
                &with_oldest_format(unit.program.clone(), target),
                &format!("code {target}"),
            ),
            (_, _, None) if launcher_targets.is_empty() => {
                Ok(Err("there was no target for launchers".into()))
            }
            (_, _, None) if cargo::is_cross_compiling() || !cfg!(target_os = "linux") => Ok(Err(
                "launchers could only be built on Linux, for the machine itself".into(),
            )),
            (_, Ok(hipcc), None) => hipcc.launchers(store, name, &unit.program, &launcher_targets),
        }
    })?;
    let mut all = Vec::from_iter(units.iter().map(|unit| {
        Built {
            kernels: unit
                .kernels
                .iter()
                .map(|kernel| kernel.name.clone())
                .collect(),
            source: ahead::pack(&unit.program.encode()),
            ..Built::named(&unit.name)
        }
    }));
    for ((index, target), made) in jobs.into_iter().zip(results) {
        let built = &mut all[index];
        match (target, made) {
            (None, Ok(library)) => {
                built.launchers = library;
                built.launcher_targets = launcher_targets.iter().map(|&it| it.into()).collect();
            }
            (target, made) => built.add_code(target.unwrap_or_default(), made),
        }
    }
    Ok(all)
}

/// `hipcc` takes all targets at once, and one that it does not know would fail them all.
fn known_targets<'a>(compiler: &Compiler<'_>, targets: &'a [String]) -> Result<Vec<&'a str>> {
    let machines = Vec::from_iter(targets.iter().map(String::as_str).filter(|it| *it != SPIRV));
    let empty = Program::new("__global__ void empty() {}");
    let tried = in_parallel(&machines, |target| {
        compiler.compile("an empty kernel", &empty, &format!("code {target}"))
    })?;
    let known = machines
        .into_iter()
        .zip(tried)
        .filter(|(_, made)| made.is_ok());
    Ok(known.map(|(target, _)| target).collect())
}

/// No job is begun after one has failed.
fn in_parallel<J: Sync>(jobs: &[J], work: impl Fn(&J) -> Result<Made> + Sync) -> Result<Vec<Made>> {
    let (next, results) = (
        AtomicUsize::new(0),
        Vec::from_iter(jobs.iter().map(|_| OnceLock::new())),
    );
    thread::scope(|scope| {
        for _ in 0..cargo::jobs().min(jobs.len()) {
            scope.spawn(|| {
                let take = || {
                    Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < jobs.len())
                };
                for index in std::iter::from_fn(take) {
                    if results[index].get_or_init(|| work(&jobs[index])).is_err() {
                        next.store(jobs.len(), Ordering::Relaxed);
                    }
                }
            });
        }
    });
    results
        .into_iter()
        .filter_map(OnceLock::into_inner)
        .collect::<Result<_, Error>>()
}
