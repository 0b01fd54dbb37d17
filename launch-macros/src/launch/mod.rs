//! `launch!` and `launch_config!`: parse, model, validate, expand.

mod arguments;
mod conditional;
mod constants;
mod deferred_error;
mod expand;
mod fragments;
mod literal;
mod model;
mod parse;
mod request;
mod term;
mod validate;

use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser};

pub(crate) use self::arguments::holders;
use crate::errors::Errors;
use crate::syntax::Crate;

/// Which macro was called: `launch!` or `launch_config!`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Macro {
    Launch,
    Config,
}

pub(crate) fn expand(krate: &Crate, kind: Macro, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let tokens: TokenStream = input.parse()?;
    let tokens = fragments::parenthesize(tokens.clone()).unwrap_or(tokens);
    // rustc prints tokens in optimised code, so searching that text is far quicker than visiting each item here.
    let has_attributes = tokens.to_string().contains('#');
    let mut syntax = (|input: ParseStream<'_>| parse::Syntax::parse(kind, input)).parse2(tokens)?;
    if has_attributes && let Some(choice) = conditional::expand(krate, kind, &mut syntax) {
        return Ok(choice);
    }
    let mut errors = Errors::default();
    let mut site = model::Site::new(kind, syntax, &mut errors);
    validate::validate(&mut site, &mut errors);
    Ok(expand::expand(krate, &site, errors))
}
