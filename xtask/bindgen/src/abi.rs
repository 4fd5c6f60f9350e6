//! What headers mean to a linker and a caller, whatever their spelling, and how two of them differ.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::Result;
use clang::{Entity, EntityKind, Type, TypeKind};
use regex::Regex;

use crate::headers::Headers;
use crate::survey::{Libclang, check_diagnostics, declarations};
use crate::table::Package;

#[derive(Default)]
pub(crate) struct Abi {
    /// Each function's shape, such as `(*hipExtent, i32) -> i32`. Constness and sign are left out.
    pub(crate) functions: BTreeMap<String, String>,
    pub(crate) structs: BTreeMap<String, Layout>,
    /// Each enum's enumerators.
    pub(crate) enums: BTreeMap<String, BTreeMap<String, i64>>,
    /// The enumerators of the other libraries' headers that these include.
    foreign: BTreeMap<String, i64>,
}

pub(crate) struct Layout {
    pub(crate) size: usize,
    /// Its numbers, strings and pointers by their paths, such as `links.bdf.as_uint`. No reserved ones.
    pub(crate) fields: BTreeMap<String, Field>,
}

pub(crate) struct Field {
    pub(crate) offset: usize,
    pub(crate) shape: String,
    pub(crate) size: usize,
    /// The length and stride of each array that it is in, the outermost first.
    pub(crate) arrays: Vec<(usize, usize)>,
}

/// One way in which an item of ours is not as in another release.
pub(crate) struct Difference {
    pub(crate) kind: &'static str,
    pub(crate) name: String,
    pub(crate) change: Change,
}

#[derive(PartialEq)]
pub(crate) enum Change {
    New,
    Absent,
    /// Ours and theirs.
    Changed(String, String),
}

impl Abi {
    /// What the package's own headers declare.
    pub(crate) fn read(libclang: &Libclang, headers: &Headers, package: &Package) -> Result<Self> {
        let internal = Regex::new(package.internal)?;
        let is_own = |entity: &Entity<'_>| {
            let file = (entity.get_location()).and_then(|at| at.get_expansion_location().file);
            let path = file.map(|file| file.get_path()).unwrap_or_default();
            (package.includes()).any(|folder| path.starts_with(headers.root().join(folder)))
        };
        let arguments = headers.clang_arguments(package);
        libclang.parse(&headers.entry_of(package), &arguments, |unit| {
            check_diagnostics(unit)?;
            let (mut abi, mut others) = (Self::default(), Self::default());
            for entity in declarations(unit.get_entity()) {
                match entity.get_kind() {
                    EntityKind::MacroDefinition | EntityKind::MacroExpansion => None,
                    _ if is_own(&entity) => abi.note(entity),
                    EntityKind::EnumDecl => others.note(entity),
                    _ => None,
                };
            }
            abi.foreign = others.enums.into_values().flatten().collect();
            abi.functions.retain(|name, _| !internal.is_match(name));
            Ok(abi)
        })
    }

    fn note(&mut self, entity: Entity<'_>) -> Option<()> {
        match entity.get_kind() {
            EntityKind::FunctionDecl if !entity.is_definition() => {
                (self.functions).insert(entity.get_name()?, shape(entity.get_type()?));
            }
            EntityKind::StructDecl | EntityKind::UnionDecl if entity.is_definition() => {
                let record = entity.get_type()?;
                let mut fields = BTreeMap::new();
                flatten(record, "", 0, &[], &mut fields)?;
                let size = record.get_sizeof().ok()?;
                self.structs
                    .insert(name_of(record), Layout { size, fields });
            }
            EntityKind::EnumDecl => {
                let enumerators = entity.get_children().into_iter().filter_map(|each| {
                    let (signed, unsigned) = each.get_enum_constant_value()?;
                    let is_unsigned = entity.get_enum_underlying_type()?.is_unsigned_integer();
                    Some((
                        each.get_name()?,
                        if is_unsigned { unsigned as i64 } else { signed },
                    ))
                });
                (self.enums.entry(name_of(entity.get_type()?)).or_default()).extend(enumerators);
            }
            _ => {}
        }
        Some(())
    }

    /// How `theirs` differs. Structs that only one side has are left out: they matter through the
    /// functions that take them, and the two sides name their nested ones differently.
    pub(crate) fn differences(&self, theirs: &Self) -> Vec<Difference> {
        // The two sides may give an enum to different libraries.
        let values = |abi: &Self, other: &Self| {
            let wanted = other.enums.values().flat_map(BTreeMap::keys);
            let foreign = wanted.filter_map(|name| abi.foreign.get_key_value(name));
            let enumerators = abi.enums.values().flatten().chain(foreign);
            (enumerators.map(|(name, value)| (name.clone(), value.to_string()))).collect()
        };
        let mut differences = compare("function", &self.functions, &theirs.functions);
        for (name, ours) in &self.structs {
            let Some(theirs) = theirs.structs.get(name) else {
                continue;
            };
            let (old, new) = (ours.facts_not_in(theirs), theirs.facts_not_in(ours));
            differences.extend((old != new).then(|| Difference {
                kind: "struct",
                name: name.clone(),
                change: Change::Changed(old, new),
            }));
        }
        differences.extend(compare(
            "enumerator",
            &values(self, theirs),
            &values(theirs, self),
        ));
        differences
    }
}

