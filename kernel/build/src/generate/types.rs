//! C++'s types as Rust's.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use hip::ahead::{Scalar, Struct, Type};

use super::names::{distinct, identifier};

/// The structs that have been named so far, by their names in Rust.
#[derive(Default)]
pub(super) struct Structs(BTreeMap<String, Arc<Struct>>);

/// Whether it has a 16-bit float, for which `hip` has a type only with a feature.
pub(super) fn needs_f16(found: &Type) -> bool {
    match found {
        Type::Scalar(scalar) | Type::Vector(scalar, _) => {
            matches!(scalar, Scalar::F16 | Scalar::Bf16)
        }
        Type::Array(inner, _) | Type::Pointer(inner, _) => needs_f16(inner),
        Type::Struct(found) => found.fields.iter().any(|(_, field, _)| needs_f16(field)),
        _ => false,
    }
}

pub(super) fn gated(items: String, needs_f16: bool) -> String {
    if needs_f16 {
        format!("__hip::with_f16! {{\n{items}}}\n")
    } else {
        items
    }
}

impl Structs {
    /// What is passed by value for `found`.
    pub(super) fn value(&mut self, found: &Type) -> Option<String> {
        match found {
            Type::Scalar(Scalar::Bool) => Some("bool".into()),
            _ => self.element(found),
        }
    }

    /// The `Pod` that has the layout of `found`.
    pub(super) fn element(&mut self, found: &Type) -> Option<String> {
        Some(match found {
            Type::Scalar(Scalar::Bool) => "u8".into(),
            Type::Scalar(scalar) if needs_f16(found) || scalar.name().starts_with('F') => {
                format!("__hip::{}", scalar.name())
            }
            Type::Scalar(scalar) => scalar.name().into(),
            Type::Vector(scalar, len) => {
                format!("[{}; {len}]", self.element(&Type::Scalar(*scalar))?)
            }
            Type::Array(item, len) => {
                format!("[{}; {len}]", found.layout().and(self.element(item))?)
            }
            Type::Pointer(..) => "usize".into(),
            Type::Struct(found) => {
                // Two files may mean different things by one name.
                let mut name = identifier(&found.name);
                while self.0.entry(name.clone()).or_insert_with(|| found.clone()) != found {
                    name.push('_');
                }
                for (_, field, _) in &found.fields {
                    self.element(field);
                }
                name
            }
            _ => return None,
        })
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub(super) fn definitions(&mut self) -> String {
        let all = self.0.clone();
        all.iter()
            .map(|(name, found)| self.definition(name, found))
            .collect()
    }

    /// Padding gets fields of its own, so that every byte has a value.
    fn definition(&mut self, name: &str, found: &Arc<Struct>) -> String {
        let (mut fields, mut end) = (String::new(), 0);
        let pad = |fields: &mut String, end, start| {
            if end < start {
                _ = writeln!(
                    fields,
                    "    /// Unused.\n    pub __padding_{end}: [u8; {}],",
                    start - end
                );
            }
        };
        let names = distinct(found.fields.iter().map(|(name, ..)| Some(name.as_str())));
        for (name, (original, field, offset)) in names.iter().zip(&found.fields) {
            pad(&mut fields, end, *offset);
            let twin = self.element(field).unwrap_or_default();
            _ = writeln!(fields, "    /// `{original}`\n    pub {name}: {twin},");
            end = offset + field.layout().unwrap_or_default().0;
        }
        pad(&mut fields, end, found.size);
        let Struct {
            name: original,
            alignment,
            size,
            ..
        } = &**found;
        let items = format!(
            "/// The kernels' `{original}`. A pointer in it is a device address.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align({alignment}))]
#[allow(dead_code, nonstandard_style, unreachable_pub, clippy::all)]
pub struct {name} {{
{fields}}}
const _: () = assert!(::core::mem::size_of::<{name}>() == {size});
// SAFETY: its fields are numbers, and leave no gaps.
unsafe impl __hip::Zeroable for {name} {{}}
// SAFETY: as above.
unsafe impl __hip::Pod for {name} {{}}
impl ::core::default::Default for {name} {{
    fn default() -> Self {{
        __hip::Zeroable::zeroed()
    }}
}}
"
        );
        gated(items, needs_f16(&Type::Struct(found.clone())))
    }
}
