//! The format of a cache file.
//!
//! After [`MAGIC`] come the key, the headers, the lowered names, the log and the code, and last the
//! XXH3-128 of all that. Each list and each run of bytes follows its length, in 64 bits. Numbers
//! are little-endian.

use super::headers::Header;
use super::{Output, hash};
use crate::reader::Reader;
use crate::writer::Writer;

/// Raise it with any change to the format or to what the key covers. It is in the file's name too,
/// so that programs of different ages share a folder in peace.
pub(super) const VERSION: u8 = 1;

const MAGIC: [u8; 8] = [b'H', b'I', b'P', b'C', b'O', b'D', b'E', VERSION];

#[derive(Debug, PartialEq)]
pub(super) struct Entry {
    /// All of it and not a hash, so that no two programs can be mistaken for each other.
    pub(super) key: Vec<u8>,
    pub(super) headers: Vec<Header>,
    pub(super) output: Output,
}

impl Entry {
    pub(super) fn encode(&self) -> Vec<u8> {
        let mut file = Writer(MAGIC.to_vec());
        file.counted(&self.key);
        file.list(&self.headers, |file, header| {
            file.counted(&header.path);
            file.hash(header.contents);
        });
        file.pairs(&self.output.names);
        file.counted(&self.output.log);
        file.counted(&self.output.code);
        let checksum = hash(&file.0);
        file.0.extend(checksum.to_le_bytes());
        file.0
    }

    pub(super) fn decode(file: &[u8]) -> Option<Self> {
        let (body, checksum) = file.split_last_chunk()?;
        if hash(body) != u128::from_le_bytes(*checksum) {
            return None;
        }
        let mut file = Reader(body.strip_prefix(&MAGIC)?);
        Some(Self {
            key: file.counted()?.to_vec(),
            headers: file.list(|file| {
                let path = file.text()?.into();
                let contents = file.counted()?.try_into().ok().map(u128::from_le_bytes);
                Some(Header { path, contents })
            })?,
            output: Output {
                names: file.pairs()?,
                log: file.text()?.into(),
                code: file.counted()?.to_vec(),
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A file as version 1 stores it. If this must change, so must `VERSION`.
    const STORED: &[u8] = b"HIPCODE\x01\
        \x03\0\0\0\0\0\0\0key\
        \x02\0\0\0\0\0\0\0\
            \x04\0\0\0\0\0\0\0/a.h\x10\0\0\0\0\0\0\0\x02\x01\0\0\0\0\0\0\0\0\0\0\0\0\0\0\
            \x04\0\0\0\0\0\0\0/b.h\0\0\0\0\0\0\0\0\
        \x01\0\0\0\0\0\0\0\
            \x04\0\0\0\0\0\0\0f<1>\x03\0\0\0\0\0\0\0_Z1\
        \x03\0\0\0\0\0\0\0log\
        \x04\0\0\0\0\0\0\0code\
        \x56\xf9\xa1\x93\x28\xdb\xe9\x69\x93\x65\x77\x03\xde\x93\xea\x03";

    fn entry() -> Entry {
        let header = |path: &str, contents| Header {
            path: path.into(),
            contents,
        };
        Entry {
            key: b"key".into(),
            headers: vec![header("/a.h", Some(0x102)), header("/b.h", None)],
            output: Output {
                code: b"code".into(),
                names: [("f<1>".into(), "_Z1".into())].into(),
                log: "log".into(),
            },
        }
    }

    #[test]
    fn the_stored_format_is_pinned() {
        assert_eq!(
            entry().encode().escape_ascii().to_string(),
            STORED.escape_ascii().to_string()
        );
        assert_eq!(Entry::decode(STORED), Some(entry()));
    }

    #[test]
    fn any_cut_or_changed_byte_is_noticed() {
        let whole = entry().encode();
        for place in 0..whole.len() {
            let mut changed = whole.clone();
            changed[place] ^= 1;
            assert_eq!(Entry::decode(&changed), None, "{place}");
            assert_eq!(Entry::decode(&whole[..place]), None, "{place}");
        }
    }

    #[test]
    fn a_file_of_another_version_is_not_read() {
        let mut body = STORED[..STORED.len() - 16].to_vec();
        body[7] += 1;
        body.extend(hash(&body).to_le_bytes());
        assert_eq!(Entry::decode(&body), None);
    }
}