impl Difference {
    /// Whether it is a struct of the same size, in which all of our fields are in their places.
    pub(crate) fn only_adds_fields(&self) -> bool {
        self.kind == "struct" && matches!(&self.change, Change::Changed(ours, _) if ours == "{}")
    }
}

/// The differences between two sets of names with values.
pub(crate) fn compare(
    kind: &'static str,
    ours: &BTreeMap<String, String>,
    theirs: &BTreeMap<String, String>,
) -> Vec<Difference> {
    let names = BTreeSet::from_iter(ours.keys().chain(theirs.keys()));
    let differences = names.into_iter().filter_map(|name| {
        let change = match (ours.get(name), theirs.get(name)) {
            (Some(old), Some(new)) if old == new => return None,
            (Some(old), Some(new)) => Change::Changed(old.clone(), new.clone()),
            (Some(_), None) => Change::Absent,
            (None, _) => Change::New,
        };
        let name = name.clone();
        Some(Difference { kind, name, change })
    });
    differences.collect()
}

impl Layout {
    fn facts(&self) -> Vec<String> {
        let mut fields = Vec::from_iter(&self.fields);
        fields.sort_by_key(|(_, field)| field.offset);
        let fields = fields
            .into_iter()
            .map(|(path, field)| format!("{path}: {field}"));
        [format!("size {}", self.size)]
            .into_iter()
            .chain(fields)
            .collect()
    }

    fn facts_not_in(&self, other: &Self) -> String {
        let (mut facts, others) = (self.facts(), other.facts());
        facts.retain(|fact| !others.contains(fact));
        format!("{{{}}}", facts.join(", "))
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.shape)?;
        for &(length, stride) in &self.arrays {
            match stride == self.size {
                true => write!(f, "[{length}]")?,
                false => write!(f, "[{length} by {stride}]")?,
            }
        }
        write!(f, " at {}", self.offset)
    }
}

/// A struct's or enum's tag, or else the name that a `typedef` gives it.
fn name_of(named: Type<'_>) -> String {
    let spelling = named.get_canonical_type().get_display_name();
    spelling.rsplit(' ').next().unwrap_or_default().into()
}

