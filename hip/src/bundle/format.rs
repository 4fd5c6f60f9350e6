//! The format of a bundle.
//!
//! After [`MAGIC`] come an index, its XXH3-128, and then the parts whose sizes it lists. Each part is
//! compressed and has a hash of its own, so only those that a GPU needs are ever read.

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec;
use twox_hash::XxHash3_128;

use crate::code::{Declared, LoweredNames, Origin, Signatures};
use crate::reader::Reader;
use crate::writer::Writer;
use crate::{CodeObject, Error, Result};

/// The last byte is the version.
const MAGIC: &[u8; 8] = b"HIPBNDL\x01";

/// One program. Its parts are as [`pack`] gives them, and empty where it has none.
#[derive(Debug, Default, PartialEq)]
pub struct Entry<'a> {
    /// What it is asked for by.
    pub name: &'a str,
    /// Its kernels, as far as they are known.
    pub kernels: Vec<&'a str>,
    /// Why something was not built.
    pub remark: &'a str,
    /// Its source.
    pub source: &'a [u8],
    /// Each target, with its code.
    pub codes: Vec<(&'a str, &'a [u8])>,
    /// A shared library of its host code.
    pub launchers: &'a [u8],
    /// The targets that this has kernels for.
    pub launcher_targets: Vec<&'a str>,
}

fn hash(bytes: &[u8]) -> [u8; 16] {
    XxHash3_128::oneshot(bytes).to_le_bytes()
}

fn damaged(what: impl std::fmt::Display) -> Error {
    Error::invalid("Bundle", format_args!("{what} is cut short or damaged"))
}

/// Makes a bundle.
pub fn encode(entries: &[Entry<'_>]) -> Vec<u8> {
    let (mut index, mut parts) = (Writer::default(), Vec::new());
    let mut part = |index: &mut Writer, bytes: &[u8]| {
        index.size(bytes.len());
        parts.extend(bytes);
    };
    index.list(entries, |index, entry| {
        index.counted(entry.name);
        index.list(&entry.kernels, Writer::counted);
        index.counted(entry.remark);
        part(index, entry.source);
        index.list(&entry.codes, |index, (target, code)| {
            index.counted(target);
            part(index, code);
        });
        part(index, entry.launchers);
        index.list(&entry.launcher_targets, Writer::counted);
    });
    let mut file = Writer(MAGIC.to_vec());
    file.counted(&index.0);
    [&file.0, &hash(&index.0)[..], &parts].concat()
}

/// The programs in a bundle.
pub fn decode(bundle: &[u8]) -> Result<Vec<Entry<'_>>> {
    let Some(rest) = bundle.strip_prefix(MAGIC) else {
        let reason = match bundle.strip_prefix(&MAGIC[..7]).and_then(<[u8]>::first) {
            Some(version) => format!("it is of version {version}, which this crate does not know"),
            None => "these bytes are not a bundle from rocm-kernel-build".into(),
        };
        return Err(Error::invalid("Bundle", reason));
    };
    let mut parts = Reader(rest);
    let index = parts
        .counted()
        .filter(|index| parts.array() == Some(hash(index)));
    let entries = index.and_then(|index| {
        Reader(index).list(|index| {
            Some(Entry {
                name: index.text()?,
                kernels: index.list(Reader::text)?,
                remark: index.text()?,
                source: parts.take(index.size()?)?,
                codes: index.list(|index| Some((index.text()?, parts.take(index.size()?)?)))?,
                launchers: parts.take(index.size()?)?,
                launcher_targets: index.list(Reader::text)?,
            })
        })
    });
    entries.ok_or_else(|| damaged("the bundle"))
}

/// Makes a part.
pub fn pack(bytes: &[u8]) -> Vec<u8> {
    let compressed = compress_to_vec(bytes, 6);
    [&hash(&compressed)[..], &compressed].concat()
}

/// Whether a part is as [`pack`] gave it.
pub fn is_intact(part: &[u8]) -> bool {
    part.split_first_chunk()
        .is_some_and(|(stored, rest)| *stored == hash(rest))
}

/// What is in a part. An error calls it `what`.
pub fn unpack(part: &[u8], what: impl std::fmt::Display) -> Result<Vec<u8>> {
    let intact = part.split_first_chunk::<16>().filter(|_| is_intact(part));
    let bytes = intact.and_then(|(_, compressed)| decompress_to_vec(compressed).ok());
    bytes.ok_or_else(|| damaged(what))
}

/// Makes a part of code, with its name expressions and signatures.
pub fn pack_code(code: &CodeObject) -> Vec<u8> {
    let mut file = Writer::default();
    file.pairs(code.names());
    file.list(code.signatures(), |file, (symbol, parameters)| {
        file.counted(symbol);
        file.list(&**parameters, |file, parameter| parameter.write(file));
    });
    file.0.extend(code.as_bytes());
    pack(&file.0)
}

/// Somebody has vouched for the bundle that `part` is from.
pub(super) fn unpack_code(part: &[u8], what: &str) -> Result<CodeObject> {
    let bytes = unpack(part, what)?;
    let mut file = Reader(&bytes);
    let names: Option<LoweredNames> = file.pairs();
    let signatures: Option<Signatures> =
        file.list(|file| Some((file.text()?.into(), file.list(Declared::read)?)));
    let (names, signatures) = names.zip(signatures).ok_or_else(|| damaged(what))?;
    CodeObject::new(file.0, names, signatures, String::new(), Origin::Prebuilt)
        .map_err(|reason| Error::invalid("Bundle", format_args!("{what}: {reason}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_cut_or_changed_byte_is_noticed() {
        let parts = [b"source", b"gfx90a", b"shared"].map(|bytes| pack(bytes));
        let entries = [Entry {
            name: "a.hip",
            kernels: vec!["f", "g<1>"],
            remark: "why",
            source: &parts[0],
            codes: vec![("gfx90a", &parts[1])],
            launchers: &parts[2],
            launcher_targets: vec!["gfx90a"],
        }];
        let read = |bundle: &[u8]| -> Result<Vec<_>> {
            let entry = &decode(bundle)?[0];
            let parts = [entry.source, entry.codes[0].1, entry.launchers];
            parts.into_iter().map(|part| unpack(part, "it")).collect()
        };
        let whole = encode(&entries);
        assert_eq!(decode(&whole).unwrap(), entries);
        assert_eq!(read(&whole).unwrap(), [b"source", b"gfx90a", b"shared"]);
        for place in 0..whole.len() {
            let mut changed = whole.clone();
            changed[place] ^= 1;
            assert!(
                read(&changed).is_err() && read(&whole[..place]).is_err(),
                "{place}"
            );
        }
    }
}
