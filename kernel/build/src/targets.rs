//! The GPUs to build for.

use hip::ahead::SPIRV;
use hip::{Device, ErrorKind, Target};

use crate::cargo;
use crate::error::{Error, Result};

/// The Instinct GPUs from the MI200 on, and the Radeons from the RX 6000 on.
pub const DEFAULT_TARGETS: &[&str] = &[
    "gfx90a",
    "gfx9-4-generic",
    "gfx10-3-generic",
    "gfx11-generic",
    "gfx12-generic",
];

/// Those of the variable `ROCM_TARGETS`, or else the `listed` ones.
pub(crate) fn chosen(listed: &[String]) -> Result<Vec<String>> {
    let variable = cargo::variable("ROCM_TARGETS");
    let names = match &variable {
        Some(list) => Vec::from_iter(list.split([',', ';', ' ']).filter(|name| !name.is_empty())),
        None => listed.iter().map(String::as_str).collect(),
    };
    let mut targets = Vec::new();
    for name in names {
        match name {
            "none" => {}
            "native" => targets.extend(native()?),
            _ if name == SPIRV || name.parse::<Target>().is_ok() => targets.push(name.into()),
            _ => {
                return Err(Error(format!(
                    "{name:?} is not a target such as gfx1100, gfx11-generic, {SPIRV} or native"
                )));
            }
        }
    }
    targets.sort();
    targets.dedup();
    Ok(targets)
}

fn native() -> Result<Vec<String>> {
    let devices = match Device::all() {
        Err(error) if matches!(error.kind(), ErrorKind::NotInstalled | ErrorKind::NoDevice) => {
            return Ok(Vec::new());
        }
        devices => devices?,
    };
    let target = |device: Device| Ok(device.target()?.architecture().to_owned());
    devices.into_iter().map(target).collect()
}
