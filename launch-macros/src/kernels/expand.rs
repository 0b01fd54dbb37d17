//! Writes the module of a `kernels!`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use super::constants::Constants;
use super::docs::{code, docs};
use super::parse::Syntax;
use super::safety::Safety;
use super::source::{LOADED, Source};
use crate::checks;
use crate::errors::Errors;
use crate::syntax::Crate;

pub(super) fn module(krate: &Crate, syntax: &Syntax, source: &Source) -> TokenStream {
    let Syntax { attributes, visibility, name, path, asked, .. } = syntax;
    let Source { given, expression, text_start, targets, kernels, fields: field_names, hashed_fields, .. } = source;
    // Raw identifiers let a kernel be named like a keyword of any edition.
    let raw = |name: &String| Ident::new_raw(name, Span::call_site());
    let fields: Vec<Ident> = field_names.iter().map(raw).collect();
    let hashed: Vec<Ident> = hashed_fields.iter().map(|field| raw(&field.name)).collect();
    let unhashed = hashed_fields.iter().map(|field| &fields[field.kernel]);
    // `Kernels::get` looks names up in this list, so it has the hashed names too, after the others.
    let names = field_names.iter().enumerate().chain(hashed_fields.iter().map(|field| (field.kernel, &field.name)));
    let (ptx_names, field_names): (Vec<_>, Vec<_>) =
        names.map(|(at, name)| (&kernels[at].builds[0].name, name)).unzip();
    let (docs, mut constants) = (kernels.iter().map(docs), Constants::default());
    let declarations: Vec<_> = kernels.iter().map(|kernel| constants.declaration(kernel, syntax.is_strict())).collect();
    let safeties = kernels.iter().map(|kernel| match kernel.safety {
        Safety::Guardable => quote!(Safe),
        Safety::NotAsked | Safety::NotGuardable(_) => quote!(Unsafe),
    });
    let (asked, defines) = (checks::write(*asked), syntax.nvcc.constants());
    let about = format!("The kernels of {}, {targets}.", code(given));
    let loaded = Ident::new(LOADED, Span::call_site());
    quote! {
        #(#attributes)*
        #[doc = ""]
        #[doc = #about]
        #visibility mod #name {
            use #krate::__private as __launch;
            use #krate::cudarc::driver as __driver;

            #defines

            // Repeating the path makes cargo rebuild when a variable in it changes. Private names start with `__`, so
            // that they differ from those of the defines.
            const _: &str = #path;
            static __IMAGE: &[u8] = #expression;

            const __ASKED: __launch::Asked = #asked;

            static __MODULE: __launch::Embedded = __launch::Embedded {
                path: #given,
                image: __IMAGE.split_at(#text_start).1,
                asked: __ASKED,
                kernels: &[#(__launch::Names { ptx: #ptx_names, field: #field_names }),*],
            };

            #constants

            /// A type for each kernel, which carries its facts to `launch!`.
            pub mod kernel {
                #(
                    /// Stands for the kernel in the field of this name.
                    #[derive(Debug)]
                    pub enum #fields {}
                )*
                #(#[doc(hidden)] pub type #hashed = #unhashed;)*
            }

            #(impl __launch::Declared for kernel::#fields {
                type Safety = __launch::#safeties;
                const DECLARATION: ::core::option::Option<&'static __launch::Declaration> =
                    ::core::option::Option::Some(&#declarations);
            })*

            /// The kernels, loaded into a context.
            #[repr(C)]
            pub struct Kernels {
                #(#[doc = #docs] pub #fields: #krate::Kernel<kernel::#fields>,)*
                #(#[doc(hidden)] pub #hashed: #krate::Kernel<kernel::#hashed>,)*
                #loaded: __launch::LoadedModule,
            }

            /// Loads the kernels into `context`.
            ///
            /// # Errors
            ///
            /// If the GPU cannot run the image, or the driver refuses it.
            #[track_caller]
            pub fn load(
                context: &::std::sync::Arc<__driver::CudaContext>,
            ) -> ::core::result::Result<Kernels, #krate::LaunchError> {
                __launch::LoadedModule::new(context, &__MODULE).map(__launch::LoadedModule::typed)
            }

            #krate::__fields!(Kernels);

            impl Kernels {
                /// cudarc's own handle of the module.
                #[must_use]
                pub fn module(&self) -> &::std::sync::Arc<__driver::CudaModule> {
                    self.#loaded.module()
                }

                /// The kernel with this field name or PTX name. Its launches are checked at run time.
                #[must_use]
                pub fn get(&self, name: &str) -> ::core::option::Option<&__driver::CudaFunction> {
                    self.#loaded.get(name)
                }
            }

            impl ::core::clone::Clone for Kernels {
                fn clone(&self) -> Self {
                    ::core::clone::Clone::clone(&self.#loaded).typed()
                }
            }

            impl ::core::fmt::Debug for Kernels {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    ::core::fmt::Debug::fmt(&self.#loaded, f)
                }
            }
        }
    }
}

/// The module to emit after an error. The errors stand inside the type `Kernels`, so that rustc reports no further
/// errors where that type is used.
pub(super) fn error_module(krate: &Crate, syntax: &Syntax, errors: Errors) -> TokenStream {
    let Syntax { attributes, visibility, name, .. } = syntax;
    let (errors, defines) = (errors.into_expression(), syntax.nvcc.constants());
    quote! {
        #(#attributes)*
        #visibility mod #name {
            #defines

            pub type Kernels = [(); #errors];

            pub fn load(
                _: &::std::sync::Arc<#krate::cudarc::driver::CudaContext>,
            ) -> ::core::result::Result<Kernels, #krate::LaunchError> {
                ::core::unreachable!()
            }
        }
    }
}
