//! Macros, and their expansion.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use super::tokens::{self, Token, at};

/// What a macro gives that has one meaning on some GPUs and another on others.
const UNKNOWN: &str = "__unknown";
/// Macros can multiply a short source beyond any memory. Past these limits they give nothing.
const MOST_TOKENS: usize = 1 << 23;
const MOST_DEPTH: usize = 128;

#[derive(Debug)]
pub(super) struct Macro {
    parameters: Option<Vec<Rc<str>>>,
    is_variadic: bool,
    body: Vec<Token>,
    /// The innermost branch around it that the compiler may leave out, or 0.
    pub(super) branch: usize,
}

impl Macro {
    /// From what follows its name in a `#define`.
    pub(super) fn parse(rest: &[Token], branch: usize) -> Self {
        let has_parameters = at(rest, 0) == "(" && !rest[0].follows_space;
        let (list, body) = match has_parameters {
            true => tokens::split_group(rest),
            false => (&[][..], rest),
        };
        let name = |parameter: &[Token]| match at(parameter, 0) {
            "..." => "__VA_ARGS__".into(),
            name => name.into(),
        };
        let names = tokens::split(list, ",").into_iter().map(name);
        Self {
            parameters: has_parameters.then(|| names.collect()),
            is_variadic: list.last().is_some_and(|last| &*last.text == "..."),
            body: body.to_vec(),
            branch,
        }
    }

    /// What stands for both, where the compiler may have either.
    pub(super) fn or(mut self, other: &Self) -> Self {
        if tokens::spelled(&self.body) != tokens::spelled(&other.body) {
            self.body = vec![Token::new(UNKNOWN)];
        }
        self
    }
}

enum Pending {
    Token(Token),
    EndOfMacro,
}

#[derive(Default)]
pub(super) struct Macros {
    pub(super) defined: HashMap<Rc<str>, Macro>,
    made: Cell<usize>,
}

impl Macros {
    pub(super) fn expand(&self, tokens: &[Token]) -> Vec<Token> {
        self.expand_within(tokens, &mut Vec::new(), 0)
    }

    /// `open` has the macros whose expansion is being read.
    fn expand_within(&self, tokens: &[Token], open: &mut Vec<Rc<str>>, depth: usize) -> Vec<Token> {
        let mut pending = Vec::from_iter(tokens.iter().rev().cloned().map(Pending::Token));
        let mut output = Vec::new();
        while let Some(next) = pending.pop() {
            let Pending::Token(mut token) = next else {
                open.pop();
                continue;
            };
            let found = self.defined.get(&token.text);
            token.is_final |= found.is_some() && open.contains(&token.text);
            let usable = found.filter(|found| {
                !token.is_final && (found.parameters.is_none() || starts_call(&pending))
            });
            let Some(found) = usable else {
                output.push(token);
                continue;
            };
            let arguments = take_arguments(found, &mut pending, open);
            if self.made.get() > MOST_TOKENS || depth > MOST_DEPTH {
                output.push(Token::new(UNKNOWN));
                continue;
            }
            let mut body = self.substitute(found, &arguments, open, depth + 1);
            self.made.set(self.made.get() + body.len() + 1);
            if let Some(first) = body.first_mut() {
                first.follows_space = token.follows_space;
            }
            open.push(token.text);
            pending.push(Pending::EndOfMacro);
            pending.extend(body.into_iter().rev().map(Pending::Token));
        }
        output
    }

    fn substitute(
        &self,
        found: &Macro,
        arguments: &[Vec<Token>],
        open: &mut Vec<Rc<str>>,
        depth: usize,
    ) -> Vec<Token> {
        let (body, mut output) = (&found.body, Vec::<Token>::new());
        let mut last_was_empty = false;
        for (index, token) in body.iter().enumerate() {
            let (before, after) = (at(body, index.wrapping_sub(1)), at(body, index + 1));
            let position = (found.parameters.iter().flatten()).position(|it| *it == token.text);
            let argument = position.map(|at| arguments.get(at).map_or(&[][..], Vec::as_slice));
            let mut part = match argument {
                None if matches!(&*token.text, "#" | "##") => continue,
                None => vec![token.clone()],
                Some(given) if before == "#" => {
                    vec![Token::new(&format!("{:?}", tokens::spelled(given)))]
                }
                Some(given) if before == "##" || after == "##" => given.to_vec(),
                Some(given) => self.expand_within(given, open, depth),
            };
            if let Some(first) = part.first_mut() {
                first.follows_space = token.follows_space;
            }
            let is_pasted = before == "##" && !last_was_empty;
            last_was_empty = part.is_empty() && !is_pasted;
            match output.last_mut().filter(|_| is_pasted) {
                // GNU's way to drop the comma before an empty list.
                Some(last) if &*last.text == "," => _ = output.pop_if(|_| part.is_empty()),
                Some(last) if !part.is_empty() => {
                    last.text = format!("{}{}", last.text, part.remove(0).text).into();
                    last.is_final = false;
                }
                _ => {}
            }
            output.append(&mut part);
        }
        output
    }
}

fn starts_call(pending: &[Pending]) -> bool {
    let next = pending.iter().rev().find_map(|next| match next {
        Pending::Token(token) => Some(token),
        Pending::EndOfMacro => None,
    });
    next.is_some_and(|next| &*next.text == "(")
}

fn take_arguments(
    found: &Macro,
    pending: &mut Vec<Pending>,
    open: &mut Vec<Rc<str>>,
) -> Vec<Vec<Token>> {
    let Some(parameters) = &found.parameters else {
        return Vec::new();
    };
    let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
    while let Some(next) = pending.pop() {
        let Pending::Token(token) = next else {
            open.pop();
            continue;
        };
        let takes_rest = found.is_variadic && arguments.len() + 1 == parameters.len();
        depth += i32::from(&*token.text == "(") - i32::from(&*token.text == ")");
        match (&*token.text, depth) {
            (")", 0) => break,
            ("(", 1) => {}
            (",", 1) if !takes_rest => arguments.push(std::mem::take(&mut argument)),
            _ => argument.push(token),
        }
    }
    arguments.push(argument);
    arguments
}
