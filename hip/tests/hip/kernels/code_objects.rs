//! Prebuilt code objects and offload bundles.

use hip::ErrorKind::{InvalidArgument, NotSupported};
use hip::rtc::Program;
use hip::{CodeObject, Result};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::{CODE, answer_of, answering};
use crate::support::{assert_refused, device};

fn parse(bytes: &[u8]) -> Result<CodeObject> {
    // SAFETY: what is not the compiler's intact output is never loaded.
    unsafe { CodeObject::from_bytes(bytes) }
}

fn built_for(target: &str, answer: &str) -> Result<CodeObject> {
    Program::new(answering(answer)).compile_for(target)
}

/// As Clang's documentation lays a bundle out, with the empty host entry that `hipcc` writes.
fn bundle(parts: &[&CodeObject]) -> Vec<u8> {
    let mut entries = vec![("host-x86_64-unknown-linux-gnu-".to_owned(), &[][..])];
    for part in parts {
        let target = part.targets().next().unwrap();
        entries.push((
            format!("hipv4-amdgcn-amd-amdhsa--{target}"),
            part.as_bytes(),
        ));
    }
    bundle_of(entries)
}

fn bundle_of(entries: Vec<(String, &[u8])>) -> Vec<u8> {
    let mut table = [
        &b"__CLANG_OFFLOAD_BUNDLE__"[..],
        &entries.len().to_le_bytes(),
    ]
    .concat();
    let mut file = vec![0; 4096];
    for (id, code) in entries {
        table.extend(
            [file.len(), code.len(), id.len()]
                .map(usize::to_le_bytes)
                .concat(),
        );
        table.extend(id.bytes());
        file.extend(code);
    }
    file[..table.len()].copy_from_slice(&table);
    file
}

fn compressed(plain: &[u8], version: u16, method: u16) -> Vec<u8> {
    let data = match method {
        0 => miniz_oxide::deflate::compress_to_vec_zlib(plain, 6),
        _ => compress_to_vec(plain, CompressionLevel::Fastest),
    };
    let sizes = match version {
        1 => (plain.len() as u32).to_le_bytes().to_vec(),
        2 => [24 + data.len() as u32, plain.len() as u32]
            .map(u32::to_le_bytes)
            .concat(),
        _ => [32 + data.len(), plain.len()]
            .map(usize::to_le_bytes)
            .concat(),
    };
    [
        &b"CCOB"[..],
        &version.to_le_bytes(),
        &method.to_le_bytes(),
        &sizes,
        &[0; 8],
        &data,
    ]
    .concat()
}

#[test]
fn what_is_no_code_object_is_named() {
    let ptx = b"//\n.version 8.0\n.target sm_80\n.address_size 64\n";
    for (bytes, words) in [
        (&b""[..], "is empty"),
        (ptx, "this is PTX"),
        (b"BC\xc0\xde", "bitcode"),
        (b"__global__ void f() {}", "neither an ELF code object nor"),
        (b"\x7fELF", "cut short"),
        (&bundle(&[]), "no machine code, only [\"host-"),
        (&compressed(b"", 9, 0), "version 9"),
        (&compressed(b"", 3, 9), "method 9"),
    ] {
        assert_refused(parse(bytes), InvalidArgument, words);
    }
    // SAFETY: neither is loaded.
    unsafe {
        let missing = CodeObject::from_file("no/such.hsaco");
        assert_refused(missing, InvalidArgument, "no/such.hsaco: ");
        #[cfg(target_os = "linux")]
        assert_refused(
            CodeObject::from_file("/bin/sh"),
            InvalidArgument,
            "not code for an AMD GPU",
        );
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_file_that_is_cut_anywhere_is_refused_and_damage_causes_no_panic() -> Result<()> {
    let plain = bundle(&[&CODE]);
    let mut random = fastrand::Rng::with_seed(1);
    for whole in [
        CODE.as_bytes(),
        &plain,
        &compressed(&plain, 2, 0),
        &compressed(&plain, 3, 1),
    ] {
        parse(whole)?;
        let cuts = (24..whole.len())
            .step_by(whole.len() / 20)
            .chain([whole.len() - 1]);
        for len in cuts {
            assert_refused(parse(&whole[..len]), InvalidArgument, "cut short");
            let mut damaged = whole.to_vec();
            damaged[random.usize(..len.min(2000))] ^= random.u8(1..);
            assert!(
                parse(&damaged)
                    .err()
                    .is_none_or(|error| error.kind() == InvalidArgument)
            );
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_closest_code_is_taken_from_any_kind_of_bundle() -> Result<()> {
    let target = device().target()?;
    let exact = built_for(target.as_str(), "2")?;
    let loose = built_for(target.architecture(), "1")?;
    let foreign = built_for("gfx900", "0")?;
    let plain = bundle(&[&foreign, &loose, &exact, &foreign]);
    let wanted = ["gfx900", target.architecture(), target.as_str(), "gfx900"];
    assert_eq!(Vec::from_iter(parse(&plain)?.targets()), wanted);
    assert_eq!(answer_of(&parse(&plain)?), 2);
    assert_eq!(answer_of(&parse(&bundle(&[&loose, &foreign]))?), 1);
    let file = tempfile::NamedTempFile::new().unwrap();
    for (version, method) in [(1, 0), (2, 1), (3, 0), (3, 1)] {
        std::fs::write(&file, compressed(&plain, version, method)).unwrap();
        // SAFETY: the file holds the compiler's output.
        assert_eq!(answer_of(&unsafe { CodeObject::from_file(&file)? }), 2);
    }
    Ok(())
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn simulated_gpu_without_code_names_both_sides() -> Result<()> {
    let parts = [built_for("gfx1030", "0")?, built_for("gfx90a:xnack+", "0")?];
    let loaded = device().load(&parse(&bundle(&parts.each_ref()))?);
    let words = format!(
        "no code for {}, has gfx1030, gfx90a:xnack+",
        device().target()?
    );
    assert_refused(loaded, NotSupported, &words);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn spirv_is_left_to_hip_where_no_machine_code_fits() -> Result<()> {
    // The header of a module with nothing in it.
    let empty: &[u8] = bytemuck::cast_slice(&[0x0723_0203u32, 0x1_0400, 0, 1, 0]);
    let spirv = ("hip-spirv64-amd-amdhsa--amdgcnspirv".to_owned(), empty);
    let alone = parse(&bundle_of(vec![spirv.clone()]))?;
    assert!(alone.targets().eq(["amdgcnspirv"]));
    let error = device()
        .load(&alone)
        .and_then(|module| module.kernel("answer"))
        .unwrap_err();
    assert!(
        error.to_string().contains(" failed with hipError"),
        "HIP was not asked: {error}"
    );

    let own = built_for(device().target()?.as_str(), "7")?;
    let both = bundle_of(vec![
        spirv,
        ("hipv4-amdgcn-amd-amdhsa--any".into(), own.as_bytes()),
    ]);
    assert_eq!(answer_of(&parse(&both)?), 7);
    Ok(())
}
