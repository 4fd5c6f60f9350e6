//! Writes the Rust that `include_kernels!` includes.

mod kernel;
mod launcher;
mod names;
mod types;

use std::collections::BTreeMap;

use hip::ahead::{Signature, Type};
use types::Structs;

use crate::bundling::Unit;
use crate::error::{Error, Result};

const ALLOW: &str =
    "#[allow(dead_code, nonstandard_style, unreachable_pub, clippy::all, clippy::pedantic)]";

pub(crate) fn module(name: &str, units: &[Unit]) -> Result<String> {
    let mut text = format!(
        "/// The code of these kernels.
{ALLOW}
// SAFETY: the crate's own build script has made it.
pub static BUNDLE: __hip::Bundle = unsafe {{ __hip::Bundle::from_static(include_bytes!({:?})) }};
",
        format!("{name}.bundle")
    );
    let (mut structs, mut owners) = (Structs::default(), BTreeMap::new());
    for unit in units {
        let kernels = unit
            .kernels
            .iter()
            .map(|it| (it, kernel::item(&unit.name, it, &mut structs)));
        let mut items = Vec::from_iter(kernels);
        for function in unit.launchers.iter().flatten() {
            items.extend(
                launcher::item(&unit.name, function, &mut structs).map(|item| (function, item)),
            );
        }
        for (signature, item) in items {
            let owner = format!("{} of {}", signature.name, unit.name);
            claim(&mut owners, names::identifier(&signature.name), owner)?;
            text += &types::gated(
                item,
                signature
                    .parameters
                    .iter()
                    .any(|it| types::needs_f16(&it.found)),
            );
        }
    }
    for name in structs.names() {
        claim(&mut owners, name.clone(), "a struct".into())?;
    }
    Ok(text + &structs.definitions())
}

fn claim(owners: &mut BTreeMap<String, String>, name: String, owner: String) -> Result<()> {
    owners.insert(name.clone(), owner.clone()).map_or(Ok(()), |first| {
        Err(Error(format!(
            "{first} and {owner} would both be `{name}`; rename one, or give each a `Build` of its own"
        )))
    })
}

/// The attribute that documents a function by its signature.
fn heading(program: &str, signature: &Signature) -> String {
    let parameters = Vec::from_iter(signature.parameters.iter().map(|it| it.text.as_str()));
    format!(
        "#[doc = {:?}]",
        format!(
            "`{}({})`, in `{program}`.",
            signature.name,
            parameters.join(", ")
        )
    )
}

/// The generic parameters of a method so far, after its lifetime.
#[derive(Default)]
struct Generics(String);

impl Generics {
    /// A new parameter, for a type that is left to the caller.
    fn add(&mut self, bound: &str) -> String {
        let name = format!("__T{}", self.0.len());
        self.0 += &format!(", {name}: {bound}");
        name
    }

    /// The trait of what is passed for a pointer, with its arguments.
    fn pointer(&mut self, target: &Type, is_const: bool, structs: &mut Structs) -> String {
        let element = structs
            .element(target)
            .unwrap_or_else(|| self.add("__hip::Pod"));
        format!(
            "__hip::{}Pointer<'a, {element}>",
            if is_const { "Const" } else { "Mut" }
        )
    }
}
