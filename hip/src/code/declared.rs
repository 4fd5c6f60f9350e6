//! What a kernel's source says of a parameter, beyond the metadata.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{LoweredNames, Parameter, Scalar};
use crate::reader::Reader;
use crate::rtc::source::{Declaration, Signature, Type};
use crate::writer::Writer;

/// By each kernel's symbol.
pub(crate) type Signatures = BTreeMap<String, Arc<[Declared]>>;

#[derive(Debug, PartialEq)]
pub(crate) struct Declared {
    /// Such as `const float* x`.
    pub(crate) text: String,
    /// What the metadata must have, if we have read the source rightly.
    pub(crate) shape: Option<Parameter>,
    /// The number that it is or points to, and how many of them make one element.
    pub(crate) lanes: Option<(Scalar, usize)>,
    /// Whether it points to something that is not `const`.
    pub(crate) is_mutable: bool,
}

pub(crate) fn signatures(kernels: Vec<Signature>, names: &LoweredNames) -> Signatures {
    let by_symbol = |kernel: Signature| {
        let symbol = names
            .get(&kernel.name)
            .cloned()
            .or(kernel.is_c.then_some(kernel.name))?;
        Some((
            symbol,
            kernel.parameters.into_iter().map(Declared::of).collect(),
        ))
    };
    kernels.into_iter().filter_map(by_symbol).collect()
}

fn innermost(found: &Type) -> &Type {
    match found {
        Type::Array(item, _) => innermost(item),
        found => found,
    }
}

impl Declared {
    fn of(declaration: Declaration) -> Self {
        let bytes = declaration
            .found
            .layout()
            .and_then(|(bytes, _)| bytes.try_into().ok());
        let (target, is_const, shape) = match &declaration.found {
            Type::Pointer(target, is_const) => {
                (innermost(target), *is_const, Some(Parameter::POINTER))
            }
            found => (found, true, bytes.map(Parameter::value)),
        };
        Self {
            shape,
            lanes: match *target {
                // These are how C++ takes bytes of any kind.
                Type::Scalar(Scalar::Char) => None,
                Type::Vector(scalar, _)
                    if scalar.is_integer() && shape == Some(Parameter::POINTER) =>
                {
                    None
                }
                Type::Scalar(scalar) => Some((scalar, 1)),
                Type::Vector(scalar, len) => Some((scalar, len)),
                _ => None,
            },
            is_mutable: !is_const && *target != Type::Unknown,
            text: declaration.text,
        }
    }

    /// Whether it may be given this kind of number, or a buffer of them.
    pub(crate) fn takes(&self, given: Scalar) -> bool {
        self.lanes.is_none_or(|(lane, len)| {
            let is_packed = len > 1 && given.is_integer() && given.bytes() == len * lane.bytes();
            given.passes_for(lane) || is_packed
        })
    }

    pub(crate) fn write(&self, file: &mut Writer) {
        file.counted(&self.text);
        file.list(self.shape, |file, shape| {
            file.0.extend(shape.to_bits().to_le_bytes())
        });
        file.list(self.lanes, |file, (lane, len)| {
            file.0.extend([lane as u8, len as u8])
        });
        file.0.push(self.is_mutable.into());
    }

    pub(crate) fn read(file: &mut Reader<'_>) -> Option<Self> {
        let text = file.text()?.into();
        let shape: Vec<_> = file.list(|file| file.array().map(u32::from_le_bytes))?;
        let lanes: Vec<_> = file.list(|file| {
            let [lane, len] = file.array()?.map(usize::from);
            Some((*Scalar::ALL.get(lane)?, len))
        })?;
        Some(Self {
            text,
            shape: shape.first().copied().map(Parameter::from_bits),
            lanes: lanes.first().copied(),
            is_mutable: file.array()? != [0],
        })
    }
}
