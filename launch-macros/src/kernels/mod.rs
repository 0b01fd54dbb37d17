//! `kernels!`: parse, read the image, name its kernels, expand.

mod constants;
mod docs;
mod expand;
mod parse;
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
    let source = source::Source::read(&syntax, &mut errors);
    Ok(match errors.keep(source) {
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
