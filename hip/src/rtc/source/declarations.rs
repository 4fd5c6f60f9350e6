//! Finds the types and the functions among preprocessed tokens.

use std::sync::Arc;

use super::preprocessor::PACKED;
use super::tokens::{self, Token, at};
use super::types::{self, Names, Qualified, Scope, Struct, Type};
use crate::code::Scalar;

const MOST_DEPTH: usize = 64;
const ATTRIBUTES: &str = "__attribute__ __declspec __launch_bounds__ __maxnreg__ __cluster_dims__ \
                          _Pragma alignas __align__ __builtin_align__";

/// A kernel, or a function of the host that has C's linkage.
pub(super) struct Function {
    pub(super) namespace: String,
    pub(super) name: String,
    pub(super) is_kernel: bool,
    pub(super) is_c: bool,
    pub(super) template: Option<Vec<Token>>,
    pub(super) result: Vec<Token>,
    pub(super) parameters: Vec<Token>,
}

#[derive(Default)]
pub(super) struct Declarations {
    pub(super) names: Names,
    pub(super) functions: Vec<Function>,
    may_be_packed: bool,
}

impl Declarations {
    pub(super) fn of(mut tokens: Vec<Token>) -> Self {
        let mut found = Self {
            may_be_packed: tokens.iter().any(|token| &*token.text == PACKED),
            ..Self::default()
        };
        tokens.retain(|token| &*token.text != PACKED);
        found.read_all(&tokens, "", false, 0);
        found
    }

    pub(super) fn scope<'a>(&'a self, namespace: &'a str) -> Scope<'a> {
        Scope {
            names: &self.names,
            namespace,
            template_arguments: &[],
        }
    }

    fn read_all(&mut self, mut tokens: &[Token], namespace: &str, is_c: bool, depth: usize) {
        while !tokens.is_empty() && depth < MOST_DEPTH {
            let mut template = None;
            if (at(tokens, 0), at(tokens, 1)) == ("template", "<") {
                let (parameters, rest) = tokens::split_group(&tokens[1..]);
                (template, tokens) = (Some(parameters), rest);
            }
            let (mut head, has_attributes) = take_head(&mut tokens);
            let mut is_c = is_c;
            if at(&head, 0) == "extern" && at(&head, 1).starts_with('"') {
                is_c = at(&head, 1) == "\"C\"";
                head.drain(..2);
            }
            let mut body = None;
            match at(tokens, 0) {
                "{" => {
                    (body, tokens) = (
                        Some(tokens::split_group(tokens).0),
                        tokens::split_group(tokens).1,
                    )
                }
                _ => tokens = tokens.get(1..).unwrap_or_default(),
            }
            let has = |word| head.iter().any(|token| &*token.text == word);
            match (at(&head, 0), body) {
                ("", Some(body)) => self.read_all(body, namespace, is_c, depth + 1),
                ("namespace" | "inline", Some(body)) if has("namespace") => {
                    let (name, _) = types::split_name(&head[1..]);
                    let inner = match has("inline") || name.is_empty() {
                        true => namespace.to_owned(),
                        false => format!("{namespace}{name}::"),
                    };
                    self.read_all(body, &inner, is_c, depth + 1);
                }
                ("typedef" | "struct" | "class" | "union" | "enum", Some(body)) if !has("(") => {
                    let (aliases, has_more) = take_head(&mut tokens);
                    let is_plain = !has_attributes && !has_more && !self.may_be_packed;
                    let body = Some(body).filter(|_| is_plain);
                    self.read_class(&head, body, &aliases, namespace, template.is_some());
                }
                ("typedef", None) => {
                    let (base, rest) = self.scope(namespace).specifiers(&head[1..]);
                    let base = if has_attributes {
                        (Type::Unknown, false)
                    } else {
                        base
                    };
                    self.alias(&base, rest, namespace);
                }
                ("using", None) if at(&head, 2) == "=" && template.is_none() => {
                    let (found, _) = self.scope(namespace).declaration(&head[3..]);
                    let found = if has_attributes {
                        (Type::Unknown, false)
                    } else {
                        found
                    };
                    self.names
                        .declare(format!("{namespace}{}", at(&head, 1)), found);
                }
                _ if has("__global__")
                    || is_c && body.is_some() && !has("__device__") && !has("static") =>
                {
                    self.read_function(&head, template, namespace, is_c);
                }
                _ => {}
            }
        }
    }

    fn read_function(
        &mut self,
        head: &[Token],
        template: Option<&[Token]>,
        namespace: &str,
        is_c: bool,
    ) {
        let Some(open) = head.iter().position(|token| &*token.text == "(") else {
            return;
        };
        // The name of an instance or a specialisation ends in `>`.
        let Some((name, result)) = head[..open].split_last().filter(|(name, _)| name.is_word())
        else {
            return;
        };
        if at(head, 0) == "template"
            || at(head, 1) == "template"
            || template.is_some_and(<[_]>::is_empty)
        {
            return;
        }
        self.functions.push(Function {
            namespace: namespace.into(),
            name: name.text.to_string(),
            is_kernel: result.iter().any(|token| &*token.text == "__global__"),
            is_c,
            template: template.map(<[_]>::to_vec),
            result: result.to_vec(),
            parameters: tokens::split_group(&head[open..]).0.to_vec(),
        });
    }

