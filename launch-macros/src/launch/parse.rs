//! Splits a call into its kernel and its `key = value` pairs.

use proc_macro2::Ident;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Expr, Token};

use super::Macro;

pub(super) struct Syntax {
    pub(super) kernel: Option<Expr>,
    pub(super) pairs: Vec<Pair>,
}

pub(super) struct Pair {
    pub(super) key: Ident,
    pub(super) value: Expr,
}

impl Syntax {
    pub(super) fn parse(kind: Macro, input: ParseStream<'_>) -> syn::Result<Self> {
        let mut syntax = Self { kernel: None, pairs: Vec::new() };
        if kind == Macro::Launch {
            if input.is_empty() || (input.peek(Ident::peek_any) && input.peek2(Token![=])) {
                return Err(input.error("expected the kernel first, as in `launch!(kernel, grid = 1, block = 256)`"));
            }
            syntax.kernel = Some(input.parse()?);
            end_of_item(input)?;
        }
        while !input.is_empty() {
            if !input.peek(Ident::peek_any) {
                return Err(input.error("expected `key = value`, as in `block = 256`"));
            }
            let key = Ident::parse_any(input)?;
            if !input.peek(Token![=]) {
                return Err(syn::Error::new(key.span(), format!("expected `=` and a value after `{key}`")));
            }
            input.parse::<Token![=]>()?;
            syntax.pairs.push(Pair { key, value: input.parse()? });
            end_of_item(input)?;
        }
        Ok(syntax)
    }
}

fn end_of_item(input: ParseStream<'_>) -> syn::Result<()> {
    if input.is_empty() { Ok(()) } else { input.parse::<Token![,]>().map(drop) }
}
