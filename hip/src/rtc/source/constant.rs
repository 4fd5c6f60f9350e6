//! The value of an integer expression, as in `#if` or an array's size.

use super::tokens::{self, Token, at};

const MOST_DEPTH: usize = 64;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// `None` if it depends on a name, or is not understood.
pub(super) fn value(tokens: &[Token]) -> Option<i64> {
    let mut reader = Reader { tokens, depth: 0 };
    reader.choice().filter(|_| reader.tokens.is_empty())
}

struct Reader<'a> {
    tokens: &'a [Token],
    depth: usize,
}

impl Reader<'_> {
    fn take(&mut self, text: &str) -> bool {
        at(self.tokens, 0) == text && self.tokens.split_off_first().is_some()
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Option<i64>) -> Option<i64> {
        self.depth += 1;
        let value = (self.depth < MOST_DEPTH).then(|| read(self));
        self.depth -= 1;
        value?
    }

    fn choice(&mut self) -> Option<i64> {
        let condition = self.binary(0);
        if !self.take("?") {
            return condition;
        }
        let first = self.nested(Self::choice);
        self.take(":");
        let second = self.nested(Self::choice);
        if condition? != 0 { first } else { second }
    }

    fn binary(&mut self, level: usize) -> Option<i64> {
        let Some(operators) = OPERATORS.get(level) else {
            return self.nested(Self::unary);
        };
        let mut left = self.binary(level + 1);
        loop {
            let (first, second) = (at(self.tokens, 0), at(self.tokens, 1));
            let is_pair = matches!((first, second), ("<", "<" | "=") | (">", ">" | "="));
            let sign = [first, if is_pair { second } else { "" }].concat();
            if !operators.contains(&sign.as_str()) {
                return left;
            }
            self.tokens = &self.tokens[1 + usize::from(is_pair)..];
            left = apply(&sign, left, self.binary(level + 1));
        }
    }

    fn unary(&mut self) -> Option<i64> {
        let token = self.tokens.split_off_first()?;
        match &*token.text {
            "!" => Some((self.nested(Self::unary)? == 0).into()),
            "~" => Some(!self.nested(Self::unary)?),
            "-" => self.nested(Self::unary)?.checked_neg(),
            "+" => self.nested(Self::unary),
            "(" => Some(self.choice()).filter(|_| self.take(")"))?,
            "true" => Some(1),
            "false" => Some(0),
            _ if at(self.tokens, 0) == "(" => {
                self.tokens = tokens::split_group(self.tokens).1;
                None
            }
            text => number(text),
        }
    }
}

fn number(text: &str) -> Option<i64> {
    let text = text.to_ascii_lowercase().replace('\'', "");
    let digits = text.trim_end_matches(['u', 'l']);
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    i64::from_str_radix(digits, radix).ok()
}

fn apply(sign: &str, left: Option<i64>, right: Option<i64>) -> Option<i64> {
    // One side can decide these, whatever the other is.
    match sign {
        "&&" if left == Some(0) || right == Some(0) => return Some(0),
        "||" if [left, right].iter().flatten().any(|side| *side != 0) => return Some(1),
        _ => {}
    }
    let (a, b) = (left?, right?);
    match sign {
        "&&" => Some(1),
        "||" => Some(0),
        "|" => Some(a | b),
        "^" => Some(a ^ b),
        "&" => Some(a & b),
        "==" => Some((a == b).into()),
        "!=" => Some((a != b).into()),
        "<" => Some((a < b).into()),
        ">" => Some((a > b).into()),
        "<=" => Some((a <= b).into()),
        ">=" => Some((a >= b).into()),
        "<<" => a.checked_shl(b.try_into().ok()?),
        ">>" => a.checked_shr(b.try_into().ok()?),
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        _ => a.checked_rem(b),
    }
}
