//! Preprocessed C++ as tokens, and changes to its text.

use std::ops::Range;

use super::INCLUDE;

/// A word, a literal, or one character of punctuation. Directives are no tokens.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) start: usize,
    pub(super) line: usize,
    /// In quotes.
    pub(super) file: &'a str,
}

impl Token<'_> {
    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub(super) fn is_word(&self) -> bool {
        self.text
            .starts_with(|c: char| c.is_alphabetic() || c == '_')
            && !self.text.contains(['"', '\''])
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// The length of the literal that `text` starts with.
fn quoted_len(text: &str, is_raw: bool) -> usize {
    if let Some((delimiter, _)) = text[1..].split_once('(').filter(|_| is_raw) {
        let end = format!("){delimiter}\"");
        return text.find(&end).map_or(text.len(), |at| at + end.len());
    }
    let (quote, mut is_escaped) = (text.as_bytes()[0], false);
    let close = text.bytes().skip(1).position(|byte| {
        let closes = !is_escaped && byte == quote;
        is_escaped = !is_escaped && byte == b'\\';
        closes
    });
    close.map_or(text.len(), |at| at + 2)
}

fn token_len(text: &str, first: char) -> usize {
    let until = |is_part: fn(char) -> bool| text.find(|c| !is_part(c)).unwrap_or(text.len());
    match first {
        '"' | '\'' => quoted_len(text, false),
        '0'..='9' => until(|c| is_in_word(c) || c == '.' || c == '\''),
        _ if is_in_word(first) => match text.split_at(until(is_in_word)) {
            (prefix @ ("R" | "LR" | "uR" | "UR" | "u8R"), rest) if rest.starts_with('"') => {
                prefix.len() + quoted_len(rest, true)
            }
            (word, _) => word.len(),
        },
        _ => first.len_utf8(),
    }
}

pub(super) struct Text<'a> {
    text: &'a str,
    pub(super) tokens: Vec<Token<'a>>,
    /// Where each `#` line lies.
    directives: Vec<Range<usize>>,
    edits: Vec<(Range<usize>, String)>,
}

impl<'a> Text<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let (mut tokens, mut directives) = (Vec::new(), Vec::new());
        let (mut start, mut line, mut file) = (0, 1, "\"\"");
        while let Some(first) = text[start..].chars().next() {
            let rest = &text[start..];
            let len = match first {
                '#' => rest.find('\n').unwrap_or(rest.len()),
                _ => token_len(rest, first),
            };
            let piece = &rest[..len];
            if first == '#' {
                directives.push(start..start + len);
                let place = piece
                    .strip_prefix("#line ")
                    .and_then(|it| it.split_once(' '));
                if let Some((number, name)) = place {
                    (line, file) = (number.parse::<usize>().unwrap_or(1).saturating_sub(1), name);
                }
            } else if !first.is_whitespace() {
                tokens.push(Token {
                    text: piece,
                    start,
                    line,
                    file,
                });
            }
            line += piece.matches('\n').count();
            start += len;
        }
        Self {
            text,
            tokens,
            directives,
            edits: Vec::new(),
        }
    }

    /// The token's text, or nothing past the end.
    pub(super) fn at(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    pub(super) fn has(&self, range: Range<usize>, word: &str) -> bool {
        self.tokens[range].iter().any(|token| token.text == word)
    }

    /// Whether the tokens from `index` on are the characters of `symbol`.
    pub(super) fn spells(&self, index: usize, symbol: &str) -> bool {
        (0..symbol.len()).all(|offset| self.at(index + offset) == &symbol[offset..=offset])
    }

    /// The bracket that closes the one at `open`, or else the last token.
    pub(super) fn closing(&self, open: usize) -> usize {
        let mut depth = 0;
        let close = (open..self.tokens.len()).find(|&index| {
            depth += nesting(self.at(index));
            depth == 0
        });
        close.unwrap_or(self.tokens.len().saturating_sub(1))
    }

    /// The bracket that the one at `close` closes. That may be the `>` of a template's arguments.
    pub(super) fn opening(&self, close: usize) -> usize {
        let (counts_angles, mut depth, mut angles) = (self.at(close) == ">", 0, 0);
        let open = (0..=close).rev().find(|&index| {
            let text = self.at(index);
            depth += nesting(text);
            if counts_angles && depth == 0 {
                angles += i32::from(text == ">") - i32::from(text == "<");
            }
            depth == 0 && angles == 0
        });
        open.unwrap_or(0)
    }

    /// The tokens on one line.
    pub(super) fn joined(&self, range: Range<usize>) -> String {
        let mut text = String::new();
        for index in range.clone() {
            let is_apart =
                index > range.start && self.tokens[index - 1].end() < self.tokens[index].start;
            text.extend(is_apart.then_some(' '));
            text += self.at(index);
        }
        text
    }

    pub(super) fn insert_before(&mut self, index: usize, new: String) {
        let at = self.tokens[index].start;
        self.edits.push((at..at, new));
    }

    pub(super) fn insert_after(&mut self, index: usize, new: String) {
        let at = self.tokens[index].end();
        self.edits.push((at..at, new));
    }

    /// Replaces some tokens. Their lines stay, and so do the macros that are defined among them.
    pub(super) fn replace(&mut self, range: Range<usize>, new: &str) {
        let bytes = self.tokens[range.start].start..self.tokens[range.end - 1].end();
        let mut new = new.to_owned();
        for line in self.text[bytes.clone()].lines().skip(1) {
            new.push('\n');
            if ["#line", "#define", "#undef"]
                .iter()
                .any(|kept| line.starts_with(kept))
            {
                new += line;
            }
        }
        self.edits.push((bytes, new));
    }

    /// The changed text, with what `include` gives for each header's name.
    pub(super) fn finish(mut self, include: impl Fn(&str) -> String) -> String {
        for range in &self.directives {
            if let Some(name) = self.text[range.clone()].strip_prefix(INCLUDE) {
                self.edits
                    .push((range.clone(), include(name.trim().trim_matches('"'))));
            }
        }
        self.edits
            .sort_by_key(|(range, _)| (range.start, !range.is_empty()));
        let (mut changed, mut done) = (String::new(), 0);
        // An edit within one that came before has gone with it.
        for (range, new) in &self.edits {
            if range.start >= done {
                changed += &self.text[done..range.start];
                changed += new;
                done = range.end;
            }
        }
        changed + &self.text[done..]
    }
}

pub(super) fn nesting(text: &str) -> i32 {
    match text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}
