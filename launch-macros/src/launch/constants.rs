//! Writes the `const` blocks in which rustc checks a call at compile time. None of this code runs in the program.

use launch_core::__private::Key;
use proc_macro2::{Ident, Literal, Punct, Spacing, Span, TokenStream};
use quote::{ToTokens, TokenStreamExt, quote, quote_spanned};
use syn::Expr;

use super::Macro;
use super::arguments::{tuple, zeros};
use super::deferred_error::raise_if_plain;
use super::model::{Setting, Site, Value};
use super::request::{Stage, asked, request};
use super::term::Level;
use crate::syntax::SpanRange;

/// The most `Blame` calls that are nested in one statement. rustc recurses over them, so more are split by a `let`.
const MAX_NESTED_CALLS: usize = 32;

/// A call that carries the span of some of the user's tokens, such as `blame(result, BLOCK)`.
///
/// If the check's error is about those tokens, the call panics, and rustc underlines them. Otherwise it returns the
/// result unchanged, for the next such call.
struct Blame {
    at: SpanRange,
    function: &'static str,
    /// The call's further arguments, which say what those tokens are: a key, a key and an axis, or an argument's index.
    place: Vec<usize>,
}

/// Writes the statements that check `site` against `targets`. The variable `types` carries the types of the kernel and
/// the arguments.
pub(super) fn check(site: &Site, types: &Ident, targets: &TokenStream) -> TokenStream {
    let has_consts = site.settings.iter().any(Setting::has_consts);
    let request = || request(site, |setting| setting.field(Stage::Const));
    let blames = site.settings.iter().flat_map(|setting| blame_shape(setting, !site.deferred_errors.is_empty()));
    let inferred = local("inferred");
    let Macro::Launch = site.kind else {
        if !has_consts {
            return TokenStream::new();
        }
        let request = request();
        let check_result = quote!(__launch::check_config(#inferred, #request, #targets));
        let checked = evaluate(check_result, blames, None, Inferred::Kernel(types));
        return quote!(let #types = __launch::Types::<(), ()>::NEW; _ = async move { #checked };);
    };

    let (request, kernel, written) = (request(), site.kernel.as_ref(), site.get(Key::Args));
    let checks_arguments = written.is_none_or(|setting| !setting.has_error);
    let written = written.map(|setting| &setting.written);
    let zeros = zeros(written);
    let items = written.and_then(tuple).unwrap_or_default().into_iter().enumerate();
    let argument_blames = items
        .map(|(at, item)| Blame::new(item, "blame_argument", &[at]))
        .chain(written.map(|written| Blame::new(written, "blame", &[Key::Args as usize])));

    // rustc evaluates a constant that depends on a generic type only in `cargo build`. So if the shape alone might be
    // refused, it gets a constant of its own, which `cargo check` evaluates whatever the arguments are.
    let mut checked;
    if checks_arguments
        && !has_consts
        && site.deferred_errors.is_empty()
        && site.get(Key::Block).or(site.get(Key::Config)).is_some()
    {
        let check_result = quote!(__launch::check_launch(#inferred, #zeros, #request, #targets));
        checked = evaluate(check_result, blames.chain(argument_blames), kernel, Inferred::Both(types));
    } else {
        let check_result = quote!(__launch::check_shape(#inferred, #request, #targets, #has_consts));
        checked = evaluate(check_result, blames, kernel, Inferred::Kernel(types));
        if checks_arguments {
            let asked = asked(site, site.get(Key::Strict).map(|key| key.field(Stage::Const)));
            let check_result = quote!(__launch::check_arguments(#inferred, #zeros, #asked, #targets));
            checked.extend([evaluate(check_result, argument_blames, kernel, Inferred::Both(types))]);
        }
    }
    let deferred_errors = site.deferred_errors.iter().map(|deferred_error| raise_if_plain(deferred_error, types));
    quote!(#(#deferred_errors)* _ = async move { #checked };)
}

/// The name of a variable in the expansion.
///
/// Hygiene keeps it apart from the user's variables, but not from their consts: a `let` with a const's name is a
/// pattern. The prefix prevents that.
pub(super) fn local(name: &str) -> Ident {
    Ident::new(&["__launch_", name].concat(), Span::mixed_site())
}

/// The part of a site's `Types` that a `const` block depends on.
#[derive(Clone, Copy)]
enum Inferred<'a> {
    Kernel(&'a Ident),
    Both(&'a Ident),
}

/// Writes a `const` block that evaluates the check `check_result`. An error is raised on the first of `blames` that it is
/// about, or else on `fallback`.
///
/// The block stands first in an array of five. `expansion/compile_time.rs` in the runtime explains why.
fn evaluate(
    mut check_result: TokenStream,
    blames: impl Iterator<Item = Blame>,
    fallback: Option<&Expr>,
    needed: Inferred<'_>,
) -> TokenStream {
    let raise = Blame { at: SpanRange::of(&fallback), function: "raise", place: Vec::new() };
    let (inferred, span) = (local("inferred"), Span::mixed_site());
    let mut body = match needed {
        Inferred::Kernel(_) => quote_spanned!(span=> let #inferred = __launch::Token::NEW;),
        Inferred::Both(_) => quote_spanned!(span=> let #inferred = __launch::Types::NEW;),
    };
    for (count, blame) in (1..).zip(blames.chain([raise])) {
        if count % MAX_NESTED_CALLS == 0 {
            let name = local("checked");
            body.extend(quote_spanned!(span=> let #name = #check_result;));
            check_result = name.into_token_stream();
        }
        check_result = blame.around(check_result);
    }
    match needed {
        Inferred::Kernel(types) => quote_spanned! {span=>
            let #inferred = #types.kernel;
            [const { #body #check_result; #inferred }, #inferred, #inferred, #inferred, #inferred];
        },
        Inferred::Both(types) => {
            quote_spanned!(span=> [const { #body #check_result; #inferred }, #types, #types, #types, #types];)
        }
    }
}

/// The places in `setting` that a compile-time error may point to, narrowest first: each const axis, each literal axis
/// if the macro has found an error in the literals, and then the whole value.
fn blame_shape(setting: &Setting, has_deferred_errors: bool) -> Vec<Blame> {
    let (mut blames, key) = (Vec::new(), setting.key as usize);
    match &setting.value {
        Value::Axes(axes) if axes.iter().all(|axis| matches!(axis.level, Level::Runtime(_))) => return blames,
        Value::Axes(axes) if axes.len() > 1 => {
            let suspects = axes.iter().enumerate().filter(|(_, axis)| match axis.level {
                Level::Literal(_) => has_deferred_errors,
                _ => matches!(axis.level, Level::Const(_)),
            });
            blames.extend(suspects.map(|(at, axis)| Blame::new(&axis.written, "blame_axis", &[key, at])));
        }
        Value::Whole(size) if matches!(size.level, Level::Runtime(_)) => return blames,
        Value::Whole(_) if setting.key == Key::Config => {
            let each = [Key::Grid, Key::Block, Key::Shared];
            return each.map(|key| Blame::new(&setting.written, "blame", &[key as usize])).into();
        }
        Value::Auto | Value::Names(_) | Value::Expression | Value::Invalid => return blames,
        _ => {}
    }
    blames.push(Blame::new(&setting.written, "blame", &[key]));
    blames
}

impl Blame {
    fn new(tokens: &Expr, function: &'static str, place: &[usize]) -> Self {
        Self { at: SpanRange::of_expr(tokens), function, place: place.to_vec() }
    }

    /// Wraps the expression `check_result` in this call.
    fn around(self, mut check_result: TokenStream) -> TokenStream {
        for number in self.place {
            check_result.append(Punct::new(',', Spacing::Alone));
            check_result.append(Literal::usize_unsuffixed(number));
        }
        self.at.call(self.function, check_result)
    }
}
