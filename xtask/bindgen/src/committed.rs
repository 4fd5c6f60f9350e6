//! Reads a generated folder back into the items that it was rendered from.

use anyhow::{Context, Result, bail};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Ident, Item, Signature, Token, Visibility};

use crate::items::{Enum, Items, text, words};
use crate::output::Folder;

pub(crate) fn read(folder: &Folder) -> Result<Items> {
    let mut items = Items::default();
    for (name, source) in &folder.files {
        read_file(&mut items, name, source)
            .with_context(|| format!("cannot read {}/{name}", folder.path))?;
    }
    Ok(items)
}

fn read_file(items: &mut Items, name: &str, source: &str) -> Result<()> {
    match name {
        "NOTICE" => {
            let lines = source.split("\n\n").nth(1).unwrap_or_default().lines();
            items.copyrights.extend(lines.map(String::from));
        }
        "history.rs" | "functions/mod.rs" => {}
        _ => {
            for item in syn::parse_file(source)?.items {
                read_item(items, name, item)?;
            }
        }
    }
    Ok(())
}

fn read_item(items: &mut Items, file: &str, item: Item) -> Result<()> {
    match (file, item) {
        ("mod.rs", Item::Const(version)) => {
            items.version = text(&version.expr).trim_matches('"').to_owned();
        }
        ("mod.rs", Item::Use(import)) => {
            let path = text(&import.tree);
            if let [home, names @ ..] = &Vec::from_iter(words(&path).map(String::from))[..]
                && home.ends_with("_sys")
            {
                items
                    .imports
                    .extend(names.iter().map(|name| (name.clone(), home.clone())));
            }
        }
        ("mod.rs", _) => {}
        (_, Item::Use(import)) if matches!(import.vis, Visibility::Inherited) => {}
        ("enums.rs", Item::Macro(call)) => {
            (|input: ParseStream<'_>| read_enums(items, input)).parse2(call.mac.tokens)?;
        }
        (_, Item::Macro(call)) => {
            (|input: ParseStream<'_>| read_functions(items, input)).parse2(call.mac.tokens)?;
        }
        ("layout.rs", Item::Fn(test)) => {
            let name = test.sig.ident.to_string().replacen("layout_of_", "", 1);
            let assertions = test.block.stmts.iter().map(text);
            items.layouts.insert(name, assertions.collect());
        }
        ("aliases.rs" | "constants.rs" | "structs.rs" | "support.rs", item) => items.add(item)?,
        (_, item) => bail!("it is not as it was generated: {}", text(&item)),
    }
    Ok(())
}

/// The input of `rocm_loader::enums!`.
fn read_enums(items: &mut Items, input: ParseStream<'_>) -> syn::Result<()> {
    while !input.is_empty() {
        input.call(Attribute::parse_outer)?;
        input.parse::<Visibility>()?;
        input.parse::<Token![enum]>()?;
        let name: Ident = input.parse()?;
        input.parse::<Token![:]>()?;
        let integer = input.parse::<Ident>()?.to_string();
        let body;
        syn::braced!(body in input);
        let variants =
            body.parse_terminated(<syn::Variant as syn::parse::Parse>::parse, Token![,])?;
        let enumerators = variants.into_iter().filter_map(|variant| {
            let value = text(&variant.discriminant?.1).replace(' ', "");
            Some((variant.ident.to_string(), value))
        });
        let enumerators = enumerators.collect();
        items.enums.insert(
            name.to_string(),
            Enum {
                integer,
                enumerators,
            },
        );
    }
    Ok(())
}

/// The input of `rocm_loader::functions!`.
fn read_functions(items: &mut Items, input: ParseStream<'_>) -> syn::Result<()> {
    input.parse::<syn::MetaNameValue>()?;
    input.parse::<Token![,]>()?;
    input.parse::<Ident>()?;
    input.parse::<Token![;]>()?;
    while !input.is_empty() {
        let is_deprecated = !input.call(Attribute::parse_outer)?.is_empty();
        input.parse::<Visibility>()?;
        // The word `variadic`.
        input.parse::<Option<Ident>>()?;
        let signature: Signature = input.parse()?;
        input.parse::<Token![;]>()?;
        let name = signature.ident.to_string();
        items.deprecated.extend(is_deprecated.then(|| name.clone()));
        items.functions.insert(name, signature);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::PACKAGES;

    #[test]
    fn what_is_read_renders_to_the_same_files() {
        for package in PACKAGES.iter().filter(|row| row.is_committed()) {
            let committed = Folder::read(&crate::workspace(), &package.generated()).unwrap();
            let rendered = crate::render::package(package, &read(&committed).unwrap()).unwrap();
            for (name, source) in &committed.files {
                assert!(rendered.files[name] == *source, "{}: {name}", package.dir);
            }
            assert_eq!(rendered.files.len(), committed.files.len());
        }
    }
}
