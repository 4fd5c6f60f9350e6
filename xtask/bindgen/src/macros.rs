//! The macros that bindgen drops: renames, casts and struct initialisers.

use std::fs;

use anyhow::{Context, Result};
use clang::{Entity, EntityKind, EvaluationResult, Type, TypeKind};

use crate::headers::Headers;
use crate::items::Items;
use crate::survey::{Libclang, Survey};
use crate::table::Package;

/// Adds every public macro that `items` lacks, and warns of any that is not a constant.
pub(crate) fn add_dropped(
    libclang: &Libclang,
    headers: &Headers,
    package: &Package,
    survey: &Survey,
    items: &mut Items,
) -> Result<()> {
    let mut values = Vec::new();
    for (name, tokens) in &survey.macros {
        if !items.constants.contains_key(name) && !add_alias(items, name, tokens) {
            values.push(name.as_str());
        }
    }

    // The compiler works out each macro's type and value from a variable that it initialises.
    let mut probes = format!("#include <{}/bindgen_entry.h>\n", package.include);
    for name in &values {
        let given = package.macro_types.iter().find(|(known, _)| known == name);
        let c_type = given.map_or("__auto_type", |(_, c_type)| c_type);
        probes += &format!("static {c_type} value_{name} = {name};\n");
        probes += &format!("static long long address_{name} = (long long)({name});\n");
    }
    let file = headers.folder_of(package).join("bindgen_probes.h");
    fs::write(&file, probes).context("cannot write to the temporary folder")?;
    let mut arguments = headers.clang_arguments(package);
    arguments.push("-ferror-limit=0".into());
    libclang.parse(&file, &arguments, |unit| {
        let mut variables = unit.get_entity().get_children();
        variables.retain(|entity| entity.get_kind() == EntityKind::VarDecl);
        let variable = |name: String| {
            let is_named = |entity: &&Entity<'_>| entity.get_name().as_ref() == Some(&name);
            variables.iter().find(is_named).copied()
        };
        for name in values {
            let value = variable(format!("value_{name}"));
            let address = variable(format!("address_{name}"));
            if value
                .and_then(|value| add_constant(items, name, value, address))
                .is_none()
            {
                eprintln!("warning: the macro {name} is not a constant, so it is left out");
            }
        }
        Ok(())
    })
}

/// Adds `name` if it is just another name for a type, a function or an enumerator.
fn add_alias(items: &mut Items, name: &str, tokens: &[String]) -> bool {
    let [target] = tokens else {
        return false;
    };
    if items.functions.contains_key(target) || items.type_names().contains(target) {
        items.add_rename(name, target);
        return true;
    }
    let owner = (items.enums.iter())
        .find(|(_, known)| known.enumerators.iter().any(|(known, _)| known == target));
    let Some((owner, _)) = owner else {
        return false;
    };
    let source = format!("pub const {name}: {owner} = {owner}::{target};");
    items.constants.insert(name.to_owned(), source);
    true
}

fn add_constant(
    items: &mut Items,
    name: &str,
    value: Entity<'_>,
    address: Option<Entity<'_>>,
) -> Option<()> {
    let c_type = value.get_type()?;
    let canonical = c_type.get_canonical_type();
    let spelling = c_type.get_display_name();
    let (rust_type, expression) = match canonical.get_kind() {
        TypeKind::Pointer if innermost(value).get_kind() == EntityKind::StringLiteral => (
            "&CStr".to_owned(),
            format!("c{}", innermost(value).get_name()?),
        ),
        TypeKind::Pointer => {
            let is_named = items.type_names().contains(&spelling);
            let rust_type = match spelling.as_str() {
                "void *" => "*mut c_void".to_owned(),
                _ => is_named.then_some(spelling)?,
            };
            (rust_type, pointer(&number(address?)?, canonical))
        }
        TypeKind::Record => {
            let fields = initialiser(value, canonical)?;
            if name.ends_with("_INITIALIZER") {
                use_as_default(items, &canonical.get_declaration()?.get_name()?, name);
            }
            (spelling.clone(), format!("{spelling} {{ {fields} }}"))
        }
        kind => (scalar_type(kind)?.to_owned(), number(value)?),
    };
    let source = format!("pub const {name}: {rust_type} = {expression};");
    items.constants.insert(name.to_owned(), source);
    Some(())
}

fn scalar_type(kind: TypeKind) -> Option<&'static str> {
    Some(match kind {
        TypeKind::Int => "c_int",
        TypeKind::UInt => "c_uint",
        TypeKind::Long | TypeKind::LongLong => "i64",
        TypeKind::ULong | TypeKind::ULongLong => "u64",
        TypeKind::Float => "f32",
        TypeKind::Double => "f64",
        _ => return None,
    })
}

fn number(expression: Entity<'_>) -> Option<String> {
    Some(match expression.evaluate()? {
        EvaluationResult::SignedInteger(value) => value.to_string(),
        EvaluationResult::UnsignedInteger(value) => value.to_string(),
        EvaluationResult::Float(value) if value.is_finite() => format!("{value:?}"),
        _ => return None,
    })
}

fn pointer(address: &str, c_type: Type<'_>) -> String {
    let is_const = c_type
        .get_pointee_type()
        .is_some_and(|to| to.is_const_qualified());
    let suffix = if is_const { "" } else { "_mut" };
    match address {
        "0" => format!("core::ptr::null{suffix}()"),
        _ => format!("core::ptr::without_provenance{suffix}({address})"),
    }
}

/// The fields of a struct literal, from a C initialiser that lists numbers and null pointers.
fn initialiser(variable: Entity<'_>, record: Type<'_>) -> Option<String> {
    let values = list_in(variable)?.get_children();
    let fields = record
        .get_fields()
        .filter(|all| all.len() == values.len())?;
    let fields = fields.iter().zip(values).map(|(field, value)| {
        let c_type = field.get_type()?.get_canonical_type();
        let value = match c_type.get_kind() {
            TypeKind::Pointer => pointer(&number(innermost(value))?, c_type),
            _ => number(value)?,
        };
        Some(format!("{}: {value},", field.get_name()?))
    });
    fields.collect()
}

/// The braces of an initialiser, or of a compound literal.
fn list_in(expression: Entity<'_>) -> Option<Entity<'_>> {
    match expression.get_kind() {
        EntityKind::InitListExpr => Some(expression),
        _ => expression.get_children().into_iter().find_map(list_in),
    }
}

/// What is inside casts and parentheses, such as the 0 of `NULL`.
fn innermost(expression: Entity<'_>) -> Entity<'_> {
    expression
        .get_children()
        .pop()
        .map_or(expression, innermost)
}

/// The library refuses zeros in a struct that has an initialiser, so that is its `Default`.
fn use_as_default(items: &mut Items, record: &str, constant: &str) {
    if let Some(sources) = items.structs.get_mut(record) {
        sources.retain(|source| !source.starts_with("impl Default"));
        sources[0] = sources[0].replacen("Default ,", "", 1);
        sources.push(format!(
            "impl Default for {record} {{ fn default() -> Self {{ {constant} }} }}"
        ));
    }
}
