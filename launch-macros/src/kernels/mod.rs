//! `kernels!`: parse, read the PTX, name its kernels, expand.

mod expand;
mod facts;
mod parse;
mod source;

use proc_macro2::TokenStream;
use syn::parse::ParseStream;

use crate::errors::Errors;
use crate::syntax::Crate;

pub(crate) fn expand(krate: &Crate, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let syntax: parse::Syntax = input.parse()?;
    let mut errors = Errors::default();
    let source = source::Source::read(&syntax, &mut errors);
    Ok(match errors.keep(source) {
        Some(source) if errors.len() == 0 => expand::module(krate, &syntax, &source),
        _ => expand::stand_in(krate, &syntax, errors),
    })
}
