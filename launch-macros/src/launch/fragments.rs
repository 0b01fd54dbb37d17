//! Keeps the precedence of the fragments that a user's `macro_rules!` puts into a call.
//!
//! A fragment arrives in an invisible group, which rustc ignores once a procedural macro has written
//! it out again: `$n * 2` with `a + b` would become `a + b * 2`.

use proc_macro2::{Delimiter, Group, Spacing, Span, TokenStream, TokenTree};
use syn::{Expr, ExprRange, UnOp};

use crate::syntax::ungroup;

/// Puts parentheses around each fragment that the operators next to it could split. Returns `None` if there is no such
/// fragment.
pub(super) fn parenthesize(tokens: TokenStream) -> Option<TokenStream> {
    let (mut tokens, mut is_changed) = (Vec::from_iter(tokens), false);
    for at in 0..tokens.len() {
        let (before, after) = (&tokens[..at], &tokens[at + 1..]);
        let TokenTree::Group(group) = &tokens[at] else { continue };
        // syn passes the input of a nested macro call on unparsed, so rustc still respects the fragments in it.
        if opens_macro(before) {
            continue;
        }
        let inner = parenthesize(group.stream());
        let is_exposed = group.delimiter() == Delimiter::None
            && !(opens_item(before) && closes_item(after))
            && can_split(inner.clone().unwrap_or_else(|| group.stream()), before, after);
        let (delimiter, span) = match is_exposed {
            // Parentheses with the macro's own span do not trigger the `unused_parens` lint.
            true => (Delimiter::Parenthesis, Span::mixed_site().located_at(group.span())),
            false if inner.is_some() => (group.delimiter(), group.span()),
            false => continue,
        };
        let mut group = Group::new(delimiter, inner.unwrap_or_else(|| group.stream()));
        group.set_span(span);
        (tokens[at], is_changed) = (group.into(), true);
    }
    is_changed.then(|| tokens.into_iter().collect())
}

fn is_punct(token: &TokenTree, any_of: &str) -> bool {
    matches!(token, TokenTree::Punct(punct) if any_of.contains(punct.as_char()))
}

fn is_joint(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint)
}

/// Whether these tokens end in `name!` or `macro_rules! name`, as opposed to `if !` or `break 'a !`.
fn opens_macro(before: &[TokenTree]) -> bool {
    match before {
        [.., quote, _, bang] if is_punct(quote, "'") && is_punct(bang, "!") => false,
        [.., name, bang] if is_punct(bang, "!") => syn::parse2::<syn::Path>(name.clone().into()).is_ok(),
        [.., TokenTree::Ident(word), bang, _] => is_punct(bang, "!") && word == "macro_rules",
        _ => false,
    }
}

/// Whether a new item starts after these tokens: they are empty, or end in `,`, `;` or a lone `=`.
fn opens_item(before: &[TokenTree]) -> bool {
    match before {
        [] => true,
        [.., operator, last] if is_joint(operator) => is_punct(last, ",;"),
        [.., last] => is_punct(last, ",;="),
    }
}

fn closes_item(after: &[TokenTree]) -> bool {
    after.first().is_none_or(|next| is_punct(next, ",;"))
}

/// Whether `fragment` is an expression that may parse differently without its group. A type or a pattern that looks
/// like such an expression gets parentheses too, which is harmless.
fn can_split(fragment: TokenStream, before: &[TokenTree], after: &[TokenTree]) -> bool {
    let Ok(expr) = syn::parse2::<Expr>(fragment) else { return false };
    match ungroup(&expr) {
        // `-1` must stay bare in a range pattern or as a generic argument. It needs parentheses only before a `.`.
        Expr::Unary(unary) if matches!((unary.op, ungroup(&unary.expr)), (UnOp::Neg(_), Expr::Lit(_))) => {
            matches!(after, [dot, next, ..] if is_punct(dot, ".") && !is_punct(next, "."))
        }
        // In `a as $t << 2`, the `<` would be read as the start of the type's generic arguments.
        Expr::Path(_) if matches!((before, after), ([.., TokenTree::Ident(word)], [next, ..]) if word == "as" && is_punct(next, "<")) => {
            true
        }
        // At the start of a block, `m!{} - 1` would be two statements.
        Expr::Macro(_) if after.first().is_some_and(|next| is_punct(next, "+-*/%&|^<>")) => true,
        Expr::Lit(_) | Expr::Path(_) | Expr::Infer(_) | Expr::Macro(_) => false,
        Expr::Paren(_) | Expr::Tuple(_) | Expr::Array(_) | Expr::Repeat(_) => false,
        // These end in a brace and may stand as a statement or a body, where parentheses are not allowed.
        Expr::Block(_) | Expr::Const(_) | Expr::Unsafe(_) | Expr::If(_) | Expr::Match(_) => false,
        Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => false,
        // Neither a `let` nor the `..` of a pattern may stand in parentheses.
        Expr::Let(_) | Expr::Range(ExprRange { start: None, end: None, .. }) => false,
        _ => true,
    }
}
