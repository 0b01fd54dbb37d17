//! Writes the module of a `kernels!`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use super::constants::Constants;
use super::docs::{code, docs};
use super::parse::Syntax;
use super::source::{LOADED, Source};
use crate::errors::Errors;
use crate::syntax::Crate;

pub(super) fn module(krate: &Crate, syntax: &Syntax, source: &Source) -> TokenStream {
    let Syntax { attributes, visibility, name, path, is_strict, .. } = syntax;
    let Source { given, absolute, text_start, targets, kernels, fields: field_names, synonyms, .. } = source;
    // A raw identifier serves for the keywords of every edition.
    let raw = |name: &String| Ident::new_raw(name, Span::call_site());
    let fields: Vec<Ident> = field_names.iter().map(raw).collect();
    let hashed: Vec<Ident> = synonyms.iter().map(|synonym| raw(&synonym.name)).collect();
    let unhashed = synonyms.iter().map(|synonym| &fields[synonym.of]);
    // `get` looks names up in this list, so the synonyms follow the kernels in it.
    let names = field_names.iter().enumerate().chain(synonyms.iter().map(|synonym| (synonym.of, &synonym.name)));
    let (ptx_names, field_names): (Vec<_>, Vec<_>) =
        names.map(|(at, name)| (&kernels[at].builds[0].name, name)).unzip();
    let (docs, mut constants) = (kernels.iter().map(docs), Constants::default());
    let declarations: Vec<_> = kernels.iter().map(|kernel| constants.declaration(kernel, *is_strict)).collect();
    let about = format!("The kernels of {}, {targets}.", code(given));
    let loaded = Ident::new(LOADED, Span::call_site());
    quote! {
        #(#attributes)*
        #[doc = ""]
        #[doc = #about]
        #visibility mod #name {
            use #krate::__private as __launch;
            use #krate::cudarc::driver as __driver;

            // These two tell cargo what to watch: the variables of the path, and the file.
            const _: &str = #path;
            static IMAGE: &[u8] = ::core::include_bytes!(#absolute);

            static MODULE: __launch::Embedded = __launch::Embedded {
                path: #given,
                image: IMAGE.split_at(#text_start).1,
                is_strict: #is_strict,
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
                __launch::LoadedModule::new(context, &MODULE).map(__launch::LoadedModule::typed)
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

/// A module whose `Kernels` is the error itself, so that its uses raise no others.
pub(super) fn stand_in(krate: &Crate, syntax: &Syntax, errors: Errors) -> TokenStream {
    let Syntax { attributes, visibility, name, .. } = syntax;
    let errors = errors.into_expression();
    quote! {
        #(#attributes)*
        #visibility mod #name {
            pub type Kernels = [(); #errors];

            pub fn load(
                _: &::std::sync::Arc<#krate::cudarc::driver::CudaContext>,
            ) -> ::core::result::Result<Kernels, #krate::LaunchError> {
                ::core::unreachable!()
            }
        }
    }
}
