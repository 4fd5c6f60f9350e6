//! C++'s types, as far as a launch cares.

use std::collections::HashMap;
use std::sync::Arc;

use super::constant;
use super::tokens::{self, Token, at};
use crate::code::Scalar;

const IGNORED: &str = "volatile __restrict__ __restrict restrict register struct class enum union \
                       typename __grid_constant__ extern static inline __forceinline__ __host__";

/// The type of a parameter or a field.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// `void`.
    Void,
    /// A number, or an enum.
    Scalar(Scalar),
    /// One such as `float4`, with its length.
    Vector(Scalar, usize),
    /// An array, with its length.
    Array(Box<Type>, usize),
    /// A pointer, and whether its target is `const`.
    Pointer(Box<Type>, bool),
    /// A struct whose layout is known.
    Struct(Arc<Struct>),
    /// The runtime's handle of a stream.
    Stream,
    /// The runtime's error code.
    Status,
    /// Any other class.
    Opaque,
    /// It may be anything, also a pointer or `const`.
    Unknown,
}

/// A struct of plain fields.
#[derive(Debug, PartialEq)]
pub struct Struct {
    /// With its namespaces.
    pub name: String,
    /// Each one's name, type and offset.
    pub fields: Vec<(String, Type, usize)>,
    /// Its size in bytes.
    pub size: usize,
    /// Its alignment.
    pub alignment: usize,
}

impl Type {
    /// Its size and its alignment.
    pub fn layout(&self) -> Option<(usize, usize)> {
        Some(match self {
            Self::Scalar(scalar) => (scalar.bytes(), scalar.bytes()),
            Self::Vector(scalar, 3) => (3 * scalar.bytes(), scalar.bytes()),
            // HIP and CUDA align wider ones differently.
            Self::Vector(scalar, len) if len * scalar.bytes() <= 16 => {
                (len * scalar.bytes(), len * scalar.bytes())
            }
            Self::Array(item, len) => (item.layout()?.0.checked_mul(*len)?, item.layout()?.1),
            Self::Pointer(..) => (8, 8),
            Self::Struct(found) => (found.size, found.alignment),
            _ => return None,
        })
    }
}

/// A type, and whether it is `const` itself.
pub(super) type Qualified = (Type, bool);

/// The types that have been declared, by their whole names.
#[derive(Default)]
pub(super) struct Names(HashMap<String, Qualified>);

impl Names {
    pub(super) fn declare(&mut self, name: String, new: Qualified) {
        let old = self.0.entry(name).or_insert_with(|| new.clone());
        if *old != new {
            *old = (Type::Unknown, false);
        }
    }
}

/// Where a type is written.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) names: &'a Names,
    /// Such as `a::b::`.
    pub(super) namespace: &'a str,
    pub(super) template_arguments: &'a [(String, Qualified)],
}

impl Scope<'_> {
    fn find(self, name: &str) -> Qualified {
        if let Some((_, given)) = self.template_arguments.iter().find(|(it, _)| it == name) {
            return given.clone();
        }
        let inner = self
            .namespace
            .rmatch_indices("::")
            .map(|(end, _)| &self.namespace[..end + 2]);
        let name_in = |namespace| format!("{namespace}{}", name.trim_start_matches("::"));
        let mut namespaces = inner.filter(|_| !name.starts_with("::")).chain([""]);
        let found = namespaces.find_map(|namespace| self.names.0.get(&name_in(namespace)));
        found.cloned().unwrap_or_else(|| {
            let name = name.trim_start_matches("::").trim_start_matches("cuda::");
            (
                predefined(name.trim_start_matches("std::")).unwrap_or(Type::Unknown),
                false,
            )
        })
    }

    /// Reads a declaration such as `const float* x`, which may have no name.
    pub(super) fn declaration(self, tokens: &[Token]) -> (Qualified, Option<String>) {
        let (base, rest) = self.specifiers(tokens);
        declarator(base, rest)
    }

    /// Reads up to the first `*` or declared name, and returns the rest too.
    pub(super) fn specifiers(self, mut tokens: &[Token]) -> (Qualified, &[Token]) {
        let (mut keywords, mut named, mut is_const) = (Vec::new(), None, false);
        while let Some(first) = tokens.first() {
            match &*first.text {
                "const" | "constexpr" => is_const = true,
                word if is_ignored(word) => {}
                word @ ("void" | "bool" | "char" | "short" | "int" | "long" | "signed"
                | "unsigned" | "float" | "double" | "__int128" | "_Complex") => keywords.push(word),
                word if (first.is_word() || word == "::")
                    && keywords.is_empty()
                    && named.is_none() =>
                {
                    let name;
                    (name, tokens) = split_name(tokens);
                    named = Some(self.find(&name));
                    continue;
                }
                _ => break,
            }
            tokens = &tokens[1..];
        }
        let (found, is_const_already) = match named {
            Some(named) if keywords.is_empty() => named,
            Some(_) => (Type::Unknown, false),
            None => (of_keywords(&keywords), false),
        };
        ((found, is_const || is_const_already), tokens)
    }
}

fn is_ignored(word: &str) -> bool {
    IGNORED.split(' ').any(|it| it == word)
}

/// A name such as `a::b<c>::d`, with its templates' arguments left out: `a::b<>::d`.
pub(super) fn split_name(mut tokens: &[Token]) -> (String, &[Token]) {
    let mut name = String::new();
    while let Some(first) = tokens.first() {
        let is_open = name.is_empty() || name.ends_with(':');
        match &*first.text {
            "<" if !is_open => name += "<>",
            "(" if name == "decltype" => name += "()",
            "::" => name += "::",
            word if is_open && first.is_word() => name += word,
            _ => break,
        }
        tokens = &tokens[tokens::group_len(tokens)..];
    }
    (name, tokens)
}

