//! How each kind of parameter gets from the host to the GPU.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, FnArg, GenericArgument, Ident, Pat, PathArguments, PointerMutability, Type};

/// As `rocm_kernel::entry::WORDS`.
const WORDS: usize = 32;
const NUMBERS: &str = "u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64";

/// Its pieces of code. The first two end in a comma unless they are empty.
#[derive(Default)]
pub(crate) struct Parameter {
    /// The launcher's parameter.
    pub(crate) taken: TokenStream,
    /// The entry's parameters.
    pub(crate) raw: TokenStream,
    /// The launcher's statements.
    pub(crate) passed: TokenStream,
    /// The entry's expression for it.
    pub(crate) assembled: TokenStream,
    /// An item that fails to compile if it cannot be passed.
    pub(crate) check: TokenStream,
}

impl Parameter {
    pub(crate) fn of((index, argument): (usize, &FnArg)) -> syn::Result<Self> {
        let FnArg::Typed(argument) = argument else {
            return Err(Error::new_spanned(argument, "a kernel has no `self`"));
        };
        let name = match &*argument.pat {
            Pat::Ident(it) if it.ident == "stream" || it.ident == "grid" => {
                format_ident!("{}_", it.ident)
            }
            Pat::Ident(it) => it.ident.clone(),
            _ => format_ident!("argument_{}", index + 1),
        };
        Self::named(&name, &format_ident!("__{index}"), &argument.ty)
    }

    /// `raw` is the name in the entry, where the user's could hide the kernel itself.
    fn named(name: &Ident, raw: &Ident, whole: &Type) -> syn::Result<Self> {
        let (entry, launch) = (quote!(::rocm_kernel::entry), quote!(::rocm_kernel::launch));
        let (len, optional) = (format_ident!("{raw}_len"), quote!(#name.into_optional()));
        let reads = |item: &Type| quote!(#name: impl #launch::hip::ConstPointer<'__a, #item>,);
        let writes = |item: &Type| quote!(#name: impl #launch::hip::MutPointer<'__a, #item>,);
        let (head, arguments) = head_and_arguments(whole);
        Ok(match (whole, head.as_str(), &arguments[..]) {
            (Type::Group(inner), ..) => return Self::named(name, raw, &inner.elem),
            (Type::Reference(reference), ..) => {
                let (Type::Slice(slice), None) = (&*reference.elem, reference.mutability) else {
                    let reason = "all threads have the same arguments, so take `&[T]` to read a \
                                  buffer, and `Each<T>`, `Output<T>` or `Atomics<T>` to write one";
                    return Err(Error::new_spanned(whole, reason));
                };
                let item = &slice.elem;
                Self {
                    taken: reads(item),
                    raw: quote!(#raw: *const #item, #len: usize,),
                    passed: quote!(#launch::slice(&mut __launch, #optional);),
                    assembled: quote!(::core::slice::from_raw_parts(#raw, #len)),
                    ..Self::default()
                }
            }
            (Type::Ptr(pointer), ..) => Self {
                taken: match pointer.mutability {
                    PointerMutability::Const(_) => reads(&pointer.elem),
                    PointerMutability::Mut(_) => writes(&pointer.elem),
                },
                passed: quote!(__launch.arg(#optional);),
                ..Self::plain(name, raw, whole)
            },
            (_, "Each" | "Output" | "Atomics", [GenericArgument::Type(item)]) => {
                let make = format_ident!("{}", head.to_lowercase());
                let check = (head == "Each")
                    .then(|| quote!(#launch::check_is_linear(&grid, self.kernel.name())?;));
                Self {
                    taken: writes(item),
                    raw: quote!(#raw: *mut #item, #len: usize,),
                    passed: quote!(#check #launch::slice_mut(&mut __launch, #optional);),
                    assembled: quote!(#entry::#make(#raw, #len)),
                    ..Self::default()
                }
            }
            (_, "Shared", [item, count]) => Self {
                passed: quote!(#launch::reserve::<#item>(&mut __shared, #count);),
                assembled: quote!(#entry::shared(&mut __shared)),
                ..Self::default()
            },
            (_, "SharedSlice", [item]) => Self {
                taken: quote!(#name: usize,),
                raw: quote!(#len: usize,),
                passed: quote!(#launch::reserve::<#item>(&mut __shared, #name); __launch.arg(#name);),
                assembled: quote!(#entry::shared_slice(&mut __shared, #len)),
                ..Self::default()
            },
            (_, head, []) if NUMBERS.split(' ').any(|number| number == head) => {
                Self::plain(name, raw, whole)
            }
            _ => Self::in_words(name, raw, whole),
        })
    }

    fn plain(name: &Ident, raw: &Ident, whole: &Type) -> Self {
        Self {
            taken: quote!(#name: #whole,),
            raw: quote!(#raw: #whole,),
            passed: quote!(__launch.arg(#name);),
            assembled: quote!(#raw),
            ..Self::default()
        }
    }

    fn in_words(name: &Ident, raw: &Ident, whole: &Type) -> Self {
        let entry = quote!(::rocm_kernel::entry);
        let words = Vec::from_iter((0..WORDS).map(|word| format_ident!("{raw}_{word}")));
        let slots = Vec::from_iter((0..WORDS).map(|word| {
            quote!(<#entry::Slot<{ ::core::mem::size_of::<#whole>() > 8 * #word }> as #entry::HasWord>)
        }));
        let too_large = format!(
            "`{}` has more than {} bytes, so pass it in a buffer",
            name.unraw(),
            8 * WORDS
        );
        Self {
            taken: quote!(#name: #whole,),
            raw: quote!(#(#words: #slots::Word,)*),
            passed: quote_spanned!(whole.span()=> ::rocm_kernel::launch::value::<#whole>)
                .into_iter()
                .chain(quote!((&mut __launch, #name);))
                .collect(),
            assembled: quote!(#entry::value([#(#slots::bits(#words)),*])),
            check: quote!(
                const _: () = ::core::assert!(::core::mem::size_of::<#whole>() <= 8 * #entry::WORDS, #too_large);
            ),
        }
    }
}

/// The last name in a path, and its arguments that are no lifetimes.
fn head_and_arguments(whole: &Type) -> (String, Vec<&GenericArgument>) {
    let last = match whole {
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    };
    let arguments = match last.map(|last| &last.arguments) {
        Some(PathArguments::AngleBracketed(list)) => list.args.iter().collect(),
        _ => Vec::new(),
    };
    let is_wanted = |argument: &&GenericArgument| !matches!(argument, GenericArgument::Lifetime(_));
    let head = last.map(|last| last.ident.to_string());
    (
        head.unwrap_or_default(),
        arguments.into_iter().filter(is_wanted).collect(),
    )
}
