//! `launch!` and `launch_config!`: parse, model, judge, expand.

mod arguments;
mod check;
mod expand;
mod judge;
mod literal;
mod model;
mod parse;
mod request;
mod term;

use proc_macro2::TokenStream;
use syn::parse::ParseStream;

use crate::errors::Errors;
use crate::syntax::Crate;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Macro {
    Launch,
    Config,
}

pub(crate) fn expand(krate: &Crate, kind: Macro, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let mut errors = Errors::default();
    let syntax = parse::Syntax::parse(kind, input)?;
    let mut call = model::Call::new(kind, syntax, &mut errors);
    judge::judge(&mut call, &mut errors);
    Ok(expand::expand(krate, &call, errors))
}
