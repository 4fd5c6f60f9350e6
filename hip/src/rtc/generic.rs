//! Targets that stand for a family, such as `gfx11-generic`.
//!
//! comgr gives their device libraries other names than Clang looks for. So Clang's driver is told of
//! the family's first member, whose libraries are the same, and only the compiler of the family.

use crate::{CodeObject, Error, ErrorKind, Result};

const FIRST_MEMBERS: [(&str, &str); 6] = [
    ("gfx9-generic", "gfx900"),
    ("gfx9-4-generic", "gfx942"),
    ("gfx10-1-generic", "gfx1010"),
    ("gfx10-3-generic", "gfx1030"),
    ("gfx11-generic", "gfx1100"),
    ("gfx12-generic", "gfx1200"),
];

fn family_of(target: &str) -> Option<(&'static str, &'static str)> {
    (FIRST_MEMBERS.into_iter()).find(|(family, _)| target.split(':').next() == Some(family))
}

/// The options that choose `target`, which may be any.
pub(super) fn options(target: &str) -> impl Iterator<Item = String> {
    let Some((family, member)) = family_of(target) else {
        return vec![format!("--offload-arch={target}")].into_iter();
    };
    let mut options = vec![format!("--offload-arch={}", target.replace(family, member))];
    // Families came with that version.
    options.push("-mcode-object-version=6".into());
    options.extend(["-Xclang", "-target-cpu", "-Xclang", family].map(String::from));
    options.into_iter()
}

/// A hipRTC that makes machine code in a step of its own makes it for the member.
pub(super) fn check(target: &str, code: &CodeObject) -> Result<()> {
    match family_of(target) {
        Some((family, _)) if !code.targets().all(|built| built.starts_with(family)) => {
            let reason = format_args!("this ROCm's compiler cannot build for {family}");
            Err(Error::refused("compile", ErrorKind::NotSupported, reason))
        }
        _ => Ok(()),
    }
}
