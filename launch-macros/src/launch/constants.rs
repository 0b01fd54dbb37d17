//! Writes the part of an expansion that const evaluation checks. None of it runs.

use launch_core::__private::Key;
use proc_macro2::{Ident, Literal, Punct, Spacing, Span, TokenStream};
use quote::{ToTokens, TokenStreamExt, quote, quote_spanned};
use syn::Expr;

use super::Macro;
use super::arguments::{marks, tuple};
use super::model::{Setting, Site, Value};
use super::objection::raise_if_plain;
use super::request::{Stage, request};
use super::term::Level;
use crate::syntax::Underline;

/// How many calls nest in one statement. rustc recurses over them.
const NESTED: usize = 32;

/// A call that hands a verdict on, or raises its error on some of the user's tokens if it concerns them.
struct Blame {
    at: Underline,
    function: &'static str,
    /// The key, the axis or the argument that those tokens are.
    place: Vec<usize>,
}

/// The statements that check `site` for its `targets`, given the `types` of a `launch!`.
pub(super) fn check(site: &Site, types: &Ident, targets: &TokenStream) -> TokenStream {
    let has_consts = site.settings.iter().any(Setting::has_consts);
    let request = || request(site, |setting| setting.field(Stage::Const));
    let blames = site.settings.iter().flat_map(|setting| blame_shape(setting, !site.objections.is_empty()));
    let inferred = local("inferred");
    let Macro::Launch = site.kind else {
        if !has_consts {
            return TokenStream::new();
        }
        let request = request();
        let verdict = quote!(__launch::check_config(#inferred, #request, #targets));
        let checked = evaluate(verdict, blames, None, Inferred::Kernel(types));
        return quote!(let #types = __launch::Types::<(), ()>::NEW; _ = async move { #checked };);
    };

    let (request, kernel, written) = (request(), site.kernel.as_ref(), site.get(Key::Args));
    let checks_arguments = written.is_none_or(|setting| !setting.is_blamed);
    let written = written.map(|setting| &setting.written);
    let marks = marks(written);
    let items = written.and_then(tuple).unwrap_or_default().into_iter().enumerate();
    let argument_blames = items
        .map(|(at, item)| Blame::new(item, "blame_argument", &[at]))
        .chain(written.map(|written| Blame::new(written, "blame", &[Key::Args as usize])));

    // Arguments of a generic type put a constant off until `cargo build`. So the shape has its own
    // wherever a plain function could be refused for it.
    let mut checked;
    if checks_arguments
        && !has_consts
        && site.objections.is_empty()
        && site.get(Key::Block).or(site.get(Key::Config)).is_some()
    {
        let verdict = quote!(__launch::check_launch(#inferred, #marks, #request, #targets));
        checked = evaluate(verdict, blames.chain(argument_blames), kernel, Inferred::Both(types));
    } else {
        let verdict = quote!(__launch::check_shape(#inferred, #request, #targets, #has_consts));
        checked = evaluate(verdict, blames, kernel, Inferred::Kernel(types));
        if checks_arguments {
            let strict = site.get(Key::Strict).map_or_else(|| quote!(__launch::None), |key| key.field(Stage::Const));
            let verdict = quote!(__launch::check_arguments(#inferred, #marks, #strict, #targets));
            checked.extend([evaluate(verdict, argument_blames, kernel, Inferred::Both(types))]);
        }
    }
    let objections = site.objections.iter().map(|objection| raise_if_plain(objection, types));
    quote!(#(#objections)* _ = async move { #checked };)
}

/// A variable of the expansion. Hygiene hides it from the user's variables but not from their items,
/// which a pattern of the same name would match, so it has a prefix.
pub(super) fn local(name: &str) -> Ident {
    Ident::new(&["__launch_", name].concat(), Span::mixed_site())
}

/// The part of a site's `Types` that a `const` block depends on.
#[derive(Clone, Copy)]
enum Inferred<'a> {
    Kernel(&'a Ident),
    Both(&'a Ident),
}

/// A `const` block that raises the error of `verdict` at the first of `blames` that it concerns, or
/// else at `fallback`. The module `compile_time` of the runtime tells why it stands in an array.
fn evaluate(
    mut verdict: TokenStream,
    blames: impl Iterator<Item = Blame>,
    fallback: Option<&Expr>,
    needed: Inferred<'_>,
) -> TokenStream {
    let raise = Blame { at: Underline::of(&fallback), function: "raise", place: Vec::new() };
    let (inferred, span) = (local("inferred"), Span::mixed_site());
    let mut body = match needed {
        Inferred::Kernel(_) => quote_spanned!(span=> let #inferred = __launch::Token::NEW;),
        Inferred::Both(_) => quote_spanned!(span=> let #inferred = __launch::Types::NEW;),
    };
    for (count, blame) in (1..).zip(blames.chain([raise])) {
        if count % NESTED == 0 {
            let name = local("verdict");
            body.extend(quote_spanned!(span=> let #name = #verdict;));
            verdict = name.into_token_stream();
        }
        verdict = blame.around(verdict);
    }
    match needed {
        Inferred::Kernel(types) => quote_spanned! {span=>
            let #inferred = #types.kernel;
            [const { #body #verdict; #inferred }, #inferred, #inferred, #inferred, #inferred];
        },
        Inferred::Both(types) => {
            quote_spanned!(span=> [const { #body #verdict; #inferred }, #types, #types, #types, #types];)
        }
    }
}

/// Where const evaluation may find fault with `setting`: each const axis, each literal one if the macro
/// `has_objections`, then the whole value.
fn blame_shape(setting: &Setting, has_objections: bool) -> Vec<Blame> {
    let (mut blames, key) = (Vec::new(), setting.key as usize);
    match &setting.value {
        Value::Axes(axes) if axes.iter().all(|axis| matches!(axis.level, Level::Runtime(_))) => return blames,
        Value::Axes(axes) if axes.len() > 1 => {
            let suspects = axes.iter().enumerate().filter(|(_, axis)| match axis.level {
                Level::Literal(_) => has_objections,
                _ => matches!(axis.level, Level::Const(_)),
            });
            blames.extend(suspects.map(|(at, axis)| Blame::new(&axis.written, "blame_axis", &[key, at])));
        }
        Value::Whole(size) if matches!(size.level, Level::Runtime(_)) => return blames,
        Value::Whole(_) if setting.key == Key::Config => {
            let each = [Key::Grid, Key::Block, Key::Shared];
            return each.map(|key| Blame::new(&setting.written, "blame", &[key as usize])).into();
        }
        Value::Auto | Value::Expression | Value::Invalid => return blames,
        _ => {}
    }
    blames.push(Blame::new(&setting.written, "blame", &[key]));
    blames
}

impl Blame {
    fn new(tokens: &Expr, function: &'static str, place: &[usize]) -> Self {
        Self { at: Underline::of_expr(tokens), function, place: place.to_vec() }
    }

    fn around(self, mut verdict: TokenStream) -> TokenStream {
        for number in self.place {
            verdict.append(Punct::new(',', Spacing::Alone));
            verdict.append(Literal::usize_unsuffixed(number));
        }
        self.at.call(self.function, verdict)
    }
}
