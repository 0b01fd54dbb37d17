//! Supports `#[cfg]` on an axis, an argument, or a target in a list.
//!
//! Only rustc knows whether a predicate holds. So the call is written twice, with the item and without it, and rustc
//! expands the one that applies.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Meta, Token};

use super::Macro;
use super::parse::{Pair, Syntax};
use crate::syntax::{Crate, ungroup};

/// The error for a `#[cfg]` anywhere else.
pub(super) const MISPLACED: &str = "`#[cfg]` can leave out only a whole axis or argument of a tuple\n\
                                    help: choose a value with `if cfg!(..)`, or with a const for each case";

type Items = Punctuated<Expr, Token![,]>;

/// An expression under a `#[cfg]`.
struct Conditional {
    predicate: TokenStream,
    /// The expression, with any attributes other than the `#[cfg]`.
    item: TokenStream,
}

impl Conditional {
    fn read(expr: &Expr) -> Option<Self> {
        let tokens = ungroup(expr).to_token_stream();
        let split = |input: ParseStream<'_>| Ok((Attribute::parse_outer(input)?, input.parse::<TokenStream>()?));
        let (mut attributes, rest) = split.parse2(tokens).ok()?;
        let at = attributes.iter().position(|attribute| attribute.path().is_ident("cfg"))?;
        let Meta::List(cfg) = attributes.remove(at).meta else { return None };
        Some(Self { predicate: cfg.tokens, item: quote!(#(#attributes)* #rest) })
    }
}

/// If an item of `syntax` has a `#[cfg]`, writes the two calls for the first such item. Their own expansions handle the
/// others.
pub(super) fn expand(krate: &Crate, kind: Macro, syntax: &mut Syntax) -> Option<TokenStream> {
    let (pair, at, Conditional { predicate, item }) =
        syntax.pairs.iter_mut().enumerate().find_map(|(pair, Pair { value, .. })| {
            items(value)?.iter().enumerate().find_map(|(at, item)| Some((pair, at, Conditional::read(item)?)))
        })?;
    let mut call_with = |item: Option<Expr>| {
        let list = items(&mut syntax.pairs[pair].value)?;
        *list = list.iter().take(at).cloned().chain(item).chain(list.iter().skip(at + 1).cloned()).collect();
        Some(call(krate, kind, syntax))
    };
    let (with, without) = (call_with(Some(Expr::Verbatim(item)))?, call_with(None)?);
    Some(quote_spanned! {Span::mixed_site()=>
        match () {
            #[cfg(#predicate)]
            () => #with,
            #[cfg(not(#predicate))]
            () => #without,
        }
    })
}

fn items(value: &mut Expr) -> Option<&mut Items> {
    match value {
        Expr::Group(group) => items(&mut group.expr),
        Expr::Paren(paren) => items(&mut paren.expr),
        Expr::Tuple(tuple) => Some(&mut tuple.elems),
        Expr::Array(array) => Some(&mut array.elems),
        _ => None,
    }
}

/// Writes `syntax` as a macro call again.
fn call(krate: &Crate, kind: Macro, syntax: &Syntax) -> TokenStream {
    let name = match kind {
        Macro::Launch => quote!(launch),
        Macro::Config => quote!(launch_config),
    };
    let (kernel, pairs) = (syntax.kernel.iter(), syntax.pairs.iter().map(|Pair { key, value }| quote!(#key = #value)));
    quote!(#krate::__private::#name!(#krate; #(#kernel,)* #(#pairs),*))
}
