//! The type of a host function that launches kernels on a stream.

use hip::ahead::{Declaration, Scalar, Signature, Type};

use super::types::{Structs, needs_f16};
use super::{ALLOW, Generics, heading, names};

fn is_stream(parameter: &Declaration) -> bool {
    let is_a_word = parameter
        .found
        .layout()
        .is_some_and(|(bytes, _)| bytes == 8);
    let is_named = parameter
        .name
        .as_ref()
        .is_some_and(|name| name.ends_with("stream"));
    parameter.found == Type::Stream || is_named && is_a_word
}

/// Only these are sure to be passed in registers as Rust would pass their twins.
fn is_plain(found: &Type) -> bool {
    matches!(found, Type::Scalar(scalar) if !needs_f16(found) && !scalar.name().starts_with('F'))
}

/// `None` unless it takes one stream, and otherwise only pointers and plain numbers.
pub(super) fn item(program: &str, function: &Signature, structs: &mut Structs) -> Option<String> {
    (function
        .parameters
        .iter()
        .filter(|it| is_stream(it))
        .count()
        == 1)
        .then_some(())?;
    let (mut generics, mut parameters) = (Generics::default(), String::new());
    let (mut types, mut operands, mut arguments) = (String::new(), String::new(), String::new());
    let names = names::distinct(function.parameters.iter().map(|it| it.name.as_deref()));
    for (name, parameter) in names.iter().zip(&function.parameters) {
        let mut raw = String::from("*const ::core::ffi::c_void");
        match &parameter.found {
            _ if is_stream(parameter) => {
                operands +=
                    &format!("\n            let {name} = __op.raw_stream().cast_const().cast();")
            }
            Type::Pointer(target, is_const) => {
                parameters += &format!(
                    ", {name}: impl {}",
                    generics.pointer(target, *is_const, structs)
                );
                operands += &format!(
                    "\n            let {name} = {name}.into_optional().map(|it| __op.{}(it)).transpose()?;\
                     \n            let {name} = {name}.map_or(::core::ptr::null(), |it| it as {raw});",
                    if *is_const { "read" } else { "write" }
                );
            }
            found => {
                raw = structs.value(found).filter(|_| is_plain(found))?;
                parameters += &format!(", {name}: {raw}");
            }
        }
        types += &format!("{raw}, ");
        arguments += &format!("{name}, ");
    }
    let result = match &function.result {
        Type::Void => "()".into(),
        Type::Status => Scalar::I32.name().into(),
        found => structs.value(found).filter(|_| is_plain(found))?,
    };
    let (heading, generics) = (heading(program, function), generics.0);
    let (name, symbol) = (names::identifier(&function.name), &function.name);
    Some(format!(
        "{heading}
#[derive(Clone, Copy, Debug)]
{ALLOW}
pub struct {name} {{
    function: unsafe extern \"C\" fn({types}) -> {result},
}}
{ALLOW}
impl {name} {{
    /// The launcher, if `hipcc` has built it for this kind of GPU.
    pub fn load(device: __hip::Device) -> __hip::Result<Self> {{
        let address = BUNDLE.host_function(device, {program:?}, {symbol:?})?;
        // SAFETY: the type is that of its source, and its library is never closed.
        Ok(Self {{ function: unsafe {{ ::core::mem::transmute(address) }} }})
    }}
    /// Calls it with `stream`, ordered with its buffers. A launch that fails in it is an error.
    ///
    /// # Safety
    ///
    /// It takes its pointers for the GPU's, queues work only on `stream`, and that work stays within
    /// the buffers. The stream's GPU is of the kind that it was loaded for.
    pub unsafe fn call<'a{generics}>(&self, stream: &'a __hip::Stream{parameters}) -> __hip::Result<{result}> {{
        stream.submit(|__op| {{{operands}
            // SAFETY: the caller's promise.
            __hip::checking_launches(|| Ok(unsafe {{ (self.function)({arguments}) }}))
        }})
    }}
}}
"
    ))
}
