//! Reads the signatures of a source's kernels.
//!
//! A code object's metadata has no types, and a crate's typed kernels must be the same on a machine
//! with no compiler. So this reads the declarations itself. A type that it cannot work out is
//! [`Type::Unknown`], and a signature counts only if it agrees with the metadata.

mod constant;
mod declarations;
mod macros;
mod preprocessor;
#[cfg(test)]
mod tests;
mod tokens;
mod types;

use std::collections::BTreeMap;

use declarations::{Declarations, Function};
use macros::Macros;
use preprocessor::Preprocessor;
use tokens::{Token, at};
use types::Scope;
pub use types::{Struct, Type};

use super::Program;

/// What a function takes.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    /// Its symbol if it has C's linkage, and else a name expression.
    pub name: String,
    /// Whether it has C's linkage.
    pub is_c: bool,
    /// What it returns.
    pub result: Type,
    /// Its parameters.
    pub parameters: Vec<Declaration>,
}

/// One parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    /// As the source has it, once macros are expanded.
    pub text: String,
    /// Its name, if it has one.
    pub name: Option<String>,
    /// Its type.
    pub found: Type,
}

/// A program's source, once read.
pub struct Source {
    declarations: Declarations,
    macros: Macros,
    expressions: Vec<String>,
    has_launches: bool,
}

impl Source {
    /// Reads it and the headers that it includes. It needs no ROCm.
    pub fn of(program: &Program) -> Self {
        let read = Preprocessor::run(
            &program.source,
            &program.headers,
            &program.options,
            program.is_cuda,
        );
        let is_launch =
            |four: &[Token]| at(four, 0) != "operator" && (1..4).all(|i| at(four, i) == "<");
        Self {
            has_launches: read.output.windows(4).any(is_launch),
            declarations: Declarations::of(read.output),
            macros: read.macros,
            expressions: program.expressions.clone(),
        }
    }

    /// Whether it has a `<<<...>>>`.
    pub fn has_launches(&self) -> bool {
        self.has_launches
    }

    /// Its kernels that are not templates, and those that its name expressions name.
    pub fn kernels(&self) -> Vec<Signature> {
        let plain = self
            .functions()
            .filter(|it| it.is_kernel && it.template.is_none());
        let mut kernels = agreed(plain.filter_map(|function| self.signature(function, &[])));
        for named in self.expressions.iter().filter_map(|text| self.kernel(text)) {
            if kernels.iter().all(|known| known.name != named.name) {
                kernels.push(named);
            }
        }
        kernels
    }

    /// The host's functions that it defines with C's linkage.
    pub fn host_functions(&self) -> Vec<Signature> {
        let functions = self.functions().filter(|function| !function.is_kernel);
        agreed(functions.filter_map(|function| self.signature(function, &[])))
    }

    /// Whether it has a kernel of the name in a name expression.
    pub fn declares(&self, expression: &str) -> bool {
        !self.named_by(expression).0.is_empty()
    }

    /// Whether this is one of its name expressions.
    pub fn is_named(&self, expression: &str) -> bool {
        self.expressions.iter().any(|known| known == expression)
    }

    fn functions(&self) -> impl Iterator<Item = &Function> {
        self.declarations.functions.iter()
    }

    /// The kernels that it may mean, and its template arguments.
    fn named_by(&self, expression: &str) -> (Vec<&Function>, Vec<Token>) {
        let tokens = self.macros.expand(&tokens::of(expression));
        let start = tokens
            .iter()
            .take_while(|it| matches!(&*it.text, "&" | "(" | "::"))
            .count();
        let (name, _) = types::split_name(&tokens[start..]);
        let is_it = |it: &&Function| {
            it.is_kernel && name.trim_end_matches("<>") == it.namespace.clone() + &it.name
        };
        let open = tokens.iter().position(|token| &*token.text == "<");
        let arguments = open.map(|open| tokens::split_group(&tokens[open..]).0.to_vec());
        (
            self.functions().filter(is_it).collect(),
            arguments.unwrap_or_default(),
        )
    }

    fn kernel(&self, expression: &str) -> Option<Signature> {
        let (functions, arguments) = self.named_by(expression);
        let all = functions
            .iter()
            .map(|function| self.signature(function, &arguments));
        let signature = agreed(all.collect::<Option<Vec<_>>>()?).pop()?;
        Some(Signature {
            name: expression.into(),
            ..signature
        })
    }

    fn signature(&self, function: &Function, arguments: &[Token]) -> Option<Signature> {
        let (outside, mut bound) = (self.declarations.scope(&function.namespace), Vec::new());
        let mut arguments = tokens::split(arguments, ",").into_iter();
        for parameter in tokens::split(function.template.as_deref().unwrap_or_default(), ",") {
            let (parts, given) = (tokens::split(parameter, "="), arguments.next());
            let scope = Scope {
                template_arguments: &bound,
                ..outside
            };
            let found = match (given, parts.get(1)) {
                (Some(given), _) => self.declarations.scope("").declaration(given).0,
                (None, Some(default)) => scope.declaration(default).0,
                (None, None) => (Type::Unknown, false),
            };
            bound.extend(
                parts
                    .first()
                    .and_then(|it| it.last())
                    .map(|name| (name.text.to_string(), found)),
            );
        }
        let scope = Scope {
            template_arguments: &bound,
            ..outside
        };
        let list = &function.parameters;
        if list.iter().any(|token| &*token.text == "...") {
            return None;
        }
        let parameter = |tokens: &[Token]| {
            let (found, name) = match scope.declaration(tokens) {
                ((Type::Array(item, _), is_const), name) => (Type::Pointer(item, is_const), name),
                ((found, _), name) => (found, name),
            };
            Declaration {
                text: tokens::spelled(tokens),
                name,
                found,
            }
        };
        let mut parameters = Vec::from_iter(tokens::split(list, ",").into_iter().map(parameter));
        parameters.retain(|parameter| parameter.found != Type::Void);
        let namespace = if function.is_c {
            ""
        } else {
            &function.namespace
        };
        Some(Signature {
            name: format!("{namespace}{}", function.name),
            is_c: function.is_c,
            result: if function.is_kernel {
                Type::Void
            } else {
                scope.declaration(&function.result).0.0
            },
            parameters,
        })
    }
}

/// One signature for each name whose declarations all have the same types.
fn agreed(signatures: impl IntoIterator<Item = Signature>) -> Vec<Signature> {
    let mut by_name = BTreeMap::<String, Option<Signature>>::new();
    for mut new in signatures {
        let known = by_name
            .entry(new.name.clone())
            .or_insert_with(|| Some(new.clone()));
        let types =
            |it: &Signature| Vec::from_iter(it.parameters.iter().map(|it| it.found.clone()));
        new.is_c |= known.as_ref().is_some_and(|known| known.is_c);
        *known = known
            .as_ref()
            .is_some_and(|known| types(known) == types(&new))
            .then_some(new);
    }
    by_name.into_values().flatten().collect()
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.kernels()).finish()
    }
}
