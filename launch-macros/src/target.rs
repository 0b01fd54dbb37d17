//! The value of `target =`, and `targets!`.

use launch_core::__private::Rows;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, Token};

use crate::errors::Errors;
use crate::syntax::{Crate, is_const_path, strip_parens};

pub(crate) enum Target {
    /// Names and ranges. A wrong one is reported and left out, so the set may be empty.
    Named(Rows),
    /// A constant of type `Targets`.
    Const(Expr),
}

impl Target {
    pub(crate) fn read(expr: &Expr, errors: &mut Errors) -> Self {
        let is_targets =
            |call: &syn::ExprMacro| call.mac.path.segments.last().is_some_and(|last| last.ident == "targets");
        match strip_parens(expr) {
            constant if is_const_path(constant) => Self::Const(constant.clone()),
            Expr::Macro(call) if is_targets(call) => Self::Const(expr.clone()),
            _ => Self::Named(rows(expr, errors)),
        }
    }
}

/// Reads a name, a range or a list of them as rows of the table of targets.
fn rows(expr: &Expr, errors: &mut Errors) -> Rows {
    if let Expr::Array(list) = strip_parens(expr) {
        if list.elems.is_empty() {
            errors.add(list, "the list of targets is empty\nhelp: name one, as in `[sm_75]`");
        }
        return list.elems.iter().fold(Rows::default(), |all, item| all.union(rows(item, errors)));
    }
    let text = match strip_parens(expr) {
        Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(quoted), .. }) => {
            errors.add(expr, format!("a target takes no quotes\nhelp: write `{}`", quoted.value().escape_debug()));
            return Rows::default();
        }
        constant if is_const_path(constant) => {
            errors.add(expr, "a list holds names and ranges, not consts\nhelp: combine consts with `Targets::union`");
            return Rows::default();
        }
        other => other.to_token_stream().to_string().replace(' ', ""),
    };
    text.parse().unwrap_or_else(|error| {
        let is_a_name = text.contains(|c: char| c.is_ascii_digit());
        let hint = if is_a_name {
            ""
        } else {
            "\nhelp: a set that has a name is a const: `const GPUS: Targets = targets!(sm_75..);`"
        };
        errors.add(expr, format!("`{text}`: {error}{hint}"));
        Rows::default()
    })
}

/// Expands `targets!(..)`.
pub(crate) fn expand(krate: &Crate, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    if input.is_empty() {
        return Err(input.error("expected a target, such as `sm_75..`"));
    }
    let mut errors = Errors::default();
    let items = Punctuated::<Expr, Token![,]>::parse_terminated(input)?;
    let Rows(bits) = items.iter().fold(Rows::default(), |all, item| all.union(rows(item, &mut errors)));
    Ok(if errors.len() == 0 { quote!(#krate::__private::Named::<#bits>::TARGETS) } else { errors.into_expression() })
}