    /// `body` is there if nothing outside it changes the layout.
    fn read_class(
        &mut self,
        head: &[Token],
        body: Option<&[Token]>,
        aliases: &[Token],
        namespace: &str,
        is_template: bool,
    ) {
        let is_typedef = at(head, 0) == "typedef";
        let head = &head[usize::from(is_typedef)..];
        let is_scoped_enum = matches!(at(head, 1), "class" | "struct");
        let (name, bases) = types::split_name(
            head.get(1 + usize::from(is_scoped_enum)..)
                .unwrap_or_default(),
        );
        let found = match (at(head, 0), body) {
            ("enum", _) if bases.is_empty() => Type::Scalar(Scalar::I32),
            ("enum", _) => self.scope(namespace).declaration(&bases[1..]).0.0,
            ("struct", Some(body)) if bases.is_empty() && !is_template => {
                let known_as = if is_typedef && aliases.len() == 1 {
                    at(aliases, 0)
                } else {
                    &name
                };
                let found = self.plain_struct(format!("{namespace}{known_as}"), body, namespace);
                found
                    .filter(|_| !known_as.is_empty())
                    .map_or(Type::Opaque, |it| Type::Struct(Arc::new(it)))
            }
            _ => Type::Opaque,
        };
        let found = (found, false);
        if is_typedef {
            self.alias(&found, aliases, namespace);
        }
        let ending = if is_template && !name.ends_with('>') {
            "<>"
        } else {
            ""
        };
        self.names
            .declare(format!("{namespace}{name}{ending}"), found);
    }

    fn alias(&mut self, base: &Qualified, declarators: &[Token], namespace: &str) {
        for declarator in tokens::split(declarators, ",") {
            if let (found, Some(name)) = types::declarator(base.clone(), declarator) {
                self.names.declare(format!("{namespace}{name}"), found);
            }
        }
    }

    fn plain_struct(&self, name: String, mut body: &[Token], namespace: &str) -> Option<Struct> {
        let (mut fields, mut size, mut alignment) = (Vec::new(), 0usize, 1);
        while !body.is_empty() {
            let (member, has_attributes) = take_head(&mut body);
            let ends_plainly = at(body, 0) == ";";
            body = &body[tokens::group_len(body)..];
            let has = |word| member.iter().any(|token| &*token.text == word);
            let before_value = tokens::split(&member, "=")
                .first()
                .copied()
                .unwrap_or_default();
            let is_method = before_value
                .iter()
                .any(|token| matches!(&*token.text, "(" | "operator"));
            let is_pointer_to_function = member
                .windows(2)
                .any(|pair| (at(pair, 0), at(pair, 1)) == ("(", "*"));
            if has("virtual")
                || has("typedef")
                || has("using")
                || has(":") && !is_method
                || is_pointer_to_function
                || has("decltype")
                || has("sizeof")
            {
                return None;
            } else if member.is_empty() || has("static") || is_method && !has(":") {
                continue;
            } else if has_attributes || !ends_plainly || is_method {
                return None;
            }
            let (base, rest) = self.scope(namespace).specifiers(&member);
            for declarator in tokens::split(rest, ",") {
                let ((found, _), name) = types::declarator(base.clone(), declarator);
                let (bytes, aligned) = found.layout()?;
                let offset = size.checked_next_multiple_of(aligned)?;
                (size, alignment) = (offset.checked_add(bytes)?, alignment.max(aligned));
                fields.push((name?, found, offset));
            }
        }
        let size = size
            .checked_next_multiple_of(alignment)
            .filter(|size| *size > 0)?;
        Some(Struct {
            name,
            fields,
            size,
            alignment,
        })
    }
}

/// Takes what comes before the next `;` or `{`, less its attributes, and tells whether it had any.
fn take_head(tokens: &mut &[Token]) -> (Vec<Token>, bool) {
    let mut len = 0;
    while !matches!(at(tokens, len), ";" | "{" | "") {
        len += if at(tokens, len) == "<" {
            1
        } else {
            tokens::group_len(&tokens[len..])
        };
    }
    let (mut rest, mut head) = (tokens.split_off(..len).unwrap_or_default(), Vec::new());
    while let Some(first) = rest.first() {
        let skipped = match (at(rest, 0), at(rest, 1)) {
            ("[", "[") => tokens::group_len(rest),
            (word, "(") if ATTRIBUTES.split(' ').any(|it| it == word) => {
                1 + tokens::group_len(&rest[1..])
            }
            _ => 0,
        };
        head.extend((skipped == 0).then(|| first.clone()));
        rest = &rest[skipped.max(1)..];
    }
    let has_attributes = head.len() < len;
    (head, has_attributes)
}
