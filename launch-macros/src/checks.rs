//! The names of checks and rules: the keys `checks` and `allow`, and the attribute `#[checks(..)]`.

use launch_core::__private::{Asked, Key, allowed_named, checks_named};
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Lit, Token};

use crate::errors::Errors;
use crate::syntax::{as_ident, strip_parens, ungroup};

/// Reads the value of `key`, which is `checks` or `allow`: a list of names, or one name.
pub(crate) fn read_key(key: Key, written: &Expr, errors: &mut Errors) -> Asked {
    match strip_parens(written) {
        Expr::Array(list) => read_names(key, &list.elems, errors),
        one => read_names(key, [one], errors),
    }
}

/// Reads `#[checks(strict, allow(written_borrow))]`.
pub(crate) fn read_attribute(attribute: &Attribute, errors: &mut Errors) -> Asked {
    let Ok(items) = attribute.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated) else {
        errors.add(attribute, "expected a list of checks, as in `#[checks(strict, allow(written_borrow))]`");
        return Asked::NONE;
    };
    let read = |item| match ungroup(item) {
        Expr::Call(call) if as_ident(&call.func).is_some_and(|name| name == Key::Allow.name()) => {
            read_names(Key::Allow, &call.args, errors)
        }
        name => read_names(Key::Checks, [name], errors),
    };
    items.iter().map(read).fold(Asked::NONE, Asked::union)
}

/// A wrong name is reported and left out.
fn read_names<'a>(key: Key, names: impl IntoIterator<Item = &'a Expr>, errors: &mut Errors) -> Asked {
    let mut asked = Asked::NONE;
    for written in names {
        match read_name(key, written) {
            Ok(one) => asked = asked.union(one),
            Err(message) => errors.add(written, message),
        }
    }
    asked
}

fn read_name(key: Key, written: &Expr) -> Result<Asked, String> {
    let name = match (as_ident(written), ungroup(written)) {
        (Some(name), _) => name.to_string(),
        (_, Expr::Lit(ExprLit { lit: Lit::Str(quoted), .. })) => {
            return Err(format!("a name takes no quotes\nhelp: write `{}`", quoted.value().escape_debug()));
        }
        _ if key == Key::Allow => return Err("expected the name of a check or a rule, such as `written_borrow`".into()),
        _ => return Err("expected the name of a check, such as `strict`".into()),
    };
    let asked = match key {
        Key::Allow => allowed_named(&name).map(|allowed| Asked::NONE.allow(allowed)),
        _ => checks_named(&name).map(|checks| Asked::NONE.check(checks)),
    };
    asked.map_err(|wrong| wrong.to_string())
}

/// Writes `asked` as a constant expression.
pub(crate) fn write(asked: Asked) -> TokenStream {
    if asked == Asked::NONE {
        return quote!(__launch::Asked::NONE);
    }
    let bits = asked.to_bits().map(Literal::u64_unsuffixed);
    quote!(__launch::Asked::from_bits([#(#bits),*]))
}
