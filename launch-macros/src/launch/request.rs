//! Writes a call's values as the types of `launch-core`, for const evaluation or for run time.

use launch_core::__private::{Key, Rows, Takes};
use launch_core::Number;
use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::model::{Setting, Site, Value};
use super::term::{Level, Term};
use crate::syntax::Underline;
use crate::target::Target;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// Run-time values are unknown, and so is whatever the macro has blamed.
    Const,
    Runtime,
}

impl Setting {
    /// Whether any part of it is `wanted`: a const, or anything that is not a literal.
    fn has(&self, wanted: Stage) -> bool {
        fn is<T>(term: &Term<T>, wanted: Stage) -> bool {
            matches!((&term.level, wanted), (Level::Const(_), _) | (Level::Runtime(_), Stage::Runtime))
        }
        match &self.value {
            Value::Axes(axes) => axes.iter().any(|axis| is(axis, wanted)),
            Value::Whole(size) => is(size, wanted),
            Value::Flag(flag) => is(flag, wanted),
            Value::Target(target) => wanted == Stage::Const && matches!(target, Target::Const(_)),
            Value::Auto | Value::Expression | Value::Invalid => false,
        }
    }

    pub(super) fn has_consts(&self) -> bool {
        self.has(Stage::Const)
    }

    /// Whether it is a size or a flag with an expression to evaluate at run time.
    pub(super) fn needs_evaluating(&self) -> bool {
        self.has(Stage::Runtime)
    }

    /// Its `Extent`, or its `bool`.
    pub(super) fn value(&self, stage: Stage) -> TokenStream {
        let known = match &self.value {
            _ if self.is_blamed && stage == Stage::Const => None,
            Value::Axes(axes) => Some(axes_of(axes, stage)),
            Value::Whole(size) => size.expression(stage).map(|size| Underline::of(size).call("extent", size)),
            Value::Flag(Term { level: Level::Literal(flag), .. }) => Some(quote!(#flag)),
            Value::Flag(flag) => {
                flag.expression(stage).map(|flag| quote!(::core::convert::identity::<::core::primitive::bool>(#flag)))
            }
            _ => None,
        };
        known.unwrap_or_else(|| match self.key.takes() {
            Takes::Flag { unknown } => unknown.into_token_stream(),
            Takes::Switch => quote!(false),
            _ => quote!(__launch::Extent::UNKNOWN),
        })
    }
}

impl<T> Term<T> {
    fn expression(&self, stage: Stage) -> Option<&syn::Expr> {
        match (&self.level, stage) {
            (Level::Const(expr), _) | (Level::Runtime(expr), Stage::Runtime) => Some(expr),
            _ => None,
        }
    }
}

fn axes_of(axes: &[Term<Number>], stage: Stage) -> TokenStream {
    let (mut plain, mut rest) = ([1; 3], TokenStream::new());
    for ((term, plain), axis) in axes.iter().zip(&mut plain).zip(["X", "Y", "Z"]) {
        let axis = format_ident!("{axis}", span = Span::mixed_site());
        let number = match (&term.level, term.expression(stage)) {
            (Level::Literal(value), _) => match value.to_u64() {
                Some(fits) => {
                    *plain = fits;
                    continue;
                }
                None => Some(number(*value)),
            },
            (_, expr) => expr.map(|expr| Underline::of(expr).call("number", expr)),
        };
        rest.extend(match number {
            Some(number) => quote!(.with(__launch::Axis::#axis, #number)),
            None => quote!(.without(__launch::Axis::#axis)),
        });
    }
    quote!(__launch::Extent::new([#(#plain),*]) #rest)
}

fn number(value: Number) -> TokenStream {
    let magnitude = Literal::u128_unsuffixed(value.magnitude());
    match value.is_negative() {
        true => quote!(__launch::Number::from_i128(-#magnitude)),
        false => quote!(__launch::Number::from_u128(#magnitude)),
    }
}

/// The `Request` of `site`, with each value written by `value`.
pub(super) fn request(site: &Site, value: impl Fn(&Setting) -> TokenStream) -> TokenStream {
    let field = |setting: &Setting| {
        let name = format_ident!("{}", setting.key.name(), span = Span::mixed_site());
        let wrapper = match setting.key.takes() {
            Takes::SizeOrAuto if matches!(setting.value, Value::Auto) => {
                return Some(quote!(#name: __launch::Choice::Auto,));
            }
            Takes::SizeOrAuto => quote!(__launch::Choice::Sized),
            Takes::Size => quote!(__launch::Some),
            Takes::Bytes | Takes::Flag { .. } => {
                let value = value(setting);
                return Some(quote!(#name: #value,));
            }
            Takes::Switch | Takes::Targets | Takes::Stream | Takes::Arguments => return None,
        };
        let value = value(setting);
        Some(quote!(#name: #wrapper(#value),))
    };
    let fields: Vec<_> = site.settings.iter().filter_map(field).collect();
    let is_field =
        |key: &&Key| matches!(key.takes(), Takes::Size | Takes::SizeOrAuto | Takes::Bytes | Takes::Flag { .. });
    // Clippy objects to a base that gives no field.
    let base = (fields.len() < Key::ALL.iter().filter(is_field).count()).then(|| quote!(..__launch::Request::NONE));
    quote!(__launch::Request { #(#fields)* #base })
}

/// The `Option<&Targets>` of `site`.
pub(super) fn targets(site: &Site) -> TokenStream {
    match site.target() {
        Some(Target::Const(constant)) => Underline::call_by_reference("named", constant),
        Some(Target::Named(Rows(bits @ 1..))) => quote!(__launch::Named::<#bits>::NAMED),
        _ => quote!(__launch::None),
    }
}
