//! Writes the part of an expansion that const evaluation judges. None of it runs.

use launch_core::__private::Key;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Expr;

use super::Macro;
use super::arguments::tuple;
use super::model::{Call, Entry, Value};
use super::objection::raise_if_plain;
use super::request::{Stage, request, targets};
use super::term::Level;
use crate::syntax::Underline;

/// The statements that judge `call`, given its evaluated `kernel` and `arguments`.
pub(super) fn check(call: &Call, kernel: &Ident, arguments: &Ident) -> TokenStream {
    let has_consts = call.entries.iter().any(Entry::has_consts);
    let (request, targets) = (request(call, |entry| entry.value(Stage::Const)), targets(call));
    let (shape, signature, inferred) = (local("shape"), local("signature"), local("inferred"));
    let blames = call.entries.iter().flat_map(|entry| blame_shape(entry, !call.objections.is_empty()));
    if call.kind == Macro::Config {
        let judged = evaluate(quote!(__launch::judge_config(#inferred, #request, #targets)), blames, None, &shape);
        return if has_consts {
            quote!(let #shape = __launch::Token::NEW; _ = async move { #judged };)
        } else {
            quote!()
        };
    }

    // Two constants, since arguments of a generic type would put the shape's check off too.
    let kernel_expr = call.kernel.as_ref();
    let judged_shape = evaluate(
        quote!(__launch::judge_shape(#inferred, #request, #targets, #has_consts)),
        blames,
        kernel_expr,
        &shape,
    );
    let written = call.get(Key::Args);
    let judged_arguments = written.is_none_or(|entry| !entry.is_blamed).then(|| {
        let written = written.map(|entry| &entry.written);
        let items = written.and_then(tuple).unwrap_or_default();
        let blames = items
            .into_iter()
            .enumerate()
            .map(|(at, item)| raise_at(item, "blame_argument", Literal::usize_unsuffixed(at)));
        evaluate(quote!(__launch::judge_arguments(#inferred, #targets)), blames, written.or(kernel_expr), &signature)
    });
    let objections = call.objections.iter().map(|objection| raise_if_plain(objection, kernel));
    quote! {
        #(#objections)*
        let (#shape, #signature) = (#kernel.token, #kernel.token.with(&#arguments));
        _ = async move { #judged_shape #judged_arguments };
    }
}

/// A variable of the expansion. Hygiene hides it from the user's variables but not from their items,
/// which a pattern of the same name would match, so it has a prefix.
pub(super) fn local(name: &str) -> Ident {
    format_ident!("__launch_{name}", span = Span::mixed_site())
}

/// A `const` block that raises the error of `verdict` at the first of `blames` that it concerns, or
/// else at `fallback`.
fn evaluate(
    verdict: TokenStream,
    blames: impl Iterator<Item = TokenStream>,
    fallback: Option<&Expr>,
    token: &Ident,
) -> TokenStream {
    let (raise, inferred, judged) = (raise_at(fallback, "raise", quote!()), local("inferred"), local("verdict"));
    quote_spanned! {Span::mixed_site()=>
        __launch::evaluate([
            const { let #inferred = __launch::Token::NEW; let #judged = #verdict; #(#blames;)* #raise; #inferred },
            #token, #token, #token, #token,
        ]);
    }
}

/// Where const evaluation may find fault with `entry`: each const axis, each literal one if the macro
/// `has_objections`, then the whole value.
fn blame_shape(entry: &Entry, has_objections: bool) -> Vec<TokenStream> {
    let mut blames = Vec::new();
    match &entry.value {
        Value::Axes(axes) if axes.iter().all(|axis| matches!(axis.level, Level::Runtime(_))) => return blames,
        Value::Axes(axes) if axes.len() > 1 => {
            let suspects = axes.iter().enumerate().filter(|(_, axis)| match axis.level {
                Level::Literal(_) => has_objections,
                _ => matches!(axis.level, Level::Const(_)),
            });
            blames.extend(suspects.map(|(at, axis)| blame(entry.key, Some(at), &axis.written)));
        }
        Value::Whole(size) if matches!(size.level, Level::Runtime(_)) => return blames,
        Value::Auto | Value::Expression | Value::Invalid => return blames,
        _ => {}
    }
    blames.push(blame(entry.key, None, &entry.written));
    blames
}

fn blame(key: Key, axis: Option<usize>, tokens: &Expr) -> TokenStream {
    let key = format_ident!("{}", format!("{key:?}"), span = Span::mixed_site());
    match axis.map(Literal::usize_unsuffixed) {
        Some(axis) => raise_at(tokens, "blame_axis", quote!(__launch::Key::#key, #axis)),
        None => raise_at(tokens, "blame", quote!(__launch::Key::#key)),
    }
}

/// A call of the verdict's `method`, whose panic underlines `tokens`.
fn raise_at(tokens: impl ToTokens, method: &str, arguments: impl ToTokens) -> TokenStream {
    let at = Underline::of(&tokens);
    let mut verdict = local("verdict");
    verdict.set_span(at.first);
    at.method(verdict, method, arguments)
}
