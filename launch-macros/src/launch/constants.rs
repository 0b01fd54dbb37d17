//! Writes the part of an expansion that const evaluation checks. None of it runs.

use launch_core::__private::Key;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Expr;

use super::Macro;
use super::arguments::tuple;
use super::model::{Setting, Site, Value};
use super::objection::raise_if_plain;
use super::request::{Stage, request, targets};
use super::term::Level;
use crate::syntax::Underline;

/// The statements that check `site`, given its evaluated `kernel` and `arguments`.
pub(super) fn check(site: &Site, kernel: &Ident, arguments: &Ident) -> TokenStream {
    let has_consts = site.settings.iter().any(Setting::has_consts);
    let (request, targets) = (request(site, |setting| setting.value(Stage::Const)), targets(site));
    let (shape, signature, inferred) = (local("shape"), local("signature"), local("inferred"));
    let blames = site.settings.iter().flat_map(|setting| blame_shape(setting, !site.objections.is_empty()));
    if site.kind == Macro::Config {
        let checked = evaluate(quote!(__launch::check_config(#inferred, #request, #targets)), blames, None, &shape);
        return if has_consts {
            quote!(let #shape = __launch::Token::NEW; _ = async move { #checked };)
        } else {
            quote!()
        };
    }

    let (kernel_expr, written) = (site.kernel.as_ref(), site.get(Key::Args));
    let checks_arguments = written.is_none_or(|setting| !setting.is_blamed);
    let written = written.map(|setting| &setting.written);
    let items = written.and_then(tuple).unwrap_or_default().into_iter().enumerate();
    let argument_blames = items
        .map(|(at, item)| raise_at(item, "blame_argument", Literal::usize_unsuffixed(at)))
        .chain(written.map(|written| blame(Key::Args, None, written)));
    let with_arguments = quote!(let #signature = #kernel.token.with(&#arguments););

    // Arguments of a generic type put a constant off until `cargo build`. So the shape has its own
    // wherever a plain function could be refused for it.
    if checks_arguments && !has_consts && site.objections.is_empty() && site.get(Key::Block).is_some() {
        let verdict = quote!(__launch::check_launch(#inferred, #request, #targets));
        let both = evaluate(verdict, blames.chain(argument_blames), kernel_expr, &signature);
        return quote!(#with_arguments _ = async move { #both };);
    }
    let of_shape = evaluate(
        quote!(__launch::check_shape(#inferred, #request, #targets, #has_consts)),
        blames,
        kernel_expr,
        &shape,
    );
    let of_arguments = checks_arguments.then(|| {
        evaluate(quote!(__launch::check_arguments(#inferred, #targets)), argument_blames, kernel_expr, &signature)
    });
    let objections = site.objections.iter().map(|objection| raise_if_plain(objection, kernel));
    quote! {
        #(#objections)*
        let #shape = #kernel.token;
        #with_arguments
        _ = async move { #of_shape #of_arguments };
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
    let (raise, inferred, checked) = (raise_at(fallback, "raise", quote!()), local("inferred"), local("verdict"));
    quote_spanned! {Span::mixed_site()=>
        __launch::evaluate([
            const { let #inferred = __launch::Token::NEW; let #checked = #verdict; #(#blames;)* #raise; #inferred },
            #token, #token, #token, #token,
        ]);
    }
}

/// Where const evaluation may find fault with `setting`: each const axis, each literal one if the macro
/// `has_objections`, then the whole value.
fn blame_shape(setting: &Setting, has_objections: bool) -> Vec<TokenStream> {
    let mut blames = Vec::new();
    match &setting.value {
        Value::Axes(axes) if axes.iter().all(|axis| matches!(axis.level, Level::Runtime(_))) => return blames,
        Value::Axes(axes) if axes.len() > 1 => {
            let suspects = axes.iter().enumerate().filter(|(_, axis)| match axis.level {
                Level::Literal(_) => has_objections,
                _ => matches!(axis.level, Level::Const(_)),
            });
            blames.extend(suspects.map(|(at, axis)| blame(setting.key, Some(at), &axis.written)));
        }
        Value::Whole(size) if matches!(size.level, Level::Runtime(_)) => return blames,
        Value::Auto | Value::Expression | Value::Invalid => return blames,
        _ => {}
    }
    blames.push(blame(setting.key, None, &setting.written));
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
