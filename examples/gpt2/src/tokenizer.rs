//! Text to tokens and back: GPT-2's byte-pair encoding, from a `tokenizer.json`.

use std::collections::HashMap;
use std::path::Path;
use std::{fmt, mem};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use tiktoken_rs::CoreBPE;

use crate::source::read_json;

/// How GPT-2 cuts a text into words, which no token crosses.
const WORDS: &str = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    added_tokens: Vec<Added>,
    #[serde(default)]
    normalizer: Value,
    pre_tokenizer: Value,
    model: Pairs,
}

#[derive(Deserialize)]
struct Added {
    id: u32,
    content: String,
}

#[derive(Deserialize)]
struct Pairs {
    vocab: HashMap<String, u32>,
    merges: Vec<Merge>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Merge {
    Spaced(String),
    Pair([String; 2]),
}

/// A model's vocabulary.
pub struct Tokenizer {
    encoder: CoreBPE,
    bytes: HashMap<u32, Vec<u8>>,
}

impl Tokenizer {
    /// Reads the file, and refuses one that would cut a text otherwise than GPT-2's does.
    pub fn read(path: &Path) -> Result<Self> {
        Self::new(read_json(path)?).with_context(|| path.display().to_string())
    }

    fn new(file: File) -> Result<Self> {
        let (splitter, Pairs { mut vocab, merges }) = (&file.pre_tokenizer, file.model);
        ensure!(
            file.normalizer.is_null()
                && splitter["type"] == "ByteLevel"
                && splitter["add_prefix_space"] != true
                && splitter["use_regex"] != false,
            "only a ByteLevel pre_tokenizer with no prefix space and no normalizer is supported"
        );
        for added in &file.added_tokens {
            vocab.remove(&added.content);
        }
        check_ranks(&vocab, merges)?;

        let alphabet = alphabet();
        if let Some((_, byte)) = alphabet
            .iter()
            .find(|(c, _)| !vocab.contains_key(&c.to_string()))
        {
            bail!("there is no token for the byte {byte:#04x}");
        }
        let mut bytes = HashMap::new();
        for (spelling, id) in vocab {
            let token: Option<Vec<u8>> = spelling
                .chars()
                .map(|c| alphabet.get(&c).copied())
                .collect();
            let token = token.with_context(|| format!("the token {spelling:?} spells no bytes"))?;
            ensure!(
                bytes.insert(id, token).is_none(),
                "two tokens have the id {id}"
            );
        }
        let ordinary = bytes
            .iter()
            .map(|(&id, token)| (token.clone(), id))
            .collect();
        for Added { id, content } in &file.added_tokens {
            ensure!(!content.is_empty(), "the added token {id} is empty");
            let is_new = bytes.insert(*id, content.clone().into_bytes()).is_none();
            ensure!(is_new, "two tokens have the id {id}");
        }
        let added = file
            .added_tokens
            .into_iter()
            .map(|added| (added.content, added.id));
        let encoder = CoreBPE::new(ordinary, added.collect(), WORDS)?;
        Ok(Self { encoder, bytes })
    }

    /// The tokens of `text`. An added token such as `<|endoftext|>` is recognised.
    pub fn encode(&self, text: &str) -> Vec<u32> {
        match self.encoder.special_tokens().is_empty() {
            true => self.encoder.encode_ordinary(text),
            false => self.encoder.encode_with_special_tokens(text),
        }
    }

    /// What a token stands for, which may be part of a character.
    pub fn bytes(&self, token: u32) -> Result<&[u8]> {
        let bytes = self.bytes.get(&token);
        Ok(bytes
            .with_context(|| format!("the model chose token {token}, which the tokenizer lacks"))?)
    }
}

impl fmt::Debug for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tokenizer({} tokens)", self.bytes.len())
    }
}

/// The encoder knows no list of merges: it forms the token with the lowest id first.
fn check_ranks(vocab: &HashMap<String, u32>, merges: Vec<Merge>) -> Result<()> {
    let longer = vocab
        .keys()
        .filter(|token| token.chars().count() > 1)
        .count();
    ensure!(
        longer == merges.len(),
        "{longer} tokens need a merge, but there are {}",
        merges.len()
    );
    let mut previous = None;
    for merge in merges {
        let token = match merge {
            Merge::Spaced(pair) => pair.replace(' ', ""),
            Merge::Pair(pair) => pair.concat(),
        };
        let id = vocab.get(&token);
        ensure!(
            id > previous,
            "the merge into {token:?} does not follow the order of the ids"
        );
        previous = id;
    }
    Ok(())
}

/// The file spells a visible byte as its Latin-1 character, and the others from U+0100 on.
fn alphabet() -> HashMap<char, u8> {
    let (visible, others): (Vec<u8>, Vec<u8>) =
        (0..=u8::MAX).partition(|byte| matches!(byte, b'!'..=b'~' | 0xa1..=0xac | 0xae..));
    let visible = visible.into_iter().map(|byte| (char::from(byte), byte));
    visible.chain(('\u{100}'..).zip(others)).collect()
}

/// Turns tokens' bytes into text, and holds back a character until all of it has come.
#[derive(Debug, Default)]
pub struct TextStream {
    pending: Vec<u8>,
}

impl TextStream {
    /// The text that `bytes` complete. What can never be UTF-8 becomes U+FFFD.
    pub fn push(&mut self, bytes: &[u8]) -> String {
        self.pending.extend(bytes);
        let last = self.pending.utf8_chunks().last();
        let tail = last.map_or(&[][..], |chunk| chunk.invalid());
        let may_go_on = str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
        let held = if may_go_on { tail.len() } else { 0 };
        let held = self.pending.split_off(self.pending.len() - held);
        String::from_utf8_lossy(&mem::replace(&mut self.pending, held)).into_owned()
    }

    /// U+FFFD if the text ends within a character.
    pub fn finish(self) -> String {
        String::from_utf8_lossy(&self.pending).into_owned()
    }
}
