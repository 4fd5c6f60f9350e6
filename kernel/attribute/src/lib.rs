//! The macro behind `rocm_kernel::kernel`.

mod parameter;

use parameter::Parameter;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Error, ItemFn, ReturnType, parse_macro_input};

/// Makes a function a kernel.
///
/// On the host, it also declares a type of the same name, with `load(&bundle, device)` and
/// `launch(&stream, grid, arguments...)`. The crate's front page lists what a kernel can take.
#[proc_macro_attribute]
pub fn kernel(
    options: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let function = parse_macro_input!(item as ItemFn);
    let added = expand(options.into(), &function).unwrap_or_else(Error::into_compile_error);
    quote! {
        // Its name is in use even where only the type is.
        #[allow(dead_code)]
        #function
        #added
    }
    .into()
}

fn expand(options: TokenStream, function: &ItemFn) -> syn::Result<TokenStream> {
    let signature = &function.sig;
    let refuse = |what: &dyn ToTokens, reason| Err(Error::new_spanned(what, reason));
    if !options.is_empty() {
        return refuse(&options, "`#[kernel]` takes no options");
    } else if !signature.generics.params.is_empty() {
        return refuse(
            &signature.generics,
            "a kernel cannot be generic, but it can call a function that is",
        );
    } else if signature.asyncness.is_some() {
        return refuse(&signature.asyncness, "a kernel cannot be `async`");
    } else if !matches!(signature.output, ReturnType::Default) {
        return refuse(
            &signature.output,
            "a kernel returns nothing, and writes its results to a buffer",
        );
    }
    let parameters = signature.inputs.iter().enumerate().map(Parameter::of);
    let parameters = parameters.collect::<syn::Result<Vec<_>>>()?;
    let (entry, launcher) = (
        entry(function, &parameters),
        launcher(function, &parameters),
    );
    let checks = parameters.iter().map(|parameter| &parameter.check);
    Ok(quote!(#(#checks)* #entry #launcher))
}

/// The function that the GPU starts in.
fn entry(function: &ItemFn, parameters: &[Parameter]) -> TokenStream {
    let (name, symbol) = (&function.sig.ident, function.sig.ident.unraw().to_string());
    let raw = parameters.iter().map(|parameter| &parameter.raw);
    let assembled = parameters.iter().map(|parameter| &parameter.assembled);
    quote! {
        #[cfg(target_arch = "amdgpu")]
        #[allow(improper_ctypes_definitions, improper_gpu_kernel_arg, unknown_lints, unused)]
        const _: () = {
            ::rocm_kernel::__entry!(#symbol (#(#raw)*) {
                let mut __shared = 0usize;
                unsafe { #name(#(#assembled),*) }
            });
        };
    }
}

/// The type with which the host launches it.
fn launcher(function: &ItemFn, parameters: &[Parameter]) -> TokenStream {
    let (name, symbol) = (&function.sig.ident, function.sig.ident.unraw().to_string());
    let (visibility, hip) = (&function.vis, quote!(::rocm_kernel::launch::hip));
    let docs = function
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"));
    let taken = parameters.iter().map(|parameter| &parameter.taken);
    let passed = parameters.iter().map(|parameter| &parameter.passed);
    quote! {
        #(#docs)*
        #[cfg(not(target_arch = "amdgpu"))]
        #[derive(Clone, Debug)]
        #[allow(dead_code, non_camel_case_types)]
        #visibility struct #name {
            kernel: #hip::Kernel,
        }

        #[cfg(not(target_arch = "amdgpu"))]
        #[allow(dead_code, unused_mut, clippy::too_many_arguments)]
        impl #name {
            /// The kernel on a GPU, from a bundle that this crate was built into. Keep it, rather
            /// than load it for each launch.
            #visibility fn load(bundle: &#hip::Bundle, device: #hip::Device) -> #hip::Result<Self> {
                let module = bundle.module(device, ::core::env!("CARGO_PKG_NAME"))?;
                module.kernel(#symbol).map(|kernel| Self { kernel })
            }

            /// The kernel without its types, as for its attributes.
            #visibility fn kernel(&self) -> &#hip::Kernel {
                &self.kernel
            }

            /// Queues the kernel on `stream`, with the shared memory that it takes.
            ///
            /// # Safety
            ///
            /// The bundle was built from this very crate, and what the kernel's own `unsafe` counts
            /// on holds for this grid and these arguments.
            #[inline]
            #visibility unsafe fn launch<'__a>(
                &'__a self,
                stream: &'__a #hip::Stream,
                grid: #hip::Grid,
                #(#taken)*
            ) -> #hip::Result<()> {
                let (mut __launch, mut __shared) = (self.kernel.on(stream), 0usize);
                #(#passed)*
                // SAFETY: the caller's promise.
                unsafe { __launch.launch(grid.with_shared_bytes(__shared)) }
            }
        }
    }
}