/// Applies the stars and the brackets around a name to `base`.
pub(super) fn declarator(base: Qualified, mut tokens: &[Token]) -> (Qualified, Option<String>) {
    const MOST_LEVELS: usize = 16;
    let ((mut found, mut is_const), mut name, mut lengths) = (base, None, Vec::new());
    let is_too_deep = tokens
        .iter()
        .filter(|it| matches!(&*it.text, "*" | "["))
        .count()
        > MOST_LEVELS;
    while let Some(first) = tokens.first() {
        match &*first.text {
            "=" | "{" => break,
            "*" if !is_too_deep => {
                (found, is_const) = (Type::Pointer(found.into(), is_const), false)
            }
            "const" => is_const = true,
            "[" if !is_too_deep => lengths.push(constant::value(tokens::split_group(tokens).0)),
            word if is_ignored(word) => {}
            word if first.is_word() && name.is_none() => name = Some(word.to_owned()),
            // As in `void (*name)(int)`.
            "(" if name.is_none() && at(tokens, 1) == "*" => {
                let inner = tokens::split_group(tokens)
                    .0
                    .iter()
                    .rfind(|it| it.is_word());
                return (
                    (Type::Unknown, false),
                    inner.map(|name| name.text.to_string()),
                );
            }
            _ => {
                let last = tokens.iter().rfind(|token| token.is_word());
                return (
                    (Type::Unknown, false),
                    name.or(last.map(|last| last.text.to_string())),
                );
            }
        }
        tokens = &tokens[tokens::group_len(tokens)..];
    }
    for len in lengths.into_iter().rev() {
        let len = len.and_then(|len| len.try_into().ok());
        found = Type::Array(found.into(), len.unwrap_or(usize::MAX));
    }
    ((found, is_const), name)
}

fn of_keywords(keywords: &[&str]) -> Type {
    let sign = keywords.iter().find(|word| word.ends_with("signed"));
    let mut size = Vec::from_iter(
        keywords
            .iter()
            .copied()
            .filter(|word| !word.ends_with("signed")),
    );
    if size.len() > 1 {
        size.retain(|word| *word != "int");
    }
    let [signed, unsigned] = match (&size[..], sign) {
        (["void"], None) => return Type::Void,
        (["bool"], None) => [Scalar::Bool; 2],
        (["float"], None) => [Scalar::F32; 2],
        (["double"], None) => [Scalar::F64; 2],
        (["char"], None) => [Scalar::Char; 2],
        (["char"], _) => [Scalar::I8, Scalar::U8],
        (["short"], _) => [Scalar::I16, Scalar::U16],
        (["int"], _) | ([], Some(_)) => [Scalar::I32, Scalar::U32],
        (["long"], _) if cfg!(windows) => [Scalar::I32, Scalar::U32],
        (["long"] | ["long", "long"], _) => [Scalar::I64, Scalar::U64],
        _ => return Type::Unknown,
    };
    Type::Scalar(if sign == Some(&"unsigned") {
        unsigned
    } else {
        signed
    })
}

/// What HIP, CUDA and the standard library declare.
fn predefined(name: &str) -> Option<Type> {
    use Scalar::*;
    let scalar = match name {
        "int8_t" => I8,
        "uint8_t" | "uchar" => U8,
        "int16_t" => I16,
        "uint16_t" | "ushort" => U16,
        "int32_t" => I32,
        "uint32_t" | "uint" => U32,
        "int64_t" => I64,
        "uint64_t" | "ulong" => U64,
        "ptrdiff_t" | "intptr_t" | "ssize_t" => Isize,
        "size_t" | "uintptr_t" => Usize,
        "half" | "__half" | "_Float16" | "__fp16" | "nv_half" => F16,
        "__nv_bfloat16" | "nv_bfloat16" | "hip_bfloat16" | "__hip_bfloat16" | "__bf16" => Bf16,
        "__nv_fp8_e4m3" | "__hip_fp8_e4m3" => F8E4M3,
        "__nv_fp8_e5m2" | "__hip_fp8_e5m2" => F8E5M2,
        "__hip_fp8_e4m3_fnuz" => F8E4M3Fnuz,
        "__hip_fp8_e5m2_fnuz" => F8E5M2Fnuz,
        "cuComplex" | "cuFloatComplex" | "hipComplex" | "hipFloatComplex" => {
            return predefined("float2");
        }
        "cuDoubleComplex" | "hipDoubleComplex" => return predefined("double2"),
        "hipStream_t" | "cudaStream_t" | "CUstream" => return Some(Type::Stream),
        "hipError_t" | "cudaError_t" => return Some(Type::Status),
        "dim3" => return predefined("uint3"),
        _ => {
            let lanes = name.strip_suffix(['1', '2', '3', '4'])?;
            let lane = match lanes {
                "char" => Type::Scalar(I8),
                "longlong" => Type::Scalar(I64),
                "ulonglong" => Type::Scalar(U64),
                _ => predefined(lanes).unwrap_or_else(|| of_keywords(&[lanes])),
            };
            let Type::Scalar(lane) = lane else {
                return None;
            };
            return Some(Type::Vector(lane, name[lanes.len()..].parse().ok()?));
        }
    };
    Some(Type::Scalar(scalar))
}
