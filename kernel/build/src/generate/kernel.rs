//! The type of one kernel.

use hip::ahead::{Signature, Type};

use super::types::Structs;
use super::{ALLOW, Generics, heading, names};

pub(super) fn item(program: &str, kernel: &Signature, structs: &mut Structs) -> String {
    let (mut generics, mut parameters, mut arguments) =
        (Generics::default(), String::new(), String::new());
    let names = names::distinct(kernel.parameters.iter().map(|it| it.name.as_deref()));
    for (name, parameter) in names.iter().zip(&kernel.parameters) {
        let (taken, passed) = match (&parameter.found, structs.value(&parameter.found)) {
            // An unknown type may be `const`, so the launch is left to check it.
            (Type::Pointer(target, false), _) if **target == Type::Unknown => (
                format!("impl __hip::BufferArgument<'a, {}>", generics.add("")),
                name.clone(),
            ),
            (Type::Pointer(target, is_const), _) => {
                let bound = generics.pointer(target, *is_const, structs);
                (format!("impl {bound}"), format!("{name}.into_optional()"))
            }
            (_, Some(twin)) => (twin, name.clone()),
            (_, None) => (
                format!("impl __hip::Argument<'a, {}>", generics.add("")),
                name.clone(),
            ),
        };
        parameters += &format!(", {name}: {taken}");
        arguments += &format!("\n        __launch.arg({passed});");
    }
    let (heading, generics) = (heading(program, kernel), generics.0);
    let (name, known_as) = (names::identifier(&kernel.name), &kernel.name);
    format!(
        "{heading}
#[derive(Clone, Debug)]
{ALLOW}
pub struct {name} {{
    kernel: __hip::Kernel,
}}
{ALLOW}
impl {name} {{
    /// The kernel on a GPU. Keep it, rather than load it for each launch.
    pub fn load(device: __hip::Device) -> __hip::Result<Self> {{
        Ok(Self {{ kernel: BUNDLE.module(device, {program:?})?.kernel({known_as:?})? }})
    }}
    /// The kernel without its types.
    pub fn kernel(&self) -> &__hip::Kernel {{
        &self.kernel
    }}
    /// A launch that has all of its arguments, to time, to add to a graph, or to give more buffers.
    #[inline]
    #[allow(unused_mut)]
    pub fn on<'a{generics}>(&'a self, stream: &'a __hip::Stream{parameters}) -> __hip::Launch<'a> {{
        let mut __launch = self.kernel.on(stream);{arguments}
        __launch
    }}
    /// Queues the kernel on `stream`.
    ///
    /// # Safety
    ///
    /// As for `Launch::launch`: above all, the kernel stays within its buffers.
    #[inline]
    #[allow(unused_mut)]
    pub unsafe fn launch<'a{generics}>(&'a self, stream: &'a __hip::Stream, grid: __hip::Grid{parameters}) -> __hip::Result<()> {{
        let mut __launch = self.kernel.on(stream);{arguments}
        // SAFETY: the caller's promise.
        unsafe {{ __launch.launch(grid) }}
    }}
}}
"
    )
}
