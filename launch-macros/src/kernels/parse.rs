//! `pub mod blas = "blas.ptx" { alias = "kernel" }`.

use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Ident, LitStr, Token, Visibility, braced, token};

pub(super) struct Syntax {
    pub(super) attributes: Vec<Attribute>,
    pub(super) visibility: Visibility,
    pub(super) name: Ident,
    pub(super) path: Expr,
    pub(super) aliases: Punctuated<Alias, Token![,]>,
}

pub(super) struct Alias {
    pub(super) name: Ident,
    pub(super) kernel: LitStr,
}

impl Parse for Syntax {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (attributes, visibility) = (Attribute::parse_outer(input)?, input.parse()?);
        if !input.peek(Token![mod]) {
            return Err(input.error("expected `mod`, as in `kernels!(mod blas = \"kernels/blas.ptx\")`"));
        }
        input.parse::<Token![mod]>()?;
        let name = input.parse()?;
        input.parse::<Token![=]>()?;
        let path = Expr::parse_without_eager_brace(input)?;
        let mut aliases = Punctuated::new();
        if input.peek(token::Brace) {
            let inside;
            braced!(inside in input);
            aliases = Punctuated::parse_terminated(&inside)?;
        }
        input.parse::<Option<Token![;]>>()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { attributes, visibility, name, path, aliases })
    }
}

impl Parse for Alias {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let name = input.parse()?;
        input.parse::<Token![=]>()?;
        Ok(Self { name, kernel: input.parse()? })
    }
}