fn shape(of: Type<'_>) -> String {
    let of = of.get_canonical_type();
    let bits = of.get_sizeof().map(|size| size * 8);
    if let Some(target) = of.get_pointee_type().or(of.get_element_type()) {
        return format!("*{}", shape(target));
    }
    match (of.get_kind(), bits) {
        (TypeKind::FunctionPrototype | TypeKind::FunctionNoPrototype, _) => {
            let parameters = of.get_argument_types().unwrap_or_default().into_iter();
            let parameters = Vec::from_iter(parameters.map(|each| shape(each)));
            let result = of.get_result_type().map(|result| shape(result));
            format!(
                "({}) -> {}",
                parameters.join(", "),
                result.unwrap_or_default()
            )
        }
        // A handle is the same whether it points to `void` or to a struct that is never defined.
        (TypeKind::Void, _) | (_, Err(_)) => "void".into(),
        (TypeKind::Record, _) => name_of(of),
        (TypeKind::Float | TypeKind::Double, Ok(bits)) => format!("f{bits}"),
        (_, Ok(bits)) => format!("i{bits}"),
    }
}

fn flatten(
    of: Type<'_>,
    path: &str,
    offset: usize,
    arrays: &[(usize, usize)],
    fields: &mut BTreeMap<String, Field>,
) -> Option<()> {
    let of = of.get_canonical_type();
    match of.get_kind() {
        TypeKind::Record => {
            for field in of.get_fields()? {
                let name = field.get_name().unwrap_or_default();
                let is_unused = ["reserved", "PADDING_"]
                    .iter()
                    .any(|it| name.starts_with(it));
                // libclang 16 and later describe an unnamed member in its name.
                let name = if name.contains(' ') { "" } else { &name };
                // Cython cannot declare bit fields, so there is nothing to hold them against.
                if !is_unused && !field.is_bit_field() {
                    let path = format!("{path}.{name}");
                    let offset = offset + field.get_offset_of_field().ok()? / 8;
                    flatten(
                        field.get_type()?,
                        path.trim_matches('.'),
                        offset,
                        arrays,
                        fields,
                    )?;
                }
            }
        }
        TypeKind::ConstantArray => {
            let element = of.get_element_type()?;
            let arrays = [arrays, &[(of.get_size()?, element.get_sizeof().ok()?)]].concat();
            flatten(element, path, offset, &arrays, fields)?;
        }
        _ => {
            let field = Field {
                offset,
                shape: shape(of),
                size: of.get_sizeof().unwrap_or(0),
                arrays: arrays.to_vec(),
            };
            fields.insert(path.into(), field);
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::{self, Package};

    #[test]
    fn only_what_a_caller_would_notice_is_a_difference() {
        let libclang = Libclang::for_test();
        let package = Package {
            include: "own",
            headers: &["own.h"],
            ..table::PACKAGES[0]
        };
        let read = |source: &str| {
            let include = tempfile::tempdir().unwrap();
            std::fs::create_dir(include.path().join("own")).unwrap();
            std::fs::write(include.path().join("own/own.h"), source).unwrap();
            let headers = Headers::copy_from(include.path(), &[&package]).unwrap();
            Abi::read(&libclang, &headers, &package).unwrap()
        };
        let ours = read(
            "enum mode { A, B }; struct info { int a; short b[2]; int reserved; };
             int same(const char *, enum mode); int wider(int); int gone(void);",
        );
        let theirs = read(
            "enum mode { A, C, B }; struct info { unsigned a; int c; short b[2]; };
             typedef char *text; unsigned same(text, int); int wider(long);",
        );
        let rows = [("B info wider gone", "")];
        let lines = crate::handled::explain(&ours.differences(&theirs), &rows).unwrap();
        assert_eq!(
            Vec::from_iter(lines.iter().map(|line| line.trim())),
            [
                "changed function wider: (i32) -> i32 => (i64) -> i32",
                "changed struct info: {b: i16[2] at 4} => {c: i32 at 4, b: i16[2] at 8}",
                "changed enumerator B: 1 => 2",
                "absent functions (1): gone",
                "new enumerators (1): C",
            ]
        );
    }
}
