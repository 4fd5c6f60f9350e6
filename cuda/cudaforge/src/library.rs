//! A static library of host launchers.

use std::fs;
use std::path::{Path, PathBuf};

use crate::arch::CAPABILITY;
use crate::preprocess::{Side, Unit};
use crate::translate::{DeviceText, for_device, for_host, refusing_launchers};
use crate::{Error, Result, tools};

const HEADERS: [(&str, &str); 3] = [
    ("cuda_runtime.h", include_str!("../host/cuda_runtime.h")),
    ("cuda_types.h", include_str!("../host/cuda_types.h")),
    ("thrust.h", include_str!("../host/thrust.h")),
];

/// Each lacks some instructions of the one before, for which sources use inline PTX.
const CAPABILITIES: [usize; 5] = [CAPABILITY, 75, 70, 61, 60];

/// Puts the headers where the files for the host will lie.
pub(crate) fn write_headers(folder: &Path) -> Result<()> {
    Ok(HEADERS
        .iter()
        .try_for_each(|(name, text)| fs::write(folder.join(name), text))?)
}

/// The highest capability for which the file needs no inline PTX, if its host code can adapt to that.
/// Any other file might launch a kernel whose body the lower capability has left empty.
fn choose_capability(unit: &Unit<'_>) -> Result<(usize, DeviceText)> {
    let tried = if unit.adapts_to_capability {
        &CAPABILITIES[..]
    } else {
        &[]
    };
    let text = |capability| {
        unit.preprocess(Side::Device, capability)
            .map(|it| for_device(&it))
    };
    for &capability in tried {
        let device = text(capability)?;
        if !device.has_assembly {
            return Ok((capability, device));
        }
    }
    Ok((CAPABILITY, text(CAPABILITY)?))
}

/// Compiles a file's host code, with its device code as a text in it, to `stem` with `.o` added.
pub(crate) fn compile(unit: &Unit<'_>, stem: &Path) -> Result<PathBuf> {
    let (capability, device) = choose_capability(unit)?;
    let source = device.stand_in_for_ptx(unit, true);
    let preprocessed = unit.preprocess(Side::Host, capability)?;
    let code = format!(
        "#include \"cuda_runtime.h\"\nstatic const char rocm_cuda_source[] = R\"rocm_cuda({source})rocm_cuda\";\n{}",
        for_host(&preprocessed)
    );
    let [file, object] = ["cpp", "o"].map(|extension| stem.with_added_extension(extension));
    let try_code = |code: &str| {
        fs::write(&file, code)?;
        let mut command = tools::compiler()?;
        command
            .args(["-c", "-w"])
            .args(&unit.arguments.language)
            .args(&unit.arguments.for_host);
        tools::run(command.arg(&file).arg("-o").arg(&object))
    };
    let Err(message) = try_code(&code)? else {
        return Ok(object);
    };

    // The library's other launchers may be all that a program needs.
    let first = message
        .lines()
        .find(|line| line.contains("error"))
        .unwrap_or(&message)
        .trim();
    let cause = format!("cannot run on ROCm, as its host code does not compile: {first}");
    match refusing_launchers(&preprocessed, &cause) {
        Some(refusals) if try_code(&refusals)?.is_ok() => {
            println!(
                "cargo:warning=a launcher in {} {cause}",
                unit.path.display()
            );
            Ok(object)
        }
        _ => Err(Error::CompilationFailed {
            path: unit.path.into(),
            message,
        }),
    }
}

pub(crate) fn archive(library: &Path, objects: &[PathBuf]) -> Result<()> {
    if library.exists() {
        fs::remove_file(library)?;
    }
    let outcome = tools::run(tools::archiver()?.arg("crs").arg(library).args(objects))?;
    outcome.map(drop).map_err(Error::LinkingFailed)
}
