//! `kernels!`: parse, read or compile the image, name its kernels, expand.

mod constants;
mod docs;
mod expand;
mod input;
#[cfg(feature = "nvcc")]
mod nvcc;
mod options;
mod parse;
mod safety;
mod source;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::ParseStream;

use crate::errors::Errors;
use crate::syntax::Crate;

pub(crate) fn expand(krate: &Crate, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let written: TokenStream = input.fork().parse()?;
    let mut errors = Errors::default();
    let syntax = parse::Syntax::parse(input, &mut errors)?;
    // nvcc is not run with only some of its options, which would cause further errors.
    let source = syntax.nvcc.is_complete.then(|| source::Source::read(&syntax, &mut errors));
    Ok(match source.and_then(|source| errors.keep(source)) {
        Some(source) if errors.len() == 0 && source.has_signatures => expand::module(krate, &syntax, &source),
        // Reading the signatures of a large file is slow, and only its docs need them. So under rustdoc the macro calls
        // itself again with a marker that asks for them.
        Some(source) if errors.len() == 0 => {
            let (module, mark) = (expand::module(krate, &syntax, &source), format_ident!("{}", parse::FOR_DOCS));
            quote!(#[cfg(doc)] #krate::kernels! { #[#mark] #written } #[cfg(not(doc))] #module)
        }
        _ => expand::error_module(krate, &syntax, errors),
    })
}
