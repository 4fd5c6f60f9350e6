//! Splits C++ into lines of tokens.

use std::rc::Rc;

/// `<` and `>` always stand alone, as they do around a template's arguments.
const LONG_SIGNS: [&str; 7] = ["...", "##", "::", "&&", "||", "==", "!="];

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub(super) text: Rc<str>,
    pub(super) follows_space: bool,
    /// A macro's name in its own expansion, which is never expanded.
    pub(super) is_final: bool,
}

impl Token {
    pub(super) fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            follows_space: true,
            is_final: false,
        }
    }

    pub(super) fn is_word(&self) -> bool {
        self.text
            .starts_with(|c: char| is_in_word(c) && !c.is_ascii_digit())
            && !self.text.ends_with('"')
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// The text of the token at `index`, which is empty past the end.
pub(super) fn at(tokens: &[Token], index: usize) -> &str {
    tokens.get(index).map_or("", |token| &token.text)
}

/// The tokens as they were written, but for the amount of space.
pub(super) fn spelled(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        let joins_words = token.is_word() && text.ends_with(is_in_word);
        if joins_words || token.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text += &token.text;
    }
    text
}

/// How many tokens there are up to and with the one that closes the first.
pub(super) fn group_len(tokens: &[Token]) -> usize {
    let (mut depth, mut angles) = (0, 0);
    let counts_angles = at(tokens, 0) == "<";
    for (index, token) in tokens.iter().enumerate() {
        match &*token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            "<" if counts_angles && depth == 0 => angles += 1,
            ">" if counts_angles && depth == 0 => angles -= 1,
            _ => {}
        }
        if depth <= 0 && angles <= 0 {
            return index + 1;
        }
    }
    tokens.len()
}

/// What lies inside the brackets that `tokens` starts with, and what follows them.
pub(super) fn split_group(tokens: &[Token]) -> (&[Token], &[Token]) {
    let (group, rest) = tokens.split_at(group_len(tokens));
    (
        group.get(1..group.len().max(1) - 1).unwrap_or_default(),
        rest,
    )
}

/// The parts between each `separator` that is outside all brackets.
pub(super) fn split<'a>(tokens: &'a [Token], separator: &str) -> Vec<&'a [Token]> {
    let (mut parts, mut start, mut index) = (Vec::new(), 0, 0);
    while index < tokens.len() {
        if at(tokens, index) == separator {
            parts.push(&tokens[start..index]);
            start = index + 1;
        }
        index += group_len(&tokens[index..]);
    }
    parts.extend((start < tokens.len()).then(|| &tokens[start..]));
    parts
}

pub(super) fn of(text: &str) -> Vec<Token> {
    lines(text).concat()
}

/// Lines are joined at a backslash or in a comment, and empty ones are left out.
pub(super) fn lines(text: &str) -> Vec<Vec<Token>> {
    let text = text.replace("\\\r\n", "").replace("\\\n", "");
    let mut rest = text.trim_start_matches('\u{feff}');
    let (mut lines, mut line, mut follows_space) = (Vec::new(), Vec::new(), true);
    while let Some(first) = rest.chars().next() {
        let len = if first.is_whitespace() {
            if first == '\n' && !line.is_empty() {
                lines.push(std::mem::take(&mut line));
            }
            first.len_utf8()
        } else if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").map_or(rest.len(), |end| end + 4)
        } else {
            let (text, after) = rest.split_at(token_len(rest, first));
            line.push(Token {
                follows_space,
                ..Token::new(text)
            });
            (rest, follows_space) = (after, false);
            continue;
        };
        (rest, follows_space) = (&rest[len..], true);
    }
    lines.extend((!line.is_empty()).then_some(line));
    lines
}

fn token_len(text: &str, first: char) -> usize {
    let run = |is_in: fn(char) -> bool| text.find(|c| !is_in(c)).unwrap_or(text.len());
    if let Some((delimiter, _)) = text.strip_prefix("R\"").and_then(|raw| raw.split_once('(')) {
        let end = format!("){delimiter}\"");
        text.find(&end).map_or(text.len(), |at| at + end.len())
    } else if first.is_ascii_digit() {
        run(|c| is_in_word(c) || c == '.' || c == '\'')
    } else if is_in_word(first) {
        run(is_in_word)
    } else if first == '"' || first == '\'' {
        let mut is_escaped = true;
        let end = text.find(|c| {
            let ends = c == '\n' || c == first && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            ends
        });
        end.map_or(text.len(), |end| {
            end + usize::from(text[end..].starts_with(first))
        })
    } else {
        let long = LONG_SIGNS.iter().find(|sign| text.starts_with(**sign));
        long.map_or(first.len_utf8(), |sign| sign.len())
    }
}
